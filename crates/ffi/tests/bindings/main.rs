//! Builds C and Java programs outside the checkout against target/dist, and runs them.
//!
//! The tests that need that folder are ignored by plain `cargo test`: `cargo xtask bindings` builds
//! it, installs the tools and runs them.

mod cases;
mod java;
mod native;
mod overhead;
mod sandbox;
mod snapshots;
mod spark;
