//! The butterflies of a [tree](super::tree) on a strip. In an inverse, every value is settled between stages.

use std::mem::MaybeUninit;

use papilio_field::host::Lanes;

use super::prefetch::Prefetch;

/// The prepared parts of a factor in each lane.
type Twiddle<F> = [<F as Lanes>::Vector; 2];
/// Two butterflies go together, as each step of one waits for the step before.
type Two<F> = [<F as Lanes>::Vector; 2];

/// `parts` are prepared vectors of factors. A vector has one node of each lane's tree or, where the lanes are all of
/// one column, consecutive nodes of its tree.
#[derive(Clone, Copy)]
pub(super) struct Stages<'a, F: Lanes, const IS_INVERSE: bool, const IS_COLUMN: bool> {
    pub f: F,
    pub parts: &'a [F::Vector],
}

impl<F: Lanes, const IS_INVERSE: bool, const IS_COLUMN: bool> Stages<'_, F, IS_INVERSE, IS_COLUMN> {
    /// The `count` stages from node `root` down. They go in twos, and an odd one is the root's.
    #[inline(never)]
    pub fn run(self, strip: &mut [F::Vector], root: usize, count: u32, next: &mut Prefetch) {
        self.f.enter(
            #[inline(always)]
            move || {
                let (bits, half) = (strip.len().ilog2(), strip.len() / 2);
                for step in 0..count.div_ceil(2) {
                    let depth = 2 * if IS_INVERSE { count.div_ceil(2) - 1 - step } else { step };
                    let Some(depth) = depth.checked_sub(count % 2) else {
                        // With two rows, both butterflies are the same.
                        let (twiddles, apart) = ([self.twiddle::<1>(root); 2], half / 2);
                        for row in 0..half - apart {
                            let [a, b, c, d] = [row, row + apart, row + half, row + half + apart];
                            [[strip[a], strip[b]], [strip[c], strip[d]]] =
                                self.butterflies([strip[a], strip[b]], [strip[c], strip[d]], &twiddles);
                        }
                        continue;
                    };
                    for (node, block) in (root << depth..).zip(strip.chunks_exact_mut(1 << (bits - depth))) {
                        self.two_stages(block, node, next);
                    }
                }
            },
        )
    }

    /// Multiplies the first half of the strip by node 0. The other half has had its scale from node 1.
    #[inline(never)]
    pub fn scale(self, strip: &mut [F::Vector]) {
        self.f.enter(
            #[inline(always)]
            move || {
                let (scale, half) = (self.twiddle::<1>(0), strip.len() / 2);
                for row in &mut strip[..half] {
                    *row = self.f.mul_prepared(*row, &scale);
                }
            },
        )
    }

    /// The stages of a column between the lanes of a vector. The strip's first vector is the block of node `first`.
    #[inline(never)]
    pub fn run_within_vectors(self, strip: &mut [F::Vector], first: usize) {
        self.f.enter(
            #[inline(always)]
            move || {
                for (node, [a, b, c, d]) in (first..).step_by(4).zip(strip.as_chunks_mut().0) {
                    let mut rows = [[*a, *c], [*b, *d]];
                    if IS_INVERSE {
                        rows = self.shuffled(rows);
                        rows = self.within_vectors::<16>(rows, node);
                        rows = self.within_vectors::<8>(rows, node);
                        rows = self.within_vectors::<4>(rows, node);
                        rows = self.within_vectors::<2>(rows, node);
                    } else {
                        rows = self.within_vectors::<2>(rows, node);
                        rows = self.within_vectors::<4>(rows, node);
                        rows = self.within_vectors::<8>(rows, node);
                        rows = self.within_vectors::<16>(rows, node);
                        rows = self.shuffled(rows);
                    }
                    [[*a, *c], [*b, *d]] = rows;
                }
            },
        )
    }

    /// The stage at which two vectors hold `BLOCKS` blocks. After a zip, each lane holds the two values of one
    /// butterfly, and the lanes take the blocks in turn. A last zip restores the order.
    #[inline(always)]
    fn within_vectors<const BLOCKS: usize>(&self, rows: [Two<F>; 2], node: usize) -> [Two<F>; 2] {
        if BLOCKS > F::LANES {
            return rows;
        }
        let twiddles = [self.twiddle::<BLOCKS>(node * BLOCKS / 2), self.twiddle::<BLOCKS>((node + 2) * BLOCKS / 2)];
        let [a, b] = if IS_INVERSE { rows } else { self.shuffled(rows) };
        let rows = self.butterflies(a, b, &twiddles);
        if IS_INVERSE { self.shuffled(rows) } else { rows }
    }

    #[inline(always)]
    fn shuffled(&self, [a, b]: [Two<F>; 2]) -> [Two<F>; 2] {
        let [x, y] = match IS_INVERSE {
            true => [self.f.unzip(a[0], b[0]), self.f.unzip(a[1], b[1])],
            false => [self.f.zip(a[0], b[0]), self.f.zip(a[1], b[1])],
        };
        [[x[0], y[0]], [x[1], y[1]]]
    }

    /// In a column, the lanes take the `COUNT` nodes from this one on in turn.
    #[inline(always)]
    fn twiddle<const COUNT: usize>(&self, node: usize) -> Twiddle<F> {
        let (vector, lane) = if IS_COLUMN { (node / F::LANES, node % F::LANES) } else { (node, 0) };
        let parts = &self.parts[vector * F::PREPARED_PARTS..][..F::PREPARED_PARTS];
        let (first, last) = (&parts[0], &parts[F::PREPARED_PARTS - 1]);
        if IS_COLUMN { [repeated::<F, COUNT>(first, lane), repeated::<F, COUNT>(last, lane)] } else { [*first, *last] }
    }

    #[inline(always)]
    fn two_stages(&self, block: &mut [F::Vector], node: usize, next: &mut Prefetch) {
        let outer = [self.twiddle::<1>(node); 2];
        let inner = [self.twiddle::<1>(2 * node), self.twiddle::<1>(2 * node + 1)];
        let (quarter, start) = (block.len() / 4, block.as_mut_ptr());
        for row in 0..quarter {
            // SAFETY: the four rows are distinct, and inside the block.
            unsafe {
                let (a, b) = (start.add(row), start.add(row + quarter));
                let (c, d) = (a.add(2 * quarter), b.add(2 * quarter));
                if IS_INVERSE {
                    let [even, odd] = self.butterflies([*a, *c], [*b, *d], &inner);
                    [[*a, *b], [*c, *d]] = self.butterflies([even[0], odd[0]], [even[1], odd[1]], &outer);
                } else {
                    let [low, high] = self.butterflies([*a, *b], [*c, *d], &outer);
                    [[*a, *c], [*b, *d]] = self.butterflies([low[0], high[0]], [low[1], high[1]], &inner);
                }
            }
            if !IS_COLUMN {
                next.advance();
            }
        }
    }

    /// The sums of two butterflies, and their differences.
    #[inline(always)]
    fn butterflies(&self, a: Two<F>, b: Two<F>, [x, y]: &[Twiddle<F>; 2]) -> [Two<F>; 2] {
        let f = self.f;
        if IS_INVERSE {
            let [first, second] = [f.add_and_sub(a[0], b[0]), f.add_and_sub(a[1], b[1])];
            [[f.settle(first[0]), f.settle(second[0])], f.mul_prepared_twice([first[1], second[1]], [x, y])]
        } else {
            let b = f.mul_prepared_twice(b, [x, y]);
            [[f.add(a[0], b[0]), f.add(a[1], b[1])], [f.sub(a[0], b[0]), f.sub(a[1], b[1])]]
        }
    }
}

