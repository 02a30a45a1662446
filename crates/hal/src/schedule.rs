//! Orders work across the streams of one device.
//!
//! Each stream is a *lane* that numbers its operations, and each allocation keeps the [`History`] of
//! operations that may still be using it. An operation that conflicts with one on another lane waits
//! for an event of that lane, which is recorded only then: launches on one stream cost no events.
//!
//! One lock covers looking at the histories and queueing, so that the two are atomic. It is never
//! held while waiting for the device.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::Result;
use crate::backend::{self, Region};

/// A history longer than this is summarised, which can only add waits.
const MAX_HISTORY: usize = 32;
/// How many of a lane's latest events are kept for others to wait on.
const MAX_MARKS: usize = 64;

/// The first `count` operations of a lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket {
    lane: usize,
    count: u64,
}

#[derive(Clone, Copy)]
struct Access {
    ticket: Ticket,
    region: Region,
    writes: bool,
}

/// The queued operations that may still be using an allocation.
#[derive(Default)]
pub(crate) struct History(Mutex<Vec<Access>>);

/// What an operation does to an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub history: &'a History,
    pub region: Region,
    pub writes: bool,
}

impl Use<'_> {
    fn conflicts(&self) -> SmallVec<[Ticket; MAX_HISTORY]> {
        let history = self.history.0.lock();
        let conflicts = history.iter().filter(|old| (old.writes || self.writes) && old.region.overlaps(&self.region));
        conflicts.map(|old| old.ticket).collect()
    }

    fn note(&self, ticket: Ticket, lanes: &[Lane]) {
        let mut history = self.history.0.lock();
        history.retain(|old| {
            // Whoever conflicts with the old access also conflicts with this one, which runs after it.
            let superseded =
                self.region.covers(&old.region) && (self.writes || (!old.writes && old.ticket.lane == ticket.lane));
            !superseded && !is_done(lanes, old.ticket)
        });
        if history.len() >= MAX_HISTORY {
            summarise(&mut history);
        }
        history.push(Access { ticket, region: self.region, writes: self.writes });
    }
}

/// Leaves one read and one write for each lane.
fn summarise(history: &mut Vec<Access>) {
    history.sort_unstable_by_key(|access| (access.ticket.lane, access.writes));
    history.dedup_by(|next, kept| {
        let alike = (next.ticket.lane, next.writes) == (kept.ticket.lane, kept.writes);
        if alike {
            kept.region = kept.region.hull(&next.region);
            kept.ticket.count = kept.ticket.count.max(next.ticket.count);
        }
        alike
    });
}

type Mark = (Ticket, Arc<dyn backend::Event>);

#[derive(Default)]
struct Lane {
    /// Absent once a caller's own stream has been given back; all its work is done by then.
    stream: Option<Arc<dyn backend::Stream>>,
    in_use: bool,
    queued: u64,
    /// This many operations are known to have run.
    done: u64,
    marks: VecDeque<Mark>,
    /// For each other lane, how many of its operations this one already waits for.
    awaited: Vec<u64>,
}

fn is_done(lanes: &[Lane], ticket: Ticket) -> bool {
    lanes[ticket.lane].done >= ticket.count
}

fn record(lanes: &mut [Lane], lane: usize, stream: &dyn backend::Stream, timed: bool) -> Result<Mark> {
    let mark = (Ticket { lane, count: lanes[lane].queued }, Arc::from(stream.record(timed)?));
    let marks = &mut lanes[lane].marks;
    if marks.len() == MAX_MARKS {
        marks.pop_front();
    }
    marks.push_back(mark.clone());
    Ok(mark)
}

/// The earliest event that follows `ticket`, or nothing if that work is done.
fn mark_after(lanes: &mut [Lane], ticket: Ticket) -> Result<Option<Mark>> {
    let lane = &lanes[ticket.lane];
    let Some(stream) = lane.stream.clone().filter(|_| lane.done < ticket.count) else {
        return Ok(None);
    };
    match lane.marks.iter().find(|(marked, _)| marked.count >= ticket.count) {
        Some(mark) => Ok(Some(mark.clone())),
        None => record(lanes, ticket.lane, &*stream, false).map(Some),
    }
}

fn wait(lanes: &mut [Lane], lane: usize, stream: &dyn backend::Stream, ticket: Ticket) -> Result<()> {
    let awaited = lanes[lane].awaited.get(ticket.lane).is_some_and(|&count| count >= ticket.count);
    if ticket.lane == lane || awaited {
        return Ok(());
    }
    if let Some((marked, event)) = mark_after(lanes, ticket)? {
        stream.wait(&*event)?;
        let lane_count = lanes.len();
        lanes[lane].awaited.resize(lane_count, 0);
        lanes[lane].awaited[marked.lane] = marked.count;
    }
    Ok(())
}

