//! Finite-field kernels for zero-knowledge provers, on CUDA, OpenCL and the CPU.
