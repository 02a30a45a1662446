//! Devices, buffers, streams and kernels for Papilio.

mod error;
mod format;
#[doc(hidden)]
pub mod host_memory;

pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use format::RawFormat;
pub use format::{AsFormat, Codec, ElementType, Format};
