//! A device that only notes which kernels it is asked to compile.

use std::sync::Arc;

use papilio_hal::backend::{self, KernelDescription};
use papilio_hal::{Capabilities, Device, KernelSource, Result};
use parking_lot::Mutex;

/// The kernels that `workload` compiles on a device with these capabilities. None of them runs.
pub fn record(capabilities: &Capabilities, workload: impl FnOnce(&Device) -> Result<()>) -> Result<Vec<KernelSource>> {
    let host = papilio::devices::cpu();
    let recorder = Arc::new(Recorder { host, capabilities: capabilities.clone(), sources: Mutex::default() });
    workload(&Device::with_cache_folder(recorder.clone(), None))?;
    let mut sources = std::mem::take(&mut *recorder.sources.lock());
    sources.sort_by(|a, b| (a.name(), a.text()).cmp(&(b.name(), b.text())));
    Ok(sources)
}

struct Recorder {
    host: Device,
    capabilities: Capabilities,
    sources: Mutex<Vec<KernelSource>>,
}

// SAFETY: memory and streams are the CPU backend's. Kernels leave their output uninitialised, and
// no workload reads it.
unsafe impl backend::Device for Recorder {
    fn name(&self) -> &str {
        "recorder"
    }

    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn is_synchronous(&self) -> bool {
        self.host.backend().is_synchronous()
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn backend::Buffer>> {
        self.host.backend().allocate(bytes)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn backend::Buffer>> {
        self.host.backend().allocate_pinned(bytes)
    }

    fn create_stream(&self) -> Result<Box<dyn backend::Stream>> {
        self.host.backend().create_stream()
    }

    fn compile(&self, kernel: &KernelDescription) -> Result<Box<dyn backend::Kernel>> {
        let source = KernelSource::new(&kernel.name, kernel.text.clone().unwrap_or_default())
            .group_size(kernel.group_size)
            .local_bytes(kernel.local_bytes)
            .min_groups(kernel.min_groups)
            .starts_early(kernel.starts_early);
        self.sources.lock().push(source);
        self.host.backend().compile(KernelSource::native_only(&kernel.name, |_| {}).description())
    }
}
