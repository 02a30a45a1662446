//! The check of each proof, by arkworks' pairing. It shares no arithmetic with the prover.

use ark_ec::pairing::{MillerLoopOutput, Pairing};
use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{Field, PrimeField};
use papilio::curve::Point;
use papilio::{Result, Scalar};
use papilio_hal::bail;
use rayon::prelude::*;

use crate::{Constants, Proof};

/// The verifying key of any pairing.
pub struct Verifier(Box<dyn Fn(&Proof) -> Verdict + Send + Sync>);

struct Verdict {
    is_in_subgroups: bool,
    holds: bool,
}

impl Verifier {
    /// For checked points of the two groups of `E`.
    pub fn new<E, G1, G2>(constants: &Constants) -> Self
    where
        E: Pairing<G1Affine = Affine<G1>, G2Affine = Affine<G2>>,
        G1: SWCurveConfig,
        G2: SWCurveConfig,
    {
        let inputs: Vec<Affine<G1>> = constants.inputs.iter().map(affine).collect();
        let [beta, gamma, delta] = [&constants.beta_g2, &constants.gamma_g2, &constants.delta_g2]
            .map(|point| E::G2Prepared::from(affine::<G2>(point)));
        let expected = E::final_exponentiation(E::miller_loop(affine::<G1>(&constants.alpha_g1), beta));
        Self(Box::new(move |proof| {
            let (a, b, c) = (affine::<G1>(&proof.a), affine::<G2>(&proof.b), affine::<G1>(&proof.c));
            let terms = inputs[1..].par_iter().zip(&proof.public);
            let terms: Vec<_> = terms.map(|(point, value)| point.mul_bigint(value.biguint().to_u64_digits())).collect();
            let statement = terms.iter().fold(inputs[0].into_group(), |sum, term| sum + term).into_affine();
            let (mut is_in_subgroups, mut holds) = (false, false);
            rayon::join(
                || {
                    let (own, others) = rayon::join(
                        || E::miller_loop(a, b),
                        || E::multi_miller_loop([-statement, -c], [gamma.clone(), delta.clone()]),
                    );
                    let found = E::final_exponentiation(MillerLoopOutput(own.0 * others.0));
                    holds = found.is_some() && found == expected;
                },
                || is_in_subgroups = is_in_subgroup(&a) && is_in_subgroup(&b) && is_in_subgroup(&c),
            );
            Verdict { is_in_subgroups, holds }
        }))
    }

    pub(crate) fn verify(&self, proof: &Proof) -> Result<()> {
        match self.0(proof) {
            // The pairing may not see the stray component, and it would tell of the witness.
            Verdict { is_in_subgroups: false, .. } => {
                bail!(InvalidValue, "the key is damaged: it has points outside the subgroup of prime order")
            }
            Verdict { holds: false, .. } => {
                bail!(InvalidValue, "the proof does not verify: the witness does not satisfy the key's circuit")
            }
            _ => Ok(()),
        }
    }
}

fn is_in_subgroup<P: SWCurveConfig>(point: &Affine<P>) -> bool {
    point.is_zero() || point.is_in_correct_subgroup_assuming_on_curve()
}

fn affine<P: SWCurveConfig>(point: &Point) -> Affine<P> {
    let Point::Affine(x, y) = point else { return Affine::identity() };
    Affine::new_unchecked(element(x), element(y))
}

fn element<F: Field>(value: &Scalar) -> F {
    let coefficient = |index| PrimeField::from_le_bytes_mod_order(&value.coefficient(index).biguint().to_bytes_le());
    F::from_base_prime_field_elems((0..F::extension_degree() as usize).map(coefficient)).expect("that is the degree")
}
