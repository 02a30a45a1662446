//! AVX2 and AVX-512.

use std::arch::asm;
use std::arch::x86_64::*;

use super::long::Fused;
use super::{Simd, Simd64};

/// To the compiler the intrinsic is a mask and a full product, and it emits three multiplications whenever it has
/// moved the mask out of a loop.
macro_rules! multiplication {
    ($name:ident, $instruction:literal, $feature:tt, $class:ident) => {
        #[inline]
        #[target_feature(enable = $feature)]
        fn $name(a: V, b: V) -> V {
            let product;
            // SAFETY: one instruction of the enabled set, on registers only.
            unsafe {
                asm!(
                    $instruction,
                    lateout($class) product, in($class) a, in($class) b,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            product
        }
    };
}

/// Declares an instruction set. In the listed methods, `V` is its register.
macro_rules! instruction_set {
    (
        $name:ident, $feature:tt $(+ $more:tt)?, $register:ty, $class:ident;
        $(fn $method:ident($($argument:ident: $type:ty),*) -> $output:ty $body:block)*
        ---
        fn lower64($value:ident, $amount:ident) $lower:block
        fn widen($half:ident: $half_type:ty) $widen:block
        fn narrow($whole:ident) $narrow:block
    ) => {
        #[derive(Clone, Copy)]
        pub(in crate::host) struct $name(());

        impl $name {
            pub(in crate::host) fn detect() -> Option<Self> {
                (is_x86_feature_detected!($feature) $(&& is_x86_feature_detected!($more))?).then_some(Self(()))
            }
        }

        const _: () = {
            type V = $register;

            #[target_feature(enable = $feature $(, enable = $more)?)]
            fn enabled<R>(work: impl FnOnce() -> R) -> R {
                work()
            }

            multiplication!(mul_halves, "vpmuludq {}, {}, {}", $feature, $class);
            multiplication!(mul_signed_halves, "vpmuldq {}, {}, {}", $feature, $class);

            impl Simd for $name {
                type Register = V;

                #[inline(always)]
                fn enter<R>(self, work: impl FnOnce() -> R) -> R {
                    // SAFETY: `self` exists only if the instruction set was detected.
                    unsafe { enabled(work) }
                }

                #[inline(always)]
                fn mul_halves(self, a: V, b: V) -> V {
                    // SAFETY: as in `enter`.
                    unsafe { mul_halves(a, b) }
                }

                #[inline(always)]
                fn mul_signed_halves(self, a: V, b: V) -> V {
                    // SAFETY: as in `enter`.
                    unsafe { mul_signed_halves(a, b) }
                }

                $(
                    #[inline(always)]
                    fn $method(self, $($argument: $type),*) -> $output {
                        // SAFETY: as in `enter`; none of these instructions touches memory.
                        unsafe { $body }
                    }
                )*
            }

            impl Simd64 for $name {
                #[inline(always)]
                fn lower64(self, $value: V, $amount: V) -> V {
                    // SAFETY: as in `enter`.
                    unsafe { $lower }
                }

                #[inline(always)]
                unsafe fn load_halves(self, from: *const u8) -> V {
                    // SAFETY: as in `enter`, and the caller's promise.
                    unsafe {
                        let $half = from.cast::<$half_type>().read_unaligned();
                        $widen
                    }
                }

                #[inline(always)]
                unsafe fn store_halves(self, $whole: V, to: *mut u8) {
                    // SAFETY: as in `enter`, and the caller's promise.
                    unsafe { to.cast::<$half_type>().write_unaligned($narrow) }
                }
            }
        };
    };
}

instruction_set! {
    Avx2, "avx2", __m256i, ymm_reg;

    fn splat32(value: u32) -> V { _mm256_set1_epi32(value as i32) }
    fn add32(a: V, b: V) -> V { _mm256_add_epi32(a, b) }
    fn sub32(a: V, b: V) -> V { _mm256_sub_epi32(a, b) }
    fn min32(a: V, b: V) -> V { _mm256_min_epu32(a, b) }
    fn mul32(a: V, b: V) -> V { _mm256_mullo_epi32(a, b) }
    fn shr32(a: V, bits: u32) -> V { _mm256_srlv_epi32(a, _mm256_set1_epi32(bits as i32)) }
    fn zip32(a: V, b: V) -> [V; 2] {
        pair_up_halves(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b))
    }
    fn unzip32(a: V, b: V) -> [V; 2] {
        let order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
        pair_up_halves(_mm256_permutevar8x32_epi32(a, order), _mm256_permutevar8x32_epi32(b, order))
    }

    fn splat64(value: u64) -> V { _mm256_set1_epi64x(value as i64) }
    fn add64(a: V, b: V) -> V { _mm256_add_epi64(a, b) }
    fn sub64(a: V, b: V) -> V { _mm256_sub_epi64(a, b) }
    fn shl64(a: V, bits: u32) -> V { _mm256_sllv_epi64(a, _mm256_set1_epi64x(bits.into())) }
    fn shr64(a: V, bits: u32) -> V { _mm256_srlv_epi64(a, _mm256_set1_epi64x(bits.into())) }
    fn zip64(a: V, b: V) -> [V; 2] {
        pair_up_halves(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b))
    }
    fn unzip64(a: V, b: V) -> [V; 2] {
        let [a, b] = pair_up_halves(a, b);
        [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)]
    }
    fn add64_where(less: [V; 2], value: V, amount: u64) -> V {
        let sign = _mm256_set1_epi64x(i64::MIN);
        let mask =
            _mm256_cmpgt_epi64(_mm256_xor_si256(less[1], sign), _mm256_xor_si256(less[0], sign));
        _mm256_add_epi64(value, _mm256_and_si256(mask, _mm256_set1_epi64x(amount as i64)))
    }

    fn and(a: V, b: V) -> V { _mm256_and_si256(a, b) }
    fn and_not(a: V, b: V) -> V { _mm256_andnot_si256(a, b) }
    fn or(a: V, b: V) -> V { _mm256_or_si256(a, b) }

    fn swap_halves(a: V) -> V { _mm256_shuffle_epi32::<0xb1>(a) }
    fn high_halves(a: V) -> V { _mm256_shuffle_epi32::<0xf5>(a) }
    fn join_high_halves(low: V, high: V) -> V {
        _mm256_blend_epi32::<0xaa>(_mm256_shuffle_epi32::<0xf5>(low), high)
    }
    fn join_low_halves(low: V, high: V) -> V {
        _mm256_blend_epi32::<0xaa>(low, _mm256_shuffle_epi32::<0xa0>(high))
    }
    ---
    fn lower64(a, amount) {
        let difference = _mm256_castsi256_pd(_mm256_sub_epi64(a, amount));
        _mm256_castpd_si256(_mm256_blendv_pd(difference, _mm256_castsi256_pd(a), difference))
    }
    fn widen(half: __m128i) { _mm256_cvtepu32_epi64(half) }
    fn narrow(a) {
        _mm256_castsi256_si128(_mm256_permutevar8x32_epi32(a, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0)))
    }
}

