//! The device source of `real_inverse`, which inverts one element by itself.

use papilio_field::{BigUint, FieldSpec};

/// As in `kernels/divsteps.h`.
const LIMB_BITS: u32 = 30;

/// The power of an element that is its inverse, in little-endian limbs.
pub fn exponent(field: &FieldSpec) -> Vec<u64> {
    (field.big_modulus().pow(field.degree() as u32) - 2u32).to_u64_digits()
}

pub fn source(field: &FieldSpec) -> String {
    if field.bits() > 64 { by_division_steps(field) } else { by_exponentiation(field) }
}

/// No extension has more than 128 bits.
fn by_exponentiation(field: &FieldSpec) -> String {
    let exponent = exponent(field).iter().rev().fold(0, |value, &limb| value << 64 | u128::from(limb));
    format!(
        "#define EXPONENT_BITS {}\n#define EXPONENT_LOW ((u64){:#x}ul)\n#define EXPONENT_HIGH ((u64){:#x}ul)\n{}",
        exponent.ilog2() + 1,
        exponent as u64,
        exponent >> 64,
        include_str!("../../kernels/fermat.h")
    )
}

fn by_division_steps(field: &FieldSpec) -> String {
    // Values go down to -2p.
    let (count, radix) = ((field.bits() + 2).div_ceil(LIMB_BITS), BigUint::from(1u32) << LIMB_BITS);
    let limbs = (0..count).map(|index| format!("{:#x}", (field.big_modulus() >> (index * LIMB_BITS)) % &radix));
    format!(
        "#define LIMBS {count}\n#define MODULUS_LIMBS {{{}}}\n#define MODULUS_INVERSE {:#x}u\n{}",
        limbs.collect::<Vec<_>>().join(", "),
        field.big_modulus().modinv(&radix).expect("the modulus is odd"),
        include_str!("../../kernels/divsteps.h")
    )
}
