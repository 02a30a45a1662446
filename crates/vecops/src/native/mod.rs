//! What the native bodies share.
//!
//! A native group follows the same plan as a device's. It keeps one value for each of its threads
//! in a row, so that a step of all threads is one SIMD loop over that row.

mod rows;
mod walk;

pub use rows::Rows;
pub use walk::Walk;

/// Copies one element, without a call for the common sizes.
///
/// # Safety
/// Both pointers are valid for `bytes` bytes, and are equal or do not overlap.
#[inline(always)]
pub unsafe fn copy_element(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            4 => from.copy_to(to, 4),
            8 => from.copy_to(to, 8),
            16 => from.copy_to(to, 16),
            32 => from.copy_to(to, 32),
            _ => from.copy_to(to, bytes),
        }
    }
}
