//! Checks every output of a transform of any size, in linear time and constant memory.
//!
//! If `X[k] = sum of x[j] (c w^k)^j` for `k` below `N`, the order of `w`, then for any `z`
//!
//! ```text
//! sum of X[k] z^k  =  (z^N - 1) * sum of x[j] c^j / (z w^j - 1)
//! ```
//!
//! by the geometric series. Each side is a fingerprint of one array, and columns are added up with
//! the powers of a second number `y`. With `z` and `y` random, one wrong value always shows, and
//! several cancel with a chance of about `1 / p`.

use num_bigint::BigUint;
use papilio::{Basis, Layout, Order};
use rayon::prelude::*;

use super::case::Case;
use super::position_to_index;
use crate::data::Rng;
use crate::modular::{Limbs, Modular};
use crate::{Failure, Outcome};

/// One thread takes about this many values at a time.
const BLOCK_VALUES: usize = 1 << 13;

/// The random point at which both sides of one case are compared.
pub struct Probe<'a> {
    case: &'a Case,
    y: BigUint,
    z: BigUint,
    /// z^N - 1.
    vanishing: BigUint,
}

impl<'a> Probe<'a> {
    pub fn new(case: &'a Case, rng: &mut Rng) -> Outcome<Self> {
        let modulus = case.field.big_modulus();
        let mut nonzero = || rng.integer_below(&(modulus - 1_u32)) + 1_u32;
        let points = BigUint::from(1_u32) << case.log_points();
        let found = (0..100).find_map(|_| {
            let (y, z) = (nonzero(), nonzero());
            let vanishing = z.modpow(&points, modulus) - 1_u32;
            (vanishing != BigUint::ZERO).then_some(Self { case, y, z, vanishing })
        });
        found.ok_or_else(|| Failure::Skipped("the field has no point outside the domain".into()))
    }

    /// The fingerprint of no values yet, for a dense batch of the given side.
    pub fn side(&self, basis: Basis, layout: Layout, order: Order) -> Fingerprint<'_> {
        let case = self.case;
        let log_length = if basis == Basis::Coefficients { case.log_n } else { case.log_points() };
        let lanes = case.field.degree() * if layout == Layout::RowMajor { case.count } else { 1 };
        let log_block = (BLOCK_VALUES / lanes.max(1)).max(1).ilog2().min(log_length);
        let sum = BigUint::ZERO;
        Fingerprint { probe: self, basis, order, log_length, lanes, log_block, blocks_seen: 0, sum }
    }
}

/// Memory is seen as runs of 2^`log_length` rows, and a row as `lanes` base-field values.
pub struct Fingerprint<'a> {
    probe: &'a Probe<'a>,
    basis: Basis,
    order: Order,
    log_length: u32,
    lanes: usize,
    /// The rows in a block.
    log_block: u32,
    blocks_seen: usize,
    sum: BigUint,
}

impl Fingerprint<'_> {
    /// `absorb` takes multiples of this many elements.
    pub fn granule(&self) -> usize {
        (self.lanes << self.log_block) / self.probe.case.field.degree()
    }

    /// Takes in the next part of the batch, and fails if a value there is not reduced.
    pub fn absorb(&mut self, bytes: &[u8]) -> Outcome {
        let field = &self.probe.case.field;
        let part = match field.width() {
            ..=8 => self.sum_of::<1>(bytes),
            9..=32 => self.sum_of::<4>(bytes),
            _ => self.sum_of::<12>(bytes),
        };
        self.sum += part.ok_or_else(|| Failure::Failed("a value is not reduced".into()))?;
        self.blocks_seen += bytes.len() / (self.granule() * field.element_bytes());
        Ok(())
    }

    pub fn finish(self) -> BigUint {
        let modulus = self.probe.case.field.big_modulus();
        match self.basis {
            Basis::Coefficients => self.sum * &self.probe.vanishing % modulus,
            _ => self.sum % modulus,
        }
    }

    /// Values are used as they are stored: a constant factor is the same on both sides.
    fn sum_of<const N: usize>(&self, bytes: &[u8]) -> Option<BigUint> {
        let Probe { case, y, z, .. } = self.probe;
        let (modulus, width) = (case.field.big_modulus(), case.field.width());
        let field = Modular::<N>::new(modulus);
        let is_coefficients = self.basis == Basis::Coefficients;
        let (root, shift) = (case.root_value(), case.shift_value());
        let y = field.enter(y);
        let ratio = field.enter(if is_coefficients { &shift } else { z });
        let weights = self.powers_in_block(&field, ratio);
        let poles = self.powers_in_block(&field, field.enter(&root));
        let root_inverse = field.enter(&root.modinv(modulus)?);
        let z_inverse = field.enter(&z.modinv(modulus)?);

        let sum_block = |(block, bytes): (usize, &[u8])| {
            let first_row = (self.blocks_seen + block) << self.log_block;
            let (run, position) = (first_row >> self.log_length, first_row % (1 << self.log_length));
            // In either order, a row's index is its block's first plus one that depends only on
            // its place in the block.
            let first = position_to_index(position, self.log_length, self.order);
            let mut scale = field.product(field.pow(ratio, first), field.pow(y, run * self.lanes));
            // z w^j - 1 is (pole - offset) / offset.
            let offset = field.product(z_inverse, field.pow(root_inverse, first));
            let minus_offset = field.negate(offset);

            let (mut numerator, mut denominator, mut reduced) = ([0; N], field.one, true);
            for (place, &weight) in weights.iter().enumerate() {
                let mut row = [0; N];
                for lane in (0..self.lanes).rev() {
                    let value = Modular::load(&bytes[(place * self.lanes + lane) * width..][..width]);
                    reduced &= field.is_reduced(value);
                    row = if self.lanes > 1 { field.add(field.mul(row, y), value) } else { value };
                }
                let mut term = field.mul(row, weight);
                if is_coefficients {
                    let divisor = field.add(poles[place], minus_offset);
                    term = field.mul(term, denominator);
                    numerator = field.mul(numerator, divisor);
                    denominator = field.mul(denominator, divisor);
                }
                numerator = field.add(numerator, term);
            }
            if is_coefficients {
                scale = field.product(scale, offset);
            }
            reduced.then(|| (field.product(numerator, scale), denominator))
        };
        let blocks = bytes.par_chunks((self.lanes * width) << self.log_block).enumerate();
        let fractions: Option<Vec<_>> = blocks.map(sum_block).collect();
        let (numerator, denominator) = fractions?.into_iter().fold(([0; N], field.one), |a, b| {
            let numerator = field.add(field.product(a.0, b.1), field.product(b.0, a.1));
            (numerator, field.product(a.1, b.1))
        });
        Some(Modular::stored(numerator) * Modular::stored(denominator).modinv(modulus)?)
    }

    /// `base` to the index of each row of the first block.
    fn powers_in_block<const N: usize>(&self, field: &Modular<N>, base: Limbs<N>) -> Vec<Limbs<N>> {
        let mut powers = vec![field.one];
        for bit in 0..self.log_block {
            let factor = field.pow(base, position_to_index(1 << bit, self.log_length, self.order));
            for place in 0..1 << bit {
                powers.push(field.product(powers[place], factor));
            }
        }
        powers
    }
}
