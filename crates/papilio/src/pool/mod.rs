//! Work on host slices, streamed through any number of devices.
//!
//! A [`Job`] is a list of *tasks*. Each is planned as *passes* over host memory (`work`), and a pass
//! is cut into *pieces* that fit a device. The `scheduler` hands pieces to a few threads, the
//! *lanes*. A `lane` uploads, computes and downloads one piece at a time on a stream of its own, so
//! several lanes keep the cores, both directions of the bus and the device busy at once.

mod array;
mod attempt;
mod copy;
mod job;
mod lane;
mod member;
mod output;
mod plans;
mod prefault;
mod report;
mod room;
mod scheduler;
mod scratch;
mod task;
mod watch;
mod work;
mod workers;

use std::fmt;
use std::sync::{Arc, OnceLock};

use papilio_field::{Field, Scalar};
use papilio_hal::{Device, Error, Result, bail};
use papilio_ntt::{LdeBuilder, NttBuilder};
use papilio_vecops::Operation;

pub use job::Job;
pub use output::Output;
pub use report::{Outcome, Report};
pub use watch::CancelToken;

use crate::devices;
use member::Member;
use scratch::ScratchCache;

/// Devices that work on host slices together, each taking the next piece as it comes free.
///
/// Data of any size streams through within each device's [memory limit](Device::set_memory_limit).
/// Plans are built at their first use and cached. A pool is cheap to clone, and any number of
/// threads may use it at once, rayon's included.
///
/// ```
/// use papilio::{Lde, Ntt, Order, Pool, fields};
///
/// let (pool, field) = (Pool::auto()?, fields::goldilocks());
/// let mut columns = vec![1; 3 << 10];
/// pool.ntt(&Ntt::builder(&field, 10).output_order(Order::BitReversed), &mut columns)?;
/// assert_eq!(columns[..2], [1024, 0]);
/// let extended = pool.lde(&Lde::builder(&field, 10).blowup(4), &columns)?;
/// assert_eq!(extended, vec![1024; 3 << 12]);
/// # Ok::<(), papilio::Error>(())
/// ```
#[derive(Clone)]
pub struct Pool {
    members: Arc<[Member]>,
    left_out: Arc<[Error]>,
    scratch: Arc<ScratchCache>,
}

impl Pool {
    /// A pool of these devices, of any backends. GPUs get work first, in the order given.
    ///
    /// A device that does not start is [left out](Self::left_out). Having none is an error.
    pub fn new(devices: impl IntoIterator<Item = Device>) -> Result<Self> {
        Self::start(&mut devices.into_iter().map(Ok))
    }

    /// Like [`Pool::new`], for names that [`devices::open`] takes.
    pub fn open<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Result<Self> {
        Self::start(&mut names.into_iter().map(|name| devices::open(name.as_ref())))
    }

    /// The device that `PAPILIO_DEVICE` names, or else every GPU of the best backend, or else the CPU.
    ///
    /// [`left_out`](Self::left_out) says why each better backend was passed over.
    pub fn auto() -> Result<Self> {
        Self::start(&mut devices::auto_with_siblings()?.into_iter())
    }

    /// One [`Pool::auto`] for the whole process, opened at its first use.
    pub fn global() -> Result<&'static Self> {
        static GLOBAL: OnceLock<Result<Pool>> = OnceLock::new();
        GLOBAL.get_or_init(Self::auto).as_ref().map_err(Error::clone)
    }

    fn start(candidates: &mut dyn Iterator<Item = Result<Device>>) -> Result<Self> {
        let (mut members, mut left_out) = (Vec::<Member>::new(), Vec::new());
        for candidate in candidates {
            match candidate.and_then(Member::start) {
                Ok(member) if members.iter().any(|known| known.device == member.device) => {}
                Ok(member) => members.push(member),
                Err(error) => {
                    tracing::warn!("left out of the pool: {error}");
                    left_out.push(error);
                }
            }
        }
        if members.is_empty() {
            let causes: String = left_out.iter().map(|error| format!("; {error}")).collect();
            bail!(Unavailable, "the pool has no working device{causes}");
        }
        Ok(Self { members: members.into(), left_out: left_out.into(), scratch: Arc::default() })
    }

    /// Its devices.
    pub fn devices(&self) -> impl ExactSizeIterator<Item = &Device> {
        self.members.iter().map(|member| &member.device)
    }

    /// Why each device or backend that was left out did not start. These are also logged as warnings.
    pub fn left_out(&self) -> &[Error] {
        &self.left_out
    }

    /// Runs a job, and says what became of each of its tasks. One's failure stops no other.
    pub fn run(&self, job: Job<'_>) -> Report {
        job.run(self)
    }

    /// Transforms `values` in place, as [`Job::ntt`] does. After an error they are untouched.
    pub fn ntt<T>(&self, transform: &NttBuilder<T>, values: &mut [T]) -> Result<()> {
        let mut job = Job::new();
        job.ntt(transform, values)?;
        self.run(job).result()
    }

    /// Extends `input` into a new vector, as [`Job::lde_into`] does.
    pub fn lde<T>(&self, extension: &LdeBuilder<T>, input: &[T]) -> Result<Vec<T>> {
        let (mut output, mut job) = (Vec::new(), Job::new());
        job.lde_into(extension, input, &mut output)?;
        self.run(job).result()?;
        Ok(output)
    }

    /// Runs a vector operation into a new vector, as [`Job::vec_into`] does.
    pub fn vec<T>(
        &self,
        field: &Field<T>,
        operation: Operation,
        inputs: &[&[T]],
        scalar: Option<&Scalar>,
    ) -> Result<Vec<T>> {
        let (mut output, mut job) = (Vec::new(), Job::new());
        job.vec_into(field, operation, inputs, scalar, &mut output)?;
        self.run(job).result()?;
        Ok(output)
    }

    /// Drops the cached plans, and gives back the device, pinned and host memory kept for reuse.
    pub fn trim(&self) {
        self.scratch.clear();
        self.members.iter().for_each(Member::trim);
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pool")?;
        f.debug_list().entries(self.devices()).finish()
    }
}
