//! Finds or installs the tools with which device code is tested on a machine with no GPU.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use xshell::{Cmd, cmd};

use crate::shell::{self, entries, output, sh};
use crate::{Result, unpacked};

/// One release for everyone, because register counts and spills depend on the compiler.
const NVRTC_PACKAGE: &str = "nvidia-cuda-nvrtc==13.0.88";

const SNARKJS_PACKAGE: &str = "snarkjs@0.7.6";

const NVCC_PACKAGES: &str =
    "cuda-nvcc-tools=13.0 cuda-nvcc-impl=13.0 cuda-nvcc-dev_linux-64=13.0 cuda-cudart-dev=13.0 cuda-cudart-static=13.0";

/// A tool that comes from the system's packages.
pub struct SystemTool {
    pub name: &'static str,
    pub debian_packages: &'static str,
    pub is_present: fn() -> bool,
}

pub const POCL: SystemTool = SystemTool {
    name: "PoCL",
    debian_packages: "pocl-opencl-icd ocl-icd-libopencl1",
    is_present: || has_entry(&opencl_drivers(), "pocl") || has_entry(&unpacked::path(OPENCL_DRIVERS), "pocl"),
};

pub const OCLGRIND: SystemTool = SystemTool {
    name: "Oclgrind",
    debian_packages: "oclgrind",
    is_present: || output(cmd!(sh(), "oclgrind --version")).is_some() || unpacked::path("usr/bin/oclgrind").exists(),
};

/// These find their files wherever they are unpacked, so they need no root.
const RELOCATABLE: [&str; 2] = [POCL.name, OCLGRIND.name];

const NPM_PROGRAMS: &str = "node_modules/.bin";
const OPENCL_DRIVERS: &str = "etc/OpenCL/vendors";

const PIP: SystemTool = SystemTool {
    name: "pip",
    debian_packages: "python3-pip",
    is_present: || output(cmd!(sh(), "python3 -m pip --version")).is_some(),
};

const NPM: SystemTool =
    SystemTool { name: "npm", debian_packages: "npm", is_present: || output(cmd!(sh(), "npm --version")).is_some() };

/// The tools that a task has asked for.
#[derive(Default)]
pub struct Tools {
    nvrtc_folder: Option<PathBuf>,
    /// Each tool that could not be installed, with how to get it.
    missing: Vec<(&'static str, String)>,
}

impl Tools {
    /// Installs the tool if it is absent and that needs no password, or else unpacks it. Returns whether it is there.
    pub fn add(&mut self, tool: &SystemTool) -> bool {
        if (tool.is_present)() {
            return true;
        }
        if self.missing.iter().any(|&(name, _)| name == tool.name) {
            return false;
        }
        let sudo = if output(cmd!(sh(), "id -u")).is_some_and(|id| id == "0") { &[][..] } else { &["sudo", "-n"] };
        let apt = || cmd!(sh(), "env {sudo...} env DEBIAN_FRONTEND=noninteractive apt-get");
        let install = format!("install -y --no-install-recommends {}", tool.debian_packages);
        if output(apt().arg("--version")).is_some() {
            // One stale source fails the update, and the packages may install all the same.
            let _ = apt().arg("update").run();
            let _ = apt().args(install.split(' ')).run();
        } else if RELOCATABLE.contains(&tool.name) {
            unpacked::add(tool.name, tool.debian_packages)
                .unwrap_or_else(|cause| eprintln!("cannot set up {}: {cause}", tool.name));
        }
        let is_present = (tool.is_present)();
        if !is_present {
            self.lacks(tool.name, format!("To install it, run: sudo apt-get {install}"));
        }
        is_present
    }

    /// Installs NVRTC under the target folder.
    pub fn add_nvrtc(&mut self) {
        self.nvrtc_folder = self.add_python_package("NVRTC", NVRTC_PACKAGE, "nvidia/cu13/lib", "libnvrtc.so");
    }

    /// Installs snarkjs under the target folder. It is under the GPL, so tests only run it as a program.
    pub fn add_snarkjs(&mut self) {
        let (home, options) = (snarkjs_home(), ["--silent", "--no-audit", "--no-fund", "--ignore-scripts"]);
        let install = cmd!(sh(), "npm install {options...} --prefix {home} {SNARKJS_PACKAGE}");
        let is_present = || has_entry(&home.join(NPM_PROGRAMS), "snarkjs");
        if self.add(&NPM) && !is_present() {
            let _ = install.run();
        }
        if !is_present() {
            self.lacks("snarkjs", format!("To install it, run: {install}"));
        }
    }

