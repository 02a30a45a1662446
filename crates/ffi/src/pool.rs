//! Transforms of host data, on any number of devices.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};

use papilio::{CancelToken, Job, Pool, Result};
use papilio_hal::bail;
use parking_lot::Mutex;

use crate::arguments::{HostBytes, array, required};
use crate::device::papilio_device;
use crate::signals;
use crate::status::{create, free, guard, papilio_status};
use crate::transform::{Builder, papilio_transform};

/// Devices that transform host data together. Data of any size streams through within each device's
/// memory limit, and plans are built at their first use and kept.
pub struct papilio_pool(pub Pool);

impl papilio_pool {
    pub fn auto() -> Result<Self> {
        signals::preserving(Pool::auto).map(Self)
    }
}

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

pub struct Task {
    pub builder: Builder,
    pub input: HostBytes,
    pub output: HostBytes,
}

impl Task {
    /// # Safety
    /// The arguments keep the header's contract.
    unsafe fn from_c(
        transform: *const papilio_transform<'_>,
        (input, input_size): (*const c_void, usize),
        (output, output_size): (*mut c_void, usize),
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let builder = unsafe { Builder::from_c(transform)? };
        let input = HostBytes::new(input, input_size, "input")?;
        Ok(Self { builder, input, output: HostBytes::new(output, output_size, "output")? })
    }

    /// # Safety
    /// The memory is valid, and nothing but this task changes the input or uses the output meanwhile.
    pub unsafe fn run(&self, pool: &papilio_pool) -> Result<()> {
        let mut job = Job::new();
        // SAFETY: the caller's promise.
        unsafe { self.add_to(&mut job)? };
        pool.0.run(job).result()
    }

    /// # Safety
    /// As for [`Task::run`], while the job lives.
    unsafe fn add_to(&self, job: &mut Job<'_>) -> Result<()> {
        let Self { builder, input, output } = self;
        if let Builder::Ntt(ntt) = builder
            && input == output
        {
            // SAFETY: the caller's promise.
            return job.ntt(ntt, unsafe { output.as_mut_slice() }).map(drop);
        }
        expect_apart([(*input, false), (*output, true)], "the output overlaps the input")?;
        // SAFETY: the caller's promise, and the two are apart.
        let (input, output) = unsafe { (input.as_slice(), output.as_mut_slice()) };
        match builder {
            Builder::Ntt(ntt) => job.ntt_into(ntt, input, output).map(drop),
            Builder::Lde(lde) => job.lde_into(lde, input, output).map(drop),
        }
    }

    /// Each range that it uses, and whether it writes that.
    fn uses(&self) -> impl Iterator<Item = (HostBytes, bool)> {
        [(self.output, true), (self.input, false)].into_iter().take(if self.input == self.output { 1 } else { 2 })
    }
}

/// Fails if a range that is written shares a byte with any other.
fn expect_apart(uses: impl IntoIterator<Item = (HostBytes, bool)>, message: &str) -> Result<()> {
    let ranges = uses.into_iter().map(|(bytes, writes)| (bytes.addresses(), writes));
    let mut ranges: Vec<_> = ranges.filter(|(range, _)| !range.is_empty()).collect();
    ranges.sort_unstable_by_key(|(range, _)| range.start);
    let (mut used_end, mut written_end) = (0, 0);
    for (range, writes) in ranges {
        if range.start < if writes { used_end } else { written_end } {
            bail!(Overlap, "{message}");
        }
        used_end = used_end.max(range.end);
        if writes {
            written_end = range.end;
        }
    }
    Ok(())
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
    pub unsafe fn run(&self, pool: &papilio_pool) -> Result<()> {
        let mut stage = self.stage.lock();
        let Stage::Open(tasks) = &mut *stage else { bail!(InvalidArgument, "the job has already been run") };
        expect_apart(tasks.iter().flat_map(Task::uses), "the output of one task overlaps the data of another")?;
        let mut job = Job::new();
        // SAFETY: the caller's promise, and no task touches the output of another.
        tasks.iter().try_for_each(|task| unsafe { task.add_to(&mut job) })?;
        *stage = Stage::Running;
        drop(stage);

        job.cancel_on(&self.token).on_progress(|share| self.progress.store(share.to_bits(), Ordering::Relaxed));
        let report = pool.0.run(job);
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

/// Makes a pool of devices of any backends. One that does not start is left out, and having none is
/// an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn papilio_pool_new(
    devices: *const *mut papilio_device,
    count: usize,
    pool: Option<&mut *mut papilio_pool>,
) -> papilio_status {
    create(pool, || {
        // SAFETY: the header's contract.
        let handles = unsafe { array(devices, count, "array of devices")?.iter().map(|device| device.as_ref()) };
        let devices = handles.map(|device| Ok(required(device, "device")?.device.clone()));
        Pool::new(devices.collect::<Result<Vec<_>>>()?).map(papilio_pool)
    })
}

/// Makes a pool of the device that PAPILIO_DEVICE names, or else of every GPU of the best backend,
/// or else of the CPU.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_pool_new_auto(pool: Option<&mut *mut papilio_pool>) -> papilio_status {
    create(pool, papilio_pool::auto)
}

/// Transforms any number of whole columns, and waits for that. The output has exactly the result's
/// size, and is the input itself or apart from it. After a failure the input is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn papilio_pool_transform(
    pool: Option<&papilio_pool>,
    transform: *const papilio_transform<'_>,
    input: *const c_void,
    input_size: usize,
    output: *mut c_void,
    output_size: usize,
) -> papilio_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        Task::from_c(transform, (input, input_size), (output, output_size))?.run(required(pool, "pool")?)
    })
}

/// Runs a job, and waits for that. It fails as the first failed task did, which stops no other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn papilio_pool_run(pool: Option<&papilio_pool>, job: Option<&papilio_job>) -> papilio_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { required(job, "job")?.run(required(pool, "pool")?) })
}

/// Drops the kept plans, and gives back the memory that is kept for reuse.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_pool_trim(pool: Option<&papilio_pool>) -> papilio_status {
    guard(|| required(pool, "pool").map(|pool| pool.0.trim()))
}

#[unsafe(no_mangle)]
pub extern "C" fn papilio_pool_free(pool: Option<Box<papilio_pool>>) {
    free(pool);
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

/// Returns how the task that was added as number `index`, from 0, ended. With PAPILIO_OK its whole
/// result is in place, and otherwise its input is as it was.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_job_result(job: Option<&papilio_job>, index: usize) -> papilio_status {
    guard(|| required(job, "job")?.result(index)?)
}

#[unsafe(no_mangle)]
pub extern "C" fn papilio_job_free(job: Option<Box<papilio_job>>) {
    free(job);
}
