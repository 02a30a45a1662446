//! A whole column in one pass down or up its [tree](super::tree), with neighbouring values in a vector's lanes.
//!
//! It needs no transposition, and so is the fastest way for a column that fits a core's cache.

use papilio_field::host::Lanes;

use super::butterflies::CHUNK_BYTES;
use super::prefetch::Prefetch;
use super::stages::Stages;
use super::tile::reduce_strip;

/// Shorter columns are faster with one in each lane. A chunk then has four vectors, too.
pub(super) const LEAST_LOG_LENGTH: u32 = 7;

/// The contiguous values of a column, before and after.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub from: *const u8,
    pub to: *mut u8,
    /// The prime, if an input may be above it.
    pub reduces_by: Option<u64>,
}

impl Column {
    /// All is read before anything is written.
    ///
    /// # Safety
    /// Both places have as many values as `strip` has lanes, and nothing else uses them meanwhile.
    pub unsafe fn transform<F: Lanes, const IS_INVERSE: bool>(
        self,
        f: F,
        parts: &[F::Vector],
        strip: &mut [F::Vector],
    ) {
        let (stages, next) = (Stages::<F, IS_INVERSE, true> { f, parts }, &mut Prefetch::new(self.from, &[], 0, 0));
        let (vectors, chunk) = (strip.len(), strip.len().min(CHUNK_BYTES / size_of::<F::Vector>()));
        let chunks = vectors / chunk;
        // SAFETY: the caller's promise, and each chunk is copied at its own place in the column.
        unsafe {
            if IS_INVERSE {
                for (number, rows) in strip.chunks_exact_mut(chunk).enumerate() {
                    self.read(f, rows, number * chunk);
                    stages.run_within_vectors(rows, vectors + number * chunk);
                    stages.run(rows, chunks + number, chunk.ilog2(), next);
                }
                stages.run(strip, 1, chunks.ilog2(), next);
                stages.scale(strip);
                self.write(f, strip, 0);
            } else {
                self.read(f, strip, 0);
                stages.run(strip, 1, chunks.ilog2(), next);
                for (number, rows) in strip.chunks_exact_mut(chunk).enumerate() {
                    stages.run(rows, chunks + number, chunk.ilog2(), next);
                    stages.run_within_vectors(rows, vectors + number * chunk);
                    self.write(f, rows, number * chunk);
                }
            }
        }
    }

    /// # Safety
    /// The column has these vectors, from number `first` on.
    #[inline(never)]
    unsafe fn read<F: Lanes>(self, f: F, rows: &mut [F::Vector], first: usize) {
        f.enter(
            #[inline(always)]
            || {
                for (number, row) in (first..).zip(&mut *rows) {
                    // SAFETY: the caller's promise.
                    *row = unsafe { f.load(self.from.add(number * F::LANES * f.width())) };
                }
            },
        );
        self.reduces_by.into_iter().for_each(|modulus| reduce_strip::<F>(rows, modulus));
    }

    /// # Safety
    /// As for [`read`](Self::read).
    #[inline(never)]
    unsafe fn write<F: Lanes>(self, f: F, rows: &[F::Vector], first: usize) {
        f.enter(
            #[inline(always)]
            move || {
                for (number, row) in (first..).zip(rows) {
                    // SAFETY: the caller's promise.
                    unsafe { f.store(*row, self.to.add(number * F::LANES * f.width())) };
                }
            },
        )
    }
}
