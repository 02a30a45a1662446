//! `cargo xtask kernels`: compiles the kernels for GPUs that need not be there, and for OpenCL.

mod recorder;
mod workloads;

use std::process::ExitCode;

use papilio::kernel::KernelSource;
use papilio::{Capabilities, Device, ErrorKind, Result};
use papilio_backend_cuda::{compile_offline, offline_capabilities};
use papilio_conformance::support;
use rayon::prelude::*;

const ARCHITECTURES: [u32; 5] = [75, 80, 90, 100, 120];

enum Target {
    Cuda(u32),
    OpenCl(Device),
}

impl Target {
    fn available() -> Vec<Self> {
        let nvrtc = match compile_offline(&KernelSource::new("empty", "KERNEL void empty() {}"), ARCHITECTURES[0]) {
            Err(error) if error.kind() == ErrorKind::Unavailable => support::skip("NVRTC", &error.to_string()),
            _ => Some(ARCHITECTURES.map(Self::Cuda)),
        };
        nvrtc.into_iter().flatten().chain(support::opencl().map(Self::OpenCl)).collect()
    }

    fn name(&self) -> String {
        match self {
            Self::Cuda(architecture) => format!("sm_{architecture}"),
            Self::OpenCl(_) => "OpenCL".into(),
        }
    }

    fn capabilities(&self) -> Capabilities {
        match self {
            Self::Cuda(architecture) => offline_capabilities(*architecture),
            Self::OpenCl(device) => device.capabilities().clone(),
        }
    }

    /// The registers and the spilled bytes, where the compiler tells them.
    fn compile(&self, source: &KernelSource) -> Result<Option<(usize, usize)>> {
        match self {
            Self::Cuda(architecture) => {
                compile_offline(source, *architecture).map(|kernel| Some((kernel.registers, kernel.spill_bytes)))
            }
            Self::OpenCl(device) => device.compile(source).map(|_| None),
        }
    }
}

/// Prints a row of the report, and returns whether the kernel passes.
fn check(workload: &workloads::Workload, target: &Target, source: &KernelSource) -> bool {
    let (figures, passes) = match target.compile(source) {
        Ok(None) => (format!("{:>9} {:>7}", "-", "-"), true),
        Ok(Some((registers, spills))) => (format!("{registers:9} {spills:7}"), spills <= workload.most_spilled),
        Err(error) => (error.to_string(), false),
    };
    let (kernel, verdict) = (source.description(), if passes { "" } else { "  FAILED" });
    let (name, threads, local) = (&kernel.name, kernel.group_size, kernel.local_bytes);
    println!("{:40} {:7} {name:18} {threads:7} {local:7} {figures}{verdict}", workload.name, target.name());
    passes
}

fn main() -> Result<ExitCode> {
    let (options, filters): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    let mut targets = Target::available();
    let (named, filters): (Vec<_>, Vec<_>) =
        filters.into_iter().partition(|filter| targets.iter().any(|target| target.name() == *filter));
    targets.retain(|target| named.is_empty() || named.contains(&target.name()));
    let mut workloads = workloads::list(options.iter().any(|option| option == "--all"))?;
    workloads.retain(|workload| filters.is_empty() || filters.iter().any(|filter| workload.name.contains(filter)));
    let mut kernels = Vec::new();
    for workload in &workloads {
        for target in &targets {
            let sources = recorder::record(&target.capabilities(), &workload.run)?;
            assert!(!sources.is_empty(), "{} compiles no kernel", workload.name);
            kernels.extend(sources.into_iter().map(|source| (workload, target, source)));
        }
    }

    println!("{:40} {:7} {:18} threads   local registers spilled", "workload", "target", "kernel");
    let failures = kernels.iter().par_bridge().filter(|(workload, target, source)| !check(workload, target, source));
    let failed = failures.count();
    println!("kernels: {} passed, {failed} failed", kernels.len() - failed);
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
