//! Keeps freed allocations for reuse, within a limit.
//!
//! A block is reused only for a request of exactly its size. Provers repeat their sizes, the limit
//! then counts just what was asked for, and memory checkers see each buffer's true end.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::backend::{self, Region};
use crate::schedule::{History, Schedule, Use};
use crate::{ErrorKind, Result, bail};

const MAX_CACHED_BLOCKS: usize = 256;
/// This much may always stay cached, however little has been in use at once.
const MIN_CACHE_BYTES: usize = 32 << 20;

/// The memory that a device's pool holds, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// In live buffers, plans' tables included.
    pub in_use: usize,
    /// In dropped buffers that are kept for reuse.
    pub cached: usize,
    /// The most that was held at once, in use and cached together.
    pub peak: usize,
    /// The most that may be held.
    pub limit: Option<usize>,
}

/// One allocation of a backend. Its history stays with it, so its next user waits for its last.
pub(crate) struct Block {
    pub memory: Box<dyn backend::Buffer>,
    pub bytes: usize,
    history: History,
}

impl Block {
    pub fn new(memory: Box<dyn backend::Buffer>, bytes: usize) -> Self {
        Self { memory, bytes, history: History::default() }
    }

    pub fn used(&self, region: Region, writes: bool) -> Use<'_> {
        Use { history: &self.history, region, writes }
    }

    pub fn wholly_used(&self, writes: bool) -> Use<'_> {
        self.used(Region::dense(0, self.bytes), writes)
    }

    /// Gives the memory back to the backend, after its last use.
    pub fn free(self, schedule: &Schedule) {
        // A device that cannot be waited for has stopped running its work.
        if let Err(error) = schedule.settle(self.wholly_used(true)) {
            tracing::debug!("freeing memory of a failed device: {error}");
        }
    }
}

#[derive(Default)]
struct State {
    usage: MemoryUsage,
    peak_in_use: usize,
    /// Oldest first.
    cached: VecDeque<Block>,
}

impl State {
    fn shrink_cache(&mut self, bytes: usize, schedule: &Schedule) {
        while (self.usage.cached > bytes || bytes == 0 || self.cached.len() > MAX_CACHED_BLOCKS)
            && let Some(block) = self.cached.pop_front()
        {
            self.usage.cached -= block.bytes;
            block.free(schedule);
        }
    }

    /// Takes a cached block, if possible one that needs no waiting for.
    fn reuse(&mut self, bytes: usize, lane: Option<usize>, schedule: &Schedule) -> Option<Block> {
        let fits = |block: &Block| block.bytes == bytes;
        let ready = self.cached.iter().rposition(|block| fits(block) && schedule.is_ready(&block.history, lane));
        let block = self.cached.remove(ready.or_else(|| self.cached.iter().position(fits))?)?;
        self.usage.cached -= bytes;
        Some(block)
    }
}

#[derive(Default)]
pub(crate) struct Pool {
    state: Mutex<State>,
}

/// A request for a block.
pub(crate) struct Request<'a> {
    pub bytes: usize,
    /// The lane that will use it first, or none for the host.
    pub lane: Option<usize>,
    /// All the memory there is.
    pub capacity: usize,
    pub allocate: &'a dyn Fn(usize) -> Result<Box<dyn backend::Buffer>>,
}

impl Pool {
    pub fn take(&self, request: Request<'_>, schedule: &Schedule) -> Result<Block> {
        let Request { bytes, lane, capacity, allocate } = request;
        let state = &mut *self.state.lock();
        let MemoryUsage { in_use, limit, .. } = state.usage;
        let (ceiling, name) = match limit {
            Some(limit) if limit < capacity => (limit, "memory limit"),
            _ => (capacity, "capacity"),
        };
        let Some(room) = ceiling.saturating_sub(in_use).checked_sub(bytes) else {
            bail!(
                OutOfMemory,
                "out of memory: {bytes} bytes more than the {in_use} in use would pass the {name} of {ceiling}"
            );
        };
        let block = match state.reuse(bytes, lane, schedule) {
            Some(block) => block,
            None => {
                // Sizes that never come again must not pile up.
                state.shrink_cache(room.min(state.peak_in_use.max(MIN_CACHE_BYTES)), schedule);
                let memory = match allocate(bytes.max(1)) {
                    Err(error) if error.kind() == ErrorKind::OutOfMemory && !state.cached.is_empty() => {
                        state.shrink_cache(0, schedule);
                        allocate(bytes.max(1))
                    }
                    outcome => outcome,
                };
                Block::new(memory?, bytes)
            }
        };
        state.usage.in_use += bytes;
        state.peak_in_use = state.peak_in_use.max(state.usage.in_use);
        state.usage.peak = state.usage.peak.max(state.usage.in_use + state.usage.cached);
        Ok(block)
    }

    pub fn give_back(&self, block: Block, schedule: &Schedule) {
        let state = &mut *self.state.lock();
        state.usage.in_use -= block.bytes;
        state.usage.cached += block.bytes;
        state.cached.push_back(block);
        let room = state.usage.limit.map_or(usize::MAX, |limit| limit.saturating_sub(state.usage.in_use));
        state.shrink_cache(room, schedule);
    }

    pub fn set_limit(&self, limit: Option<usize>, schedule: &Schedule) {
        let state = &mut *self.state.lock();
        state.usage.limit = limit;
        if let Some(limit) = limit {
            state.shrink_cache(limit.saturating_sub(state.usage.in_use), schedule);
        }
    }

    pub fn trim(&self, schedule: &Schedule) {
        let state = &mut *self.state.lock();
        state.shrink_cache(0, schedule);
        state.peak_in_use = state.usage.in_use;
    }

    pub fn reset_peak(&self) {
        let usage = &mut self.state.lock().usage;
        usage.peak = usage.in_use + usage.cached;
    }

    pub fn usage(&self) -> MemoryUsage {
        self.state.lock().usage
    }
}
