//! The OpenCL backend of Papilio.
