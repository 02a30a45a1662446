//! Bit reversal in place, for transforms that keep their order and have no second buffer.

use papilio_hal::{Arg, Device, Kernel, KernelSource, Layout, RawBatch, Result, Stream};

use crate::transform::Transform;

const SOURCE: &str = include_str!("../../kernels/reverse.h");
const GROUP_SIZE: usize = 256;
/// A tile's rows need be no longer than this to move at full speed.
const ROW_BYTES: usize = 256;
const MAX_EDGE_BITS: u32 = 5;

pub(super) struct Reversal {
    kernel: Kernel,
    layout: Layout,
    log_length: u32,
    element_words: u64,
    group_size: u64,
    /// log2 of a tile's edge, or 0 to swap directly.
    edge_bits: u32,
}

impl Reversal {
    pub fn new(device: &Device, transform: &Transform, layout: Layout) -> Result<Reversal> {
        let capabilities = device.capabilities();
        let element_bytes = transform.field.element_bytes();
        let local_bytes = |edge_bits: u32| (2 * element_bytes * ((1 << edge_bits) + 1)) << edge_bits;
        let suits = |&edge_bits: &u32| {
            layout == Layout::ColumnMajor
                && 2 * edge_bits <= transform.log_length
                && element_bytes << edge_bits <= ROW_BYTES
                && local_bytes(edge_bits) <= capabilities.local_bytes
        };
        let edge_bits = (1..=MAX_EDGE_BITS).rev().find(suits).unwrap_or(0);
        let element_words = element_bytes / size_of::<u32>();
        let group_size = GROUP_SIZE.min(capabilities.max_group_size);
        let text = format!("#define ELEMENT_WORDS {element_words}\n#define EDGE_BITS {edge_bits}\n{SOURCE}");
        let source = KernelSource::new("reverse", text).group_size(group_size).local_bytes(if edge_bits == 0 {
            0
        } else {
            local_bytes(edge_bits)
        });
        Ok(Reversal {
            kernel: device.compile(&source)?,
            layout,
            log_length: transform.log_length,
            element_words: element_words as u64,
            group_size: group_size as u64,
            edge_bits,
        })
    }

    pub fn run(&self, stream: &Stream, batch: &RawBatch<'_>) -> Result<()> {
        let [index_stride, column_stride] =
            <[usize; 2]>::from(batch.steps()).map(|step| step as u64 * self.element_words);
        let columns = batch.count() as u64;
        let words = (columns * self.element_words) << self.log_length;
        let run_words = self.element_words * if self.layout == Layout::RowMajor { columns } else { 1 };
        let (data, log_length) = (Arg::write(batch.view()), Arg::value(&self.log_length));
        let (groups, list) = if self.edge_bits == 0 {
            let sizes = [&words, &run_words, &column_stride, &index_stride].map(Arg::value);
            (words.div_ceil(self.group_size), [data].into_iter().chain(sizes).chain([log_length]).collect())
        } else {
            (columns << (self.log_length - 2 * self.edge_bits), vec![data, Arg::value(&column_stride), log_length])
        };
        // SAFETY: the list matches the form of the kernel that was compiled, which only permutes the
        // elements of the batch.
        unsafe { stream.launch(&self.kernel, groups, &list) }
    }
}
