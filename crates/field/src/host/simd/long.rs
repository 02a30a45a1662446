//! Primes of 32 to 62 bits, one value to a 64-bit lane.
//!
//! A settled value is below the `bound`, which is 2p or 4p, and any other below twice that.

use super::twice::Twice;
use super::{Simd, Simd64};
use crate::FieldSpec;
use crate::host::{Lanes, word_inverse};

/// How lanes are multiplied. Holding a value of the type proves that the processor can.
pub(super) trait Products<S: Simd>: Copy + Send + Sync + 'static {
    /// The bits of an operand.
    const BITS: u32;
    /// [`shoup`](Self::shoup) gives less than this many times p.
    const MULTIPLE: u64;

    fn enter<R>(self, s: S, work: impl FnOnce() -> R) -> R;

    /// The low and the high `BITS` of a product.
    fn whole(self, s: S, a: S::Register, b: S::Register) -> [S::Register; 2];

    /// A value congruent to `a * w`, given w and `floor(w * 2^BITS / p)`.
    fn shoup(self, s: S, a: S::Register, factor: [S::Register; 2], minus_modulus: S::Register) -> S::Register;

    /// Two such products.
    #[inline(always)]
    fn shoup_twice(
        self,
        s: S,
        a: [S::Register; 2],
        factors: [[S::Register; 2]; 2],
        minus_modulus: S::Register,
    ) -> [S::Register; 2] {
        [self.shoup(s, a[0], factors[0], minus_modulus), self.shoup(s, a[1], factors[1], minus_modulus)]
    }
}

/// From products of 32-bit halves.
#[derive(Clone, Copy)]
pub(super) struct Halves;

impl<S: Simd> Products<S> for Halves {
    const BITS: u32 = 64;
    const MULTIPLE: u64 = 4;

    #[inline(always)]
    fn enter<R>(self, s: S, work: impl FnOnce() -> R) -> R {
        s.enter(work)
    }

    #[inline(always)]
    fn whole(self, s: S, a: S::Register, b: S::Register) -> [S::Register; 2] {
        s.mul64(a, b)
    }

    #[inline(always)]
    fn shoup(self, s: S, a: S::Register, [w, ratio]: [S::Register; 2], minus_modulus: S::Register) -> S::Register {
        // Without the carries from the low words, the quotient is short by at most 2 more.
        let (a_high, ratio_high) = (s.swap_halves(a), s.high_halves(ratio));
        let middle = s.add64(s.shr64(s.mul_halves(a_high, ratio), 32), s.shr64(s.mul_halves(a, ratio_high), 32));
        let quotient = s.add64(s.mul_halves(a_high, ratio_high), middle);
        if let (Some(product), Some(excess)) = (s.mul_low64(a, w), s.mul_low64(quotient, minus_modulus)) {
            return s.add64(product, excess);
        }
        let low = s.add64(s.mul_halves(a, w), s.mul_halves(quotient, minus_modulus));
        let cross = s.add32(s.mul32(a_high, w), s.mul32(quotient, s.swap_halves(minus_modulus)));
        s.add64(low, s.shl64(s.add32(cross, s.high_halves(cross)), 32))
    }

    /// Step by step for both, as each step waits for the one before.
    #[inline(always)]
    fn shoup_twice(
        self,
        s: S,
        a: [S::Register; 2],
        [x, y]: [[S::Register; 2]; 2],
        minus_modulus: S::Register,
    ) -> [S::Register; 2] {
        self.shoup(Twice(s), a, [[x[0], y[0]], [x[1], y[1]]], [minus_modulus; 2])
    }
}

/// AVX-512 IFMA: `sum` plus either half of the product of the low 52 bits of `a` and of `b`.
pub(super) trait Fused<S: Simd>: Copy + Send + Sync + 'static {
    fn enabled<R>(self, work: impl FnOnce() -> R) -> R;
    fn add_low(self, sum: S::Register, a: S::Register, b: S::Register) -> S::Register;
    fn add_high(self, sum: S::Register, a: S::Register, b: S::Register) -> S::Register;
}

/// From those instructions, for primes of up to [`MAX_FUSED_BITS`].
#[derive(Clone, Copy)]
pub(super) struct Digits<F>(pub F);

pub(super) const MAX_FUSED_BITS: u32 = 50;

impl<S: Simd, F: Fused<S>> Products<S> for Digits<F> {
    const BITS: u32 = 52;
    const MULTIPLE: u64 = 2;

    #[inline(always)]
    fn enter<R>(self, _: S, work: impl FnOnce() -> R) -> R {
        self.0.enabled(work)
    }

    #[inline(always)]
    fn whole(self, s: S, a: S::Register, b: S::Register) -> [S::Register; 2] {
        [self.0.add_low(s.splat64(0), a, b), self.0.add_high(s.splat64(0), a, b)]
    }

