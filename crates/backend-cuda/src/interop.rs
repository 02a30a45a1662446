//! The raw CUDA handles under Papilio's objects, and Papilio's objects over a caller's handles.
//!
//! Handles are plain pointers and integers, so they suit any binding. Papilio does not see work that
//! is queued through them: bracket it with [`Stream::touch`], or synchronise. A device, stream or
//! view of another backend gets `WrongDevice`.

use std::ffi::c_void;

use cudarc::driver::sys::CUpointer_attribute;
use papilio_hal::backend::downcast;
use papilio_hal::{AsFormat, Buffer, Device, RawView, Result, Stream, bail};

use crate::context::Context;
use crate::device::{CudaDevice, open_in};
use crate::driver::{call, driver};
use crate::memory::{DeviceMemory, address_of};
use crate::stream::CudaStream;

/// `CU_STREAM_PER_THREAD`, which means another stream on each thread.
const PER_THREAD_STREAM: usize = 2;

fn cuda(device: &Device) -> Result<&CudaDevice> {
    match downcast(device.backend()) {
        Ok(cuda) => Ok(cuda),
        Err(_) => bail!(WrongDevice, "{device} is not a CUDA device"),
    }
}

/// The device's `CUcontext`, valid while the device lives.
pub fn raw_context(device: &Device) -> Result<*mut c_void> {
    Ok(cuda(device)?.context.raw.cast())
}

/// The stream's `CUstream` (or `cudaStream_t`), valid while the stream lives.
pub fn raw_stream(stream: &Stream) -> Result<*mut c_void> {
    cuda(stream.device())?;
    Ok(downcast::<CudaStream>(stream.backend())?.raw.cast())
}

/// The `CUdeviceptr` of a view's first element, valid while its buffer lives.
pub fn device_pointer<'a>(view: impl Into<RawView<'a>>) -> Result<u64> {
    let view = view.into();
    cuda(view.device())?;
    address_of(view.span())
}

/// Opens a device in a caller's `CUcontext`, which is never destroyed. The primary context, which
/// the runtime API uses, needs no adopting: [`open`](crate::open) shares it.
///
/// # Safety
/// The context outlives the device and everything made from it.
pub unsafe fn adopt_context(context: *mut c_void) -> Result<Device> {
    driver()?;
    if context.is_null() {
        bail!(InvalidArgument, "the CUDA context is null");
    }
    // SAFETY: the caller's promise.
    open_in(unsafe { Context::borrowed(context.cast())? })
}

/// Queues work on a caller's `CUstream` of the device's context, which is never destroyed. Null is
/// the legacy default stream. Dropping the last clone of the result waits for the stream.
///
/// # Safety
/// The stream outlives the result and its clones, and is not captured into a graph meanwhile.
pub unsafe fn adopt_stream(device: &Device, stream: *mut c_void) -> Result<Stream> {
    let (context, mut owner) = (&cuda(device)?.context, std::ptr::null_mut());
    if stream.addr() == PER_THREAD_STREAM {
        bail!(InvalidArgument, "the per-thread default stream cannot be adopted, as any thread may use the result");
    }
    // SAFETY: the caller's promise.
    context.enter(|| unsafe { call!(cuStreamGetCtx(stream.cast(), &mut owner)) })?;
    if owner != context.raw {
        bail!(WrongDevice, "the stream belongs to another context than that of {device}");
    }
    // SAFETY: it is a stream of the device's context.
    Ok(unsafe { Stream::from_backend(device, Box::new(CudaStream::borrowed(context, stream.cast()))) })
}

/// Makes a buffer of `len` elements at a caller's `CUdeviceptr`, which is aligned to 16 bytes and is
/// never freed. Dropping the last clone of the result waits for Papilio's work on it.
///
/// # Safety
/// The memory holds that many initialised elements, outlives the result and its clones, and is part
/// of no other live [`Buffer`].
pub unsafe fn adopt_buffer<T>(
    device: &Device,
    format: &impl AsFormat<T>,
    pointer: u64,
    len: usize,
) -> Result<Buffer<T>> {
    let context = &cuda(device)?.context;
    if pointer == 0 || !pointer.is_multiple_of(16) {
        bail!(InvalidArgument, "the device pointer {pointer:#x} is null or not aligned to 16 bytes");
    }
    let owner_of = |address: u64| {
        let (ordinal, mut owner) = (CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, -1i32);
        // SAFETY: this attribute is an `int`, and the driver checks the address.
        context.enter(|| unsafe { call!(cuPointerGetAttribute((&raw mut owner).cast(), ordinal, address)) })?;
        Result::<_>::Ok(owner)
    };
    match owner_of(pointer) {
        Ok(owner) if owner == context.device => {}
        Ok(owner) => bail!(WrongDevice, "the memory at {pointer:#x} is on cuda:{owner}, not on {device}"),
        Err(error) => bail!(InvalidArgument, "{pointer:#x} is not a device pointer: {error}"),
    }
    // Mapped memory may span several allocations, so no more can be asked than that its end exists.
    let element_type = format.format().element_type();
    let last = len.checked_mul(element_type.bytes()).and_then(|bytes| pointer.checked_add(bytes.max(1) as u64 - 1));
    if last.is_none_or(|last| owner_of(last).is_err()) {
        bail!(OutOfRange, "the memory at {pointer:#x} does not hold {len} elements of {element_type}");
    }
    // SAFETY: the checks above and the caller's promise.
    unsafe { Buffer::from_backend(device, Box::new(DeviceMemory::borrowed(pointer)), format, len) }
}
