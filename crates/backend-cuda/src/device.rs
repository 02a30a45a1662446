//! Finding and opening GPUs.

use std::ffi::CStr;
use std::sync::Arc;

use cudarc::driver::sys::{CUdevice, CUdevice_attribute as Attribute};
use papilio_hal::backend::{self, KernelDescription};
use papilio_hal::{Capabilities, Device, Result, bail};

use crate::codes::{self, Code};
use crate::context::Context;
use crate::driver::{call, driver};
use crate::heap::Heap;
use crate::kernel::CudaKernel;
use crate::memory::{DeviceMemory, PinnedMemory};
use crate::nvrtc::{self, Compiler};
use crate::stream::CudaStream;

/// Opens the GPU with this index. It fails with `Unavailable` without the GPU, the driver or NVRTC.
pub fn open(index: usize) -> Result<Device> {
    let count = device_count()?;
    if index >= count {
        bail!(Unavailable, "there is no device cuda:{index}: the CUDA driver has {count}");
    }
    let handle = handle(index)?;
    // Before the context, which takes long to make.
    let compiler = compiler_for(handle)?;
    CudaDevice::open(index, Context::primary(handle)?, compiler)
}

/// Opens the GPU that a context is on.
pub(crate) fn open_in(context: Context) -> Result<Device> {
    let index = (0..device_count()?).find(|&index| handle(index) == Ok(context.device)).unwrap_or(0);
    let compiler = compiler_for(context.device)?;
    CudaDevice::open(index, context, compiler)
}

/// For each GPU, whether its memory is the host's. It fails with `Unavailable` if there is no driver.
pub fn integrated_flags() -> Result<Vec<bool>> {
    (0..device_count()?).map(|index| is_integrated(handle(index)?)).collect()
}

fn is_integrated(handle: CUdevice) -> Result<bool> {
    Ok(attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0)
}

/// The number of GPUs. It fails with `Unavailable` if there is no driver.
pub fn device_count() -> Result<usize> {
    driver()?;
    let mut count = 0;
    // SAFETY: the driver is initialised.
    unsafe { call!(cuDeviceGetCount(&mut count))? };
    Ok(count as usize)
}

fn handle(index: usize) -> Result<CUdevice> {
    let mut handle = 0;
    // SAFETY: the driver is initialised, and checks the index.
    unsafe { call!(cuDeviceGet(&mut handle, index as i32))? };
    Ok(handle)
}

fn name(index: usize, handle: CUdevice) -> Result<String> {
    let mut model = [0u8; 256];
    // SAFETY: the driver writes no more than it is told to.
    unsafe { call!(cuDeviceGetName(model.as_mut_ptr().cast(), model.len() as i32 - 1, handle))? };
    Ok(format!("cuda:{index} {}", CStr::from_bytes_until_nul(&model).unwrap_or_default().to_string_lossy()))
}

/// cudarc has this version, which tells the instances of a divided GPU apart, only under some of its features.
fn uuid(handle: CUdevice) -> Option<u128> {
    let mut bytes = [0; 16];
    // SAFETY: the type is that of cuda.h, with a number for `CUresult`.
    let code = unsafe {
        let get: unsafe extern "C" fn(*mut [u8; 16], CUdevice) -> Code =
            driver().ok()?.symbols.find("cuDeviceGetUuid_v2").ok()?;
        get(&mut bytes, handle)
    };
    (code == codes::SUCCESS).then(|| u128::from_le_bytes(bytes))
}

fn attribute(handle: CUdevice, attribute: Attribute) -> Result<usize> {
    let mut value = 0;
    // SAFETY: the driver is initialised, and checks both arguments.
    unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, handle))? };
    Ok(value.max(0) as usize)
}

/// The compute capability, as 90 for 9.0.
fn architecture(handle: CUdevice) -> Result<u32> {
    let major = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    Ok((10 * major + minor) as u32)
}

fn compiler_for(handle: CUdevice) -> Result<Compiler> {
    Compiler::find(architecture(handle)?, driver()?.major_version)
}