    #[inline(always)]
    fn shoup(self, s: S, a: S::Register, [w, ratio]: [S::Register; 2], minus_modulus: S::Register) -> S::Register {
        let (low, quotient) = (self.whole(s, a, w)[0], self.whole(s, a, ratio)[1]);
        s.and(self.0.add_low(low, quotient, minus_modulus), s.splat64((1 << 52) - 1))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Long<S, P> {
    simd: S,
    products: P,
    modulus: u64,
    /// 1 / p modulo 2^64.
    inverse: u64,
    bound: u64,
    /// Whether the prime is too large for Shoup's product to count as settled.
    is_tight: bool,
    is_stored_in_half: bool,
}

impl<S: Simd64, P: Products<S>> Long<S, P> {
    pub(super) fn new(simd: S, products: P, spec: &FieldSpec) -> Self {
        let modulus = spec.big_modulus().iter_u64_digits().next().unwrap_or(1);
        let is_tight = spec.bits() + (2 * P::MULTIPLE).ilog2() > P::BITS;
        let bound = modulus * if is_tight { 2 } else { P::MULTIPLE };
        let (inverse, is_stored_in_half) = (word_inverse(spec), spec.width() == 4);
        Self { simd, products, modulus, inverse, bound, is_tight, is_stored_in_half }
    }

    #[inline(always)]
    fn lower(&self, a: S::Register, amount: u64) -> S::Register {
        self.simd.lower64(a, self.simd.splat64(amount))
    }

    /// A settled value below p.
    #[inline(always)]
    fn reduce(&self, a: S::Register) -> S::Register {
        self.lower(if P::MULTIPLE > 2 { self.lower(a, 2 * self.modulus) } else { a }, self.modulus)
    }

    #[inline(always)]
    fn whole(&self, a: S::Register, b: u64) -> [S::Register; 2] {
        self.products.whole(self.simd, a, self.simd.splat64(b))
    }
}

impl<S: Simd64, P: Products<S>> Lanes for Long<S, P> {
    type Vector = S::Register;
    type Constant = [u64; 2];

    const LANES: usize = size_of::<S::Register>() / 8;
    const IS_WORD: bool = true;
    const PREPARED_PARTS: usize = 2;

    #[inline(always)]
    fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        self.products.enter(self.simd, work)
    }

    #[inline(always)]
    fn zip(&self, a: S::Register, b: S::Register) -> [S::Register; 2] {
        self.simd.zip64(a, b)
    }

    #[inline(always)]
    fn unzip(&self, a: S::Register, b: S::Register) -> [S::Register; 2] {
        self.simd.unzip64(a, b)
    }

    #[inline(always)]
    fn width(&self) -> usize {
        if self.is_stored_in_half { 4 } else { 8 }
    }

    fn radix_bits(&self) -> usize {
        P::BITS as usize
    }

    #[inline(always)]
    unsafe fn load(&self, from: *const u8) -> S::Register {
        // SAFETY: the caller's promise; any bytes are a register.
        unsafe {
            match self.is_stored_in_half {
                true => self.simd.load_halves(from),
                false => from.cast::<S::Register>().read_unaligned(),
            }
        }
    }

    #[inline(always)]
    unsafe fn store(&self, values: S::Register, to: *mut u8) {
        let values = self.reduce(self.settle(values));
        // SAFETY: the caller's promise.
        unsafe {
            match self.is_stored_in_half {
                true => self.simd.store_halves(values, to),
                false => to.cast::<S::Register>().write_unaligned(values),
            }
        }
    }

    #[inline(always)]
    fn settle(&self, a: S::Register) -> S::Register {
        self.lower(a, self.bound)
    }

    #[inline(always)]
    fn add(&self, a: S::Register, b: S::Register) -> S::Register {
        self.add_and_sub(self.settle(a), b)[0]
    }

    #[inline(always)]
    fn sub(&self, a: S::Register, b: S::Register) -> S::Register {
        self.add_and_sub(self.settle(a), b)[1]
    }

    #[inline(always)]
    fn add_and_sub(&self, a: S::Register, b: S::Register) -> [S::Register; 2] {
        let s = self.simd;
        [s.add64(a, b), s.sub64(s.add64(a, s.splat64(self.bound)), b)]
    }

    /// Twice the bound fits an operand, so the product's high half is below the bound.
    #[inline(always)]
    fn mul(&self, a: S::Register, b: S::Register) -> S::Register {
        let (s, [low, high]) = (self.simd, self.products.whole(self.simd, a, b));
        let multiple = self.whole(self.whole(low, self.inverse)[0], self.modulus)[1];
        self.settle(s.sub64(s.add64(high, s.splat64(self.modulus)), multiple))
    }

    /// A factor is the remainder of the very division whose quotient Shoup's product wants.
    fn constant(&self, factor: &[u8]) -> [u64; 2] {
        let remainder = factor.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
        let ratio = remainder.wrapping_neg().wrapping_mul(self.inverse) & u64::MAX >> (64 - P::BITS);
        [((u128::from(ratio) * u128::from(self.modulus) + u128::from(remainder)) >> P::BITS) as u64, ratio]
    }

    #[inline(always)]
    fn mul_constant(&self, a: S::Register, &[w, ratio]: &[u64; 2]) -> S::Register {
        self.mul_prepared(a, &[self.simd.splat64(w), self.simd.splat64(ratio)])
    }

    #[inline(always)]
    fn prepare(&self, factors: S::Register) -> [S::Register; 2] {
        let ratio = self.whole(self.simd.sub64(self.simd.splat64(0), factors), self.inverse)[0];
        [self.reduce(self.mul(factors, self.simd.splat64(1))), ratio]
    }

    #[inline(always)]
    fn mul_prepared(&self, a: S::Register, parts: &[S::Register]) -> S::Register {
        let minus_modulus = self.simd.splat64(self.modulus.wrapping_neg());
        let product = self.products.shoup(self.simd, a, [parts[0], parts[1]], minus_modulus);
        if P::MULTIPLE > 2 && self.is_tight { self.settle(product) } else { product }
    }

    #[inline(always)]
    fn mul_prepared_twice(&self, a: [S::Register; 2], [x, y]: [&[S::Register]; 2]) -> [S::Register; 2] {
        let minus_modulus = self.simd.splat64(self.modulus.wrapping_neg());
        let [a, b] = self.products.shoup_twice(self.simd, a, [[x[0], x[1]], [y[0], y[1]]], minus_modulus);
        if P::MULTIPLE > 2 && self.is_tight { [self.settle(a), self.settle(b)] } else { [a, b] }
    }
}

#[cfg(test)]
mod tests {
    use std::arch::x86_64::__m256i;

