//! Copying the lines of a tile between a batch and a thread's strips.

use std::cell::RefCell;

use papilio_field::host::{Lanes, reduce_words};

use super::Tiles;
use super::column::Column;
use super::pass::{Digit, Line, MAX_TILE_LINES, Pass};
use super::prefetch::{CACHE_LINE, NEAR, Prefetch, prefetch};
use super::strip::RowOrder;
use crate::options::Direction;

pub(super) const MAX_LANES: usize = 16;

/// Rows are too far apart for the processor to see them coming, so this many are asked for early.
const PREFETCH_ROWS: usize = 8;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "used through pointers")] [u8; CACHE_LINE]);

thread_local! {
    static SCRATCH: RefCell<Vec<CacheLine>> = const { RefCell::new(Vec::new()) };
}

/// What is done to a tile between its copies.
pub(super) trait Arithmetic<F: Lanes>: Send + Sync {
    /// The size of its tables.
    fn bytes(&self) -> usize;

    /// Transforms a tile, whose strips are `pitch` vectors apart. That flips the order of their rows.
    fn transform(&self, tile: &mut [F::Vector], pitch: usize, digit: Digit, lines: &[Line], next: &mut Prefetch);

    /// Transforms a whole column, with `strip` as its room. Only a tree on vectors of words is asked to.
    ///
    /// # Safety
    /// That of [`Column::transform`].
    unsafe fn transform_column(&self, _column: Column, _strip: &mut [F::Vector]) {
        unreachable!("whole columns need a tree")
    }
}

/// This thread's room for so many vectors, which lasts until it asks again.
fn scratch<V>(vectors: usize) -> *mut V {
    SCRATCH.with_borrow_mut(|scratch| {
        let lines = (vectors * size_of::<V>()).div_ceil(CACHE_LINE);
        scratch.resize(scratch.len().max(lines), CacheLine([0; CACHE_LINE]));
        scratch.as_mut_ptr().cast()
    })
}

pub(super) fn reduce_strip<F: Lanes>(strip: &mut [F::Vector], modulus: u64) {
    // SAFETY: modulo a word, a vector is its values' words.
    let words = unsafe { std::slice::from_raw_parts_mut(strip.as_mut_ptr().cast(), size_of_val(strip)) };
    reduce_words(words, size_of::<F::Vector>() / F::LANES, modulus);
}

pub(super) struct Tiler<F: Lanes> {
    pub f: F,
    pub arithmetic: Box<dyn Arithmetic<F>>,
    /// The direction of the arithmetic's tree, if it is one. An inverse takes a strip's rows in bit-reversed order.
    pub tree: Option<Direction>,
    /// The prime, if an input may be above it.
    pub reduces_by: Option<u64>,
}

impl<F: Lanes> Tiles for Tiler<F> {
    fn lanes(&self) -> usize {
        F::LANES
    }

    fn table_bytes(&self) -> usize {
        self.arithmetic.bytes()
    }

    fn tree(&self) -> Option<Direction> {
        self.tree
    }

    unsafe fn run(&self, pass: &Pass, group: usize, from: *mut u8, to: *mut u8) {
        let (digit, numbers) = (pass.digit, pass.lines_of(group));
        // The gap keeps the same row of different strips out of the same cache set.
        let pitch = (1 << digit.bits) + CACHE_LINE.div_ceil(size_of::<F::Vector>());
        let strips = scratch::<F::Vector>(pass.tile_lines / F::LANES * pitch);
        let copier = |start, step, is_reversed: bool| Copier {
            f: self.f,
            strips,
            pitch,
            start,
            step,
            order: RowOrder::new(digit.bits, is_reversed != (self.tree == Some(Direction::Inverse))),
        };
        let reader = copier(from, pass.from.row_step(digit), pass.from.is_backwards());
        let writer = copier(to, pass.to.row_step(digit), pass.to.is_backwards());

        let mut storage = [[Line::default(); MAX_TILE_LINES]; 2];
        let [mut these, mut those] = storage.each_mut();
        let mut count = pass.locate_tile(numbers.start, these);
        for first in numbers.step_by(pass.tile_lines) {
            // The next tile may be another group's, but this thread is likely to get that too.
            let next_count = pass.locate_tile(first + pass.tile_lines, those);
            let mut next = Prefetch::new(from, &those[..next_count], reader.step, 1 << digit.bits);
            // Spare lanes repeat the last line, and so write the same results again.
            let lines = &mut these[..count.next_multiple_of(F::LANES)];
            let last = lines[count - 1];
            lines[count..].fill(last);
            // SAFETY: the lines are the caller's. The scratch has a strip for each `LANES` of them,
            // any bytes are a vector, and nothing else on this thread uses it before this returns.
            unsafe {
                reader.copy::<READ>(lines);
                let tile = std::slice::from_raw_parts_mut(strips, lines.len() / F::LANES * pitch);
                if let Some(modulus) = self.reduces_by.filter(|_| pass.is_first != 0) {
                    tile.chunks_exact_mut(pitch)
                        .for_each(|strip| reduce_strip::<F>(&mut strip[..1 << digit.bits], modulus));
                }
                self.arithmetic.transform(tile, pitch, digit, lines, &mut next);
                writer.copy::<WRITE>(lines);
            }
            (these, those, count) = (those, these, next_count);
        }
    }

