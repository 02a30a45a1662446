//! Poseidon2's device source: the formula's layers as functions, on integers or on doubles.

use papilio_codegen::{Kind, Recorder, Value, loose_function};
use papilio_field::{FieldSpec, Form};
use papilio_hal::{Capabilities, Result};

use super::doubles::Doubles;
use super::formula::Layers;
use super::{Padding, Poseidon2, Poseidon2Hash};

/// With more statements than this, unrolled partial rounds would outgrow the instruction cache.
const MOST_UNROLLED: usize = 1400;

impl Poseidon2Hash {
    /// The form that the permutation works in, where products are cheapest.
    pub fn form(&self, capabilities: &Capabilities) -> Form {
        let is_plain = self.leaves.field().is_goldilocks() || self.doubles(capabilities).is_some();
        if is_plain { Form::Plain } else { Form::Montgomery }
    }

    fn doubles(&self, capabilities: &Capabilities) -> Option<Doubles> {
        Doubles::new(self.leaves.field()).filter(|_| capabilities.fast_doubles)
    }

    /// What `kernels/rows.h` asks of a hash. It follows the arithmetic of the field in [`form`](Self::form).
    pub fn source(&self, capabilities: &Capabilities) -> Result<String> {
        let (field, doubles) = (self.leaves.field().with_form(self.form(capabilities)), self.doubles(capabilities));
        let mut text = match &doubles {
            Some(ring) => ring.preamble(),
            None => "typedef base item;\n#define item_of\n#define base_of base_canonical\n".to_owned(),
        };
        let is_shared = self.leaves == self.nodes;
        for (name, permutation) in
            [("leaf", &self.leaves), ("node", &self.nodes)].into_iter().take(if is_shared { 1 } else { 2 })
        {
            let (layers, step) = match &doubles {
                Some(ring) => on_doubles(name, permutation, ring),
                None => on_integers(name, permutation, &field, capabilities)?,
            };
            let given = &permutation.0;
            text += &layers;
            text += &format!("\n#define NAME(name) {name}_##name\n");
            text += &defines(&[
                ("WIDTH", permutation.width()),
                ("FULL_ROUNDS", given.full_rounds),
                ("PARTIAL_ROUNDS", given.partial_rounds),
                ("PARTIAL_STEP", step),
            ]);
            text += include_str!("../../kernels/poseidon2.h");
        }
        if is_shared {
            text += "#define node_permute leaf_permute\n";
        }
        text += &defines(&[
            ("HASHES_BYTES", 0),
            ("BLOCK", self.rate),
            ("CELLS", self.leaves.width()),
            ("NODE_WIDTH", self.nodes.width()),
            ("DIGEST", self.digest),
            ("DIGEST_ALIGNMENT", 1 << (self.digest * field.width()).trailing_zeros().min(4)),
            ("PADS", (self.padding == Padding::Zeros).into()),
        ]);
        Ok(text + include_str!("../../kernels/span.h") + include_str!("../../kernels/poseidon2_sponge.h"))
    }
}

fn defines(values: &[(&str, usize)]) -> String {
    values.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect()
}

/// Also gives the partial rounds that one call does.
fn on_integers(
    name: &str,
    permutation: &Poseidon2,
    field: &FieldSpec,
    capabilities: &Capabilities,
) -> Result<(String, usize)> {
    // Goldilocks' sums have room for a second round before they are reduced.
    let step = if field.is_goldilocks() && permutation.0.partial_rounds.is_multiple_of(2) { 2 } else { 1 };
    type Layer = fn(&Layers<Value>, &Recorder, &mut [Value], &[Value]);
    let layers: [(&str, Layer); 3] = [
        ("external", |layers, ring, state, _| layers.external(ring, state)),
        ("full", |layers, ring, state, constants| layers.full(ring, state, constants)),
        ("partial", |layers, ring, state, constants| layers.partial(ring, state, constants)),
    ];
    let (mut text, width) = (String::new(), permutation.width());
    for (layer_name, layer) in layers {
        let ring = Recorder::new(field);
        let array = || {
            let input = ring.input(Kind::Base, width);
            (0..width).map(|index| ring.column(input, index, 0)).collect::<Vec<_>>()
        };
        let (mut state, mut constants) = (array(), if layer_name == "external" { Vec::new() } else { array() });
        constants.truncate(if layer_name == "partial" { step } else { width });
        layer(&Layers::new(permutation, &ring, step), &ring, &mut state, &constants);
        ring.output(Kind::Base, &state);
        text += &loose_function(&format!("{name}_{layer_name}"), &ring.finish()?, capabilities)?;
    }
    let bytes: Vec<u8> = permutation.constants().iter().flat_map(|constant| field.encode(constant)).collect();
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|word| format!("{:#x}u", u32::from_le_bytes(*word))).collect();
    text += &format!(
        "\nCONSTANT u32 {name}_table[] = {{{}}};\n\nINLINE item {name}_constant(u32 index) {{\n    base_words x;\n    \
         UNROLL for (u32 i = 0; i < BASE_WORDS; i++) x.w[i] = {name}_table[index * BASE_WORDS + i];\n    return base_join(x);\n}}\n",
        words.join(", ")
    );
    Ok((text, step))
}

/// Also gives the partial rounds that one call does.
fn on_doubles(name: &str, permutation: &Poseidon2, ring: &Doubles) -> (String, usize) {
    let (layers, width, largest) = (Layers::new(permutation, ring, 1), permutation.width(), ring.largest_item());
    let (full, _, after_full) = ring.function(&format!("{name}_full"), [width; 2], [largest; 2], |state, constants| {
        layers.full(ring, state, constants)
    });
    let (external, ..) = ring.function(&format!("{name}_external"), [width, 0], [after_full, largest], |state, _| {
        layers.external(ring, state)
    });
    let partial = |step: usize, after: u128| {
        ring.function(&format!("{name}_partial"), [width, step], [after_full, after], |state, constants| {
            Layers::new(permutation, ring, step).partial(ring, state, constants)
        })
    };
    let rounds = permutation.0.partial_rounds.max(1);
    let (partial, step) = match partial(rounds, largest) {
        (text, statements, _) if statements <= MOST_UNROLLED => (text, rounds),
        _ => (partial(1, after_full).0, 1),
    };

    let table: Vec<_> =
        permutation.constants().iter().map(|constant| format!("{}.0", ring.centred(constant))).collect();
    let table = format!(
        "\nCONSTANT double {name}_table[] = {{{}}};\nINLINE item {name}_constant(u32 index) {{ return {name}_table[index]; }}\n",
        table.join(", ")
    );
    ([external, full, partial, table].concat(), step)
}
