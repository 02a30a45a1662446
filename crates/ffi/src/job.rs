//! Lists of transforms of host data, which can be watched and cancelled.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};

use papilio::{CancelToken, Job, Pool, Result};
use papilio_hal::bail;
use parking_lot::Mutex;

use crate::arguments::required;
use crate::status::{create, free, guard, papilio_status};
use crate::task::{Task, expect_apart};
use crate::transform::papilio_transform;

/// A list of transforms of host data, which runs once.
#[derive(Default)]
pub struct papilio_job {
    stage: Mutex<Stage>,
    token: CancelToken,
    /// The bits of an `f64`.
    progress: AtomicU64,
}

enum Stage {
    Open(Vec<Task>),
    Running,
    Ended(Vec<Result<()>>),
}

impl Default for Stage {
    fn default() -> Self {
        Self::Open(Vec::new())
    }
}

impl papilio_job {
    /// # Safety
    /// The task's memory is valid, and stays so until the job has run.
    pub unsafe fn add(&self, task: Task) -> Result<()> {
        let Stage::Open(tasks) = &mut *self.stage.lock() else {
            bail!(InvalidArgument, "the job has already been run")
        };
        // The memory is borrowed only for the check, as the caller may yet fill it.
        // SAFETY: the caller's promise; a job that is not run touches no byte.
        unsafe { task.add_to(&mut Job::new())? };
        tasks.push(task);
        Ok(())
    }

    /// # Safety
    /// As for [`Task::run`], for each task.
    pub unsafe fn run(&self, pool: &Pool) -> Result<()> {
        let mut stage = self.stage.lock();
        let Stage::Open(tasks) = &mut *stage else { bail!(InvalidArgument, "the job has already been run") };
        expect_apart(tasks.iter().flat_map(Task::uses), "the output of one task overlaps the data of another")?;
        let mut job = Job::new();
        // SAFETY: the caller's promise, and no task touches the output of another.
        tasks.iter().try_for_each(|task| unsafe { task.add_to(&mut job) })?;
        *stage = Stage::Running;
        drop(stage);

        job.cancel_on(&self.token).on_progress(|share| self.progress.store(share.to_bits(), Ordering::Relaxed));
        let report = pool.run(job);
        let results = report.outcomes().iter().map(|outcome| outcome.error().cloned().map_or(Ok(()), Err));
        *self.stage.lock() = Stage::Ended(results.collect());
        report.result()
    }

    pub fn cancel(&self) {
        self.token.cancel();
    }

    pub fn progress(&self) -> f64 {
        f64::from_bits(self.progress.load(Ordering::Relaxed))
    }

    /// How a task ended, if there is such a task and it has.
    pub fn result(&self, index: usize) -> Result<Result<()>> {
        let Stage::Ended(results) = &*self.stage.lock() else { bail!(InvalidArgument, "the job has not ended") };
        let Some(result) = results.get(index) else {
            bail!(OutOfRange, "there is no task {index} among {}", results.len())
        };
        Ok(result.clone())
    }
}

/// Makes a job with no tasks.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_job_new(job: Option<&mut *mut papilio_job>) -> papilio_status {
    create(job, || Ok(papilio_job::default()))
}

/// Adds a task that does what papilio_pool_transform does. The data must stay valid until the job
/// has run. Tasks run in any order, so none may touch the output of another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn papilio_job_add_transform(
    job: Option<&papilio_job>,
    transform: *const papilio_transform<'_>,
    input: *const c_void,
    input_size: usize,
    output: *mut c_void,
    output_size: usize,
) -> papilio_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { required(job, "job")?.add(Task::from_c(transform, (input, input_size), (output, output_size))?) })
}

/// Makes the tasks that are not yet done end with PAPILIO_ERROR_CANCELLED. Any thread may call it,
/// before or while the job runs.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_job_cancel(job: Option<&papilio_job>) -> papilio_status {
    guard(|| required(job, "job").map(papilio_job::cancel))
}

/// Gives the share of the job that is done, from 0 to 1. Any thread may call it at any time.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_job_progress(job: Option<&papilio_job>, share: Option<&mut f64>) -> papilio_status {
    guard(|| {
        *required(share, "pointer to the result")? = required(job, "job")?.progress();
        Ok(())
    })
}

/// After the run, returns how the task that was added as number `index`, from 0, ended. With
/// PAPILIO_OK its whole result is in place, and otherwise its input is as it was.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_job_result(job: Option<&papilio_job>, index: usize) -> papilio_status {
    guard(|| required(job, "job")?.result(index)?)
}

#[unsafe(no_mangle)]
pub extern "C" fn papilio_job_free(job: Option<Box<papilio_job>>) {
    free(job);
}
