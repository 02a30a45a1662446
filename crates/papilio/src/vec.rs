//! Vector operations and fused expressions, which keep data on the device between transforms.
//!
//! ```
//! use papilio::vec::{VecOps, column};
//! use papilio::{devices, fields};
//!
//! let (device, field) = (devices::auto()?, fields::goldilocks());
//! let (stream, ops) = (device.stream()?, VecOps::new(&field, &device));
//! let values = stream.upload(&field, &[1, 4, 9, 16])?;
//!
//! let x = column(&values);
//! let gaps = ops.compute(&stream, (x.rotated(1) - x) * 10)?;
//! assert_eq!(stream.download(gaps.slice(..3)?)?, [30, 50, 70]);
//! assert_eq!(stream.download(&ops.sum(&stream, &gaps)?)?, [0]);
//! # Ok::<(), papilio::Error>(())
//! ```

pub use papilio_vecops::{Column, Expr, Operation, Scan, VecOps, column};
