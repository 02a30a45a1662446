//! The threads that do the lanes' parallel work.
//!
//! Every thread of rayon's global pool may be blocked in a job, so no lane may wait for that pool.
//! These threads never wait for a lane, and lanes are never rayon threads, which would take up other
//! work, perhaps another job, while holding device memory.

use std::sync::LazyLock;

use papilio_hal::{Result, bail};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

static WORKERS: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> =
    LazyLock::new(|| ThreadPoolBuilder::new().thread_name(|index| format!("papilio-{index}")).build());

/// Fails if the threads cannot be had.
pub fn start() -> Result<()> {
    if let Err(error) = &*WORKERS {
        bail!(Unavailable, "cannot start the threads that copy: {error}");
    }
    Ok(())
}

/// Runs something that may use rayon, and waits for it.
pub fn run<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    WORKERS.as_ref().expect("no pool exists unless they started").install(work)
}

/// How many there are.
pub fn count() -> usize {
    WORKERS.as_ref().map_or(1, ThreadPool::current_num_threads)
}
