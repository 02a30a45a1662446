//! What algorithms may know about a device.

/// The limits and features of a device. Algorithms read these, never the backend's name.
///
/// A backend starts from the default, in which every feature is absent, and sets all the sizes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Capabilities {
    /// It runs kernels' native bodies, not their source.
    pub native: bool,
    /// It is a graphics processor.
    pub is_gpu: bool,
    /// Its memory is the host's, as that of a processor or an integrated GPU is.
    pub shares_host_memory: bool,
    /// The most threads in a group.
    pub max_group_size: usize,
    /// The most local (shared) memory for a group.
    pub local_bytes: usize,
    /// Multiprocessors, or host threads.
    pub compute_units: usize,
    /// The size of the last-level cache.
    pub cache_bytes: usize,
    /// All of its memory.
    pub memory_bytes: usize,
    /// The largest single buffer.
    pub max_buffer_bytes: usize,
    /// Kernels may hold inline PTX (`HAS_PTX`).
    pub inline_ptx: bool,
    /// Kernels may shuffle values among 32 adjacent threads (`HAS_SHUFFLES`).
    pub shuffles: bool,
    /// Kernels may use PTX's 8-bit `mma.sync.m16n8k32`.
    pub matrix_units: bool,
    /// Kernels may use `double`, `fma` and `papilio_low_word`.
    pub doubles: bool,
    /// Its doubles run at about the rate of its 32-bit integers, as on GPUs for data centres.
    pub fast_doubles: bool,
    /// Kernels may give PTX loads a prefetch size, as in `ld.global.L2::128B`.
    #[doc(hidden)]
    pub prefetch_hints: bool,
    /// Kernels may start early: see `KernelSource::starts_early`.
    #[doc(hidden)]
    pub early_starts: bool,
    /// A function that is not inlined costs little. NVIDIA's OpenCL takes much longer over one than CUDA does.
    #[doc(hidden)]
    pub cheap_calls: bool,
}
