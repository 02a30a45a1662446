//! Finite-field descriptions and host arithmetic for Papilio.
