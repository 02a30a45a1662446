//! Streams.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUDA_MEMCPY2D, CUdeviceptr, CUmemorytype, CUstream};
use papilio_hal::Result;
use papilio_hal::backend::{self, Arg, Region, Span, downcast};
use smallvec::SmallVec;

use crate::context::Context;
use crate::driver::call;
use crate::event::CudaEvent;
use crate::kernel::CudaKernel;
use crate::launch::launch;
use crate::memory::address_of;

/// `CU_DEVICE_ATTRIBUTE_MAX_PITCH` of every GPU. Wider matrices go a row at a time.
const MAX_PITCH: usize = i32::MAX as usize;

pub(crate) struct CudaStream {
    pub raw: CUstream,
    owned: bool,
    context: Arc<Context>,
}

// SAFETY: the driver API is thread-safe.
unsafe impl Send for CudaStream {}
// SAFETY: as for `Send`.
unsafe impl Sync for CudaStream {}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    ToDevice,
    ToHost,
}

impl CudaStream {
    /// A stream that does not wait for the legacy default stream, which other libraries may keep busy.
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let (mut raw, flags) = (null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        // SAFETY: a context is current.
        context.enter(|| unsafe { call!(cuStreamCreate(&mut raw, flags)) })?;
        Ok(Self { raw, owned: true, context: context.clone() })
    }

    pub fn borrowed(context: &Arc<Context>, raw: CUstream) -> Self {
        Self { raw, owned: false, context: context.clone() }
    }

    /// # Safety
    /// That of [`backend::Stream`]'s transfers.
    unsafe fn transfer(&self, direction: Direction, host: *mut u8, region: Region, device: CUdeviceptr) -> Result<()> {
        let host = host.wrapping_add(region.offset).cast::<c_void>();
        // SAFETY: the caller's promise, and a context is current.
        self.context.enter(|| unsafe {
            if region.rows > 1 && region.pitch <= MAX_PITCH {
                return call!(cuMemcpy2DAsync_v2(&matrix_copy(direction, host, region, device), self.raw));
            }
            (0..region.rows).try_for_each(|row| {
                let (host, device) = (host.byte_add(row * region.pitch), device + (row * region.width) as CUdeviceptr);
                match direction {
                    Direction::ToDevice => call!(cuMemcpyHtoDAsync_v2(device, host, region.width, self.raw)),
                    Direction::ToHost => call!(cuMemcpyDtoHAsync_v2(host, device, region.width, self.raw)),
                }
            })
        })
    }
}

fn matrix_copy(direction: Direction, host: *mut c_void, region: Region, device: CUdeviceptr) -> CUDA_MEMCPY2D {
    let host_side = (CUmemorytype::CU_MEMORYTYPE_HOST, region.pitch);
    let device_side = (CUmemorytype::CU_MEMORYTYPE_DEVICE, region.width);
    let (from, to) = if direction == Direction::ToDevice { (host_side, device_side) } else { (device_side, host_side) };
    // Each side's memory type says which of its two addresses counts.
    CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: from.0,
        srcHost: host,
        srcDevice: device,
        srcArray: null_mut(),
        srcPitch: from.1,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: to.0,
        dstHost: host,
        dstDevice: device,
        dstArray: null_mut(),
        dstPitch: to.1,
        WidthInBytes: region.width,
        Height: region.rows,
    }
}

impl backend::Stream for CudaStream {
    unsafe fn write(&self, host: *const u8, region: Region, to: &dyn backend::Buffer, offset: usize) -> Result<()> {
        let device = address_of(Span { buffer: to, offset, bytes: region.bytes() })?;
        // SAFETY: the trait's contract.
        unsafe { self.transfer(Direction::ToDevice, host.cast_mut(), region, device) }
    }

    unsafe fn read(&self, from: &dyn backend::Buffer, offset: usize, host: *mut u8, region: Region) -> Result<()> {
        let device = address_of(Span { buffer: from, offset, bytes: region.bytes() })?;
        // SAFETY: the trait's contract.
        unsafe { self.transfer(Direction::ToHost, host, region, device) }
    }

    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>) -> Result<()> {
        let (source, destination) = (address_of(from)?, address_of(to)?);
        // SAFETY: the trait's contract.
        self.context.enter(|| unsafe { call!(cuMemcpyDtoDAsync_v2(destination, source, from.bytes, self.raw)) })
    }

    unsafe fn zero(&self, span: Span<'_>) -> Result<()> {
        let address = address_of(span)?;
        // SAFETY: the trait's contract.
        self.context.enter(|| unsafe { call!(cuMemsetD8Async(address, 0, span.bytes, self.raw)) })
    }

    unsafe fn launch(&self, kernel: &dyn backend::Kernel, groups: u64, args: &[Arg<'_>]) -> Result<()> {
        let kernel = downcast::<CudaKernel>(kernel)?;
        let mut addresses = SmallVec::<[CUdeviceptr; 32]>::new();
        for arg in args {
            addresses.push(match *arg {
                Arg::Read(span) | Arg::Write(span) => address_of(span)?,
                Arg::Value(_) => 0,
            });
        }
        let parameter = |(arg, address): (&Arg<'_>, &CUdeviceptr)| match arg {
            Arg::Value(bytes) => bytes.as_ptr().cast::<c_void>().cast_mut(),
            _ => std::ptr::from_ref(address).cast::<c_void>().cast_mut(),
        };
        let mut parameters: SmallVec<[_; 32]> = args.iter().zip(&addresses).map(parameter).collect();
        // SAFETY: the trait's contract; the driver copies the parameters before it returns.
        self.context.enter(|| unsafe { launch(kernel, groups as u32, self.raw, parameters.as_mut_ptr()) })
    }

    fn record(&self, timed: bool) -> Result<Box<dyn backend::Event>> {
        // SAFETY: the stream is alive, and of this context.
        Ok(Box::new(unsafe { CudaEvent::record(&self.context, self.raw, timed)? }))
    }

    fn wait(&self, event: &dyn backend::Event) -> Result<()> {
        let event = downcast::<CudaEvent>(event)?;
        // SAFETY: both are alive, and the event may be destroyed as soon as this returns.
        self.context.enter(|| unsafe { call!(cuStreamWaitEvent(self.raw, event.raw, 0)) })
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.context.enter(|| unsafe { call!(cuStreamSynchronize(self.raw)) })
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: it is ours, and the driver keeps it until its work has run.
            self.context.release(|| unsafe { call!(cuStreamDestroy_v2(self.raw)) });
        }
    }
}
