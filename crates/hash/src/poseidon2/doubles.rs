//! A ring that prints calls of `kernels/doubles.h`, and proves their bounds as it goes.
//!
//! A value is an integer, or an integer over a power of two. Sums stay in doubles, and products are signed words.

use std::cell::RefCell;
use std::collections::HashMap;

use papilio_field::{FieldSpec, Ring, Scalar};

/// No value is larger, so that it can be rounded to a word.
const LARGEST: u128 = 1 << 50;
/// A double holds any integer up to this.
const LARGEST_NUMERATOR: u128 = 1 << 53;
/// The largest small multiple of an item. Sixteen of them still add up within [`LARGEST`].
const LARGEST_MULTIPLE: u128 = 1 << 46;
/// The sum that every item gains is reduced beyond this many times p, or all of them would have to be.
const MOST_ADDEND_PRIMES: u128 = 32;
/// With more, the fractions of a state could not be added up exactly.
const MOST_HALVINGS: u32 = 16;

pub(super) struct Doubles {
    prime: u32,
    /// p - 1 or p + 1, whichever has more trailing zeros.
    neighbour: u32,
    statements: RefCell<Vec<String>>,
    /// What a value has been reduced or made whole to. All later uses take that.
    lowered: RefCell<HashMap<String, Real>>,
}

/// An expression whose magnitude is at most `bound`, and which is an integer over `2^halvings`.
#[derive(Clone)]
pub(super) struct Real {
    text: String,
    bound: u128,
    halvings: u32,
    is_word: bool,
}

/// `times / 2^halvings`, where one of the two is 1 in size.
pub(super) struct Fraction {
    times: i64,
    halvings: u32,
}

impl Doubles {
    /// The ring of a prime that suits it.
    pub fn new(field: &FieldSpec) -> Option<Self> {
        let prime = u32::try_from(field.big_modulus()).ok().filter(|prime| (1 << 24..1 << 31).contains(prime))?;
        let neighbour = if prime % 4 == 1 { prime - 1 } else { prime + 1 };
        Some(Self { prime, neighbour, statements: RefCell::default(), lowered: RefCell::default() })
    }

    /// The text that its functions need.
    pub fn preamble(&self) -> String {
        let (prime, side) = (self.prime, f64::from(self.prime) - f64::from(self.neighbour));
        format!("#define PRIME {prime}u\n#define SIDE ({side:?})\n{}", include_str!("../../kernels/doubles.h"))
    }

    /// The integer nearest to zero that is congruent to a value.
    pub fn centred(&self, value: &Scalar) -> i64 {
        let (value, prime) = (value.to_u64().unwrap_or(0) as i64, i64::from(self.prime));
        if value > prime / 2 { value - prime } else { value }
    }

    /// The bound on a sum of a constant and an item that a product takes as it is.
    pub fn largest_item(&self) -> u128 {
        self.largest_factor() - self.near()
    }

    /// A function of the state and some constants, whose items are integers that come within `bounds[0]` and leave within
    /// `bounds[1]`. Also gives the number of its statements, and the bound that they do leave within.
    pub fn function(
        &self,
        name: &str,
        [width, constants]: [usize; 2],
        bounds: [u128; 2],
        layer: impl FnOnce(&mut [Real], &[Real]),
    ) -> (String, usize, u128) {
        let inputs = |array: &str, count: usize, bound: u128| {
            (0..count).map(|i| self.declare(false, format!("{array}[{i}]"), bound, 0)).collect()
        };
        let (mut state, given): (Vec<_>, Vec<_>) =
            (inputs("state", width, bounds[0]), inputs("constants", constants, self.near()));
        layer(&mut state, &given);
        let results: Vec<_> = state.iter().map(|item| self.within(&self.whole(item), bounds[1])).collect();
        let (mut statements, bound) = (self.statements.take(), results.iter().map(|item| item.bound).max());
        self.lowered.take();
        statements.extend(results.iter().enumerate().map(|(i, item)| format!("result[{i}] = {};", item.text)));
        let constants = if constants > 0 { "const item *constants, " } else { "" };
        let body = statements.join("\n    ");
        let text = format!("\nFUNCTION void {name}(const item *state, {constants}item *result) {{\n    {body}\n}}\n");
        (text, statements.len(), bound.unwrap_or(0))
    }

    /// The bound on a result of `nearest` and its kin.
    fn near(&self) -> u128 {
        u128::from(self.prime) * 51 / 100
    }

    /// The square of this has a quotient of 2^50, which two roundings leave off by a quarter.
    fn largest_factor(&self) -> u128 {
        (u128::from(self.prime) << 50).isqrt()
    }

    fn most_halvings(&self) -> u32 {
        MOST_HALVINGS.min(self.neighbour.trailing_zeros())
    }

    fn declare(&self, is_word: bool, value: String, bound: u128, halvings: u32) -> Real {
        assert!(is_exact(bound, halvings), "a double outgrows its bound");
        let mut statements = self.statements.borrow_mut();
        let text = format!("v{}", statements.len());
        statements.push(format!("{} {text} = {value};", if is_word { "i32" } else { "double" }));
        Real { text, bound, halvings, is_word }
    }

    fn latest(&self, a: &Real) -> Real {
        let lowered = self.lowered.borrow();
        std::iter::successors(Some(a), |a| lowered.get(&a.text)).last().unwrap_or(a).clone()
    }

    fn lower(&self, a: Real, function: &str, bound: u128) -> Real {
        let lowered = self.declare(false, format!("{function}({})", a.text), bound, 0);
        self.lowered.borrow_mut().insert(a.text, lowered.clone());
        lowered
    }

