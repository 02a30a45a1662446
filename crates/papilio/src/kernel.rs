//! Your own kernels, on Papilio's buffers and streams.

pub use papilio_hal::{Arg, Kernel, KernelSource, NativeGroup, RawView};
