//! The permutation between the two orders in which transforms list the roots of unity.

/// The low `bits` bits of `value`, backwards.
#[inline(always)]
pub const fn reverse_bits(value: usize, bits: u32) -> usize {
    value.reverse_bits().unbounded_shr(usize::BITS - bits)
}
