//! The arithmetic of a pass, on a strip: a line in each lane, and a vector for each row.
//!
//! Every line is the same plain transform, so all lanes share its twiddles. What ties the passes
//! together is a geometric progression along each line, made on the spot from its ratio:
//! `(input_shift * root^K)^(2^left)` before the butterflies. With an output shift the mirror image
//! is used, `(output_shift * root^J)^(2^done)` after them, so that either shift is nearly free.

use papilio_field::host::{Lanes, MAX_PENDING_SUMS, MAX_VECTOR_BYTES, progression};
use papilio_field::{Form, Scalar};
use papilio_hal::Result;

use super::pass::{Digit, Line, MAX_DIGIT_BITS, reverse};
use crate::transform::Transform;

const _: () = assert!(MAX_DIGIT_BITS <= MAX_PENDING_SUMS);

/// A power of the root is a product of one table entry for each so many bits of its exponent.
const WINDOW_BITS: u32 = 10;

/// Butterflies finish this much of a strip, which fits the first-level cache, before the next.
const CHUNK_BYTES: usize = 16 << 10;

/// The order in which the rows of a strip are visited.
#[derive(Clone, Copy)]
pub(super) struct RowOrder {
    table: &'static [u16],
    shift: u32,
}

impl RowOrder {
    #[inline(always)]
    pub fn new(bits: u32, is_reversed: bool) -> Self {
        static TABLES: [[u16; 1 << MAX_DIGIT_BITS]; 2] = {
            let (mut tables, mut row) = ([[0; 1 << MAX_DIGIT_BITS]; 2], 0);
            while row < 1 << MAX_DIGIT_BITS {
                (tables[0][row], tables[1][row]) = (row as u16, reverse(row, MAX_DIGIT_BITS) as u16);
                row += 1;
            }
            tables
        };
        let shift = if is_reversed { MAX_DIGIT_BITS - bits } else { 0 };
        Self { table: &TABLES[usize::from(is_reversed)][..1 << bits], shift }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// The row that is visited at `index`.
    #[inline(always)]
    pub fn at(&self, index: usize) -> usize {
        usize::from(self.table[index]) >> self.shift
    }
}

/// The arithmetic and the tables of one transform. All bytes are factors for [`Lanes::mul`].
pub(super) struct Strips<F: Lanes> {
    pub f: F,
    /// Block b of every stage uses entry b: the roots in bit-reversed order.
    twiddles: Vec<F::Constant>,
    /// For each window of an exponent, the powers of the root that it can stand for.
    windows: Vec<Vec<u8>>,
    /// The squares of each shift, unless it is 1.
    input_shifts: Option<Vec<u8>>,
    output_shifts: Option<Vec<u8>>,
    one: Vec<u8>,
    scale: Vec<u8>,
}

impl<F: Lanes> Strips<F> {
    pub fn new(f: F, transform: &Transform) -> Result<Self> {
        let Transform { log_length, ref root, .. } = *transform;
        let field = transform.field.base().with_form(Form::Plain);
        let factor = |value: &Scalar| field.encode(&f.to_factor(&field, value));
        let one = f.to_factor(&field, &Scalar::one());
        let powers = |ratio: &Scalar, bits: u32| progression(&field, &one, ratio, 1 << bits);
        let squares = |shift: &Scalar| {
            let squares = std::iter::successors(Some(shift.clone()), |x| Some(field.mul(x, x)));
            (!shift.is_one()).then(|| squares.take(log_length as usize + 1).flat_map(|x| factor(&x)).collect())
        };

        let line_bits = transform.log_input_length().min(MAX_DIGIT_BITS);
        let bits = line_bits.saturating_sub(1);
        let roots = powers(&transform.root_of_order(line_bits), bits)?;
        let twiddle = |block| f.constant(&roots[reverse(block, bits) * f.width()..][..f.width()]);
        let window = |low: u32| powers(&transform.square_repeatedly(root, low), WINDOW_BITS.min(log_length - low));
        Ok(Self {
            f,
            twiddles: (0..1 << bits).map(twiddle).collect(),
            windows: (0..log_length).step_by(WINDOW_BITS as usize).map(window).collect::<Result<_>>()?,
            input_shifts: squares(&transform.input_shift),
            output_shifts: squares(&transform.output_shift),
            one: field.encode(&one),
            scale: factor(&transform.scale),
        })
    }

    pub fn bytes(&self) -> usize {
        let tables = self.windows.iter().chain(&self.input_shifts).chain(&self.output_shifts);
        size_of_val(&self.twiddles[..]) + tables.map(Vec::len).sum::<usize>()
    }

    /// Transforms `lines`, whose elements `strip` holds in natural order, into bit-reversed order.
    pub fn transform(&self, strip: &mut [F::Vector], digit: Digit, lines: &[Line]) {
        let Digit { done, bits, left } = digit;
        let first = if left == 0 { &self.scale } else { &self.one };
        let [natural, reversed] = [false, true].map(|is_reversed| RowOrder::new(bits, is_reversed));
        let input_shift =
            self.input_shifts.as_ref().map_or(&self.one[..], |squares| self.entry(squares, left as usize));
        if let Some(squares) = &self.output_shifts {
            if self.input_shifts.is_some() {
                self.distribute(strip, natural, &self.one, self.ratio(input_shift, lines, &|_| 0));
            }
            self.butterflies(strip);
            let ratio = self.ratio(self.entry(squares, done as usize), lines, &|line| line.j << done);
            self.distribute(strip, reversed, first, ratio);
        } else {
            if done > 0 || self.input_shifts.is_some() || *first != self.one {
                self.distribute(strip, natural, first, self.ratio(input_shift, lines, &|line| line.k << left));
            }
            self.butterflies(strip);
        }
    }

