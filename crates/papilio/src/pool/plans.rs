//! One device's plans, the least recently used of which are dropped to stay within a bound.

use std::any::Any;
use std::sync::Arc;

use papilio_bitslice::BitLayout;
use papilio_field::{FieldSpec, Scalar};
use papilio_hal::{Layout, Result};
use papilio_ntt::Transform;
use parking_lot::Mutex;

use super::workers;

const MAX_PLANS: usize = 64;
const MAX_TABLE_BYTES: usize = 512 << 20;
/// One piece uses at most this many, which must not push each other out.
const ALWAYS_KEPT: usize = 2;

#[derive(Clone, PartialEq, Eq)]
pub enum Key {
    Transform { transform: Box<Transform>, layouts: [Layout; 2], in_place: bool },
    Twiddles { field: FieldSpec, root: Scalar },
    Vectors(FieldSpec),
    Slicer(BitLayout),
}

pub trait Cached: Any + Send + Sync {
    fn table_bytes(&self) -> usize;
}

struct Entry {
    key: Key,
    /// Locked by the lane that builds it, so that the others wait instead of building it too.
    slot: Arc<Mutex<Option<Arc<dyn Any + Send + Sync>>>>,
    table_bytes: usize,
}

/// Least recently used first.
#[derive(Default)]
pub struct Plans(Mutex<Vec<Entry>>);

impl Plans {
    /// Runs a plan, which is built if need be. Tables beyond `bound` bytes are then dropped.
    pub fn with<P: Cached, R: Send>(
        &self,
        key: &Key,
        bound: usize,
        build: impl FnOnce() -> Result<P> + Send,
        run: impl FnOnce(&P) -> Result<R> + Send,
    ) -> Result<R> {
        let slot = {
            let mut entries = self.0.lock();
            let known = entries.iter().rposition(|entry| entry.key == *key).map(|index| entries.remove(index));
            let entry = known.unwrap_or_else(|| Entry { key: key.clone(), slot: Arc::default(), table_bytes: 0 });
            let slot = entry.slot.clone();
            entries.push(entry);
            slot
        };
        let mut slot = slot.lock();
        if let Some(plan) = slot.clone().and_then(|plan| plan.downcast::<P>().ok()) {
            drop(slot);
            let outcome = workers::run(|| run(&plan));
            // A batch of another size may have given it more tables.
            self.settle(key, plan.table_bytes(), bound);
            return outcome;
        }
        // The first run is part of building, as it may compile kernels and make tables.
        let outcome = workers::run(|| build().and_then(|plan| Ok((run(&plan)?, plan))));
        self.settle(key, outcome.as_ref().map_or(0, |(_, plan)| plan.table_bytes()), bound);
        let (result, plan) = outcome?;
        *slot = Some(Arc::new(plan));
        Ok(result)
    }

    fn settle(&self, key: &Key, table_bytes: usize, bound: usize) {
        let mut entries = self.0.lock();
        if let Some(entry) = entries.iter_mut().rfind(|entry| entry.key == *key) {
            entry.table_bytes = table_bytes;
        }
        let bound = bound.min(MAX_TABLE_BYTES);
        while entries.len() > MAX_PLANS || (entries.len() > ALWAYS_KEPT && total_bytes(&entries) > bound) {
            entries.remove(0);
        }
    }

    pub fn table_bytes(&self) -> usize {
        total_bytes(&self.0.lock())
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

fn total_bytes(entries: &[Entry]) -> usize {
    entries.iter().map(|entry| entry.table_bytes).sum()
}
