//! The `base_` functions of a prime that is held in an array of words.

use num_bigint::BigUint;
use papilio_field::Form;

use crate::chain::{Chain, Syntax};
use crate::modular::power_of_word;
use crate::{FactorForm, Modulus, Number};

/// Four parts save nearly all that cutting can, and still fit in registers.
pub(crate) fn factor_form(modulus: &Modulus) -> FactorForm {
    FactorForm::new(modulus, if modulus.words() <= 8 { 4 } else { 2 })
}

/// The expressions for the `count` words of the `base` called `name`.
pub fn word_expressions(name: &str, count: usize) -> Vec<String> {
    (0..count)
        .map(|index| format!("{name}.w[{index}]"))
        .collect()
}

pub(crate) fn source(modulus: &Modulus, form: Form, syntax: Syntax) -> String {
    let factors = factor_form(modulus);
    let function = |head: &str,
                    operands: &[String],
                    body: &dyn Fn(&mut Chain, &[Number]) -> Number| {
        let mut chain = Chain::default();
        let numbers: Vec<_> = operands
            .iter()
            .map(|_| modulus.input(&mut chain, 1))
            .collect();
        let result = body(&mut chain, &numbers);
        let result = modulus.reduce(&mut chain, &result);
        let inputs: Vec<_> = operands
            .iter()
            .flat_map(|name| word_expressions(name, modulus.words()))
            .collect();
        let outputs = word_expressions("result", modulus.words());
        let statements = chain
            .finish(&result.padded(modulus.words()))
            .statements(syntax, &inputs, &outputs);
        format!("\nFUNCTION base {head} {{\n    base result;\n{statements}    return result;\n}}\n")
    };
    let binary = |name: &str, body: fn(&Modulus, &mut Chain, &Number, &Number) -> Number| {
        let operands = ["a".to_owned(), "b".to_owned()];
        function(
            &format!("{name}(base a, base b)"),
            &operands,
            &|chain, x| body(modulus, chain, &x[0], &x[1]),
        )
    };
    let times_constant = |name: &str, factor: &BigUint| {
        // Constants take no registers, so every word can be a part of its own.
        let form = FactorForm::new(modulus, modulus.words());
        let body =
            |chain: &mut Chain, x: &[Number]| form.product(chain, &x[0], &form.constant(factor));
        function(&format!("{name}(base a)"), &["a".to_owned()], &body)
    };

    let mut source = include_str!("../kernels/multiword.h").to_owned();
    source += &binary("base_add", Modulus::add);
    source += &binary("base_sub", Modulus::sub);
    source += &binary("base_mont_mul", Modulus::montgomery_product);
    source += &match form {
        Form::Plain => binary("base_mul", Modulus::plain_product),
        Form::Montgomery => {
            "\nINLINE base base_mul(base a, base b) { return base_mont_mul(a, b); }\n".to_owned()
        }
    };
    source += &times_constant("base_to_mont", &power_of_word(modulus.words()));
    source += &function("base_from_mont(base a)", &["a".to_owned()], &|chain, x| {
        modulus.montgomery_product(chain, &Number::constant(&1u32.into()), &x[0])
    });

    source += &format!(
        "\ntypedef struct {{ base part[{}]; }} base_factor;\n",
        factors.parts()
    );
    let parts = (0..factors.parts()).map(|index| format!("b.part[{index}]"));
    let operands: Vec<_> = std::iter::once("a".to_owned()).chain(parts).collect();
    let product = |chain: &mut Chain, x: &[Number]| factors.product(chain, &x[0], &x[1..]);
    source
        + &function(
            "base_mul_factor(base a, base_factor b)",
            &operands,
            &product,
        )
}
