//! Shares the stages out between passes and rounds, by a model of what each pass would cost.

use super::Narrow;
use crate::tiled::family::Layouts;
use crate::tiled::recipe::Pass;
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
pub(super) fn rounds(family: &Narrow, stages: u32) -> Vec<u32> {
    let count = stages.div_ceil(family.register_bits());
    (0..count).map(|round| (stages + count - 1 - round) / count).collect()
}

/// In units of the time that copying the data takes.
fn pass_cost(family: &Narrow, pass: &Pass, stages: u32, layouts: Layouts) -> f64 {
    let (input, output) = family.placements(pass, layouts);
    let size = family.tile_size(stages, [input, output]);
    let side_cost = |low_lanes: u32| {
        let run_bits = if low_lanes > size.lane_bits { size.lane_bits } else { size.bits() };
        match family.word_bytes() << run_bits {
            128.. => 0.5,
            64 => 0.56,
            run_bytes => 28.0 / run_bytes as f64,
        }
    };
    let memory = side_cost(input.low_lanes) + side_cost(output.low_lanes);
    let tuning = family.tuning();
    let arithmetic = tuning.round_cost * rounds(family, stages).len() as f64 + tuning.stage_cost * f64::from(stages);
    // Fewer, larger groups are worse at covering each other's waits.
    let crowding = 1.0 + 0.12 * f64::from(size.bits().saturating_sub(tuning.tile_bits));
    (memory.max(arithmetic) + 0.15 * memory.min(arithmetic)) * crowding
}
