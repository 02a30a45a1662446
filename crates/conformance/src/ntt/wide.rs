//! The two kernels for long primes that only some batches reach: the smallest, and those that fill a
//! GPU with matrix units.

use super::options::CHOSEN;
use super::{Case, Operation, Prepared, named};
use crate::{Context, Depth, Explain, Outcome, Suite, ensure};

/// Four groups, each with 48 KiB.
const LOCAL_BYTES_FOR_MATRIX_ROUND: usize = 192 << 10;

pub(super) fn add_checks(suite: &mut Suite) {
    let capabilities = suite.device().capabilities().clone();
    if capabilities.native || capabilities.max_group_size < 128 {
        return;
    }
    let bn254 = |log_n: u32, count: usize| Case::new(&named("bn254"), log_n, count);
    // Two passes, or for a simulator one with idle lanes. A GPU joins the passes of only the smallest batches.
    let mut cases = if suite.depth() == Depth::Tiny { mixes(&bn254(3, 3), 2) } else { mixes(&bn254(9, 1), 6) };
    if capabilities.is_gpu {
        cases.extend(mixes(&bn254(9, (capabilities.compute_units / 2) | 1), 6));
    }
    suite.add("ntt/wide/short", move |context| {
        context.device = context.device.posing_as_gpu();
        cases.iter().try_for_each(|case| check(context, case, "radix 2 "))
    });

    if !capabilities.matrix_units || capabilities.local_bytes < LOCAL_BYTES_FOR_MATRIX_ROUND {
        return;
    }
    for name in ["bn254", "bls12-381"] {
        // One pass or two, and a last round of either radix. An odd count leaves lanes idle.
        let batch = |log_n: u32| Case::new(&named(name), log_n, (capabilities.compute_units << 11 >> log_n) | 1);
        let cases: Vec<_> = [7, 8, 13, 16].into_iter().flat_map(|log_n| mixes(&batch(log_n), 6)).collect();
        suite.add(format!("ntt/wide/matrix/{name}"), move |context| {
            cases.iter().try_for_each(|case| check(context, case, "radix 64 "))
        });
    }
}

/// The transforms among the first `count` mixes of options.
fn mixes(case: &Case, count: usize) -> Vec<Case> {
    let all = CHOSEN[..count].iter().map(|mix| mix.applied_to(case.clone()));
    all.filter(|case| !matches!(case.operation, Operation::Extend(..))).collect()
}

/// Checks the case, and that its plan has a pass that begins with `round`.
fn check(context: &mut Context, case: &Case, round: &str) -> Outcome {
    let Context { device, stream, rng, .. } = context;
    let prepared = Prepared::on(device, stream, case)?;
    prepared.verify(stream, rng).explain(|| case.to_string())?;
    let plan = prepared.plan.describe();
    ensure!(plan.contains(round), "{case} did not reach the kernel under test: {plan}");
    Ok(())
}
