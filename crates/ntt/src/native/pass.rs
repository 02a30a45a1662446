//! Where the lines of a pass lie in memory.
//!
//! Write the input index j in digits, highest first, and the output index k in digits of the same
//! sizes, lowest first. A pass turns one digit of j into that digit of k. Its lines are numbered by
//! K, the low bits of k that earlier passes have made, and J, the low bits of j that are left.
//! A blowup is a first digit in which j is always zero, so it needs no pass of its own.
//!
//! Between passes, the data of a bit-reversed output is at the position whose bits are, from the
//! top, `reverse(K), digit, J`. For a natural output, read the same bits backwards.

use bytemuck::{Pod, Zeroable};
use papilio_field::reverse_bits;
use papilio_hal::{Layout, RawBatch};

use super::tree;
use crate::options::Order;
use crate::transform::Transform;

/// The longest line. A tile of such lines fits a core's second-level cache.
pub(super) const MAX_DIGIT_BITS: u32 = 11;

/// A tile takes this much of each row of its lines, so that memory is read in runs.
const TILE_ROW_BYTES: usize = 256;
pub(super) const MAX_TILE_LINES: usize = TILE_ROW_BYTES / 4;

/// A group of less data than this is not worth waking a thread for.
pub(super) const MIN_GROUP_BYTES: usize = 64 << 10;

/// Between different layouts, a tile is this many columns wide, so that both sides have runs.
const MIXED_LAYOUT_COLUMNS: usize = 8;

/// The bits of an index that one pass transforms.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Digit {
    /// The bits of K.
    pub done: u32,
    pub bits: u32,
    /// The bits of J.
    pub left: u32,
}

impl Digit {
    /// `count` digits of nearly equal size, with `bits` bits in all.
    pub fn split(mut done: u32, mut left: u32, count: u32) -> Vec<Digit> {
        let next = |remaining| {
            let bits = left / remaining;
            (done, left) = (done + bits, left - bits);
            Digit { done: done - bits, bits, left }
        };
        (1..=count).rev().map(next).collect()
    }
}

/// The batch that a pass reads, or the one that it writes. Steps are in bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Side {
    point_step: usize,
    column_step: usize,
    /// 1 if the bits of a position are `reverse(J), digit, K`; 0 if they are the other way round.
    is_backwards: u32,
    /// The bits of K that a position has: none in the input of an extension.
    done: u32,
}

impl Side {
    fn new(batch: RawBatch<'_>, is_backwards: bool, done: u32) -> Self {
        let (steps, bytes) = (batch.steps(), batch.view().element_type().bytes());
        Self { point_step: steps.0 * bytes, column_step: steps.1 * bytes, is_backwards: is_backwards.into(), done }
    }

    /// Whether the digit of j is stored bit-reversed. That of k is stored in the opposite way.
    pub fn is_backwards(&self) -> bool {
        self.is_backwards != 0
    }

    /// The bytes from one element of a line to the next in memory.
    pub fn row_step(&self, digit: Digit) -> usize {
        self.point_step << if self.is_backwards() { self.done } else { digit.left }
    }

    /// The first byte of line (K, J) within its column.
    #[inline(always)]
    fn start(&self, digit: Digit, k: usize, j: usize) -> usize {
        let k = k & ((1 << self.done) - 1);
        self.point_step
            * if self.is_backwards() {
                reverse_bits(j, digit.left) << (digit.bits + self.done) | k
            } else {
                reverse_bits(k, self.done) << (digit.bits + digit.left) | j
            }
    }
}

/// One short transform. In an extension field each coefficient has its own.
#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    /// The offset of its first input byte.
    pub from: usize,
    /// The offset of its first output byte.
    pub to: usize,
    pub k: usize,
    pub j: usize,
}

/// One launch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pass {
    pub from: Side,
    pub to: Side,
    pub digit: Digit,
    degree: u32,
    width: usize,
    columns: usize,
    /// Lines are counted across this many columns first, then along them.
    band: usize,
    /// A multiple of the lanes.
    pub tile_lines: usize,
    group_lines: usize,
    /// Columns take the primes in turn. Each prime's columns are a *share*, with groups of its own.
    primes: u32,
    pub first_prime: u32,
    pub is_first: u32,
    /// 1 if each line is a whole, contiguous column, and goes through its tree alone.
    pub is_by_columns: u32,
}

