//! Sums, products, dot products and evaluation.
//!
//! With `m` threads on a column, thread `t` folds the positions `t, t + m, t + 2m, ...`, so that
//! adjacent threads read adjacent elements. Their `m` results are reduced in the same way. For a
//! polynomial the threads run Horner's rule at `s^m`, which leaves a polynomial with the same value
//! at `s`: one product an element, and that by a constant.

mod native;

use bytemuck::{Pod, Zeroable};
use papilio_codegen::Kind;
use papilio_field::Scalar;
use papilio_hal::{Arg, Batch, Buffer, Kernel, RawBatch, RawView, Result, Stream, bail};

use crate::VecOps;
use crate::engine::{Engine, expect_shape};
use crate::fold::Fold;
use crate::placement::{Grid, Placement};

/// A level has about this many groups for each compute unit, if its input is long enough.
const GROUPS: usize = 16;
const MAX_STEPS: usize = 1024;

/// What to make of each column.
#[derive(Clone, Copy)]
pub(crate) enum Reduction<'a> {
    Sum,
    Product,
    Evaluate(&'a Scalar),
    Dot(RawBatch<'a>),
}

impl<T> VecOps<T> {
    /// The sum of each column.
    pub fn sum<'a>(&self, stream: &Stream, input: impl Into<Batch<'a, T>>) -> Result<Buffer<T>>
    where
        T: 'a,
    {
        self.reduce(stream, Reduction::Sum, input.into().raw())
    }

    /// The product of each column.
    pub fn product<'a>(&self, stream: &Stream, input: impl Into<Batch<'a, T>>) -> Result<Buffer<T>>
    where
        T: 'a,
    {
        self.reduce(stream, Reduction::Product, input.into().raw())
    }

    /// The sum of `a[i] * b[i]` for each pair of columns. `b` may hold elements of the base field.
    pub fn dot<'a, B: 'a>(
        &self,
        stream: &Stream,
        a: impl Into<Batch<'a, T>>,
        b: impl Into<Batch<'a, B>>,
    ) -> Result<Buffer<T>>
    where
        T: 'a,
    {
        self.reduce(stream, Reduction::Dot(a.into().raw()), b.into().raw())
    }

    /// The sum of `coefficients[i] * point^i` for each column.
    ///
    /// The coefficients may be elements of the base field, and the point one of the extension.
    pub fn evaluate<'a, B: 'a>(
        &self,
        stream: &Stream,
        coefficients: impl Into<Batch<'a, B>>,
        point: impl Into<Scalar>,
    ) -> Result<Buffer<T>> {
        self.reduce(stream, Reduction::Evaluate(&point.into()), coefficients.into().raw())
    }

    fn reduce(&self, stream: &Stream, reduction: Reduction<'_>, input: RawBatch<'_>) -> Result<Buffer<T>> {
        self.produce(stream, input.count(), |output| self.engine.reduce(stream, reduction, input, output))
    }
}

/// `ReduceJob` in `kernels/reduce.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Job {
    input: Placement,
    weights: Placement,
    output: Placement,
    grid: Grid,
    steps: u64,
    fold: u64,
}

impl Engine {
    pub fn reduce(
        &self,
        stream: &Stream,
        reduction: Reduction<'_>,
        input: RawBatch<'_>,
        output: RawView<'_>,
    ) -> Result<()> {
        let (columns, unused) = (input.count(), Scalar::zero());
        let (mut fold, point, weights) = match reduction {
            Reduction::Sum => (Fold::Sum, &unused, None),
            Reduction::Product => (Fold::Product, &unused, None),
            Reduction::Evaluate(point) => (Fold::Horner, point, None),
            Reduction::Dot(weights) => (Fold::Dot, &unused, Some(weights)),
        };
        self.field.check(point)?;
        let mut kind = self.kind_of(input.view())?;
        self.expect(stream, &[output, weights.map_or(output, |weights| weights.view())])?;
        if matches!(fold, Fold::Sum | Fold::Product) {
            self.expect(stream, &[input.view()])?;
        }
        if let Some(weights) = weights {
            expect_shape("the second input", input, weights.length(), weights.count())?;
        }
        expect_shape("the output", output.into(), columns, 1)?;
        if [Some(input), weights].iter().flatten().any(|batch| batch.overlaps(&output.into())) {
            bail!(Overlap, "the output of a reduction overlaps its input");
        }
        if columns == 0 {
            return Ok(());
        }

        let levels = self.lanes_of_levels(input.length(), columns);
        let scratch = self.scratch(stream, (levels.iter().sum::<usize>() - 1) * columns)?;
        let (mut free, across) = (scratch.raw(), Placement::of(input).is_across(columns));
        let mut input = (input.view(), Placement::of(input));
        let mut weights = weights.map(|weights| (weights.view(), Placement::of(weights)));
        for lanes in levels {
            let grid = Grid::new(lanes, columns, across);
            let results = if lanes == 1 { output } else { free.slice(..lanes * columns)? };
            let (weight_view, weights) = weights.take().unwrap_or((free.slice(..0)?, Placement::default()));
            let job = Job {
                input: input.1,
                weights,
                output: Placement::dense(0, lanes, grid),
                grid,
                steps: input.1.end.div_ceil(grid.lanes),
                fold: fold as u64,
            };
            let kernel = self.reduce_kernel(fold, kind)?;
            let point = self.power_factor(point, if fold == Fold::Horner { lanes } else { 0 });
            let views = [Arg::read(input.0), Arg::read(weight_view), Arg::write(results)];
            let args = [&views[..], &[Arg::value(&job), Arg::bytes(&point)]].concat();
            // SAFETY: each placement lies in its view, and each thread writes one result of its own.
            unsafe { stream.launch(&kernel, grid.groups(&kernel), &args)? };

            if lanes > 1 {
                free = free.slice(results.len()..)?;
            }
            (input, kind) = ((results, job.output), Kind::Extension);
            fold = if fold == Fold::Dot { Fold::Sum } else { fold };
        }
        Ok(())
    }

    /// The threads for each column at each level. The last level has one.
    fn lanes_of_levels(&self, mut length: usize, columns: usize) -> Vec<usize> {
        // Short levels take as long as one thread's chain of steps, plus a launch.
        let fewest_steps = if self.is_native() { 64 } else { self.items_in(256).clamp(8, 32) };
        let mut levels = Vec::new();
        loop {
            let steps = (length * columns).div_ceil(self.threads_of(GROUPS)).clamp(fewest_steps, MAX_STEPS);
            length = length.div_ceil(steps.next_power_of_two()).max(1);
            levels.push(length);
            if length == 1 {
                return levels;
            }
        }
    }

    fn reduce_kernel(&self, fold: Fold, kind: Kind) -> Result<Kernel> {
        let fold = fold.compiled_in(&self.device);
        self.kernel(("vec_reduce", fold, kind == Kind::Base), || {
            let items = if fold.is_some() { self.items_in(64).min(8) } else { 2 };
            let is_base = u8::from(kind == Kind::Base);
            let definitions =
                format!("{}#define ITEMS {items}u\n#define INPUT_IS_BASE {is_base}\n", Fold::definition(fold));
            Ok(self.source(
                "vec_reduce",
                &definitions,
                include_str!("../../kernels/reduce.h"),
                move |rows, group, size| {
                    // SAFETY: it is launched by `reduce`, and nowhere else.
                    unsafe { native::reduce(rows, group, size, kind) }
                },
            ))
        })
    }
}
