//! The arithmetic of one butterfly, reduced no more often than the modulus's spare bits require.
//!
//! A *tight* value is a DFT's input: a reduced value, or a product by a twiddle. A *loose* one is a
//! DFT's output, and is what rounds and passes hand on. A product takes any loose value as it is, so
//! only the input that has no twiddle needs `tighten`, and only the result of the last pass `settle`.

use papilio_codegen::chain::{Chain, Routine, Syntax};
use papilio_codegen::{FactorForm, Modulus, Number, word_expressions};
use papilio_field::BigUint;

/// Which results are left unreduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Slack {
    None,
    /// The last stage's sums, which stay below 2p.
    LastStage,
    /// Products, just above p, and all sums, which stay just above 5p.
    Everything,
}

pub(super) struct Butterfly {
    modulus: Modulus,
    factors: FactorForm,
    /// Without one there is no `dft4`.
    fourth_root: Option<BigUint>,
    slack: Slack,
}

impl Butterfly {
    pub fn new(modulus: &Modulus, factors: &FactorForm, fourth_root: Option<BigUint>) -> Butterfly {
        let fits = |quarters: u32| (modulus.value() * quarters).bits() <= 32 * modulus.words() as u64 + 2;
        let slack = if factors.parts() > 1 && fits(21) {
            Slack::Everything
        } else if fits(8) {
            Slack::LastStage
        } else {
            Slack::None
        };
        Butterfly { modulus: modulus.clone(), factors: factors.clone(), fourth_root, slack }
    }

    /// The functions that `kernels/wide.h` calls.
    pub fn source(&self, syntax: Syntax) -> String {
        let expressions = |names: &[String]| -> Vec<String> {
            names.iter().flat_map(|name| word_expressions(name, self.modulus.words())).collect()
        };
        let array = |name: &str, length: usize| (0..length).map(|i| format!("{name}[{i}]")).collect::<Vec<_>>();
        let x = ["x".to_owned()];
        let returning = |head: &str, routine: Routine, inputs: &[String]| {
            let body = routine.statements(syntax, &expressions(inputs), &expressions(&x));
            format!("\n{head} {{\n{body}    return x;\n}}\n")
        };
        let dft = |radix: usize| {
            let values = expressions(&array("x", radix));
            format!(
                "\nFUNCTION void dft{radix}(base *x) {{\n{}}}\n",
                self.dft(radix).statements(syntax, &values, &values)
            )
        };

        let loose = self.loose_max();
        let operands = [&x[..], &array("factor", self.factors.parts())].concat();
        let mut source =
            returning("INLINE base times_factor(base x, const base *factor)", self.times_factor(&loose), &operands);
        source += &returning("FUNCTION base settle(base x)", self.settle(&loose), &x);
        source += "\nINLINE base tighten(base x) { return settle(x); }\n";
        source += &dft(2);
        source += &format!("\n#define HAS_RADIX_4 {}\n", u8::from(self.fourth_root.is_some()));
        source + &if self.fourth_root.is_some() { dft(4) } else { "#define dft4(x)\n".to_owned() }
    }

    fn times_factor(&self, loose_max: &BigUint) -> Routine {
        let mut chain = Chain::default();
        let x = Number::input(&mut chain, self.modulus.words(), loose_max);
        let factor = self.factors.input(&mut chain);
        let product = self.product(&mut chain, &self.factors, &x, &factor);
        self.finish(chain, &[product])
    }

    fn settle(&self, loose_max: &BigUint) -> Routine {
        let mut chain = Chain::default();
        let x = Number::input(&mut chain, self.modulus.words(), loose_max);
        let reduced = self.modulus.reduce(&mut chain, &x);
        self.finish(chain, &[reduced])
    }

    fn dft(&self, radix: usize) -> Routine {
        let mut chain = Chain::default();
        let outputs = self.record_dft(&mut chain, radix);
        self.finish(chain, &outputs)
    }

    /// The DFT of the next `radix` tight inputs, in bit-reversed order.
    fn record_dft(&self, chain: &mut Chain, radix: usize) -> Vec<Number> {
        let tight = self.tight_max();
        let x: Vec<_> = (0..radix).map(|_| Number::input(chain, self.modulus.words(), &tight)).collect();
        let (first_is_lazy, last_is_lazy) = (self.slack == Slack::Everything, self.slack != Slack::None);
        let Some(root) = self.fourth_root.as_ref().filter(|_| radix == 4) else {
            return self.stage(chain, &x[0], &x[1], last_is_lazy).into();
        };
        let [even_sum, even_difference] = self.stage(chain, &x[0], &x[2], first_is_lazy);
        let [odd_sum, odd_difference] = self.stage(chain, &x[1], &x[3], first_is_lazy);
        // A constant takes no registers and no loads, so each word can be a part of its own.
        let constants = FactorForm::new(&self.modulus, self.modulus.words());
        let turned = self.product(chain, &constants, &odd_difference, &constants.constant(root));
        [
            self.stage(chain, &even_sum, &odd_sum, last_is_lazy),
            self.stage(chain, &even_difference, &turned, last_is_lazy),
        ]
        .concat()
    }

