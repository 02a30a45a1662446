//! Times the quotient, the witness map around it and a whole proof, with arkworks and with Papilio.

use std::time::{Duration, Instant};

use ark_bn254::{Bn254, Fr};
use ark_ff::{FftField, Field};
use ark_groth16::Groth16;
use ark_groth16::r1cs_to_qap::{LibsnarkReduction, R1CSToQAP};
use ark_poly::{EvaluationDomain, GeneralEvaluationDomain};
use papilio_arkworks::{Accelerator, PapilioReduction};
use rayon::prelude::*;

use crate::{Chain, Prover, seeded};

type Domain = GeneralEvaluationDomain<Fr>;

const LOG_QUOTIENT: u32 = 22;
const LOG_PROOF: u32 = 18;

pub fn run(accelerator: &Accelerator) {
    println!("BN254 on {:?}", accelerator.pool());
    let domain = Domain::new(1 << LOG_QUOTIENT).unwrap();
    let values = [3, 5, 7].map(|seed| {
        let factor = Fr::from(seed).inverse().unwrap();
        (0..1u64 << LOG_QUOTIENT).into_par_iter().map(|row| (Fr::from(row) * factor).square()).collect::<Vec<_>>()
    });
    race(
        &format!("Seven transforms and the quotient, 2^{LOG_QUOTIENT}"),
        3,
        || {
            let values = values.clone();
            timed(|| arkworks_quotient(domain, values))
        },
        || timed(|| accelerator.quotient(&domain, values.each_ref().map(Vec::as_slice)).unwrap()),
    );

    let (inputs, constraints, assignment) = (2, domain.size() - 2, &values[0]);
    let rows = |next| (0..constraints).into_par_iter().map(move |row| vec![(Fr::ONE, row + next)]).collect();
    let matrices = [0, 1, 2].map(rows);
    race(
        &format!("The witness map, 2^{LOG_QUOTIENT}"),
        1,
        || {
            timed(|| {
                LibsnarkReduction::witness_map_from_matrices::<_, Domain>(&matrices, inputs, constraints, assignment)
            })
        },
        || {
            timed(|| {
                PapilioReduction::witness_map_from_matrices::<_, Domain>(&matrices, inputs, constraints, assignment)
            })
        },
    );

    let circuit = Chain { steps: (1 << LOG_PROOF) - 2 };
    let key = Prover::<Bn254>::generate_random_parameters_with_reduction(circuit, &mut seeded(1)).unwrap();
    race(
        &format!("A whole proof, 2^{LOG_PROOF}"),
        3,
        || timed(|| Groth16::<Bn254>::create_random_proof_with_reduction(circuit, &key, &mut seeded(2)).unwrap()),
        || timed(|| Prover::<Bn254>::create_random_proof_with_reduction(circuit, &key, &mut seeded(2)).unwrap()),
    );
}

/// The same work with ark-poly, all in place.
fn arkworks_quotient(domain: Domain, mut values: [Vec<Fr>; 3]) -> Vec<Fr> {
    let coset = domain.get_coset(Fr::GENERATOR).unwrap();
    for values in &mut values {
        domain.ifft_in_place(values);
        coset.fft_in_place(values);
    }
    let (scale, [mut a, b, c]) = (domain.evaluate_vanishing_polynomial(Fr::GENERATOR).inverse().unwrap(), values);
    a.par_iter_mut().zip(&b).zip(&c).for_each(|((a, b), c)| *a = (*a * b - c) * scale);
    coset.ifft_in_place(&mut a);
    a
}

fn timed<R>(work: impl FnOnce() -> R) -> (R, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Takes turns, and checks every result. The first run builds tables and kernels, and is left out of the median.
fn race<R: PartialEq>(
    title: &str,
    runs: usize,
    arkworks: impl Fn() -> (R, Duration),
    papilio: impl Fn() -> (R, Duration),
) {
    let turn = |_| {
        let ((expected, before), (result, after)) = (arkworks(), papilio());
        assert!(result == expected, "{title}: the results differ");
        (before, after)
    };
    let (before, after): (Vec<_>, Vec<_>) = (0..=runs).map(turn).unzip();
    println!("{title}");
    for (name, mut times) in [("arkworks", before), ("Papilio", after)] {
        times[1..].sort();
        println!("  {name:9} median {:.1?} of {:.1?}, first {:.1?}", times[1 + runs / 2], &times[1..], times[0]);
    }
}
