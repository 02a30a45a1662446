//! Cancellation and progress.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use papilio_hal::{Error, ErrorKind, Result};
use parking_lot::Mutex;

/// How often a lane that waits for memory looks whether its job was cancelled.
pub const CANCEL_POLL: Duration = Duration::from_millis(5);

/// Cancels jobs from another thread. Clones are the same token.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels every job that has this token, now or later.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The caller's hooks into one job, as the lanes share them.
pub struct Watch<'a> {
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
    /// Is given each new share of the job that is done.
    advance: &'a (dyn Fn(f64) + Sync),
    stopped: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl<'a> Watch<'a> {
    pub fn new(is_cancelled: &'a (dyn Fn() -> bool + Sync), advance: &'a (dyn Fn(f64) + Sync)) -> Self {
        Self { is_cancelled, advance, stopped: AtomicBool::new(false), panic: Mutex::new(None) }
    }

    /// Fails from the first time that the caller cancels.
    pub fn check(&self) -> Result<()> {
        if self.stopped.load(Ordering::Relaxed) || self.guard(|| Ok((self.is_cancelled)()))? {
            return Err(self.stop());
        }
        Ok(())
    }

    fn stop(&self) -> Error {
        self.stopped.store(true, Ordering::Relaxed);
        Error::new(ErrorKind::Cancelled, "the job was cancelled")
    }

    /// Runs code that may be the caller's. A panic cancels the job, so that lanes and inputs are
    /// left in order, and waits for [`Watch::resume_panic`].
    pub fn guard<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
            self.panic.lock().get_or_insert(payload);
            Err(self.stop())
        })
    }

    pub fn advance(&self, share: f64) {
        let _seen_by_the_next_check = self.guard(|| {
            (self.advance)(share);
            Ok(())
        });
    }

    pub fn resume_panic(self) {
        if let Some(payload) = self.panic.into_inner() {
            resume_unwind(payload);
        }
    }
}
