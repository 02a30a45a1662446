//! The device source of a field.

use num_bigint::BigUint;
use papilio_field::{FieldSpec, Form, Scalar};
use papilio_hal::Capabilities;

use crate::{Modulus, multiword};

/// Device source for the type `base`, the prime field, and the type `elem`, which is the extension
/// or else `base` again. Both have the size of a stored element, and their natural alignment up to
/// 16 bytes. Every result is reduced; Goldilocks takes any `u64` as an operand.
///
/// With `X` for either type:
///
/// | Function | Result |
/// |---|---|
/// | `X_load(pointer)`, `X_store(pointer, a)` | Moves a value in global memory; loading reduces it |
/// | `X_zero()`, `X_one()`, `X_is_zero(a)` | |
/// | `X_add(a, b)`, `X_sub(a, b)`, `X_neg(a)`, `X_mul(a, b)` | In the field's own form |
/// | `elem_from_base(a)`, `elem_mul_base(a, b)` | In the field's own form |
/// | `X_mul_factor(a, f)` | The fastest product; `f` is an `X_factor` from [`prepare_factor`] |
/// | `X_mont_mul(a, b)`, `elem_mont_mul_base(a, b)` | `a * b / R` in either form |
/// | `X_to_mont(a)`, `X_from_mont(a)` | `a * R` and `a / R` in either form |
///
/// The macros `ELEM_DEGREE` and `BASE_IS_MONTGOMERY` describe the field. An extension's
/// coefficients are `a.c[i]`, and a long prime's 32-bit words are `a.w[i]`.
pub fn arithmetic(field: &FieldSpec, capabilities: &Capabilities) -> String {
    let modulus = Modulus::of(field);
    let prime = field.big_modulus();
    let scaled = |value: &BigUint| (value << (8 * field.width())) % prime;
    let radix = scaled(&BigUint::from(1u32));
    let is_montgomery = field.form() == Form::Montgomery;

    let mut source = format!("// Arithmetic modulo {prime:#x}.\n");
    let mut define = |name: &str, value: String| source += &format!("#define {name} {value}\n");
    define("BASE_IS_MONTGOMERY", u8::from(is_montgomery).to_string());
    define("ELEM_DEGREE", field.degree().to_string());
    define("ELEM_ALIGNMENT", alignment(field.element_bytes()).to_string());
    if is_multiword(field) {
        define("BASE_WORDS", modulus.words().to_string());
        define("BASE_ALIGNMENT", alignment(field.width()).to_string());
        source += &multiword::source(&modulus, field.form(), capabilities);
    } else if field.is_goldilocks() {
        define("BASE_MODULUS", format!("((u64){prime:#x}ul)"));
        source += include_str!("../kernels/goldilocks.h");
    } else {
        define("BASE_MODULUS", format!("{prime:#x}u"));
        define("BASE_INVERSE", format!("{:#x}u", modulus.minus_inverse().wrapping_neg()));
        define("BASE_R_SQUARED", format!("{:#x}u", scaled(&radix)));
        source += include_str!("../kernels/small.h");
    }

    source += &constant(field, "base_one", &if is_montgomery { radix } else { 1u32.into() });
    if field.degree() > 1 {
        source += &constant(field, "base_scaled_non_residue", &scaled(field.non_residue().biguint()));
    }
    source + include_str!("../kernels/element.h")
}

/// The bytes of the `elem_factor` that stands for `factor`, and with `field.base()` those of the
/// `base_factor`. They are a whole number of elements, and the same in either form of the field.
pub fn prepare_factor(field: &FieldSpec, factor: &Scalar) -> Vec<u8> {
    if !is_multiword(field) {
        return field.with_form(Form::Montgomery).encode(factor);
    }
    let parts = multiword::factor_form(&Modulus::of(field)).prepare(factor.biguint());
    let plain = field.with_form(Form::Plain);
    parts.into_iter().flat_map(|part| plain.encode(&Scalar::from_biguint(part))).collect()
}

fn is_multiword(field: &FieldSpec) -> bool {
    field.bits() > 31 && !field.is_goldilocks()
}

fn alignment(bytes: usize) -> usize {
    1 << bytes.trailing_zeros().min(4)
}

/// A function that returns the `base` stored as `value`.
fn constant(field: &FieldSpec, name: &str, value: &BigUint) -> String {
    let initializer = if is_multiword(field) { multiword::initializer(value) } else { format!("{value:#x}u") };
    format!("\nINLINE base {name}(void) {{ base a = {initializer}; return a; }}\n")
}
