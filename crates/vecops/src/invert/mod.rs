//! Batch inversion by Montgomery's trick, at three products an element.
//!
//! Each thread multiplies its values together and keeps the product before each. From the inverse
//! of the total it then peels off one inverse after another. The totals are inverted by the same
//! method, until so few are left that each is inverted by itself. A zero takes part as a one.

mod native;
mod real;

use bytemuck::{Pod, Zeroable};
use papilio_hal::{Arg, Batch, Kernel, RawBatch, RawView, Result, Stream};

use crate::VecOps;
use crate::engine::Engine;
use crate::placement::{Grid, Placement};

const FORWARD: u64 = 1;
const BACKWARD: u64 = 2;
const BOTH: u64 = FORWARD | BACKWARD;

/// The values of one thread.
const MAX_STEPS: usize = 32;
/// The host inverts this many at about the price of one.
const NATIVE_INVERSIONS: usize = 8;

impl<T> VecOps<T> {
    /// `1 / input[i]`. A zero stays zero.
    ///
    /// In place it needs scratch memory of at most the input's size, and otherwise a sixteenth of it.
    pub fn inverse<'a>(
        &self,
        stream: &Stream,
        input: impl Into<Batch<'a, T>>,
        output: impl Into<Batch<'a, T>>,
    ) -> Result<()>
    where
        T: 'a,
    {
        self.engine.invert(stream, input.into().raw(), output.into().raw())
    }
}

/// `InvertJob` in `kernels/invert.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Job {
    input: Placement,
    output: Placement,
    prefixes: Placement,
    totals: Placement,
    grid: Grid,
    steps: u64,
    phases: u64,
}

impl Engine {
    pub fn invert(&self, stream: &Stream, input: RawBatch<'_>, output: RawBatch<'_>) -> Result<()> {
        self.expect_pair(stream, input, output)?;
        if input.view().is_empty() {
            return Ok(());
        }
        let kernel = self.invert_kernel()?;
        let in_place = input.overlaps(&output);
        let (jobs, scratch) = self.plan_inversion(input, output, in_place);
        let scratch = self.scratch(stream, scratch)?;

        let launch = |level: usize, phases: u64| {
            let (job, scratch) = (Job { phases, ..jobs[level] }, scratch.raw());
            let views: [RawView<'_>; 3] = match level {
                0 => [input.view(), output.view(), if in_place { scratch } else { output.view() }],
                _ => [scratch; 3],
            };
            let args = [
                Arg::read(views[0]),
                Arg::write(views[1]),
                Arg::write(views[2]),
                Arg::write(scratch),
                Arg::value(&job),
            ];
            // SAFETY: each placement lies in its view, and each of its positions belongs to one thread.
            unsafe { stream.launch(&kernel, job.grid.groups(&kernel), &args) }
        };
        let top = jobs.len() - 1;
        (0..top).try_for_each(|level| launch(level, FORWARD))?;
        launch(top, BOTH)?;
        (0..top).rev().try_for_each(|level| launch(level, BACKWARD))
    }

    /// The job of each level, and the scratch elements that they take.
    fn plan_inversion(&self, input: RawBatch<'_>, output: RawBatch<'_>, mut in_place: bool) -> (Vec<Job>, usize) {
        let real_inversions = if self.is_native() { NATIVE_INVERSIONS } else { self.threads_of(1) };
        let ([mut input, mut output], mut columns) = as_long_columns(input, output);
        let (mut jobs, mut used) = (Vec::new(), 0);
        loop {
            let length = input.end as usize;
            let wanted = (length * columns).div_ceil(real_inversions);
            let lanes = length.div_ceil(wanted.min(MAX_STEPS));
            let grid = Grid::new(lanes, columns, input.is_across(columns));
            let mut take = |length: usize| {
                used += length * columns;
                Placement::dense(used - length * columns, length, grid)
            };
            // A thread's first two prefixes are never stored, which leaves room for the levels above.
            let prefixes = match in_place {
                true => take(length.saturating_sub(2 * lanes)).shifted(2 * grid.lanes),
                false => output,
            };
            let is_top = wanted <= MAX_STEPS;
            let totals = if is_top { Placement::default() } else { take(lanes) };
            jobs.push(Job { input, output, prefixes, totals, grid, steps: length.div_ceil(lanes) as u64, phases: 0 });
            if is_top {
                return (jobs, used);
            }
            input = Placement::dense(totals.origin as usize, lanes * columns, Grid::new(1, 1, false));
            (output, columns, in_place) = (input, 1, true);
        }
    }

    fn invert_kernel(&self) -> Result<Kernel> {
        self.kernel(("vec_invert", None, false), || {
            let (field, capabilities) = (self.field.spec().clone(), self.device.capabilities());
            let definitions = if self.is_native() { String::new() } else { real::source(&field, capabilities)? };
            Ok(self.source(
                "vec_invert",
                &definitions,
                include_str!("../../kernels/invert.h"),
                move |rows, group, size| {
                    // SAFETY: it is launched by `invert`, and nowhere else.
                    unsafe { native::invert(rows, group, size, &field) }
                },
            ))
        })
    }
}

/// Pairs up the same elements in as few columns as possible, since a thread stays in its column.
fn as_long_columns(input: RawBatch<'_>, output: RawBatch<'_>) -> ([Placement; 2], usize) {
    let (length, count) = (input.length(), input.count());
    let is_dense = |batch: RawBatch<'_>| batch.view().len() == length * count;
    if is_dense(input) && is_dense(output) && input.layout() == output.layout() {
        return ([input, output].map(|batch| Placement::of(batch.view().into())), 1);
    }
    let places = [input, output].map(Placement::of);
    if length >= count {
        return (places, count);
    }
    let turned =
        |place: Placement| Placement { step: place.column_step, column_step: place.step, end: count as u64, ..place };
    (places.map(turned), length)
}
