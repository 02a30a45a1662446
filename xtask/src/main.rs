//! Development tasks, run as `cargo xtask TASK`. See docs/development.md.

mod bindings;
mod checks;
mod packages;
mod peers;
mod shell;
mod tools;
mod try_install;
mod unpacked;

use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
Usage: cargo xtask TASK

  test [--require]
      Set up the test tools, run every test, compile the kernels and test the bindings (--dev).
      --require fails where anything but a GPU is missing.
  tools
      Only set up the tools of `test`.
  conformance [--require] [cpu] [opencl] [cuda] [oclgrind]
      Run the conformance suite on each backend, or on those named.
      --require fails where one of them is missing.
  kernels [--all] [--require]
      Compile the kernels for four NVIDIA architectures and OpenCL, and fail on spills.
      --all takes every field, not one a kernel family.
  bindings [--dev] [--spark] [--time] [--update] [--require]
      Build the C and Java libraries into target/dist, and test programs against them.
      --dev is quicker to build and slower to run. --spark adds papilio-spark.jar (a 456 MB download).
      --time compares Java's speed with Rust's. --update rewrites the header and the Java signatures.
  packages
      Pack the published crates into target/package, and check that no file is missing from them.
  try-install [--require] [packages] [git]
      Install as a user would, in a temporary folder, and extend a blob and make proofs with the result.
      git takes the last commit. --require fails where PoCL, snarkjs or the public vectors are missing.
  peers [--dev] [sm_NN...]
      Build target/compare, a folder that races us against other libraries on a GPU machine.
      Their kernels are compiled for sm_90, or for the architectures named.
      --dev builds our side sooner, and makes its launches slower.
  peers cpu
      Race the CPU backend against Plonky3 and ark-poly.
  peers gatenative [--untimed]
      Check bit slicing against gatenative's CPU transformers, and time both.";

fn main() -> ExitCode {
    // `cargo run` set these for us. A build script that watches one would run again, and with it
    // everything that depends on its crate would be compiled again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            // SAFETY: there is no other thread.
            unsafe { std::env::remove_var(name) };
        }
    }
    shell::sh().change_dir(shell::root());
    let words: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let result = match words.as_slice() {
        [] | ["help"] | [.., "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        ["test", options @ ..] => checks::test(options),
        ["tools"] => checks::set_up_tools(),
        ["conformance", options @ ..] => checks::conformance(options),
        ["kernels", options @ ..] => checks::kernels(options),
        ["bindings", options @ ..] => bindings::bindings(options),
        ["packages"] => packages::packages(),
        ["try-install", options @ ..] => try_install::try_install(options),
        ["peers", options @ ..] => peers::peers(options),
        _ => Err(format!("unknown task {:?}; see `cargo xtask help`", words.join(" ")).into()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

/// Refuses any option that is not one of `known`.
fn check_options(options: &[&str], known: &[&str]) -> Result {
    match options.iter().find(|option| !known.contains(option)) {
        Some(option) => Err(format!("unknown option {option:?}; expected {}", known.join(", ")).into()),
        None => Ok(()),
    }
}
