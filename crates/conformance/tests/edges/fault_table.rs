//! Every test that the manual names for a fault exists.

use std::fs;
use std::path::Path;

use papilio_conformance::{Depth, Suite};

#[test]
fn each_fault_has_its_tests() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let page = fs::read_to_string(crates.join("../docs/development.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Faults that are ruled out")).unwrap();
    let rows: Vec<&str> = section.lines().filter(|line| line.starts_with('|')).skip(2).collect();
    assert!(!rows.is_empty());

    crate::on_a_pretended_gpu(|device| {
        let suite = Suite::standard(device, Depth::Full);
        let exists = |test: &str| match test.split_once(": ") {
            Some((file, function)) => {
                fs::read_to_string(crates.join(file)).is_ok_and(|text| text.contains(&format!(" {function}(")))
            }
            None => suite.names().any(|name| name.starts_with(test)),
        };
        for row in rows {
            let tests: Vec<&str> = row.rsplit('|').nth(1).unwrap().split('`').skip(1).step_by(2).collect();
            assert!(!tests.is_empty(), "no test is named in {row}");
            tests.iter().for_each(|test| assert!(exists(test), "docs/development.md names {test}, which is gone"));
        }
    });
}
