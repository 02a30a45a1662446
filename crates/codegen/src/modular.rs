//! Arithmetic modulo an odd number of any length, as carry chains.
//!
//! Sums and products come back unreduced, with their bound. [`Modulus::reduce`] then spends as many
//! conditional subtractions as that bound calls for, so callers reduce only where they must.

use num_bigint::BigUint;
use papilio_field::FieldSpec;

use crate::accumulator::Accumulator;
use crate::chain::{Chain, Word};
use crate::number::{Number, add_words, words_for};

/// An odd modulus p whose residues are stored in a fixed number of words.
#[derive(Clone, Debug)]
pub struct Modulus {
    value: BigUint,
    words: usize,
    minus_inverse: u32,
}

impl Modulus {
    /// The modulus `value`, with the Montgomery radix R = 2^(32 `words`).
    pub fn new(value: &BigUint, words: usize) -> Modulus {
        assert!(value.bit(0) && words_for(value) <= words, "the modulus must be odd and fit its words");
        let low = value.iter_u32_digits().next().unwrap_or(1);
        // Each of Newton's steps doubles the correct bits, of which `low` itself has three.
        let inverse = (0..4).fold(low, |x, _| x.wrapping_mul(2u32.wrapping_sub(low.wrapping_mul(x))));
        Modulus { value: value.clone(), words, minus_inverse: inverse.wrapping_neg() }
    }

    /// The prime of `field`, in as many words as it is stored in.
    pub fn of(field: &FieldSpec) -> Modulus {
        Modulus::new(field.big_modulus(), field.width() / 4)
    }

    /// Longer residues do not fit in registers four at a time, nor compile quickly when unrolled.
    pub fn is_short(&self) -> bool {
        self.words <= 8
    }

    /// p.
    pub fn value(&self) -> &BigUint {
        &self.value
    }

    /// The words in a stored residue.
    pub fn words(&self) -> usize {
        self.words
    }

    /// `-1 / p` modulo 2^32.
    pub(crate) fn minus_inverse(&self) -> u32 {
        self.minus_inverse
    }

    /// Declares the next inputs as a reduced value.
    pub(crate) fn input(&self, chain: &mut Chain) -> Number {
        Number::input(chain, self.words, &(&self.value - 1u32))
    }

    /// `x` modulo p.
    pub fn reduce(&self, chain: &mut Chain, x: &Number) -> Number {
        let mut x = x.clone();
        while x.max() >= &self.value {
            let doublings = (x.max() / &self.value).bits() - 1;
            x = x.minus_if_possible(chain, &(&self.value << doublings));
        }
        x
    }

    /// `a + b` modulo p.
    pub fn add(&self, chain: &mut Chain, a: &Number, b: &Number) -> Number {
        let sum = a.plus(chain, b);
        self.reduce(chain, &sum)
    }

    /// `a - b` modulo p, for reduced `a` and `b`.
    pub fn sub(&self, chain: &mut Chain, a: &Number, b: &Number) -> Number {
        assert!(a.max() < &self.value && b.max() < &self.value, "the operands must be reduced");
        let (difference, negative) = a.wrapping_minus(chain, b);
        let modulus = Number::constant(&self.value);
        let correction: Vec<_> = modulus.words().iter().map(|&word| chain.and(word, negative)).collect();
        let words = add_words(chain, &difference, &correction);
        Number::bounded(chain, words, &self.value - 1u32)
    }

    /// `a - b` plus the least multiple of p that keeps it from ever being negative.
    pub fn unreduced_sub(&self, chain: &mut Chain, a: &Number, b: &Number) -> Number {
        let offset = (b.max() + &self.value - 1u32) / &self.value * &self.value;
        a.plus(chain, &Number::constant(&offset)).minus(chain, b)
    }

    /// A number congruent to `a * b / R`, below 2p if `a * b < R * p`.
    pub fn montgomery_product(&self, chain: &mut Chain, a: &Number, b: &Number) -> Number {
        self.sum_of_products(chain, &[(a.words(), b)], &Number::constant(&BigUint::ZERO), self.words, a.max() * b.max())
    }

    /// A number congruent to `a * b` and below 2p. The product's upper words are folded down with
    /// constants, which takes far fewer multiplications than a second Montgomery product.
    pub fn plain_product(&self, chain: &mut Chain, a: &Number, b: &Number) -> Number {
        let mut product = Accumulator::default();
        for (position, &word) in a.words().iter().enumerate() {
            product.add_row(chain, position, word, b.words());
        }
        let product = product.finish(chain, words_for(&(a.max() * b.max())));

        let kept = (self.value.bits() as usize - 2) / 32;
        let low = Number::bounded(chain, product[..kept].to_vec(), power_of_word(kept) - 1u32);
        let weight = |position| Number::constant(&(power_of_word(position + 2) % &self.value));
        let weights: Vec<_> = (kept..product.len()).map(weight).collect();
        let terms: Vec<_> = product[kept..].chunks(1).zip(&weights).collect();
        let max = weights.iter().map(|weight| weight.max() * u32::MAX).sum();
        self.sum_of_products(chain, &terms, &low, 2, max)
    }

    /// `addend` plus a number congruent to the sum of the terms' products over 2^(32 `steps`).
    /// That sum is at most `max`, and no term's first factor has more than `steps` words.
    pub(crate) fn sum_of_products(
        &self,
        chain: &mut Chain,
        terms: &[(&[Word], &Number)],
        addend: &Number,
        steps: usize,
        max: BigUint,
    ) -> Number {
        let modulus = Number::constant(&self.value);
        let mut sum = Accumulator::holding(addend.words(), steps);
        // One term after the other, so that few are in registers at once. The steps follow the last.
        let ((last_words, last_number), others) = terms.split_last().expect("a sum has a term");
        for (words, number) in others {
            for (position, &word) in words.iter().enumerate() {
                sum.add_row(chain, position, word, number.words());
            }
        }
        for position in 0..steps {
            if let Some(&word) = last_words.get(position) {
                sum.add_row(chain, position, word, last_number.words());
            }
            sum.montgomery_step(chain, modulus.words(), self.minus_inverse);
        }
        let max = ((max + (power_of_word(steps) - 1u32) * &self.value) >> (32 * steps)) + addend.max();
        let words = sum.finish(chain, words_for(&max));
        Number::bounded(chain, words, max)
    }
}

/// 2^(32 `count`).
pub(crate) fn power_of_word(count: usize) -> BigUint {
    BigUint::from(1u32) << (32 * count)
}
