//! The list of tasks that a caller builds, and the borrows of its slices.

use std::fmt;

use papilio_bitslice::BitLayout;
use papilio_field::{Field, Scalar};
use papilio_hal::{AsFormat, Format, Result, bail, host_memory};
use papilio_ntt::{LdeBuilder, NttBuilder};
use papilio_vecops::Operation;
use parking_lot::Mutex;

use super::array::Array;
use super::output::{Output, Place, Unfilled};
use super::task::{Destination, Task, Work};
use super::watch::Watch;
use super::work::{Slicing, Transforms, Vectors};
use super::{CancelToken, Outcome, Pool, Report, scheduler};

/// Tasks on host slices, for [`Pool::run`]. Each may have its own field, length and options.
///
/// A slice for a transform holds any whole number of columns, with no gaps, in the `layout` of its
/// builder. Adding a task checks its options and lengths, and a refused one is not added.
///
/// ```
/// use papilio::{CancelToken, Job, Ntt, Outcome, Pool, fields};
///
/// let (mut short, mut long) = (vec![1; 1 << 4], vec![[2, 0, 0, 0]; 1 << 8]);
/// let token = CancelToken::new();
/// let mut job = Job::new();
/// job.ntt(&Ntt::builder(&fields::babybear(), 4), &mut short)?;
/// job.ntt(&Ntt::builder(&fields::bn254(), 8), &mut long)?;
/// job.cancel_on(&token).on_progress(|done| println!("{:.0}%", 100.0 * done));
///
/// let report = Pool::global()?.run(job);
/// assert_eq!(report.outcomes(), [Outcome::Done, Outcome::Done]);
/// assert_eq!((short[0], long[0][0]), (16, 512));
/// # Ok::<(), papilio::Error>(())
/// ```
#[derive(Default)]
pub struct Job<'a> {
    tasks: Vec<Task>,
    /// For each task whose output is a vector, how to give that its length.
    vectors: Vec<(usize, Box<dyn FnOnce() + Send + 'a>)>,
    conditions: Vec<Box<dyn Fn() -> bool + Send + Sync + 'a>>,
    listener: Option<Box<dyn FnMut(f64) + Send + 'a>>,
    skips_undo: bool,
    /// Of the vectors that it has allocated, none of which is touched before it runs.
    new_bytes: usize,
}

impl<'a> Job<'a> {
    /// A job with no tasks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the transform of each column of `values`, in place.
    ///
    /// So that a failure leaves them untouched, a second host copy of them is kept while the task
    /// runs, unless the job is [without undo](Self::without_undo).
    pub fn ntt<T>(&mut self, transform: &NttBuilder<T>, values: &'a mut [T]) -> Result<&mut Self> {
        let format = transform.field().format();
        let len = format.count(values)?;
        let work = Box::new(Transforms::new(None, transform.transform()?, transform.chosen_layout(), len)?);
        // SAFETY: the job has the only borrow of the values.
        let output = unsafe { Array::new(format, values.as_mut_ptr(), len) };
        self.tasks.push(Task { work, inputs: vec![output.clone()], output, destination: Destination::InPlace });
        Ok(self)
    }

    /// Adds the transform of each column of `input` into `output`.
    pub fn ntt_into<T>(
        &mut self,
        transform: &NttBuilder<T>,
        input: &'a [T],
        output: impl Into<Output<'a, T>>,
    ) -> Result<&mut Self> {
        let format = transform.field().format();
        let work = Transforms::new(None, transform.transform()?, transform.chosen_layout(), format.count(input)?)?;
        self.add(format, &[input], (work.output_len(), output.into()), Box::new(work))
    }

    /// Adds the extension of each column of `input` into `output`.
    pub fn lde_into<T>(
        &mut self,
        extension: &LdeBuilder<T>,
        input: &'a [T],
        output: impl Into<Output<'a, T>>,
    ) -> Result<&mut Self> {
        let (format, (interpolation, transform)) = (extension.field().format(), extension.transforms()?);
        let work = Transforms::new(interpolation, transform, extension.chosen_layout(), format.count(input)?)?;
        self.add(format, &[input], (work.output_len(), output.into()), Box::new(work))
    }

