//! Vectors of eight words, and the two transpositions built on them.

use bytemuck::Pod;

pub(super) const LANES: usize = crate::tiling::SLAB_STEP;

/// Eight `u32`. Its methods are inlined into a caller that has the instructions enabled.
pub(super) trait Lanes: Pod {
    /// Swaps the bits of `a` at `low_bits << HALF` with those of `b` at `low_bits`, in each lane.
    ///
    /// # Safety
    /// The processor has this type's instructions.
    unsafe fn swap_bits<const HALF: i32>(a: Self, b: Self, low_bits: u32) -> [Self; 2];

    /// Transposes 8 by 8 words.
    ///
    /// # Safety
    /// The processor has this type's instructions.
    unsafe fn transpose_words(rows: [Self; LANES]) -> [Self; LANES];
}

/// Transposes the 32 by 32 bits in each lane. Row `i` is `from[i * from_step]` and becomes
/// `to[i * to_step]`.
///
/// # Safety
/// The processor has the instructions of `L`.
#[inline(always)]
pub(super) unsafe fn transpose_bits<L: Lanes>(from: &[L], from_step: usize, to: &mut [L], to_step: usize) {
    // Five rounds swap the off-diagonal quarters of ever smaller squares. Each sweep works on few
    // enough rows at a time to keep them in registers.
    macro_rules! swap {
        ($rows:ident, $half:literal, $low_bits:literal: $($a:literal $b:literal),+) => {$(
            // SAFETY: the caller's promise.
            [$rows[$a], $rows[$b]] = unsafe { L::swap_bits::<$half>($rows[$a], $rows[$b], $low_bits) };
        )+};
    }
    let mut middle = [[L::zeroed(); 8]; 4];
    for i in 0..8 {
        let row = |quarter: usize| from[(8 * quarter + i) * from_step];
        let mut rows = [row(0), row(1), row(2), row(3)];
        swap!(rows, 16, 0x0000_ffff: 0 2, 1 3);
        swap!(rows, 8, 0x00ff_00ff: 0 1, 2 3);
        for (quarter, row) in middle.iter_mut().zip(rows) {
            quarter[i] = row;
        }
    }
    for (quarter, mut rows) in middle.into_iter().enumerate() {
        swap!(rows, 4, 0x0f0f_0f0f: 0 4, 1 5, 2 6, 3 7);
        swap!(rows, 2, 0x3333_3333: 0 2, 1 3, 4 6, 5 7);
        swap!(rows, 1, 0x5555_5555: 0 1, 2 3, 4 5, 6 7);
        for (i, row) in rows.into_iter().enumerate() {
            to[(8 * quarter + i) * to_step] = row;
        }
    }
}

/// For any processor: the compiler vectorises these loops with the target's baseline instructions.
pub(super) type Portable = [u32; LANES];

impl Lanes for Portable {
    #[inline(always)]
    unsafe fn swap_bits<const HALF: i32>(mut a: Self, mut b: Self, low_bits: u32) -> [Self; 2] {
        for (a, b) in a.iter_mut().zip(&mut b) {
            let differing = ((*a >> HALF) ^ *b) & low_bits;
            *a ^= differing << HALF;
            *b ^= differing;
        }
        [a, b]
    }

    #[inline(always)]
    unsafe fn transpose_words(rows: [Self; LANES]) -> [Self; LANES] {
        std::array::from_fn(|column| std::array::from_fn(|row| rows[row][column]))
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) use avx2::Avx2;

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{LANES, Lanes};

    pub(in crate::native) type Avx2 = __m256i;

    impl Lanes for Avx2 {
        #[inline(always)]
        unsafe fn swap_bits<const HALF: i32>(a: Self, b: Self, low_bits: u32) -> [Self; 2] {
            // SAFETY: the caller promises AVX2.
            unsafe {
                let differing = _mm256_xor_si256(_mm256_srli_epi32::<HALF>(a), b);
                let differing = _mm256_and_si256(differing, _mm256_set1_epi32(low_bits as i32));
                [_mm256_xor_si256(a, _mm256_slli_epi32::<HALF>(differing)), _mm256_xor_si256(b, differing)]
            }
        }

        #[inline(always)]
        unsafe fn transpose_words([a, b, c, d, e, f, g, h]: [Self; LANES]) -> [Self; LANES] {
            // SAFETY: the caller promises AVX2.
            unsafe {
                let ([a, b, c, d], [e, f, g, h]) = (transpose_halves(a, b, c, d), transpose_halves(e, f, g, h));
                [
                    _mm256_permute2x128_si256::<0x20>(a, e),
                    _mm256_permute2x128_si256::<0x20>(b, f),
                    _mm256_permute2x128_si256::<0x20>(c, g),
                    _mm256_permute2x128_si256::<0x20>(d, h),
                    _mm256_permute2x128_si256::<0x31>(a, e),
                    _mm256_permute2x128_si256::<0x31>(b, f),
                    _mm256_permute2x128_si256::<0x31>(c, g),
                    _mm256_permute2x128_si256::<0x31>(d, h),
                ]
            }
        }
    }

    /// Transposes 4 by 4 words in each half of the vectors.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn transpose_halves(a: Avx2, b: Avx2, c: Avx2, d: Avx2) -> [Avx2; 4] {
        let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
        let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
        [
            _mm256_unpacklo_epi64(ab_low, cd_low),
            _mm256_unpackhi_epi64(ab_low, cd_low),
            _mm256_unpacklo_epi64(ab_high, cd_high),
            _mm256_unpackhi_epi64(ab_high, cd_high),
        ]
    }
}
