//! Fills buckets from sorted entries, and reduces each row to one sum.

use papilio_hal::{Arg, Buffer, RawView, Result, Stream};

use super::sort::Sorted;
use super::{Shape, tuning};
use crate::engine::{Engine, scaled};
use crate::host;
use crate::source::KernelName;

/// The steps of `kernels/add.h`.
const JOIN: usize = 0;
const HALVE: usize = 1;
const WEIGH: usize = 2;
const GATHER: usize = 3;

/// One set's part of a pass.
pub struct Buckets<'a> {
    pub engine: &'a Engine,
    pub stream: &'a Stream,
    pub shape: &'a Shape,
    pub buckets: &'a Buffer<u8>,
    pub sums: &'a Buffer<u8>,
}

impl Buckets<'_> {
    /// Adds each entry's point to its bucket, which an earlier pass has used if it `adds_on`.
    ///
    /// # Safety
    /// The entries and the points are those of the shape, and the buffers are large enough for it.
    pub unsafe fn fill(
        &self,
        sorted: &Sorted<'_>,
        points: RawView<'_>,
        pieces: &Buffer<u8>,
        adds_on: bool,
    ) -> Result<()> {
        let Self { engine, stream, shape, buckets, .. } = *self;
        let each = engine.curve.sum_bytes();
        if !adds_on {
            stream.zero(buckets.slice(..shape.buckets() * each)?)?;
        }
        let threads = tuning::segment_threads(engine, shape.entries());
        assert!(threads * each <= pieces.len());
        let segments = [shape.buckets(), threads, tuning::wave(engine), adds_on.into()].map(|number| number as u32);
        let views = [Arg::read(sorted.entries), Arg::read(sorted.starts), Arg::write(buckets), Arg::write(pieces)];
        let args = [&views[..], &[Arg::read(points), Arg::value(&segments)]].concat();
        // SAFETY: the caller's promise. A thread has its own piece, and the buckets that start in its segment.
        unsafe { engine.launch(stream, KernelName::Segments, threads, &args)? };

        let most_pieces = threads.min(shape.row_length() / tuning::LEAST_SEGMENT + 2);
        for span in (0..).map(|level| 1 << level).take_while(|&span| span < most_pieces) {
            // SAFETY: the runs of one level lie apart.
            unsafe { self.add(views, segments, [JOIN, threads.div_ceil(span), span, 1])? };
        }
        Ok(())
    }

    /// Writes the sum of each row.
    ///
    /// # Safety
    /// The buckets have been filled, and there is room for the shape's sums.
    pub unsafe fn reduce(&self) -> Result<()> {
        let (rows, windows, unused) = (self.shape.rows(), self.shape.windows, Arg::read(self.sums));
        let (views, bits) = ([unused, unused, Arg::write(self.buckets), Arg::write(self.sums)], windows.bits as usize);
        // SAFETY: the caller's promise. The blocks of a row lie apart, and a thread has its own place in one.
        unsafe {
            for (blocks, span) in (1..bits).map(|blocks| (blocks, windows.buckets() >> blocks)) {
                self.add(views, [0; 4], [HALVE, rows * blocks * span, span, blocks])?;
            }
            let mut left = bits - 1;
            while left > 1 {
                let (span, blocks) = (left.div_ceil(2), left / 2);
                self.add(views, [0; 4], [WEIGH, rows * blocks, span, blocks])?;
                left = span;
            }
            self.add(views, [0; 4], [GATHER, rows, 1, 1])
        }
    }

    /// # Safety
    /// These are the arguments of `kernels/add.h`.
    unsafe fn add(
        &self,
        views: [Arg<'_>; 4],
        segments: [u32; 4],
        [step, count, span, blocks]: [usize; 4],
    ) -> Result<()> {
        let (mut job, own) = ([0; 10], [step, count, span, blocks, self.shape.windows.buckets()]);
        job[..4].copy_from_slice(&segments);
        job[4..9].copy_from_slice(&own.map(|number| number as u32));
        let [entries, starts, buckets, others] = views;
        // SAFETY: the caller's promise.
        unsafe {
            self.engine.launch(
                self.stream,
                KernelName::Add,
                count,
                &[entries, starts, buckets, others, Arg::value(&job)],
            )
        }
    }

    /// On the CPU, goes from the digits to the sums at once.
    ///
    /// # Safety
    /// The digits are those of the shape, and have been written.
    pub unsafe fn sum_natively(&self, digits: RawView<'_>, points: RawView<'_>) -> Result<()> {
        let (shape, rows, curve) = (*self.shape, self.shape.rows(), self.engine.curve.clone());
        let each = tuning::native_task_rows(shape.windows, rows, shape.chunks);
        let args = [Arg::read(points), Arg::read(digits), Arg::write(self.sums)];
        // SAFETY: the caller's promise, and each task has the sums of its own chunk of its own rows.
        unsafe {
            self.engine.run_native(
                self.stream,
                [rows.div_ceil(each) * shape.chunks, 1],
                &args,
                move |host, group, task| {
                    let (chunk, first) = (task.start % shape.chunks, task.start / shape.chunks * each);
                    let (own, range) = (
                        first..rows.min(first + each),
                        chunk * shape.length / shape.chunks..(chunk + 1) * shape.length / shape.chunks,
                    );
                    let sums = scaled(&(chunk * rows + own.start..chunk * rows + own.end), curve.sum_bytes());
                    host::buckets::sum_rows(
                        host,
                        &curve,
                        &shape,
                        group.slice(0),
                        group.slice(1),
                        [own, range],
                        group.slice_mut(2, sums),
                    )
                },
            )
        }
    }
}