    unsafe fn run_columns(&self, pass: &Pass, group: usize, from: *mut u8, to: *mut u8) {
        let (vectors, mut lines) = ((1 << pass.digit.bits) / F::LANES, [Line::default(); MAX_TILE_LINES]);
        for first in pass.lines_of(group).step_by(pass.tile_lines) {
            let count = pass.locate_tile(first, &mut lines);
            for line in &lines[..count] {
                // SAFETY: the lines are the caller's, and each is a column. The scratch is as in `run`.
                unsafe {
                    let column = Column { from: from.add(line.from), to: to.add(line.to), reduces_by: self.reduces_by };
                    self.arithmetic.transform_column(column, std::slice::from_raw_parts_mut(scratch(vectors), vectors));
                }
            }
        }
    }
}

/// The directions of a copy: from the batch, and to it.
const READ: bool = true;
const WRITE: bool = false;

/// Copies between one batch and the strips.
///
/// The unsafe methods need lines that lie in the batch, and a strip for each `LANES` of them.
struct Copier<F: Lanes> {
    f: F,
    strips: *mut F::Vector,
    /// Vectors from one strip to the next.
    pitch: usize,
    start: *mut u8,
    /// Bytes from one element of a line to the next in the batch.
    step: usize,
    /// The rows of a strip, in the batch's order.
    order: RowOrder,
}

impl<F: Lanes> Copier<F> {
    /// Picks the widest moves that the places of each strip's lines allow.
    unsafe fn copy<const IS_READ: bool>(&self, lines: &[Line]) {
        let width = self.f.width();
        let mut adjacent = [(self.start, self.strips); MAX_TILE_LINES];
        let mut adjacent_count = 0;
        // SAFETY: the caller's promise, and each way is taken only where its condition holds.
        unsafe {
            for (index, lines) in lines.chunks_exact(F::LANES).enumerate() {
                let strip = self.strips.add(index * self.pitch);
                let starts = &mut [self.start; MAX_LANES][..F::LANES];
                for (start, line) in starts.iter_mut().zip(lines) {
                    *start = start.add(if IS_READ { line.from } else { line.to });
                }
                let run = adjacent_lanes(starts, width);
                if run == F::LANES {
                    adjacent[adjacent_count] = (starts[0], strip);
                    adjacent_count += 1;
                } else if F::IS_WORD && self.step == width && self.order.len() >= F::LANES {
                    self.copy_transposed::<IS_READ>(starts, strip);
                } else {
                    self.copy_in_runs::<IS_READ>(starts, run, strip);
                }
            }
            if adjacent_count > 0 {
                self.copy_vectors::<IS_READ>(&adjacent[..adjacent_count], self.step, self.order);
            }
        }
    }

    /// For strips whose rows are whole vectors in memory, starting at the given addresses.
    #[inline(never)]
    unsafe fn copy_vectors<const IS_READ: bool>(
        &self,
        strips: &[(*mut u8, *mut F::Vector)],
        step: usize,
        order: RowOrder,
    ) {
        let f = self.f;
        f.enter(
            #[inline(always)]
            move || {
                for index in 0..order.len() {
                    let row = order.at(index);
                    for &(start, strip) in strips {
                        // SAFETY: the caller's promise.
                        unsafe {
                            let (memory, vector) = (start.add(index * step), strip.add(row));
                            for offset in (0..F::LANES * f.width()).step_by(CACHE_LINE) {
                                prefetch::<NEAR>(
                                    memory.wrapping_add(step.wrapping_mul(PREFETCH_ROWS).wrapping_add(offset)),
                                );
                            }
                            if IS_READ { *vector = f.load(memory) } else { f.store(*vector, memory) }
                        }
                    }
                }
            },
        )
    }

