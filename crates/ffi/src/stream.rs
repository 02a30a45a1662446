//! Streams, and the copies between host memory and a device.

use std::ffi::c_void;

use papilio::{Result, Stream, View};
use papilio_hal::bail;

use crate::arguments::{HostBytes, required};
use crate::buffer::papilio_batch;
use crate::device::papilio_device;
use crate::status::{create, free, guard, papilio_status};

/// A queue of device work that runs in order. Work that touches the same elements as earlier work
/// on another stream waits for it by itself.
pub struct papilio_stream {
    pub stream: Stream,
    pub device: papilio_device,
}

impl papilio_stream {
    pub fn new(device: &papilio_device) -> Result<Self> {
        Ok(Self { stream: device.device.stream()?, device: device.clone() })
    }

    pub fn write(&self, input: &[u8], output: &papilio_batch<'_>) -> Result<()> {
        self.stream.write(input, of_size(output.view("output")?, input, "input")?)
    }

    pub fn read(&self, input: &papilio_batch<'_>, output: &mut [u8]) -> Result<()> {
        self.stream.read(of_size(input.view("input")?, output, "output")?, output)
    }
}

fn of_size<'a>(view: View<'a, u8>, bytes: &[u8], what: &str) -> Result<View<'a, u8>> {
    if bytes.len() != view.raw().bytes() {
        bail!(InvalidLength, "the {what} has {} bytes, and the batch has {}", bytes.len(), view.raw().bytes());
    }
    Ok(view)
}

/// Makes a stream, which is cheap.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_stream_new(
    device: Option<&papilio_device>,
    stream: Option<&mut *mut papilio_stream>,
) -> papilio_status {
    create(stream, || papilio_stream::new(required(device, "device")?))
}

/// Copies reduced elements into a batch of the same size with no gaps. `input` is free to change
/// when this returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn papilio_stream_write(
    stream: Option<&papilio_stream>,
    input: *const c_void,
    size: usize,
    output: Option<&papilio_batch<'_>>,
) -> papilio_status {
    guard(|| {
        // SAFETY: the header's contract.
        let input = unsafe { HostBytes::new(input, size, "input")?.as_slice() };
        required(stream, "stream")?.write(input, required(output, "output")?)
    })
}

/// Copies a batch with no gaps into host memory of the same size, and waits for that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn papilio_stream_read(
    stream: Option<&papilio_stream>,
    input: Option<&papilio_batch<'_>>,
    output: *mut c_void,
    size: usize,
) -> papilio_status {
    guard(|| {
        // SAFETY: the header's contract.
        let output = unsafe { HostBytes::new(output, size, "output")?.as_mut_slice() };
        required(stream, "stream")?.read(required(input, "input")?, output)
    })
}

/// Blocks until the work queued so far has run. A fault on the device shows here at the latest.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_stream_synchronize(stream: Option<&papilio_stream>) -> papilio_status {
    guard(|| required(stream, "stream")?.stream.synchronize())
}

#[unsafe(no_mangle)]
pub extern "C" fn papilio_stream_free(stream: Option<Box<papilio_stream>>) {
    free(stream);
}
