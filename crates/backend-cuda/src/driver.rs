//! Loading the CUDA driver, calling it, and turning its codes into errors.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUevent, CUresult};
use libloading::Library;
use papilio_hal::{Error, ErrorKind, Result, bail};

use crate::launch::LaunchWithAttributes;

/// Every function that is called through cudarc. All are in CUDA 11.4.
pub(crate) const SYMBOLS: &[&str] = &[
    "cuCtxGetCurrent",
    "cuCtxGetDevice",
    "cuCtxPopCurrent_v2",
    "cuCtxPushCurrent_v2",
    "cuCtxSynchronize",
    "cuDeviceGet",
    "cuDeviceGetAttribute",
    "cuDeviceGetCount",
    "cuDeviceGetName",
    "cuDevicePrimaryCtxRelease_v2",
    "cuDevicePrimaryCtxRetain",
    "cuDeviceTotalMem_v2",
    "cuDriverGetVersion",
    "cuEventCreate",
    "cuEventDestroy_v2",
    "cuEventQuery",
    "cuEventRecord",
    "cuEventSynchronize",
    "cuFuncSetAttribute",
    "cuGetErrorName",
    "cuGetErrorString",
    "cuInit",
    "cuLaunchKernel",
    "cuMemAlloc_v2",
    "cuMemFreeHost",
    "cuMemFree_v2",
    "cuMemGetInfo_v2",
    "cuMemHostAlloc",
    "cuMemcpy2DAsync_v2",
    "cuMemcpyDtoDAsync_v2",
    "cuMemcpyDtoHAsync_v2",
    "cuMemcpyHtoDAsync_v2",
    "cuMemsetD8Async",
    "cuModuleGetFunction",
    "cuModuleLoadData",
    "cuModuleUnload",
    "cuPointerGetAttribute",
    "cuStreamCreate",
    "cuStreamDestroy_v2",
    "cuStreamGetCtx",
    "cuStreamSynchronize",
    "cuStreamWaitEvent",
];

/// Calls a driver function, once [`driver`] has succeeded, and gives a `Result<()>`.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {{
        debug_assert!($crate::driver::SYMBOLS.contains(&stringify!($function)));
        $crate::driver::check(stringify!($function), cudarc::driver::sys::$function($($arg),*))
    }};
}
pub(crate) use call;

type ElapsedTime = unsafe extern "C" fn(*mut f32, CUevent, CUevent) -> CUresult;

pub(crate) struct Driver {
    _library: Library,
    /// The newest major version of CUDA whose binaries it runs.
    pub major_version: i32,
    /// cudarc binds one version of this, by its build features, and older drivers lack the newer.
    pub elapsed_time: ElapsedTime,
    /// Since CUDA 11.8.
    pub launch_with_attributes: Option<LaunchWithAttributes>,
}

/// The initialised driver.
pub(crate) fn driver() -> Result<&'static Driver> {
    static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
    DRIVER.get_or_init(load).as_ref().map_err(Error::clone)
}

/// Loads the file that cudarc would, before it does, as it panics at a missing library or symbol.
fn find_library() -> Result<Library> {
    let mut files = ["cuda", "nvcuda"].into_iter().flat_map(cudarc::get_lib_name_candidates);
    // SAFETY: this is NVIDIA's library, whose initialisers have no preconditions.
    let Some(library) = files.find_map(|file| unsafe { Library::new(file) }.ok()) else {
        bail!(Unavailable, "the CUDA driver (libcuda) was not found on the library path");
    };
    // SAFETY: the symbols are only looked up, never called through this type.
    if let Some(missing) = SYMBOLS.iter().find(|&&name| unsafe { library.get::<*const ()>(name) }.is_err()) {
        bail!(Unavailable, "the CUDA driver (libcuda) is too old: it has no {missing}");
    }
    Ok(library)
}

fn load() -> Result<Driver> {
    let library = find_library()?;
    let unavailable = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Unavailable, format!("the CUDA driver did not start: {cause}"))
    };
    let mut version = 0;
    // SAFETY: the functions exist and have these types, and the library stays loaded with the pointer.
    unsafe {
        let elapsed_time = *library.get::<ElapsedTime>("cuEventElapsedTime").map_err(|error| unavailable(&error))?;
        let launch_with_attributes = library.get::<LaunchWithAttributes>("cuLaunchKernelEx").ok().map(|symbol| *symbol);
        // cudarc has opened the library by now, so it stays mapped even if this fails.
        call!(cuInit(0)).and_then(|()| call!(cuDriverGetVersion(&mut version))).map_err(|error| unavailable(&error))?;
        Ok(Driver { _library: library, major_version: version / 1000, elapsed_time, launch_with_attributes })
    }
}

#[inline]
pub(crate) fn check(function: &str, code: CUresult) -> Result<()> {
    if code == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(function, code)) }
}

#[cold]
fn failure(function: &str, code: CUresult) -> Error {
    let describe = |getter: unsafe fn(CUresult, *mut *const c_char) -> CUresult| {
        let mut text = std::ptr::null();
        // SAFETY: the driver sets `text` to null or to a static string.
        unsafe {
            getter(code, &mut text);
            if text.is_null() {
                format!("code {}", code as u32)
            } else {
                CStr::from_ptr(text).to_string_lossy().into_owned()
            }
        }
    };
    let kind = match code {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        CUresult::CUDA_ERROR_INVALID_IMAGE | CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU => ErrorKind::Compile,
        // The launch was refused, and the device is as good as before.
        CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => ErrorKind::Unsupported,
        // Another process has the GPU to itself. Older headers have no name for this.
        _ if code as u32 == 46 => ErrorKind::Unavailable,
        _ => ErrorKind::DeviceFailure,
    };
    let lasting = if is_sticky(code as u32) { "; this process can no longer use the GPU" } else { "" };
    Error::new(
        kind,
        format!("{function}: {} ({}){lasting}", describe(sys::cuGetErrorString), describe(sys::cuGetErrorName)),
    )
}

/// The faults after which the driver fails every call in the context.
fn is_sticky(code: u32) -> bool {
    matches!(code, 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911)
}
