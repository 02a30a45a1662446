//! The hooks that make `kernels/map.h` compute one program.

use super::Operator;
use super::program::{Bindings, Constant, Program, Step};
use crate::engine::Domain;

/// With `in_memory` the constants come in a buffer instead of by value.
pub fn hooks(program: &Program, bindings: &Bindings<'_>, items: usize, in_memory: bool) -> String {
    let mut members = format!("    u64 rotations[{}];\n", rotation_slots(bindings));
    for (index, constant) in bindings.constants.iter().enumerate() {
        let kind = if matches!(constant, Constant::Element(_)) { "elem" } else { "elem_factor" };
        members += &format!("    {kind} k{index};\n");
    }

    let (parameter, constants, mut opens) = match in_memory {
        true => ("VIEW(const Constants, stored)", "stored->", vec!["OPEN(stored);".to_owned()]),
        false => ("Constants constants", "constants.", Vec::new()),
    };
    let mut columns = Vec::new();
    for (index, &(_, domain)) in bindings.columns.iter().enumerate() {
        columns.push(format!(", VIEW(const {}, column{index})", type_of(domain)));
        opens.push(format!("OPEN(column{index});"));
    }

    let (mut starts, mut lines) = (Vec::new(), Vec::new());
    for (index, &(step, domain)) in program.steps.iter().enumerate() {
        let kind = type_of(domain);
        lines.push(format!("{kind} v{index} = {};", value_of(step, kind, constants)));
        if let Step::Powers(first) = step {
            let (ratio, leap) = (first + 1, first + 2);
            starts.push(format!("elem power{first} = times_power({constants}k{first}, {constants}k{ratio}, index);"));
            lines.push(format!("power{first} = elem_mul_factor(power{first}, {constants}k{leap});"));
        }
    }
    lines.push(format!("result = v{};", program.steps.len() - 1));

    [
        format!("typedef struct __attribute__((aligned(16))) {{\n{members}}} Constants;\n"),
        format!("#define ITEMS {items}\n#define CONSTANTS {parameter}\n"),
        long_macro("COLUMNS", &columns),
        long_macro("OPEN_COLUMNS", &opens),
        long_macro("START_POWERS(index)", &starts),
        long_macro("COMPUTE(index, result)", &lines),
    ]
    .concat()
}

/// An even number, so that the constants after the rotations need no padding, and never none.
pub fn rotation_slots(bindings: &Bindings<'_>) -> usize {
    bindings.rotations.len().max(1).next_multiple_of(2)
}

fn value_of(step: Step, kind: &str, constants: &str) -> String {
    match step {
        Step::Load { column, rotation: None } => format!("{kind}_load(column{column} + index)"),
        Step::Load { column, rotation: Some(rotation) } => {
            format!("{kind}_load(column{column} + rotate_index(index, {constants}rotations[{rotation}], length))")
        }
        Step::Constant(constant) => format!("{constants}k{constant}"),
        Step::Powers(first) => format!("power{first}"),
        Step::Lift(a) => format!("elem_from_base(v{a})"),
        Step::Binary(Operator::Add, a, b) => format!("{kind}_add(v{a}, v{b})"),
        Step::Binary(Operator::Sub, a, b) => format!("{kind}_sub(v{a}, v{b})"),
        Step::Binary(Operator::Mul, a, b) => format!("{kind}_mul(v{a}, v{b})"),
        Step::MulBase(a, b) => format!("elem_mul_base(v{a}, v{b})"),
        Step::Scale(a, factor) => format!("elem_mul_factor(v{a}, {constants}k{factor})"),
    }
}

fn type_of(domain: Domain) -> &'static str {
    match domain {
        Domain::Whole => "elem",
        Domain::Base => "base",
    }
}

fn long_macro(name: &str, lines: &[String]) -> String {
    lines.iter().fold(format!("#define {name}"), |text, line| text + " \\\n    " + line) + "\n"
}
