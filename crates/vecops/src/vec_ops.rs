//! The typed handle. Each algorithm's module adds its methods.

use std::fmt;
use std::sync::Arc;

use papilio_field::Field;
use papilio_hal::{Buffer, Device, RawView, Result, Stream};

use crate::engine::Engine;

/// The vector operations of one field on one device. Cheap to clone, and `Send + Sync`.
///
/// Each operation takes a stream, its inputs and then its output, and returns once its work is
/// queued. To work in place, pass the same view twice. Differing lengths, partly overlapping views
/// and buffers of another field or device are refused before any data changes.
///
/// A kernel is compiled at its first use and kept, so reuse this value.
pub struct VecOps<T> {
    field: Field<T>,
    pub(crate) engine: Arc<Engine>,
}

impl<T> VecOps<T> {
    /// The operations of `field` on `device`.
    pub fn new(field: &Field<T>, device: &Device) -> Self {
        Self { field: field.clone(), engine: Arc::new(Engine::new(field, device)) }
    }

    /// The field of its inputs and results.
    pub fn field(&self) -> &Field<T> {
        &self.field
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.engine.device
    }

    /// A new buffer of `len` elements, all of which `fill` writes if it succeeds.
    pub(crate) fn produce(
        &self,
        stream: &Stream,
        len: usize,
        fill: impl FnOnce(RawView<'_>) -> Result<()>,
    ) -> Result<Buffer<T>> {
        // SAFETY: the buffer is returned only once `fill` has queued a write of each element.
        let buffer = unsafe { stream.uninit(&self.field, len)? };
        fill(buffer.raw())?;
        Ok(buffer)
    }
}

impl<T> Clone for VecOps<T> {
    fn clone(&self) -> Self {
        Self { field: self.field.clone(), engine: self.engine.clone() }
    }
}

impl<T> fmt::Debug for VecOps<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VecOps({:?} on {})", self.field, self.device())
    }
}
