//! Events. Dropped ones are recorded again, which is quicker than making new ones.

use std::ptr::null_mut;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cudarc::driver::sys::{CUevent, CUevent_flags, CUstream};
use papilio_hal::Result;
use papilio_hal::backend::{self, downcast};

use crate::codes;
use crate::context::Context;
use crate::driver::{call, driver};
use crate::symbols::code;

const MOST_SPARES: usize = 256;

pub(crate) struct CudaEvent {
    pub raw: CUevent,
    timed: bool,
    context: Arc<Context>,
}

// SAFETY: the driver API is thread-safe, and the event is recorded only before it is shared.
unsafe impl Send for CudaEvent {}
// SAFETY: as for `Send`.
unsafe impl Sync for CudaEvent {}

impl CudaEvent {
    /// # Safety
    /// `stream` is a live stream of `context`.
    pub unsafe fn record(context: &Arc<Context>, stream: CUstream, timed: bool) -> Result<Self> {
        let flags = if timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
        let mut raw = context.spare_events.of_kind(timed).pop().unwrap_or(null_mut());
        // SAFETY: the caller's promise, and the context is current. Recording an event again leaves
        // alone the waits that were queued on it before.
        context.enter(|| unsafe {
            if raw.is_null() {
                call!(cuEventCreate(&mut raw, flags as u32))?;
            }
            let event = Self { raw, timed, context: context.clone() };
            call!(cuEventRecord(raw, stream)).map(|()| event)
        })
    }
}

impl backend::Event for CudaEvent {
    fn is_done(&self) -> Result<bool> {
        let driver = driver()?;
        // SAFETY: the event is alive.
        self.context.enter(|| match unsafe { code!(driver, cuEventQuery(self.raw)) } {
            codes::NOT_READY => Ok(false),
            code => driver.check("cuEventQuery", code).map(|()| true),
        })
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.context.enter(|| unsafe { call!(cuEventSynchronize(self.raw)) })
    }

    fn elapsed_since(&self, earlier: &dyn backend::Event) -> Result<Duration> {
        let (earlier, driver, mut milliseconds) = (downcast::<Self>(earlier)?, driver()?, 0.0);
        // SAFETY: both events are alive.
        let mut measure = || unsafe { (driver.elapsed_time)(&mut milliseconds, earlier.raw, self.raw) };
        self.context.enter(|| driver.check("cuEventElapsedTime", measure()))?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        let mut spares = self.context.spare_events.of_kind(self.timed);
        if spares.len() < MOST_SPARES {
            return spares.push(self.raw);
        }
        // SAFETY: it is ours, and the driver keeps it until the stream has got there.
        self.context.release(|| unsafe { call!(cuEventDestroy_v2(self.raw)) });
    }
}

/// A context's dropped events, untimed and timed.
#[derive(Default)]
pub(crate) struct SpareEvents([Mutex<Vec<CUevent>>; 2]);

impl SpareEvents {
    fn of_kind(&self, timed: bool) -> MutexGuard<'_, Vec<CUevent>> {
        self.0[usize::from(timed)].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Their context must be current.
    pub fn destroy(&self) -> Result<()> {
        let mut events = [false, true].into_iter().flat_map(|timed| std::mem::take(&mut *self.of_kind(timed)));
        // SAFETY: they are ours, and nothing else refers to them.
        events.try_for_each(|raw| unsafe { call!(cuEventDestroy_v2(raw)) })
    }
}