    /// The same value as an integer.
    fn whole(&self, a: &Real) -> Real {
        let a = self.latest(a);
        let bound = a.bound + self.near();
        if a.halvings > 0 { self.lower(a, "whole", bound) } else { a }
    }

    /// The same value within `bound`, which is at least p.
    fn within(&self, a: &Real, bound: u128) -> Real {
        let a = self.latest(a);
        if a.bound > bound { self.lower(self.whole(&a), "nearest", self.near()) } else { a }
    }

    fn as_factor(&self, a: &Real) -> Real {
        self.within(&self.whole(a), self.largest_factor())
    }

    /// It is under 0.77 p.
    fn product_bound(&self, a: u128, b: u128) -> u128 {
        self.near() + ((a * b) >> 52)
    }

    fn sum(&self, a: &Real, sign: char, b: &Real) -> Real {
        let [a, b] = [a, b].map(|value| self.latest(value));
        let (bound, halvings) = (a.bound + b.bound, a.halvings.max(b.halvings));
        if is_exact(bound, halvings) {
            return self.declare(false, format!("{} {sign} {}", a.double(), b.double()), bound, halvings);
        }
        let worse = if (a.halvings, a.bound) > (b.halvings, b.bound) { &a } else { &b };
        let _ = if halvings > 0 { self.whole(worse) } else { self.within(worse, self.prime.into()) };
        self.sum(&a, sign, &b)
    }
}

/// A fraction leaves room to be made whole.
fn is_exact(bound: u128, halvings: u32) -> bool {
    bound <= LARGEST >> halvings.min(1) && bound << halvings <= LARGEST_NUMERATOR
}

impl Real {
    fn double(&self) -> String {
        if self.is_word { format!("(double){}", self.text) } else { self.text.clone() }
    }

    fn low_word(&self) -> String {
        if self.is_word { format!("(u32){}", self.text) } else { format!("low_word({})", self.text) }
    }

    /// The arguments of a product for its second factor.
    fn multiplier(&self) -> String {
        format!("{}, {} * RECIPROCAL", self.low_word(), self.double())
    }
}

impl Ring for Doubles {
    type Value = Real;
    type Factor = Fraction;

    fn literal(&self, value: &Scalar) -> Real {
        self.declare(false, format!("{}.0", self.centred(value)), self.near(), 0)
    }

    fn factor(&self, value: &Scalar) -> Fraction {
        let over = |halvings: u32| {
            let numerator = Scalar::from_biguint((value.biguint() << halvings) % self.prime);
            Fraction { times: self.centred(&numerator), halvings }
        };
        (1..=self.most_halvings()).map(over).find(|fraction| fraction.times.abs() == 1).unwrap_or_else(|| over(0))
    }

    fn add(&self, a: &Real, b: &Real) -> Real {
        self.sum(a, '+', b)
    }

    fn sub(&self, a: &Real, b: &Real) -> Real {
        self.sum(a, '-', b)
    }

    fn neg(&self, a: &Real) -> Real {
        self.scale(a, &Fraction { times: -1, halvings: 0 })
    }

    fn mul(&self, a: &Real, b: &Real) -> Real {
        let [a, b] = [a, b].map(|factor| self.as_factor(factor));
        let call = format!("product({}, {}, {})", a.double(), a.low_word(), b.multiplier());
        self.declare(true, call, self.product_bound(a.bound, b.bound), 0)
    }

    fn pow(&self, a: &Real, exponent: u64) -> Real {
        let Some(top) = exponent.checked_ilog2() else { return self.literal(&Scalar::one()) };
        (0..top).rev().fold(a.clone(), |power, bit| match exponent >> bit & 1 {
            0 => self.square(&power),
            // A cube's few conversions are hidden behind its other work.
            _ if exponent == 3 => self.mul(&self.square(&power), a),
            _ => {
                let [power, a] = [&power, a].map(|factor| self.as_factor(factor));
                let (double, low) = (power.double(), power.low_word());
                let call = format!("product_of_three({double}, {low}, {}, {})", power.multiplier(), a.multiplier());
                let square = self.product_bound(power.bound, power.bound) + u128::from(self.prime);
                self.declare(true, call, self.product_bound(square, a.bound), 0)
            }
        })
    }

    fn scale(&self, a: &Real, &Fraction { times, halvings }: &Fraction) -> Real {
        let (size, prime) = (u128::from(times.unsigned_abs()).max(1), u128::from(self.prime));
        if size * prime > LARGEST_MULTIPLE {
            // A quotient of 2^44 is off by under 2^-8.
            let (a, ratio) = (self.within(&self.whole(a), (prime << 44) / size), times as f64 / f64::from(self.prime));
            let call = format!("product({}, {}, {times}, {ratio:?})", a.double(), a.low_word());
            return self.declare(true, call, self.near(), 0);
        }
        let mut a = self.within(a, LARGEST_MULTIPLE / size);
        if a.halvings + halvings > self.most_halvings() || !is_exact(a.bound * size, a.halvings) {
            a = self.within(&self.whole(&a), LARGEST_MULTIPLE / size);
        }
        // No statement of its own, so that it fuses with the sum that follows.
        let text = format!("({:?} * {})", times as f64 / f64::from(1 << halvings), a.double());
        Real { text, bound: (a.bound * size).div_ceil(1 << halvings), halvings: a.halvings + halvings, is_word: false }
    }

    fn add_scaled(&self, a: &Real, b: &Real, factor: &Fraction) -> Real {
        self.add(&self.within(a, MOST_ADDEND_PRIMES * u128::from(self.prime)), &self.scale(b, factor))
    }
}
