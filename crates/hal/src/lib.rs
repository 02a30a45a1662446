//! Devices, buffers, streams and kernels for Papilio.
