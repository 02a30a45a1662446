//! The CUDA backend of Papilio.