    /// Adds a vector operation on one or two inputs of the same length, with its scalar if it has one.
    pub fn vec_into<T>(
        &mut self,
        field: &Field<T>,
        operation: Operation,
        inputs: &[&'a [T]],
        scalar: Option<&Scalar>,
        output: impl Into<Output<'a, T>>,
    ) -> Result<&mut Self> {
        operation.check_arguments(inputs.len(), scalar.is_some())?;
        scalar.map(|scalar| field.check(scalar)).transpose()?;
        let format = field.format();
        let (length, last) = (format.count(inputs[0])?, format.count(inputs[inputs.len() - 1])?);
        if length != last {
            bail!(InvalidLength, "the inputs of {operation} differ in length: {length} and {last} elements");
        }
        let work = Vectors { field: field.erased(), operation, scalar: scalar.cloned() };
        self.add(format, inputs, (operation.output_length(length), output.into()), Box::new(work))
    }

    /// Adds the packing of whole elements into bit planes.
    pub fn pack_into(
        &mut self,
        layout: &BitLayout,
        elements: &'a [u32],
        packed: impl Into<Output<'a, u32>>,
    ) -> Result<&mut Self> {
        let count = layout.count_unpacked(elements.len())?;
        let output = (layout.packed_len(count)?, packed.into());
        self.add(&Format::plain(), &[elements], output, Box::new(Slicing::pack(layout, count)))
    }

    /// Adds the unpacking of `count` elements. `packed` must be exactly their groups.
    pub fn unpack_into(
        &mut self,
        layout: &BitLayout,
        packed: &'a [u32],
        count: usize,
        elements: impl Into<Output<'a, u32>>,
    ) -> Result<&mut Self> {
        layout.check_unpack()?;
        layout.check_packed_len(count, packed.len())?;
        let output = (layout.unpacked_len(count)?, elements.into());
        self.add(&Format::plain(), &[packed], output, Box::new(Slicing::unpack(layout, count)))
    }

    /// Cancels the job when `token` is cancelled.
    pub fn cancel_on(&mut self, token: &CancelToken) -> &mut Self {
        let token = token.clone();
        self.cancel_when(move || token.is_cancelled())
    }

    /// Cancels the job once `condition` holds. Several threads ask it, every few megabytes. It must
    /// not use any pool.
    pub fn cancel_when(&mut self, condition: impl Fn() -> bool + Send + Sync + 'a) -> &mut Self {
        self.conditions.push(Box::new(condition));
        self
    }

    /// Tells `listener` the share of the job that is done, after each piece and from any thread. The
    /// share never falls, and is 1 only when every task is done. The listener must not use any pool.
    pub fn on_progress(&mut self, listener: impl FnMut(f64) + Send + 'a) -> &mut Self {
        self.listener = Some(Box::new(listener));
        self
    }

    /// Keeps no second host copy of values that are transformed in place. That saves memory and a
    /// little time, but a failure or a cancellation may then leave them [spoiled](Outcome::Spoiled).
    pub fn without_undo(&mut self) -> &mut Self {
        self.skips_undo = true;
        self
    }

    /// Adds a task whose result of `len` elements goes elsewhere than its inputs.
    fn add<T>(
        &mut self,
        format: &Format<T>,
        inputs: &[&'a [T]],
        (len, output): (usize, Output<'a, T>),
        work: Box<dyn Work>,
    ) -> Result<&mut Self> {
        // SAFETY: the job borrows the inputs, and never writes them.
        let input =
            |values: &&[T]| Ok(unsafe { Array::new(format, values.as_ptr().cast_mut(), format.count(values)?) });
        let inputs = inputs.iter().map(input).collect::<Result<_>>()?;
        let (start, destination) = match output.0 {
            Place::Slice(slice) => match format.count(slice)? {
                room if room == len => (slice.as_mut_ptr(), Destination::Slice),
                room => bail!(InvalidLength, "the output has {room} elements, but the result has {len}"),
            },
            Place::Vector(vector) => {
                let values = len.saturating_mul(format.values_per_element());
                let is_new = vector.capacity() < values;
                if is_new {
                    *vector = self.allocate(values)?;
                }
                vector.clear();
                let (start, vector) = (vector.as_mut_ptr(), Unfilled(vector));
                // SAFETY: this is called only if the task is done.
                self.vectors.push((self.tasks.len(), Box::new(move || unsafe { vector.filled(values) })));
                (start, Destination::Vector { is_new })
            }
        };
        // SAFETY: the job has the only borrow of room for `len` elements.
        self.tasks.push(Task { work, inputs, output: unsafe { Array::new(format, start, len) }, destination });
        Ok(self)
    }

    fn allocate<T>(&mut self, len: usize) -> Result<Vec<T>> {
        let bytes = self.new_bytes.saturating_add(len.saturating_mul(size_of::<T>()));
        if bytes > host_memory::total_bytes() {
            bail!(OutOfMemory, "out of host memory for results of {bytes} bytes");
        }
        let vector = host_memory::vec_with_capacity(len)?;
        self.new_bytes = bytes;
        Ok(vector)
    }

    pub(super) fn run(self, pool: &Pool) -> Report {
        let Self { tasks, vectors, conditions, listener, skips_undo, .. } = self;
        let progress = listener.map(|listener| Mutex::new((listener, 0.0f64)));
        let is_cancelled = || conditions.iter().any(|holds| holds());
        let advance = |share: f64| {
            let Some(progress) = &progress else { return };
            let (listener, done) = &mut *progress.lock();
            // Neither rounding nor work left for the host may let it announce the end.
            *done = (*done + share).min(1f64.next_down());
            listener(*done);
        };
        let watch = Watch::new(&is_cancelled, &advance);
        let report = scheduler::run(pool, &tasks, &watch, !skips_undo);
        let done = vectors.into_iter().filter(|&(task, _)| report.outcomes[task] == Outcome::Done);
        done.for_each(|(_, set_length)| set_length());
        watch.resume_panic();
        if let (Some(progress), Ok(())) = (progress, report.result()) {
            progress.into_inner().0(1.0);
        }
        report
    }
}

impl fmt::Debug for Job<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job({} tasks)", self.tasks.len())
    }
}
