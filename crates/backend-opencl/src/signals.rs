//! Keeps the caller's signal handlers.
//!
//! PoCL and its LLVM replace a dozen handlers as they start. A JVM needs its own: without them a
//! division by zero, for one, throws nothing.

/// Runs something that may start a platform, and then undoes what PoCL or LLVM did to the handlers.
#[cfg(unix)]
pub(crate) fn preserving<R>(start: impl FnOnce() -> R) -> R {
    use std::{mem, ptr};

    // Otherwise one thread could take PoCL's handlers, in the middle of another's call, for the caller's.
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
        let handler = action(signal).sa_sigaction;
        if handler != old.sa_sigaction && is_intruder(handler) {
            // SAFETY: it is the action that was in force a moment ago.
            unsafe { libc::sigaction(signal, &old, ptr::null_mut()) };
        }
    }
    result
}

/// Any other new handler may be one that another thread of the caller has just set, or that a GPU's
/// driver needs for its page faults.
#[cfg(unix)]
fn is_intruder(handler: libc::sighandler_t) -> bool {
    // SAFETY: zeros are a `Dl_info`, any address may be asked about, and a name is a C string.
    let path = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(std::ptr::without_provenance(handler), &mut info) == 0 || info.dli_fname.is_null() {
            return false;
        }
        std::ffi::CStr::from_ptr(info.dli_fname).to_string_lossy()
    };
    path.rsplit('/').next().is_some_and(|file| file.starts_with("libpocl") || file.starts_with("libLLVM"))
}

#[cfg(not(unix))]
pub(crate) fn preserving<R>(start: impl FnOnce() -> R) -> R {
    start()
}