/// The capabilities that follow from the GPU's architecture and from the target, which an older NVRTC sets lower.
pub(crate) fn features(architecture: u32, target: u32) -> Capabilities {
    let mut capabilities = Capabilities::default();
    capabilities.is_gpu = true;
    capabilities.inline_ptx = true;
    capabilities.shuffles = true;
    capabilities.matrix_units = target >= 80;
    capabilities.doubles = true;
    capabilities.fast_doubles = matches!(architecture, 60 | 70 | 80 | 90 | 100);
    capabilities.prefetch_hints = target >= 75;
    capabilities.early_starts = target >= 90;
    capabilities.cheap_calls = true;
    capabilities.max_group_size = 1024;
    capabilities
}

pub(crate) struct CudaDevice {
    pub context: Arc<Context>,
    heap: Option<Arc<Heap>>,
    hardware_id: Option<u128>,
    name: String,
    capabilities: Capabilities,
    compiler: Compiler,
    identity: String,
}

impl CudaDevice {
    fn open(index: usize, context: Context, compiler: Compiler) -> Result<Device> {
        let handle = context.device;
        let mut capabilities = features(architecture(handle)?, compiler.target);
        capabilities.shares_host_memory = is_integrated(handle)?;
        capabilities.max_group_size = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        capabilities.local_bytes = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
            .max(attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?);
        capabilities.compute_units = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        capabilities.cache_bytes = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?;
        // SAFETY: the driver is initialised, and checks the device.
        unsafe { call!(cuDeviceTotalMem_v2(&mut capabilities.memory_bytes, handle))? };
        capabilities.max_buffer_bytes = capabilities.memory_bytes;
        let context = Arc::new(context);
        let has_pools = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0;
        Ok(Device::new(Self {
            heap: has_pools.then(|| Heap::new(&context).map(Arc::new)).transpose()?,
            hardware_id: uuid(handle),
            context,
            name: name(index, handle)?,
            capabilities,
            identity: compiler.identity(),
            compiler,
        }))
    }
}

// SAFETY: each method is the driver's call of the same meaning.
unsafe impl backend::Device for CudaDevice {
    fn name(&self) -> &str {
        &self.name
    }

    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn free_bytes(&self) -> Option<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: a context is current.
        self.context.enter(|| unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }).ok()?;
        Some(free)
    }

    fn hardware_id(&self) -> Option<u128> {
        self.hardware_id
    }

    fn freeing_waits(&self) -> bool {
        self.heap.is_none()
    }

    fn spare_bytes(&self) -> usize {
        self.heap.as_ref().map_or(0, |heap| heap.spare_bytes())
    }

    fn trim(&self) {
        self.heap.iter().for_each(|heap| heap.trim());
        self.context.release(|| self.context.retired_modules.unload_beyond(0));
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn backend::Buffer>> {
        Ok(Box::new(DeviceMemory::new(&self.context, self.heap.as_ref(), bytes)?))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn backend::Buffer>> {
        Ok(Box::new(PinnedMemory::new(&self.context, bytes)?))
    }

    fn create_stream(&self) -> Result<Box<dyn backend::Stream>> {
        Ok(Box::new(CudaStream::new(&self.context)?))
    }

    fn compiler(&self) -> &str {
        &self.identity
    }

    fn prelude(&self) -> &str {
        nvrtc::PRELUDE
    }

    fn compile(&self, kernel: &KernelDescription) -> Result<Box<dyn backend::Kernel>> {
        // SAFETY: the binary has just been compiled from this description.
        unsafe { self.load(kernel, &self.compiler.compile(kernel)?.cubin) }
    }

    unsafe fn load(&self, kernel: &KernelDescription, binary: &[u8]) -> Result<Box<dyn backend::Kernel>> {
        // SAFETY: the trait's contract.
        Ok(Box::new(unsafe { CudaKernel::load(&self.context, kernel, binary.to_vec())? }))
    }
}

#[test]
fn a_gpu_that_runs_an_older_target_keeps_its_slow_doubles() {
    assert!(features(80, 80).fast_doubles && !features(89, 80).fast_doubles && !features(103, 100).fast_doubles);
}
