//! What is refused, and that a refusal leaves the output as it was.

use papilio::ErrorKind::{InvalidArgument, InvalidLength, Overlap, Unsupported, WrongDevice, WrongField};
use papilio::bitslice::{self, BitLayout, BitSlicer};
use papilio::{Format, devices, fields};

use crate::{Context, Outcome, Suite, expect_equal, expect_error};

pub(super) fn add_checks(suite: &mut Suite) {
    suite.add("bitslice/errors/layouts", |_| layouts());
    suite.add("bitslice/errors/host-slices", |_| host_slices());
    suite.add("bitslice/errors/buffers", buffers);
    suite.add("bitslice/errors/devices", other_devices);
}

fn layouts() -> Outcome {
    for bits in [0, 1, 48, (1 << 24) + 32, usize::MAX - 31] {
        expect_error(BitLayout::new(bits, 32), InvalidArgument)?;
        expect_error(BitLayout::new(32, bits), InvalidArgument)?;
        expect_error(BitLayout::mapped(bits, 32, &[0]), InvalidArgument)?;
    }
    for map in [&[][..], &[64], &[0, u32::MAX]] {
        expect_error(BitLayout::mapped(64, 32, map), InvalidArgument)?;
    }
    let layout = BitLayout::new(64, 64)?;
    for planes in [0, 63, usize::MAX] {
        expect_error(layout.clone().with_planes(planes), InvalidArgument)?;
    }
    expect_error(layout.packed_len(usize::MAX), InvalidLength)?;
    expect_error(layout.unpacked_len(usize::MAX), InvalidLength)?;
    expect_error(layout.count_unpacked(3), InvalidLength)?;
    expect_error(layout.count_packed(129), InvalidLength)?;
    expect_error(BitLayout::mapped(32, 32, &[0])?.count_packed(usize::MAX), InvalidLength)
}

fn host_slices() -> Outcome {
    let layout = BitLayout::new(96, 32)?;
    expect_error(bitslice::pack(&layout, &[0_u8; 13]), InvalidLength)?;
    expect_error(bitslice::unpack::<u32>(&layout, &[0; 96], 33), InvalidLength)?;
    expect_error(bitslice::unpack::<u64>(&layout, &[0; 96], 32), InvalidArgument)?;
    let twice = BitLayout::mapped(32, 32, &[5, 5])?;
    expect_error(bitslice::unpack::<u32>(&twice, &[0; 2], 32), InvalidArgument)
}

fn buffers(cx: &mut Context) -> Outcome {
    let words = cx.rng.words(256);
    let stream = &cx.stream;
    let plan = BitSlicer::new(&BitLayout::new(64, 32)?, &cx.device)?;
    let (input, output) = (stream.upload(&Format::plain(), &words)?, stream.upload(&Format::plain(), &words)?);

    for (elements, packed) in [(63, 64), (64, 63), (64, 128), (66, 64), (0, 64), (64, 0)] {
        expect_error(plan.pack_into(stream, input.slice(0..elements)?, output.slice(0..packed)?), InvalidLength)?;
        expect_error(plan.unpack_into(stream, input.slice(0..packed)?, output.slice(0..elements)?), InvalidLength)?;
    }
    expect_error(plan.pack(stream, input.slice(0..63)?), InvalidLength)?;
    for count in [96, 129, usize::MAX] {
        expect_error(plan.unpack(stream, &input, count), InvalidLength)?;
    }
    for start in [0, 63] {
        let (from, to) = (output.slice(0..64)?, output.slice(start..start + 64)?);
        expect_error(plan.pack_into(stream, from, to), Overlap)?;
        expect_error(plan.unpack_into(stream, from, to), Overlap)?;
    }

    let twice = BitSlicer::new(&BitLayout::mapped(32, 32, &[7, 1, 7])?, &cx.device)?;
    expect_error(twice.unpack_into(stream, input.slice(0..3)?, output.slice(0..32)?), InvalidArgument)?;
    expect_error(twice.unpack(stream, input.slice(0..3)?, 32), InvalidArgument)?;

    // Arbitrary bits must not pass for reduced field elements.
    let field_elements = stream.zeroed(&fields::babybear(), 256)?;
    expect_error(plan.unpack_into(stream, &input, &field_elements), WrongField)?;
    expect_error(plan.pack(stream, &field_elements), WrongField)?;
    expect_equal(&stream.download(&field_elements)?, &[0; 256])?;
    expect_equal(&stream.download(&output)?, &words)
}

fn other_devices(cx: &mut Context) -> Outcome {
    if cx.device.capabilities().native {
        return Ok(());
    }
    let layout = BitLayout::new(32, 32)?;
    expect_error(BitSlicer::new(&layout, &cx.device.with_limits(32, 1024)), Unsupported)?;

    let plan = BitSlicer::new(&layout, &cx.device)?;
    let host = devices::cpu().stream()?;
    let (ours, theirs) = (cx.stream.zeroed(&Format::<u32>::plain(), 32)?, host.zeroed(&Format::<u32>::plain(), 32)?);
    expect_error(plan.pack(&host, &theirs), WrongDevice)?;
    expect_error(plan.pack(&cx.stream, &theirs), WrongDevice)?;
    expect_error(plan.unpack_into(&cx.stream, &ours, &theirs), WrongDevice)
}
