//! Extension arithmetic against Plonky3's.

use p3_field::extension::BinomialExtensionField;
use p3_field::{ExtensionField, PrimeField64};
use papilio::vec::column;
use papilio::{Buffer, Field, Result, Scalar, VecOps, fields};
use papilio_conformance::data::Rng;
use papilio_conformance::support::backends;

const LENGTH: usize = 301;

fn to_scalar<B: PrimeField64, E: ExtensionField<B>>(value: &E) -> Scalar {
    Scalar::from_coefficients(value.as_basis_coefficients_slice().iter().map(B::as_canonical_u64))
}

fn compare<B: PrimeField64, E: ExtensionField<B>>(field: Field<u8>) -> Result<()> {
    let mut rng = Rng::named(field.name());
    let mut random = || E::from_basis_coefficients_fn(|_| B::from_u64(rng.next_u64()));
    let ([a, b], k) = ([(); 2].map(|()| [(); LENGTH].map(|()| random())), random());
    let c = [(); LENGTH].map(|()| random().as_basis_coefficients_slice()[0]);
    let scalars = |values: &[E]| values.iter().map(to_scalar::<B, E>).collect::<Vec<_>>();

    let fused: Vec<_> = (0..LENGTH).map(|i| (a[i] * b[i] - a[i] * c[i] + c[i]) * k).collect();
    let inverses: Vec<_> = a.iter().map(E::inverse).collect();
    let value: E = k.powers().zip(c).map(|(power, c)| power * c).sum();

    let (base, k) = (Field::<u8>::new(&field.base())?, to_scalar::<B, E>(&k));
    for device in backends() {
        let (stream, ops) = (device.stream()?, VecOps::new(&field, &device));
        let upload = |field: &Field<u8>, values: &[E]| stream.upload(field, &field.elements(&scalars(values))?);
        let download = |buffer: &Buffer<u8>| field.scalars(&stream.download(buffer)?);
        let (a, b, c) = (upload(&field, &a)?, upload(&field, &b)?, upload(&base, &c.map(E::from))?);

        let expr = (column(&a) * &b - column(&a) * &c + &c) * &k;
        assert_eq!(download(&ops.compute(&stream, expr)?)?, scalars(&fused), "on {device}");
        assert_eq!(download(&ops.evaluate(&stream, &c, &k)?)?, scalars(&[value]), "on {device}");
        ops.inverse(&stream, &a, &a)?;
        assert_eq!(download(&a)?, scalars(&inverses), "on {device}");
    }
    Ok(())
}

#[test]
fn goldilocks_quadratic() -> Result<()> {
    use p3_goldilocks::Goldilocks;
    compare::<Goldilocks, BinomialExtensionField<Goldilocks, 2>>(fields::goldilocks_quadratic().erased())
}

#[test]
fn babybear_quartic() -> Result<()> {
    use p3_baby_bear::BabyBear;
    compare::<BabyBear, BinomialExtensionField<BabyBear, 4>>(fields::babybear_quartic().erased())
}

#[test]
fn koalabear_quartic() -> Result<()> {
    use p3_koala_bear::KoalaBear;
    compare::<KoalaBear, BinomialExtensionField<KoalaBear, 4>>(fields::koalabear_quartic().montgomery().erased())
}
