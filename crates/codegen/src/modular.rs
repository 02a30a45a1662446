//! Arithmetic modulo an odd number of any length, as carry chains.
//!
//! Sums and products come back unreduced, with their bound. [`Modulus::reduce`] then spends as many
//! conditional subtractions as that bound calls for, so callers reduce only where they must.

use num_bigint::BigUint;
use papilio_field::FieldSpec;

use crate::accumulator::Accumulator;
use crate::chain::{Borrow, Carry, Chain, Word};
use crate::number::{Number, add_words, words_for};

const GOLDILOCKS: u64 = 0xffff_ffff_0000_0001;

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
        self.reduce_to(chain, x, &(&self.value - 1u32))
    }

    /// A number congruent to `x` and at most `max`, which is at least `p - 1`.
    pub fn reduce_to(&self, chain: &mut Chain, x: &Number, max: &BigUint) -> Number {
        let mut x = x.clone();
        while x.max() > max {
            x = if self.is_goldilocks() && x.words().len() > 2 {
                fold_goldilocks(chain, &x)
            } else {
                self.halve(chain, &x)
            };
        }
        x
    }

    /// One conditional subtraction, which about halves a bound of p or more.
    pub(crate) fn halve(&self, chain: &mut Chain, x: &Number) -> Number {
        x.minus_if_possible(chain, &(&self.value << ((x.max() / &self.value).bits() - 1)))
    }

    fn is_goldilocks(&self) -> bool {
        self.words == 2 && u64::try_from(&self.value) == Ok(GOLDILOCKS)
    }

    /// Whether two residues add up within one word, and two products within two.
    fn is_small(&self) -> bool {
        self.words == 1 && self.value.bits() < 32
    }

    /// `a + b` modulo p.
    pub fn add(&self, chain: &mut Chain, a: &Number, b: &Number) -> Number {
        let sum = a.plus(chain, b);
        self.reduce(chain, &sum)
    }

    /// `a - b` modulo p, for reduced `a` and `b`.
    pub fn sub(&self, chain: &mut Chain, a: &Number, b: &Number) -> Number {
        assert!(a.max() < &self.value && b.max() < &self.value, "the operands must be reduced");
        let (difference, negative) = a.widened(words_for(&self.value)).wrapping_minus(chain, b);
        let modulus = Number::constant(&self.value);
        let words = if self.is_small() {
            let corrected = add_words(chain, &difference, modulus.words());
            vec![chain.min(difference[0], corrected[0])]
        } else {
            let correction: Vec<_> = modulus.words().iter().map(|&word| chain.and(word, negative)).collect();
            add_words(chain, &difference, &correction)
        };
        Number::bounded(chain, words, &self.value - 1u32)
    }

    /// `a - b` plus the least multiple of p that keeps it from ever being negative.
    pub fn unreduced_sub(&self, chain: &mut Chain, a: &Number, b: &Number) -> Number {
        a.plus(chain, &Number::constant(&self.multiple_above(b.max()))).minus(chain, b)
    }

    /// The least multiple of p that is at least `max`.
    pub(crate) fn multiple_above(&self, max: &BigUint) -> BigUint {
        (max + &self.value - 1u32) / &self.value * &self.value
    }

    /// A number congruent to the sum of the terms' products over R. No product may exceed `R * p`, and then
    /// n terms give less than (n + 1) p. A term that is one number twice is a square, which costs less.
    pub fn montgomery_dot(&self, chain: &mut Chain, terms: &[[&Number; 2]]) -> Number {
        if self.is_small() {
            return self.small_dot(chain, terms);
        }
        let max = terms.iter().map(|[a, b]| a.max() * b.max()).sum();
        let terms: Vec<_> = terms.iter().map(|[a, b]| (a.words(), *b)).collect();
        self.sum_of_products(chain, &terms, &Number::constant(&BigUint::ZERO), self.words, max)
    }

    /// The sum stays in two words, by subtracting p from the high one whenever the next product needs room.
    fn small_dot(&self, chain: &mut Chain, terms: &[[&Number; 2]]) -> Number {
        let (radix, modulus) = (power_of_word(1), Number::constant(&self.value));
        let (mut low, mut high, mut max) = (Word::ZERO, Number::constant(&BigUint::ZERO), BigUint::ZERO);
        for term in terms.iter().map(Some).chain([None]) {
            let (factors, product_max) = match term {
                Some([a, b]) => ([a.word(0), b.word(0)], a.max() * b.max()),
                None => {
                    let quotient = chain.multiply_low(low, Word::Constant(self.minus_inverse));
                    ([quotient, modulus.word(0)], &self.value * u32::MAX)
                }
            };
            assert!(product_max <= &radix * &self.value, "a product exceeds R * p");
            while (&max + &product_max).bits() > 64 {
                high = self.halve(chain, &high);
                max = (high.max() + 1u32) * &radix - 1u32;
            }
            let (pair, _) = chain.multiply_add(factors[0], factors[1], [low, high.word(0)], Carry::default());
            max += product_max;
            (low, high) = (pair[0], Number::bounded(chain, vec![pair[1]], &max >> 32));
        }
        high
    }

    /// A number congruent to the sum of the terms' products, and about as large as p. The sum's upper
    /// words are folded down with constants, which takes far fewer multiplications than a second
    /// Montgomery product.
    pub fn plain_dot(&self, chain: &mut Chain, terms: &[[&Number; 2]]) -> Number {
        let sum = whole_dot(chain, terms);
        let kept = (self.value.bits() as usize - 2) / 32;
        if self.is_goldilocks() || sum.words().len() <= kept {
            return self.reduce_to(chain, &sum, &(power_of_word(self.words) - 1u32));
        }

        let low = Number::bounded(chain, sum.words()[..kept].to_vec(), power_of_word(kept) - 1u32);
        let weight = |position| Number::constant(&(power_of_word(position + 2) % &self.value));
        let weights: Vec<_> = (kept..sum.words().len()).map(weight).collect();
        let terms: Vec<_> = sum.words()[kept..].chunks(1).zip(&weights).collect();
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
            rows(chain, words, number)
                .iter()
                .for_each(|(position, word, row)| sum.add_row(chain, *position, *word, row));
        }
        let last_rows = rows(chain, last_words, last_number);
        for step in 0..steps {
            if let Some((position, word, row)) = last_rows.get(step) {
                sum.add_row(chain, *position, *word, row);
            }
            sum.montgomery_step(chain, modulus.words(), Word::Constant(self.minus_inverse));
        }
        let max = ((max + (power_of_word(steps) - 1u32) * &self.value) >> (32 * steps)) + addend.max();
        let words = sum.finish(chain, words_for(&max));
        Number::bounded(chain, words, max)
    }
}

