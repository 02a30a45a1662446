//! Eight coordinates at once on AVX-512 IFMA, as digits of 52 bits with a register for each digit.
//!
//! A value has proper digits and is below 2p. The radix is at least 16p, so the sum of four products comes to less
//! than `p + 4 (2p)^2 / 16p`, which is 2p again, and a product needs no subtraction.

// The model's instructions are safe.
#![cfg_attr(test, allow(unused_unsafe))]

#[cfg(test)]
mod model;
#[cfg(test)]
mod tests;

#[cfg(not(test))]
use std::arch::x86_64::*;

use papilio_field::host::{Limbs, word_inverse};
use papilio_field::{BigUint, FieldSpec, Ring, Scalar};

#[cfg(test)]
use self::model::*;
use super::coordinates::{Coordinates, Portable};

const DIGIT_BITS: usize = 52;
const DIGIT_MASK: u64 = (1 << DIGIT_BITS) - 1;

type Digits<const D: usize> = [__m512i; D];

/// A prime of `L` 64-bit limbs, an even number, in `D` digits. Holding one proves that the processor has IFMA.
pub struct Ifma<const D: usize, const L: usize> {
    modulus: [u64; D],
    twice_modulus: [u64; D],
    /// -1 / p modulo 2^52.
    inverse: u64,
    prime: BigUint,
    single: Portable<Limbs<L>>,
}

fn digits_of<const D: usize>(value: &BigUint) -> [u64; D] {
    std::array::from_fn(|i| (value >> (DIGIT_BITS * i)).iter_u64_digits().next().unwrap_or(0) & DIGIT_MASK)
}

