//! Asking for memory before it is needed.

use super::pass::{Line, MAX_TILE_LINES};

pub(super) const CACHE_LINE: usize = 64;

/// Rows further apart than this fall into so few cache sets that they would evict each other.
const MAX_STEP: usize = 1024;

/// Where a prefetch goes: to the first-level cache, or only to the second.
pub(super) const NEAR: bool = true;
const FAR: bool = false;

#[inline(always)]
pub(super) fn prefetch<const IS_NEAR: bool>(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it accepts any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match IS_NEAR {
            NEAR => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
            FAR => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Walks over the input of the next tile, a cache line at a time, while this one is computed.
pub(super) struct Prefetch {
    /// The cache lines in which the tile's lines start.
    starts: [*const u8; MAX_TILE_LINES],
    count: usize,
    step: usize,
    end: usize,
    index: usize,
    offset: usize,
}

impl Prefetch {
    /// For lines of the batch at `batch`, with `rows` elements that are `step` bytes apart.
    pub fn new(batch: *const u8, lines: &[Line], step: usize, rows: usize) -> Self {
        let (mut starts, mut count) = ([batch; MAX_TILE_LINES], 0);
        for line in lines {
            let start = batch.wrapping_add(line.from).map_addr(|address| address & !(CACHE_LINE - 1));
            if count == 0 || starts[count - 1] != start {
                (starts[count], count) = (start, count + 1);
            }
        }
        let end = if count == 0 || step > MAX_STEP { 0 } else { rows * step };
        Self { starts, count, step: step.max(CACHE_LINE), end, index: 0, offset: 0 }
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        if self.offset < self.end {
            prefetch::<FAR>(self.starts[self.index % MAX_TILE_LINES].wrapping_add(self.offset));
            self.index += 1;
            if self.index == self.count {
                (self.index, self.offset) = (0, self.offset + self.step);
            }
        }
    }
}
