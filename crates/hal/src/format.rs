//! What a buffer holds, and how host values map to its bytes.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::Arc;

use bytemuck::Pod;
use rayon::prelude::*;

use crate::{Result, bail};

/// Checks and conversions hand about this many bytes to a thread at a time.
const CHUNK_BYTES: usize = 256 << 10;

/// The size of a buffer's elements, and a tag that says what they mean.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ElementType {
    bytes: usize,
    tag: Arc<str>,
}

impl ElementType {
    /// Elements of `bytes` bytes. Two types are equal if their sizes and tags are.
    pub fn new(bytes: usize, tag: &str) -> Self {
        Self { bytes, tag: tag.into() }
    }

    /// The size of one element on the device.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// What the elements mean. Plain data has an empty tag.
    pub fn tag(&self) -> &str {
        &self.tag
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tag() {
            "" => write!(f, "plain {}-byte data", self.bytes),
            tag => f.write_str(tag),
        }
    }
}

/// Converts host values whose memory layout is unknown to and from device elements.
pub trait Codec<T>: Send + Sync + 'static {
    /// Fills `element` with the device bytes of `value`.
    fn encode(&self, value: &T, element: &mut [u8]);

    /// The value that `element` stands for, if any.
    fn decode(&self, element: &[u8]) -> Option<T>;
}

/// An [`ElementType`], and how a host `[T]` maps to such elements.
///
/// Every constructor asks for `T: Copy + Send + Sync + 'static`, so code that is handed a format,
/// or a buffer made from one, needs no bound on `T`.
pub struct Format<T> {
    raw: RawFormat,
    values: PhantomData<fn(T) -> T>,
}

/// Anything that has a [`Format`]: a format itself, or a field.
pub trait AsFormat<T> {
    /// The format.
    fn format(&self) -> &Format<T>;
}

impl<T> AsFormat<T> for Format<T> {
    fn format(&self) -> &Format<T> {
        self
    }
}

impl<T, F: AsFormat<T> + ?Sized> AsFormat<T> for &F {
    fn format(&self) -> &Format<T> {
        (**self).format()
    }
}

impl<T: Pod + Send + Sync> Format<T> {
    /// Untagged data: one element is one `T`.
    pub fn plain() -> Self {
        const { assert!(size_of::<T>() > 0, "elements cannot be empty") };
        Self::with(ElementType::new(size_of::<T>(), ""), 1, None)
    }

    /// Elements with the same bytes on host and device. One element may be several `T`.
    pub fn pod(element_type: ElementType) -> Result<Self> {
        // SAFETY: `Pod` promises no padding, and that every bit pattern is a value.
        unsafe { Self::same_bytes(element_type) }
    }
}

impl<T: Copy + Send + Sync + 'static> Format<T> {
    /// Like [`Format::pod`], for a type that does not implement `Pod`.
    ///
    /// # Safety
    /// `T` has no padding, and no bit pattern of it is undefined behaviour.
    pub unsafe fn same_bytes(element_type: ElementType) -> Result<Self> {
        let (element, value) = (element_type.bytes(), size_of::<T>());
        if element == 0 || !element.is_multiple_of(value) {
            bail!(InvalidArgument, "an element of {element} bytes is no whole number of {value}-byte values");
        }
        Ok(Self::with(element_type, element / value, None))
    }

    /// Elements that `codec` converts on each transfer. One element is one `T`.
    pub fn converting(element_type: ElementType, codec: impl Codec<T>) -> Result<Self> {
        if element_type.bytes() == 0 {
            bail!(InvalidArgument, "elements cannot be empty");
        }
        Ok(Self::with(element_type, 1, Some(Arc::new(Erased(codec, PhantomData)))))
    }

    fn with(element_type: ElementType, values_per_element: usize, codec: Option<Arc<dyn RawCodec>>) -> Self {
        let raw = RawFormat { element_type, values_per_element, value_bytes: size_of::<T>(), check: None, codec };
        Self { raw, values: PhantomData }
    }
}