    /// `a + b` and `a - b`.
    fn stage(&self, chain: &mut Chain, a: &Number, b: &Number, is_lazy: bool) -> [Number; 2] {
        if is_lazy {
            [a.plus(chain, b), self.modulus.unreduced_sub(chain, a, b)]
        } else {
            [self.modulus.add(chain, a, b), self.modulus.sub(chain, a, b)]
        }
    }

    fn product(&self, chain: &mut Chain, form: &FactorForm, x: &Number, factor: &[Number]) -> Number {
        let product = form.product(chain, x, factor);
        if self.slack == Slack::Everything { product } else { self.modulus.reduce(chain, &product) }
    }

    fn tight_max(&self) -> BigUint {
        let chain = &mut Chain::default();
        let (x, factor) = (self.modulus.input(chain, 1), self.factors.input(chain));
        self.product(chain, &self.factors, &x, &factor).max().clone()
    }

    fn loose_max(&self) -> BigUint {
        let radix = if self.fourth_root.is_some() { 4 } else { 2 };
        let outputs = self.record_dft(&mut Chain::default(), radix);
        outputs.iter().map(Number::max).max().cloned().unwrap_or_default()
    }

    fn finish(&self, chain: Chain, outputs: &[Number]) -> Routine {
        let words: Vec<_> = outputs.iter().flat_map(|number| number.padded(self.modulus.words())).collect();
        chain.finish(&words)
    }
}

#[cfg(test)]
mod tests {
    use papilio_field::{FieldSpec, Scalar, fields};
    use proptest::prelude::*;

    use super::*;

    /// Runs `routine` in the host model of PTX.
    fn evaluate(routine: &Routine, inputs: &[BigUint]) -> Vec<BigUint> {
        let padded = |value: &BigUint| value.iter_u32_digits().chain([0; 8]).take(8).collect::<Vec<_>>();
        let outputs = routine.evaluate(&inputs.iter().flat_map(padded).collect::<Vec<_>>());
        outputs.chunks(8).map(BigUint::from_slice).collect()
    }

    /// A value up to `max`: at either end of the range, or anywhere.
    fn up_to(max: &BigUint, (choice, words): &(u8, [u32; 8])) -> BigUint {
        match choice % 4 {
            0 => BigUint::ZERO,
            1 => max.clone(),
            _ => BigUint::from_slice(words) % max,
        }
    }

    fn check(field: &FieldSpec, slack: Slack, seeds: &[(u8, [u32; 8]); 4]) {
        let (p, root) = (field.modulus(), field.root(2).unwrap().biguint().clone());
        let modulus = Modulus::new(p, 8);
        let factors = FactorForm::new(&modulus, 4);
        let butterfly = Butterfly::new(&modulus, &factors, Some(root.clone()));
        assert_eq!(butterfly.slack, slack);
        let (tight, loose) = (butterfly.tight_max(), butterfly.loose_max());

        let x = seeds.each_ref().map(|seed| up_to(&tight, seed));
        for (order, step) in [(&[0, 1][..], 2), (&[0, 2, 1, 3], 1)] {
            let x = &x[..order.len()];
            for (output, k) in evaluate(&butterfly.dft(x.len()), x).iter().zip(order) {
                let sum: BigUint = x.iter().zip(0..).map(|(x, j)| x * root.pow(j * k * step)).sum();
                assert!(output <= &loose);
                assert_eq!(output % p, sum % p);
            }
        }

        let (x, factor) = (up_to(&loose, &seeds[0]), up_to(&(p - 1u32), &seeds[1]));
        let operands = [vec![x.clone()], factors.prepare(&factor)].concat();
        let product = &evaluate(&butterfly.times_factor(&loose), &operands)[0];
        assert!(product <= &tight);
        assert_eq!(product % p, &x * factor % p);
        assert_eq!(evaluate(&butterfly.settle(&loose), &operands[..1]), [x % p]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn butterflies_are_exact_at_the_ends_of_their_bounds(seeds: [(u8, [u32; 8]); 4]) {
            // The group order of secp256k1 has no spare bit.
            let full = Scalar::from_limbs(&[0xbfd25e8cd0364141, 0xbaaedce6af48a03b, u64::MAX - 1, u64::MAX]);
            check(&fields::bn254(), Slack::Everything, &seeds);
            check(&fields::bls12_377(), Slack::Everything, &seeds);
            check(&fields::bls12_381(), Slack::LastStage, &seeds);
            check(&fields::pallas(), Slack::LastStage, &seeds);
            static FULL: std::sync::OnceLock<FieldSpec> = std::sync::OnceLock::new();
            check(FULL.get_or_init(|| fields::prime(full).unwrap().spec().clone()), Slack::None, &seeds);
        }
    }
}
