//! The checks of work on host slices.
//!
//! Results are compared with those of data that stays on a device, which the other parts compare
//! with the definitions. Most checks work on a wrapper of the device, with limits of its own.

mod cancel;
mod errors;
mod faults;
mod item;
mod limits;
mod pieces;
mod sharing;

pub use item::resident;
use papilio::Device;
use papilio_hal::faults::Faults;

use crate::{Depth, Outcome, Suite, ensure};

pub(crate) fn add_checks(suite: &mut Suite) {
    pieces::add_checks(suite);
    // The rest adds no kernel for a simulator to look at.
    if suite.depth() != Depth::Tiny {
        limits::add_checks(suite);
        faults::add_checks(suite);
        cancel::add_checks(suite);
        sharing::add_checks(suite);
        errors::add_checks(suite);
    }
}

/// A device of this check's own, whose small buffers cut short data into pieces.
fn cramped(device: &Device, buffer_bytes: usize) -> (Device, Faults) {
    let (device, faults) = Faults::wrap(device);
    (device.with_max_buffer_bytes(buffer_bytes), faults)
}

fn expect_nothing_held(device: &Device, faults: &Faults) -> Outcome {
    let (memory, pinned, live) = (device.memory(), device.pinned_memory(), faults.live_allocations());
    ensure!(memory.in_use + pinned.in_use + live == 0, "{live} allocations are left: {memory:?}, pinned {pinned:?}");
    Ok(())
}
