use std::fs;
use std::iter::successors;

use bls12_381::{G1Affine, G1Projective, Scalar};
use group::ff::PrimeField;
use papilio::fft::{best_fft, group_fft, inverse_group_fft, v013};
use papilio::{ErrorKind, Result};
use papilio_conformance::support::public_vectors;

fn root(log_n: u32) -> Scalar {
    (log_n..Scalar::S).fold(Scalar::ROOT_OF_UNITY, |root, _| root.square())
}

fn scalars(log_n: u32) -> Vec<Scalar> {
    successors(Some(-Scalar::from(3)), |last| Some(last.square() + Scalar::one())).take(1 << log_n).collect()
}

fn in_the_exponent(scalars: &[Scalar]) -> Vec<G1Projective> {
    scalars.iter().map(|scalar| G1Projective::generator() * scalar).collect()
}

#[test]
fn scalars_and_points_follow_the_definition() -> Result<()> {
    for log_n in [0, 1, 2, 4] {
        let (omega, coefficients) = (root(log_n).invert().unwrap(), scalars(log_n));
        let evaluate = |x: Scalar| coefficients.iter().rfold(Scalar::zero(), |sum, coefficient| sum * x + coefficient);
        let domain = successors(Some(Scalar::one()), |x| Some(x * omega));
        let expected: Vec<_> = domain.take(1 << log_n).map(evaluate).collect();

        let mut values = coefficients.clone();
        best_fft(&mut values, omega, log_n)?;
        assert_eq!(values, expected);

        let mut points = in_the_exponent(&coefficients);
        group_fft(&mut points, omega, log_n)?;
        assert_eq!(points, in_the_exponent(&expected));
        inverse_group_fft(&mut points, omega, log_n)?;
        assert_eq!(points, in_the_exponent(&coefficients));
    }
    Ok(())
}

#[test]
fn halo2_agrees() -> Result<()> {
    use halo2curves::bn256::{Fr, G1};
    use halo2curves::ff::PrimeField;

    let omega = (6..Fr::S).fold(Fr::ROOT_OF_UNITY, |root, _| root * root);
    let mut ours: Vec<_> = successors(Some(-Fr::from(3)), |last| Some(last * last)).take(64).collect();
    let in_the_exponent = |scalars: &[Fr]| scalars.iter().map(|scalar| G1::generator() * scalar).collect::<Vec<_>>();
    let (mut theirs, mut points) = (ours.clone(), in_the_exponent(&ours));

    halo2curves::fft::best_fft(&mut theirs, omega, 6);
    v013::best_fft(&mut ours, omega, 6)?;
    v013::group_fft(&mut points, omega, 6)?;
    assert_eq!(ours, theirs);
    assert_eq!(points, in_the_exponent(&theirs));
    Ok(())
}

#[test]
fn a_wrong_length_or_root_changes_nothing() {
    let (mut values, mut points) = (scalars(2), in_the_exponent(&scalars(2)));
    let cases = [
        (root(1), 1, ErrorKind::InvalidLength),
        (root(2), u32::MAX, ErrorKind::InvalidLength),
        (root(1), 2, ErrorKind::InvalidRoot),
        (root(3), 2, ErrorKind::InvalidRoot),
        (Scalar::zero(), 2, ErrorKind::InvalidRoot),
    ];
    for (omega, log_n, kind) in cases {
        assert_eq!(best_fft(&mut values, omega, log_n).unwrap_err().kind(), kind);
        assert_eq!(group_fft(&mut points, omega, log_n).unwrap_err().kind(), kind);
        assert_eq!(inverse_group_fft(&mut points, omega, log_n).unwrap_err().kind(), kind);
    }
    assert_eq!(best_fft(&mut [], Scalar::one(), 0).unwrap_err().kind(), ErrorKind::InvalidLength);
    assert!(values == scalars(2) && points == in_the_exponent(&values));
}

#[test]
fn ethereums_monomial_points_become_its_lagrange_points() -> Result<()> {
    let Some(path) = public_vectors("ethereum-kzg/trusted_setup.txt") else { return Ok(()) };
    let text = fs::read_to_string(path).unwrap();
    let parse = |hex: &str| {
        let bytes = std::array::from_fn(|index| u8::from_str_radix(&hex[2 * index..][..2], 16).unwrap());
        G1Projective::from(G1Affine::from_compressed_unchecked(&bytes).unwrap())
    };
    let mut points: Vec<_> = text.split_whitespace().filter(|word| word.len() == 96).map(parse).collect();
    assert_eq!(points.len(), 2 * 4096);

    let (lagrange, monomial) = points.split_at_mut(4096);
    assert_eq!(monomial[0], G1Projective::generator());
    inverse_group_fft(monomial, root(12), 12)?;
    assert!(monomial == lagrange);
    Ok(())
}
