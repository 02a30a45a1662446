//! One tile on the host, eight slabs at a time: each SIMD lane has a slab of its own.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::lanes::{LANES, Lanes, transpose_bits};
use super::words::Words;
use crate::Direction;
use crate::tiling::{BLOCK_PITCH, Job, Tile};

/// What one host task works on.
pub(super) struct Task<'a> {
    direction: Direction,
    job: Job,
    tile: Tile,
    table: &'a [u32],
    elements: Words<'a>,
    packed: Words<'a>,
}

impl<'a> Task<'a> {
    pub fn new(
        direction: Direction,
        job: Job,
        table: &'a [u32],
        index: usize,
        input: Words<'a>,
        output: Words<'a>,
    ) -> Self {
        let (elements, packed) = match direction {
            Direction::Pack => (input, output),
            Direction::Unpack => (output, input),
        };
        Self { direction, job, tile: job.tile(table, index), table, elements, packed }
    }

    /// This and the methods below are inlined into a caller that has the instructions enabled.
    ///
    /// # Safety
    /// As for [`super::run_tile`], and the processor has the instructions of `L`.
    #[inline(always)]
    pub unsafe fn run<L: Lanes>(&self) {
        let mut scratch = vec![L::zeroed(); (32 + BLOCK_PITCH) * self.tile.columns];
        let (rows, bits) = scratch.split_at_mut(32 * self.tile.columns);
        // SAFETY: the caller's promise.
        unsafe {
            match self.direction {
                Direction::Pack => self.pack(rows, bits),
                Direction::Unpack => self.unpack(bits, rows),
            }
        }
    }

    #[inline(always)]
    unsafe fn pack<L: Lanes>(&self, rows: &mut [L], bits: &mut [L]) {
        let columns = self.tile.columns;
        let slabs = if self.tile.links == 0 { 0 } else { self.tile.groups * self.tile.span };
        for slab in (0..slabs).step_by(LANES) {
            // SAFETY: the caller's promise.
            unsafe {
                self.move_elements::<L, false>(slab, rows);
                for column in 0..columns {
                    transpose_bits(&rows[column..], columns, &mut bits[BLOCK_PITCH * column..], 1);
                }
                self.store_planes(slab, bits);
            }
        }
    }

    /// `bits` starts as zeros, which the unmapped ones keep throughout.
    #[inline(always)]
    unsafe fn unpack<L: Lanes>(&self, bits: &mut [L], rows: &mut [L]) {
        let columns = self.tile.columns;
        for slab in (0..self.tile.rows.div_ceil(32)).step_by(LANES) {
            // SAFETY: the caller's promise.
            unsafe {
                self.load_planes(slab, bits);
                for column in 0..columns {
                    transpose_bits(&bits[BLOCK_PITCH * column..], 1, &mut rows[column..], columns);
                }
                self.move_elements::<L, true>(slab, rows);
            }
        }
    }

