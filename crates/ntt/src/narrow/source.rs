//! Prints the constants that `kernels/narrow.h` is written against.

use std::fmt::Write;

use papilio_hal::{KernelSource, Layout};

use super::tile::{self, Step};
use super::{Narrow, Shape};
use crate::tiled::PASS_SOURCE;
use crate::tiled::family::{Layouts, PassKernel};
use crate::tiled::recipe::Pass;
use crate::transform::Transform;

const SOURCE: &str = include_str!("../../kernels/narrow.h");
const LINE_BYTES: usize = 128;

pub(super) fn kernel(family: &Narrow, transform: &Transform, pass: &Pass, layouts: Layouts) -> PassKernel {
    let shape = family.shape(pass, pass.stages(), layouts);
    let Shape { size, input, output, padded_columns } = shape;
    let mut steps = tile::steps(pass, size, input, output);
    let cells = tile::cell_weights(&mut steps, size, family.word_bytes(), family.local_bytes);
    let text = [
        PASS_SOURCE,
        &family.arithmetic(),
        &dft_function(family, transform, pass),
        &constants(family, transform, pass, layouts, shape, &steps),
        &place_functions(&steps, shape, &cells),
        SOURCE,
    ];
    let cell_count = if steps.len() == 1 { 1 } else { cells.iter().sum::<u32>() as usize + 1 };
    let source = KernelSource::new("narrow_pass", text.join("\n"))
        .group_size(size.threads())
        .local_bytes(cell_count * family.word_bytes())
        .min_groups(family.resident_groups(size));
    PassKernel { source, lane_bits: size.lane_bits, padded_columns }
}

fn dft_function(family: &Narrow, transform: &Transform, pass: &Pass) -> String {
    let mut radices: Vec<u32> = pass.rounds.iter().map(|round| round.radix_bits).collect();
    radices.sort_unstable();
    radices.dedup();
    let case = |&bits: &u32| format!("    if (radix_bits == {bits}) {{\n{}    }}\n", family.dft(transform, bits));
    format!("INLINE void dft(lazy* v, u32 radix_bits) {{\n{}}}\n", radices.iter().map(case).collect::<String>())
}

fn constants(
    family: &Narrow,
    transform: &Transform,
    pass: &Pass,
    layouts: Layouts,
    shape: Shape,
    steps: &[Step],
) -> String {
    let size = shape.size;
    let row_major = layouts.output == Layout::RowMajor;
    let instance_bits = transform.log_length - size.stages + family.log_degree;
    let defines = [
        ("STAGES", size.stages),
        ("LANE_BITS", size.lane_bits),
        ("LOW_LANE_BITS", size.lane_bits.min(pass.low_bits)),
        ("ELEMENTS", 1 << size.register_bits),
        ("LAST_STEP", steps.len() as u32 - 1),
        ("LOG_DEGREE", family.log_degree),
        ("ROW_MAJOR", row_major.into()),
        ("LAST_GROUP_IS_PARTIAL", (instance_bits < size.lane_bits).into()),
        ("LANES_ARE_COLUMNS", (transform.log_length == size.stages).into()),
        ("HAS_PADDING_COLUMNS", (shape.padded_columns > layouts.few_columns).into()),
        ("PREFETCHES_LINES", (family.prefetch_hints && family.run_bytes(size, shape.input) < LINE_BYTES).into()),
        ("IS_LAST", pass.is_last.into()),
    ];
    let mut text: String = defines.iter().map(|(name, value)| format!("#define {name} {value}u\n")).collect();
    let _ = writeln!(text, "#define STEPS{}\n", step_list(pass, steps));

    let mut known = vec![("stages".to_owned(), size.stages)];
    known.extend((transform.log_length == size.stages).then(|| ("log_length".to_owned(), size.stages)));
    known.extend((pass.low_bits == 0).then(|| ("low_bits".to_owned(), 0)));
    known.extend(shape.padded_columns.map(|count| ("numbered_columns".to_owned(), count)));
    for (name, side, layout) in [("input", pass.input, layouts.input), ("output", pass.output, layouts.output)] {
        known.push((format!("{name}.reversed"), side.reversed.into()));
        if layout == Layout::ColumnMajor {
            known.push((format!("{name}.index_stride"), 1 << family.log_degree));
            known.extend((side.low_bits == 0).then(|| (format!("{name}.slot_stride"), 1 << family.log_degree)));
        }
    }
    let assignments: String = known.iter().map(|(name, value)| format!("    pass.{name} = {value};\n")).collect();
    text + &format!("INLINE Pass with_constants(Pass pass) {{\n{assignments}    return pass;\n}}\n")
}

