//! What a kernel's native body is given.

use bytemuck::Pod;

/// One group of a launch on a native device: its place in the grid, and the launch's arguments.
///
/// Arguments are numbered as they were passed, views and values together. Asking for one that is
/// not there panics, which the launch reports as an error.
#[derive(Debug)]
pub struct NativeGroup<'a> {
    index: u64,
    count: u64,
    args: &'a [*mut [u8]],
}

impl<'a> NativeGroup<'a> {
    /// Describes group `index` of `count`, for a backend that is about to call a body.
    ///
    /// # Safety
    /// Each argument points to the bytes of a view or a value, which stay valid for `'a`.
    pub unsafe fn new(index: u64, count: u64, args: &'a [*mut [u8]]) -> Self {
        Self { index, count, args }
    }

    /// Which group this is.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// How many groups the launch has.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The start of a view, and its length in `T`. Other groups run on the same memory at once.
    pub fn view<T>(&self, arg: usize) -> (*mut T, usize) {
        let bytes = self.args[arg];
        (bytes.cast(), bytes.len() / size_of::<T>())
    }

    /// A whole view, to read.
    ///
    /// # Safety
    /// No group of this launch writes any of it, and it is initialised.
    pub unsafe fn slice<T: Pod>(&self, arg: usize) -> &'a [T] {
        // SAFETY: the caller's promise.
        bytemuck::cast_slice(unsafe { &*self.args[arg] })
    }

    /// Some elements of a view, to read and write.
    ///
    /// # Safety
    /// The view was passed for writing, and nothing else uses this range while the slice lives.
    pub unsafe fn slice_mut<T: Pod>(&self, arg: usize, range: std::ops::Range<usize>) -> &'a mut [T] {
        let (start, len) = self.view::<T>(arg);
        assert!(
            range.start <= range.end && range.end <= len && start.is_aligned(),
            "{range:?} is not in argument {arg}"
        );
        // SAFETY: the range is inside the view and aligned; the rest is the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(start.add(range.start), range.len()) }
    }

    /// The bytes of an argument that was passed by value.
    pub fn bytes(&self, arg: usize) -> &'a [u8] {
        // SAFETY: nothing writes a value, and a body that asks this of a view breaks `launch`'s contract.
        unsafe { &*self.args[arg] }
    }

    /// An argument that was passed by value.
    pub fn value<T: Pod>(&self, arg: usize) -> T {
        bytemuck::pod_read_unaligned(self.bytes(arg))
    }
}
