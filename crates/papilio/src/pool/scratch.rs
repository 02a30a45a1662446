//! Host memory for undo copies and for results between passes.

use std::sync::{Arc, LazyLock};

use papilio_hal::host_memory::{self, HostAllocation};
use papilio_hal::{Result, bail};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::watch::{CANCEL_POLL, Watch};

const MAX_CACHED_BYTES: usize = 1 << 30;
const MAX_CACHED_BLOCKS: usize = 16;

/// Each piece of scratch memory stands beside a caller's data of its size, which takes the other half.
static HOST: LazyLock<Budget> = LazyLock::new(|| Budget::new(host_memory::total_bytes() / 2));

/// How a task gets scratch memory of some size. It holds one at a time, or two tasks could wait for each other.
pub type TakeScratch<'a> = &'a dyn Fn(usize) -> Result<Scratch>;

/// A bound on what all tasks hold together, as Linux grants more memory than it has.
struct Budget {
    most_bytes: usize,
    claimed_bytes: Mutex<usize>,
    freed: Condvar,
}

struct Claim<'a> {
    budget: &'a Budget,
    bytes: usize,
}

impl Budget {
    fn new(most_bytes: usize) -> Self {
        Self { most_bytes, claimed_bytes: Mutex::new(0), freed: Condvar::new() }
    }

    /// Waits until other tasks leave room. They get on meanwhile, as a lane starts a task only when
    /// each one under way is being served by another.
    fn claim(&self, bytes: usize, watch: &Watch<'_>) -> Result<Claim<'_>> {
        let Some(most_beside) = self.most_bytes.checked_sub(bytes) else {
            bail!(OutOfMemory, "out of host memory for a second copy of {bytes} bytes");
        };
        let mut claimed = self.claimed_bytes.lock();
        while *claimed > most_beside {
            self.freed.wait_for(&mut claimed, CANCEL_POLL);
            MutexGuard::unlocked(&mut claimed, || watch.check())?;
        }
        *claimed += bytes;
        Ok(Claim { budget: self, bytes })
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        *self.budget.claimed_bytes.lock() -= self.bytes;
        self.budget.freed.notify_all();
    }
}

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
    _claim: Claim<'static>,
}

impl ScratchCache {
    pub fn take(self: &Arc<Self>, bytes: usize, watch: &Watch<'_>) -> Result<Scratch> {
        let _claim = HOST.claim(bytes, watch)?;
        let mut blocks = self.blocks.lock();
        let fits = blocks.iter().rposition(|block| (bytes..=bytes.saturating_mul(2)).contains(&block.bytes));
        let block = match fits {
            Some(index) => blocks.remove(index),
            None => Block { memory: HostAllocation::new(bytes)?, bytes },
        };
        Ok(Scratch { block: Some(block), cache: self.clone(), _claim })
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

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use papilio_hal::ErrorKind;

    use super::*;

    #[test]
    fn claims_that_do_not_fit_together_take_turns() {
        let (budget, patient) = (Budget::new(100), Watch::new(&|| false, &|_| ()));
        let refusal = |bytes, watch| budget.claim(bytes, watch).err().map(|error| error.kind());
        assert_eq!(refusal(101, &patient), Some(ErrorKind::OutOfMemory));

        let first = Mutex::new(budget.claim(60, &patient).ok());
        let cancelled = Watch::new(&|| true, &|_| ());
        assert_eq!([refusal(40, &cancelled), refusal(41, &cancelled)], [None, Some(ErrorKind::Cancelled)]);

        let polls = AtomicUsize::new(0);
        let free_at_the_third_poll = || {
            first.lock().take_if(|_| polls.fetch_add(1, Ordering::Relaxed) == 2);
            false
        };
        let second = budget.claim(100, &Watch::new(&free_at_the_third_poll, &|_| ()));
        assert!(second.is_ok() && polls.into_inner() == 3);
    }
}
