//! Loading NVRTC. A machine may have several versions, of which only one suits its driver and GPU,
//! so this does not go through cudarc, which binds the first that it finds.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::OnceLock;

use libloading::Library;
use papilio_hal::{Error, ErrorKind, Result, bail};

/// The oldest version that knows all the PTX that kernels use.
const OLDEST: (i32, i32) = (11, 4);

/// A toolkit's link to its own version, then the files of CUDA 13, 12 and 11.
#[cfg(not(windows))]
const FILES: &[&str] = &["libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"];
#[cfg(windows)]
const FILES: &[&str] = &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc64_112_0.dll"];

pub(super) type RawProgram = *mut c_void;
type Strings = *const *const c_char;

/// The two functions that give one of a program's outputs: its size, and its bytes.
pub(super) struct Output {
    pub size: unsafe extern "C" fn(RawProgram, *mut usize) -> c_int,
    pub get: unsafe extern "C" fn(RawProgram, *mut c_char) -> c_int,
}

pub(super) struct Nvrtc {
    pub version: (i32, i32),
    /// Compute capabilities, as 90 for 9.0.
    pub architectures: Vec<u32>,
    pub create: unsafe extern "C" fn(*mut RawProgram, *const c_char, *const c_char, c_int, Strings, Strings) -> c_int,
    pub compile: unsafe extern "C" fn(RawProgram, c_int, Strings) -> c_int,
    pub destroy: unsafe extern "C" fn(*mut RawProgram) -> c_int,
    pub log: Output,
    pub cubin: Output,
    describe: unsafe extern "C" fn(c_int) -> *const c_char,
}

/// The versions on the library path. Each is loaded when the iterator gets to it, and for good.
pub(super) fn installed() -> impl Iterator<Item = Result<&'static Nvrtc>> {
    static LOADED: [OnceLock<Option<Result<Nvrtc>>>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];
    FILES.iter().zip(&LOADED).filter_map(|(&file, loaded)| {
        // SAFETY: this is NVIDIA's library, whose initialisers have no preconditions.
        let load = || Some(Nvrtc::bind(Box::leak(Box::new(unsafe { Library::new(file) }.ok()?))));
        Some(loaded.get_or_init(load).as_ref()?.as_ref().map_err(Error::clone))
    })
}

/// # Safety
/// `F` is the function's type.
unsafe fn function<F: Copy>(library: &'static Library, name: &str) -> Result<F> {
    // SAFETY: the caller's promise, and the library is never unloaded.
    let symbol = unsafe { library.get::<F>(name) };
    symbol
        .map(|symbol| *symbol)
        .map_err(|_| Error::new(ErrorKind::Unavailable, format!("NVRTC is too old: it has no {name}")))
}

impl Nvrtc {
    fn bind(library: &'static Library) -> Result<Self> {
        type GetOne = unsafe extern "C" fn(*mut c_int) -> c_int;
        type GetTwo = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the types are those of nvrtc.h, and the list has as many places as NVRTC said it fills.
        unsafe {
            let output =
                |size, get| Ok::<_, Error>(Output { size: function(library, size)?, get: function(library, get)? });
            let mut nvrtc = Self {
                version: (0, 0),
                architectures: Vec::new(),
                create: function(library, "nvrtcCreateProgram")?,
                compile: function(library, "nvrtcCompileProgram")?,
                destroy: function(library, "nvrtcDestroyProgram")?,
                log: output("nvrtcGetProgramLogSize", "nvrtcGetProgramLog")?,
                cubin: output("nvrtcGetCUBINSize", "nvrtcGetCUBIN")?,
                describe: function(library, "nvrtcGetErrorString")?,
            };
            nvrtc.check(function::<GetTwo>(library, "nvrtcVersion")?(&mut major, &mut minor))?;
            if (major, minor) < OLDEST {
                bail!(Unavailable, "NVRTC {major}.{minor} is too old: {}.{} is needed", OLDEST.0, OLDEST.1);
            }
            nvrtc.check(function::<GetOne>(library, "nvrtcGetNumSupportedArchs")?(&mut count))?;
            let mut architectures = vec![0u32; count.max(0) as usize];
            nvrtc.check(function::<GetOne>(library, "nvrtcGetSupportedArchs")?(architectures.as_mut_ptr().cast()))?;
            (nvrtc.version, nvrtc.architectures) = ((major, minor), architectures);
            Ok(nvrtc)
        }
    }

    pub fn check(&self, code: c_int) -> Result<()> {
        let kind = match code {
            0 => return Ok(()),
            1 => ErrorKind::OutOfMemory,
            _ => ErrorKind::Compile,
        };
        // SAFETY: NVRTC returns a static string for any code.
        Err(Error::new(kind, unsafe { CStr::from_ptr((self.describe)(code)) }.to_string_lossy()))
    }
}
