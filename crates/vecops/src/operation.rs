//! Operations chosen at run time.

use std::fmt;
use std::str::FromStr;

use papilio_field::Scalar;
use papilio_hal::{Batch, Buffer, Error, Layout, RawBatch, Result, Stream, bail};

use crate::engine::expect_shape;
use crate::reduce::Reduction;
use crate::{Expr, Scan, VecOps, column};

/// Declares the operations, each with its name, its number of inputs and whether it has a scalar.
macro_rules! operations {
    ($($(#[$doc:meta])* $variant:ident = ($name:literal, $inputs:literal, $scalar:literal),)*) => {
        /// An operation on the inputs `a` and `b` and the scalar `s`, for [`VecOps::run`].
        ///
        /// It prints as, and parses from, a name such as `add-scaled`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Operation {
            $($(#[$doc])* $variant,)*
        }

        impl Operation {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            fn signature(self) -> (&'static str, usize, bool) {
                match self {
                    $(Self::$variant => ($name, $inputs, $scalar),)*
                }
            }
        }
    };
}

operations! {
    /// `a[i] + b[i]`.
    Add = ("add", 2, false),
    /// `a[i] - b[i]`.
    Sub = ("sub", 2, false),
    /// `a[i] * b[i]`.
    Mul = ("mul", 2, false),
    /// `a[i] + s`.
    AddScalar = ("add-scalar", 1, true),
    /// `a[i] - s`.
    SubScalar = ("sub-scalar", 1, true),
    /// `a[i] * s`.
    MulScalar = ("mul-scalar", 1, true),
    /// `a[i] + s * b[i]`.
    AddScaled = ("add-scaled", 2, true),
    /// `a[i] - s * b[i]`.
    SubScaled = ("sub-scaled", 2, true),
    /// `a[i] * s^i`.
    DistributePowers = ("distribute-powers", 1, true),
    /// `1 / a[i]`, where a zero stays zero.
    Inverse = ("inverse", 1, false),
    /// `a0, a0 a1, ...`.
    PrefixProduct = ("prefix-product", 1, false),
    /// `a0, a0 + a1, ...`.
    PrefixSum = ("prefix-sum", 1, false),
    /// `1, a0, a0 a1, ...`, as long as the input.
    GrandProduct = ("grand-product", 1, false),
    /// `1, a0, a0 a1, ...`, the total, and zeros up to the next power of two above the length.
    ShiftedGrandProduct = ("shifted-grand-product", 1, false),
    /// The sum of `a[i] * s^i`.
    Evaluate = ("evaluate", 1, true),
    /// The coefficients of `(a(x) - a(s)) / (x - s)`, one fewer than the input's.
    DivideLinear = ("divide-linear", 1, true),
    /// The sum of `a[i]`.
    Sum = ("sum", 1, false),
    /// The product of `a[i]`.
    Product = ("product", 1, false),
    /// The sum of `a[i] * b[i]`.
    Dot = ("dot", 2, false),
}

impl Operation {
    /// Its name, such as `add-scaled`.
    pub fn name(self) -> &'static str {
        self.signature().0
    }

    /// How many vectors it takes: one or two.
    pub fn input_count(self) -> usize {
        self.signature().1
    }

    /// Whether it takes a scalar.
    pub fn takes_scalar(self) -> bool {
        self.signature().2
    }

    /// Whether it turns each column into one value.
    pub fn is_reduction(self) -> bool {
        matches!(self, Self::Evaluate | Self::Sum | Self::Product | Self::Dot)
    }

    /// The length of its result for a column of `length` elements, or `usize::MAX` if that overflows.
    pub fn output_length(self, length: usize) -> usize {
        match self {
            _ if self.is_reduction() => 1,
            Self::DivideLinear => length.saturating_sub(1),
            Self::ShiftedGrandProduct => length.saturating_add(1).checked_next_power_of_two().unwrap_or(usize::MAX),
            _ => length,
        }
    }

    /// Fails with `InvalidArgument` unless it takes this many vectors, and a scalar if there is one.
    #[doc(hidden)]
    pub fn check_arguments(self, input_count: usize, has_scalar: bool) -> Result<()> {
        if input_count != self.input_count() {
            let inputs = if self.input_count() == 1 { "one input" } else { "two inputs" };
            bail!(InvalidArgument, "{self} takes {inputs}, not {input_count}");
        }
        if has_scalar != self.takes_scalar() {
            bail!(InvalidArgument, "{self} {} scalar", if has_scalar { "takes no" } else { "needs a" });
        }
        Ok(())
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Operation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let Some(&operation) = Self::ALL.iter().find(|operation| operation.name() == name) else {
            let names: Vec<_> = Self::ALL.iter().map(|operation| operation.name()).collect();
            let name = format!("{name:.80}");
            bail!(InvalidArgument, "there is no operation {name:?}: choose from {}", names.join(", "));
        };
        Ok(operation)
    }
}

impl<T> VecOps<T> {
    /// Runs an operation into a new, dense buffer in the layout of its first input.
    ///
    /// The inputs are views, references to buffers, or batches. Element-wise operations take one column.
    pub fn run<'a>(
        &self,
        stream: &Stream,
        operation: Operation,
        inputs: &[impl Into<Batch<'a, T>> + Copy],
        scalar: Option<&Scalar>,
    ) -> Result<Buffer<T>>
    where
        T: 'a,
    {
        operation.check_arguments(inputs.len(), scalar.is_some())?;
        let batches: Vec<_> = inputs.iter().map(|&input| input.into().raw()).collect();
        let (layout, length, count) = match batches[0] {
            first if operation.is_reduction() => (Layout::ColumnMajor, first.count(), 1),
            first => (first.layout(), operation.output_length(first.length()), first.count()),
        };
        self.produce(stream, length.saturating_mul(count), |output| {
            self.dispatch(stream, operation, &batches, scalar, RawBatch::dense(output, layout, count)?)
        })
    }

    /// Runs an operation into `output`, whose columns have [`Operation::output_length`].
    ///
    /// Element-wise operations take one column. A reduction's output is a view, with one element
    /// for each column of the input.
    pub fn run_into<'a, 'b>(
        &self,
        stream: &Stream,
        operation: Operation,
        inputs: &[impl Into<Batch<'a, T>> + Copy],
        scalar: Option<&Scalar>,
        output: impl Into<Batch<'b, T>>,
    ) -> Result<()>
    where
        T: 'a + 'b,
    {
        operation.check_arguments(inputs.len(), scalar.is_some())?;
        let batches: Vec<_> = inputs.iter().map(|&input| input.into().raw()).collect();
        self.dispatch(stream, operation, &batches, scalar, output.into().raw())
    }

    /// The arguments have passed [`Operation::check_arguments`].
    fn dispatch(
        &self,
        stream: &Stream,
        operation: Operation,
        inputs: &[RawBatch<'_>],
        scalar: Option<&Scalar>,
        output: RawBatch<'_>,
    ) -> Result<()> {
        let (engine, first, last) = (&self.engine, inputs[0], inputs[inputs.len() - 1]);
        let (a, b, s) = (column(first.view()), column(last.view()), scalar.cloned().unwrap_or_default());
        let scan = |scan| self.scan_raw(stream, &scan, first, None, output).map(drop);
        let reduce = |reduction| {
            expect_vector(operation, output)?;
            engine.reduce(stream, reduction, last, output.view())
        };
        let expr = match operation {
            Operation::Add => a + b,
            Operation::Sub => a - b,
            Operation::Mul => a * b,
            Operation::AddScalar => a + s,
            Operation::SubScalar => a - s,
            Operation::MulScalar => a * s,
            Operation::AddScaled => a + b * s,
            Operation::SubScaled => a - b * s,
            Operation::DistributePowers => a * Expr::powers(1, s),
            Operation::Inverse => return engine.invert(stream, first, output),
            Operation::PrefixProduct => return scan(Scan::PrefixProduct),
            Operation::PrefixSum => return scan(Scan::PrefixSum),
            Operation::GrandProduct => return scan(Scan::GrandProduct),
            Operation::ShiftedGrandProduct => return engine.shifted_grand_product(stream, first, output),
            Operation::DivideLinear => return scan(Scan::DivideLinear(s)),
            Operation::Evaluate => return reduce(Reduction::Evaluate(&s)),
            Operation::Sum => return reduce(Reduction::Sum),
            Operation::Product => return reduce(Reduction::Product),
            Operation::Dot => return reduce(Reduction::Dot(first)),
        };
        [first, last, output].into_iter().try_for_each(|batch| expect_vector(operation, batch))?;
        engine.assign(stream, &expr, output.view())
    }
}

fn expect_vector(operation: Operation, batch: RawBatch<'_>) -> Result<()> {
    expect_shape("a batch", batch, batch.view().len(), 1)
        .map_err(|error| error.context(format_args!("{operation} needs one column of adjacent elements")))
}
