//! How an MSM is cut up, and the memory that it then takes.

use super::tuning;
use crate::Bases;
use crate::digits::Windows;
use crate::engine::Engine;

/// The work of one pass. Each row has its own buckets.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub windows: Windows,
    /// Whether tables let all windows of a column be one row.
    pub is_folded: bool,
    /// The stored points from one base to the next.
    pub stride: usize,
    /// The points.
    pub length: usize,
    pub columns: usize,
    /// The CPU cuts each row into this many, each with its own sums.
    pub chunks: usize,
}

impl Shape {
    pub fn column_rows(&self) -> usize {
        if self.is_folded { 1 } else { self.windows.count }
    }

    pub fn rows(&self) -> usize {
        self.columns * self.column_rows()
    }

    pub fn row_length(&self) -> usize {
        self.length * self.windows.count / self.column_rows()
    }

    pub fn entries(&self) -> usize {
        self.rows() * self.row_length()
    }

    pub fn buckets(&self) -> usize {
        self.rows() * self.windows.buckets()
    }

    /// The sums that the host finishes with: one for each chunk of each row.
    pub fn sums(&self) -> usize {
        self.chunks * self.rows()
    }
}

/// The bytes of each scratch buffer of an MSM.
pub struct Sizes {
    /// The digits, which the sort's second level overwrites.
    pub digits: usize,
    pub entries: usize,
    /// Each of the counts, and of the starts of two levels.
    pub counters: usize,
    pub pieces: usize,
    /// For each set of bases, its buckets and its sums.
    pub sets: Vec<[usize; 2]>,
    /// Scalars that come from the host.
    pub staged: usize,
}

impl Sizes {
    pub fn total(&self) -> usize {
        self.digits
            + self.entries
            + 3 * self.counters
            + self.pieces
            + self.sets.iter().flatten().sum::<usize>()
            + self.staged
    }
}

/// Sets of bases with the same length and tables, and their scalars.
pub struct Problem<'a> {
    pub sets: &'a [&'a Bases],
    pub columns: usize,
    pub is_staged: bool,
    /// The share of the digits that are thought not to be zero.
    pub density: f64,
}

impl Problem<'_> {
    pub fn engine(&self) -> &Engine {
        self.sets[0].engine()
    }

    /// The largest pass of the fastest plan whose scratch fits `budget`, or else of the smallest.
    pub fn plan(&self, budget: usize) -> Shape {
        let (mut columns, mut most_bits, mut length) = (self.columns, *tuning::WINDOW_BITS.end(), self.sets[0].len());
        let largest = self.engine().device.capabilities().max_buffer_bytes;
        loop {
            let shape = self.fastest([length, columns], most_bits);
            let sizes = self.sizes(&shape);
            let by_buckets = sizes.sets.iter().map(|[buckets, _]| buckets).sum::<usize>() + 3 * sizes.counters;
            let fits = sizes.total() <= budget
                && sizes
                    .sets
                    .iter()
                    .flatten()
                    .chain([&sizes.digits, &sizes.staged, &sizes.pieces])
                    .all(|&bytes| bytes <= largest);
            let can_narrow = shape.windows.bits > *tuning::WINDOW_BITS.start() && self.sets[0].forced_bits.is_none();
            match () {
                _ if fits => return shape,
                _ if shape.columns > 1 => columns = shape.columns.div_ceil(2),
                _ if can_narrow && by_buckets > sizes.digits + sizes.entries + sizes.pieces => {
                    most_bits = shape.windows.bits - 1
                }
                _ if shape.length > 1 => length = shape.length.div_ceil(2),
                _ => return shape,
            }
        }
    }

    fn fastest(&self, [most_length, most_columns]: [usize; 2], most_bits: u32) -> Shape {
        let (engine, bases) = (self.engine(), self.sets[0]);
        let is_native = engine.host.is_some();
        let widths = bases.forced_bits.map_or(*tuning::WINDOW_BITS.start()..=most_bits, |bits| bits..=bits);
        // Tables are no gain for a short range of many points, as their windows are wide.
        let folded = bases.tables.filter(|tables| widths.contains(&tables.bits)).map(|tables| (tables, true));
        let unfolded = widths.clone().map(|bits| (Windows::new(&engine.curve, bits), false));
        let priced = folded.into_iter().chain(unfolded).map(|(windows, is_folded)| {
            let most_entries = if is_native { tuning::MOST_NATIVE_ENTRIES } else { tuning::MOST_ENTRIES };
            let passes = bases.len().div_ceil(most_length.min(most_entries / windows.count.max(bases.stride())));
            let one = Shape {
                windows,
                is_folded,
                stride: bases.stride(),
                length: bases.len().div_ceil(passes),
                columns: 1,
                chunks: 1,
            };
            let limits =
                [most_entries / one.entries(), tuning::MOST_ROWS / one.rows(), tuning::MOST_BUCKETS / one.buckets()];
            let shape = Shape { columns: limits.into_iter().fold(most_columns, usize::min).max(1), ..one };
            // On the CPU each pass has its own buckets, and on other devices all share them.
            let (repeats, row_length) =
                if is_native { (passes, shape.row_length()) } else { (1, passes * shape.row_length()) };
            let (cost, chunks) = tuning::cost(engine, windows, shape.rows(), row_length, self.density);
            (cost * repeats as f64 / shape.columns as f64, Shape { chunks, ..shape })
        });
        priced.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a width").1
    }

    pub fn sizes(&self, shape: &Shape) -> Sizes {
        let (engine, entries) = (self.engine(), shape.entries());
        let sorts = usize::from(engine.host.is_none());
        let sum_bytes = self.sets.iter().map(|set| set.curve().sum_bytes());
        let pieces =
            self.sets.iter().map(|set| tuning::segment_threads(set.engine(), entries) * set.curve().sum_bytes());
        Sizes {
            digits: (4 + 4 * sorts) * entries,
            entries: sorts * 8 * entries,
            counters: sorts * 4 * (shape.buckets() + 1),
            pieces: sorts * pieces.max().unwrap_or(0),
            sets: sum_bytes.map(|each| [sorts * shape.buckets() * each, shape.sums() * each]).collect(),
            staged: usize::from(self.is_staged) * shape.length * shape.columns * engine.curve.scalars().width(),
        }
    }
}
