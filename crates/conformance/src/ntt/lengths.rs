//! Every length, so that each boundary between rounds and between passes is crossed.

use papilio::{Basis, Field, Order};

use super::options::CHOSEN;
use super::{Case, FAMILIES, Operation, large, naive, named, takes_everything};
use crate::{Context, Depth, Outcome, Suite};

/// The definition takes quadratic time; longer columns are checked by fingerprint.
const LONGEST_NAIVE: u32 = 7;

pub(super) fn add_checks(suite: &mut Suite) {
    let longest = match suite.depth() {
        Depth::Full if suite.device().capabilities().is_gpu => 28,
        Depth::Full => 22,
        _ => 17,
    };
    for (number, name) in FAMILIES.into_iter().enumerate() {
        let field = named(name);
        if takes_everything(suite) {
            for log_n in 0..=longest.min(field.two_adicity()) {
                add(suite, &field, log_n, &mixes_at(suite, log_n, number));
            }
        } else {
            // Just long enough for several passes within the device's own limits.
            let log_n = suite.depth().pick([10, 11, 8], [17, 15, 13], [0; 3])[number];
            add(suite, &field, log_n, &[number]);
        }
    }
    if suite.depth() != Depth::Tiny {
        // One tile that reverses its own threads: LLVM 15 vectorises that wrongly unless kept from it.
        let case = Case { output_order: Order::Natural, ..Case::new(&named("goldilocks"), 13, 1) };
        suite.add("ntt/lengths/goldilocks/one-reversing-pass", move |context| large::check(context, &case));
    }
}

/// The numbers of the mixes to try. A device that compiles gets them in turn.
fn mixes_at(suite: &Suite, log_n: u32, turn: usize) -> Vec<usize> {
    if suite.device().capabilities().native && log_n <= 14 {
        (0..CHOSEN.len()).collect()
    } else {
        vec![0, 1 + (log_n as usize + 2 * turn) % (CHOSEN.len() - 1)]
    }
}

fn add(suite: &mut Suite, field: &Field<u8>, log_n: u32, mixes: &[usize]) {
    // Counts are odd, to leave a last group partly empty.
    let count = match log_n {
        _ if suite.depth() == Depth::Tiny => 1,
        ..=4 => 37,
        5..=12 => 5,
        13..=22 => 3,
        _ => 1,
    };
    let with_mix = |&number: &usize| {
        let case = CHOSEN[number].applied_to(Case::new(field, log_n, count));
        if log_n > LONGEST_NAIVE { with_output_length(case) } else { case }
    };
    let cases: Vec<Case> = mixes.iter().map(with_mix).collect();
    let bytes = cases.iter().map(Case::bytes).max().unwrap_or(0);
    suite.add_large(format!("ntt/lengths/{}/2^{log_n}", field.name()), bytes, move |context| {
        cases.iter().try_for_each(|case| check(context, case))
    });
}

/// Makes an extension one of coefficients, whose output has the length that its input had.
pub(super) fn with_output_length(case: Case) -> Case {
    let Operation::Extend(_, log_blowup) = case.operation else { return case };
    let operation = Operation::Extend(Basis::Coefficients, log_blowup);
    Case { log_n: case.log_n.saturating_sub(log_blowup), operation, ..case }
}

fn check(context: &mut Context, case: &Case) -> Outcome {
    if case.log_n <= LONGEST_NAIVE { naive::check(context, case) } else { large::check(context, case) }
}
