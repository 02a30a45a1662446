//! The engine for devices that run native bodies.

use papilio_hal::{Device, Error, ErrorKind, Result};

use crate::transform::{Engine, Transform};

pub(crate) fn engine(device: &Device, _transform: &Transform) -> Result<Box<dyn Engine>> {
    Err(Error::new(ErrorKind::Unsupported, format!("{device} has no transform kernel")))
}
