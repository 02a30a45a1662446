//! Finding and opening devices.
//!
//! ```
//! let device = papilio::devices::auto()?;
//! println!("running on {device}");
//! # Ok::<(), papilio::Error>(())
//! ```
//!
//! Each call opens a new [`Device`], with its own buffers, memory limit and plans, so open one and
//! clone it. A missing driver is an error of kind `Unavailable`, never a panic.

use papilio_hal::{Device, Error, ErrorKind, Result, bail};

const VARIABLE: &str = "PAPILIO_DEVICE";

/// A device, and why it was chosen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The device.
    pub device: Device,
    /// One line, which names what was passed over and the cause.
    pub reason: String,
    passed_over: Vec<Error>,
}

/// Opens the device that `PAPILIO_DEVICE` names, or if that is unset, the best one present: the
/// first CUDA GPU, else the first OpenCL GPU, else the CPU.
pub fn auto() -> Result<Device> {
    Ok(choose(None)?.device)
}

/// Opens `cpu`, `cuda`, `cuda:N`, `opencl` or `opencl:N`, which never fall back. `auto` is [`auto`].
///
/// With no index a backend's first device is meant. OpenCL's GPUs come before its other devices.
pub fn open(name: &str) -> Result<Device> {
    Ok(choose(Some(name).filter(|name| !is_auto(name)))?.device)
}

/// Opens the host's cores.
pub fn cpu() -> Device {
    papilio_backend_cpu::open()
}

/// Like [`open`] with a name and [`auto`] without, but also says why. That is logged too.
///
/// Here any name outranks `PAPILIO_DEVICE`, even `auto`, as a command line's option should.
pub fn choose(name: Option<&str>) -> Result<Choice> {
    let choice = match (name, std::env::var_os(VARIABLE).filter(|name| !name.is_empty())) {
        (Some(name), _) => by_name(name, "asked for by name")?,
        (None, Some(name)) => by_name(&name.to_string_lossy(), &format!("named by {VARIABLE}"))
            .map_err(|error| error.context(VARIABLE))?,
        (None, None) => best(),
    };
    tracing::info!("using {}: {}", choice.device, choice.reason);
    Ok(choice)
}

/// Opens every device that works: CUDA's, OpenCL's, then the CPU. A GPU may appear under both.
pub fn list() -> Vec<Device> {
    survey().into_iter().flatten().collect()
}

/// Like [`list`], but with an error in the place of each backend or device that cannot be used.
pub fn survey() -> Vec<Result<Device>> {
    let mut found = Vec::new();
    for backend in [CUDA, OPENCL] {
        match (backend.probe)() {
            Ok(devices) => found.extend((0..devices.len()).map(|index| backend.open(index))),
            Err(error) => found.push(Err(error.context(backend.name))),
        }
    }
    found.push(Ok(cpu()));
    found
}

/// What [`auto`] passes over, what it opens, and unless that was named, the later GPUs of its backend.
pub(crate) fn auto_with_siblings() -> Result<Vec<Result<Device>>> {
    let Choice { device: first, passed_over, .. } = choose(None)?;
    let mut found: Vec<_> = passed_over.into_iter().map(Err).chain([Ok(first.clone())]).collect();
    let is_named = std::env::var(VARIABLE).is_ok_and(|name| !name.is_empty() && !is_auto(&name));
    if let Some(backend) = [CUDA, OPENCL].iter().find(|backend| !is_named && first.name().starts_with(backend.name)) {
        let gpus = (backend.probe)()?.into_iter().enumerate().filter(|&(_, is_gpu)| is_gpu);
        let later = gpus.skip_while(|(index, _)| !first.name().starts_with(&format!("{}:{index} ", backend.name)));
        found.extend(later.skip(1).map(|(index, _)| backend.open(index)));
    }
    Ok(found)
}

fn is_auto(name: &str) -> bool {
    name.trim().eq_ignore_ascii_case("auto")
}

fn by_name(name: &str, reason: &str) -> Result<Choice> {
    let lower = name.trim().to_ascii_lowercase();
    let (kind, index) = lower.split_once(':').unwrap_or((&lower, "0"));
    let device = match (kind, index.parse()) {
        _ if is_auto(name) => return Ok(best()),
        ("cpu", Ok(0)) => cpu(),
        ("cuda", Ok(index)) => CUDA.open(index)?,
        ("opencl", Ok(index)) => OPENCL.open(index)?,
        _ => bail!(InvalidArgument, "unknown device {name:?}: expected auto, cpu, cuda[:N] or opencl[:N]"),
    };
    Ok(Choice { device, reason: reason.to_owned(), passed_over: Vec::new() })
}

fn best() -> Choice {
    let mut passed_over = Vec::new();
    let gpu = [CUDA, OPENCL].iter().find_map(|backend| backend.first_gpu(&mut passed_over));
    let verdict = if gpu.is_some() { "the first GPU that works" } else { "no GPU can be used" };
    let causes: Vec<_> = passed_over.iter().map(Error::to_string).collect();
    let reason = if causes.is_empty() { verdict.to_owned() } else { format!("{verdict} ({})", causes.join("; ")) };
    Choice { device: gpu.unwrap_or_else(cpu), reason, passed_over }
}

struct Backend {
    name: &'static str,
    /// For each of its devices, whether that is a GPU.
    probe: fn() -> Result<Vec<bool>>,
    open: fn(usize) -> Result<Device>,
}

impl Backend {
    fn open(&self, index: usize) -> Result<Device> {
        (self.open)(index).map_err(|error| error.context(format_args!("{}:{index}", self.name)))
    }

    fn first_gpu(&self, passed_over: &mut Vec<Error>) -> Option<Device> {
        let devices = (self.probe)().map_err(|error| passed_over.push(error.context(self.name))).ok()?;
        if !devices.contains(&true) {
            passed_over.push(Error::new(ErrorKind::Unavailable, format!("{}: no device is a GPU", self.name)));
        }
        let mut gpus = (0..devices.len()).filter(|&index| devices[index]);
        gpus.find_map(|index| self.open(index).map_err(|error| passed_over.push(error)).ok())
    }
}

#[cfg(feature = "cuda-unpinned")]
const CUDA: Backend = Backend {
    name: "cuda",
    probe: || Ok(vec![true; papilio_backend_cuda::device_count()?]),
    open: papilio_backend_cuda::open,
};

#[cfg(feature = "opencl")]
const OPENCL: Backend =
    Backend { name: "opencl", probe: papilio_backend_opencl::gpu_flags, open: papilio_backend_opencl::open };

#[cfg(not(feature = "cuda-unpinned"))]
const CUDA: Backend = Backend { name: "cuda", probe: left_out, open: |_| left_out() };

#[cfg(not(feature = "opencl"))]
const OPENCL: Backend = Backend { name: "opencl", probe: left_out, open: |_| left_out() };

#[cfg(not(all(feature = "cuda-unpinned", feature = "opencl")))]
fn left_out<T>() -> Result<T> {
    bail!(Unavailable, "this build of Papilio has that feature turned off")
}
