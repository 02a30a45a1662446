//! Compiling the kernel dialect to CUBIN, which an older driver accepts where newer PTX fails.

mod library;

use std::ffi::CString;
use std::ptr::{null, null_mut};

use papilio_hal::backend::KernelDescription;
use papilio_hal::{Error, ErrorKind, Result, bail};

use self::library::{Nvrtc, Output, RawProgram};

pub(crate) const PRELUDE: &str = include_str!("../../kernels/prelude.h");

/// One version of NVRTC, set up for one architecture.
pub(crate) struct Compiler {
    nvrtc: &'static Nvrtc,
    /// The architecture that it compiles for, as 90 for `sm_90`.
    pub target: u32,
    pub options: Vec<String>,
}

pub(crate) struct Compiled {
    pub cubin: Vec<u8>,
    pub log: String,
}

impl Compiler {
    /// The first NVRTC that suits a GPU, and a driver for CUDA up to the major version `newest`.
    pub fn find(architecture: u32, newest: i32) -> Result<Self> {
        let mut causes = Vec::new();
        for nvrtc in library::installed() {
            match nvrtc.and_then(|nvrtc| Self::new(nvrtc, architecture, newest)) {
                Ok(compiler) => return Ok(compiler),
                Err(error) if causes.contains(&error.to_string()) => {}
                Err(error) => causes.push(error.to_string()),
            }
        }
        if causes.is_empty() {
            bail!(
                Unavailable,
                "NVRTC (libnvrtc, from the CUDA toolkit or `pip install nvidia-cuda-nvrtc`) was not found on the library path"
            );
        }
        bail!(Unavailable, "{}", causes.join("; "))
    }

    fn new(nvrtc: &'static Nvrtc, architecture: u32, newest: i32) -> Result<Self> {
        let target = target(nvrtc.version, &nvrtc.architectures, architecture, newest)?;
        // Warnings are off, as generated code has unused functions.
        let mut options =
            vec![format!("--gpu-architecture=sm_{target}"), "--std=c++17".into(), "--disable-warnings".into()];
        // NVRTC would raise the stack limit of the caller's whole process.
        if cfg!(target_os = "linux") && nvrtc.version >= (11, 8) {
            options.push("--modify-stack-limit=false".into());
        }
        Ok(Self { nvrtc, target, options })
    }

    pub fn version(&self) -> (i32, i32) {
        self.nvrtc.version
    }

    /// All that decides a binary apart from its source.
    pub fn identity(&self) -> String {
        let (major, minor) = self.version();
        format!("NVRTC {major}.{minor} {}", self.options.join(" "))
    }

    pub fn compile(&self, kernel: &KernelDescription) -> Result<Compiled> {
        let c_string =
            |text: &str| CString::new(text).map_err(|error| Error::new(ErrorKind::InvalidArgument, error.to_string()));
        let (text, file) = (c_string(&kernel.full_text(PRELUDE))?, c_string(&kernel.name)?);
        let options = self.options.iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (nvrtc, mut raw) = (self.nvrtc, null_mut());
        // SAFETY: the strings outlive the call.
        nvrtc.check(unsafe { (nvrtc.create)(&mut raw, text.as_ptr(), file.as_ptr(), 0, null(), null()) })?;
        let program = Program { nvrtc, raw };
        // SAFETY: so do these, and only this thread uses the program.
        let outcome = nvrtc.check(unsafe { (nvrtc.compile)(raw, options.len() as i32, options.as_ptr()) });
        let log = String::from_utf8_lossy(&program.output(&nvrtc.log)?).trim_end_matches('\0').to_owned();
        if let Err(error) = outcome {
            return Err(Error::new(error.kind(), format!("kernel {} did not compile ({error}): {log}", kernel.name)));
        }
        Ok(Compiled { cubin: program.output(&nvrtc.cubin)?, log })
    }
}

/// What a version of NVRTC that has the `known` targets should compile for.
fn target((major, minor): (i32, i32), known: &[u32], architecture: u32, newest: i32) -> Result<u32> {
    if major > newest {
        bail!(
            Unavailable,
            "NVRTC {major}.{minor} is too new for the driver, which runs CUDA {newest}: update the driver or use NVRTC {newest}"
        );
    }
    // A CUBIN also runs on later chips of its major version, unless it is for a Tegra such as sm_87.
    match [architecture, architecture / 10 * 10].into_iter().find(|target| known.contains(target)) {
        Some(target) => Ok(target),
        None if known.iter().all(|&known| known > architecture) => {
            bail!(Unavailable, "NVRTC {major}.{minor} no longer compiles for sm_{architecture}: use an older NVRTC")
        }
        None => bail!(Unavailable, "NVRTC {major}.{minor} cannot compile for sm_{architecture}: use a newer NVRTC"),
    }
}

struct Program {
    nvrtc: &'static Nvrtc,
    raw: RawProgram,
}

impl Program {
    fn output(&self, output: &Output) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is alive, and `get` writes at most as many bytes as `size` says.
        unsafe {
            self.nvrtc.check((output.size)(self.raw, &mut size))?;
            let mut bytes = vec![0u8; size.max(1)];
            self.nvrtc.check((output.get)(self.raw, bytes.as_mut_ptr().cast()))?;
            Ok(bytes)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is ours, and is not used again.
        unsafe { (self.nvrtc.destroy)(&mut self.raw) };
    }
}

#[test]
fn the_target_suits_the_gpu_and_the_driver() {
    let choose = |architecture, driver| target((12, 0), &[70, 75, 80, 86, 87], architecture, driver);
    for (architecture, expected) in [(75, 75), (86, 86), (87, 87), (89, 80)] {
        assert_eq!((choose(architecture, 12), choose(architecture, 13)), (Ok(expected), Ok(expected)));
    }
    for (architecture, driver, advice) in [(61, 12, "an older"), (90, 12, "a newer"), (80, 11, "update the driver")] {
        let error = choose(architecture, driver).unwrap_err();
        assert!(error.kind() == ErrorKind::Unavailable && error.to_string().contains(advice), "{error}");
    }
}
