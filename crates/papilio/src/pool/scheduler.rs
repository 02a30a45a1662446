//! Hands the pieces of one job to lanes and devices, and decides what follows a failure.
//!
//! A piece that fails on one device goes to another. If it had begun to overwrite its own input, or
//! fits no other, the task is rolled back and planned afresh. So nothing is ever applied twice.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;

use crossbeam::queue::SegQueue;
use papilio_hal::{Error, ErrorKind, Result};
use parking_lot::{Condvar, Mutex};

use super::attempt::{Attempt, Setback, check_inputs};
use super::member::Member;
use super::prefault::Prefault;
use super::room::{LANES, Space, too_little};
use super::task::{Destination, Task};
use super::watch::Watch;
use super::{Outcome, Pool, Report, workers};

/// How often a task is planned again in smaller pieces.
const MAX_SHRINKS: usize = 4;

/// What a task keeps from one attempt to the next.
struct Record {
    index: usize,
    /// The devices that it gave up on.
    lost: Vec<bool>,
    /// The most device memory for a piece, lowered each time that it ran out.
    most_bytes: usize,
    shrinks: usize,
    last_error: Option<Error>,
    /// How much of it has been reported as done, which a new attempt must not report again.
    reported: f64,
}

/// An attempt under way.
struct Active<'a> {
    record: Record,
    attempt: Arc<Attempt<'a>>,
    /// Empty for a device that takes no part.
    rooms: Vec<Space>,
    pass: usize,
    next_piece: usize,
    returned: Vec<usize>,
    running: usize,
    error: Option<Error>,
}

impl Active<'_> {
    fn done(&self) -> usize {
        self.next_piece - self.returned.len() - self.running
    }

    fn is_over(&self) -> bool {
        self.running == 0 && (self.error.is_some() || self.done() == self.attempt.passes[self.pass].pieces())
    }
}

struct State<'a> {
    active: Vec<Active<'a>>,
    /// Tasks that have left the queue and not yet ended.
    open: usize,
    /// This job's pieces on each device.
    busy: Vec<usize>,
    device_failures: Vec<Option<Error>>,
    ends: Vec<(usize, Outcome, String)>,
}

enum Step<'a> {
    Start(Record),
    Run { task: usize, attempt: Arc<Attempt<'a>>, place: (usize, usize), member: usize },
    Conclude(Active<'a>),
}

struct Scheduler<'a> {
    pool: &'a Pool,
    tasks: &'a [Task],
    watch: &'a Watch<'a>,
    keeps_undo: bool,
    total_weight: f64,
    waiting: SegQueue<Record>,
    state: Mutex<State<'a>>,
    changed: Condvar,
}

pub fn run(pool: &Pool, tasks: &[Task], watch: &Watch<'_>, keeps_undo: bool) -> Report {
    let members = pool.members.len();
    let (busy, device_failures) = (vec![0; members], vec![None; members]);
    let scheduler = Scheduler {
        pool,
        tasks,
        watch,
        keeps_undo,
        total_weight: tasks.iter().map(|task| task.weight() as f64).sum(),
        waiting: SegQueue::new(),
        state: Mutex::new(State { active: Vec::new(), open: 0, busy, device_failures, ends: Vec::new() }),
        changed: Condvar::new(),
    };
    for index in 0..tasks.len() {
        let lost = vec![false; members];
        let record = Record { index, lost, most_bytes: usize::MAX, shrinks: 0, last_error: None, reported: 0.0 };
        scheduler.waiting.push(record);
    }
    thread::scope(|scope| {
        // A rayon thread cannot be a lane: see `workers`.
        let lead = || scheduler.lead();
        if rayon::current_thread_index().is_none() || spawn(scope, lead).is_err() {
            lead();
        }
    });
    let State { mut ends, device_failures, .. } = scheduler.state.into_inner();
    ends.sort_by_key(|&(index, ..)| index);
    let (outcomes, plans) = ends.into_iter().map(|(_, outcome, plan)| (outcome, plan)).unzip();
    Report { outcomes, plans, device_failures: device_failures.into_iter().flatten().collect() }
}

fn spawn<'s>(scope: &'s thread::Scope<'s, '_>, work: impl FnOnce() + Send + 's) -> std::io::Result<()> {
    thread::Builder::new().name("papilio-lane".into()).spawn_scoped(scope, work).map(drop)
}

