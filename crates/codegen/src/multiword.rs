//! The `base_` functions of a prime that is held in an array of words.

use num_bigint::BigUint;
use papilio_field::Form;
use papilio_hal::Capabilities;

use crate::chain::{Chain, Syntax};
use crate::modular::power_of_word;
use crate::{FactorForm, Modulus, Number};

/// How an `elem_factor` is stored. Four parts save nearly all that cutting can.
pub fn factor_form(modulus: &Modulus) -> FactorForm {
    FactorForm::new(modulus, if modulus.is_short() { 4 } else { 2 })
}

/// The expressions for the `count` words of each `base` in `names`.
pub fn word_expressions(names: &[impl AsRef<str>], count: usize) -> Vec<String> {
    names.iter().flat_map(|name| (0..count).map(|index| format!("{}.w[{index}]", name.as_ref()))).collect()
}

/// A function whose `statements` leave its result in the parameter `x`.
pub fn base_function(name_and_parameters: &str, statements: &str) -> String {
    format!("\nFUNCTION base {name_and_parameters} {{\n{statements}    return x;\n}}\n")
}

/// The initializer of the `base` that is stored as `value`.
pub(crate) fn initializer(value: &BigUint) -> String {
    let words: Vec<_> = value.iter_u32_digits().map(|word| format!("{word:#x}u")).collect();
    format!("{{{{{}}}}}", if words.is_empty() { "0".to_owned() } else { words.join(", ") })
}

/// Whether products call `kernels/product_loop.h` instead of being carry chains.
pub(crate) fn products_are_loops(modulus: &Modulus, syntax: Syntax) -> bool {
    syntax == Syntax::Portable && modulus.words() > 2
}

pub(crate) fn source(modulus: &Modulus, form: Form, capabilities: &Capabilities) -> String {
    let (syntax, words) = (Syntax::of(capabilities), modulus.words());
    let binary = |name: &str, operation: fn(&Modulus, &mut Chain, &Number, &Number) -> Number| {
        let mut chain = Chain::default();
        let (x, y) = (modulus.input(&mut chain), modulus.input(&mut chain));
        let result = operation(modulus, &mut chain, &x, &y);
        let result = modulus.reduce(&mut chain, &result).padded(words);
        let operands = word_expressions(&["x", "y"], words);
        let body = chain.finish(&result).statements(syntax, &operands, &operands[..words]);
        base_function(&format!("{name}(base x, base y)"), &body)
    };
    let product = |result: &str| format!("\nINLINE base base_mul(base x, base y) {{ return {result}; }}\n");
    let (factors, are_loops) = (factor_form(modulus), products_are_loops(modulus, syntax));

    let mut source = include_str!("../kernels/multiword.h").to_owned();
    source += &binary("base_add", Modulus::add);
    source += &binary("base_sub", Modulus::sub);
    if are_loops {
        let unrolls = capabilities.is_gpu && modulus.is_short();
        source += &format!("\n#define BASE_PRODUCT_LOOP {}\n", if unrolls { "UNROLL" } else { "NO_UNROLL" });
        source += &format!("#define BASE_MINUS_INVERSE {:#x}u\n", modulus.minus_inverse());
        source +=
            &format!("INLINE base base_modulus(void) {{ base p = {}; return p; }}\n\n", initializer(modulus.value()));
        source += include_str!("../kernels/product_loop.h");
        source += &base_function(
            "base_mont_mul(base x, base y)",
            "    x = base_product_loop(x, &y, BASE_WORDS, BASE_WORDS);\n",
        );
    } else {
        source += &binary("base_mont_mul", Modulus::montgomery_product);
    }
    source += &base_function("base_to_mont(base x)", &factors.constant_statements(syntax, &power_of_word(words), true));
    source += "\nINLINE base base_from_mont(base x) { base unit = {{1}}; return base_mont_mul(unit, x); }\n";
    source += &match form {
        Form::Montgomery => product("base_mont_mul(x, y)"),
        _ if are_loops => product("base_to_mont(base_mont_mul(x, y))"),
        _ => binary("base_mul", Modulus::plain_product),
    };
    source += &format!("\ntypedef struct {{ base part[{}]; }} base_factor;\n", factors.parts());
    source + &base_function("base_mul_factor(base x, base_factor y)", &factors.statements(syntax, "y.part", true))
}
