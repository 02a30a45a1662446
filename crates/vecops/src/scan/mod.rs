//! Running sums and products, and division by `x - s`, which is a running Horner evaluation.
//!
//! A column is cut into short runs, one for each thread. A first launch folds each run into its
//! total. An exclusive scan of those totals, by the same method, turns them into the value that
//! each run starts from, and a last launch writes the output. That is two products an element, and
//! no group ever waits for another.

mod launch;
mod native;

use papilio_field::Scalar;
use papilio_hal::{Batch, Buffer, RawBatch, RawView, Result, Stream, View};

use crate::VecOps;

/// A scan that [`VecOps::scan`] can take up where an earlier one stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scan {
    /// As [`VecOps::prefix_sum`].
    PrefixSum,
    /// As [`VecOps::prefix_product`].
    PrefixProduct,
    /// As [`VecOps::grand_product`].
    GrandProduct,
    /// As [`VecOps::divide_linear`] with this `s`. It runs from the last coefficient to the first,
    /// so the carry of a piece is the total of the piece after it.
    DivideLinear(Scalar),
}

/// Declares methods that run one [`Scan`] from its start.
macro_rules! scans {
    ($($(#[$doc:meta])* $name:ident($($scalar:ident)?) = $scan:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a>(
            &self,
            stream: &Stream,
            input: impl Into<Batch<'a, T>>,
            $($scalar: impl Into<Scalar>,)?
            output: impl Into<Batch<'a, T>>,
        ) -> Result<Buffer<T>>
        where
            T: 'a,
        {
            self.scan(stream, &$scan, input, None, output)
        }
    )*};
}

impl<T> VecOps<T> {
    scans! {
        /// `a0, a0 + a1, ...` for each column. Returns each column's sum.
        prefix_sum() = Scan::PrefixSum;
        /// `a0, a0 a1, ...` for each column. Returns each column's product.
        prefix_product() = Scan::PrefixProduct;
        /// `1, a0, a0 a1, ...` for each column, as long as the input. Returns each column's product.
        grand_product() = Scan::GrandProduct;
        /// The coefficients of `(a(x) - a(s)) / (x - s)` for each column. Returns each `a(s)`.
        ///
        /// The output is one shorter than the input, or as long, and then ends in a zero.
        divide_linear(s) = Scan::DivideLinear(s.into());
    }

    /// Scans each column as the continuation of an earlier piece, and returns the new totals.
    ///
    /// `carry` has one element for each column: what this call returned for the piece before.
    pub fn scan<'a>(
        &self,
        stream: &Stream,
        scan: &Scan,
        input: impl Into<Batch<'a, T>>,
        carry: Option<View<'a, T>>,
        output: impl Into<Batch<'a, T>>,
    ) -> Result<Buffer<T>>
    where
        T: 'a,
    {
        self.scan_raw(stream, scan, input.into().raw(), carry.map(RawView::from), output.into().raw())
    }

    pub(crate) fn scan_raw(
        &self,
        stream: &Stream,
        scan: &Scan,
        input: RawBatch<'_>,
        carry: Option<RawView<'_>>,
        output: RawBatch<'_>,
    ) -> Result<Buffer<T>> {
        self.produce(stream, input.count(), |totals| self.engine.scan(stream, scan, input, carry, output, totals))
    }

    /// `1, a0, a0 a1, ...`, the total and then zeros, for each column.
    ///
    /// The output's length is the next power of two above the input's. In place, the input is the
    /// start of the output.
    pub fn shifted_grand_product<'a>(
        &self,
        stream: &Stream,
        input: impl Into<Batch<'a, T>>,
        output: impl Into<Batch<'a, T>>,
    ) -> Result<()>
    where
        T: 'a,
    {
        self.engine.shifted_grand_product(stream, input.into().raw(), output.into().raw())
    }
}
