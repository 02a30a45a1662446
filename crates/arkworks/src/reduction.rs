//! The reduction that ark-groth16 is generic over.

use ark_ff::PrimeField;
use ark_groth16::r1cs_to_qap::{LibsnarkReduction, R1CSToQAP, evaluate_constraint};
use ark_poly::EvaluationDomain;
use ark_relations::gr1cs::{ConstraintSystemRef, Matrix, SynthesisError};
use rayon::prelude::*;

use crate::Accelerator;

/// arkworks' `LibsnarkReduction`, with its transforms and quotient on the current [`Accelerator`].
///
/// `Groth16<E, PapilioReduction>` has the same keys and proofs as `Groth16<E>`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PapilioReduction;

impl R1CSToQAP for PapilioReduction {
    fn instance_map_with_evaluation<F: PrimeField, D: EvaluationDomain<F>>(
        system: ConstraintSystemRef<F>,
        point: &F,
    ) -> Result<(Vec<F>, Vec<F>, Vec<F>, F, usize, usize), SynthesisError> {
        LibsnarkReduction::instance_map_with_evaluation::<F, D>(system, point)
    }

    fn witness_map_from_matrices<F: PrimeField, D: EvaluationDomain<F>>(
        matrices: &[Matrix<F>],
        inputs: usize,
        constraints: usize,
        assignment: &[F],
    ) -> Result<Vec<F>, SynthesisError> {
        let domain = D::new(constraints + inputs).ok_or(SynthesisError::PolynomialDegreeTooLarge)?;
        let on_device = Accelerator::attempt("a Groth16 quotient", |accelerator| {
            let mut quotient = accelerator.begin_quotient(&domain)?;
            // One vector serves for a, b, c and the result, as fresh pages cost more than a transfer.
            let mut values = Vec::new();
            // After its constraints, a has a row for each public input.
            for (matrix, appended) in matrices[..3].iter().zip([&assignment[..inputs], &[], &[]]) {
                let value = |row: usize| match row.checked_sub(constraints) {
                    None => matrix.get(row).map_or(F::ZERO, |terms| evaluate_constraint(terms, assignment)),
                    Some(beyond) => appended.get(beyond).copied().unwrap_or(F::ZERO),
                };
                (0..domain.size()).into_par_iter().map(value).collect_into_vec(&mut values);
                quotient.push(&values)?;
            }
            let (stream, coefficients) = quotient.finish()?;
            stream.read(&coefficients, &mut values)?;
            Ok(values)
        });
        match on_device {
            Some(coefficients) => Ok(coefficients),
            None => LibsnarkReduction::witness_map_from_matrices::<F, D>(matrices, inputs, constraints, assignment),
        }
    }

    fn h_query_scalars<F: PrimeField, D: EvaluationDomain<F>>(
        max_power: usize,
        point: F,
        vanishing: F,
        delta_inverse: F,
    ) -> Result<Vec<F>, SynthesisError> {
        LibsnarkReduction::h_query_scalars::<F, D>(max_power, point, vanishing, delta_inverse)
    }
}
