use ark_ff::{BigInteger, PrimeField};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use papilio::{Field, fields};
use papilio_conformance::data::Rng;
use papilio_conformance::ntt::{Case, Operation, Shift};

use crate::{assert_agrees, natural};

const LOG_N: u32 = 8;

fn agrees_with_ark_poly<F: PrimeField>(field: Field<u8>) {
    let input = Rng::named(field.name()).elements(&field, 1 << LOG_N);
    let values: Vec<F> = input.chunks(field.width()).map(F::from_le_bytes_mod_order).collect();
    let bytes =
        |values: Vec<F>| -> Vec<u8> { values.iter().flat_map(|value| value.into_bigint().to_bytes_le()).collect() };

    let domain = Radix2EvaluationDomain::<F>::new(values.len()).unwrap();
    let case = natural(&field, LOG_N, 1);
    assert_agrees(&case, &input, &bytes(domain.fft(&values)));

    // The only coset of two that is not shifted further is the generator's own.
    let coset = domain.get_coset(F::GENERATOR).unwrap();
    let case = Case { shift: Shift::Coset(0, 1), ..case }.computing(Operation::Inverse);
    assert_agrees(&case, &input, &bytes(coset.ifft(&values)));
}

#[test]
fn bn254() {
    agrees_with_ark_poly::<ark_bn254::Fr>(fields::bn254().erased());
}

#[test]
fn bls12_381() {
    agrees_with_ark_poly::<ark_bls12_381::Fr>(fields::bls12_381().erased());
}

#[test]
fn bls12_377() {
    agrees_with_ark_poly::<ark_bls12_377::Fr>(fields::bls12_377().erased());
}