impl Pass {
    /// The pass that reads `input`, in which j has the given order, and writes `output`.
    pub fn new(
        transform: &Transform,
        digit: Digit,
        (input, input_order): (RawBatch<'_>, Order),
        output: RawBatch<'_>,
        lanes: usize,
        threads: usize,
    ) -> Self {
        let (width, primes) = (transform.field.width(), transform.field.primes().len());
        let columns = output.count().div_ceil(primes);
        let input_done = input.length().ilog2() - digit.bits - digit.left;
        let mut pass = Self {
            from: Side::new(input, input_order == Order::BitReversed, input_done),
            to: Side::new(output, transform.output_order == Order::Natural, digit.done),
            digit,
            degree: transform.field.degree() as u32,
            width,
            columns: output.count(),
            band: match (input.layout(), output.layout()) {
                (Layout::ColumnMajor, Layout::ColumnMajor) => 1,
                (Layout::RowMajor, Layout::RowMajor) => columns,
                _ => columns.min(MIXED_LAYOUT_COLUMNS),
            },
            tile_lines: 0,
            group_lines: 0,
            primes: primes as u32,
            first_prime: 0,
            is_first: (digit.done == transform.log_blowup).into(),
            is_by_columns: 0,
        };
        // Where each line is contiguous, any lines make a good tile, and those of one place share factors.
        // A tree keeps the twiddles of lines within a column.
        let has_kept_twiddles = tree::direction(transform).is_some() && 1 << (digit.done + digit.left) >= lanes;
        if [pass.from, pass.to].iter().all(|side| side.row_step(digit) == width) && !has_kept_twiddles {
            pass.band = columns;
        }
        let least = MIN_GROUP_BYTES.div_ceil(width << digit.bits);
        let share = pass.share(0).lines().div_ceil(threads.div_ceil(primes)).max(least);
        pass.tile_lines = (TILE_ROW_BYTES / width).min(share).next_multiple_of(lanes);
        pass.group_lines = least.next_multiple_of(pass.tile_lines);
        pass
    }

    fn lines(&self) -> usize {
        (self.columns * self.degree as usize) << (self.digit.done + self.digit.left)
    }

    /// The pass over the columns from `first` on that have its prime.
    fn share(&self, first: usize) -> Self {
        let primes = self.primes as usize;
        let spread = |side: Side| Side { column_step: side.column_step.wrapping_mul(primes), ..side };
        Self { from: spread(self.from), to: spread(self.to), columns: (self.columns - first).div_ceil(primes), ..*self }
    }

    fn share_groups(&self) -> usize {
        self.share(0).lines().div_ceil(self.group_lines)
    }

    pub fn groups(&self) -> usize {
        self.share_groups() * self.columns.min(self.primes as usize)
    }

    /// A group's prime and share, its number in that, and the bytes before the share in the input and the output.
    pub fn locate_group(&self, group: usize) -> (usize, Self, usize, [usize; 2]) {
        let (first, group) = (group / self.share_groups(), group % self.share_groups());
        let prime = (first + self.first_prime as usize) % self.primes as usize;
        (prime, self.share(first), group, [self.from, self.to].map(|side| first * side.column_step))
    }

    /// The numbers of a group's lines.
    pub fn lines_of(&self, group: usize) -> std::ops::Range<usize> {
        group * self.group_lines..self.lines().min((group + 1) * self.group_lines)
    }

    /// Finds the lines of the tile that starts with number `first`, and returns how many it has.
    /// Neighbours are adjacent in memory where any are.
    pub fn locate_tile(&self, first: usize, lines: &mut [Line; MAX_TILE_LINES]) -> usize {
        let count = self.tile_lines.min(self.lines().saturating_sub(first));
        if count == 0 {
            return 0;
        }
        let (degree, places) = (self.degree as usize, 1 << (self.digit.done + self.digit.left));
        let (element, mut coefficient) = (first / degree, first % degree);
        let mut band_start = element / (self.band * places) * self.band;
        let band_end = |start: usize| self.columns.min(start + self.band);
        let (in_band, band_width) = (element - band_start * places, band_end(band_start) - band_start);
        let (mut place, mut column) = (in_band / band_width, band_start + in_band % band_width);
        let mut base = self.line_at(place);
        for line in &mut lines[..count] {
            *line = Line {
                from: base.from + column * self.from.column_step + coefficient * self.width,
                to: base.to + column * self.to.column_step + coefficient * self.width,
                ..base
            };
            coefficient += 1;
            if coefficient == degree {
                (coefficient, column) = (0, column + 1);
            }
            if column == band_end(band_start) {
                place += 1;
                if place == places {
                    (place, band_start) = (0, column);
                }
                (base, column) = (self.line_at(place), band_start);
            }
        }
        count
    }

    /// The line with number `place` in the first column.
    #[inline(always)]
    fn line_at(&self, place: usize) -> Line {
        let Digit { done, left, .. } = self.digit;
        let split = |bits: u32| (place >> bits, place & ((1 << bits) - 1));
        let (k, j) = if self.to.is_backwards() {
            let (high, k) = split(done);
            (k, if self.from.is_backwards() { reverse_bits(high, left) } else { high })
        } else {
            let (high, j) = split(left);
            (reverse_bits(high, done), j)
        };
        Line { from: self.from.start(self.digit, k, j), to: self.to.start(self.digit, k, j), k, j }
    }
}
