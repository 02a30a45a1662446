//! Bit slicing: elements to bit planes and back, at the speed of memory. Use it through the crate
//! `papilio`, whose re-exports are all that is promised.
//!
//! A [`BitLayout`] describes the planes, and a [`BitSlicer`] packs and unpacks buffers on a device.
//! [`pack`] and [`unpack`] do the same for host slices:
//!
//! ```
//! use papilio_bitslice::{BitLayout, pack, unpack};
//!
//! let layout = BitLayout::mapped(32, 32, &[0, 1, 2])?;
//! let planes = pack(&layout, &[5_u32, 3, 6])?;
//! assert_eq!(planes, [0b011, 0b110, 0b101]);
//! assert_eq!(unpack::<u32>(&layout, &planes, 3)?, [5, 3, 6]);
//! # Ok::<(), papilio_hal::Error>(())
//! ```

mod host;
mod layout;
mod native;
mod plan;
mod source;
mod tiling;

pub use host::{pack, unpack};
pub use layout::BitLayout;
pub use plan::BitSlicer;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Direction {
    Pack,
    Unpack,
}