    use bytemuck::cast;

    use super::*;
    use crate::fields;
    use crate::host::simd::Avx2;

    /// The instructions as Intel defines them, for processors that lack them.
    #[derive(Clone, Copy)]
    struct Model;

    fn fused(operands: [__m256i; 3], shift: u32) -> __m256i {
        let ([sum, a, b], digit) = (operands.map(cast::<_, [u64; 4]>), |x: u128| x % (1 << 52));
        let part = |i: usize| digit((digit(a[i].into()) * digit(b[i].into())) >> shift) as u64;
        cast([0, 1, 2, 3].map(|i| sum[i].wrapping_add(part(i))))
    }

    impl Fused<Avx2> for Model {
        fn enabled<R>(self, work: impl FnOnce() -> R) -> R {
            work()
        }

        fn add_low(self, sum: __m256i, a: __m256i, b: __m256i) -> __m256i {
            fused([sum, a, b], 0)
        }

        fn add_high(self, sum: __m256i, a: __m256i, b: __m256i) -> __m256i {
            fused([sum, a, b], 52)
        }
    }

    fn check<P: Products<Avx2>>(simd: Avx2, products: P, p: u64) {
        let (spec, mut rng) = (fields::prime(p).unwrap(), fastrand::Rng::with_seed(p));
        let f = Long::new(simd, products, &spec);
        let mut below = |limit: u64| [0, limit - 1, limit - rng.u64(1..1 << 20), rng.u64(..limit)][rng.usize(..4)];
        let times = |a: u64, b: u64| (u128::from(a) * u128::from(b) % u128::from(p)) as u64;
        let (splat, radix) = (|value| simd.splat64(value), ((1_u128 << P::BITS) % u128::from(p)) as u64);
        let read = |vector| cast::<_, [u64; 4]>(vector)[0];
        for _ in 0..3000 {
            let (a, b, w) = (below(2 * f.bound), below(f.bound), below(p));
            let [sum, difference] = [f.add(splat(a), splat(b)), f.sub(splat(a), splat(b))].map(read);
            assert!(sum.max(difference) < 2 * f.bound);
            assert_eq!([sum % p, (difference % p + b % p) % p], [(a % p + b % p) % p, a % p]);

            let constant = f.constant(&times(w, radix).to_le_bytes());
            assert_eq!(f.prepare(splat(times(w, radix))).map(read), constant);
            let [product, scaled] = [f.mul(splat(a), splat(b)), f.mul_constant(splat(a), &constant)].map(read);
            assert!(product.max(scaled) < f.bound);
            assert_eq!([times(product, radix), scaled % p], [times(a, b), times(a, w)]);
        }
    }

    #[test]
    fn both_multipliers_keep_their_bounds() {
        let Some(simd) = Avx2::detect() else { return };
        for (bits, below) in [(32, 5), (33, 9), (50, 27), (61, 1), (62, 57)] {
            check(simd, Halves, (1 << bits) - below);
            if bits <= MAX_FUSED_BITS {
                check(simd, Digits(Model), (1 << bits) - below);
            }
        }
    }
}
