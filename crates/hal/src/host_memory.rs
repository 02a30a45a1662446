//! Aligned host memory whose allocation can fail.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::{Result, bail};

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// Uninitialised host memory, aligned to a cache line, or to a huge page if it fills one.
#[derive(Debug)]
pub struct HostAllocation {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its memory, and only hands out a raw pointer to it.
unsafe impl Send for HostAllocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostAllocation {}

impl HostAllocation {
    /// Allocates `bytes` bytes.
    pub fn new(bytes: usize) -> Result<Self> {
        let align = if bytes >= HUGE_PAGE { HUGE_PAGE } else { CACHE_LINE };
        if let Ok(layout) = Layout::from_size_align(bytes.max(1), align)
            // SAFETY: the size is not zero.
            && let Some(start) = NonNull::new(unsafe { alloc::alloc(layout) })
        {
            advise_huge_pages(start.as_ptr(), bytes);
            return Ok(Self { start, layout });
        }
        bail!(OutOfMemory, "out of host memory for {bytes} bytes")
    }

    /// The first byte.
    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for HostAllocation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

/// Asks for huge pages under a fresh allocation: first touches and strided passes get much cheaper.
pub fn advise_huge_pages(start: *mut u8, bytes: usize) {
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let whole_pages = bytes.saturating_sub(skipped) / HUGE_PAGE;
    if whole_pages > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: this advice changes no contents and no mapping, and a refusal is harmless.
        unsafe {
            libc::madvise(start.wrapping_add(skipped).cast(), whole_pages * HUGE_PAGE, libc::MADV_HUGEPAGE);
        }
    }
}

/// Maps the pages from a page's address on, as writing to them would, but changes no byte.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn populate(address: usize, bytes: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: this advice changes no contents, and a refusal, as before Linux 5.14, is harmless.
    unsafe {
        libc::madvise(std::ptr::without_provenance_mut(address), bytes, libc::MADV_POPULATE_WRITE);
    }
}

/// The host's memory, or its container's share of it. Linux grants more, then kills the process.
pub fn total_bytes() -> usize {
    static TOTAL: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *TOTAL.get_or_init(|| {
        let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
        let limits = limits.iter().filter_map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok());
        limits.chain(physical_bytes()).min().unwrap_or(isize::MAX as usize)
    })
}

#[cfg(unix)]
fn physical_bytes() -> Option<usize> {
    // SAFETY: `sysconf` has no preconditions.
    let [pages, page_bytes] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    usize::try_from(pages).ok()?.checked_mul(usize::try_from(page_bytes).ok()?)
}

#[cfg(not(unix))]
fn physical_bytes() -> Option<usize> {
    None
}
