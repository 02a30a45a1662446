//! Primes of 248 to 255 bits as nine 29-bit digits, with a register for each digit.
//!
//! A whole column of a Montgomery product then fits a 64-bit lane, so it needs no carries. The
//! radix 2^261 is at least 64p, which leaves room for sums: a settled value is below 1.75p and has
//! proper digits, each sum adds at most 2p, and the digits of a sum stay below 2^31.

use num_bigint::BigUint;

use super::{Simd, forward_to_simd};
use crate::FieldSpec;
use crate::host::{Lanes, word_inverse};

const DIGITS: usize = 9;
const TOP: usize = DIGITS - 1;
const DIGIT_BITS: u32 = 29;
const DIGIT_MASK: u32 = (1 << DIGIT_BITS) - 1;

type Digits<S> = [<S as Simd>::Register; DIGITS];

/// Repeats a block for each digit. Digits stay in registers only if every index is a constant.
macro_rules! each_digit {
    ($i:ident => $body:block) => { each_digit!($i, $body, 0 1 2 3 4 5 6 7 8) };
    ($i:ident, $body:block, $($index:literal)*) => { $({ let $i: usize = $index; $body })* };
}

#[derive(Clone, Copy)]
pub(super) struct Wide<S> {
    simd: S,
    modulus: [u32; DIGITS],
    /// 2^261 - p.
    complement: [u32; DIGITS],
    /// 2p, in digits that are each at least those of any settled value.
    bias: [u32; DIGITS],
    /// -1 / p modulo 2^32.
    inverse: u32,
    /// Just under 2^32 over the top digit of p.
    reciprocal: u32,
}

fn digits_of(value: &BigUint) -> [u32; DIGITS] {
    let digit = |i: usize| (value >> (DIGIT_BITS as usize * i)).iter_u32_digits().next().unwrap_or(0);
    std::array::from_fn(|i| digit(i) & DIGIT_MASK)
}

impl<S: Simd> Wide<S> {
    pub(super) fn new(simd: S, spec: &FieldSpec) -> Self {
        let p = spec.big_modulus();
        let (modulus, mut bias) = (digits_of(p), digits_of(&(p * 2u32)));
        for i in (0..TOP).rev() {
            bias[i] += 1 << DIGIT_BITS;
            bias[i + 1] -= 1;
        }
        Self {
            simd,
            modulus,
            complement: digits_of(&((BigUint::from(1u32) << (DIGIT_BITS * DIGITS as u32)) - p)),
            bias,
            inverse: word_inverse(spec).wrapping_neg() as u32,
            reciprocal: u32::MAX / (modulus[TOP] + 1),
        }
    }

    #[inline(always)]
    fn low_digit(&self, a: S::Register) -> S::Register {
        self.simd.and(a, self.simd.splat64(DIGIT_MASK.into()))
    }

    /// The same value in proper digits, but for the top one, which keeps all that reaches it.
    #[inline(always)]
    fn carry(&self, mut a: Digits<S>) -> Digits<S> {
        each_digit!(i => {
            if let Some(below) = i.checked_sub(1) {
                a[i] = self.simd.add64(a[i], self.simd.shr64(a[below], DIGIT_BITS));
                a[below] = self.low_digit(a[below]);
            }
        });
        a
    }

    /// `a + count * (2^261 - p)`, in which the top digit overflows by `count` if `a >= count * p`.
    #[inline(always)]
    fn add_complements(&self, mut a: Digits<S>, count: S::Register) -> Digits<S> {
        let s = self.simd;
        each_digit!(i => {
            a[i] = s.add64(a[i], s.mul_halves(count, s.splat32(self.complement[i])));
        });
        self.carry(a)
    }

    /// `a - count * p`, which must not be negative.
    #[inline(always)]
    fn sub_multiple(&self, a: Digits<S>, count: S::Register) -> Digits<S> {
        let mut difference = self.add_complements(a, count);
        difference[TOP] = self.low_digit(difference[TOP]);
        difference
    }

    /// One step of a Montgomery product: `(sum + a * digit) / 2^29` modulo p.
    #[inline(always)]
    fn accumulate(&self, sum: &mut Digits<S>, a: &Digits<S>, digit: S::Register) {
        let s = self.simd;
        let low = s.add64(sum[0], s.mul_halves(a[0], digit));
        let quotient = self.low_digit(s.mul_halves(low, s.splat32(self.inverse)));
        let low = s.add64(low, s.mul_halves(quotient, s.splat32(self.modulus[0])));
        sum[1] = s.add64(sum[1], s.shr64(low, DIGIT_BITS));
        each_digit!(i => {
            if let Some(below) = i.checked_sub(1) {
                let product = s.add64(sum[i], s.mul_halves(a[i], digit));
                sum[below] = s.add64(product, s.mul_halves(quotient, s.splat32(self.modulus[i])));
            }
        });
        sum[TOP] = s.splat64(0);
    }