impl<'a> Scheduler<'a> {
    /// The first lane, which starts as many others as there is work for.
    fn lead(&self) {
        if let Some(Step::Start(record)) = self.next_step() {
            self.start(record);
        }
        let most_pieces = |active: &Active<'_>| active.attempt.passes.iter().map(|pass| pass.pieces()).max();
        let pieces = self.state.lock().active.first().and_then(most_pieces).unwrap_or(0);
        let lanes = if self.tasks.len() > 1 { self.most_lanes() } else { pieces.min(self.most_lanes()) };
        let new = self.tasks.iter().filter(|task| task.destination == Destination::Vector { is_new: true });
        let prefault = Prefault::new(new.map(|task| task.output.at(0).addr()..task.output.at(task.output.len).addr()));
        thread::scope(|scope| {
            // A thread that cannot be had only costs time.
            let _ = (1..lanes).try_for_each(|_| spawn(scope, || self.work()));
            let _ = (0..prefault.useful_threads().min(workers::count() / 2))
                .try_for_each(|_| spawn(scope, || prefault.work()));
            self.work();
            prefault.stop();
        });
    }

    fn most_lanes(&self) -> usize {
        LANES * self.pool.members.len()
    }

    fn work(&self) {
        while let Some(step) = self.next_step() {
            match step {
                Step::Start(record) => self.start(record),
                Step::Conclude(active) => self.conclude(active),
                Step::Run { task, attempt, place, member } => {
                    let outcome = attempt.run(place, &self.pool.members[member], self.watch, &|| self.update(|_| ()));
                    drop(attempt);
                    self.settle(task, place.1, member, outcome);
                }
            }
        }
    }

    fn update<R>(&self, change: impl FnOnce(&mut State<'a>) -> R) -> R {
        let result = change(&mut self.state.lock());
        self.changed.notify_all();
        result
    }

    /// Waits for something to do. Earlier tasks come first, so that few are half done at any time.
    fn next_step(&self) -> Option<Step<'a>> {
        let mut guard = self.state.lock();
        loop {
            let state = &mut *guard;
            let piece = state.active.iter_mut().find_map(|active| self.take_piece(active, &mut state.busy));
            if piece.is_some() {
                return piece;
            }
            if let Some(over) = state.active.iter().position(Active::is_over) {
                return Some(Step::Conclude(state.active.remove(over)));
            }
            if state.open < self.most_lanes()
                && let Some(record) = self.waiting.pop()
            {
                state.open += 1;
                return Some(Step::Start(record));
            }
            if state.open == 0 {
                return None;
            }
            self.changed.wait(&mut guard);
        }
    }

