//! Collects the statements of one device function, and the routines that they call.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use num_bigint::BigUint;
use papilio_field::{FieldSpec, Form};
use papilio_hal::Capabilities;

use super::{Bounded, Lazy};
use crate::chain::{Chain, Syntax};
use crate::factor::products_are_loops;
use crate::modular::power_of_word;
use crate::spelling::word_expressions;
use crate::{FactorForm, Kind, Modulus, Number};

/// An element beyond this size would take minutes to compile with its products unrolled and inlined.
const MOST_INLINED_BYTES: usize = 96;
/// No value grows past this many times p, which three subtractions take back.
const MOST_MULTIPLES: u32 = 8;

/// How one device does the arithmetic of one field.
pub(crate) struct Target {
    pub field: FieldSpec,
    pub modulus: Modulus,
    pub factors: FactorForm,
    pub syntax: Syntax,
    pub unrolls_loops: bool,
    is_compact: bool,
    is_gpu: bool,
    /// The largest value that a variable holds.
    pub capacity: BigUint,
    /// Whether Goldilocks' sums may take a third word, and its results stay as unreduced as its inputs.
    pub is_loose: bool,
}

impl Target {
    pub fn new(field: &FieldSpec, capabilities: &Capabilities) -> Self {
        let (modulus, is_compact) = (Modulus::of(field), field.element_bytes() > MOST_INLINED_BYTES);
        Self {
            field: field.clone(),
            factors: FactorForm::of(&modulus),
            syntax: if is_compact { Syntax::Portable } else { Syntax::of(capabilities) },
            unrolls_loops: capabilities.is_gpu && modulus.is_short() && !is_compact,
            is_compact,
            is_gpu: capabilities.is_gpu,
            capacity: power_of_word(modulus.words()).min(modulus.value() * MOST_MULTIPLES) - 1u32,
            modulus,
            is_loose: false,
        }
    }

    /// The largest sum that needs no reduction until something else uses it.
    pub fn sum_capacity(&self) -> BigUint {
        if self.is_loose { (BigUint::from(1u32) << 94) - 1u32 } else { self.capacity.clone() }
    }

    pub fn has_loops(&self) -> bool {
        products_are_loops(&self.modulus, self.syntax)
    }

    /// The dialect's word for a function that is more than a few instructions.
    pub fn function_word(&self) -> &'static str {
        if self.is_compact { "PAPILIO_NO_INLINE" } else { "FUNCTION" }
    }
}

pub(crate) struct Printer<'a> {
    pub target: &'a Target,
    /// The function's name, with which those of its routines begin.
    name: &'a str,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    definitions: String,
    /// The name of each routine, by its text.
    routines: HashMap<String, String>,
    statements: Vec<String>,
    variables: usize,
    /// The same value with a lower bound, where there is one. All later uses take that.
    lowered: HashMap<Rc<str>, Bounded>,
}

impl<'a> Printer<'a> {
    pub fn new(target: &'a Target, name: &'a str) -> Self {
        let definitions =
            if target.is_loose { format!("\ntypedef struct {{ u32 w[3]; }} {name}_sum;\n") } else { String::new() };
        Self { target, name, state: RefCell::new(State { definitions, ..State::default() }) }
    }

