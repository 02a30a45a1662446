//! Keeps PoCL's CPU device from using one kernel for two things at once.
//!
//! It counts the users of a kernel's machine code in a list that the whole process shares. A second
//! entry for the kernel, which asking for its binary or a launch on another grid can add, takes the
//! count that a running launch gives back, and PoCL aborts in `pocl_release_dlhandle_cache`.

use std::collections::BTreeMap;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Weak};

use cl3::event::release_event;
use cl3::types::{cl_command_queue, cl_context, cl_event};
use papilio_hal::Result;
use parking_lot::Mutex;

use crate::api::{Handle, call};

/// The end of a kernel's latest launch, and the address of its context.
type Latest = Mutex<Option<(Handle, usize)>>;

/// One context's place among the users of a kernel.
pub(crate) struct Turns {
    latest: Arc<Latest>,
    context: usize,
}

impl Turns {
    pub fn new(context: cl_context, text: String) -> Self {
        static KERNELS: Mutex<BTreeMap<String, Weak<Latest>>> = Mutex::new(BTreeMap::new());
        let mut kernels = KERNELS.lock();
        kernels.retain(|_, latest| latest.strong_count() > 0);
        let latest = kernels.get(&text).and_then(Weak::upgrade).unwrap_or_default();
        kernels.insert(text, Arc::downgrade(&latest));
        Self { latest, context: context.addr() }
    }

    /// Runs `work` while no launch of the kernel is queued.
    pub fn alone<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut latest = self.latest.lock();
        finish(latest.take());
        work()
    }

    /// Has `enqueue` put a launch behind the latest, given a list of events and the place for its own.
    ///
    /// # Safety
    /// `queue` is alive and of this context, and `enqueue` sets the event if it succeeds.
    pub unsafe fn launch(
        &self,
        queue: cl_command_queue,
        enqueue: impl FnOnce(u32, *const cl_event, *mut cl_event) -> Result<()>,
    ) -> Result<()> {
        let mut latest = self.latest.lock();
        // Only the host can wait for an event of another context.
        finish(latest.take_if(|(_, context)| *context != self.context));
        let mut event = null_mut();
        match &*latest {
            Some((earlier, _)) => enqueue(1, &earlier.raw(), &mut event)?,
            None => enqueue(0, null(), &mut event)?,
        }
        // SAFETY: the caller's promise, and the new reference is ours.
        unsafe {
            *latest = Some((Handle::new(event, release_event), self.context));
            // Another queue may come to wait for it.
            call!(clFlush(queue))
        }
    }
}

fn finish(launch: Option<(Handle, usize)>) {
    if let Some((event, _)) = launch {
        // SAFETY: the event is alive. A launch that failed has ended too, and its stream reports that.
        drop(unsafe { call!(clWaitForEvents(1, &event.raw())) });
    }
}

impl Drop for Turns {
    /// A later user of the kernel would not know of the launches that are still queued.
    fn drop(&mut self) {
        finish(self.latest.lock().take_if(|(_, context)| *context == self.context));
    }
}