    /// For lines that are each contiguous: moves squares of `LANES` rows, turned in registers.
    #[inline(never)]
    unsafe fn copy_transposed<const IS_READ: bool>(&self, starts: &[*mut u8], strip: *mut F::Vector) {
        let (f, order, starts) = (self.f, self.order, &starts[..F::LANES]);
        f.enter(
            #[inline(always)]
            // SAFETY: the caller's promise, and a line has a multiple of `LANES` rows.
            move || unsafe {
                for first in (0..order.len()).step_by(F::LANES) {
                    let mut square = [*strip; MAX_LANES];
                    for lane in 0..F::LANES {
                        square[lane] = match IS_READ {
                            READ => f.load(starts[lane].add(first * f.width())),
                            WRITE => *strip.add(order.at(first + lane)),
                        };
                    }
                    for _ in 0..F::LANES.ilog2() {
                        let (old, half) = (square, F::LANES / 2);
                        for i in 0..half {
                            [square[2 * i], square[2 * i + 1]] = f.zip(old[i], old[i + half]);
                        }
                    }
                    for lane in 0..F::LANES {
                        match IS_READ {
                            READ => *strip.add(order.at(first + lane)) = square[lane],
                            WRITE => f.store(square[lane], starts[lane].add(first * f.width())),
                        }
                    }
                }
            },
        )
    }

    /// For any lines: moves `run` lanes at a time, with each row's own room as a halfway house.
    unsafe fn copy_in_runs<const IS_READ: bool>(&self, starts: &[*mut u8], run: usize, strip: *mut F::Vector) {
        let (room, in_place) = (size_of::<F::Vector>(), [(strip.cast(), strip)]);
        let natural = RowOrder::new(self.order.len().ilog2(), false);
        let runs = Runs { starts, run, step: self.step, order: self.order, strip: strip.cast(), room };
        // SAFETY: the caller's promise; a vector is at least as large as its values are in memory.
        unsafe {
            if !IS_READ {
                self.copy_vectors::<IS_READ>(&in_place, room, natural);
            }
            runs.copy::<IS_READ>(run * self.f.width());
            if IS_READ {
                self.copy_vectors::<IS_READ>(&in_place, room, natural);
            }
        }
    }
}

/// The bytes of a strip's lines, of which each `run` are adjacent, and rows of `room` bytes.
struct Runs<'a> {
    starts: &'a [*mut u8],
    run: usize,
    step: usize,
    order: RowOrder,
    strip: *mut u8,
    room: usize,
}

impl Runs<'_> {
    #[inline(never)]
    unsafe fn copy<const IS_READ: bool>(&self, run_bytes: usize) {
        // SAFETY: the caller's promise. A constant size turns each copy into a move or two.
        unsafe {
            match run_bytes {
                4 => self.copy_sized::<IS_READ>(4),
                8 => self.copy_sized::<IS_READ>(8),
                16 => self.copy_sized::<IS_READ>(16),
                32 => self.copy_sized::<IS_READ>(32),
                _ => self.copy_sized::<IS_READ>(run_bytes),
            }
        }
    }

    #[inline(always)]
    unsafe fn copy_sized<const IS_READ: bool>(&self, bytes: usize) {
        let Self { starts, run, step, order, strip, room } = *self;
        for index in 0..order.len() {
            // SAFETY: the caller's promise.
            unsafe {
                let mut staged = strip.add(order.at(index) * room);
                for start in starts.iter().step_by(run) {
                    let memory = start.add(index * step);
                    let (from, to) = if IS_READ { (memory, staged) } else { (staged, memory) };
                    from.copy_to_nonoverlapping(to, bytes);
                    staged = staged.add(bytes);
                }
            }
        }
    }
}

/// The largest power of two such that each so many lanes are adjacent in memory.
fn adjacent_lanes(starts: &[*mut u8], width: usize) -> usize {
    let breaks = (1..starts.len()).filter(|&lane| starts[lane] != starts[lane - 1].wrapping_add(width));
    1 << breaks.fold(starts.len(), |bits, lane| bits | lane).trailing_zeros()
}
