//! Kernels: their source, their compiled form and their arguments.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use crate::backend::{self, KernelDescription};
use crate::{Device, NativeGroup, RawView, Result, bail};

const DEFAULT_GROUP_SIZE: usize = 64;

/// A kernel before compiling: source in the kernel dialect, a native body, or both.
#[derive(Clone)]
pub struct KernelSource(pub(crate) KernelDescription);

impl KernelSource {
    /// The kernel called `entry_name` in `text`, with groups of 64 threads and no local memory.
    pub fn new(entry_name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::with_text(entry_name.into(), Some(text.into()))
    }

    /// A kernel that only native devices can run. See [`KernelSource::native`].
    pub fn native_only(name: impl Into<String>, body: impl Fn(&NativeGroup<'_>) + Send + Sync + 'static) -> Self {
        Self::with_text(name.into(), None).native(body)
    }

    fn with_text(name: String, text: Option<String>) -> Self {
        Self(KernelDescription {
            name,
            text,
            native: None,
            group_size: DEFAULT_GROUP_SIZE,
            local_bytes: 0,
            min_groups: 0,
            starts_early: false,
        })
    }

    /// Sets the number of threads in a group, which the text sees as `GROUP_SIZE`.
    #[must_use]
    pub fn group_size(mut self, threads: usize) -> Self {
        self.0.group_size = threads;
        self
    }

    /// Sets the size of each group's `LOCAL_MEMORY`.
    #[must_use]
    pub fn local_bytes(mut self, bytes: usize) -> Self {
        self.0.local_bytes = bytes;
        self
    }

    /// Asks the compiler to use so few registers that this many groups fit a compute unit at once.
    #[must_use]
    pub fn min_groups(mut self, groups: usize) -> Self {
        self.0.min_groups = groups;
        self
    }

    /// Lets a launch begin before the stream's previous one has ended, on a device with `early_starts`.
    ///
    /// The text then has `PAPILIO_STARTS_EARLY` defined. Every thread must run PTX's
    /// `griddepcontrol.wait`, and before it may only read what no queued work writes.
    #[doc(hidden)]
    #[must_use]
    pub fn starts_early(mut self, starts_early: bool) -> Self {
        self.0.starts_early = starts_early;
        self
    }

    /// Sets the body that a native device calls once for each group, from many threads at once.
    ///
    /// The launch holds its views while it runs, so a body must not use a stream, nor wait for a
    /// thread pool that might: more groups, not nested parallelism, keep the cores busy.
    #[must_use]
    pub fn native(mut self, body: impl Fn(&NativeGroup<'_>) + Send + Sync + 'static) -> Self {
        self.0.native = Some(Arc::new(body));
        self
    }

    /// The entry point's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The source in the kernel dialect, if it has any.
    pub fn text(&self) -> Option<&str> {
        self.0.text.as_deref()
    }

    /// All of it, as a backend sees it.
    #[doc(hidden)]
    pub fn description(&self) -> &KernelDescription {
        &self.0
    }

    /// Fails unless `device` could run it.
    pub(crate) fn check(&self, device: &Device) -> Result<()> {
        let KernelDescription { name, text, native, group_size, local_bytes, .. } = &self.0;
        let limits = device.capabilities();
        if limits.native {
            if native.is_none() {
                bail!(Unsupported, "kernel {name} has no native body, which {device} needs");
            }
            return Ok(());
        }
        let Some(text) = text else { bail!(Unsupported, "kernel {name} has no source, which {device} needs") };
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            bail!(InvalidArgument, "the kernel name {name:?} is not an identifier");
        }
        if text.contains('\0') {
            bail!(InvalidArgument, "the source of kernel {name} holds a NUL character");
        }
        if !(1..=limits.max_group_size).contains(group_size) {
            bail!(
                Unsupported,
                "kernel {name} has groups of {group_size} threads, but {device} takes 1 to {}",
                limits.max_group_size
            );
        }
        if *local_bytes > limits.local_bytes {
            bail!(
                Unsupported,
                "kernel {name} needs {local_bytes} bytes of local memory, but {device} has {}",
                limits.local_bytes
            );
        }
        Ok(())
    }
}

impl fmt::Debug for KernelSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KernelSource({})", self.name())
    }
}

/// A kernel that is ready to launch on the streams of one device.
#[derive(Clone)]
pub struct Kernel {
    compiled: Arc<dyn backend::Kernel>,
    device: Device,
    name: Arc<str>,
    group_size: usize,
}

impl Kernel {
    pub(crate) fn new(device: &Device, description: &KernelDescription, compiled: Arc<dyn backend::Kernel>) -> Self {
        Self {
            compiled,
            device: device.clone(),
            name: description.name.as_str().into(),
            group_size: description.group_size,
        }
    }

    /// The entry point's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of threads in a group.
    pub fn group_size(&self) -> usize {
        self.group_size
    }

    /// The device that it was compiled for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn backend(&self) -> &dyn backend::Kernel {
        &*self.compiled
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({} on {})", self.name, self.device)
    }
}

/// One argument of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Arg<'a>(pub(crate) ArgKind<'a>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum ArgKind<'a> {
    View { view: RawView<'a>, writes: bool },
    Value(&'a [u8]),
}

impl<'a> Arg<'a> {
    /// A `VIEW` that the kernel only reads.
    pub fn read(view: impl Into<RawView<'a>>) -> Self {
        Self(ArgKind::View { view: view.into(), writes: false })
    }

    /// A `VIEW` that the kernel may read and write.
    pub fn write(view: impl Into<RawView<'a>>) -> Self {
        Self(ArgKind::View { view: view.into(), writes: true })
    }

    /// A number or a struct, by value.
    pub fn value<T: Pod>(value: &'a T) -> Self {
        Self::bytes(bytemuck::bytes_of(value))
    }

    /// A struct by value, given as its bytes with any padding.
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Self(ArgKind::Value(bytes))
    }
}
