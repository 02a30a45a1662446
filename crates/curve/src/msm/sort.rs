//! Sorts digits by bucket, in one to three levels of `kernels/sort.h`.

use papilio_hal::{Arg, Buffer, Result, Stream};

use super::{Shape, tuning};
use crate::engine::Engine;
use crate::source::KernelName;

/// The buffers of a sort. Its counts are zero before and after.
pub struct Sort<'a> {
    /// The second starts as the digits.
    pub entries: [&'a Buffer<u8>; 2],
    pub counts: &'a Buffer<u8>,
    pub starts: [&'a Buffer<u8>; 2],
}

/// The entries in the order of their buckets, and where each bucket starts.
pub struct Sorted<'a> {
    pub entries: &'a Buffer<u8>,
    pub starts: &'a Buffer<u8>,
}

impl<'a> Sort<'a> {
    /// # Safety
    /// The buffers are large enough for `shape`, and its digits have been written.
    pub unsafe fn run(self, engine: &Engine, stream: &Stream, shape: &Shape) -> Result<Sorted<'a>> {
        let [count, scan, scatter] =
            [KernelName::Count, KernelName::Scan, KernelName::Scatter].map(|name| engine.kernel(name));
        let (count, scan, scatter) = (count?, scan?, scatter?);
        let most_bits = tuning::sort_bins(count.group_size().min(scatter.group_size())).ilog2();
        let Self { mut entries, counts, mut starts } = self;
        let (mut regions, mut shift) = (shape.rows(), shape.windows.bits - 1);
        for (level, bits) in levels(shape, most_bits, scatter.group_size() * tuning::SORT_ITEMS).enumerate() {
            shift -= bits;
            let row_length = if level == 0 { shape.row_length() } else { 0 };
            let job = [regions, shift as usize, bits as usize, row_length, shape.length, shape.stride]
                .map(|number| number as u32);
            let tiles = |threads: usize| match threads * tuning::SORT_ITEMS {
                tile if level == 0 => (regions * row_length.div_ceil(tile)) as u64,
                tile => (shape.entries() / tile + regions) as u64,
            };
            let (input, given, job) = (Arg::read(entries[1]), Arg::read(starts[1]), Arg::value(&job));
            let scanned = [Arg::read(counts), given, Arg::write(starts[0]), job];
            let scattered = [input, given, Arg::write(counts), Arg::read(starts[0]), Arg::write(entries[0]), job];
            // SAFETY: no digit exceeds its row's buckets, so each key has a counter. The counts change only by
            // atomics, and give each entry its own place among no more than there are digits.
            unsafe {
                stream.launch(&count, tiles(count.group_size()), &[input, given, Arg::write(counts), job])?;
                stream.launch(&scan, if level == 0 { 1 } else { regions as u64 }, &scanned)?;
                stream.launch(&scatter, tiles(scatter.group_size()), &scattered)?;
            }
            regions <<= bits;
            entries.reverse();
            starts.reverse();
        }
        Ok(Sorted { entries: entries[1], starts: starts[1] })
    }
}

/// The bits of each level: as few levels as can be, and as even as the first one's scan allows. The first leaves
/// regions that fill a tile, where it can.
fn levels(shape: &Shape, most_bits: u32, tile: usize) -> impl Iterator<Item = u32> + use<> {
    let (bits, most_first) =
        (shape.windows.bits - 1, (tuning::FIRST_LEVEL_BINS / shape.rows()).max(1).ilog2().min(most_bits));
    let later = bits.saturating_sub(most_first).div_ceil(most_bits);
    let roomy = (shape.row_length() / tile).max(1).ilog2();
    let first = most_first.min(bits / (later + 1)).min(roomy).max(bits.saturating_sub(later * most_bits));
    [first].into_iter().chain((0..later).map(move |level| (bits - first + level) / later))
}
