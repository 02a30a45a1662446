//! The checks of curves: MSMs, fixed-base multiplication and the group FFT.
//!
//! Each curve is several kernels that are slow to compile. Below full depth, a device that compiles source therefore
//! gets BN254 and curves over one word, whose few points also meet in every special case.

mod errors;
mod msm;
mod naive;
mod pool;
mod products;
mod workload;

use num_bigint::BigUint;
use papilio::curve::{Bases, CurveOps};
use papilio::{Field, Result, Scalar};
pub use workload::{FixedBaseWorkload, Scalars, Workload};

pub use self::naive::Naive;
use crate::ntt::takes_everything;
use crate::{Context, Depth, Outcome, Suite};

/// Each curve, and whether its generator's order is its scalars' prime. The earlier ones are tried at smaller depths too.
const CURVES: [(&str, bool); 21] = [
    ("order-257", true),
    ("own-quadratic", false),
    ("bn254", true),
    ("b-is-zero", false),
    ("bn254-g2", true),
    ("bls12-381", true),
    ("bls12-381-g2", true),
    ("bls12-377", true),
    ("bls12-377-g2", true),
    ("pallas", true),
    ("vesta", true),
    ("grumpkin", true),
    ("secp256k1", true),
    ("bls12-381/outside", false),
    ("bls12-381-g2/outside", false),
    ("own-64", false),
    ("own-256", false),
    ("own-384", false),
    ("own-768", false),
    ("bn254/portable", true),
    ("bls12-381-g2/portable", true),
];

pub(crate) fn add_checks(suite: &mut Suite) {
    let (depth, is_native) = (suite.depth(), suite.device().capabilities().native);
    let counts = if takes_everything(suite) { [CURVES.len(); 2] } else { depth.pick([1, 1], [4, 1], [0; 2]) };
    for (number, &(name, has_prime_order)) in CURVES.iter().enumerate().take(counts[0]) {
        if name.ends_with("/portable") && !is_native {
            continue;
        }
        let mut add = |topic: &str, check: fn(&mut Setting<'_>) -> Outcome| {
            suite.add(format!("curve/{topic}/{name}"), move |context| check(&mut Setting::new(context, name)?));
        };
        add("special-cases", msm::special_cases);
        // What remains does not depend on the arithmetic, and is slow to define for large primes.
        if number < 3 || depth == Depth::Full {
            add("counts", msm::counts);
            add("windows", msm::windows);
            add("batches", msm::batches);
        }
        if number < counts[1] && name != "b-is-zero" {
            add("tables", products::tables);
            add("fixed-base", products::fixed_base);
        }
        if number < counts[1] && has_prime_order {
            add("fft", products::fft);
        }
    }
    if depth != Depth::Tiny {
        suite.add("curve/shared-scalars", msm::shared_scalars);
        if !is_native {
            suite.add("curve/sampled", msm::sampled);
        }
        errors::add_checks(suite);
        pool::add_checks(suite);
    }
    workload::add_checks(suite);
}

/// A curve on the device, with its definition.
struct Setting<'a> {
    context: &'a mut Context,
    naive: &'static Naive,
    ops: CurveOps<u8>,
    /// The scalars, in plain form.
    field: Field<u8>,
}

impl<'a> Setting<'a> {
    fn new(context: &'a mut Context, name: &str) -> Result<Self> {
        let naive = Naive::named(name.trim_end_matches("/portable"))?;
        let build = if name.ends_with("/portable") { CurveOps::portable } else { CurveOps::new };
        Ok(Self {
            ops: build(&naive.curve, &context.device),
            field: Field::new(naive.curve.scalars())?,
            naive,
            context,
        })
    }

    /// These multiples of the generator.
    fn load(&self, logarithms: &[i64]) -> Result<Bases> {
        self.ops.load(&self.context.stream, &self.naive.stored(logarithms)?)
    }

    fn random_logarithms(&mut self, count: usize) -> Vec<i64> {
        (0..count).map(|_| self.context.rng.below(2 * naive::MOST_SMALL) as i64 - naive::MOST_SMALL as i64).collect()
    }

    fn random_scalars(&mut self, count: usize) -> Vec<BigUint> {
        (0..count).map(|_| self.context.rng.integer_below(self.field.big_modulus())).collect()
    }
}

fn encoded(field: &Field<u8>, scalars: &[BigUint]) -> Vec<u8> {
    scalars.iter().flat_map(|scalar| field.encode(&Scalar::from_biguint(scalar.clone()))).collect()
}