/// The aligned run of `COUNT` lanes that `lane` is in, again and again. It compiles to one load.
#[inline(always)]
fn repeated<F: Lanes, const COUNT: usize>(vector: &F::Vector, lane: usize) -> F::Vector {
    assert!(F::IS_WORD && F::LANES.is_multiple_of(COUNT) && lane < F::LANES);
    #[inline(always)]
    unsafe fn repeat<Word: Copy, V, const COUNT: usize>(vector: &V, run: usize) -> V {
        let mut result = MaybeUninit::<V>::uninit();
        // SAFETY: the caller's promise that a vector is whole runs of words, of which this is one.
        unsafe {
            let words = std::ptr::from_ref(vector).cast::<[Word; COUNT]>().add(run).read();
            for lane in 0..size_of::<V>() / size_of::<Word>() {
                result.as_mut_ptr().cast::<Word>().add(lane).write(words[lane % COUNT]);
            }
            result.assume_init()
        }
    }
    // SAFETY: modulo a word, a vector is its values' words, which are of one of these sizes.
    unsafe {
        match size_of::<F::Vector>() / F::LANES {
            4 => repeat::<u32, _, COUNT>(vector, lane / COUNT),
            _ => repeat::<u64, _, COUNT>(vector, lane / COUNT),
        }
    }
}