impl<T> Format<T> {
    /// Refuses uploads in which `first_invalid` finds an element that is not reduced.
    ///
    /// It gets the bytes of some whole elements, aligned as `T` is, and returns the index among
    /// them of the first bad one. A converting format never calls it.
    #[must_use]
    pub fn with_check(mut self, first_invalid: impl Fn(&[u8]) -> Option<usize> + Send + Sync + 'static) -> Self {
        self.raw.check = Some(Arc::new(first_invalid));
        self
    }

    /// What the device holds.
    pub fn element_type(&self) -> &ElementType {
        &self.raw.element_type
    }

    /// How many `T` make one element.
    pub fn values_per_element(&self) -> usize {
        self.raw.values_per_element
    }

    /// Whether host and device bytes are the same, so that transfers convert nothing.
    pub fn is_same_bytes(&self) -> bool {
        self.raw.codec.is_none()
    }

    /// The same elements and check, with the device's bytes as the host values.
    pub fn erased(&self) -> Format<u8> {
        let mut format = Format::with(self.element_type().clone(), self.element_type().bytes(), None);
        // A check may rely on the alignment of `T`, which bytes do not have.
        if let Some(check) = self.raw.check.clone() {
            format.raw.check = Some(realigning(check, align_of::<T>()));
        }
        format
    }

    /// The number of elements in `values`.
    pub fn count(&self, values: &[T]) -> Result<usize> {
        let (len, each) = (values.len(), self.values_per_element());
        if !len.is_multiple_of(each) {
            bail!(InvalidLength, "{len} values are no whole number of elements, which take {each} each");
        }
        Ok(len / each)
    }

    /// Checks that `values` may be uploaded, and returns the number of elements.
    pub fn check(&self, values: &[T]) -> Result<usize> {
        let count = self.count(values)?;
        if let Some(bytes) = self.as_bytes(values) {
            self.raw.check_bytes(bytes, 0)?;
        }
        Ok(count)
    }

    /// The device bytes of `values`, unless they need converting.
    pub fn as_bytes<'a>(&self, values: &'a [T]) -> Option<&'a [u8]> {
        // SAFETY: a format with no codec exists only for types with no padding.
        self.is_same_bytes().then(|| unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) })
    }

    /// The device bytes of `values`, unless they need converting.
    pub fn as_bytes_mut<'a>(&self, values: &'a mut [T]) -> Option<&'a mut [u8]> {
        let (start, len) = (values.as_mut_ptr().cast(), size_of_val(values));
        // SAFETY: a format with no codec exists only for types of which every bit pattern is a value.
        self.is_same_bytes().then(|| unsafe { std::slice::from_raw_parts_mut(start, len) })
    }

    /// Writes the device bytes of `values`, unchecked. Long slices use several threads.
    pub fn encode(&self, values: &[T], bytes: &mut [u8]) -> Result<()> {
        self.raw.expect_bytes(self.count(values)?, bytes.len())?;
        // SAFETY: `values` holds as many elements of this format as `bytes` does.
        unsafe { self.raw.encode(values.as_ptr().cast(), bytes) };
        Ok(())
    }

    /// Reads `values` from device bytes. Long slices use several threads.
    pub fn decode(&self, bytes: &[u8], values: &mut [T]) -> Result<()> {
        self.raw.expect_bytes(self.count(values)?, bytes.len())?;
        // SAFETY: `values` has room for as many elements of this format as `bytes` holds.
        unsafe { self.raw.decode(bytes, values.as_mut_ptr().cast(), 0) }
    }

    /// The values that some device bytes stand for.
    pub fn decode_vec(&self, bytes: &[u8]) -> Result<Vec<T>> {
        let count = bytes.len() / self.element_type().bytes();
        self.raw.expect_bytes(count, bytes.len())?;
        // SAFETY: a successful `decode` writes all `count` elements.
        unsafe { self.new_vec(count, |values| self.raw.decode(bytes, values, 0)) }
    }

    /// A vector of `count` elements, which `fill` writes through a pointer.
    ///
    /// # Safety
    /// If `fill` succeeds, it has initialised them all.
    pub(crate) unsafe fn new_vec(&self, count: usize, fill: impl FnOnce(*mut u8) -> Result<()>) -> Result<Vec<T>> {
        let len = count.saturating_mul(self.values_per_element());
        let mut values = Vec::<T>::new();
        if values.try_reserve_exact(len).is_err() {
            bail!(OutOfMemory, "out of host memory for {count} elements of {}", self.element_type());
        }
        crate::host_memory::advise_huge_pages(values.as_mut_ptr().cast(), len * size_of::<T>());
        fill(values.as_mut_ptr().cast())?;
        // SAFETY: the caller's promise.
        unsafe { values.set_len(len) };
        Ok(values)
    }

    /// The untyped form.
    #[doc(hidden)]
    pub fn raw(&self) -> &RawFormat {
        &self.raw
    }
}

