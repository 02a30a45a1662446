//! Starting the CUDA driver, calling it, and turning its codes into errors.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use cudarc::driver::sys::CUevent;
use papilio_hal::{Error, ErrorKind, Result};

use crate::codes::{self, Code};
use crate::launch::LaunchWithAttributes;
use crate::symbols::{Symbols, code};

/// Calls a driver function, and gives a `Result<()>`.
macro_rules! call {
    ($function:ident $args:tt) => {
        match $crate::driver::driver() {
            Ok(driver) => driver.check(stringify!($function), $crate::symbols::code!(driver, $function $args)),
            Err(error) => Err(error),
        }
    };
}
pub(crate) use call;

type ElapsedTime = unsafe extern "C" fn(*mut f32, CUevent, CUevent) -> Code;
type Describe = unsafe extern "C" fn(Code, *mut *const c_char) -> Code;

pub(crate) struct Driver {
    pub symbols: Symbols,
    /// The newest major version of CUDA whose binaries it runs.
    pub major_version: i32,
    /// cudarc declares one version of this, by its build features, and older drivers lack the newer.
    pub elapsed_time: ElapsedTime,
    /// Since CUDA 11.8.
    pub launch_with_attributes: Option<LaunchWithAttributes>,
    error_name: Describe,
    error_text: Describe,
}

/// The initialised driver.
#[inline]
pub(crate) fn driver() -> Result<&'static Driver> {
    static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
    DRIVER.get_or_init(Driver::start).as_ref().map_err(Error::clone)
}

impl Driver {
    fn start() -> Result<Self> {
        let symbols = Symbols::load()?;
        // SAFETY: the types are those of cuda.h, with a number for `CUresult`.
        let mut driver = unsafe {
            Self {
                major_version: 0,
                elapsed_time: symbols.find("cuEventElapsedTime")?,
                launch_with_attributes: symbols.find("cuLaunchKernelEx").ok(),
                error_name: symbols.find("cuGetErrorName")?,
                error_text: symbols.find("cuGetErrorString")?,
                symbols,
            }
        };
        let mut version = 0;
        // SAFETY: neither needs anything before it, and the pointer is to an `int`.
        let started = unsafe {
            let initialised = driver.check("cuInit", code!(driver, cuInit(0)));
            initialised
                .and_then(|()| driver.check("cuDriverGetVersion", code!(driver, cuDriverGetVersion(&mut version))))
        };
        started
            .map_err(|cause| Error::new(ErrorKind::Unavailable, format!("the CUDA driver did not start: {cause}")))?;
        driver.major_version = version / 1000;
        Ok(driver)
    }

    #[inline]
    pub fn check(&self, function: &str, code: Code) -> Result<()> {
        if code == codes::SUCCESS { Ok(()) } else { Err(self.failure(function, code)) }
    }

    #[cold]
    fn failure(&self, function: &str, code: Code) -> Error {
        let [text, name] = [self.error_text, self.error_name].map(|describe| {
            let mut text = std::ptr::null();
            // SAFETY: the driver takes any code, and sets `text` to null or to a static string.
            unsafe {
                describe(code, &mut text);
                (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
            }
        });
        let cause = text.zip(name).map_or_else(|| format!("code {code}"), |(text, name)| format!("{text} ({name})"));
        let lasting = if codes::is_sticky(code) { "; this process can no longer use the GPU" } else { "" };
        Error::new(codes::kind(code), format!("{function}: {cause}{lasting}"))
    }
}
