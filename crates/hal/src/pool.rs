//! Keeps freed allocations for reuse, within a limit.
//!
//! A block is reused for a request of its own size, and at once if that is on the stream of its last use.
//! Other sizes get its memory through the backend, once its work is done. On a GPU with memory to spare,
//! similar sizes are rounded to one, and a small request may take a larger block. Elsewhere sizes are exact, so that
//! a limit counts just what was asked for and memory checkers see each buffer's true end.
//!
//! Only a request that finds no room waits for the device, and nothing waits under the lock.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::backend::{self, Region};
use crate::schedule::{History, Schedule, Use};
use crate::timeline::Timeline;
use crate::{ErrorKind, Result, bail};

/// The cache is cut down to this many blocks, and may grow to twice that while the device is busy.
const CACHED_BLOCKS: usize = 1024;
/// This much may always stay cached, however little has been in use at once.
const MIN_CACHE_BYTES: usize = 32 << 20;
/// Blocks that cannot be freed without waiting may pile up to this share of all memory.
const BACKLOG_SHARE: usize = 8;
/// Rather than wait for another stream, a request makes up to so many blocks of one size, if it is at most so large.
const SPARE_BLOCKS: usize = 4;
const MAX_SPARE_BYTES: usize = 128 << 20;
const MIN_ROUNDED_BYTES: usize = 1 << 20;
const MAX_ROUNDING_BYTES: usize = 32 << 20;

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
    size: usize,
    history: History,
}

impl Block {
    pub fn new(memory: Box<dyn backend::Buffer>, size: usize) -> Self {
        Self { memory, size, history: History::default() }
    }

    pub fn used(&self, region: Region, writes: bool) -> Use<'_> {
        Use { history: &self.history, region, writes }
    }

    pub fn wholly_used(&self, writes: bool) -> Use<'_> {
        self.used(Region::dense(0, self.size), writes)
    }

    /// Gives the memory back to the backend, after its last use.
    pub fn free(self) {
        // A device that cannot be waited for has stopped running its work.
        if let Err(error) = self.wholly_used(true).settle() {
            tracing::debug!("freeing memory of a failed device: {error}");
        }
    }
}

/// A request for a block.
pub(crate) struct Request<'a> {
    pub bytes: usize,
    /// The timeline that it is for, if any.
    pub timeline: Option<&'a Arc<Timeline>>,
    /// The host uses it first, and so has to wait even for that timeline.
    pub is_for_host: bool,
    /// All the memory there is.
    pub capacity: usize,
    /// See [`backend::Device::freeing_waits`].
    pub freeing_waits: bool,
    /// The block may be larger, so that similar sizes share it.
    pub may_round: bool,
    pub allocate: &'a dyn Fn(usize) -> Result<Box<dyn backend::Buffer>>,
}

#[derive(Default)]
struct State {
    /// `cached` includes the blocks that are being freed.
    usage: MemoryUsage,
    peak_in_use: usize,
    /// Oldest first.
    cached: VecDeque<Block>,
}

impl State {
    /// Whether a request may get more than it asks for, which it does only while most memory is free.
    fn is_generous(&self, request: &Request<'_>) -> bool {
        let is_plentiful =
            self.usage.limit.is_none() && self.usage.in_use.saturating_add(request.bytes) <= request.capacity / 5;
        request.may_round && request.bytes >= MIN_ROUNDED_BYTES && is_plentiful
    }

    /// The size of a new block for a request.
    fn size_for(&self, request: &Request<'_>) -> usize {
        let step = if self.is_generous(request) { MAX_ROUNDING_BYTES.min((1 << request.bytes.ilog2()) / 8) } else { 1 };
        request.bytes.next_multiple_of(step)
    }

    /// How much may stay cached beside a new block.
    fn room(&self, size: usize, capacity: usize) -> Result<usize> {
        let MemoryUsage { in_use, limit, .. } = self.usage;
        let (ceiling, name) = match limit {
            Some(limit) if limit < capacity => (limit, "memory limit"),
            _ => (capacity, "capacity"),
        };
        match ceiling.saturating_sub(in_use).checked_sub(size) {
            Some(room) => Ok(room),
            None => bail!(
                OutOfMemory,
                "out of memory: {size} bytes more than the {in_use} in use would pass the {name} of {ceiling}"
            ),
        }
    }

    /// Takes a cached block: best one that is ready, and last one that another stream is still using.
    fn reuse(&mut self, size: usize, request: &Request<'_>, room: usize) -> Option<Block> {
        let mut fitting = self.cached.iter().enumerate().filter(|(_, block)| block.size == size);
        let without_waiting = request.timeline.filter(|_| !request.is_for_host);
        let ready = fitting.clone().rfind(|(_, block)| block.history.is_done_except(without_waiting));
        let ours = || fitting.clone().find(|(_, block)| block.history.is_done_except(request.timeline));
        // The phases of a job have scratch memory of different sizes, which would otherwise add up.
        let sizes = size + 1..=MAX_SPARE_BYTES.min(size.saturating_mul(2));
        let larger = || {
            let cached = self.cached.iter().enumerate().filter(|_| self.is_generous(request));
            let suits = |block: &Block| sizes.contains(&block.size) && block.history.is_done_except(without_waiting);
            cached.filter(|(_, block)| suits(block)).min_by_key(|(_, block)| block.size)
        };
        let (index, block) = ready.or_else(ours).or_else(larger).or_else(|| {
            let has_spare =
                size <= MAX_SPARE_BYTES && self.usage.cached <= room && fitting.clone().count() < SPARE_BLOCKS;
            fitting.next().filter(|_| !has_spare)
        })?;
        self.usage.cached -= block.size;
        self.cached.remove(index)
    }

