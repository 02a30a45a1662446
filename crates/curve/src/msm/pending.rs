//! The last step of an MSM, on the host: the sum of each window, times its power of two.

use std::fmt;
use std::ops::Range;

use papilio_hal::{Buffer, Result, Stream};
use rayon::prelude::*;

use super::{Shape, tuning};
use crate::engine::pieces;
use crate::{CurveSpec, Point};

/// MSMs that have been queued. [`Bases::queue_msm`](crate::Bases::queue_msm) makes one.
#[must_use = "the results come from `wait`"]
pub struct PendingMsm {
    stream: Stream,
    /// For each set of bases and each column, what has reached the host so far.
    totals: Vec<Vec<Point>>,
    parts: Vec<Part>,
}

/// Sums that a pass leaves on the device.
pub struct Part {
    pub set: usize,
    pub curve: CurveSpec,
    pub first_column: usize,
    pub shape: Shape,
    pub sums: Buffer<u8>,
}

impl PendingMsm {
    pub(super) fn new(stream: &Stream, sets: usize, columns: usize) -> Self {
        Self { stream: stream.clone(), totals: vec![vec![Point::Infinity; columns]; sets], parts: Vec::new() }
    }

    pub(super) fn push(&mut self, part: Part) {
        self.parts.push(part);
    }

    /// Waits for the device, and gives for each set of bases a point for each column of scalars.
    pub fn wait(mut self) -> Result<Vec<Vec<Point>>> {
        self.settle().map(|()| self.totals)
    }

    /// Takes all parts into the totals, which frees their buffers for another pass.
    pub(super) fn settle(&mut self) -> Result<()> {
        let download =
            |part: &Part| self.stream.download(part.sums.slice(..part.shape.sums() * part.curve.sum_bytes())?);
        let sums = self.parts.iter().map(download).collect::<Result<Vec<_>>>()?;
        let shares = self.parts.iter().zip(&sums).flat_map(|(part, sums)| {
            pieces(part.shape.columns, tuning::finish_share(&part.shape)).map(move |columns| (part, sums, columns))
        });
        let shares: Vec<_> = shares.collect();
        let finish = |(part, sums, columns): &(&Part, &Vec<u8>, Range<usize>)| {
            let earlier = &self.totals[part.set][part.first_column..][columns.clone()];
            part.finish(sums, columns.start, earlier)
        };
        // Handing a single share to another thread would only delay it.
        let points: Result<Vec<_>> = if shares.len() > 1 {
            shares.par_iter().map(finish).collect()
        } else {
            shares.iter().map(finish).collect()
        };
        for ((part, _, columns), points) in shares.into_iter().zip(points?) {
            self.totals[part.set][part.first_column..][columns].clone_from_slice(&points);
        }
        self.parts.clear();
        Ok(())
    }
}

impl Part {
    /// The totals of the columns from `first` on, each with what it had `earlier`.
    fn finish(&self, sums: &[u8], first: usize, earlier: &[Point]) -> Result<Vec<Point>> {
        let (each, bits, rows) = (self.curve.sum_bytes(), self.shape.windows.bits, self.shape.column_rows());
        let earlier = earlier.iter().map(|point| self.curve.as_sum(point)).collect::<Result<Vec<_>>>()?;
        let totals = (first..).zip(&earlier).map(|(column, earlier)| {
            let mut terms = vec![(0, &earlier[..])];
            for chunk in sums.chunks(sums.len() / self.shape.chunks) {
                terms.extend((0..).step_by(bits as usize).zip(chunk.chunks(each).skip(column * rows).take(rows)));
            }
            self.curve.total(terms)
        });
        Ok(self.curve.affine(&totals.collect::<Vec<_>>()))
    }
}

impl fmt::Debug for PendingMsm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PendingMsm({} sets on {})", self.totals.len(), self.stream.device())
    }
}
