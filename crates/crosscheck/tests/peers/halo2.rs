use halo2curves::ff::PrimeField;
use halo2curves::fft::best_fft;
use halo2curves::{bn256, pasta};
use papilio::{Field, fields};
use papilio_conformance::data::Rng;

use crate::{assert_agrees, natural};

const LOG_N: u32 = 8;

fn agrees_with_best_fft<F: PrimeField>(field: Field<u8>) {
    let input = Rng::named(field.name()).elements(&field, 1 << LOG_N);
    let element = |bytes: &[u8]| {
        let mut repr = F::Repr::default();
        repr.as_mut().copy_from_slice(bytes);
        F::from_repr(repr).unwrap()
    };
    let mut values: Vec<F> = input.chunks(field.width()).map(element).collect();
    best_fft(&mut values, F::ROOT_OF_UNITY.pow([1 << (F::S - LOG_N)]), LOG_N);
    let expected: Vec<u8> = values.iter().flat_map(|value| value.to_repr().as_ref().to_vec()).collect();
    assert_agrees(&natural(&field, LOG_N, 1), &input, &expected);
}

#[test]
fn bn254() {
    agrees_with_best_fft::<bn256::Fr>(fields::bn254_halo2().erased());
}

#[test]
fn pallas() {
    agrees_with_best_fft::<pasta::Fq>(fields::pallas().erased());
}

#[test]
fn vesta() {
    agrees_with_best_fft::<pasta::Fp>(fields::vesta().erased());
}
