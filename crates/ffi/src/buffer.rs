//! Streams, buffers and batches.

use std::ffi::c_void;

use bytemuck::CheckedBitPattern;
use papilio::{Batch, Buffer, Format, Layout, Result, Stream, VecOps, View};
use papilio_hal::bail;

use crate::arguments::{HostBytes, choice, required};
use crate::device::papilio_device;
use crate::field::papilio_field;
use crate::status::{create, free, guard, papilio_status};
use crate::unchecked;

/// A queue of device work that runs in order. Work that touches the same elements as earlier work
/// on another stream waits for it by itself.
pub struct papilio_stream {
    pub stream: Stream,
    device: papilio_device,
}

/// Elements in device memory.
pub struct papilio_buffer {
    buffer: Buffer<u8>,
    /// Those of its field, unless it holds plain words.
    pub vec_ops: Option<VecOps<u8>>,
}

/// How columns lie in memory.
#[repr(u32)]
#[derive(Clone, Copy, CheckedBitPattern)]
#[allow(dead_code, reason = "values are cast from numbers")]
pub enum papilio_layout {
    /// Element i of column c is at c * stride + i.
    PAPILIO_COLUMN_MAJOR = 0,
    /// Element i of column c is at i * stride + c.
    PAPILIO_ROW_MAJOR = 1,
}

/// Columns of equal length inside a buffer. The elements between them are never touched. This
/// struct does not grow.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct papilio_batch<'a> {
    pub buffer: Option<&'a papilio_buffer>,
    /// The index of its first element.
    pub offset: usize,
    /// The elements in a column.
    pub length: usize,
    /// The number of columns: 1 for a vector. A batch of none is empty.
    pub count: usize,
    /// The elements from one column to the next, or from one row to the next. 0 means no gaps.
    pub stride: usize,
    pub layout: unchecked::papilio_layout,
}

pub fn layout(number: u32) -> Result<Layout> {
    Ok(match choice(number, "layout")? {
        papilio_layout::PAPILIO_COLUMN_MAJOR => Layout::ColumnMajor,
        papilio_layout::PAPILIO_ROW_MAJOR => Layout::RowMajor,
    })
}

impl<'a> papilio_batch<'a> {
    pub fn batch(&self, what: &str) -> Result<Batch<'a, u8>> {
        self.checked().map_err(|error| error.context(format_args!("the {what}")))
    }

    /// Its elements in memory order.
    pub fn view(&self, what: &str) -> Result<View<'a, u8>> {
        let view = self.batch(what)?.view();
        if view.len() != self.length * self.count {
            bail!(InvalidArgument, "the {what} has gaps, which this operation cannot take");
        }
        Ok(view)
    }

    pub fn column(&self, what: &str) -> Result<View<'a, u8>> {
        if self.count != 1 {
            bail!(InvalidLength, "the {what} has {} columns, and this operation takes one", self.count);
        }
        self.view(what)
    }

    fn checked(&self) -> Result<Batch<'a, u8>> {
        let (buffer, layout) = (&required(self.buffer, "buffer")?.buffer, layout(self.layout)?);
        let stride = match (self.stride, layout) {
            (0, Layout::ColumnMajor) => self.length,
            (0, Layout::RowMajor) => self.count,
            (stride, _) => stride,
        };
        Batch::new(buffer.slice(self.offset..)?, layout, self.length, self.count, stride)
    }
}

impl papilio_stream {
    pub fn new(device: &papilio_device) -> Result<Self> {
        Ok(Self { stream: device.device.stream()?, device: device.clone() })
    }

    /// Zeroed elements of a field, or plain words.
    pub fn allocate(&self, field: Option<&papilio_field>, length: usize) -> Result<papilio_buffer> {
        let buffer = match field {
            Some(field) => self.stream.zeroed(&field.field, length),
            None => self.stream.zeroed(&Format::<u32>::plain().erased(), length),
        };
        Ok(papilio_buffer { buffer: buffer?, vec_ops: field.map(|field| self.device.vec_ops(&field.field)) })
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

/// Allocates `length` elements of a field, all zero, for use on any stream of the device.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_buffer_new(
    stream: Option<&papilio_stream>,
    field: Option<&papilio_field>,
    length: usize,
    buffer: Option<&mut *mut papilio_buffer>,
) -> papilio_status {
    create(buffer, || required(stream, "stream")?.allocate(Some(required(field, "field")?), length))
}

/// Allocates `length` uint32_t of no field, all zero: indices, or bits to slice.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_buffer_new_words(
    stream: Option<&papilio_stream>,
    length: usize,
    buffer: Option<&mut *mut papilio_buffer>,
) -> papilio_status {
    create(buffer, || required(stream, "stream")?.allocate(None, length))
}

#[unsafe(no_mangle)]
pub extern "C" fn papilio_buffer_free(buffer: Option<Box<papilio_buffer>>) {
    free(buffer);
}
