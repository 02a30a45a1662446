//! Comparisons with other libraries. Each is a workspace of its own under peers/.

use std::fs;
use std::path::{Path, PathBuf};

use crate::shell::{command, output, root, run, target};
use crate::{Result, check_options, tools};

/// Each library that peers/gpu loads, its source in peers/gpu/cuda, and its own options.
const HARNESSES: [(&str, &str, &str); 6] = [
    ("sppark-goldilocks", "sppark.cu", "-DFEATURE_GOLDILOCKS"),
    ("sppark-babybear", "sppark.cu", "-DFEATURE_BABY_BEAR"),
    ("sppark-bn254", "sppark.cu", "-DFEATURE_BN254"),
    ("sppark-bls12-381", "sppark.cu", "-DFEATURE_BLS12_381"),
    ("boojum-cuda-goldilocks", "boojum.cu", "--expt-relaxed-constexpr -rdc=true"),
    ("ec-gpu-gen-bn254", "ec_gpu_gen.cu", "-diag-suppress=1835"),
];

/// The builds of sppark have the same symbols and share one process, so each must keep to its own.
const NVCC_OPTIONS: &str = "-std=c++17 -O3 -shared -diag-suppress=177 \
    -Xcompiler=-fPIC,-fvisibility=hidden,-fno-gnu-unique -Xlinker=-Bsymbolic,--no-undefined,-s";

pub fn peers(options: &[&str]) -> Result {
    match options {
        ["cpu"] => run(command("cargo run --release").current_dir(root().join("peers/cpu"))),
        ["gatenative", options @ ..] => {
            check_options(options, &["--untimed"])?;
            let mut cargo = command("cargo run --release --manifest-path peers/gatenative/Cargo.toml --target-dir");
            run(cargo.arg(target().join("peers")).arg("--").args(options))
        }
        _ => gpu_folder(options),
    }
}

/// Builds the folder that compares us with the GPU libraries. Building it needs no GPU.
fn gpu_folder(options: &[&str]) -> Result {
    let (architectures, options): (Vec<&str>, Vec<&str>) = options.iter().partition(|word| word.starts_with("sm_"));
    check_options(&options, &["--dev"]).map_err(|message| message + ", sm_NN, cpu or gatenative")?;
    let architectures = if architectures.is_empty() { vec!["sm_90"] } else { architectures };
    let nvcc = tools::nvcc()?;
    let (folder, builds) = (target().join("compare"), target().join("peers"));
    let libraries = folder.join("lib");
    fs::create_dir_all(&libraries).map_err(|error| format!("cannot make {}: {error}", libraries.display()))?;

    let [sppark, blst, boojum, gatenative] = fetch(["sppark", "blst", "boojum-cuda", "gatenative"])?;
    let mut generate = command("cargo run --locked --manifest-path peers/sources/Cargo.toml --target-dir");
    run(generate.arg(&builds).arg("--").arg(gatenative).arg(&libraries))?;

    let includes = [sppark.join("sppark"), blst.join("blst/src"), boojum, libraries.clone()];
    for (name, source, own_options) in HARNESSES {
        let mut compile = std::process::Command::new(&nvcc);
        compile.args(NVCC_OPTIONS.split_whitespace()).args(own_options.split_whitespace());
        compile.args(architectures.iter().map(|sm| format!("-gencode=arch={},code={sm}", sm.replace("sm", "compute"))));
        compile.args(includes.iter().flat_map(|include| [Path::new("-I"), include]));
        run(compile
            .arg(root().join("peers/gpu/cuda").join(source))
            .arg("-o")
            .arg(libraries.join(format!("{name}.so"))))?;
    }

    let (profile, profile_folder) = if options.contains(&"--dev") { ("dev", "debug") } else { ("release", "release") };
    let build = format!("cargo build --profile {profile} --manifest-path peers/gpu/Cargo.toml --target-dir");
    run(command(&build).arg(&builds))?;
    let program = builds.join(profile_folder).join("compare");
    fs::copy(&program, folder.join("compare"))
        .map_err(|error| format!("cannot copy {}: {error}", program.display()))?;
    println!("Copy {} to a machine with an NVIDIA GPU, and run ./compare in it.", folder.display());
    Ok(())
}

/// Downloads the releases that peers/sources pins, and returns the folders of these crates.
fn fetch<const N: usize>(names: [&str; N]) -> Result<[PathBuf; N]> {
    const MANIFEST: &str = "--locked --manifest-path peers/sources/Cargo.toml";
    run(&mut command(&format!("cargo fetch {MANIFEST}")))?;
    let metadata = output(&format!("cargo metadata --format-version 1 {MANIFEST}")).ok_or("cargo metadata failed")?;
    let manifests = metadata.split(r#""manifest_path":""#).skip(1).filter_map(|rest| rest.split('"').next());
    let folders: Vec<&Path> = manifests.filter_map(|manifest| Path::new(manifest).parent()).collect();

    let crate_name = |folder: &Path| Some(folder.file_name()?.to_str()?.rsplit_once('-')?.0.to_owned());
    let mut found = names.map(|_| PathBuf::new());
    for (name, slot) in names.into_iter().zip(&mut found) {
        let folder = folders.iter().find(|folder| crate_name(folder).as_deref() == Some(name));
        *slot = folder.ok_or(format!("cargo did not fetch {name}"))?.into();
    }
    Ok(found)
}
