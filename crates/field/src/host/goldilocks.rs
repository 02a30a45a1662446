//! Portable arithmetic modulo 2^64 - 2^32 + 1. An unsettled value is any `u64`.

use std::hint::select_unpredictable;

use bytemuck::pod_read_unaligned;

use super::Lanes;
use crate::spec::GOLDILOCKS;

/// 2^64 modulo p: what a carry out of a word is worth.
pub(super) const CARRY: u64 = GOLDILOCKS.wrapping_neg();

#[derive(Clone, Copy)]
pub(super) struct Goldilocks;

impl Lanes for Goldilocks {
    type Vector = u64;
    type Constant = u64;

    const LANES: usize = 1;
    const IS_WORD: bool = true;

    #[inline(always)]
    fn width(&self) -> usize {
        8
    }

    fn radix_bits(&self) -> usize {
        0
    }

    #[inline(always)]
    unsafe fn load(&self, from: *const u8) -> u64 {
        // SAFETY: the caller's promise.
        self.settle(unsafe { from.cast::<u64>().read_unaligned() })
    }

    #[inline(always)]
    unsafe fn store(&self, value: u64, to: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<u64>().write_unaligned(self.settle(value)) }
    }

    #[inline(always)]
    fn settle(&self, a: u64) -> u64 {
        a.min(a.wrapping_sub(GOLDILOCKS))
    }

    #[inline(always)]
    fn add(&self, a: u64, b: u64) -> u64 {
        let (sum, carry) = a.overflowing_add(b);
        sum.wrapping_add(select_unpredictable(carry, CARRY, 0))
    }

    #[inline(always)]
    fn sub(&self, a: u64, b: u64) -> u64 {
        let (difference, borrow) = a.overflowing_sub(b);
        difference.wrapping_sub(select_unpredictable(borrow, CARRY, 0))
    }

    #[inline(always)]
    fn mul(&self, a: u64, b: u64) -> u64 {
        let product = u128::from(a) * u128::from(b);
        let (low, high) = (product as u64, (product >> 64) as u64);
        // 2^96 is -1.
        self.settle(self.add(self.sub(low, high >> 32), (high & CARRY) * CARRY))
    }

    fn constant(&self, factor: &[u8]) -> u64 {
        pod_read_unaligned(factor)
    }

    #[inline(always)]
    fn mul_constant(&self, a: u64, factor: &u64) -> u64 {
        self.mul(a, *factor)
    }
}