impl<T> Clone for Format<T> {
    fn clone(&self) -> Self {
        Self { raw: self.raw.clone(), values: PhantomData }
    }
}

impl<T> fmt::Debug for Format<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Format({})", self.element_type())
    }
}

type Check = Arc<dyn Fn(&[u8]) -> Option<usize> + Send + Sync>;

fn realigning(check: Check, align: usize) -> Check {
    Arc::new(move |bytes| {
        if bytes.as_ptr().addr().is_multiple_of(align) {
            return check(bytes);
        }
        let mut copy = vec![0; bytes.len() + align];
        let start = copy.as_ptr().addr().wrapping_neg() % align;
        let aligned = &mut copy[start..][..bytes.len()];
        aligned.copy_from_slice(bytes);
        check(aligned)
    })
}

/// A [`Format`] without its host type, for code that is not generic.
#[doc(hidden)]
#[derive(Clone)]
pub struct RawFormat {
    element_type: ElementType,
    values_per_element: usize,
    value_bytes: usize,
    check: Option<Check>,
    codec: Option<Arc<dyn RawCodec>>,
}

impl RawFormat {
    /// What the device holds.
    pub fn element_type(&self) -> &ElementType {
        &self.element_type
    }

    /// Whether transfers convert nothing.
    pub fn is_same_bytes(&self) -> bool {
        self.codec.is_none()
    }

    /// Whether uploads check their values.
    pub fn has_check(&self) -> bool {
        self.check.is_some()
    }

    /// The size of one element on the host.
    pub fn host_bytes(&self) -> usize {
        self.values_per_element * self.value_bytes
    }

    fn expect_bytes(&self, count: usize, bytes: usize) -> Result<()> {
        if count.checked_mul(self.element_type.bytes()) != Some(bytes) {
            bail!(InvalidLength, "{count} elements of {} do not take {bytes} bytes", self.element_type);
        }
        Ok(())
    }

    fn chunk_elements(&self) -> usize {
        CHUNK_BYTES.div_ceil(self.element_type.bytes())
    }

    /// Checks device bytes. An error counts elements from `first_index`.
    pub fn check_bytes(&self, bytes: &[u8], first_index: usize) -> Result<()> {
        let Some(check) = &self.check else {
            return Ok(());
        };
        let chunk = self.chunk_elements();
        let invalid = if bytes.len() <= CHUNK_BYTES {
            check(bytes)
        } else {
            let chunks = bytes.par_chunks(chunk * self.element_type.bytes()).enumerate();
            chunks.find_map_first(|(number, bytes)| Some(number * chunk + check(bytes)?))
        };
        self.refuse(invalid, first_index)
    }