fn step_list(pass: &Pass, steps: &[Step]) -> String {
    let mut text = String::new();
    for (index, step) in steps.iter().enumerate() {
        if index > 0 {
            let _ = write!(text, " \\\n    EXCHANGE({index}, {})", step.warps() == steps[index - 1].warps());
        }
        let Some(number) = step.round else { continue };
        let round = pass.rounds[number];
        let row_bits: u64 = round.row.iter().map(|run| ((1 << run.bits) - 1) << run.start).sum();
        let row_slots = row_bits >> pass.low_bits & ((1 << pass.stages()) - 1);
        let (radix_bits, twiddles) = (round.radix_bits, round.twiddles as u32);
        let _ = write!(text, " \\\n    ROUND({index}, {number}, {radix_bits}, {twiddles}, {row_slots:#x})");
        if number + 1 == pass.rounds.len() && pass.output_factors.is_some() {
            let _ = write!(text, " \\\n    SHIFT_OUTPUT({})", round.radix_bits);
        }
    }
    text
}

fn place_functions(steps: &[Step], shape: Shape, cells: &[u32]) -> String {
    let Shape { size, input, output, .. } = shape;
    let slot_weights = |reversed: bool| -> Vec<u32> {
        let weight = |bit: u32| 1 << if reversed { size.stages - 1 - bit } else { bit };
        (0..size.stages).map(weight).chain((0..size.lane_bits).map(|_| 0)).collect()
    };
    let lanes: Vec<u32> = (0..size.bits()).map(|bit| (1 << bit) >> size.stages).collect();
    let by_step =
        |weights: &[u32]| -> Vec<(&Step, Vec<u32>)> { steps.iter().map(|step| (step, weights.to_vec())).collect() };
    let by_side =
        vec![(&steps[0], slot_weights(input.reversed)), (&steps[steps.len() - 1], slot_weights(output.reversed))];
    let places = [
        ("lane", "step", by_step(&lanes)),
        ("slot", "step", by_step(&slot_weights(false))),
        ("cell", "step", by_step(cells)),
        ("distance", "is_output", by_side),
    ];
    let mut text = String::new();
    for (place, selector, cases) in places {
        for holder in ["thread", "register"] {
            // Inlined on a CPU, a map that reverses bits is vectorised, which LLVM 15 gets wrong.
            let qualifier = if holder == "thread" { "FUNCTION" } else { "INLINE" };
            let _ = writeln!(text, "{qualifier} u32 {holder}_{place}(u32 {selector}, u32 i) {{");
            for (index, (step, weights)) in cases.iter().enumerate() {
                let bits = if holder == "thread" { &step.threads } else { &step.registers };
                let condition =
                    if index + 1 < cases.len() { format!("if ({selector} == {index}) ") } else { String::new() };
                let weights: Vec<u32> = bits.iter().map(|&bit| weights[bit as usize]).collect();
                let _ = writeln!(text, "    {condition}return {};", weighted_sum(&weights));
            }
            text += "}\n";
        }
    }
    text
}

/// An expression for the sum of `weights[b]` over the set bits b of `i`.
fn weighted_sum(weights: &[u32]) -> String {
    let mut terms: Vec<String> = Vec::new();
    let mut start = 0;
    for run in weights.chunk_by(|&low, &high| high == 2 * low) {
        if run[0] != 0 {
            terms.push(format!("(i >> {start} & {}) * {}", (1 << run.len()) - 1, run[0]));
        }
        start += run.len();
    }
    if terms.is_empty() { "0".to_owned() } else { terms.join(" + ") }
}