    /// The Montgomery product of `a` and the value whose digits `digit` gives.
    #[inline(always)]
    fn product(&self, a: Digits<S>, digit: impl Fn(usize) -> S::Register) -> Digits<S> {
        let mut sum = [self.simd.splat64(0); DIGITS];
        for i in 0..DIGITS {
            self.accumulate(&mut sum, &a, digit(i));
        }
        self.carry(sum)
    }
}

/// The 64-bit limb in which a digit starts, and its first bit there.
#[inline(always)]
const fn place_of(digit: usize) -> (usize, u32) {
    let bit = digit * DIGIT_BITS as usize;
    (bit / 64, bit as u32 % 64)
}

impl<S: Simd> Lanes for Wide<S> {
    type Vector = Digits<S>;
    type Constant = [u32; DIGITS];

    const LANES: usize = size_of::<S::Register>() / 8;
    const IS_WORD: bool = false;

    forward_to_simd!(simd);

    #[inline(always)]
    fn width(&self) -> usize {
        32
    }

    fn radix_bits(&self) -> usize {
        DIGIT_BITS as usize * DIGITS
    }

    #[inline(always)]
    unsafe fn load(&self, from: *const u8) -> Digits<S> {
        let s = self.simd;
        // SAFETY: the caller's promise; any bytes are registers.
        let [a, b, c, d] = unsafe { from.cast::<[S::Register; 4]>().read_unaligned() };
        let (front, back) = (s.unzip64(a, b), s.unzip64(c, d));
        let (even, odd) = (s.unzip64(front[0], back[0]), s.unzip64(front[1], back[1]));
        let limbs = [even[0], odd[0], even[1], odd[1], s.splat64(0)];
        let mut digits = [a; DIGITS];
        each_digit!(i => {
            let (limb, bit) = place_of(i);
            let mut digit = s.shr64(limbs[limb], bit);
            if bit + DIGIT_BITS > 64 {
                digit = s.or(digit, s.shl64(limbs[limb + 1], 64 - bit));
            }
            digits[i] = self.low_digit(digit);
        });
        digits
    }

    #[inline(always)]
    unsafe fn store(&self, values: Digits<S>, to: *mut u8) {
        let s = self.simd;
        let settled = self.settle(values);
        let is_at_least_p = s.shr64(self.add_complements(settled, s.splat64(1))[TOP], DIGIT_BITS);
        let digits = self.sub_multiple(settled, is_at_least_p);
        let mut limbs = [s.splat64(0); 5];
        each_digit!(i => {
            let (limb, bit) = place_of(i);
            limbs[limb] = s.or(limbs[limb], s.shl64(digits[i], bit));
            if bit + DIGIT_BITS > 64 {
                limbs[limb + 1] = s.shr64(digits[i], 64 - bit);
            }
        });
        let (even, odd) = (s.zip64(limbs[0], limbs[2]), s.zip64(limbs[1], limbs[3]));
        let registers = [s.zip64(even[0], odd[0]), s.zip64(even[1], odd[1])];
        // SAFETY: the caller's promise.
        unsafe { to.cast::<[[S::Register; 2]; 2]>().write_unaligned(registers) }
    }

    #[inline(always)]
    fn settle(&self, a: Digits<S>) -> Digits<S> {
        let s = self.simd;
        // The estimate of a / p is never too high, and short by less than 1.1.
        self.sub_multiple(a, s.shr64(s.mul_halves(a[TOP], s.splat32(self.reciprocal)), 32))
    }

    #[inline(always)]
    fn add(&self, a: Digits<S>, b: Digits<S>) -> Digits<S> {
        let mut sum = self.carry(a);
        each_digit!(i => { sum[i] = self.simd.add64(sum[i], b[i]) });
        sum
    }

    #[inline(always)]
    fn sub(&self, a: Digits<S>, b: Digits<S>) -> Digits<S> {
        let s = self.simd;
        let mut sum = self.carry(a);
        each_digit!(i => {
            sum[i] = s.sub64(s.add64(sum[i], s.splat64(self.bias[i].into())), b[i]);
        });
        sum
    }

    #[inline(always)]
    fn mul(&self, a: Digits<S>, b: Digits<S>) -> Digits<S> {
        self.product(
            a,
            #[inline(always)]
            |i| b[i],
        )
    }

    fn constant(&self, factor: &[u8]) -> [u32; DIGITS] {
        let mut padded = [0; 40];
        padded[..32].copy_from_slice(factor);
        std::array::from_fn(|i| {
            let bit = i * DIGIT_BITS as usize;
            let word: u64 = bytemuck::pod_read_unaligned(&padded[bit / 8..][..8]);
            (word >> (bit % 8)) as u32 & DIGIT_MASK
        })
    }

    #[inline(always)]
    fn mul_constant(&self, a: Digits<S>, factor: &[u32; DIGITS]) -> Digits<S> {
        self.product(
            a,
            #[inline(always)]
            |i| self.simd.splat32(factor[i]),
        )
    }
}
