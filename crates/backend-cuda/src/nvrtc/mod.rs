//! Compiling the kernel dialect to CUBIN, which an older driver accepts where newer PTX fails.

mod library;
mod places;

use std::ffi::CString;
use std::ptr::{null, null_mut};

use papilio_hal::backend::KernelDescription;
use papilio_hal::{Error, ErrorKind, Result, bail};

use self::library::{Nvrtc, Output, RawProgram, check};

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
            causes.push("NVRTC (libnvrtc), which compiles kernels for CUDA, was not found".into());
        }
        let package = package(architecture, newest);
        bail!(Unavailable, "{}; to get an NVRTC that suits, run `pip install --upgrade {package}`", causes.join("; "))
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
        let compiler = Self { nvrtc, target, options };
        // It may load, and yet lack the library of its built-in functions.
        let trial = || compiler.compile_text("trial", "").map(drop);
        if let Err(error) = nvrtc.trial.get_or_init(trial) {
            bail!(Unavailable, "NVRTC {}.{} does not work: {error}", nvrtc.version.0, nvrtc.version.1);
        }
        Ok(compiler)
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
        self.compile_text(&kernel.name, &kernel.full_text(PRELUDE))
    }

    fn compile_text(&self, name: &str, text: &str) -> Result<Compiled> {
        let c_string =
            |text: &str| CString::new(text).map_err(|error| Error::new(ErrorKind::InvalidArgument, error.to_string()));
        let (text, file) = (c_string(text)?, c_string(name)?);
        // Its own cache would store each kernel a second time.
        let uncached = (self.version() >= (12, 9)).then_some("--no-cache");
        let options = self.options.iter().map(String::as_str).chain(uncached).map(c_string);
        let options = options.collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (nvrtc, mut raw) = (self.nvrtc, null_mut());
        // SAFETY: the strings outlive the call.
        check(unsafe { (nvrtc.create)(&mut raw, text.as_ptr(), file.as_ptr(), 0, null(), null()) })?;
        let program = Program { nvrtc, raw };
        // SAFETY: so do these, and only this thread uses the program.
        let outcome = check(unsafe { (nvrtc.compile)(raw, options.len() as i32, options.as_ptr()) });
        let log = String::from_utf8_lossy(&program.output(&nvrtc.log)?).trim_end_matches('\0').to_owned();
        if let Err(error) = outcome {
            return Err(Error::new(error.kind(), format!("kernel {name} did not compile ({error}): {log}")));
        }
        Ok(Compiled { cubin: program.output(&nvrtc.cubin)?, log })
    }
}

/// The package of the newest NVRTC that suits a GPU and a driver, as a shell takes it.
fn package(architecture: u32, newest: i32) -> &'static str {
    match (architecture, newest) {
        (..50, _) | (_, ..12) => "nvidia-cuda-nvrtc-cu11",
        (..75, _) | (_, 12) => "nvidia-cuda-nvrtc-cu12",
        _ => "\"nvidia-cuda-nvrtc==13.*\"",
    }
}

/// What a version of NVRTC that has the `known` targets should compile for.
fn target((major, minor): (i32, i32), known: &[u32], architecture: u32, newest: i32) -> Result<u32> {
    if major > newest {
        bail!(Unavailable, "NVRTC {major}.{minor} is too new for the driver, which runs CUDA {newest}");
    }
    // A CUBIN also runs on later chips of its major version, unless it is for a Tegra such as sm_87.
    match [architecture, architecture / 10 * 10].into_iter().find(|target| known.contains(target)) {
        Some(target) => Ok(target),
        None if known.iter().all(|&known| known > architecture) => {
            bail!(Unavailable, "NVRTC {major}.{minor} no longer compiles for sm_{architecture}")
        }
        None => bail!(Unavailable, "NVRTC {major}.{minor} is too old for sm_{architecture}"),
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
            check((output.size)(self.raw, &mut size))?;
            let mut bytes = vec![0u8; size.max(1)];
            check((output.get)(self.raw, bytes.as_mut_ptr().cast()))?;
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
    for (architecture, driver, advice) in [(61, 12, "no longer"), (90, 12, "too old"), (80, 11, "too new")] {
        let error = choose(architecture, driver).unwrap_err();
        assert!(error.kind() == ErrorKind::Unavailable && error.to_string().contains(advice), "{error}");
    }
}

#[test]
fn the_package_suits_the_gpu_and_the_driver() {
    for (architecture, driver, end) in [(90, 13, "==13.*\""), (90, 12, "cu12"), (70, 13, "cu12"), (80, 11, "cu11")] {
        assert!(package(architecture, driver).ends_with(end), "sm_{architecture} under CUDA {driver}");
    }
}
