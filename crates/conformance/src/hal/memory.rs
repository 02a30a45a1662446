//! The pool reuses memory, keeps to its limit, and gives back what it holds.

use papilio::ErrorKind::OutOfMemory;
use papilio::{Device, Format};

use crate::{Context, Outcome, Suite, ensure, expect_equal, expect_error};

pub(super) fn add_checks(suite: &mut Suite) {
    suite.add_alone("hal/memory/trim", trim);
    suite.add_alone("hal/memory/limit", limit);
    suite.add_alone("hal/memory/flat-over-many-cycles", flat_over_many_cycles);
    suite.add("hal/memory/absurd-sizes", absurd_sizes);
}

fn bytes() -> Format<u8> {
    Format::plain()
}

fn trim(cx: &mut Context) -> Outcome {
    let (device, size) = (&cx.device, cx.depth.pick(1 << 12, 1 << 24, 1 << 28));
    device.trim();
    let before = device.memory().in_use;
    drop((cx.stream.zeroed(&bytes(), size)?, device.pinned(&bytes(), size)?));
    let (kept, driver_had) = (device.memory(), device.backend().free_bytes());
    ensure!((kept.in_use, kept.cached) == (before, size), "after a drop the pool holds {kept:?}");
    device.trim();
    ensure!(device.memory().cached + device.pinned_memory().cached == 0, "a trim left {:?}", device.memory());
    // Other processes may use the device, so the driver's count is asked for only of a whole machine.
    if let (Some(had), Some(has), crate::Depth::Full) = (driver_had, device.backend().free_bytes(), cx.depth) {
        ensure!(has >= had + size / 2, "the driver had {had} bytes free before the trim and {has} after");
    }
    Ok(())
}

/// Puts a device's limit back, however a check ends.
struct RestoreLimit<'a>(&'a Device, Option<usize>);

impl Drop for RestoreLimit<'_> {
    fn drop(&mut self) {
        self.0.set_memory_limit(self.1);
    }
}

fn limit(cx: &mut Context) -> Outcome {
    const ROOM: usize = 10_000;
    let (device, stream) = (&cx.device, &cx.stream);
    let _restore = RestoreLimit(device, device.memory().limit);
    drop(stream.zeroed(&bytes(), 2 * ROOM)?);
    let limit = device.memory().in_use + ROOM;
    device.set_memory_limit(limit);
    device.reset_peak_memory();

    let first = stream.upload(&bytes(), &[7; 6000])?;
    expect_error(stream.zeroed(&bytes(), ROOM - 6000 + 1), OutOfMemory)?;
    ensure!(device.available_memory() == ROOM - 6000, "{} bytes are said to be left", device.available_memory());
    // Each of these fits only if the one before it is freed, not just cached.
    for size in [4000, 3999, 3000, 4000] {
        stream.zeroed(&bytes(), size)?;
    }
    ensure!(device.memory().peak == limit, "with a limit of {limit} the pool reports {:?}", device.memory());
    expect_equal(&stream.download(&first)?, &[7; 6000])
}

fn flat_over_many_cycles(cx: &mut Context) -> Outcome {
    let device = &cx.device;
    let cycle = |number: usize| {
        let stream = device.stream()?;
        let buffer = stream.upload(&bytes(), &[number as u8; 300][..100 * (1 + number % 3)])?;
        expect_equal(&stream.download(buffer.slice(..1)?)?, &[number as u8])
    };
    device.trim();
    (0..6).try_for_each(cycle)?;
    let settled = (device.memory(), device.pinned_memory());
    (0..cx.depth.pick(10, 500, 10_000)).try_for_each(cycle)?;
    let last = (device.memory(), device.pinned_memory());
    ensure!(last == settled, "memory went from {settled:?} to {last:?}");
    Ok(())
}

fn absurd_sizes(cx: &mut Context) -> Outcome {
    for len in [1 << 50, usize::MAX / 8, usize::MAX / 8 + 2, usize::MAX] {
        expect_error(cx.stream.zeroed(&super::words(), len), OutOfMemory)?;
        expect_error(cx.device.pinned(&super::words(), len), OutOfMemory)?;
    }
    expect_equal(&cx.stream.download(&cx.stream.zeroed(&bytes(), 3)?)?, &[0; 3])
}
