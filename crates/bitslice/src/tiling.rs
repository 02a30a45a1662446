//! How a transform is cut into tiles, one for each work group or host task.
//!
//! The elements form a matrix of `u32`: a *row* is an element and a *column* one of its words. A
//! *slab* is 32 rows, and a *block* one column of a slab. Transposing a block's 32 by 32 bits gives
//! one word of each of 32 planes.
//!
//! A tile is some adjacent slabs by a *window* of adjacent columns; all but very wide elements fit
//! one window. Its slabs are whole groups or, where a group is too large, a *span* of one. A *link*
//! joins a plane to its bit's *slot* in a transposed slab. Links are numbered window by window, the
//! spare planes last.

use bytemuck::{Pod, Zeroable};

use crate::BitLayout;

/// A tile's slabs are a multiple of this: a 32-byte sector of each plane, or one SIMD vector.
pub(crate) const SLAB_STEP: usize = 8;

/// The widest window: a 128-byte line of each row.
pub(crate) const MAX_COLUMNS: usize = 32;

/// Transposed blocks lie this far apart, so that a GPU's threads use different memory banks.
pub(crate) const BLOCK_PITCH: usize = 33;

/// Everything that a kernel knows about a launch. Mirrors `Job` in kernels/tile.h.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Job {
    /// Elements.
    pub count: u64,
    pub groups: u64,
    pub element_words: u32,
    /// The length of one plane of one group.
    pub plane_words: u32,
    pub planes: u32,
    /// Planes that are not spare.
    pub mapped: u32,
    /// Columns in a window.
    pub columns: u32,
    pub windows: u32,
    /// Slabs that a tile has room for.
    pub slabs: u32,
    /// Slabs that a tile takes from one group.
    pub span: u32,
    /// Spans in a group.
    pub spans: u32,
    /// Groups in a tile.
    pub tile_groups: u32,
    /// Where the table has each mapped link's plane. It starts with their slots.
    pub planes_at: u32,
    /// Where the table has each window's first link, and then the number of links.
    pub windows_at: u32,
}

/// One tile of a job, cut off where the data ends. Mirrors `Tile` in kernels/tile.h.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tile {
    /// The offset of the first column of the first row.
    pub elements_at: usize,
    /// The offset of the first slab's word in plane 0.
    pub packed_at: usize,
    pub rows: usize,
    pub columns: usize,
    pub groups: usize,
    pub span: usize,
    pub first_link: usize,
    pub links: usize,
}

impl Job {
    /// A job of no elements yet, with tiles of at most `blocks` blocks, and its table.
    pub fn new(layout: &BitLayout, blocks: usize) -> (Self, Vec<u32>) {
        let (element_words, plane_words) = (layout.element_bits() / 32, layout.word_bits() / 32);
        let columns = window_columns(element_words, (blocks / SLAB_STEP).min(MAX_COLUMNS));
        let slabs = blocks / columns / SLAB_STEP * SLAB_STEP;
        let span = plane_words.min(slabs);
        let mapped = layout.map().len() as u32;
        let job = Self {
            count: 0,
            groups: 0,
            element_words: element_words as u32,
            plane_words: plane_words as u32,
            planes: layout.planes() as u32,
            mapped,
            columns: columns as u32,
            windows: element_words.div_ceil(columns) as u32,
            slabs: slabs as u32,
            span: span as u32,
            spans: plane_words.div_ceil(span) as u32,
            tile_groups: (slabs / span) as u32,
            planes_at: mapped,
            windows_at: 2 * mapped,
        };
        (job, job.table(layout.map()))
    }

    fn table(&self, map: &[u32]) -> Vec<u32> {
        let window_bits = 32 * self.columns;
        let window = |&plane: &u32| map[plane as usize] / window_bits;
        let mut planes: Vec<u32> = (0..self.mapped).collect();
        planes.sort_by_key(window);

        let bits = planes.iter().map(|&plane| map[plane as usize] % window_bits);
        let slots = bits.map(|bit| bit / 32 * BLOCK_PITCH as u32 + bit % 32);
        let starts = (0..self.windows).map(|w| planes.partition_point(|plane| window(plane) < w) as u32);
        slots.chain(planes.iter().copied()).chain(starts).chain([self.planes]).collect()
    }

    pub fn with_count(self, count: usize) -> Self {
        let count = count as u64;
        Self { count, groups: count.div_ceil(32 * u64::from(self.plane_words)), ..self }
    }

    pub fn tiles(&self) -> u64 {
        self.groups.div_ceil(self.tile_groups.into()) * u64::from(self.spans) * u64::from(self.windows)
    }

    pub fn tile(&self, table: &[u32], index: usize) -> Tile {
        let [windows, spans, span, tile_groups, plane_words, element_words, columns] =
            [self.windows, self.spans, self.span, self.tile_groups, self.plane_words, self.element_words, self.columns]
                .map(|number| number as usize);
        let count = self.count as usize;
        let window = index % windows;
        let first_word = index / windows % spans * span;
        let first_group = index / windows / spans * tile_groups;
        let first_row = count.min((first_group * plane_words + first_word) * 32);
        let groups = tile_groups.min(self.groups as usize - first_group);
        let span = span.min(plane_words - first_word);
        let starts = &table[self.windows_at as usize + window..];
        Tile {
            elements_at: first_row * element_words + window * columns,
            packed_at: first_group * self.planes as usize * plane_words + first_word,
            rows: (groups * span * 32).min(count - first_row),
            columns: columns.min(element_words - window * columns),
            groups,
            span,
            first_link: starts[0] as usize,
            links: (starts[1] - starts[0]) as usize,
        }
    }
}

/// Windows of about equal width, and of whole 16-byte vectors where there is room for one.
fn window_columns(element_words: usize, most: usize) -> usize {
    if element_words <= most {
        return element_words;
    }
    let unit = if most >= 4 { 4 } else { 1 };
    let windows = element_words.div_ceil(most / unit * unit);
    element_words.div_ceil(windows).next_multiple_of(unit)
}
