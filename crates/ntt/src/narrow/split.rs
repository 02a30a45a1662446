//! Shares the stages out between passes and rounds, by a model of what each pass would cost.

use super::{Narrow, Shape};
use crate::tiled::family::Layouts;
use crate::tiled::recipe::{Pass, Side};
use crate::transform::Transform;

pub(super) fn cheapest(family: &Narrow, transform: &Transform, layouts: Layouts) -> Vec<Vec<u32>> {
    let total = transform.log_input_length();
    if total == 0 {
        return vec![vec![0]];
    }
    // The cheapest way to do the first so many stages.
    let mut best: Vec<(f64, Vec<u32>)> = vec![(0.0, Vec::new())];
    for end in 1..=total {
        let options = (1..=end.min(family.max_stages())).map(|stages| {
            let start = end - stages;
            let pass = Pass::without_rounds(transform, transform.log_blowup + start, stages);
            let input = if start == 0 { layouts.input } else { layouts.output };
            let (earlier_cost, earlier) = &best[start as usize];
            let cost = earlier_cost + pass_cost(family, &pass, stages, Layouts { input, ..layouts });
            (cost, [earlier, &[stages][..]].concat())
        });
        best.extend(options.min_by(|a, b| a.0.total_cmp(&b.0)));
    }
    best[total as usize].1.iter().map(|&stages| rounds(family, stages)).collect()
}

/// As few rounds as the registers allow, and as even.
fn rounds(family: &Narrow, stages: u32) -> Vec<u32> {
    let count = stages.div_ceil(family.register_bits());
    (0..count).map(|round| (stages + count - 1 - round) / count).collect()
}

/// In units of the time that copying the data takes. The figures are fitted to an H100.
fn pass_cost(family: &Narrow, pass: &Pass, stages: u32, layouts: Layouts) -> f64 {
    let Shape { size, input, output, .. } = family.shape(pass, stages, layouts);
    let (input_run, output_run) = (family.run_bytes(size, input), family.run_bytes(size, output));
    let side_cost = |side: Side, run_bytes: usize| {
        let spans_many_pages = family.word_bytes() << (side.low_bits + stages) > 32 << 20;
        match run_bytes {
            512.. => 0.49,
            256 => 0.5,
            128 if !spans_many_pages => 0.54,
            64 if spans_many_pages => 0.6,
            64 | 128 => 0.57,
            _ => 21.0 / run_bytes as f64,
        }
    };
    let memory = side_cost(pass.input, input_run) + side_cost(pass.output, output_run);
    let tuning = family.tuning();
    let arithmetic = tuning.round_cost * rounds(family, stages).len() as f64 + tuning.stage_cost * f64::from(stages);
    // Fewer, larger groups are worse at covering each other's waits.
    let crowding = match size.bits().saturating_sub(tuning.tile_bits) {
        0 => 1.0,
        1 => 1.05,
        _ if size.lane_bits == 0 => 1.25,
        _ => 1.55,
    };
    (memory.max(arithmetic) + 0.15 * memory.min(arithmetic)) * crowding
}
