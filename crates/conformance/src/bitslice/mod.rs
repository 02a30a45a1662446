//! Bit slicing against its bit-by-bit definition.

mod definition;
mod errors;
mod placement;
mod shapes;

pub use definition::expect_packed;

use papilio::bitslice::{BitLayout, BitSlicer};
use papilio::{Device, Format};

use crate::data::Rng;
use crate::{Context, Explain, Outcome, Suite, expect_equal};

pub(crate) fn add_checks(suite: &mut Suite) {
    shapes::add_checks(suite);
    placement::add_checks(suite);
    errors::add_checks(suite);
}

/// A layout that maps every bit, in a random order.
pub fn shuffled(rng: &mut Rng, element_bits: usize, word_bits: usize) -> papilio::Result<BitLayout> {
    let map: Vec<u32> = rng.permutation(element_bits).into_iter().map(|bit| bit as u32).collect();
    BitLayout::mapped(element_bits, word_bits, &map)
}

/// One transform, run both ways on random data inside buffers full of other data.
struct Case {
    layout: BitLayout,
    count: usize,
    /// The words before the input and before the output.
    offsets: [usize; 2],
}

impl Case {
    fn new(layout: BitLayout, count: usize) -> Self {
        Self { layout, count, offsets: [0, 0] }
    }

    fn check(&self, cx: &mut Context) -> Outcome {
        let device = cx.device.clone();
        self.check_on(&device, cx)
    }

    fn check_on(&self, device: &Device, cx: &mut Context) -> Outcome {
        let Self { layout, count, offsets } = self;
        let mapped = layout.map().len();
        let describe = |what| move || format!("{what} {count} {layout}, {mapped} mapped, at {offsets:?}");
        let plan = BitSlicer::new(layout, device)?;

        let elements = cx.rng.words(layout.unpacked_len(*count)?);
        let expected = definition::pack(layout, &elements);
        self.compare(cx, &elements, &expected, |stream, from, to| plan.pack_into(stream, from, to))
            .explain(describe("packing"))?;
        if layout.check_unpack().is_err() {
            return Ok(());
        }
        // Random in the spare planes and the padding too, which unpacking must ignore.
        let packed = cx.rng.words(expected.len());
        let expected = definition::unpack(layout, &packed, *count);
        self.compare(cx, &packed, &expected, |stream, from, to| plan.unpack_into(stream, from, to))
            .explain(describe("unpacking"))
    }

    fn compare(
        &self,
        cx: &mut Context,
        input: &[u32],
        expected: &[u32],
        run: impl FnOnce(&papilio::Stream, papilio::View<u32>, papilio::View<u32>) -> papilio::Result<()>,
    ) -> Outcome {
        const WORDS_AFTER: usize = 40;
        let [from, to] = self.offsets;
        let source = [&cx.rng.words(from), input, &cx.rng.words(WORDS_AFTER)].concat();
        let mut target = cx.rng.words(to + expected.len() + WORDS_AFTER);
        let source_buffer = cx.stream.upload(&Format::plain(), &source)?;
        let target_buffer = cx.stream.upload(&Format::plain(), &target)?;
        let written = to..to + expected.len();
        run(&cx.stream, source_buffer.slice(from..from + input.len())?, target_buffer.slice(written.clone())?)?;

        target[written].copy_from_slice(expected);
        expect_equal(&cx.stream.download(&target_buffer)?, &target)?;
        expect_equal(&cx.stream.download(&source_buffer)?, &source).explain(|| "the input".into())
    }
}