    #[inline(always)]
    fn entry<'a>(&self, table: &'a [u8], index: usize) -> &'a [u8] {
        &table[index * self.f.width()..][..self.f.width()]
    }

    /// `shift * root^exponent` for each line.
    #[inline(never)]
    fn ratio(&self, shift: &[u8], lines: &[Line], exponent: &dyn Fn(&Line) -> usize) -> F::Vector {
        let f = self.f;
        f.enter(
            #[inline(always)]
            || {
                let (mut ratio, mut bytes) = (f.splat(shift), [0; MAX_VECTOR_BYTES]);
                for (window, low) in self.windows.iter().zip((0..).step_by(WINDOW_BITS as usize)) {
                    for (lane, line) in bytes.chunks_exact_mut(f.width()).zip(lines) {
                        lane.copy_from_slice(self.entry(window, (exponent(line) >> low) % (1 << WINDOW_BITS)));
                    }
                    // SAFETY: no vector is longer than `bytes`.
                    ratio = f.mul(ratio, unsafe { f.load(bytes.as_ptr()) });
                }
                ratio
            },
        )
    }

    /// Multiplies the row at index i of `order` by `first * ratio^i`.
    #[inline(never)]
    fn distribute(&self, strip: &mut [F::Vector], order: RowOrder, first: &[u8], ratio: F::Vector) {
        let f = self.f;
        f.enter(
            #[inline(always)]
            || {
                // Even and odd rows have a running product each, so that neither waits for itself.
                let (mut factor, step) = (f.splat(first), f.mul(ratio, ratio));
                let mut next = f.mul(factor, ratio);
                for index in 0..order.len() {
                    let row = &mut strip[order.at(index)];
                    *row = f.mul(*row, factor);
                    (factor, next) = (next, f.mul(factor, step));
                }
            },
        )
    }

    /// The plain transform, from natural to bit-reversed order. Each block is a polynomial modulo
    /// `x^2m - t^2`, which a stage splits into its remainders modulo `x^m - t` and `x^m + t`.
    #[inline(never)]
    fn butterflies(&self, strip: &mut [F::Vector]) {
        let chunk = strip.len().min(1 << (CHUNK_BYTES / size_of::<F::Vector>()).ilog2());
        self.f.enter(
            #[inline(always)]
            || {
                for start in (0..strip.len()).step_by(chunk) {
                    let mut bits = strip.len().ilog2();
                    while bits > 0 {
                        // Wider values would not fit the registers four at a time.
                        let stages = if F::IS_WORD && bits.is_multiple_of(2) { 2 } else { 1 };
                        // A block longer than a chunk is split when its first chunk comes up.
                        if start.is_multiple_of(1 << bits) {
                            let rows = &mut strip[start..start + chunk.max(1 << bits)];
                            self.split_blocks(rows, start >> bits, bits, stages);
                        }
                        bits -= stages;
                    }
                }
            },
        )
    }

    /// Runs one or two stages on the blocks of 2^`bits` rows in `rows`, which start at number `first`.
    #[inline(always)]
    fn split_blocks(&self, mut rows: &mut [F::Vector], mut first: usize, bits: u32, stages: u32) {
        // The first block's twiddle is 1.
        if first == 0 {
            let block;
            ((block, rows), first) = (rows.split_at_mut(1 << bits), 1);
            match stages {
                2 if F::IS_WORD => self.split_twice(block, None, None, self.twiddles[1]),
                _ => self.split(block, None),
            }
        }
        for number in first..first + (rows.len() >> bits) {
            let block;
            (block, rows) = rows.split_at_mut(1 << bits);
            if F::IS_WORD {
                // With words, a lone stage is the first, and has no other block.
                let [outer, left, right] = [number, 2 * number, 2 * number + 1];
                let twiddles = &self.twiddles[..=right];
                self.split_twice(block, Some(&twiddles[outer]), Some(&twiddles[left]), twiddles[right]);
            } else {
                self.split(block, Some(&self.twiddles[number]));
            }
        }
    }

    #[inline(always)]
    fn split(&self, block: &mut [F::Vector], twiddle: Option<&F::Constant>) {
        let (low, high) = block.split_at_mut(block.len() / 2);
        for (a, b) in low.iter_mut().zip(high) {
            (*a, *b) = butterfly(&self.f, *a, *b, twiddle);
        }
    }

    #[inline(always)]
    fn split_twice(
        &self,
        block: &mut [F::Vector],
        outer: Option<&F::Constant>,
        left: Option<&F::Constant>,
        right: F::Constant,
    ) {
        let (f, outer, left) = (self.f, outer.copied(), left.copied());
        let (quarter, start) = (block.len() / 4, block.as_mut_ptr());
        for row in 0..quarter {
            // SAFETY: the four rows are distinct, and inside the block.
            unsafe {
                let (a, b) = (start.add(row), start.add(row + quarter));
                let (c, d) = (a.add(2 * quarter), b.add(2 * quarter));
                let even = butterfly(&f, *a, *c, outer.as_ref());
                let odd = butterfly(&f, *b, *d, outer.as_ref());
                (*a, *b) = butterfly(&f, even.0, odd.0, left.as_ref());
                (*c, *d) = butterfly(&f, even.1, odd.1, Some(&right));
            }
        }
    }
}

/// `a + twiddle * b` and `a - twiddle * b`, where no twiddle stands for 1.
#[inline(always)]
fn butterfly<F: Lanes>(f: &F, a: F::Vector, b: F::Vector, twiddle: Option<&F::Constant>) -> (F::Vector, F::Vector) {
    let product = match twiddle {
        Some(twiddle) => f.mul_constant(b, twiddle),
        None => f.settle(b),
    };
    (f.add(a, product), f.sub(a, product))
}
