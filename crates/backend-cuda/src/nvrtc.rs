//! Compiling the kernel dialect to CUBIN, which an older driver accepts where newer PTX fails.

use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use cudarc::nvrtc::sys::{self, nvrtcProgram, nvrtcResult};
use papilio_hal::backend::KernelDescription;
use papilio_hal::{Error, ErrorKind, Result, bail};

pub(crate) const PRELUDE: &str = include_str!("../kernels/prelude.h");

const SYMBOLS: &[&str] = &[
    "nvrtcCompileProgram",
    "nvrtcCreateProgram",
    "nvrtcDestroyProgram",
    "nvrtcGetCUBIN",
    "nvrtcGetCUBINSize",
    "nvrtcGetErrorString",
    "nvrtcGetNumSupportedArchs",
    "nvrtcGetProgramLog",
    "nvrtcGetProgramLogSize",
    "nvrtcGetSupportedArchs",
    "nvrtcVersion",
];

pub(crate) struct Nvrtc {
    _library: libloading::Library,
    pub version: (i32, i32),
    /// Compute capabilities, as 90 for 9.0.
    architectures: Vec<i32>,
}

pub(crate) struct Compiled {
    pub cubin: Vec<u8>,
    pub log: String,
}

pub(crate) fn nvrtc() -> Result<&'static Nvrtc> {
    static NVRTC: OnceLock<Result<Nvrtc>> = OnceLock::new();
    NVRTC.get_or_init(Nvrtc::load).as_ref().map_err(Error::clone)
}

impl Nvrtc {
    fn load() -> Result<Self> {
        let title = "NVRTC (libnvrtc, from the CUDA toolkit or `pip install nvidia-cuda-nvrtc`)";
        let library = crate::library::load(title, &["nvrtc"], SYMBOLS)?;
        let (mut version, mut count) = ((0, 0), 0);
        // SAFETY: the functions exist, and the list has as many places as NVRTC said it fills.
        unsafe {
            check(sys::nvrtcVersion(&mut version.0, &mut version.1))?;
            check(sys::nvrtcGetNumSupportedArchs(&mut count))?;
            let mut architectures = vec![0; count.max(0) as usize];
            check(sys::nvrtcGetSupportedArchs(architectures.as_mut_ptr()))?;
            Ok(Self { _library: library, version, architectures })
        }
    }

    /// The best target for a GPU. A CUBIN also runs on later chips of the same major version.
    pub fn target(&self, architecture: u32) -> Result<u32> {
        let known = self.architectures.iter().map(|&known| known as u32);
        match known.filter(|&known| known / 10 == architecture / 10 && known <= architecture).max() {
            Some(target) => Ok(target),
            None => {
                bail!(Unavailable, "NVRTC {}.{} cannot compile for sm_{architecture}", self.version.0, self.version.1)
            }
        }
    }

    /// The options for a target. Warnings are off, as generated code has unused functions.
    pub fn options(&self, target: u32) -> Vec<String> {
        let mut options =
            vec![format!("--gpu-architecture=sm_{target}"), "--std=c++17".into(), "--disable-warnings".into()];
        // NVRTC would raise the stack limit of the caller's whole process.
        if cfg!(target_os = "linux") && self.version >= (12, 0) {
            options.push("--modify-stack-limit=false".into());
        }
        options
    }

    pub fn compile(&self, kernel: &KernelDescription, options: &[String]) -> Result<Compiled> {
        let c_string =
            |text: &str| CString::new(text).map_err(|error| Error::new(ErrorKind::InvalidArgument, error.to_string()));
        let (text, file) = (c_string(&kernel.full_text(PRELUDE))?, c_string(&kernel.name)?);
        let options = options.iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let mut raw = null_mut();
        // SAFETY: the strings outlive the calls, and only this thread uses the program.
        unsafe {
            check(sys::nvrtcCreateProgram(&mut raw, text.as_ptr(), file.as_ptr(), 0, null(), null()))?;
            let program = Program(raw);
            let outcome = check(sys::nvrtcCompileProgram(raw, options.len() as i32, options.as_ptr()));
            let log = program.output(sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog)?;
            let log = String::from_utf8_lossy(&log).trim_end_matches('\0').to_owned();
            if let Err(error) = outcome {
                bail!(Compile, "kernel {} did not compile ({error}): {log}", kernel.name);
            }
            Ok(Compiled { cubin: program.output(sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN)?, log })
        }
    }
}

struct Program(nvrtcProgram);

impl Program {
    /// # Safety
    /// `get` writes at most as many bytes as `get_size` says.
    unsafe fn output(
        &self,
        get_size: unsafe fn(nvrtcProgram, *mut usize) -> nvrtcResult,
        get: unsafe fn(nvrtcProgram, *mut c_char) -> nvrtcResult,
    ) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is alive, and the caller's promise.
        unsafe {
            check(get_size(self.0, &mut size))?;
            let mut bytes = vec![0u8; size.max(1)];
            check(get(self.0, bytes.as_mut_ptr().cast()))?;
            Ok(bytes)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is ours, and is not used again.
        unsafe { sys::nvrtcDestroyProgram(&mut self.0) };
    }
}

fn check(code: nvrtcResult) -> Result<()> {
    if code == nvrtcResult::NVRTC_SUCCESS {
        return Ok(());
    }
    // SAFETY: NVRTC returns a static string for any code.
    bail!(Compile, "{}", unsafe { CStr::from_ptr(sys::nvrtcGetErrorString(code)) }.to_string_lossy())
}
