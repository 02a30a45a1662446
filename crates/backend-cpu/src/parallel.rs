//! A parallel loop that is safe to run while holding a lock.
//!
//! A thread that waits in rayon's own loops runs other tasks of its pool meanwhile. If one of those
//! wanted a buffer that the waiting thread has claimed, neither could go on. Here the caller works
//! through the loop itself, idle threads join in, and it waits only for steps that are under way.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use papilio_hal::{Result, bail};
use parking_lot::{Condvar, Mutex};

/// Each thread takes about this many turns, which evens out their speeds.
const TURNS_PER_THREAD: u64 = 16;
/// Waking a sleeping thread takes longer than most last turns, so the caller first yields this often.
const YIELDS_BEFORE_SLEEP: usize = 200;

thread_local! {
    /// This thread's calls for help that nobody has taken yet. They pile up while all threads are busy.
    static QUEUED_HELPERS: Arc<AtomicU64> = Arc::default();
}

type Step<'a> = dyn Fn(u64) + Sync + 'a;

struct Loop {
    /// Dangles once `finished` has reached `count`.
    step: *const Step<'static>,
    count: u64,
    turn: u64,
    next: AtomicU64,
    finished: AtomicU64,
    panic: Mutex<Option<String>>,
    all_finished: Condvar,
}

// SAFETY: `step` points to a `Sync` closure, and the other fields are `Send + Sync`.
unsafe impl Send for Loop {}
// SAFETY: as for `Send`.
unsafe impl Sync for Loop {}

impl Loop {
    fn work(&self) {
        loop {
            let start = self.next.fetch_add(self.turn, Ordering::Relaxed);
            if start >= self.count {
                return;
            }
            let end = self.count.min(start + self.turn);
            // SAFETY: these steps are not finished, so `for_each` has not returned.
            if let Some(message) = run(unsafe { &*self.step }, start..end) {
                self.panic.lock().get_or_insert(message);
            }
            if self.finished.fetch_add(end - start, Ordering::AcqRel) + (end - start) == self.count {
                let _sleeper_has_checked = self.panic.lock();
                self.all_finished.notify_one();
            }
        }
    }

    fn wait(&self) -> Option<String> {
        let busy = || self.finished.load(Ordering::Acquire) < self.count;
        (0..YIELDS_BEFORE_SLEEP).take_while(|_| busy()).for_each(|_| std::thread::yield_now());
        let mut panic = self.panic.lock();
        self.all_finished.wait_while(&mut panic, |_| busy());
        panic.take()
    }
}

/// Runs some steps, and returns the message of a panic.
fn run(step: &Step<'_>, indices: std::ops::Range<u64>) -> Option<String> {
    let payload = catch_unwind(AssertUnwindSafe(|| indices.for_each(step))).err()?;
    let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    Some(message.unwrap_or("no message").to_owned())
}

/// Calls `step` for each index below `count`. A panic in it becomes an error.
pub(crate) fn for_each(count: u64, step: &Step<'_>) -> Result<()> {
    let threads = count.min(rayon::current_num_threads() as u64);
    let panic = if threads <= 1 {
        run(step, 0..count)
    } else {
        let shared = Arc::new(Loop {
            // SAFETY: only the lifetime changes, and `wait` below outlasts every use of the pointer.
            step: unsafe { std::mem::transmute::<*const Step<'_>, *const Step<'static>>(step) },
            count,
            turn: count.div_ceil(threads * TURNS_PER_THREAD),
            next: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            panic: Mutex::new(None),
            all_finished: Condvar::new(),
        });
        let queued = QUEUED_HELPERS.try_with(Arc::clone).unwrap_or_default();
        for _ in 1 + queued.load(Ordering::Relaxed).saturating_sub(threads)..threads {
            let (shared, queued) = (shared.clone(), queued.clone());
            queued.fetch_add(1, Ordering::Relaxed);
            rayon::spawn(move || {
                queued.fetch_sub(1, Ordering::Relaxed);
                shared.work();
            });
        }
        shared.work();
        shared.wait()
    };
    match panic {
        Some(message) => bail!(DeviceFailure, "the native body panicked: {message}"),
        None => Ok(()),
    }
}