    /// The ring whose products are those of `form`.
    pub fn ring(&self, form: Form) -> Lazy<'_> {
        Lazy { printer: self, form }
    }

    /// The coefficients of an expression of type `kind`, which may be anything that memory holds.
    pub fn stored(&self, text: &str, kind: Kind) -> Vec<Bounded> {
        self.coefficients(text, kind, self.target.field.largest_stored())
    }

    /// The coefficients of a reduced expression of type `kind`.
    pub fn reduced(&self, text: &str, kind: Kind) -> Vec<Bounded> {
        self.coefficients(text, kind, self.target.modulus.value() - 1u32)
    }

    /// A reduced expression of type `base_words`.
    pub fn reduced_words(&self, text: String) -> Bounded {
        Bounded::new(text, self.target.modulus.value() - 1u32)
    }

    fn coefficients(&self, text: &str, kind: Kind, max: BigUint) -> Vec<Bounded> {
        let at =
            |i| if kind == Kind::Base { format!("base_split({text})") } else { format!("base_split({text}.c[{i}])") };
        (0..kind.degree(&self.target.field)).map(|i| Bounded::new(at(i), max.clone())).collect()
    }

    /// A reduced expression of type `kind`. Coefficients that are missing are zero.
    pub fn result(&self, coefficients: &[Bounded], kind: Kind) -> String {
        let ring = self.ring(Form::Plain);
        let at = |i: usize| match coefficients.get(i) {
            Some(value) if self.target.is_loose => format!("base_join({})", self.latest(value).text),
            Some(value) => format!("base_join({})", ring.reduce(value).text),
            None => "base_zero()".to_owned(),
        };
        match kind {
            Kind::Base => at(0),
            Kind::Extension => {
                let list: Vec<_> = (0..self.target.field.degree()).map(at).collect();
                self.variable("elem", &format!("{{{{{}}}}}", list.join(", ")))
            }
        }
    }

    pub fn statement(&self, text: String) {
        self.state.borrow_mut().statements.push(text);
    }

    /// Declares a variable, and returns its name.
    pub fn variable(&self, type_name: impl std::fmt::Display, value: &str) -> String {
        let state = &mut *self.state.borrow_mut();
        let name = format!("v{}", state.variables);
        state.variables += 1;
        state.statements.push(format!("{type_name} {name} = {value};"));
        name
    }

    /// Calls a routine of the operands `x`, `x1`, `x2`..., whose `body` leaves a value up to `max` in `x`.
    pub fn call(&self, purpose: &str, operands: &[Bounded], body: &str, max: BigUint) -> Bounded {
        assert!(max <= self.target.sum_capacity(), "a {purpose} outgrows its variable");
        let (names, result_type) = (operand_names(operands.len()), self.type_of(&max));
        let parameter = |(name, operand): (&String, &Bounded)| format!("{} {name}", self.type_of(&operand.max));
        let parameters: Vec<_> = names.iter().zip(operands).map(parameter).collect();
        let text =
            format!("({}) {{\n{body}    return {};\n}}\n", parameters.join(", "), self.result_name(operands, &max));
        let name = {
            let State { definitions, routines, .. } = &mut *self.state.borrow_mut();
            let name = format!("{}_{purpose}{}", self.name, routines.len());
            let word = self.target.function_word();
            let define = |text: &String| {
                *definitions += &format!("\n{word} {result_type} {name}{text}");
                name
            };
            routines.entry(text).or_insert_with_key(define).clone()
        };
        let arguments: Vec<_> = operands.iter().map(|operand| &*operand.text).collect();
        Bounded::new(self.variable(&result_type, &format!("{name}({})", arguments.join(", "))), max)
    }

    fn words_of(&self, max: &BigUint) -> usize {
        self.target.modulus.words() + usize::from(*max > self.target.capacity)
    }

    fn type_of(&self, max: &BigUint) -> String {
        if *max > self.target.capacity { format!("{}_sum", self.name) } else { "base_words".into() }
    }

    /// A result of another size than the first operand needs a variable of its own.
    fn result_name(&self, operands: &[Bounded], max: &BigUint) -> &'static str {
        if self.words_of(&operands[0].max) == self.words_of(max) { "x" } else { "result" }
    }

    /// Calls a carry chain that is made for the bounds of just these operands.
    pub fn chain(
        &self,
        purpose: &str,
        operands: &[Bounded],
        body: impl Fn(&mut Chain, &[Number]) -> Number,
    ) -> Bounded {
        self.chain_within(&self.target.capacity, purpose, operands, body)
    }

    /// The same with a result of at most `capacity`.
    pub fn chain_within(
        &self,
        capacity: &BigUint,
        purpose: &str,
        operands: &[Bounded],
        body: impl Fn(&mut Chain, &[Number]) -> Number,
    ) -> Bounded {
        let (mut chain, mut numbers, mut inputs) = (Chain::default(), Vec::new(), Vec::new());
        for (operand, name) in operands.iter().zip(operand_names(operands.len())) {
            numbers.push(Number::input(&mut chain, self.words_of(&operand.max), &operand.max));
            inputs.extend(word_expressions(&[name], self.words_of(&operand.max)));
        }
        let result = body(&mut chain, &numbers);
        let result = self.target.modulus.reduce_to(&mut chain, &result, capacity);
        let (name, words) = (self.result_name(operands, result.max()), self.words_of(result.max()));
        let declaration =
            if name == "x" { String::new() } else { format!("    {} {name};\n", self.type_of(result.max())) };
        let routine = chain.finish(&result.padded(words));
        let body = routine.statements(self.target.syntax, &inputs, &word_expressions(&[name], words));
        self.call(purpose, operands, &(declaration + &body), result.max().clone())
    }

    /// The lowest-bounded form of `value` so far.
    pub fn lowest(&self, value: &Bounded) -> Bounded {
        let lowered = &self.state.borrow().lowered;
        std::iter::successors(Some(value), |value| lowered.get(&value.text)).last().unwrap_or(value).clone()
    }

    /// The same in the words of an element.
    pub fn latest(&self, value: &Bounded) -> Bounded {
        let value = self.lowest(value);
        if value.max <= self.target.capacity {
            return value;
        }
        let folded = self.chain("fold", std::slice::from_ref(&value), |_, x| x[0].clone());
        self.replace(&value, &folded);
        folded
    }

    pub fn replace(&self, value: &Bounded, lowered: &Bounded) {
        self.state.borrow_mut().lowered.insert(value.text.clone(), lowered.clone());
    }

    /// The routines, and the statements that call them.
    pub fn finish(self) -> (String, Vec<String>) {
        let State { definitions, statements, .. } = self.state.into_inner();
        (definitions, statements)
    }

    /// The routines, and the function that `head` begins with its type and name.
    pub fn function(self, head: &str, parameters: &[String], result: Option<&str>) -> String {
        // NVRTC 13.0 can give two private arrays that calls point to one place, and then loses part of the first.
        let may_be_call = !(self.target.is_gpu && parameters.iter().any(|parameter| parameter.contains('*')));
        let long = self.target.function_word();
        let (definitions, mut statements) = self.finish();
        let word = if may_be_call && statements.len() > 8 { long } else { "INLINE" };
        statements.extend(result.map(|result| format!("return {result};")));
        let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        format!("{definitions}\n{word} {head}({parameters}) {{\n    {}\n}}\n", statements.join("\n    "))
    }
}

pub(super) fn operand_names(count: usize) -> Vec<String> {
    (0..count).map(|index| if index == 0 { "x".to_owned() } else { format!("x{index}") }).collect()
}
