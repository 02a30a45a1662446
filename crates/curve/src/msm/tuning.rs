//! Every number that only decides how fast curves are. Costs are in additions of an affine point.

use std::ops::RangeInclusive;

use super::Shape;
use crate::CurveSpec;
use crate::digits::Windows;
use crate::engine::Engine;

/// The CPU reads a window as one unaligned word.
pub const WINDOW_BITS: RangeInclusive<u32> = 2..=24;

/// The threads of a group that works on points.
pub const GROUP_SIZE: usize = 128;
/// With larger coordinates, products are calls, or compiling would take ten seconds or more.
pub const MOST_INLINED_BYTES: usize = 64;
/// The same for the kernel that adds sums, where calls are cheap. Inlined, it outgrows the instruction cache.
pub const MOST_INLINED_SUM_BYTES: usize = 48;
/// With larger primes, products are loops.
pub const MOST_UNROLLED_BYTES: usize = 64;
/// With larger coordinates, there are no registers for the next point.
pub const MOST_BITS_READ_AHEAD: u32 = 255;

/// A tile of the sort and its bins fit the 48 KiB that NVIDIA's OpenCL allows. Where a compute unit holds two tiles of
/// twice the threads, those write longer runs.
pub const SORT_GROUP_SIZE: usize = 256;
pub const SORT_ITEMS: usize = 16;
/// The counters that the one group of the first level's scan takes, where the rows allow.
pub const FIRST_LEVEL_BINS: usize = 1 << 13;

/// The digits that are sorted at once, at 16 bytes each, and on the CPU cut at once, at 4.
pub const MOST_ENTRIES: usize = 1 << 28;
pub const MOST_NATIVE_ENTRIES: usize = 1 << 26;
/// The columns of a batch are taken together up to this many rows, and buckets in all.
pub const MOST_ROWS: usize = 1 << 13;
pub const MOST_BUCKETS: usize = 1 << 23;
/// Scalars from the host come in growing pieces, of which the first is an eighth of them or this many.
pub const LEAST_UPLOAD: usize = 1 << 19;

/// A shorter segment would cost more to join than to sum.
pub const LEAST_SEGMENT: usize = 8;
const MOST_WAVES: usize = 8;
const SORT_LEVEL_COST: f64 = 0.05;
/// Two additions of sums, which are short of threads towards the end.
const BUCKET_COST: f64 = 3.3;

/// From this many scalars on, a sample of them is worth its round trip to the device.
pub const LEAST_SAMPLED: usize = 1 << 18;
pub const SAMPLES: usize = 256;
pub const SAMPLE_BITS: u32 = 16;
/// Whatever a sample shows, the plan is for at least this share of digits that are not zero.
pub const LEAST_DENSITY: f64 = 1.0 / 16.0;

/// The additions and doublings of the last step that are worth waking a thread for.
const FINISH_STEPS: usize = 200;

/// The buckets of one task on the CPU. More would not stay in a core's cache.
pub const NATIVE_BUCKETS: usize = 1 << 15;
const NATIVE_BUCKET_COST: f64 = 2.5;
const NATIVE_MISS_COST: f64 = 0.15;
/// Weighing one bit of a row, which has no SIMD.
const NATIVE_BIT_COST: f64 = 13.0;

/// Making one entry of a fixed base's table, which has at most this many bits a window.
const TABLE_ENTRY_COST: usize = 30;
const MOST_FIXED_BITS: u32 = 16;

/// The groups of the kernel that sums segments, for which a compute unit has registers.
pub fn resident_groups(curve: &CurveSpec) -> usize {
    match curve.coordinates().element_bytes() {
        ..=32 => 4,
        33..=48 => 3,
        _ => 2,
    }
}

/// Segments of this length are worth another wave of threads, which evens out the compute units. Each costs a join.
pub fn wave_segment(curve: &CurveSpec) -> usize {
    2 * curve.coordinates().element_bytes().max(32)
}

/// The bins of one level of the sort, in a group of so many threads.
pub fn sort_bins(threads: usize) -> usize {
    4 * threads.min(SORT_GROUP_SIZE)
}

