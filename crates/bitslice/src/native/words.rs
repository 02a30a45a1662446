//! Words that many tasks share.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::lanes::{LANES, Lanes};

/// A kernel's argument, with checked bounds. It cannot be a slice, because tiles interleave.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a> {
    start: *mut u32,
    len: usize,
    launch: PhantomData<&'a [u32]>,
}

// SAFETY: every access is an `unsafe fn` whose caller rules out races.
unsafe impl Sync for Words<'_> {}

impl Words<'_> {
    /// # Safety
    /// The `len` words from `start` stay allocated for as long as the result is used.
    pub unsafe fn new(start: *mut u32, len: usize) -> Self {
        Self { start, len, launch: PhantomData }
    }

    #[inline(always)]
    fn pointer<T>(self, at: usize) -> *mut T {
        assert!(at + size_of::<T>() / 4 <= self.len, "a tile lies outside its view");
        self.start.wrapping_add(at).cast()
    }

    /// # Safety
    /// The words are initialised, and no other thread writes them.
    #[inline(always)]
    pub(super) unsafe fn read<T: Pod>(self, at: usize) -> T {
        // SAFETY: in bounds, and the caller's promise.
        unsafe { self.pointer::<T>(at).read_unaligned() }
    }

    /// # Safety
    /// The words may be written, and no other thread uses them.
    #[inline(always)]
    pub(super) unsafe fn write<T: Pod>(self, at: usize, value: T) {
        // SAFETY: in bounds, and the caller's promise.
        unsafe { self.pointer::<T>(at).write_unaligned(value) }
    }

    /// Eight vectors, whose lane `i` are the eight words from `starts[i] + offset`.
    ///
    /// # Safety
    /// As for [`Self::read`], and the processor has the instructions of `L`.
    #[inline(always)]
    pub(super) unsafe fn read_square<L: Lanes>(self, starts: &[usize; LANES], offset: usize) -> [L; LANES] {
        let mut rows = [L::zeroed(); LANES];
        // SAFETY: the caller's promise.
        unsafe {
            for (row, start) in rows.iter_mut().zip(starts) {
                *row = self.read(start + offset);
            }
            L::transpose_words(rows)
        }
    }

    /// The inverse of [`Self::read_square`].
    ///
    /// # Safety
    /// As for [`Self::write`], and the processor has the instructions of `L`.
    #[inline(always)]
    pub(super) unsafe fn write_square<L: Lanes>(self, starts: &[usize; LANES], offset: usize, square: [L; LANES]) {
        // SAFETY: the caller's promise.
        unsafe {
            for (row, start) in L::transpose_words(square).into_iter().zip(starts) {
                self.write(start + offset, row);
            }
        }
    }
}
