//! Checks on what a foreign caller passes.

use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::{ptr, slice};

use bytemuck::CheckedBitPattern;
use papilio::Result;
use papilio_hal::bail;

pub fn required<T>(pointer: Option<T>, what: &str) -> Result<T> {
    let Some(pointer) = pointer else { bail!(InvalidArgument, "the {what} is null") };
    Ok(pointer)
}

/// The enum value with this number.
pub fn choice<T: CheckedBitPattern>(number: u32, what: &str) -> Result<T> {
    let Ok(value) = bytemuck::checked::try_cast(number) else { bail!(InvalidArgument, "there is no {what} {number}") };
    Ok(value)
}

/// # Safety
/// `pointer` is null or a C string that lives for `'a`.
pub unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str> {
    required(ptr::NonNull::new(pointer.cast_mut()), what)?;
    // SAFETY: the caller's promise.
    let Ok(text) = unsafe { CStr::from_ptr(pointer) }.to_str() else {
        bail!(InvalidArgument, "the {what} is not UTF-8")
    };
    Ok(text)
}

/// # Safety
/// `pointer` is null, or points to `count` values that stay unchanged for `'a`.
pub unsafe fn array<'a, T>(pointer: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    let bytes = HostBytes::new(pointer.cast(), count.saturating_mul(size_of::<T>()), what)?;
    // SAFETY: the caller's promise, and the size has been checked.
    Ok(if count == 0 { &[] } else { unsafe { slice::from_raw_parts(bytes.start.cast(), count) } })
}

/// A caller's memory, not yet borrowed, because it may overlap other arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HostBytes {
    start: *mut u8,
    size: usize,
}

// SAFETY: it is only an address. Whoever borrows the bytes answers for them.
unsafe impl Send for HostBytes {}

impl HostBytes {
    pub fn new(start: *const c_void, size: usize, what: &str) -> Result<Self> {
        if size == 0 {
            return Ok(Self { start: ptr::dangling_mut(), size });
        }
        let start = required(ptr::NonNull::new(start.cast_mut()), what)?.as_ptr().cast::<u8>();
        if size > isize::MAX as usize || start.addr().checked_add(size).is_none() {
            bail!(InvalidLength, "the {what} cannot have {size} bytes");
        }
        Ok(Self { start, size })
    }

    pub fn addresses(self) -> Range<usize> {
        self.start.addr()..self.start.addr() + self.size
    }

    /// # Safety
    /// The memory lives for `'a`, during which nothing changes it.
    pub unsafe fn as_slice<'a>(self) -> &'a [u8] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(self.start, self.size) }
    }

    /// # Safety
    /// The memory is writable and lives for `'a`, during which nothing else uses it.
    pub unsafe fn as_mut_slice<'a>(self) -> &'a mut [u8] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts_mut(self.start, self.size) }
    }
}

impl From<&mut [u8]> for HostBytes {
    fn from(bytes: &mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr(), size: bytes.len() }
    }
}