/// The threads that sum segments which a device runs at once.
pub fn wave(engine: &Engine) -> usize {
    engine.device.capabilities().compute_units.max(1) * resident_groups(&engine.curve) * GROUP_SIZE
}

/// The most threads among which at most this many entries are shared.
pub fn segment_threads(engine: &Engine, entries: usize) -> usize {
    let wave = wave(engine);
    (wave * (entries / (wave * wave_segment(&engine.curve))).clamp(1, MOST_WAVES)).min(entries.div_ceil(LEAST_SEGMENT))
}

/// The columns of a pass that one thread finishes together.
pub fn finish_share(shape: &Shape) -> usize {
    FINISH_STEPS.div_ceil(shape.chunks * shape.column_rows() + (shape.column_rows() - 1) * shape.windows.bits as usize)
}

/// The cost of `rows` rows of buckets with `row_length` digits each, and into how many chunks the CPU cuts a row.
/// On other devices, `density` is the share of the digits that are not zero.
pub fn cost(engine: &Engine, windows: Windows, rows: usize, row_length: usize, density: f64) -> (f64, usize) {
    let (buckets, bits) = (windows.buckets() as f64, windows.bits as usize);
    let Some(host) = &engine.host else {
        let levels = (bits - 1).div_ceil(sort_bins(SORT_GROUP_SIZE).ilog2() as usize) as f64;
        let digit = SORT_LEVEL_COST + density * (1.0 + SORT_LEVEL_COST * (levels - 1.0));
        return (rows as f64 * (row_length as f64 * digit + BUCKET_COST * buckets), 1);
    };
    let threads = rayon::current_num_threads();
    let addition = 1.0 + NATIVE_MISS_COST * (buckets / NATIVE_BUCKETS as f64).log2().max(0.0);
    let with_chunks = |chunks: usize| {
        let each = native_task_rows(windows, rows, chunks);
        let row = row_length.div_ceil(chunks) as f64 * addition
            + NATIVE_BUCKET_COST * buckets
            + NATIVE_BIT_COST * bits as f64;
        let task = each as f64 * row + ((bits + 8) * host.inversion_cost()) as f64;
        ((rows.div_ceil(each) * chunks).div_ceil(threads) as f64 * task, chunks)
    };
    (1..=threads).map(with_chunks).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a thread")
}

/// The rows of one task on the CPU. Short ones go together, to share their inversions.
pub fn native_task_rows(windows: Windows, rows: usize, chunks: usize) -> usize {
    let threads = rayon::current_num_threads();
    let turns = (rows * chunks).div_ceil(threads * (NATIVE_BUCKETS / windows.buckets()).max(1));
    (rows * chunks).div_ceil(threads * turns).min(rows)
}

/// The width of the windows of tables for this many points.
pub fn table_bits(engine: &Engine, points: usize) -> u32 {
    let costs = WINDOW_BITS
        .map(|bits| Windows::new(&engine.curve, bits))
        .map(|windows| (cost(engine, windows, 1, points * windows.count, 1.0).0, windows.bits));
    // Narrow windows would gain a little time for a few points, at several times the memory.
    costs.filter(|&(_, bits)| bits >= 8).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are widths").1
}

/// The width of a fixed base's windows for this many scalars, whose table takes at most a quarter of the free memory.
pub fn fixed_base_bits(engine: &Engine, scalars: usize) -> u32 {
    let (least, room) = (*WINDOW_BITS.start(), engine.piece(2 * engine.curve.point_bytes(), usize::MAX));
    // A magnitude must be a reduced scalar.
    let widths =
        (least..=MOST_FIXED_BITS.min(engine.curve.scalars().bits())).map(|bits| Windows::new(&engine.curve, bits));
    let cost = |windows: &Windows| windows.count * (scalars.min(1 << 40) + TABLE_ENTRY_COST * windows.buckets());
    widths
        .filter(|windows| windows.count * windows.buckets() <= room)
        .min_by_key(cost)
        .map_or(least, |windows| windows.bits)
}
