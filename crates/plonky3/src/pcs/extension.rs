//! Low-degree extension inside the memory that its result takes.

use papilio::program::RawBatch;
use papilio::{Batch, Buffer, Direction, Layout, Lde, LdeBuilder, Ntt, NttBuilder, Order, Result, Scalar, View};

use super::scheme::{Scheme, Session};

/// The last coefficients to be extended are copied aside, once they are this few bytes or this share of them all.
const ASIDE_BYTES: usize = 1 << 20;
const ASIDE_SHARE: usize = 32;

/// The coset that some evaluations are on, and their order.
#[derive(Clone)]
pub(crate) struct Points {
    pub shift: Scalar,
    pub order: Order,
}

impl Points {
    pub fn of_trace() -> Self {
        Self { shift: Scalar::one(), order: Order::Natural }
    }
}

impl Scheme {
    /// From evaluations to coefficients in columns.
    pub fn interpolation(&self, points: &Points, layout: Layout, [rows, columns]: [usize; 2]) -> NttBuilder<u8> {
        let builder = Ntt::builder(&self.base, rows.ilog2()).direction(Direction::Inverse).shift(&points.shift);
        builder.input_order(points.order).layout(layout).expect_batch(columns, Layout::ColumnMajor)
    }

    /// From those to the coset of `shift`.
    pub fn evaluation(&self, shift: &Scalar, blowup: usize, [rows, columns]: [usize; 2]) -> LdeBuilder<u8> {
        let builder = Lde::builder(&self.base, rows.ilog2()).blowup(blowup).shift(shift);
        let cuts = self.cuts(blowup, [rows, columns]);
        let counts = cuts.windows(2).map(|pair| pair[0] - pair[1]);
        counts.fold(builder.output_order(Order::BitReversed), |all, count| all.expect_batch(count, Layout::ColumnMajor))
    }

    /// From `columns` down to zero. The columns between two cuts are extended to a place above all coefficients that are left.
    fn cuts(&self, blowup: usize, [rows, columns]: [usize; 2]) -> Vec<usize> {
        let aside = (ASIDE_BYTES / (rows * self.base.width())).max(columns.div_ceil(ASIDE_SHARE));
        let next = |&left: &usize| (left > aside && blowup > 1).then(|| left.div_ceil(blowup));
        std::iter::successors(Some(columns), next).chain([0]).collect()
    }

    /// The memory that extending a matrix borrows.
    pub fn extension_bytes(&self, [rows, columns]: [usize; 2]) -> usize {
        let copies = if self.random_columns.is_some() { 3 * columns } else { columns.div_ceil(ASIDE_SHARE) };
        ASIDE_BYTES + rows * copies * self.base.width()
    }
}

impl Session<'_> {
    /// Writes the coefficients of each column to the start of `target`, one column after the other.
    pub fn interpolate(&self, evaluations: RawBatch<'_>, points: &Points, target: View<'_, u8>) -> Result<()> {
        let size @ [rows, columns] = [evaluations.length(), evaluations.count()];
        let plan = self.lease.plan(&self.scheme.interpolation(points, evaluations.layout(), size))?;
        let coefficients = target.slice(..rows * columns)?.columns(columns)?;
        plan.run_into(self.stream, Batch::from_raw(evaluations, &self.scheme.base)?, coefficients)
    }

    /// The same for `f + mask * vanishing`, which has twice the coefficients and the same values on `points`.
    pub fn interpolate_masked(
        &self,
        evaluations: RawBatch<'_>,
        points: &Points,
        mask: Buffer<u8>,
        target: View<'_, u8>,
    ) -> Result<()> {
        let (rows, columns, stream, vec) = (evaluations.length(), evaluations.count(), self.stream, self.ops.base());
        // SAFETY: the next line writes all of it.
        let low = unsafe { self.scratch(rows * columns)? };
        self.interpolate(evaluations, points, low.view())?;
        // The vanishing polynomial is `(x / shift)^rows - 1`.
        let base = &self.scheme.base;
        vec.sub(stream, &low, &mask, &low)?;
        vec.mul_scalar(stream, &mask, base.inverse(&base.pow(&points.shift, rows as u64)), &mask)?;
        [(0, &low), (rows, &mask)].into_iter().try_for_each(|(first, half)| {
            let places = Batch::new(target.slice(first..)?, Layout::ColumnMajor, rows, columns, 2 * rows)?;
            vec.transpose(stream, half.columns(columns)?, places)
        })
    }

    /// Fills `target` with the evaluations, on the coset of `shift`, of the coefficients at its start.
    pub fn evaluate(&self, target: View<'_, u8>, size @ [rows, columns]: [usize; 2], shift: &Scalar) -> Result<()> {
        let (height, stream) = (target.len() / columns, self.stream);
        let plan = self.lease.plan(&self.scheme.evaluation(shift, height / rows, size))?;
        for pair in self.scheme.cuts(height / rows, size).windows(2) {
            let (end, start) = (pair[0], pair[1]);
            let coefficients = target.slice(start * rows..end * rows)?;
            // SAFETY: the next line writes all of it.
            let aside = (start == 0).then(|| unsafe { self.scratch(coefficients.len()) }).transpose()?;
            aside.iter().try_for_each(|aside| stream.copy(coefficients, aside))?;
            let (from, to) =
                (aside.as_ref().map_or(coefficients, Buffer::view), target.slice(start * height..end * height)?);
            plan.run_into(stream, from.columns(end - start)?, to.columns(end - start)?)?;
        }
        Ok(())
    }
}