/// The low 128 bits of both registers, and the high 128 bits of both.
#[inline]
#[target_feature(enable = "avx2")]
fn pair_up_halves(a: __m256i, b: __m256i) -> [__m256i; 2] {
    [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)]
}

instruction_set! {
    Avx512, "avx512f" + "avx512dq", __m512i, zmm_reg;

    fn splat32(value: u32) -> V { _mm512_set1_epi32(value as i32) }
    fn add32(a: V, b: V) -> V { _mm512_add_epi32(a, b) }
    fn sub32(a: V, b: V) -> V { _mm512_sub_epi32(a, b) }
    fn min32(a: V, b: V) -> V { _mm512_min_epu32(a, b) }
    fn mul32(a: V, b: V) -> V { _mm512_mullo_epi32(a, b) }
    fn shr32(a: V, bits: u32) -> V { _mm512_srlv_epi32(a, _mm512_set1_epi32(bits as i32)) }
    fn zip32(a: V, b: V) -> [V; 2] {
        pick32(a, b, _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), 8)
    }
    fn unzip32(a: V, b: V) -> [V; 2] {
        let even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
        pick32(a, b, even, 1)
    }

    fn splat64(value: u64) -> V { _mm512_set1_epi64(value as i64) }
    fn add64(a: V, b: V) -> V { _mm512_add_epi64(a, b) }
    fn sub64(a: V, b: V) -> V { _mm512_sub_epi64(a, b) }
    fn shl64(a: V, bits: u32) -> V { _mm512_sllv_epi64(a, _mm512_set1_epi64(bits.into())) }
    fn shr64(a: V, bits: u32) -> V { _mm512_srlv_epi64(a, _mm512_set1_epi64(bits.into())) }
    fn mul_low64(a: V, b: V) -> Option<V> { Some(mul_low64(a, b)) }
    fn zip64(a: V, b: V) -> [V; 2] { pick64(a, b, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), 4) }
    fn unzip64(a: V, b: V) -> [V; 2] {
        pick64(a, b, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), 1)
    }
    fn add64_where(less: [V; 2], value: V, amount: u64) -> V {
        let mask = _mm512_cmplt_epu64_mask(less[0], less[1]);
        _mm512_mask_add_epi64(value, mask, value, _mm512_set1_epi64(amount as i64))
    }

    fn and(a: V, b: V) -> V { _mm512_and_si512(a, b) }
    fn and_not(a: V, b: V) -> V { _mm512_andnot_si512(a, b) }
    fn or(a: V, b: V) -> V { _mm512_or_si512(a, b) }

    fn swap_halves(a: V) -> V { _mm512_shuffle_epi32::<0xb1>(a) }
    fn high_halves(a: V) -> V { _mm512_shuffle_epi32::<0xf5>(a) }
    fn join_high_halves(low: V, high: V) -> V {
        _mm512_mask_shuffle_epi32::<0xf5>(high, 0x5555, low)
    }
    fn join_low_halves(low: V, high: V) -> V {
        _mm512_mask_shuffle_epi32::<0xa0>(low, 0xaaaa, high)
    }
    ---
    fn lower64(a, amount) { _mm512_min_epu64(a, _mm512_sub_epi64(a, amount)) }
    fn widen(half: __m256i) { _mm512_cvtepu32_epi64(half) }
    fn narrow(a) { _mm512_cvtepi64_epi32(a) }
}