    /// Whether the cache holds more than was ever in use at once. Sizes that never come again must not pile up.
    fn is_over_budget(&self) -> bool {
        self.usage.cached > self.peak_in_use.max(MIN_CACHE_BYTES) || self.cached.len() > CACHED_BLOCKS
    }

    fn oldest_idle(&self) -> Option<usize> {
        self.cached.iter().position(|block| block.history.is_done_except(None))
    }

    fn note_peaks(&mut self) {
        self.peak_in_use = self.peak_in_use.max(self.usage.in_use);
        self.usage.peak = self.usage.peak.max(self.usage.in_use + self.usage.cached);
    }
}

#[derive(Default)]
pub(crate) struct Pool {
    state: Mutex<State>,
    freed: Condvar,
}

impl Pool {
    pub fn take(&self, request: &Request<'_>, schedule: &Schedule) -> Result<Block> {
        let mut state = self.state.lock();
        let size = state.size_for(request);
        let room = state.room(size, request.capacity)?;
        let block = match state.reuse(size, request, room) {
            Some(block) => {
                state.usage.in_use += block.size;
                block
            }
            None => {
                self.shed(&mut state, request, schedule);
                while state.usage.cached > state.room(size, request.capacity)? {
                    self.free_one(&mut state);
                }
                // Claimed now, so that no other thread takes the room.
                state.usage.in_use += size;
                let memory = MutexGuard::unlocked(&mut state, || self.allocate(size.max(1), request));
                Block::new(memory.inspect_err(|_| state.usage.in_use -= size)?, size)
            }
        };
        state.note_peaks();
        Ok(block)
    }

    fn allocate(&self, size: usize, request: &Request<'_>) -> Result<Box<dyn backend::Buffer>> {
        match (request.allocate)(size) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && self.usage().cached > 0 => {
                self.free_all(&mut self.state.lock());
                (request.allocate)(size)
            }
            outcome => outcome,
        }
    }

    /// Cuts the cache down to its budget, as far as that needs no waiting.
    fn shed(&self, state: &mut MutexGuard<'_, State>, request: &Request<'_>, schedule: &Schedule) {
        if !state.is_over_budget() {
            return;
        }
        let is_idle = MutexGuard::unlocked(state, || {
            // A stream that is never waited for has no events to tell how far it has got.
            drop(request.timeline.map(|timeline| timeline.ticket().mark()));
            schedule.poll()
        });
        while (is_idle || !request.freeing_waits)
            && state.is_over_budget()
            && let Some(index) = state.oldest_idle()
        {
            self.free_at(state, index);
        }
        let backlog = state.peak_in_use.max(MIN_CACHE_BYTES).saturating_add(request.capacity / BACKLOG_SHARE);
        while state.usage.cached > backlog || state.cached.len() > 2 * CACHED_BLOCKS {
            self.free_one(state);
        }
    }

    /// Frees a cached block, or if other threads are freeing the last ones, waits for one of them.
    fn free_one(&self, state: &mut MutexGuard<'_, State>) {
        match state.cached.is_empty() {
            true => self.freed.wait(state),
            false => self.free_at(state, state.oldest_idle().unwrap_or(0)),
        }
    }

    fn free_at(&self, state: &mut MutexGuard<'_, State>, index: usize) {
        let Some(block) = state.cached.remove(index) else { return };
        let size = block.size;
        MutexGuard::unlocked(state, || block.free());
        state.usage.cached -= size;
        self.freed.notify_all();
    }

    /// Frees the blocks that are cached now, whatever other threads add meanwhile.
    fn free_all(&self, state: &mut MutexGuard<'_, State>) {
        (0..state.cached.len()).for_each(|_| self.free_at(state, 0));
        while state.cached.is_empty() && state.usage.cached > 0 {
            self.freed.wait(state);
        }
    }

    fn keep_to_limit(&self, state: &mut MutexGuard<'_, State>) {
        while let MemoryUsage { in_use, cached, limit: Some(limit), .. } = state.usage
            && cached > limit.saturating_sub(in_use)
        {
            self.free_one(state);
        }
    }

    pub fn give_back(&self, block: Block) {
        let mut state = self.state.lock();
        state.usage.in_use -= block.size;
        state.usage.cached += block.size;
        state.cached.push_back(block);
        // Only a limit that was lowered can be passed here.
        self.keep_to_limit(&mut state);
    }

    pub fn set_limit(&self, limit: Option<usize>) {
        let mut state = self.state.lock();
        state.usage.limit = limit;
        self.keep_to_limit(&mut state);
    }

    pub fn trim(&self) {
        let mut state = self.state.lock();
        self.free_all(&mut state);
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
