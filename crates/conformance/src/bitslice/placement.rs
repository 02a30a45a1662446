//! Views inside larger buffers.

use papilio::Format;
use papilio::bitslice::{BitLayout, BitSlicer};

use super::{Case, definition, shuffled};
use crate::{Context, Depth, Outcome, Suite, expect_equal};

pub(super) fn add_checks(suite: &mut Suite) {
    suite.add("bitslice/placement/offsets", offsets);
    suite.add("bitslice/placement/one-buffer", one_buffer);
    if suite.depth() == Depth::Full && suite.device().capabilities().is_gpu {
        suite.add_large("bitslice/placement/64-bit-offsets", 33 << 30, long_offsets);
    }
}

/// Spare planes, padding and unmapped bits are zeroed inside the output's range and nowhere else.
fn offsets(cx: &mut Context) -> Outcome {
    let offsets: &[[usize; 2]] = cx.depth.pick(
        &[[1, 4], [4, 3]],
        &[[1, 0], [0, 1], [2, 3], [4, 100]],
        &[[1, 0], [0, 1], [2, 3], [3, 2], [4, 100], [33, 4099]],
    );
    for &offsets in offsets {
        for (element_bits, word_bits) in [(32, 32), (128, 256)] {
            let map: Vec<u32> = (2..element_bits as u32).rev().collect();
            let layout = BitLayout::mapped(element_bits, word_bits, &map)?.with_planes(element_bits + 4)?;
            Case { layout, count: cx.depth.pick(100, 9001, 70_001), offsets }.check(cx)?;
        }
    }
    Ok(())
}

fn one_buffer(cx: &mut Context) -> Outcome {
    let layout = shuffled(&mut cx.rng, 32, 32)?;
    let plan = BitSlicer::new(&layout, &cx.device)?;
    let words = cx.rng.words(3 * 96);
    let buffer = cx.stream.upload(&Format::plain(), &words)?;
    plan.pack_into(&cx.stream, buffer.slice(0..96)?, buffer.slice(96..192)?)?;
    plan.unpack_into(&cx.stream, buffer.slice(96..192)?, buffer.slice(192..288)?)?;
    let elements = &words[..96];
    let expected = [elements, &definition::pack(&layout, elements), elements].concat();
    expect_equal(&cx.stream.download(&buffer)?, &expected)
}

/// More than 2^32 words on each side, with data in the last groups only.
fn long_offsets(cx: &mut Context) -> Outcome {
    const TAIL: usize = 1 << 16;
    let layout = shuffled(&mut cx.rng, 32, 128)?;
    let plan = BitSlicer::new(&layout, &cx.device)?;
    let (start, tail) = (1_usize << 32, cx.rng.words(TAIL));
    let elements = cx.stream.zeroed(&Format::<u32>::plain(), start + TAIL)?;
    let last = || start..start + TAIL;
    cx.stream.write(&tail, elements.slice(last())?)?;

    let packed = plan.pack(&cx.stream, &elements)?;
    expect_equal(&cx.stream.download(packed.slice(last())?)?, &definition::pack(&layout, &tail))?;
    expect_equal(&cx.stream.download(packed.slice(0..TAIL)?)?, &vec![0; TAIL])?;
    cx.stream.zero(elements.slice(last())?)?;
    plan.unpack_into(&cx.stream, &packed, &elements)?;
    expect_equal(&cx.stream.download(elements.slice(last())?)?, &tail)
}
