//! Plonky3's element types as Papilio's fields.

use std::sync::LazyLock;

use p3_baby_bear::BabyBear;
use p3_field::{PrimeField64, TwoAdicField};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use papilio::{Field, fields};

/// A Plonky3 field whose memory devices take as it is: BabyBear, KoalaBear or Goldilocks.
pub trait PapilioField: TwoAdicField + PrimeField64 + sealed::Sealed {
    /// The field for the rest of Papilio's API, with Plonky3's roots and form.
    fn papilio_field() -> Field<Self>;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! support {
    ($($element:ty = $field:expr;)*) => {$(
        impl sealed::Sealed for $element {}

        impl PapilioField for $element {
            fn papilio_field() -> Field<Self> {
                static FIELD: LazyLock<Field<$element>> = LazyLock::new(|| {
                    // SAFETY: the type is a `repr(transparent)` wrapper of one integer.
                    unsafe { Field::with_same_bytes(&$field) }.expect("the integer is one element")
                });
                FIELD.clone()
            }
        }
    )*};
}

support! {
    BabyBear = fields::babybear().montgomery();
    KoalaBear = fields::koalabear().montgomery();
    Goldilocks = fields::goldilocks();
}
