//! Host arithmetic on rows of elements, held as bytes.

use papilio_field::host::{Op, Slices};
use papilio_field::{FieldSpec, Scalar};

use super::copy_element;
use crate::engine::Domain;
use crate::fold::Fold;

#[derive(Clone)]
pub struct Rows {
    whole: Slices,
    base: Slices,
    zero: Vec<u8>,
    one: Vec<u8>,
    /// The modulus, where stored values may exceed it.
    loose_modulus: Option<u64>,
}

impl Rows {
    pub fn new(field: &FieldSpec) -> Self {
        let whole = Slices::new(field);
        Self {
            base: if field.degree() == 1 { whole.clone() } else { Slices::new(&field.base()) },
            whole,
            zero: field.encode(&Scalar::zero()),
            one: field.encode(&Scalar::one()),
            loose_modulus: field.modulus().to_u64().filter(|_| field.accepts_unreduced()),
        }
    }

    pub fn slices(&self, domain: Domain) -> &Slices {
        match domain {
            Domain::Whole => &self.whole,
            Domain::Base => &self.base,
        }
    }

    /// The size of an element.
    pub fn bytes(&self) -> usize {
        self.one.len()
    }

    pub fn identity(&self, fold: Fold) -> &[u8] {
        if fold == Fold::Product { &self.one } else { &self.zero }
    }

    /// `row = row op other`.
    pub fn update(&self, op: Op, row: &mut [u8], other: &[u8]) {
        let count = row.len() / self.bytes();
        let needed = match op {
            Op::MulScalar => self.bytes(),
            Op::MulBase => count * self.base.element_bytes(),
            _ => row.len(),
        };
        assert!(other.len() >= needed);
        let row = row.as_mut_ptr();
        // SAFETY: both are long enough, and the result may replace the first operand.
        unsafe { self.whole.apply(op, row, other.as_ptr(), row, count) }
    }

    pub fn fold_in(&self, fold: Fold, totals: &mut [u8], values: &[u8], point: &[u8]) {
        if fold == Fold::Horner {
            self.update(Op::MulScalar, totals, point);
        }
        self.update(if fold == Fold::Product { Op::Mul } else { Op::Add }, totals, values);
    }

    /// Each element to the power of a little-endian exponent.
    pub fn power(&self, row: &[u8], exponent: &[u64]) -> Vec<u8> {
        let mut power = self.one.repeat(row.len() / self.bytes());
        let mut copy = power.clone();
        let bits = (0..64 * exponent.len()).rev().map(|bit| exponent[bit / 64] >> (bit % 64) & 1 == 1);
        for is_set in bits.skip_while(|is_set| !is_set) {
            copy.copy_from_slice(&power);
            self.update(Op::Mul, &mut power, &copy);
            if is_set {
                self.update(Op::Mul, &mut power, row);
            }
        }
        power
    }

    /// Writes base elements as elements of the extension.
    pub fn lift(&self, base: &[u8], row: &mut [u8]) {
        let width = self.base.element_bytes();
        row.fill(0);
        for (from, to) in base.chunks_exact(width).zip(row.chunks_exact_mut(self.bytes())) {
            // SAFETY: both are at least `width` bytes long, and `to` is borrowed alone.
            unsafe { copy_element(from.as_ptr(), to.as_mut_ptr(), width) };
        }
    }

    /// Brings values that were only copied below the modulus.
    #[inline]
    pub fn reduce(&self, row: &mut [u8]) {
        let Some(modulus) = self.loose_modulus else { return };
        for word in row.as_chunks_mut().0 {
            let value = u64::from_le_bytes(*word);
            *word = value.min(value.wrapping_sub(modulus)).to_le_bytes();
        }
    }

    /// Replaces zeros by one, and lists where they were.
    pub fn replace_zeros(&self, row: &mut [u8], zeros: &mut Vec<usize>) {
        self.reduce(row);
        zeros.clear();
        for (index, element) in row.chunks_exact_mut(self.bytes()).enumerate() {
            if element[..4] == [0; 4] && *element == *self.zero {
                element.copy_from_slice(&self.one);
                zeros.push(index);
            }
        }
    }
}
