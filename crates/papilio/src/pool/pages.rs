//! Host memory whose first touch is paid for seldom, or ahead of time.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use papilio_hal::Result;
use papilio_hal::host_memory::{self, HostAllocation};
use parking_lot::Mutex;

const MAX_CACHED_BYTES: usize = 1 << 30;
const MAX_CACHED_BLOCKS: usize = 16;
const HUGE_PAGE: usize = 2 << 20;
/// Fewer fresh pages than this are not worth a thread.
const PAGES_A_THREAD: usize = 16;

struct Block {
    memory: HostAllocation,
    bytes: usize,
}

/// Keeps scratch memory between tasks, as a fresh page costs more than copying into it.
#[derive(Default)]
pub struct ScratchCache {
    /// Oldest first.
    blocks: Mutex<Vec<Block>>,
}

/// Uninitialised host memory, which goes back to its cache.
pub struct Scratch {
    block: Option<Block>,
    cache: Arc<ScratchCache>,
}

impl ScratchCache {
    pub fn take(self: &Arc<Self>, bytes: usize) -> Result<Scratch> {
        let mut blocks = self.blocks.lock();
        let fits = blocks.iter().rposition(|block| (bytes..=bytes.saturating_mul(2)).contains(&block.bytes));
        let block = match fits {
            Some(index) => blocks.remove(index),
            None => Block { memory: HostAllocation::new(bytes)?, bytes },
        };
        Ok(Scratch { block: Some(block), cache: self.clone() })
    }

    pub fn clear(&self) {
        self.blocks.lock().clear();
    }
}

impl Scratch {
    pub fn as_ptr(&self) -> *mut u8 {
        self.block.as_ref().map_or(std::ptr::null_mut(), |block| block.memory.as_ptr())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let bound = MAX_CACHED_BYTES.min(host_memory::total_bytes() / 16);
        let Some(block) = self.block.take().filter(|block| block.bytes <= bound) else { return };
        let mut blocks = self.cache.blocks.lock();
        blocks.push(block);
        while blocks.len() > MAX_CACHED_BLOCKS || blocks.iter().map(|block| block.bytes).sum::<usize>() > bound {
            blocks.remove(0);
        }
    }
}

/// Maps the pages of new output vectors while their inputs are still on the way to the devices.
/// Threads that copy into one fresh huge page would each clear a page for it.
pub struct Prefault {
    pages: Vec<usize>,
    next: AtomicUsize,
}

impl Prefault {
    pub fn new(addresses: impl Iterator<Item = Range<usize>>) -> Self {
        let whole_pages = |range: Range<usize>| range.start.div_ceil(HUGE_PAGE)..range.end / HUGE_PAGE;
        let pages = if cfg!(target_os = "linux") { addresses.flat_map(whole_pages).collect() } else { Vec::new() };
        Self { pages, next: AtomicUsize::new(0) }
    }

    pub fn useful_threads(&self) -> usize {
        self.pages.len() / PAGES_A_THREAD
    }

    pub fn work(&self) {
        while let Some(&page) = self.pages.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            host_memory::populate(page * HUGE_PAGE, HUGE_PAGE);
        }
    }

    pub fn stop(&self) {
        self.next.store(self.pages.len(), Ordering::Relaxed);
    }
}
