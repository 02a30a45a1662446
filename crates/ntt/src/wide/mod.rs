//! The kernel family for primes of several words.

use papilio_field::FieldSpec;
use papilio_hal::{Device, Error, ErrorKind, Result};

use crate::tiled::family::Family;

pub(crate) fn family(field: &FieldSpec, device: &Device) -> Result<Box<dyn Family>> {
    Err(Error::new(ErrorKind::Unsupported, format!("{device} has no transform kernel for {field}")))
}
