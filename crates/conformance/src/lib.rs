//! The suite that every Papilio device must pass.
