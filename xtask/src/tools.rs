//! Finds or installs the tools with which device code is tested on a machine with no GPU.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::shell::{self, command, output, run};

/// One release for everyone, because register counts and spills depend on the compiler.
const NVRTC_PACKAGE: &str = "nvidia-cuda-nvrtc==13.0.88";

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
    is_present: || has_entry(Path::new("/etc/OpenCL/vendors"), "pocl"),
};

pub const OCLGRIND: SystemTool =
    SystemTool { name: "Oclgrind", debian_packages: "oclgrind", is_present: || output("oclgrind --version").is_some() };

const PIP: SystemTool = SystemTool {
    name: "pip",
    debian_packages: "python3-pip",
    is_present: || output("python3 -m pip --version").is_some(),
};

/// The tools that a task has asked for.
#[derive(Default)]
pub struct Tools {
    nvrtc_folder: Option<PathBuf>,
    /// Each tool that could not be installed, with the line that would install it.
    missing: Vec<(&'static str, String)>,
}

impl Tools {
    /// Installs the tool if it is absent and that needs no password. Returns whether it is there.
    pub fn add(&mut self, tool: &SystemTool) -> bool {
        if (tool.is_present)() {
            return true;
        }
        let install = format!("apt-get install -y --no-install-recommends {}", tool.debian_packages);
        let as_root = match output("id -u") {
            Some(id) if id.trim() == "0" => "env",
            _ => "sudo -n env",
        };
        let as_root = |line| format!("{as_root} DEBIAN_FRONTEND=noninteractive {line}");
        if output(&as_root("apt-get --version")).is_some() {
            // One stale source fails the update, and the packages may install all the same.
            let _ = run(&mut command(&as_root("apt-get update")));
            let _ = run(&mut command(&as_root(&install)));
        }
        let is_present = (tool.is_present)();
        if !is_present {
            self.missing.push((tool.name, format!("sudo {install}")));
        }
        is_present
    }

    /// Installs NVRTC under the target folder.
    pub fn add_nvrtc(&mut self) {
        self.nvrtc_folder = self.add_python_package("NVRTC", NVRTC_PACKAGE, "nvidia/cu13/lib", "libnvrtc.so");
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
        let install = format!("python3 -m pip install --quiet --no-deps {package} --target");
        if !has_entry(&folder, entry) && self.add(&PIP) {
            let _ = run(command(&install).arg(&home).env("PIP_ROOT_USER_ACTION", "ignore"));
        }
        if has_entry(&folder, entry) {
            return Some(folder);
        }
        self.missing.push((name, format!("{install} {}", home.display())));
        None
    }

    /// Makes a command use the tools, and keep its caches under the target folder.
    pub fn lend_to<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let caches = shell::target().join("tools");
        command.env("PAPILIO_CACHE_DIR", caches.join("kernel-cache"));
        if env::var_os("POCL_CACHE_DIR").is_none() {
            command.env("POCL_CACHE_DIR", caches.join("pocl-cache"));
        }
        // Otherwise PoCL compiles each kernel again for each size of work group.
        command.env("POCL_WORK_GROUP_SPECIALIZATION", "0");
        let folders = self.nvrtc_folder.iter().cloned().chain(library_path());
        command.env("LD_LIBRARY_PATH", env::join_paths(folders).unwrap_or_default())
    }

    /// The same, but leaves a machine with NVRTC of its own to that: it matches the GPU's driver.
    pub fn lend_for_running<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let has_own = library_path().iter().any(|folder| has_entry(folder, "libnvrtc.so"))
            || output("/sbin/ldconfig -p").is_some_and(|known| known.contains("libnvrtc.so"));
        Self { nvrtc_folder: self.nvrtc_folder.clone().filter(|_| !has_own), ..Self::default() }.lend_to(command)
    }

    /// Names each missing tool and how to get it, and fails for one if they are `required`.
    pub fn report(&self, required: bool) -> Result {
        for (name, line) in &self.missing {
            eprintln!("skipped: the checks that need {name}. To install it, run: {line}");
        }
        match self.missing.first() {
            Some((name, _)) if required => Err(format!("{name} is required")),
            _ => Ok(()),
        }
    }
}

/// The machine's own nvcc, or else conda-forge's, which it installs under the target folder.
pub fn nvcc() -> Result<PathBuf> {
    if output("nvcc --version").is_some() {
        return Ok("nvcc".into());
    }
    let home = shell::target().join("tools/nvcc-13.0");
    let nvcc = home.join("bin/nvcc");
    if !nvcc.exists() {
        let install = format!("micromamba create --quiet --yes --channel conda-forge {NVCC_PACKAGES} --prefix");
        run(command(&install).arg(&home)).map_err(|cause| format!("put nvcc or micromamba on the PATH: {cause}"))?;
    }
    Ok(nvcc)
}

fn library_path() -> Vec<PathBuf> {
    env::var_os("LD_LIBRARY_PATH").iter().flat_map(env::split_paths).collect()
}

/// Whether the name of something in the folder starts with `prefix`.
fn has_entry(folder: &Path, prefix: &str) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
}
