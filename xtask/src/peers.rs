//! Comparisons with other libraries. Each is a workspace of its own under peers/.

use crate::shell::{command, run, target};
use crate::{Result, check_options};

/// Checks bit slicing against gatenative's CPU transformers, and times both.
pub fn gatenative(options: &[&str]) -> Result {
    check_options(options, &["--untimed"])?;
    let mut cargo = command("cargo run --release --manifest-path peers/gatenative/Cargo.toml --target-dir");
    run(cargo.arg(target().join("peers")).arg("--").args(options))
}
