//! A readers-writer lock over ranges of addresses, so that threads can share buffers without races.

use std::ops::Range;

use parking_lot::{Condvar, Mutex};

/// Bytes that an operation uses.
#[derive(Clone)]
pub(crate) struct Claim {
    addresses: Range<usize>,
    writes: bool,
}

impl Claim {
    pub fn new(bytes: *mut [u8], writes: bool) -> Self {
        Self { addresses: bytes.addr()..bytes.addr() + bytes.len(), writes }
    }

    fn conflicts(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.addresses, &other.addresses);
        (self.writes || other.writes) && ours.start.max(theirs.start) < ours.end.min(theirs.end)
    }
}

#[derive(Default)]
struct Queue {
    next_number: u64,
    /// The claims of running and waiting operations, with their numbers, in order of arrival.
    claims: Vec<(u64, Claim)>,
}

#[derive(Default)]
pub(crate) struct Claims {
    queue: Mutex<Queue>,
    released: Condvar,
}

impl Claims {
    /// Blocks until no earlier operation conflicts. Waiting only for earlier ones rules out both
    /// deadlock and starvation.
    pub fn acquire(&self, wanted: &[Claim]) -> Guard<'_> {
        let mut queue = self.queue.lock();
        let number = queue.next_number;
        queue.next_number += 1;
        queue.claims.extend(wanted.iter().map(|claim| (number, claim.clone())));
        self.released.wait_while(&mut queue, |queue| {
            let mut earlier = queue.claims.iter().take_while(|(owner, _)| *owner < number);
            earlier.any(|(_, held)| wanted.iter().any(|claim| claim.conflicts(held)))
        });
        Guard { claims: self, number }
    }
}

pub(crate) struct Guard<'a> {
    claims: &'a Claims,
    number: u64,
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.claims.queue.lock().claims.retain(|(owner, _)| *owner != self.number);
        self.claims.released.notify_all();
    }
}
