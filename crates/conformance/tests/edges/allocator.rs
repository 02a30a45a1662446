//! Counts what each thread allocates, and stands for a machine with little memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// Code that asks for more, and is not ready for a refusal, aborts the test.
const LARGEST_BLOCK: usize = 256 << 20;

thread_local! {
    static REQUESTED: Cell<usize> = const { Cell::new(0) };
}

/// The result of `work`, and all the bytes that it asked for on this thread.
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, usize) {
    REQUESTED.set(0);
    (work(), REQUESTED.get())
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: every block is the system allocator's.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        REQUESTED.set(REQUESTED.get().saturating_add(layout.size()));
        if layout.size() > LARGEST_BLOCK {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` had this block from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}
