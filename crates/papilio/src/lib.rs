//! Finite-field kernels for zero-knowledge provers, on CUDA, OpenCL and the CPU.

pub mod bitslice;
pub mod devices;
#[doc(hidden)]
pub mod fallback;
pub mod fft;
pub mod interop;
pub mod kernel;
mod pool;
mod slices;
pub mod vec;

pub use papilio_field::{Field, FieldSpec, Form, Scalar, fields};
pub use papilio_hal::{
    AsFormat, Batch, Buffer, Capabilities, Codec, Device, ElementType, Error, ErrorKind, Event, Format, Layout,
    MemoryUsage, Piece, PinnedVec, Result, Stream, View,
};
pub use papilio_ntt::{Basis, Direction, Lde, LdeBuilder, Ntt, NttBuilder, Order};
pub use papilio_vecops::VecOps;
pub use pool::{CancelToken, Job, Outcome, Output, Pool, Report};
pub use slices::{inverse_ntt, lde, ntt};
