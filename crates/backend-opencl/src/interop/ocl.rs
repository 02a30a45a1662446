//! Adoption of the `ocl` crate's objects, and devices that share memory with OpenGL.
//!
//! The types are those of `ocl` 0.19. With any other version, pass the raw handles to [the parent](super).

use ocl::core::{DeviceId, PlatformId};
use papilio_hal::{AsFormat, Buffer, Device, Result, Stream, bail};

use crate::discovery::discover;

/// Opens one of the devices of an `ocl` context.
pub fn adopt_context(context: &ocl::Context, device: ocl::Device) -> Result<Device> {
    // SAFETY: the borrow keeps the context alive until it has been retained.
    unsafe { super::adopt_context(context.as_core().as_ptr(), device.as_core().as_raw()) }
}

/// Queues work on an `ocl` queue. See [`super::adopt_queue`].
pub fn adopt_queue(device: &Device, queue: &ocl::Queue) -> Result<Stream> {
    // SAFETY: the borrow keeps the queue alive until it has been retained.
    unsafe { super::adopt_queue(device, queue.as_core().as_ptr()) }
}

/// Makes a buffer of all of an `ocl` buffer, whatever its scalar type. See [`super::adopt_buffer`].
///
/// # Safety
/// `buffer` is initialised, and shares no memory with another live [`Buffer`].
pub unsafe fn adopt_buffer<T, S: ocl::OclPrm>(
    device: &Device,
    format: &impl AsFormat<T>,
    buffer: &ocl::Buffer<S>,
) -> Result<Buffer<T>> {
    let (bytes, element_type) = (buffer.len() * size_of::<S>(), format.format().element_type());
    if !bytes.is_multiple_of(element_type.bytes()) {
        bail!(InvalidLength, "{bytes} bytes are not whole elements of {element_type}");
    }
    // SAFETY: the borrow keeps the buffer alive until it has been retained, and the caller's promise.
    unsafe { super::adopt_buffer(device, format, buffer.as_core().as_ptr(), bytes / element_type.bytes()) }
}

/// Opens the device that can share with the calling thread's current OpenGL context.
///
/// The `ocl` context is for making buffers from OpenGL's, to acquire and then [`adopt_buffer`].
/// It fails with `Unavailable` if no OpenGL context is current or no device shares with it.
pub fn open_for_current_gl_context() -> Result<(Device, ocl::Context)> {
    let properties = ocl_interop::get_properties_list();
    // The list pairs names with the handles of the current context and its display.
    if properties.to_raw().chunks_exact(2).any(|pair| pair[1] == 0) {
        bail!(Unavailable, "no OpenGL context is current on this thread");
    }
    let mut cause = "none has the extension cl_khr_gl_sharing".to_owned();
    for device in discover()? {
        let shares = device.extensions().is_ok_and(|names| names.contains("_gl_sharing"));
        let (true, Ok(platform)) = (shares, device.platform()) else { continue };
        // SAFETY: both come from the loader, and neither is ever released.
        let (platform, device) =
            unsafe { (PlatformId::from_raw(platform), ocl::Device::from(DeviceId::from_raw(device.id()))) };
        match ocl::Context::builder().properties(properties.clone().platform(platform)).devices(device).build() {
            Ok(context) => return Ok((adopt_context(&context, device)?, context)),
            Err(error) => cause = error.to_string(),
        }
    }
    bail!(Unavailable, "no OpenCL device can share with the current OpenGL context: {cause}")
}
