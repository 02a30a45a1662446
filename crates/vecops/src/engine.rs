//! The untyped core under [`crate::VecOps`]: its kernels, and the checks that all operations make.

use std::sync::OnceLock;

use papilio_codegen::{Evaluator, Kind, expect_same_or_apart};
use papilio_field::{Field, FieldSpec, Scalar};
use papilio_hal::internal::Cache;
use papilio_hal::{Buffer, Device, Kernel, KernelSource, NativeGroup, RawBatch, RawView, Result, Stream, bail};

use crate::expr::Shape;
use crate::fold::Fold;
use crate::native::Rows;
use crate::placement::PLACEMENT_SOURCE;

/// A caller may make any number of expressions. Forgotten kernels stay in the device's cache.
const MAX_KERNELS: usize = 256;
const GROUP_SIZE: usize = 128;
/// A native group works on rows of about this size, several of which fit the first-level cache.
const NATIVE_ROW_BYTES: usize = 2048;

/// A kernel's name, the fold that is compiled into it, and which of its two variants it is.
type KernelKey = (&'static str, Option<Fold>, bool);

pub struct Engine {
    pub field: Field<u8>,
    pub base: FieldSpec,
    pub device: Device,
    pub rows: Rows,
    preamble: OnceLock<String>,
    kernels: Cache<KernelKey, Kernel>,
    pub evaluators: Cache<Shape, Evaluator>,
}

impl Engine {
    pub fn new(field: &FieldSpec, device: &Device) -> Self {
        Self {
            field: Field::new(field).expect("an element is a whole number of bytes"),
            base: field.base(),
            device: device.clone(),
            rows: Rows::new(field),
            preamble: OnceLock::new(),
            kernels: Cache::new(MAX_KERNELS),
            evaluators: Cache::new(MAX_KERNELS),
        }
    }

    pub fn is_native(&self) -> bool {
        self.device.capabilities().native
    }

    /// The threads of a group, or the elements of a native group's rows.
    pub fn group_size(&self) -> usize {
        let wanted = match self.is_native() {
            true => (NATIVE_ROW_BYTES / self.field.element_bytes()).next_power_of_two(),
            false => GROUP_SIZE,
        };
        // A power of two, so that a kernel which fits only fewer threads divides it.
        1 << wanted.min(self.device.capabilities().max_group_size).ilog2()
    }

    /// The threads of `groups` groups on every compute unit.
    pub fn threads_of(&self, groups: usize) -> usize {
        groups * self.group_size() * self.device.capabilities().compute_units.max(1)
    }

    /// How many elements a thread loads at once to have `bytes` in flight.
    pub fn items_in(&self, bytes: usize) -> usize {
        (bytes / self.field.element_bytes()).max(1)
    }

    pub fn kernel(&self, key: KernelKey, source: impl FnOnce() -> Result<KernelSource>) -> Result<Kernel> {
        self.kernels.get_or_build(key, || self.device.compile_fitted(&source()?))
    }

    /// The kernel `name` of `file`, or on a native device `body`, with groups of the usual size.
    pub fn source(
        &self,
        name: &str,
        definitions: &str,
        file: &str,
        body: impl Fn(&Rows, &NativeGroup<'_>, usize) + Send + Sync + 'static,
    ) -> KernelSource {
        let size = self.group_size();
        if self.is_native() {
            let rows = self.rows.clone();
            let body = move |group: &NativeGroup<'_>| body(&rows, group, size);
            return KernelSource::native_only(name, body).group_size(size);
        }
        let preamble = self.preamble.get_or_init(|| {
            let arithmetic = papilio_codegen::arithmetic(&self.field, self.device.capabilities());
            arithmetic + PLACEMENT_SOURCE + include_str!("../kernels/fold.h")
        });
        KernelSource::new(name, format!("{preamble}\n{definitions}\n{file}")).group_size(size)
    }

    /// The bytes of `value` as the constant operand of a product.
    pub fn factor(&self, value: &Scalar) -> Vec<u8> {
        match self.is_native() {
            true => self.field.encode(value),
            false => papilio_codegen::prepare_factor(&self.field, value),
        }
    }

    /// [`Self::factor`] of `value^exponent`, quickly enough to do before a launch.
    pub fn power_factor(&self, value: &Scalar, exponent: usize) -> Vec<u8> {
        let power = self.rows.whole.power(&self.field.encode(value), &[exponent as u64]);
        self.factor(&self.field.decode(&power))
    }

    /// Memory that an operation writes before it reads, and that no caller sees.
    pub fn scratch(&self, stream: &Stream, len: usize) -> Result<Buffer<u8>> {
        // SAFETY: as the summary says.
        unsafe { stream.uninit(&self.field, len) }
    }

    /// Checks the stream, and that the views hold elements of the field.
    pub fn expect(&self, stream: &Stream, views: &[RawView<'_>]) -> Result<()> {
        self.device.expect_owns("stream", stream.device())?;
        views.iter().try_for_each(|view| view.expect(&self.device, self.field.element_type()))
    }

    /// Checks that a view holds elements of the field or of its base field, and tells which.
    pub fn kind_of(&self, view: RawView<'_>) -> Result<Kind> {
        if self.field.degree() > 1 && view.element_type() == self.base.element_type() {
            self.device.expect_owns("buffer", view.device())?;
            return Ok(Kind::Base);
        }
        view.expect(&self.device, self.field.element_type())?;
        Ok(Kind::Extension)
    }

    /// Checks an operation that turns each column into one of the same length, perhaps in place.
    pub fn expect_pair(&self, stream: &Stream, input: RawBatch<'_>, output: RawBatch<'_>) -> Result<()> {
        self.expect(stream, &[input.view(), output.view()])?;
        expect_shape("the output", output, input.length(), input.count())?;
        expect_same_or_apart(input, output)
    }
}

pub fn expect_shape(what: &str, batch: RawBatch<'_>, length: usize, count: usize) -> Result<()> {
    if batch.count() != count {
        bail!(InvalidLength, "{what} has {} columns, not {count}", batch.count());
    }
    if batch.length() != length && count > 0 {
        bail!(InvalidLength, "{what} has length {}, not {length}", batch.length());
    }
    Ok(())
}
