//! Bit slicing: elements to bit planes and back, in gatenative's layout.
//!
//! A [`BitLayout`] describes the planes. [`pack`] and [`unpack`] work on host slices:
//!
//! ```
//! use papilio::bitslice::{self, BitLayout};
//!
//! let planes = bitslice::pack(&BitLayout::new(32, 32)?, &[5_u32, 3, 6])?;
//! assert_eq!(planes[..3], [0b011, 0b110, 0b101]);
//! # Ok::<(), papilio::Error>(())
//! ```
//!
//! A [`BitSlicer`] works on a device's buffers:
//!
//! ```
//! use papilio::bitslice::{BitLayout, BitSlicer};
//! use papilio::{Format, devices};
//!
//! let device = devices::cpu();
//! let stream = device.stream()?;
//! let plan = BitSlicer::new(&BitLayout::mapped(32, 256, &[3, 0, 1])?, &device)?;
//! let elements = stream.upload(&Format::plain(), &[0b1111, 0b0110])?;
//! let planes = plan.pack(&stream, &elements)?;
//! assert_eq!(stream.download(&plan.unpack(&stream, &planes, 2)?)?, [0b1011, 0b0010]);
//! # Ok::<(), papilio::Error>(())
//! ```

pub use papilio_bitslice::{BitLayout, BitSlicer, pack, unpack};