/// Enables the instructions in each of these functions.
macro_rules! with_ifma {
    ($($function:item)*) => { $(#[cfg_attr(not(test), target_feature(enable = "avx512f,avx512ifma"))] $function)* };
}

impl<const D: usize, const L: usize> Ifma<D, L> {
    /// `field` is a prime field in Montgomery form.
    pub fn new(field: &FieldSpec) -> Option<Self> {
        const { assert!(DIGIT_BITS * D >= 64 * L + 4 && DIGIT_BITS * (D - 1) < 64 * L && L.is_multiple_of(2)) };
        let prime = field.big_modulus();
        let is_detected = cfg!(test) || (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512ifma"));
        if field.width() != 8 * L || !is_detected {
            return None;
        }
        Some(Self {
            modulus: digits_of(prime),
            twice_modulus: digits_of(&(prime * 2u32)),
            inverse: word_inverse(field).wrapping_neg() & DIGIT_MASK,
            prime: prime.clone(),
            single: Portable::new(Limbs::new(field), field),
        })
    }

    with_ifma! {
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        #[inline]
        fn splat(digits: &[u64; D]) -> Digits<D> {
            Self::each(|i| _mm512_set1_epi64(digits[i] as i64))
        }

        #[inline]
        fn each(digit: impl Fn(usize) -> __m512i) -> Digits<D> {
            let mut digits = [_mm512_setzero_si512(); D];
            for (i, place) in digits.iter_mut().enumerate() {
                *place = digit(i);
            }
            digits
        }

        /// The same value in proper digits, but for the top one, which keeps the sign.
        #[inline]
        fn carried(mut a: Digits<D>) -> Digits<D> {
            for i in 1..D {
                a[i] = _mm512_add_epi64(a[i], _mm512_srai_epi64::<52>(a[i - 1]));
                a[i - 1] = _mm512_and_si512(a[i - 1], _mm512_set1_epi64(DIGIT_MASK as i64));
            }
            a
        }

        /// `a - b`, plus `amount` where that is negative.
        #[inline]
        fn difference(a: &Digits<D>, b: &Digits<D>, amount: &[u64; D]) -> Digits<D> {
            let (loose, amount) = (Self::each(|i| _mm512_sub_epi64(a[i], b[i])), Self::splat(amount));
            let sign = loose[1..].iter().fold(loose[0], |below, &digit| _mm512_add_epi64(digit, _mm512_srai_epi64::<52>(below)));
            let negative = _mm512_cmplt_epi64_mask(sign, _mm512_setzero_si512());
            Self::carried(Self::each(|i| _mm512_mask_add_epi64(loose[i], negative, loose[i], amount[i])))
        }

        /// The sum of the products over the radix, for at most four terms.
        #[inline(never)]
        fn products<const TERMS: usize>(&self, a: &[Digits<D>; TERMS], b: &[Digits<D>; TERMS]) -> Digits<D> {
            let (zero, modulus) = (_mm512_setzero_si512(), Self::splat(&self.modulus));
            let mut sum = [zero; D];
            for step in 0..D {
                // `above` is one digit up, so that it is the next step's sum once it has taken in the rest.
                let mut above = [zero; D];
                let mut add_row = |sum: &mut Digits<D>, row: &Digits<D>, factor| {
                    for i in 0..D {
                        sum[i] = _mm512_madd52lo_epu64(sum[i], row[i], factor);
                        above[i] = _mm512_madd52hi_epu64(above[i], row[i], factor);
                    }
                };
                for (a, b) in a.iter().zip(b) {
                    add_row(&mut sum, a, b[step]);
                }
                let quotient = _mm512_madd52lo_epu64(zero, sum[0], _mm512_set1_epi64(self.inverse as i64));
                add_row(&mut sum, &modulus, quotient);
                above[0] = _mm512_add_epi64(above[0], _mm512_srli_epi64::<52>(sum[0]));
                sum = Self::each(|i| if i + 1 < D { _mm512_add_epi64(above[i], sum[i + 1]) } else { above[i] });
            }
            Self::carried(sum)
        }

        #[inline]
        unsafe fn read(place: impl Fn(usize) -> *const u8) -> Digits<D> {
            let mut limbs = [_mm512_setzero_si512(); L];
            for pair in 0..L / 2 {
                // SAFETY: the caller's promise; a value is L / 2 pairs of limbs.
                let at = |lane: usize| unsafe { _mm_loadu_si128(place(lane).add(16 * pair).cast()) };
                let from = |lane: usize| {
                    let two = _mm512_inserti32x4::<1>(_mm512_castsi128_si512(at(lane)), at(lane + 2));
                    _mm512_inserti32x4::<3>(_mm512_inserti32x4::<2>(two, at(lane + 4)), at(lane + 6))
                };
                let (even, odd) = (from(0), from(1));
                limbs[2 * pair] = _mm512_unpacklo_epi64(even, odd);
                limbs[2 * pair + 1] = _mm512_unpackhi_epi64(even, odd);
            }
            Self::each(|i| _mm512_and_si512(Self::bits_from(&limbs, 64, DIGIT_BITS * i, DIGIT_BITS), _mm512_set1_epi64(DIGIT_MASK as i64)))
        }

        #[inline]
        unsafe fn write(&self, value: &Digits<D>, place: impl Fn(usize) -> *mut u8) {
            let digits = Self::difference(value, &Self::splat(&self.modulus), &self.modulus);
            let limb = |i: usize| Self::bits_from(&digits, DIGIT_BITS, 64 * i, 64);
            for pair in 0..L / 2 {
                let (low, high) = (limb(2 * pair), limb(2 * pair + 1));
                // SAFETY: the caller's promise; a value is L / 2 pairs of limbs.
                let put = |lane: usize, limbs| unsafe { _mm_storeu_si128(place(lane).add(16 * pair).cast(), limbs) };
                let spread = |lane: usize, four| {
                    put(lane, _mm512_castsi512_si128(four));
                    put(lane + 2, _mm512_extracti32x4_epi32::<1>(four));
                    put(lane + 4, _mm512_extracti32x4_epi32::<2>(four));
                    put(lane + 6, _mm512_extracti32x4_epi32::<3>(four));
                };
                spread(0, _mm512_unpacklo_epi64(low, high));
                spread(1, _mm512_unpackhi_epi64(low, high));
            }
        }

        /// At least `count` bits from bit `first` on, of a number in `parts` of `width` bits.
        #[inline]
        fn bits_from(parts: &[__m512i], width: usize, first: usize, count: usize) -> __m512i {
            let (part, skipped) = (first / width, first % width);
            let mut bits = _mm512_srlv_epi64(parts[part], _mm512_set1_epi64(skipped as i64));
            for next in 1..3 {
                if next * width < skipped + count && part + next < parts.len() {
                    let by = _mm512_set1_epi64((next * width - skipped) as i64);
                    bits = _mm512_or_si512(bits, _mm512_sllv_epi64(parts[part + next], by));
                }
            }
            bits
        }

        /// The lanes are multiplied together, so that one inversion serves all.
        fn invert(&self, value: &Digits<D>) -> Digits<D> {
            // `single` has a smaller radix, which shows in its inverse twice.
            let mut others = self.literal(&Scalar::from_biguint(BigUint::from(1u32) << (2 * (DIGIT_BITS * D - 64 * L))));
            let mut all = *value;
            for distance in [1, 2, 4] {
                let partners = _mm512_xor_si512(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7), _mm512_set1_epi64(distance));
                let swapped = Self::each(|i| _mm512_permutexvar_epi64(partners, all[i]));
                (others, all) = (self.mul(&others, &swapped), self.mul(&all, &swapped));
            }
            let mut limbs = [0u64; L];
            let place = limbs.as_mut_ptr().cast();
            // SAFETY: `limbs` is one value, and all lanes are equal.
            unsafe { self.write(&all, |_| place) };
            let inverse = self.single.inverse(&limbs);
            // SAFETY: `inverse` is one value.
            self.mul(&others, &unsafe { Self::read(|_| inverse.as_ptr().cast()) })
        }
    }
}

/// Calls what needs the instructions, from a method.
macro_rules! detected {
    ($call:expr) => {
        // SAFETY: an `Ifma` exists only where its instructions were detected. Pointers are the caller's promise.
        unsafe { $call }
    };
}

impl<const D: usize, const L: usize> Ring for Ifma<D, L> {
    type Value = Digits<D>;
    type Factor = Digits<D>;

    fn literal(&self, value: &Scalar) -> Digits<D> {
        detected!(Self::splat(&digits_of(&((value.biguint() << self.radix_bits()) % &self.prime))))
    }

    fn factor(&self, value: &Scalar) -> Digits<D> {
        self.literal(value)
    }

    #[inline(always)]
    fn add(&self, a: &Digits<D>, b: &Digits<D>) -> Digits<D> {
        let mut minus_b = detected!(Self::splat(&self.twice_modulus));
        for (digit, b) in minus_b.iter_mut().zip(b) {
            *digit = detected!(_mm512_sub_epi64(*digit, *b));
        }
        self.sub(a, &minus_b)
    }

    #[inline(always)]
    fn sub(&self, a: &Digits<D>, b: &Digits<D>) -> Digits<D> {
        detected!(Self::difference(a, b, &self.twice_modulus))
    }

    #[inline(always)]
    fn neg(&self, a: &Digits<D>) -> Digits<D> {
        self.sub(&detected!(Self::splat(&[0; D])), a)
    }

    #[inline(always)]
    fn mul(&self, a: &Digits<D>, b: &Digits<D>) -> Digits<D> {
        detected!(self.products(std::array::from_ref(a), std::array::from_ref(b)))
    }

    #[inline(always)]
    fn scale(&self, a: &Digits<D>, factor: &Digits<D>) -> Digits<D> {
        self.mul(a, factor)
    }

    /// Only an extension's product comes here.
    #[inline(always)]
    fn dot(&self, a: &[Digits<D>], b: &[Digits<D>]) -> Digits<D> {
        let (Ok(a), Ok(b)) = (a.try_into(), b.try_into()) else { unreachable!("a product has two terms") };
        detected!(self.products::<2>(a, b))
    }
}

impl<const D: usize, const L: usize> Coordinates for Ifma<D, L> {
    const LANES: usize = 8;

    #[inline(always)]
    fn bytes(&self) -> usize {
        8 * L
    }

    fn radix_bits(&self) -> usize {
        DIGIT_BITS * D
    }

    #[inline(always)]
    fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        detected!(Self::enabled(work))
    }

    #[inline(always)]
    unsafe fn gather(&self, place: impl Fn(usize) -> *const u8) -> Digits<D> {
        detected!(Self::read(place))
    }

    #[inline(always)]
    unsafe fn scatter(&self, value: &Digits<D>, place: impl Fn(usize) -> *mut u8) {
        detected!(self.write(value, place))
    }

    #[inline(always)]
    fn negate_where(&self, value: &Digits<D>, lanes: u8) -> Digits<D> {
        let mut chosen = self.neg(value);
        for (digit, kept) in chosen.iter_mut().zip(value) {
            *digit = detected!(_mm512_mask_blend_epi64(lanes, *kept, *digit));
        }
        chosen
    }

    fn inverse(&self, value: &Digits<D>) -> Digits<D> {
        detected!(self.invert(value))
    }
}
