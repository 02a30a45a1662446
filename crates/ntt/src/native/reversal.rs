//! Bit reversal in place.
//!
//! Split a position into its top, middle and bottom bits, with as many on top as at the bottom.
//! The square of all positions with one middle trades places with that of the reversed middle.

use bytemuck::{Pod, Zeroable};
use papilio_field::reverse_bits;
use papilio_hal::{Layout, RawBatch};

/// log2 of the side of a square. Rows of 32 words are whole cache lines.
const SIDE_BITS: u32 = 5;
const SIDE: usize = 1 << SIDE_BITS;

/// A group of less data than this is not worth waking a thread for.
const MIN_GROUP_BYTES: usize = 128 << 10;

/// One launch. What it moves are items: elements of a column-major batch, or rows of a row-major one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Reversal {
    item_bytes: usize,
    item_step: usize,
    columns: usize,
    column_step: usize,
    group_squares: usize,
    side_bits: u32,
    middle_bits: u32,
}

impl Reversal {
    pub fn new(batch: RawBatch<'_>) -> Self {
        let (bits, bytes) = (batch.length().ilog2(), batch.view().element_type().bytes());
        let (item_bytes, columns) = match batch.layout() {
            Layout::ColumnMajor => (bytes, batch.count()),
            Layout::RowMajor => (bytes * batch.count(), 1),
        };
        // Larger items fill cache lines in smaller squares.
        let side_bits = (bits / 2).min(if item_bytes <= 16 { SIDE_BITS } else { 3 });
        Self {
            item_bytes,
            item_step: batch.steps().0 * bytes,
            columns,
            column_step: batch.steps().1 * bytes,
            group_squares: MIN_GROUP_BYTES.div_ceil(item_bytes << (2 * side_bits)),
            side_bits,
            middle_bits: bits - 2 * side_bits,
        }
    }

    fn squares(&self) -> usize {
        self.columns << self.middle_bits
    }

    pub fn groups(&self) -> usize {
        self.squares().div_ceil(self.group_squares)
    }

    /// # Safety
    /// `start` is that of the batch, and only other groups of this launch use it meanwhile.
    pub unsafe fn run(&self, group: usize, start: *mut u8) {
        let is_dense = self.side_bits == SIDE_BITS && self.item_step == self.item_bytes;
        for square in group * self.group_squares..self.squares().min((group + 1) * self.group_squares) {
            let middle = square % (1 << self.middle_bits);
            let partner = reverse_bits(middle, self.middle_bits);
            if partner < middle {
                continue;
            }
            // SAFETY: both squares are in the batch, and only the lower one's group touches them.
            unsafe {
                let column = start.add((square >> self.middle_bits) * self.column_step);
                let corners = [middle, partner].map(|middle| column.add((middle << self.side_bits) * self.item_step));
                match self.item_bytes {
                    4 if is_dense => self.trade_buffered::<4>(corners),
                    8 if is_dense => self.trade_buffered::<8>(corners),
                    16 if is_dense => self.trade_buffered::<16>(corners),
                    32 => self.trade(corners, 32),
                    bytes => self.trade(corners, bytes),
                }
            }
        }
    }

    fn row_step(&self) -> usize {
        self.item_step << (self.side_bits + self.middle_bits)
    }

    /// Swaps item by item.
    #[inline(always)]
    unsafe fn trade(&self, [first, second]: [*mut u8; 2], item_bytes: usize) {
        let (bits, row_step) = (self.side_bits, self.row_step());
        for top in 0..1 << bits {
            for bottom in 0..1 << bits {
                // SAFETY: the caller passes the corners of two squares, and the items are distinct.
                unsafe {
                    let a = first.add(top * row_step + bottom * self.item_step);
                    let b =
                        second.add(reverse_bits(bottom, bits) * row_step + reverse_bits(top, bits) * self.item_step);
                    if first != second || a < b {
                        std::ptr::swap_nonoverlapping(a, b, item_bytes);
                    }
                }
            }
        }
    }

    /// Goes through copies, since the rows of a square would evict each other from the cache.
    unsafe fn trade_buffered<const BYTES: usize>(&self, corners: [*mut u8; 2]) {
        let row_step = self.row_step();
        let row_at = |corner: *mut u8, top: usize| corner.wrapping_add(top * row_step).cast::<[[u8; BYTES]; SIDE]>();
        let mut copies = [[[[0; BYTES]; SIDE]; SIDE]; 2];
        for (copy, corner) in copies.iter_mut().zip(corners) {
            for (top, row) in copy.iter_mut().enumerate() {
                // SAFETY: the caller passes the corners of two squares with contiguous rows.
                *row = unsafe { *row_at(corner, reverse_bits(top, SIDE_BITS)) };
            }
        }
        for (copy, corner) in copies.iter().rev().zip(corners) {
            for bottom in 0..SIDE {
                // SAFETY: as above.
                let row = unsafe { &mut *row_at(corner, reverse_bits(bottom, SIDE_BITS)) };
                for (item, source) in row.iter_mut().zip(copy) {
                    *item = source[bottom];
                }
            }
        }
    }
}
