//! The C ABI and the JNI functions of Papilio. See docs/c.md and docs/java.md.
//!
//! Each module has one kind of handle, with safe methods and the C functions over them. `java`
//! calls the same methods. Doc comments on exported items become include/papilio.h, whose opening
//! comment is the contract that every `unsafe` block here relies on.
//!
//! Whatever is exported stays for ever: add enum values and struct fields only at the end.

#![allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "these are the names that C sees")]

mod arguments;
mod buffer;
mod device;
mod field;
/// cbindgen:ignore
mod java;
mod pool;
mod signals;
mod slicer;
mod status;
mod transform;
mod vec;

/// Enums as they arrive: C may pass any number, which a Rust enum cannot hold. The header has the
/// enum of the same name in their place.
///
/// cbindgen:ignore
mod unchecked {
    pub type papilio_form = u32;
    pub type papilio_layout = u32;
    pub type papilio_order = u32;
    pub type papilio_transform_kind = u32;
    pub type papilio_vec_operation = u32;
}
