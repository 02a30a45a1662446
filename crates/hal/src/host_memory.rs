//! Host memory whose allocation can fail, and how much of it there is.

use std::alloc::{self, Layout};
use std::path::Path;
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
        if bytes <= total_bytes()
            && let Ok(layout) = Layout::from_size_align(bytes.max(1), align)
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

/// An empty vector with room for `len` values, or `OutOfMemory`.
pub fn vec_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let (mut values, bytes, total) = (Vec::<T>::new(), len as u128 * size_of::<T>() as u128, total_bytes());
    if bytes > total as u128 {
        bail!(OutOfMemory, "out of host memory: {bytes} bytes are more than the {total} that there are");
    }
    if values.try_reserve_exact(len).is_err() {
        bail!(OutOfMemory, "out of host memory for {bytes} bytes");
    }
    advise_huge_pages(values.as_mut_ptr().cast(), bytes as usize);
    Ok(values)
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
        let membership = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let limit = control_group_limit(Path::new("/sys/fs/cgroup"), &membership);
        limit.into_iter().chain(physical_bytes()).min().unwrap_or(isize::MAX as usize)
    })
}

/// The lowest memory limit of a process's control groups and of those above them, in either version.
fn control_group_limit(mount: &Path, membership: &str) -> Option<usize> {
    let versions = [("", "memory.max"), ("memory", "memory.limit_in_bytes")];
    let files = versions.into_iter().flat_map(|(controller, file)| {
        let group = membership.lines().find_map(|line| line.split_once(&format!(":{controller}:/")));
        let groups = Path::new(group.map_or("", |(_, group)| group)).ancestors();
        groups.map(move |group| mount.join(controller).join(group).join(file))
    });
    files.filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok()).min()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind::OutOfMemory;

    #[test]
    fn the_lowest_limit_above_a_process_counts() {
        let mount = tempfile::tempdir().unwrap();
        for (group, file, limit) in [
            ("", "memory.max", "9000"),
            ("jobs", "memory.max", "5000\n"),
            ("jobs/ours", "memory.max", "max\n"),
            ("jobs/theirs", "memory.max", "10"),
            ("memory/old", "memory.limit_in_bytes", "700"),
        ] {
            std::fs::create_dir_all(mount.path().join(group)).unwrap();
            std::fs::write(mount.path().join(group).join(file), limit).unwrap();
        }
        for (membership, limit) in [("", 9000), ("0::/jobs/ours\n", 5000), ("5:cpu:/jobs\n4:memory:/old\n0::/", 700)] {
            assert_eq!(control_group_limit(mount.path(), membership), Some(limit), "{membership}");
        }
    }

    #[test]
    fn more_than_the_host_has_is_refused() {
        assert_eq!(HostAllocation::new(total_bytes() + 1).unwrap_err().kind(), OutOfMemory);
        for len in [total_bytes() / 8 + 1, usize::MAX] {
            assert_eq!(vec_with_capacity::<u64>(len).unwrap_err().kind(), OutOfMemory);
        }
        assert!(vec_with_capacity::<u64>(100).unwrap().capacity() >= 100);
    }
}
