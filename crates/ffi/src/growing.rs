//! Structs that gain fields from one version to the next.

use std::{mem, ptr, slice};

use papilio::Result;
use papilio_hal::bail;

use crate::arguments::{HostBytes, required};

/// No struct will grow this large, so a larger `struct_size` was never set.
const MAX_STRUCT_SIZE: usize = 4096;

/// A struct that later versions may extend.
///
/// # Safety
/// It is `repr(C)`, starts with `struct_size: usize`, has no padding (which a new field could not
/// tell from an old program's rubbish), and may be all zeros.
pub unsafe trait Growing: Sized {
    const NAME: &str;
    /// Its size in the first release that had it, which never changes. No program has a shorter one.
    const FIRST_SIZE: usize;

    /// Reads a struct of any version. Fields that the caller lacks are zero, and fields that we lack
    /// must be.
    ///
    /// # Safety
    /// `pointer` is null, or points to `struct_size` bytes of some version of `Self`.
    unsafe fn read(pointer: *const Self) -> Result<Self> {
        // SAFETY: the caller's promise.
        let bytes = unsafe { struct_bytes(pointer)?.as_slice() };
        let (known, unknown) = bytes.split_at(bytes.len().min(size_of::<Self>()));
        if unknown.iter().any(|&byte| byte != 0) {
            bail!(Unsupported, "the {} sets a field that this older library does not know", Self::NAME);
        }
        // SAFETY: zeros are a value, and `known` is a prefix of another, cut between two words.
        unsafe {
            let mut value = mem::zeroed::<Self>();
            ptr::copy_nonoverlapping(known.as_ptr(), (&raw mut value).cast(), known.len());
            Ok(value)
        }
    }

    /// Fills a struct of any version, but for its `struct_size`. Fields that we lack become zero.
    ///
    /// # Safety
    /// As for [`Growing::read`], and the bytes are writable.
    unsafe fn write(self, pointer: *mut Self) -> Result<()> {
        // SAFETY: the caller's promise; `self` has no padding.
        let (ours, theirs) = unsafe {
            let ours = slice::from_raw_parts((&raw const self).cast::<u8>(), size_of::<Self>());
            (ours, struct_bytes(pointer)?.as_mut_slice())
        };
        for (index, byte) in theirs.iter_mut().enumerate().skip(size_of::<usize>()) {
            *byte = ours.get(index).copied().unwrap_or(0);
        }
        Ok(())
    }
}

/// # Safety
/// `pointer` is null or points to a `struct_size`.
unsafe fn struct_bytes<T: Growing>(pointer: *const T) -> Result<HostBytes> {
    const { assert!(T::FIRST_SIZE <= size_of::<T>()) };
    // SAFETY: the caller's promise.
    let size = *required(unsafe { pointer.cast::<usize>().as_ref() }, T::NAME)?;
    // The sizeof a pointer is an easy slip, and would otherwise mean the defaults of every option.
    if !(T::FIRST_SIZE..=MAX_STRUCT_SIZE).contains(&size) || !size.is_multiple_of(size_of::<usize>()) {
        bail!(InvalidArgument, "the struct_size of the {0} is {size}: set it to sizeof({0})", T::NAME);
    }
    HostBytes::new(pointer.cast(), size, T::NAME)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A struct whose last field came in a later version.
    #[repr(C)]
    struct Grown([usize; 3]);

    // SAFETY: it is words alone, of which the first is the size.
    unsafe impl Growing for Grown {
        const NAME: &str = "grown";
        const FIRST_SIZE: usize = 16;
    }

    #[test]
    fn an_older_program_has_zeros_for_new_fields_and_keeps_the_bytes_after_its_struct() {
        let mut older = Grown([16, 1, 99]);
        // SAFETY: it has more than `struct_size` bytes.
        unsafe {
            assert_eq!(Grown::read(&raw const older).unwrap().0, [16, 1, 0]);
            Grown([0, 2, 3]).write(&raw mut older).unwrap();
        }
        assert_eq!(older.0, [16, 2, 99]);
    }
}
