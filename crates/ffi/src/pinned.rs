//! Host memory that is pinned for a device.

use std::ffi::c_void;
use std::sync::atomic::AtomicPtr;

use papilio::{Format, PinnedVec, Result};

use crate::arguments::required;
use crate::device::papilio_device;
use crate::status::{create, free, papilio_status};

/// Host memory that one device copies at the full speed of the bus.
pub struct papilio_pinned {
    _memory: PinnedVec<u8>,
    pub address: AtomicPtr<u8>,
    pub size: usize,
}

impl papilio_pinned {
    pub fn new(device: &papilio_device, size: usize) -> Result<Self> {
        let mut memory = device.device.pinned(&Format::plain(), size)?;
        let address = AtomicPtr::new(memory.as_mut_slice()?.as_mut_ptr());
        Ok(Self { _memory: memory, address, size })
    }
}

/// Allocates `size` zeroed bytes at `*data`, which are valid until `pinned` is freed. A failure sets
/// both to NULL.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_pinned_new(
    device: Option<&papilio_device>,
    size: usize,
    data: Option<&mut *mut c_void>,
    pinned: Option<&mut *mut papilio_pinned>,
) -> papilio_status {
    create(pinned, || {
        let data = required(data, "pointer to the data")?;
        *data = std::ptr::null_mut();
        let mut pinned = papilio_pinned::new(required(device, "device")?, size)?;
        *data = pinned.address.get_mut().cast();
        Ok(pinned)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn papilio_pinned_free(pinned: Option<Box<papilio_pinned>>) {
    free(pinned);
}
