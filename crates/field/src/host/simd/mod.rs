//! Arithmetic on vector registers, written once for every instruction set.

mod goldilocks;
mod long;
mod twice;
mod wide;
mod word;
mod x86;

pub(super) use x86::{Avx2, Avx512};

use self::long::{Digits, Halves, Long, MAX_FUSED_BITS};
use self::x86::Ifma;
use super::{Level, Visitor};
use crate::{FieldSpec, MAX_WORD_PRIME_BITS};

/// Calls `visitor` if there is vector code for this field and level, and else hands it back.
pub(super) fn dispatch<V: Visitor, const TWICE: bool>(
    spec: &FieldSpec,
    level: Level,
    visitor: V,
) -> Result<V::Output, V> {
    match (level, Avx2::detect(), Avx512::detect()) {
        (Level::Avx2, Some(simd), _) => dispatch_field::<_, TWICE>(simd, spec, visitor),
        (Level::Avx512, _, Some(simd)) => match (spec.bits(), Ifma::detect()) {
            (32..=MAX_FUSED_BITS, Some(ifma)) => Ok(visitor.visit(Long::new(simd, Digits(ifma), spec))),
            _ => dispatch_field::<_, TWICE>(simd, spec, visitor),
        },
        _ => Err(visitor),
    }
}

fn dispatch_field<V: Visitor, const TWICE: bool>(
    simd: impl Simd64,
    spec: &FieldSpec,
    visitor: V,
) -> Result<V::Output, V> {
    match spec.bits() {
        32..=MAX_WORD_PRIME_BITS => Ok(visitor.visit(Long::new(simd, Halves, spec))),
        248..=255 => Ok(visitor.visit(wide::Wide::new(simd, spec))),
        _ => {
            if TWICE {
                dispatch_word(twice::Twice(simd), spec, visitor)
            } else {
                dispatch_word(simd, spec, visitor)
            }
        }
    }
}

fn dispatch_word<V: Visitor>(simd: impl Simd, spec: &FieldSpec, visitor: V) -> Result<V::Output, V> {
    match spec.bits() {
        ..=31 => Ok(visitor.visit(word::Words::new(simd, spec))),
        _ if spec.is_goldilocks() => Ok(visitor.visit(goldilocks::Goldilocks(simd))),
        _ => Err(visitor),
    }
}

/// An instruction set. Holding a value of the type proves that the processor has it.
///
/// A number in a name is the width of a lane. Arithmetic wraps, and comparisons are unsigned.
trait Simd: Copy + Send + Sync + 'static {
    type Register: Copy + Send + Sync;

    /// Runs `work` in a function that may use this instruction set.
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;

    fn splat32(self, value: u32) -> Self::Register;
    fn add32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn min32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn mul32(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn shr32(self, a: Self::Register, bits: u32) -> Self::Register;
    fn zip32(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2];
    fn unzip32(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2];

    fn splat64(self, value: u64) -> Self::Register;
    fn add64(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub64(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn shl64(self, a: Self::Register, bits: u32) -> Self::Register;
    fn shr64(self, a: Self::Register, bits: u32) -> Self::Register;
    fn zip64(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2];
    fn unzip64(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2];
    /// `value + amount` in the lanes where `less[0] < less[1]`, and `value` in the others.
    fn add64_where(self, less: [Self::Register; 2], value: Self::Register, amount: u64) -> Self::Register;

    fn and(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// `!a & b`.
    fn and_not(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn or(self, a: Self::Register, b: Self::Register) -> Self::Register;

    /// The 64-bit products of the low halves of 64-bit lanes.
    fn mul_halves(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// The same for signed halves.
    fn mul_signed_halves(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn swap_halves(self, a: Self::Register) -> Self::Register;
    /// The high half of each 64-bit lane, in both its halves.
    fn high_halves(self, a: Self::Register) -> Self::Register;
    /// 64-bit lanes with the high half of `low` below the high half of `high`.
    fn join_high_halves(self, low: Self::Register, high: Self::Register) -> Self::Register;
    /// 64-bit lanes with the low half of `low` below the low half of `high`.
    fn join_low_halves(self, low: Self::Register, high: Self::Register) -> Self::Register;

    /// The low words of the products of 64-bit lanes, where that is one instruction.
    #[inline(always)]
    fn mul_low64(self, _a: Self::Register, _b: Self::Register) -> Option<Self::Register> {
        None
    }

    /// The low and the high words of the products of 64-bit lanes.
    #[inline(always)]
    fn mul64(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2] {
        let (s, a_high, b_high) = (self, self.high_halves(a), self.high_halves(b));
        // No sum overflows: a product of halves leaves room for two more halves.
        let bottom = s.mul_halves(a, b);
        let first = s.add64(s.mul_halves(a_high, b), s.shr64(bottom, 32));
        let second = s.add64(s.mul_halves(a, b_high), s.and(first, s.splat64(u32::MAX.into())));
        let carries = s.add64(s.shr64(first, 32), s.shr64(second, 32));
        [s.join_low_halves(bottom, second), s.add64(s.mul_halves(a_high, b_high), carries)]
    }
}

/// What primes of 32 to 62 bits need besides.
trait Simd64: Simd {
    /// `a - amount` where that is not negative, and else `a`. The difference is within 2^63 of zero.
    fn lower64(self, a: Self::Register, amount: Self::Register) -> Self::Register;

    /// Widens 32-bit values to 64-bit lanes.
    ///
    /// # Safety
    /// Half a register's bytes at `from` are readable.
    unsafe fn load_halves(self, from: *const u8) -> Self::Register;
    /// Writes the low half of each lane.
    ///
    /// # Safety
    /// Half a register's bytes at `to` are writable.
    unsafe fn store_halves(self, a: Self::Register, to: *mut u8);
}

/// The items of [`Lanes`](super::Lanes) that only pass a call on to the instruction set.
macro_rules! forward_to_simd {
    ($simd:tt $(, $zip:ident, $unzip:ident)?) => {
        #[inline(always)]
        fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
            self.$simd.enter(work)
        }
        $(
            #[inline(always)]
            fn zip(&self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2] {
                self.$simd.$zip(a, b)
            }

            #[inline(always)]
            fn unzip(&self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2] {
                self.$simd.$unzip(a, b)
            }
        )?
    };
}
use forward_to_simd;
