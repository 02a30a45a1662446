//! Keeps the caller's signal handlers.
//!
//! PoCL and its LLVM replace a dozen handlers as they start. A JVM needs its own: without them a
//! division by zero, for one, throws nothing.

/// Runs something that may start a driver, and then puts back each handler that it replaced.
#[cfg(unix)]
pub fn preserving<R>(start: impl FnOnce() -> R) -> R {
    use std::{mem, ptr};

    // Otherwise one thread could take the driver's handlers, in the middle of another's call, for the caller's.
    static STARTING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _alone = STARTING.lock();
    // SAFETY: zeros are a `sigaction`, and with no new action the call only reads.
    let action = |signal| unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    };
    let before: Vec<_> = (1..32).map(|signal| (signal, action(signal))).collect();
    let result = start();
    for (signal, old) in before {
        if action(signal).sa_sigaction != old.sa_sigaction {
            // SAFETY: it is the action that was in force a moment ago.
            unsafe { libc::sigaction(signal, &old, ptr::null_mut()) };
        }
    }
    result
}

#[cfg(not(unix))]
pub fn preserving<R>(start: impl FnOnce() -> R) -> R {
    start()
}