    fn take_piece(&self, active: &mut Active<'a>, busy: &mut [usize]) -> Option<Step<'a>> {
        let (pass, members) = (&active.attempt.passes[active.pass], &self.pool.members);
        let piece = active.returned.last().copied().unwrap_or(active.next_piece);
        if active.error.is_some() || piece == pass.pieces() || !pass.is_ready(piece) {
            return None;
        }
        let mut able = (0..members.len()).filter(|&member| active.rooms[member].holds(pass.need())).peekable();
        if able.peek().is_none() {
            active.error = active.record.last_error.clone().or_else(|| Some(too_little(&active.rooms, pass.need())));
        }
        let member = able.filter(|&member| busy[member] < LANES).min_by_key(|&member| members[member].rank())?;
        if active.returned.pop().is_none() {
            active.next_piece += 1;
        }
        active.running += 1;
        busy[member] += 1;
        members[member].load.fetch_add(1, Ordering::Relaxed);
        let (task, attempt) = (active.record.index, active.attempt.clone());
        Some(Step::Run { task, attempt, place: (active.pass, piece), member })
    }

    /// Cuts the task to fit the GPUs if it can: a CPU with room for all of it would leave them idle.
    fn plan(&self, task: &'a Task, rooms: &[Space]) -> Result<Attempt<'a>> {
        let scratch = |bytes| self.pool.scratch.take(bytes, self.watch);
        let plan = |rooms: &[Space]| Attempt::plan(task, rooms, &scratch, self.keeps_undo);
        let only_gpu = |(&room, member): (&Space, &Member)| {
            if member.device.capabilities().is_gpu { room } else { Space::default() }
        };
        let gpus: Vec<Space> = rooms.iter().zip(self.pool.members.iter()).map(only_gpu).collect();
        if gpus == rooms || gpus.iter().all(|room| room.bytes == 0) {
            return plan(rooms);
        }
        plan(&gpus).or_else(|error| if error.kind() == ErrorKind::OutOfMemory { plan(rooms) } else { Err(error) })
    }

    fn start(&self, record: Record) {
        let mut rooms = Vec::new();
        let planned = self.watch.guard(|| {
            self.watch.check()?;
            rooms.extend(self.pool.members.iter().zip(&record.lost).map(|(member, &lost)| {
                let room = if lost { Space::default() } else { member.room() };
                Space { bytes: room.bytes.min(record.most_bytes), ..room }
            }));
            self.plan(&self.tasks[record.index], &rooms)
        });
        match planned {
            Ok(attempt) => {
                let (attempt, returned) = (Arc::new(attempt), Vec::new());
                let active =
                    Active { record, attempt, rooms, pass: 0, next_piece: 0, returned, running: 0, error: None };
                self.update(|state| state.active.push(active));
            }
            Err(error) => {
                // What made it start again is the cause of there being no room.
                let cause = record.last_error.filter(|_| error.kind() == ErrorKind::OutOfMemory);
                self.end(record.index, Outcome::Untouched(cause.unwrap_or(error)), String::new());
            }
        }
    }

    fn settle(&self, task: usize, piece: usize, member: usize, outcome: Result<(), Setback>) {
        self.pool.members[member].load.fetch_sub(1, Ordering::Relaxed);
        let share = self.update(|state| {
            state.busy[member] -= 1;
            let active = state.active.iter_mut().find(|active| active.record.index == task)?;
            active.running -= 1;
            let Err(Setback { error, is_repeatable }) = outcome else { return Some(self.new_share(active)) };
            active.returned.push(piece);
            let blames_device = blames_device(&error);
            if blames_device {
                active.rooms[member] = Space::default();
                active.record.lost[member] |= error.kind() != ErrorKind::OutOfMemory;
                active.record.last_error = Some(error.clone());
                state.device_failures[member].get_or_insert_with(|| {
                    let failure = error.clone().context(&self.pool.members[member].device);
                    tracing::warn!("a device of the pool failed: {failure}");
                    failure
                });
            }
            if !(blames_device && is_repeatable) {
                active.error.get_or_insert(error);
            }
            None
        });
        if let Some(share) = share.filter(|&share| share > 0.0) {
            self.watch.advance(share);
        }
    }

    /// The share of the job that this task has done and not yet reported.
    fn new_share(&self, active: &mut Active<'_>) -> f64 {
        let passes = &active.attempt.passes;
        let within = active.done() as f64 / passes[active.pass].pieces() as f64;
        let new = ((active.pass as f64 + within) / passes.len() as f64 - active.record.reported).max(0.0);
        active.record.reported += new;
        new * self.tasks[active.record.index].weight() as f64 / self.total_weight
    }

    /// Follows a pass whose pieces have all ended.
    fn conclude(&self, mut active: Active<'a>) {
        let pass = &active.attempt.passes[active.pass];
        let error = active.error.take().or_else(|| self.watch.guard(|| pass.finish()).err());
        if error.is_none() && active.pass + 1 < active.attempt.passes.len() {
            return self.update(|state| state.active.push(Active { pass: active.pass + 1, next_piece: 0, ..active }));
        }
        let (need, plan) = (pass.need(), active.attempt.describe());
        let Active { mut record, attempt, .. } = active;
        let is_whole = error.is_none() || attempt.roll_back();
        drop(attempt);
        let outcome = match error {
            None => Outcome::Done,
            Some(error) if !is_whole => Outcome::Spoiled(error),
            // A piece names the first bad value of its own, and an earlier piece may have one too.
            Some(error) if error.kind() == ErrorKind::InvalidValue => {
                Outcome::Untouched(check_inputs(&self.tasks[record.index]).err().unwrap_or(error))
            }
            Some(error) if blames_device(&error) && record.shrinks < MAX_SHRINKS && record.lost.contains(&false) => {
                if error.kind() == ErrorKind::OutOfMemory {
                    (record.most_bytes, record.shrinks) = (need.bytes / 2, record.shrinks + 1);
                }
                return self.update(|state| {
                    state.open -= 1;
                    self.waiting.push(record);
                });
            }
            Some(error) => Outcome::Untouched(error),
        };
        self.end(record.index, outcome, plan);
    }

    fn end(&self, task: usize, outcome: Outcome, plan: String) {
        self.update(|state| {
            state.open -= 1;
            state.ends.push((task, outcome, plan));
        });
    }
}

/// Whether another device, or a smaller piece, might not meet this error.
fn blames_device(error: &Error) -> bool {
    use ErrorKind::{Compile, DeviceFailure, OutOfMemory, Unavailable, Unsupported};
    matches!(error.kind(), Compile | DeviceFailure | OutOfMemory | Unavailable | Unsupported)
}