    fn refuse(&self, invalid: Option<usize>, first_index: usize) -> Result<()> {
        let Some(index) = invalid else { return Ok(()) };
        bail!(InvalidValue, "element {} is not a reduced value of {}", first_index + index, self.element_type)
    }

    /// Fills `bytes` from the host values at `values`.
    ///
    /// # Safety
    /// `values` points to as many elements of the host type as `bytes` holds.
    pub unsafe fn encode(&self, values: *const u8, bytes: &mut [u8]) {
        let (chunk, width) = (self.chunk_elements(), self.element_type.bytes());
        // SAFETY: the caller's promise; `MaybeUninit` allows for padding.
        let values: &[MaybeUninit<u8>] =
            unsafe { std::slice::from_raw_parts(values.cast(), bytes.len() / width * self.host_bytes()) };
        let encode = |(number, bytes): (usize, &mut [u8])| {
            let values = values[number * chunk * self.host_bytes()..].as_ptr().cast::<u8>();
            // SAFETY: `values` has an element for each one of this chunk.
            unsafe {
                match &self.codec {
                    Some(codec) => codec.encode(values, bytes, width),
                    None => values.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()),
                }
            }
        };
        if bytes.len() <= CHUNK_BYTES {
            encode((0, bytes));
        } else {
            bytes.par_chunks_mut(chunk * width).enumerate().for_each(encode);
        }
    }

    /// Writes the host values of `bytes` to `values`. An error counts elements from `first_index`.
    ///
    /// # Safety
    /// `values` points to room for as many elements of the host type as `bytes` holds.
    pub unsafe fn decode(&self, bytes: &[u8], values: *mut u8, first_index: usize) -> Result<()> {
        let (chunk, width) = (self.chunk_elements(), self.element_type.bytes());
        let values = std::sync::atomic::AtomicPtr::new(values);
        let decode = |(number, bytes): (usize, &[u8])| {
            // SAFETY: each chunk has its own part of the room that the caller promised.
            unsafe {
                let values = values.load(std::sync::atomic::Ordering::Relaxed).add(number * chunk * self.host_bytes());
                match &self.codec {
                    Some(codec) => Some(number * chunk + codec.decode(bytes, values, width)?),
                    None => {
                        values.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                        None
                    }
                }
            }
        };
        let invalid = if bytes.len() <= CHUNK_BYTES {
            decode((0, bytes))
        } else {
            bytes.par_chunks(chunk * width).enumerate().find_map_first(decode)
        };
        self.refuse(invalid, first_index)
    }
}

/// A [`Codec`] over many elements of `width` bytes, behind untyped pointers to the host values.
trait RawCodec: Send + Sync {
    unsafe fn encode(&self, values: *const u8, bytes: &mut [u8], width: usize);

    /// Returns the index of the first element that stands for no value.
    unsafe fn decode(&self, bytes: &[u8], values: *mut u8, width: usize) -> Option<usize>;
}

struct Erased<C, T>(C, PhantomData<fn(T) -> T>);

impl<T: Copy, C: Codec<T>> RawCodec for Erased<C, T> {
    unsafe fn encode(&self, values: *const u8, bytes: &mut [u8], width: usize) {
        // Staging memory starts uninitialised, and a codec is safe code that might read it.
        bytes.fill(0);
        for (index, element) in bytes.chunks_exact_mut(width).enumerate() {
            // SAFETY: the caller passes one `T` for each element.
            self.0.encode(unsafe { &*values.cast::<T>().add(index) }, element);
        }
    }

    unsafe fn decode(&self, bytes: &[u8], values: *mut u8, width: usize) -> Option<usize> {
        for (index, element) in bytes.chunks_exact(width).enumerate() {
            let Some(value) = self.0.decode(element) else {
                return Some(index);
            };
            // SAFETY: the caller passes room for one `T` for each element.
            unsafe { values.cast::<T>().add(index).write(value) };
        }
        None
    }
}
