//! The small fields and their extensions against Plonky3.

use p3_baby_bear::BabyBear;
use p3_field::extension::BinomialExtensionField;
use p3_field::{ExtensionField, PrimeField64, TwoAdicField};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use papilio_field::{FieldSpec, Scalar, fields};

use crate::samples::Random;

fn check<F: PrimeField64 + TwoAdicField, E: ExtensionField<F>>(spec: &FieldSpec) {
    let scalar = |value: F| Scalar::from(value.as_canonical_u64());
    assert_eq!(spec.modulus(), F::ORDER_U64.into());
    assert_eq!(*spec.generator(), scalar(F::GENERATOR));
    assert_eq!(spec.two_adicity() as usize, F::TWO_ADICITY);
    for log_n in 0..=spec.two_adicity() {
        assert_eq!(spec.root(log_n).unwrap(), scalar(F::two_adic_generator(log_n as usize)));
    }
    let theirs =
        |value: &Scalar| E::from_basis_coefficients_fn(|i| F::from_u64(value.coefficient(i).to_u64().unwrap()));
    for pair in Random(4).scalars(spec, 60).chunks(2) {
        let (a, b) = (&pair[0], &pair[1]);
        assert_eq!(theirs(&spec.add(a, b)), theirs(a) + theirs(b));
        assert_eq!(theirs(&spec.sub(a, b)), theirs(a) - theirs(b));
        assert_eq!(theirs(&spec.mul(a, b)), theirs(a) * theirs(b));
        assert_eq!(theirs(&spec.pow(a, 1001)), theirs(a).exp_u64(1001));
        assert_eq!(theirs(&spec.inverse(a)), theirs(a).try_inverse().unwrap_or_default());
    }
}

#[test]
fn roots_and_extension_arithmetic_are_equal() {
    check::<Goldilocks, BinomialExtensionField<_, 2>>(&fields::goldilocks_quadratic());
    check::<BabyBear, BinomialExtensionField<_, 4>>(&fields::babybear_quartic());
    check::<KoalaBear, BinomialExtensionField<_, 4>>(&fields::koalabear_quartic());
}
