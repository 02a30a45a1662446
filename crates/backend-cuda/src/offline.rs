//! Compiling for a GPU that is not there. Only NVRTC is needed.

use papilio_hal::internal::dump;
use papilio_hal::{Capabilities, KernelSource, Result, bail};

use crate::nvrtc::{self, Compiler};

/// A compiled kernel, and what it takes from a multiprocessor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OfflineKernel {
    /// The binary, which `nvdisasm` reads.
    pub cubin: Vec<u8>,
    /// Registers for each thread.
    pub registers: usize,
    /// Bytes of registers that are stored to memory for want of room.
    pub spill_bytes: usize,
    /// Bytes of each thread's stack: spills, and arrays that are indexed at run time.
    pub stack_bytes: usize,
    /// The compiler's report.
    pub log: String,
}

/// Compiles a kernel for an architecture, given as 90 for `sm_90`.
pub fn compile_offline(source: &KernelSource, architecture: u32) -> Result<OfflineKernel> {
    let (kernel, mut compiler) = (source.description(), Compiler::find(architecture, i32::MAX)?);
    if kernel.text.is_none() {
        bail!(Unsupported, "kernel {} has no source", kernel.name);
    }
    dump(&kernel.name, &kernel.full_text(nvrtc::PRELUDE));
    compiler.options.push("--ptxas-options=-v".into());
    let nvrtc::Compiled { cubin, log } = compiler.compile(kernel)?;
    let Some((_, report)) = log.split_once(&format!("Function properties for {}\n", kernel.name)) else {
        bail!(Compile, "the source has no KERNEL called {}", kernel.name);
    };
    let number_before = |words| report.split_once(words)?.0.split_whitespace().next_back()?.parse().ok();
    match [" registers", " bytes spill stores", " bytes stack frame"].map(number_before) {
        [Some(registers), Some(spill_bytes), Some(stack_bytes)] => {
            Ok(OfflineKernel { cubin, registers, spill_bytes, stack_bytes, log })
        }
        _ => bail!(Compile, "NVRTC's report on kernel {} has an unknown form: {report}", kernel.name),
    }
}

/// The capabilities of a typical GPU of an architecture, to generate kernels for [`compile_offline`].
pub fn offline_capabilities(architecture: u32) -> Capabilities {
    // Those of the T4, A100, H100, RTX 3090 and RTX 5090.
    let (local_kib, compute_units, cache_mib, memory_gib) = match architecture {
        ..80 => (64, 40, 4, 16),
        80 => (163, 108, 40, 40),
        90..120 => (227, 132, 50, 80),
        81..90 => (99, 82, 6, 24),
        120.. => (99, 170, 96, 32),
    };
    let mut capabilities = crate::device::features(architecture, architecture);
    capabilities.local_bytes = local_kib << 10;
    capabilities.compute_units = compute_units;
    capabilities.cache_bytes = cache_mib << 20;
    capabilities.memory_bytes = memory_gib << 30;
    capabilities.max_buffer_bytes = capabilities.memory_bytes;
    capabilities
}
