//! Carry chains, run in the host model of PTX.

use num_bigint::BigUint;
use papilio_codegen::chain::{Carry, Chain, Routine};
use papilio_codegen::{FactorForm, Modulus, Number};
use papilio_field::fields;

use crate::samples::Samples;

fn one() -> BigUint {
    BigUint::from(1u32)
}

/// The named 256-bit primes, and odd numbers of each length with 0, 1, 2, 31 and 33 spare bits.
fn moduli() -> Vec<Modulus> {
    let named = [fields::bn254(), fields::bls12_381(), fields::bls12_377(), fields::pallas()];
    let mut moduli: Vec<_> = named.iter().map(|field| Modulus::new(field.big_modulus(), 8)).collect();
    moduli.push(Modulus::of(&fields::goldilocks()));
    moduli.extend([3u32, 40961, 0x7800_0001, 0x7f00_0001, 0x7fff_ffff].map(|p| Modulus::new(&p.into(), 1)));
    let mut samples = Samples::new(1);
    for words in [1, 2, 4, 6, 8, 12, 24] {
        for bits in [0, 1, 2, 31, 33].map(|spare| (32 * words as usize).saturating_sub(spare)) {
            if bits >= 32 {
                let top = one() << (bits - 1);
                let values = [&top * 2u32 - 1u32, &top + 1u32, samples.below(&top) | &top | one()];
                moduli.extend(values.iter().map(|value| Modulus::new(value, words as usize)));
            }
        }
    }
    moduli
}

/// A routine on operands that are each below their limit.
struct Function {
    routine: Routine,
    words: usize,
    max: BigUint,
}

impl Function {
    fn new(modulus: &Modulus, limits: &[&BigUint], body: impl Fn(&mut Chain, &[Number]) -> Number) -> Function {
        let mut chain = Chain::default();
        let words = modulus.words();
        let inputs: Vec<_> = limits.iter().map(|&limit| Number::input(&mut chain, words, &(limit - 1u32))).collect();
        let result = body(&mut chain, &inputs);
        Function { routine: chain.finish(&result.padded(words + 1)), words, max: result.max().clone() }
    }

    fn call(&self, operands: &[&BigUint]) -> BigUint {
        let words =
            |value: &&BigUint| value.iter_u32_digits().chain(std::iter::repeat(0)).take(self.words).collect::<Vec<_>>();
        let result = BigUint::new(self.routine.evaluate(&operands.iter().flat_map(words).collect::<Vec<_>>()));
        assert!(result <= self.max, "{result:#x} is over its bound {:#x}", self.max);
        result
    }
}

fn check_binary(
    operation: fn(&Modulus, &mut Chain, &Number, &Number) -> Number,
    holds: impl Fn(&Modulus, &BigUint, &BigUint, BigUint) -> bool,
) {
    let mut samples = Samples::new(2);
    for modulus in moduli() {
        let p = modulus.value();
        let function = Function::new(&modulus, &[p, p], |chain, x| {
            let result = operation(&modulus, chain, &x[0], &x[1]);
            assert!(result.max() < &(p * 2u32));
            modulus.reduce(chain, &result)
        });
        assert!(&function.max < p);
        for _ in 0..200 {
            let (a, b) = (samples.below(p), samples.below(p));
            assert!(holds(&modulus, &a, &b, function.call(&[&a, &b])), "{a:#x} and {b:#x} modulo {p:#x}");
        }
    }
}

#[test]
fn sums_and_differences() {
    check_binary(Modulus::add, |m, a, b, sum| sum == (a + b) % m.value());
    for sub in [Modulus::sub, Modulus::unreduced_sub] {
        check_binary(sub, |m, a, b, difference| (difference + b) % m.value() == *a);
    }
}

/// Sums of products and squares, of operands up to the largest that each form takes.
#[test]
fn sums_of_products_take_unreduced_operands() {
    let mut samples = Samples::new(6);
    for modulus in moduli() {
        let (p, radix) = (modulus.value(), one() << (32 * modulus.words()));
        let loose = radix.clone().min(p * 8u32);
        let square_root = (&radix * p).sqrt().min(loose.clone());
        let shapes: [&[[usize; 2]]; 4] = [&[[0, 1]], &[[2, 2]], &[[0, 1], [2, 2], [1, 0]], &[[0, 1]; 8]];
        for (terms, is_plain) in shapes.into_iter().flat_map(|terms| [(terms, false), (terms, true)]) {
            let limits = if is_plain { [&loose; 3] } else { [&loose, p, &square_root] };
            let function = Function::new(&modulus, &limits, |chain, x| {
                let terms: Vec<_> = terms.iter().map(|term| term.map(|index| &x[index])).collect();
                let sum =
                    if is_plain { modulus.plain_dot(chain, &terms) } else { modulus.montgomery_dot(chain, &terms) };
                modulus.reduce_to(chain, &sum, &(&loose - 1u32))
            });
            for round in 0..40 {
                let x = limits.map(|limit| if round == 0 { limit - 1u32 } else { samples.below(limit) });
                let sum: BigUint = terms.iter().map(|&[a, b]| &x[a] * &x[b]).sum();
                let result = function.call(&x.each_ref()) * if is_plain { one() } else { radix.clone() };
                assert_eq!(result % p, sum % p, "{terms:?} of {x:x?} modulo {p:#x}");
            }
        }
    }
}

