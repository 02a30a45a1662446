//! The checked-in header and Java signatures, which show every change of the promised interface.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::sandbox::{run, source};

#[test]
fn header() {
    let config = cbindgen::Config::from_file(source("cbindgen.toml")).unwrap();
    let mut header = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src(source("src/lib.rs")).generate().unwrap().write(&mut header);
    compare(&String::from_utf8(header).unwrap(), &source("include/papilio.h"));
}

/// Compares the public classes of a jar, which must be Java 8 bytecode.
pub fn signatures(jar: &Path, snapshot: &Path) {
    let entries = run(Command::new("jar").arg("tf").arg(jar));
    let mut classes: Vec<_> = entries.lines().filter_map(|entry| entry.strip_suffix(".class")).collect();
    classes.sort_unstable();
    let javap = |option| run(Command::new("javap").args([option, "-cp"]).arg(jar).args(&classes));
    assert_eq!(javap("-verbose").matches("major version: 52\n").count(), classes.len());

    let listing = javap("-protected");
    let blocks = listing.split("Compiled from ").filter_map(|block| Some(block.split_once('\n')?.1));
    compare(&blocks.filter(|block| block.starts_with("public")).collect::<String>(), snapshot);
}

fn compare(now: &str, snapshot: &Path) {
    if env::var_os("PAPILIO_UPDATE_SNAPSHOTS").is_some() {
        fs::write(snapshot, now).unwrap();
    }
    let promised = fs::read_to_string(snapshot).unwrap();
    let first_change = promised.lines().zip(now.lines()).find(|(promised, now)| promised != now);
    let advice = "if that is meant, and breaks no caller, run `cargo xtask bindings --update`";
    assert!(promised == now, "{} has changed, first at {first_change:?}: {advice}", snapshot.display());
}
