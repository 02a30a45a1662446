//! Plonky3's elements keep their values, whichever form the device holds.

use p3_baby_bear::BabyBear;
use p3_field::extension::BinomialExtensionField;
use p3_goldilocks::Goldilocks;
use papilio::vec::Operation;
use papilio::{AsFormat, ErrorKind, Field, Form, Pool, devices, fields};
use papilio_plonky3::PapilioField;

use crate::random;

fn check_squares<T: p3_field::Field>(own: &Field<T>, values: &[T]) {
    let pool = Pool::new([devices::cpu()]).unwrap();
    let squares: Vec<_> = values.iter().map(T::square).collect();
    for field in [own.plain(), own.montgomery(), own.plain().montgomery(), own.montgomery().plain()] {
        assert_eq!(field.format().is_same_bytes(), field.form() == own.form(), "{field:?}");
        assert_eq!(field.element(5).unwrap(), T::from_u8(5), "{field:?}");
        assert_eq!(pool.vec(&field, Operation::Mul, &[values, values], None).unwrap(), squares, "{field:?}");
    }
}

#[test]
fn products_are_right_in_both_forms() {
    check_squares(&BabyBear::papilio_field(), &random(64, 1).values);
    check_squares(&Goldilocks::papilio_field(), &random(64, 1).values);
}

#[test]
fn an_extension_is_one_value() {
    let quartic = fields::babybear_quartic().with_form(Form::Montgomery);
    // SAFETY: both types are plain words.
    let (whole, part) = unsafe { (Field::with_same_bytes(&quartic), Field::<BabyBear>::with_same_bytes(&quartic)) };
    let values = random::<BabyBear>(16, 4).values;
    let values: Vec<BinomialExtensionField<BabyBear, 4>> = p3_field::BasedVectorSpace::reconstitute_from_base(values);
    check_squares(&whole.unwrap(), &values);
    assert_eq!(part.unwrap_err().kind(), ErrorKind::InvalidArgument);
}