    /// Installs a package under the target folder, and returns the `folder` of it that has `entry`.
    pub fn add_python_package(
        &mut self,
        name: &'static str,
        package: &str,
        folder: &str,
        entry: &str,
    ) -> Option<PathBuf> {
        let home = shell::target().join("tools").join(package.replace("==", "-"));
        let folder = home.join(folder);
        let install = cmd!(sh(), "python3 -m pip install --quiet --no-deps {package} --target {home}")
            .env("PIP_ROOT_USER_ACTION", "ignore");
        if !has_entry(&folder, entry) && self.add(&PIP) {
            let _ = install.run();
        }
        if has_entry(&folder, entry) {
            return Some(folder);
        }
        self.lacks(name, format!("To install it, run: {install}"));
        None
    }

    /// Notes something for the [report](Self::report).
    pub fn lacks(&mut self, name: &'static str, remedy: String) {
        self.missing.push((name, remedy));
    }

    /// Makes a command use the tools, and keep its caches under the target folder.
    pub fn lend_to<'a>(&self, command: Cmd<'a>) -> Cmd<'a> {
        // PoCL has a cache of its own, and would compile each kernel a second time for ours.
        let mut command = command.env("PAPILIO_CACHE_DIR", "");
        if env::var_os("POCL_CACHE_DIR").is_none() {
            command = command.env("POCL_CACHE_DIR", shell::target().join("tools/pocl-cache"));
        }
        let drivers = unpacked::path(OPENCL_DRIVERS);
        if drivers.exists() {
            // The loader reads one folder only, and a GPU's driver must stay in sight.
            for driver in entries(&opencl_drivers()).iter().filter(|driver| !driver.starts_with(&drivers)) {
                let _left_out = fs::copy(driver, drivers.join(driver.file_name().unwrap_or_default()));
            }
            command = command.env("OCL_ICD_VENDORS", drivers);
        }
        let join = |folders: Vec<PathBuf>| env::join_paths(folders).unwrap_or_default();
        let if_there = |folder: PathBuf| Vec::from_iter(folder.exists().then_some(folder));
        let nvrtc = Vec::from_iter(self.nvrtc_folder.clone());
        let snarkjs = if_there(snarkjs_home().join(NPM_PROGRAMS));
        let programs = [snarkjs, folders_in("PATH"), if_there(unpacked::path("usr/bin"))];
        command = command.env("PATH", join(programs.concat()));
        command.env(
            "LD_LIBRARY_PATH",
            join([nvrtc, folders_in("LD_LIBRARY_PATH"), if_there(unpacked::library_folder())].concat()),
        )
    }

    /// The same, but leaves a machine with NVRTC of its own to that: it matches the GPU's driver.
    pub fn lend_for_running<'a>(&self, command: Cmd<'a>) -> Cmd<'a> {
        let has_own = folders_in("LD_LIBRARY_PATH").iter().any(|folder| has_entry(folder, "libnvrtc.so"))
            || output(cmd!(sh(), "/sbin/ldconfig -p")).is_some_and(|known| known.contains("libnvrtc.so"));
        Self { nvrtc_folder: self.nvrtc_folder.clone().filter(|_| !has_own), ..Self::default() }.lend_to(command)
    }

    /// Names each missing tool and how to get it, and fails for one if they are `required`.
    pub fn report(&self, required: bool) -> Result {
        for (name, remedy) in &self.missing {
            eprintln!("skipped: the checks that need {name}. {remedy}");
        }
        match self.missing.first() {
            Some((name, _)) if required => Err(format!("--require forbids running without {name}").into()),
            _ => Ok(()),
        }
    }
}

/// The machine's own nvcc, or else conda-forge's, which it installs under the target folder.
pub fn nvcc() -> Result<PathBuf> {
    if output(cmd!(sh(), "nvcc --version")).is_some() {
        return Ok("nvcc".into());
    }
    let home = shell::target().join("tools/nvcc-13.0");
    let nvcc = home.join("bin/nvcc");
    if !nvcc.exists() {
        let packages = NVCC_PACKAGES.split(' ');
        let install = cmd!(sh(), "micromamba create --quiet --yes --channel conda-forge {packages...} --prefix {home}");
        install.run().map_err(|cause| format!("put nvcc or micromamba on the PATH: {cause}"))?;
    }
    Ok(nvcc)
}

fn snarkjs_home() -> PathBuf {
    shell::target().join("tools").join(SNARKJS_PACKAGE.replace('@', "-"))
}

/// The folder in which the OpenCL loader looks.
fn opencl_drivers() -> PathBuf {
    env::var_os("OCL_ICD_VENDORS").map_or(Path::new("/").join(OPENCL_DRIVERS), PathBuf::from)
}

fn folders_in(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).iter().flat_map(env::split_paths).collect()
}

/// Whether the name of something in the folder starts with `prefix`.
fn has_entry(folder: &Path, prefix: &str) -> bool {
    entries(folder).iter().filter_map(|path| path.file_name()).any(|name| name.to_string_lossy().starts_with(prefix))
}
