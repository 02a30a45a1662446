//! The checks can be trusted: what is wrong makes them fail.

use papilio::kernel::{Arg, KernelSource};
use papilio::{Format, Order, devices, fields};
use papilio_conformance::data::Rng;
use papilio_conformance::ntt::{Case, Operation, Prepared, Shift};
use papilio_conformance::{Depth, Failure, Suite, expect_equal, support};

#[test]
fn a_report_counts_failures_panics_and_skips() {
    let mut suite = Suite::new(&devices::cpu(), Depth::Quick);
    suite.add("right", |_| expect_equal(&[1, 2], &[1, 2]));
    suite.add("wrong", |_| expect_equal(&[1, 2], &[1, 3]));
    suite.add_alone("panics", |_| panic!("on purpose"));
    suite.add("skips", |_| Err(Failure::Skipped("no reason".into())));
    suite.add_large("too large", u64::MAX, |_| Ok(()));
    let report = suite.run(|_| {});
    assert!(!report.is_success());
    assert_eq!(
        report.to_string(),
        "FAILED  panics: panicked: on purpose\n\
         FAILED  wrong: 1 of 2 values are wrong; value 1 is 2, expected 3\n\
         1 passed, 2 failed, 2 skipped"
    );
    assert!(!suite.matching(&["no such check"]).run(|_| {}).is_success());
}

#[test]
fn a_fingerprint_tells_one_transform_from_another() {
    let stream = devices::cpu().stream().unwrap();
    for name in ["babybear-quartic", "goldilocks", "bn254"] {
        let case = Case::new(&fields::by_name(name).unwrap(), 8, 3);
        let mut prepared = Prepared::new(&stream, &case).unwrap();
        prepared.verify(&stream, &mut Rng::new(0)).unwrap();
        for other in [
            Case { output_order: Order::Natural, ..case.clone() },
            Case { shift: Shift::Coset(0, 1), ..case.clone() },
            case.clone().computing(Operation::Inverse),
        ] {
            prepared.plan = other.plan(stream.device()).unwrap();
            let verdict = prepared.verify(&stream, &mut Rng::new(0)).unwrap_err();
            assert_eq!(verdict.to_string(), "the output is not the transform of the input", "{other}");
        }
    }
}

const MISSING_BARRIER: &str = "
KERNEL void racy(VIEW(u32, output)) {
    OPEN(output);
    LOCAL_MEMORY(u32, tile);
    tile[THREAD_ID] = THREAD_ID;
    output[THREAD_ID] = tile[THREAD_ID ^ 1];
}";

#[test]
fn a_race_is_caught_on_oclgrind() {
    let findings = support::oclgrind_findings("frame::a_race_is_caught_on_oclgrind", |device| {
        let source = KernelSource::new("racy", MISSING_BARRIER).group_size(2).local_bytes(8);
        let (kernel, stream) = (device.compile(&source).unwrap(), device.stream().unwrap());
        let output = stream.zeroed(&Format::<u32>::plain(), 2).unwrap();
        // SAFETY: each of the two threads writes one word of the output.
        unsafe { stream.launch(&kernel, 1, &[Arg::write(&output)]) }.unwrap();
        stream.synchronize().unwrap();
    });
    if let Some(findings) = findings {
        assert!(findings.contains("data race"), "{findings:?}");
    }
}
