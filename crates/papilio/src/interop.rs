//! Sharing contexts, streams and memory with other CUDA and OpenCL code.

#[cfg(feature = "cuda-unpinned")]
#[doc(inline)]
pub use papilio_backend_cuda::interop as cuda;
#[cfg(feature = "opencl")]
#[doc(inline)]
pub use papilio_backend_opencl::interop as opencl;
