//! The plain transform of one strip, from natural to bit-reversed order.
//!
//! Each block of rows is a polynomial modulo `x^2m - t^2`, which a stage splits into its remainders
//! modulo `x^m - t` and `x^m + t`. Block b of every stage has the same twiddle t, and the first has 1.

use papilio_field::host::Lanes;

use super::prefetch::Prefetch;

/// This much of a strip, which fits the first-level cache, is finished before the next.
pub(super) const CHUNK_BYTES: usize = 16 << 10;

#[inline(never)]
pub(super) fn butterflies<F: Lanes>(f: F, twiddles: &[F::Constant], strip: &mut [F::Vector], next: &mut Prefetch) {
    let chunk = strip.len().min(1 << (CHUNK_BYTES / size_of::<F::Vector>()).ilog2());
    f.enter(
        #[inline(always)]
        move || {
            let mut stages = Stages { f, twiddles, next };
            for start in (0..strip.len()).step_by(chunk) {
                let mut bits = strip.len().ilog2();
                while bits > 0 {
                    // Values wider than a word would not fit the registers four at a time.
                    let count = if F::IS_WORD && bits.is_multiple_of(2) { 2 } else { 1 };
                    // A block longer than a chunk is split when its first chunk comes up.
                    if start.is_multiple_of(1 << bits) {
                        let rows = &mut strip[start..start + chunk.max(1 << bits)];
                        stages.split_blocks(rows, start >> bits, bits, count);
                    }
                    bits -= count;
                }
            }
        },
    )
}

/// In its methods, no twiddle stands for 1.
struct Stages<'a, F: Lanes> {
    f: F,
    twiddles: &'a [F::Constant],
    next: &'a mut Prefetch,
}

impl<F: Lanes> Stages<'_, F> {
    /// Runs one or two stages on the blocks of 2^`bits` rows in `rows`, which start at number `first`.
    #[inline(always)]
    fn split_blocks(&mut self, mut rows: &mut [F::Vector], mut first: usize, bits: u32, stages: u32) {
        let twiddles = self.twiddles;
        if first == 0 {
            let block;
            ((block, rows), first) = (rows.split_at_mut(1 << bits), 1);
            match stages {
                2 if F::IS_WORD => self.split_twice(block, None, None, &twiddles[1]),
                _ => self.split(block, None),
            }
        }
        for number in first..first + (rows.len() >> bits) {
            let block;
            (block, rows) = rows.split_at_mut(1 << bits);
            if F::IS_WORD {
                // With words, a lone stage is the first, and has no other block.
                let [left, right] = &twiddles.as_chunks().0[number];
                self.split_twice(block, Some(&twiddles[number]), Some(left), right);
            } else {
                self.split(block, Some(&twiddles[number]));
            }
        }
    }

    #[inline(always)]
    fn split(&mut self, block: &mut [F::Vector], twiddle: Option<&F::Constant>) {
        let (low, high) = block.split_at_mut(block.len() / 2);
        for (a, b) in low.iter_mut().zip(high) {
            (*a, *b) = self.butterfly(*a, *b, twiddle);
            self.next.advance();
        }
    }

    #[inline(always)]
    fn split_twice(
        &mut self,
        block: &mut [F::Vector],
        outer: Option<&F::Constant>,
        left: Option<&F::Constant>,
        right: &F::Constant,
    ) {
        let (quarter, start) = (block.len() / 4, block.as_mut_ptr());
        for row in 0..quarter {
            // SAFETY: the four rows are distinct, and inside the block.
            unsafe {
                let (a, b) = (start.add(row), start.add(row + quarter));
                let (c, d) = (a.add(2 * quarter), b.add(2 * quarter));
                let even = self.butterfly(*a, *c, outer);
                let odd = self.butterfly(*b, *d, outer);
                (*a, *b) = self.butterfly(even.0, odd.0, left);
                (*c, *d) = self.butterfly(even.1, odd.1, Some(right));
            }
            self.next.advance();
        }
    }

    /// `a + twiddle * b` and `a - twiddle * b`.
    #[inline(always)]
    fn butterfly(&self, a: F::Vector, b: F::Vector, twiddle: Option<&F::Constant>) -> (F::Vector, F::Vector) {
        let product = match twiddle {
            Some(twiddle) => self.f.mul_constant(b, twiddle),
            None => self.f.settle(b),
        };
        (self.f.add(a, product), self.f.sub(a, product))
    }
}
