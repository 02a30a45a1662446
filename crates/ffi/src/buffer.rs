//! Buffers, and the batches of them that operations take.

use bytemuck::CheckedBitPattern;
use papilio::{Batch, Buffer, Format, Layout, Result, VecOps, View};
use papilio_hal::bail;

use crate::arguments::{choice, required};
use crate::field::papilio_field;
use crate::status::{create, free, papilio_status};
use crate::stream::papilio_stream;
use crate::unchecked;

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

impl papilio_buffer {
    /// Zeroed elements of a field, or plain words.
    pub fn new(stream: &papilio_stream, field: Option<&papilio_field>, length: usize) -> Result<Self> {
        let papilio_stream { stream, device } = stream;
        let buffer = match field {
            Some(field) => stream.zeroed(&field.field, length),
            None => stream.zeroed(&Format::<u32>::plain().erased(), length),
        };
        Ok(Self { buffer: buffer?, vec_ops: field.map(|field| device.vec_ops(&field.field)) })
    }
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

/// Allocates `length` elements of a field, all zero, for use on any stream of the device.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_buffer_new(
    stream: Option<&papilio_stream>,
    field: Option<&papilio_field>,
    length: usize,
    buffer: Option<&mut *mut papilio_buffer>,
) -> papilio_status {
    create(buffer, || papilio_buffer::new(required(stream, "stream")?, Some(required(field, "field")?), length))
}

/// Allocates `length` uint32_t of no field, all zero: indices, or bits to slice.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_buffer_new_words(
    stream: Option<&papilio_stream>,
    length: usize,
    buffer: Option<&mut *mut papilio_buffer>,
) -> papilio_status {
    create(buffer, || papilio_buffer::new(required(stream, "stream")?, None, length))
}

#[unsafe(no_mangle)]
pub extern "C" fn papilio_buffer_free(buffer: Option<Box<papilio_buffer>>) {
    free(buffer);
}