    /// Stores `rows` to the eight slabs from `slab` on, or loads it, with zeros past the last element.
    #[inline(always)]
    unsafe fn move_elements<L: Lanes, const STORE: bool>(&self, slab: usize, rows: &mut [L]) {
        let element_words = self.job.element_words as usize;
        let slab_words = 32 * element_words;
        let end = self.tile.elements_at + self.tile.rows * element_words;
        let is_full = self.tile.rows >= 32 * (slab + LANES);
        // With one window, a slab's rows are adjacent in memory and make one run.
        let run = if self.job.windows == 1 { slab_words } else { self.tile.columns };
        let in_squares = if is_full { run / LANES * LANES } else { 0 };

        for (row, vectors) in rows.chunks_exact_mut(run).enumerate() {
            let start = self.tile.elements_at + slab * slab_words + row * element_words;
            let starts: [usize; LANES] = std::array::from_fn(|lane| start + lane * slab_words);
            let (squares, rest) = vectors.split_at_mut(in_squares);
            for (index, square) in squares.as_chunks_mut().0.iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                unsafe {
                    if STORE {
                        self.elements.write_square(&starts, index * LANES, *square);
                    } else {
                        *square = self.elements.read_square(&starts, index * LANES);
                    }
                }
            }
            for (index, word) in cast_slice_mut::<L, u32>(rest).iter_mut().enumerate() {
                let at = starts[index % LANES] + in_squares + index / LANES;
                // SAFETY: the caller's promise.
                unsafe {
                    match (STORE, at < end) {
                        (true, true) => self.elements.write(at, *word),
                        (true, false) => {}
                        (false, true) => *word = self.elements.read(at),
                        (false, false) => *word = 0,
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn store_planes<L: Lanes>(&self, slab: usize, bits: &[L]) {
        let Slabs { starts, lanes, is_adjacent } = self.slabs(slab);
        let links = self.tile.first_link..self.tile.first_link + self.tile.links;
        let (squares, rest) = self.split_links(links, lanes);
        let plane = |link| self.slot(link).map_or(L::zeroed(), |slot| bits[slot]);
        // SAFETY: the caller's promise.
        unsafe {
            for link in squares.step_by(LANES) {
                self.packed.write_square(&starts, link, std::array::from_fn(|i| plane(link + i)));
            }
            for link in rest {
                let (offset, vector) = (self.plane_offset(link), plane(link));
                if is_adjacent {
                    self.packed.write(starts[0] + offset, vector);
                } else {
                    for (start, &word) in starts[..lanes].iter().zip(cast_slice::<L, u32>(&[vector])) {
                        self.packed.write(start + offset, word);
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn load_planes<L: Lanes>(&self, slab: usize, bits: &mut [L]) {
        let Slabs { starts, lanes, is_adjacent } = self.slabs(slab);
        let end = (self.tile.first_link + self.tile.links).min(self.job.mapped as usize);
        let (squares, rest) = self.split_links(self.tile.first_link..end, lanes);
        // SAFETY: the caller's promise.
        unsafe {
            for link in squares.step_by(LANES) {
                for (&slot, vector) in self.table[link..][..LANES].iter().zip(self.packed.read_square(&starts, link)) {
                    bits[slot as usize] = vector;
                }
            }
            for link in rest {
                let (offset, vector) = (self.plane_offset(link), &mut bits[self.table[link] as usize]);
                if is_adjacent {
                    *vector = self.packed.read(starts[0] + offset);
                } else {
                    let words = cast_slice_mut::<L, u32>(std::slice::from_mut(vector));
                    for (start, word) in starts[..lanes].iter().zip(words) {
                        *word = self.packed.read(start + offset);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn slabs(&self, first: usize) -> Slabs {
        let Tile { span, groups, packed_at, .. } = self.tile;
        let group_words = self.job.planes as usize * self.job.plane_words as usize;
        let (mut group, mut word) = (first / span, first % span);
        let is_adjacent = word + LANES <= span;
        let starts = std::array::from_fn(|_| {
            let start = packed_at + group * group_words + word;
            (group, word) = if word + 1 == span { (group + 1, 0) } else { (group, word + 1) };
            start
        });
        Slabs { starts, lanes: LANES.min(groups * span - first), is_adjacent }
    }

    /// Splits off the links that are adjacent words in memory, and so can move eight at a time.
    #[inline(always)]
    fn split_links(&self, links: Range<usize>, lanes: usize) -> (Range<usize>, Range<usize>) {
        let are_adjacent = self.job.plane_words == 1 && self.job.windows == 1 && lanes == LANES;
        let middle = links.start + if are_adjacent { links.len() / LANES * LANES } else { 0 };
        (links.start..middle, middle..links.end)
    }

    /// A link's slot, unless its plane is spare.
    #[inline(always)]
    fn slot(&self, link: usize) -> Option<usize> {
        (link < self.job.mapped as usize).then(|| self.table[link] as usize)
    }

    #[inline(always)]
    fn plane_offset(&self, link: usize) -> usize {
        let is_mapped = link < self.job.mapped as usize;
        let plane = if is_mapped { self.table[self.job.planes_at as usize + link] as usize } else { link };
        plane * self.job.plane_words as usize
    }
}

/// Where eight slabs lie in the packed data.
struct Slabs {
    /// Each one's word in plane 0.
    starts: [usize; LANES],
    /// How many of them the tile has.
    lanes: usize,
    /// Whether all eight are in one group, so that a plane's words make one vector.
    is_adjacent: bool,
}
