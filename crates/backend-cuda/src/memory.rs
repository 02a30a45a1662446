//! Device memory and pinned host memory.

use std::sync::Arc;

use cudarc::driver::sys::{CU_MEMHOSTALLOC_PORTABLE, CUdeviceptr};
use papilio_hal::Result;
use papilio_hal::backend::{self, Span, downcast};

use crate::context::Context;
use crate::driver::call;

pub(crate) struct DeviceMemory {
    address: CUdeviceptr,
    /// Absent for a caller's memory, which is not ours to free.
    owner: Option<Arc<Context>>,
}

impl DeviceMemory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: a context is current.
        context.enter(|| unsafe { call!(cuMemAlloc_v2(&mut address, bytes)) })?;
        Ok(Self { address, owner: Some(context.clone()) })
    }

    pub fn borrowed(address: CUdeviceptr) -> Self {
        Self { address, owner: None }
    }
}

impl backend::Buffer for DeviceMemory {}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        if let Some(context) = &self.owner {
            // SAFETY: it is ours, and no queued work uses a buffer that is dropped.
            context.release(|| unsafe { call!(cuMemFree_v2(self.address)) });
        }
    }
}

pub(crate) fn address_of(span: Span<'_>) -> Result<CUdeviceptr> {
    Ok(downcast::<DeviceMemory>(span.buffer)?.address + span.offset as CUdeviceptr)
}

pub(crate) struct PinnedMemory {
    start: *mut std::ffi::c_void,
    context: Arc<Context>,
}

// SAFETY: it owns its memory, and only hands out a raw pointer to it.
unsafe impl Send for PinnedMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for PinnedMemory {}

impl PinnedMemory {
    /// The memory is pinned for every GPU, and not write-combined, as the host also reads it.
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let mut start = std::ptr::null_mut();
        // SAFETY: a context is current.
        context.enter(|| unsafe { call!(cuMemHostAlloc(&mut start, bytes, CU_MEMHOSTALLOC_PORTABLE)) })?;
        Ok(Self { start, context: context.clone() })
    }
}

impl backend::Buffer for PinnedMemory {
    fn host_address(&self) -> *mut u8 {
        self.start.cast()
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // SAFETY: it is ours, and no queued work uses a buffer that is dropped.
        self.context.release(|| unsafe { call!(cuMemFreeHost(self.start)) });
    }
}
