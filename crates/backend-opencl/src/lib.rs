//! The OpenCL backend of Papilio, for little-endian devices with OpenCL 1.2 or later.
//!
//! The OpenCL loader is found at run time, so building needs no headers and no library.

mod api;
mod device;
mod discovery;
pub mod interop;
mod kernel;
mod memory;
mod signals;
mod stream;
mod turns;

#[doc(hidden)]
pub use discovery::gpu_flags;
pub use discovery::open;
