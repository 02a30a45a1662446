//! The task `try-install`: installs Papilio in each way that a user may, in a temporary folder.

use std::path::{Path, PathBuf};

use xshell::{Cmd, cmd};

use crate::packages::{VERSION, pack_and_unpack};
use crate::shell::{root, sh, target};
use crate::tools::{POCL, Tools};
use crate::{Result, check_options};

const WAYS: [&str; 2] = ["packages", "git"];

/// The features of a user's project, each with those that it turns on in its dependencies.
const FEATURES: [(&str, &str); 9] = [
    ("default", r#""papilio/default""#),
    ("cuda", r#""papilio/cuda""#),
    ("opencl", r#""papilio/opencl""#),
    ("ff-013", r#""papilio/ff-013""#),
    ("ocl", r#""papilio/ocl""#),
    ("own-cudarc", r#""papilio/cuda-unpinned", "dep:cudarc""#),
    ("plonky3", r#""dep:papilio-plonky3""#),
    ("arkworks", r#""dep:papilio-arkworks""#),
    ("circom", r#""dep:papilio-circom""#),
];

const EXTEND: &str = "lde --field bls12-381 --blowup 2 --from evaluations --in-order bitrev --out-order bitrev --hex";

pub fn try_install(options: &[&str]) -> Result {
    check_options(options, &[&["--require"], &WAYS[..]].concat())?;
    let is_chosen = |way| options.contains(&way) || !WAYS.iter().any(|way| options.contains(way));
    let mut tools = Tools::default();
    let devices = if tools.add(&POCL) { vec!["cpu", "opencl"] } else { vec!["cpu"] };
    tools.add_snarkjs();
    let vectors = Some(root().join("../shared/data")).filter(|folder| folder.exists());
    if vectors.is_none() {
        tools.lacks("the public vectors", "Put them in ../shared/data".into());
    }
    if options.contains(&"--require") {
        tools.report(true)?;
    }

    let scratch = tempfile::tempdir()?;
    let trial = Trial { folder: scratch.path(), tools: &tools, devices, vectors };
    if is_chosen("git") {
        let url = format!("file://{}", root().display());
        trial.depend("from-git", &format!("git = {url:?}"))?;
        trial.install_the_cli(".", &["--git", &url, "papilio-cli"])?;
    }
    if is_chosen("packages") {
        trial.stand_in_for_the_registry()?;
        trial.depend("from-packages", &format!("version = {VERSION:?}"))?;
        trial.install_the_cli(&format!("papilio-cli-{VERSION}"), &["--path", "."])?;
    }
    tools.report(false)
}

struct Trial<'a> {
    folder: &'a Path,
    tools: &'a Tools,
    devices: Vec<&'static str>,
    vectors: Option<PathBuf>,
}

impl Trial<'_> {
    /// From now on, cargo in our folder finds the packaged crates when it asks the registry for them.
    fn stand_in_for_the_registry(&self) -> Result {
        let packages = pack_and_unpack(self.folder)?;
        let patches = packages.iter().map(|package| format!("{}.path = {:?}\n", package.name, package.folder));
        self.write(".cargo/config.toml", &format!("[patch.crates-io]\n{}", patches.collect::<String>()))
    }

    /// Runs a new project that has our crates from `source`, and checks it with each feature.
    fn depend(&self, project: &str, source: &str) -> Result {
        let features: String = FEATURES.map(|(name, enabled)| format!("{name} = [{enabled}]\n")).concat();
        let manifest = format!(
            r#"[workspace]
[package]
name = "{project}"
edition = "2024"
[dependencies]
papilio = {{ {source}, default-features = false }}
papilio-arkworks = {{ {source}, optional = true }}
papilio-circom = {{ {source}, optional = true }}
papilio-plonky3 = {{ {source}, optional = true }}
cudarc = {{ version = "0.19", default-features = false, features = ["cuda-12080"], optional = true }}
[features]
{features}"#
        );
        self.write(&format!("{project}/Cargo.toml"), &manifest)?;
        self.write(&format!("{project}/src/main.rs"), &sh().read_file("crates/papilio/examples/ethereum_blob.rs")?)?;

        self.cargo(project, &["build"])?;
        self.extend_the_blob(&builds().join("debug").join(project), "")?;
        let mut feature_sets = [""].into_iter().chain(FEATURES[1..].iter().map(|&(name, _)| name));
        feature_sets.try_for_each(|set| self.cargo(project, &["check", "--no-default-features", "--features", set]))?;
        self.prove_with_plonky3(&format!("{project}-plonky3"), source)
    }

    /// Runs the manual's first Plonky3 program, which verifies its proof.
    fn prove_with_plonky3(&self, project: &str, source: &str) -> Result {
        let manual = sh().read_file("docs/provers.md")?;
        let example =
            manual.split("```").find_map(|block| block.strip_prefix("rust")).ok_or("the manual has no example")?;
        let imported = example.lines().filter_map(|line| line.strip_prefix("use ")?.split("::").next());
        let theirs: String = imported.map(|name| format!("{} = \"0.8\"\n", name.replace('_', "-"))).collect();
        let package = format!("[workspace]\n[package]\nname = \"{project}\"\nedition = \"2024\"");
        let manifest = format!("{package}\n[dependencies]\npapilio-plonky3 = {{ {source} }}\n{theirs}");
        self.write(&format!("{project}/Cargo.toml"), &manifest)?;
        let main = format!("fn main() -> Result<(), Box<dyn std::error::Error>> {{{}}}", example.replace("\n# ", "\n"));
        self.write(&format!("{project}/src/main.rs"), &main)?;
        self.cargo(project, &["build"])?;
        self.on_each_device(&builds().join("debug").join(project), "proves with Plonky3", |prove| Ok(prove.run()?))
    }

    fn install_the_cli(&self, folder: &str, source: &[&str]) -> Result {
        let (home, program) = (self.folder.display().to_string(), self.folder.join("bin/papilio"));
        self.cargo(folder, &[&["install", "--debug", "--force", "--root", &home], source].concat())?;
        self.extend_the_blob(&program, EXTEND)?;
        let Some(circom) = self.vectors.as_ref().map(|vectors| vectors.join("circom")) else { return Ok(()) };
        self.on_each_device(&program, "makes a proof that snarkjs verifies", |prove| {
            prove.args(["groth16", "prove"]).args(["mix.zkey", "mix.wtns"].map(|name| circom.join(name))).run()?;
            let verify = cmd!(sh(), "snarkjs groth16 verify {circom}/mix.vkey.json public.json proof.json");
            Ok(self.tools.lend_to(verify).run()?)
        })
    }

    fn extend_the_blob(&self, program: &Path, arguments: &str) -> Result {
        let Some(kzg) = self.vectors.as_ref().map(|vectors| vectors.join("ethereum-kzg")) else { return Ok(()) };
        let expected = sh().read_file(kzg.join("blob-extended.txt"))?;
        self.on_each_device(program, "gives the blob's cells", |extend| {
            let cells = extend.args(arguments.split_whitespace()).arg(kzg.join("blob.txt")).read()?;
            if cells + "\n" == expected { Ok(()) } else { Err("the cells differ".into()) }
        })
    }

    fn on_each_device(&self, program: &Path, claim: &str, check: impl Fn(Cmd<'_>) -> Result) -> Result {
        let _inside = sh().push_dir(self.folder);
        for device in &self.devices {
            let command = self.tools.lend_for_running(sh().cmd(program).env("PAPILIO_DEVICE", device));
            check(command).map_err(|error| format!("{} on {device}: {error}", program.display()))?;
            eprintln!("ok: {} {claim} on {device}", program.display());
        }
        Ok(())
    }

    /// Without optimisation or debug information, which would only take time.
    fn cargo(&self, project: &str, arguments: &[&str]) -> Result {
        let _inside = sh().push_dir(self.folder.join(project));
        let cargo = cmd!(sh(), "cargo {arguments...}").env("CARGO_TARGET_DIR", builds());
        Ok(cargo.envs([("CARGO_INCREMENTAL", "0"), ("CARGO_PROFILE_DEV_DEBUG", "false")]).run()?)
    }

    fn write(&self, name: &str, text: &str) -> Result {
        Ok(sh().write_file(self.folder.join(name), text)?)
    }
}

/// One for all projects and runs, so that other people's crates are compiled once.
fn builds() -> PathBuf {
    target().join("try-install")
}