/// The sum of some products, with no reduction.
pub(crate) fn whole_dot(chain: &mut Chain, terms: &[[&Number; 2]]) -> Number {
    let mut sum = Accumulator::default();
    for [a, b] in terms {
        rows(chain, a.words(), b).iter().for_each(|(position, word, row)| sum.add_row(chain, *position, *word, row));
    }
    let max: BigUint = terms.iter().map(|[a, b]| a.max() * b.max()).sum();
    let words = sum.finish(chain, words_for(&max));
    Number::bounded(chain, words, max)
}

/// The product of `words` and `number` as rows: a position, a word, and the words that it multiplies.
/// Row i is at position i or above.
fn rows(chain: &mut Chain, words: &[Word], number: &Number) -> Vec<(usize, Word, Vec<Word>)> {
    if words.len() <= 2 || words != number.words() {
        return words.iter().enumerate().map(|(position, &word)| (position, word, number.words().to_vec())).collect();
    }
    // In a square each word meets itself, and twice the words above it. Those are the doubled number's,
    // but for the bit that the doubling moved up from this word.
    let doubled = number.plus(chain, number);
    let row = |(i, &word): (usize, &Word)| {
        let mut above = doubled.words()[i + 1..].to_vec();
        above.first_mut().into_iter().for_each(|next| *next = chain.and(*next, Word::Constant(!1)));
        (2 * i, word, [vec![word], above].concat())
    };
    words.iter().enumerate().map(row).collect()
}

/// A shorter number that is congruent modulo Goldilocks, where 2^64 is 2^32 - 1 and 2^96 is -1.
fn fold_goldilocks(chain: &mut Chain, x: &Number) -> Number {
    let (most, epsilon) = (BigUint::from(u64::MAX), u32::MAX);
    let (pair, carry) =
        chain.multiply_add(x.word(2), Word::Constant(epsilon), [x.word(0), x.word(1)], Carry::default());
    let (over, _) = chain.add(Word::ZERO, Word::ZERO, carry);
    if x.words().len() == 3 {
        // The low words are only as large as can be when the top one is not.
        let top = x.max() >> 64u32;
        let max = ((x.max() & &most) + &top * epsilon).max(most + (top - 1u32) * epsilon);
        return Number::bounded(chain, vec![pair[0], pair[1], over], max);
    }
    assert!(x.max() >> 96u32 <= GOLDILOCKS.into(), "a sum of products is too long");
    let (low, borrow) = chain.sub(pair[0], x.word(3), Borrow::default());
    let (high, borrow) = chain.sub(pair[1], x.word(4), borrow);
    // The third word is 1 only above small low words, and -1 only above large ones. So that many times 2^32 - 1 can be
    // added without wrapping, and without a multiplier.
    let (third, _) = chain.sub(over, Word::ZERO, borrow);
    let is_one = chain.and(third, over);
    let (low, borrow) = chain.sub(low, third, Borrow::default());
    let (high, _) = chain.sub(high, Word::ZERO, borrow);
    let (high, _) = chain.add(high, is_one, Carry::default());
    Number::bounded(chain, vec![low, high], most)
}

/// 2^(32 `count`).
pub(crate) fn power_of_word(count: usize) -> BigUint {
    BigUint::from(1u32) << (32 * count)
}