#[test]
fn goldilocks_folds_any_sum_into_two_words() {
    let (modulus, mut samples) = (Modulus::of(&fields::goldilocks()), Samples::new(7));
    let (p, any) = (modulus.value(), one() << 64);
    let fitting = |chain: &mut Chain, x: Number| modulus.reduce_to(chain, &x, &(&any - 1u32));
    let sum = Function::new(&modulus, &[&any, &any], |chain, x| {
        let sum = x[0].plus(chain, &x[1]);
        fitting(chain, sum)
    });
    let difference = Function::new(&modulus, &[&any, &any], |chain, x| {
        let difference = modulus.unreduced_sub(chain, &x[0], &x[1]);
        fitting(chain, difference)
    });
    // Every mix of extreme words, for each way in which carries and borrows meet.
    for words in 3..=5_usize {
        let limit = (one() << (32 * words)).min(p << 96);
        let mut chain = Chain::default();
        let input = Number::input(&mut chain, words, &(&limit - 1u32));
        let folded = fitting(&mut chain, input).padded(2);
        let routine = chain.finish(&folded);
        for choice in 0..1 << (2 * words) {
            let x: Vec<_> = (0..words).map(|word| [0, 1, u32::MAX - 1, u32::MAX][choice >> (2 * word) & 3]).collect();
            if BigUint::from_slice(&x) < limit {
                assert_eq!(BigUint::new(routine.evaluate(&x)) % p, BigUint::from_slice(&x) % p, "{x:x?}");
            }
        }
    }
    for _ in 0..3000 {
        let (a, b) = (samples.below(&any), samples.below(&any));
        assert_eq!(sum.call(&[&a, &b]) % p, (&a + &b) % p);
        assert_eq!((difference.call(&[&a, &b]) + &b) % p, &a % p);
    }
}

#[test]
fn squares_and_sums_of_products_save_multiplies() {
    let modulus = Modulus::of(&fields::bn254());
    let shapes: [(&[[usize; 2]], usize); 3] = [(&[[0, 1]], 128), (&[[0, 0]], 100), (&[[0, 1], [1, 0]], 192)];
    for (terms, multiplies) in shapes {
        let function = Function::new(&modulus, &[modulus.value(); 2], |chain, x| {
            modulus.montgomery_dot(chain, &terms.iter().map(|term| term.map(|index| &x[index])).collect::<Vec<_>>())
        });
        assert_eq!(function.routine.wide_multiplies(), multiplies);
    }
}

#[test]
fn products_by_a_prepared_factor_take_unreduced_operands() {
    let mut samples = Samples::new(3);
    for modulus in moduli() {
        let (p, radix) = (modulus.value(), one() << (32 * modulus.words()));
        for parts in [1, 2, 3, 4, modulus.words()] {
            let form = FactorForm::new(&modulus, parts);
            let limits = [vec![&radix], vec![p; form.parts()]].concat();
            let variable = Function::new(&modulus, &limits, |chain, x| form.product(chain, &x[0], &x[1..]));
            let fixed = samples.below(p);
            let constant =
                Function::new(&modulus, &[&radix], |chain, x| form.product(chain, &x[0], &form.constant(&fixed)));
            assert!(variable.max < p * 2u32 && constant.max < p * 2u32);
            for _ in 0..40 {
                let (x, factor) = (samples.below(&radix), samples.below(p));
                let prepared = form.prepare(&factor);
                let operands: Vec<_> = std::iter::once(&x).chain(&prepared).collect();
                assert_eq!(variable.call(&operands) % p, &x * &factor % p, "{parts} parts modulo {p:#x}");
                assert_eq!(constant.call(&[&x]) % p, &x * &fixed % p, "{parts} parts modulo {p:#x}");
            }
        }
    }
}

#[test]
fn reduction_takes_any_multiple_of_the_modulus() {
    let mut samples = Samples::new(4);
    let modulus = Modulus::new(fields::bls12_377().big_modulus(), 8);
    let p = modulus.value();
    for from in [2u32, 3, 4, 5, 7, 13] {
        let function = Function::new(&modulus, &[&(p * from)], |chain, x| modulus.reduce(chain, &x[0]));
        assert!(&function.max < p);
        for multiple in (0..from).cycle().take(300) {
            let rest = samples.below(p);
            assert_eq!(function.call(&[&(p * multiple + &rest)]), rest);
        }
    }
}

#[test]
fn bn254_products_take_the_documented_number_of_multiplies() {
    let modulus = Modulus::new(fields::bn254().big_modulus(), 8);
    let p = modulus.value();
    for (parts, multiplies) in [(1, 128), (2, 104), (4, 88), (8, 80)] {
        let form = FactorForm::new(&modulus, parts);
        let function = Function::new(&modulus, &vec![p; parts + 1], |chain, x| form.product(chain, &x[0], &x[1..]));
        assert_eq!(function.routine.wide_multiplies(), multiplies);
    }
}

#[test]
#[should_panic(expected = "a carry is overwritten")]
fn interleaved_carries_are_refused() {
    let mut chain = Chain::default();
    let x = chain.input(u32::MAX);
    let (_, first) = chain.add(x, x, Carry::default());
    let (_, second) = chain.add(x, x, Carry::default());
    let outputs = [chain.add(x, x, second).0, chain.add(x, x, first).0];
    chain.finish(&outputs);
}
