//! `devices`, `selftest` and `bench`, and the choice of a device.

use crate::{assert_refused, bytes_of, json_of, papilio, run, text_of};

#[test]
fn the_cpu_is_always_listed() {
    assert!(text_of("devices", "").lines().any(|line| line.contains("cpu")));
    let cpu = json_of("devices --json").into_iter().find(|device| device["chosen"] == true).unwrap();
    assert!(cpu["device"].as_str().unwrap().starts_with("cpu") && cpu["gpu"] == false, "{cpu}");
    assert!(cpu["memory_bytes"].is_u64() && cpu["compute_units"].is_u64(), "{cpu}");
}

#[test]
fn a_device_asked_for_by_name_never_falls_back() {
    assert_refused(&mut papilio("ntt --field 17 --device cuda:99 -"), "1", 1, "cuda");
    assert_refused(&mut papilio("--device opencl:99 selftest"), "", 1, "opencl");
    assert_refused(papilio("bench").env("PAPILIO_DEVICE", "abacus"), "", 1, "abacus");
    assert_refused(papilio("--device auto bench").env("PAPILIO_DEVICE", "cuda:99"), "", 1, "cuda:99");
}

#[test]
fn the_option_outranks_the_variable() {
    for (words, variable) in [("--device cpu", "abacus"), ("--device auto", "cpu"), ("", "")] {
        let mut command = papilio(&format!("ntt --field 17 {words} -"));
        assert_eq!(bytes_of(command.env("PAPILIO_DEVICE", variable), "1 2"), b"3\n16\n");
    }
}

#[test]
fn selftest_runs_the_checks_that_match() {
    let report = text_of("selftest ntt/errors/plans conventions-at-once", "");
    assert!(report.ends_with("\n2 passed, 0 failed, 0 skipped\n"), "{report}");
    assert_refused(&mut papilio("selftest nonsense"), "", 2, "nonsense");
}

#[test]
fn shards_and_processes_run_each_check_once() {
    let passed = |options: &str| -> Vec<String> {
        let report = text_of(&format!("selftest ntt/errors {options}"), "");
        report.lines().filter_map(|line| Some(line.strip_prefix("ok")?.split_whitespace().next()?.into())).collect()
    };
    let mut whole = passed("");
    whole.sort();
    for count in [2, 5] {
        let mut parts: Vec<_> = (1..=count).flat_map(|share| passed(&format!("--shard {share}/{count}"))).collect();
        parts.sort();
        assert!(parts == whole && whole.len() > 2, "{parts:?}");
        let mut dealt = passed(&format!("--processes {count}"));
        dealt.sort();
        assert_eq!(dealt, whole);
    }
    for options in ["--shard 0/2", "--shard 3/2", "--shard 1/0", "--shard 1"] {
        assert_refused(&mut papilio(&format!("selftest {options}")), "", 2, "K/N");
    }
    assert_refused(&mut papilio("selftest --shard 2/2 nonsense"), "", 2, "nonsense");
}

#[test]
fn selftest_fails_where_a_check_does() {
    let reports = [1, 2].map(|count| {
        let output =
            run(&mut papilio(&format!("selftest --processes {count} --memory-limit 1 ntt/errors/batches")), "");
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stdout).unwrap()
    });
    assert!(reports[0].contains("FAILED  ntt/errors/batches") && reports[1] == reports[0], "{reports:?}");
}

#[test]
fn bench_verifies_any_case_of_its_grammar() {
    let cases = [
        "ntt/goldilocks/2^10x3/NR",
        "ntt/bn254/2^6x3/RR/row-major/inverse",
        "ntt/koalabear-quartic/2^0x1/NN",
        "lde/babybear/2^8x5/4/row-major",
    ];
    let report = json_of(&format!("bench --json {}", cases.join(" ")));
    assert_eq!(report.len(), cases.len());
    for (line, case) in report.iter().zip(cases) {
        assert!(line["case"] == case && line["device"].as_str().unwrap().starts_with("cpu"), "{line}");
        assert!(line["median_ms"].is_f64() && line["verified"] == true, "{line}");
    }
}

#[test]
fn bench_reports_a_case_too_large_and_goes_on() {
    let output = run(&mut papilio("bench --memory-limit 64MiB lde/baby ntt/babybear/2^4x1/NR"), "");
    assert_eq!(output.status.code(), Some(1));
    let report = String::from_utf8(output.stdout).unwrap();
    let lines: Vec<_> = report.lines().skip(1).collect();
    assert!(lines[0].starts_with("lde/babybear/2^20x64/8") && lines[0].contains("memory"), "{report}");
    assert!(lines[1].ends_with("verified") && lines.len() == 2, "{report}");
}

#[test]
fn bench_plans_within_the_shared_memory_that_it_is_given() {
    let (Some(_), folder) = (papilio_conformance::support::opencl(), tempfile::tempdir().unwrap()) else { return };
    let mut command = papilio("bench --device opencl --shared-memory 1KiB ntt/babybear/2^10x1/NR");
    assert!(run(command.env("PAPILIO_DUMP_KERNELS", folder.path()), "").status.success());
    let local_bytes = |file: std::io::Result<std::fs::DirEntry>| -> usize {
        let source = std::fs::read_to_string(file.unwrap().path()).unwrap();
        source.lines().find_map(|line| line.strip_prefix("#define PAPILIO_LOCAL_BYTES ")).unwrap().parse().unwrap()
    };
    let most = std::fs::read_dir(folder.path()).unwrap().map(local_bytes).max().unwrap();
    assert!((1..=1024).contains(&most), "{most}");
}

#[test]
fn bench_reads_every_name_before_it_runs_any() {
    for (case, cause) in [
        ("fft/", "ntt/FIELD"),
        ("ntt/bn254/2^4x1/XY", "NR|NN"),
        ("ntt/bn254/2^99x1/NR", "2^KxC"),
        ("ntt/koalabear/2^25x1/NR", "two-adicity"),
        ("lde/nofield/2^4x1/2", "nofield"),
    ] {
        assert_refused(papilio("bench ntt/babybear/2^4x1/NR").arg(case), "", 2, cause);
    }
}