/// The lanes of a device. They are reused, so their number is that of the most streams alive at once.
#[derive(Default)]
pub(crate) struct Schedule {
    lanes: Mutex<Vec<Lane>>,
}

impl Schedule {
    /// Takes over the lane of a dropped stream.
    pub fn reuse_lane(&self) -> Option<(usize, Arc<dyn backend::Stream>)> {
        let mut lanes = self.lanes.lock();
        let index = lanes.iter().position(|lane| !lane.in_use && lane.stream.is_some())?;
        lanes[index].in_use = true;
        Some((index, lanes[index].stream.clone()?))
    }

    pub fn add_lane(&self, stream: Arc<dyn backend::Stream>) -> usize {
        let mut lanes = self.lanes.lock();
        let index = lanes.iter().position(|lane| lane.stream.is_none()).unwrap_or_else(|| {
            lanes.push(Lane::default());
            lanes.len() - 1
        });
        let lane = &mut lanes[index];
        (lane.stream, lane.in_use) = (Some(stream), true);
        lane.awaited.clear();
        index
    }

    /// Lets a later stream have this lane, with the work that is still on it.
    pub fn release_lane(&self, lane: usize) {
        self.lanes.lock()[lane].in_use = false;
    }

    /// Lets go of a lane's stream, which has been synchronised.
    pub fn remove_lane(&self, lane: usize) {
        let lane = &mut self.lanes.lock()[lane];
        *lane = Lane { queued: lane.queued, done: lane.queued, ..Lane::default() };
    }

    /// Queues `operation` on a lane, after all work that conflicts with `uses`.
    pub fn submit(
        &self,
        lane: usize,
        stream: &dyn backend::Stream,
        uses: &[Use<'_>],
        operation: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let lanes = &mut *self.lanes.lock();
        if lanes.len() > 1 {
            for ticket in uses.iter().flat_map(Use::conflicts) {
                wait(lanes, lane, stream, ticket)?;
            }
        }
        // An operation that fails may have queued a part of its work, so it counts all the same.
        let outcome = operation();
        lanes[lane].queued += 1;
        let ticket = Ticket { lane, count: lanes[lane].queued };
        uses.iter().for_each(|used| used.note(ticket, lanes));
        outcome
    }

    pub fn record(&self, lane: usize, stream: &dyn backend::Stream, timed: bool) -> Result<Mark> {
        record(&mut self.lanes.lock(), lane, stream, timed)
    }

    /// All that a lane has queued so far.
    pub fn ticket(&self, lane: usize) -> Ticket {
        Ticket { lane, count: self.lanes.lock()[lane].queued }
    }

    /// Notes that the host has seen this work finish.
    pub fn complete(&self, ticket: Ticket) {
        let lane = &mut self.lanes.lock()[ticket.lane];
        lane.done = lane.done.max(ticket.count);
        while lane.marks.front().is_some_and(|(marked, _)| marked.count <= lane.done) {
            lane.marks.pop_front();
        }
    }

    /// Blocks until the host may make this use of an allocation.
    ///
    /// Memory is freed even if this fails, so no failure cuts the waiting short.
    pub fn settle(&self, used: Use<'_>) -> Result<()> {
        let mut outcome = Ok(());
        for ticket in used.conflicts() {
            outcome = outcome.and(self.wait_on_host(ticket));
        }
        outcome
    }

    fn wait_on_host(&self, ticket: Ticket) -> Result<()> {
        let mark = mark_after(&mut self.lanes.lock(), ticket);
        match mark {
            Ok(None) => Ok(()),
            Ok(Some((marked, event))) => event.synchronize().map(|()| self.complete(marked)),
            Err(_no_event) => {
                let stream = self.lanes.lock()[ticket.lane].stream.clone();
                stream.map_or(Ok(()), |stream| stream.synchronize()).map(|()| self.complete(ticket))
            }
        }
    }

    /// Whether `lane`, or the host, could use a whole allocation without waiting.
    pub fn is_ready(&self, history: &History, lane: Option<usize>) -> bool {
        let lanes = self.lanes.lock();
        history.0.lock().iter().all(|old| Some(old.ticket.lane) == lane || is_done(&lanes, old.ticket))
    }
}
