//! Runs checks on several threads, within the device's memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::Instant;

use papilio::Device;
use parking_lot::{Condvar, Mutex};

use crate::data::Rng;
use crate::suite::{Check, Needs};
use crate::{Context, Depth, Failure, Finished, Outcome, Report};

/// Each of the `threads` does its checks through a `worker` of its own. Those that need the whole device run here first.
pub(crate) fn run<W: FnMut(&Check) -> Outcome>(
    device: &Device,
    depth: Depth,
    checks: &[Check],
    threads: usize,
    worker: impl Fn() -> W + Sync,
    observe: Box<dyn FnMut(&Finished) + Send + '_>,
) -> Report {
    let started = Instant::now();
    let results = Mutex::new((Vec::new(), observe));
    let record = |check: &Check, run: &mut dyn FnMut() -> Outcome| {
        let started = Instant::now();
        let outcome = run();
        let finished = Finished { name: check.name.clone(), outcome, time: started.elapsed() };
        let (all, observe) = &mut *results.lock();
        observe(&finished);
        all.push(finished);
    };

    // The other half is for tables, small checks and whatever else runs on the machine.
    let budget = device.available_memory() as u64 / 2;
    let largest = budget.min(device.capabilities().max_buffer_bytes as u64);
    let mut waiting = Vec::new();
    for check in checks {
        match check.needs {
            Needs::WholeDevice => record(check, &mut || run_one(device, depth, check)),
            Needs::Memory(bytes) if bytes > largest => {
                record(check, &mut || Err(Failure::Skipped(format!("needs {} MiB of device memory", bytes >> 20))))
            }
            Needs::Memory(bytes) => waiting.push((bytes, check)),
        }
    }
    device.trim();
    // The largest take longest, so they start first.
    waiting.sort_by_key(|&(bytes, _)| std::cmp::Reverse(bytes));

    let queue = Queue { state: Mutex::new((waiting, budget)), freed: Condvar::new() };
    let work = || {
        let mut worker = worker();
        while let Some((bytes, check)) = queue.take() {
            record(check, &mut || worker(check));
            queue.give_back(bytes);
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            let _others_do_its_share = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    Report { checks: results.into_inner().0, time: started.elapsed() }
}

/// The checks not yet started, each with its memory, and the memory not yet claimed.
struct Queue<'a> {
    state: Mutex<(Vec<(u64, &'a Check)>, u64)>,
    freed: Condvar,
}

impl<'a> Queue<'a> {
    fn take(&self) -> Option<(u64, &'a Check)> {
        let mut state = self.state.lock();
        while !state.0.is_empty() {
            let (waiting, free) = &mut *state;
            if let Some(next) = waiting.iter().position(|(bytes, _)| bytes <= free) {
                *free -= waiting[next].0;
                return Some(waiting.remove(next));
            }
            self.freed.wait(&mut state);
        }
        None
    }

    fn give_back(&self, bytes: u64) {
        self.state.lock().1 += bytes;
        self.freed.notify_all();
    }
}

pub(crate) fn run_one(device: &Device, depth: Depth, check: &Check) -> Outcome {
    let (stream, rng) = (device.stream()?, Rng::named(&check.name));
    let mut context = Context { device: device.clone(), stream, depth, rng };
    catch_unwind(AssertUnwindSafe(|| (check.body)(&mut context))).unwrap_or_else(|panic| {
        let message = (panic.downcast_ref::<String>().map(String::as_str)).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::Failed(format!("panicked: {}", message.unwrap_or("no message"))))
    })?;
    // A fault in queued work belongs to the check that queued it.
    Ok(context.stream.synchronize()?)
}