/// Recent Intel cores wait for the old value of this instruction's destination, so that is cleared first.
#[inline]
#[target_feature(enable = "avx512f,avx512dq")]
fn mul_low64(a: __m512i, b: __m512i) -> __m512i {
    let mut product = _mm512_setzero_si512();
    // SAFETY: one instruction of the enabled set, on registers only.
    unsafe {
        asm!(
            "vpmullq {}, {}, {}",
            inout(zmm_reg) product, in(zmm_reg) a, in(zmm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    product
}

#[derive(Clone, Copy)]
pub(super) struct Ifma(());

impl Ifma {
    pub(super) fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512ifma")).then_some(Self(()))
    }
}

impl Fused<Avx512> for Ifma {
    #[inline(always)]
    fn enabled<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512ifma")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` exists only if the instructions were detected.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn add_low(self, sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: as in `enabled`.
        unsafe { _mm512_madd52lo_epu64(sum, a, b) }
    }

    #[inline(always)]
    fn add_high(self, sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: as in `enabled`.
        unsafe { _mm512_madd52hi_epu64(sum, a, b) }
    }
}

/// The lanes of `a` followed by `b` at `indices`, and those `step` further on.
#[inline]
#[target_feature(enable = "avx512f")]
fn pick32(a: __m512i, b: __m512i, indices: __m512i, step: i32) -> [__m512i; 2] {
    let further = _mm512_add_epi32(indices, _mm512_set1_epi32(step));
    [_mm512_permutex2var_epi32(a, indices, b), _mm512_permutex2var_epi32(a, further, b)]
}

/// [`pick32`] for 64-bit lanes.
#[inline]
#[target_feature(enable = "avx512f")]
fn pick64(a: __m512i, b: __m512i, indices: __m512i, step: i64) -> [__m512i; 2] {
    let further = _mm512_add_epi64(indices, _mm512_set1_epi64(step));
    [_mm512_permutex2var_epi64(a, indices, b), _mm512_permutex2var_epi64(a, further, b)]
}
