//! Bit-slice transforms for Papilio.
