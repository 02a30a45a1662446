//! Element-wise arithmetic on bytes, with no generics for the caller to compile.

use std::sync::Arc;

use super::{Lanes, Level, Visitor, dispatch};
use crate::{FieldSpec, Form, Scalar};

/// What [`Slices::apply`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// `a[i] + b[i]`.
    Add,
    /// `a[i] - b[i]`.
    Sub,
    /// `a[i] * b[i]`.
    Mul,
    /// `a[i] * b[i]`, where `b` holds elements of the base field.
    MulBase,
    /// `a[i] * b[0]`.
    MulScalar,
}

/// Arithmetic on runs of one field's elements, in the field's own form. Cheap to clone.
///
/// Inputs need no alignment and are reduced, unless the prime is Goldilocks. Outputs are reduced.
#[derive(Clone)]
pub struct Slices {
    width: usize,
    degree: usize,
    vectors: Arc<dyn Loops>,
    /// Takes the elements that do not fill a vector.
    singles: Arc<dyn Loops>,
}

/// Declares the safe form of each operation.
macro_rules! safe_forms {
    ($($name:ident: $op:ident),*) => {$(
        #[doc = concat!("[`Op::", stringify!($op), "`]. Panics if the lengths do not agree.")]
        pub fn $name(&self, a: &[u8], b: &[u8], out: &mut [u8]) {
            self.apply_to_slices(Op::$op, a, b, out);
        }
    )*};
}

impl Slices {
    /// The fastest loops for this field on this processor.
    pub fn new(spec: &FieldSpec) -> Self {
        Self::with_level(spec, Level::best())
    }

    /// The loops for one instruction set.
    pub fn with_level(spec: &FieldSpec, level: Level) -> Self {
        Self {
            width: spec.width(),
            degree: spec.degree(),
            vectors: dispatch(spec, level, MakeLoops(spec)),
            singles: dispatch(spec, Level::Portable, MakeLoops(spec)),
        }
    }

    /// The bytes of one element.
    pub fn element_bytes(&self) -> usize {
        self.width * self.degree
    }

    safe_forms!(add: Add, sub: Sub, mul: Mul, mul_base: MulBase, mul_scalar: MulScalar);

    fn apply_to_slices(&self, op: Op, a: &[u8], b: &[u8], out: &mut [u8]) {
        let count = a.len() / self.element_bytes();
        let b_len = match op {
            Op::MulScalar => self.element_bytes(),
            _ => count * self.step_of_b(op),
        };
        assert!(a.len() == count * self.element_bytes() && a.len() == out.len() && b.len() == b_len);
        // SAFETY: the lengths agree, and `out` is borrowed alone.
        unsafe { self.apply(op, a.as_ptr(), b.as_ptr(), out.as_mut_ptr(), count) }
    }

    /// Writes `count` results to `out`.
    ///
    /// # Safety
    /// The pointers are valid for what `op` reads and writes. `out` overlaps no input, except that
    /// it may equal one that holds `count` whole elements.
    pub unsafe fn apply(&self, op: Op, a: *const u8, b: *const u8, out: *mut u8, count: usize) {
        // SAFETY: the caller's promise; the second call takes up where the first one stopped.
        unsafe {
            let done = self.vectors.apply(op, a, b, out, count);
            if done < count {
                let (skip, b) = (done * self.element_bytes(), b.add(done * self.step_of_b(op)));
                self.singles.apply(op, a.add(skip), b, out.add(skip), count - done);
            }
        }
    }

    fn step_of_b(&self, op: Op) -> usize {
        match op {
            Op::MulScalar => 0,
            Op::MulBase => self.width,
            _ => self.element_bytes(),
        }
    }
}

trait Loops: Send + Sync {
    /// [`Slices::apply`] on as many elements as fill whole vectors. Returns their number.
    unsafe fn apply(&self, op: Op, a: *const u8, b: *const u8, out: *mut u8, count: usize) -> usize;
}

struct MakeLoops<'a>(&'a FieldSpec);

impl Visitor for MakeLoops<'_> {
    type Output = Arc<dyn Loops>;

    fn visit<F: Lanes>(self, f: F) -> Arc<dyn Loops> {
        let spec = self.0;
        let plain = spec.base().with_form(Form::Plain);
        let constant = |value: &Scalar| f.constant(&plain.encode(&f.to_factor(spec, value)));
        let (form_bits, form_inverse) = match spec.form() {
            Form::Plain => (0, Scalar::one()),
            Form::Montgomery => (8 * spec.width(), Scalar::from_biguint(spec.radix_inverse().clone())),
        };
        let correction = (form_bits != f.radix_bits()).then(|| constant(&f.to_factor(spec, &form_inverse)));
        let non_residue = constant(spec.non_residue());
        Arc::new(LoopsOf { f, degree: spec.degree(), non_residue, correction })
    }
}

struct LoopsOf<F: Lanes> {
    f: F,
    degree: usize,
    non_residue: F::Constant,
    /// Makes up for the difference between the radix of a product and that of the field's form.
    correction: Option<F::Constant>,
}

impl<F: Lanes> Loops for LoopsOf<F> {
    unsafe fn apply(&self, op: Op, a: *const u8, b: *const u8, out: *mut u8, count: usize) -> usize {
        let vectors = count / F::LANES;
        if vectors == 0 {
            return 0;
        }
        self.f.enter(
            #[inline(always)]
            // SAFETY: the caller's promise covers these whole vectors.
            || unsafe {
                match (op, self.degree) {
                    (Op::Add | Op::Sub, _) => self.sums(op, a, b, out, vectors * self.degree),
                    (_, 2) if F::IS_WORD => self.products::<2>(op, a, b, out, vectors),
                    (_, 4) if F::IS_WORD => self.products::<4>(op, a, b, out, vectors),
                    _ => self.products::<1>(op, a, b, out, vectors),
                }
            },
        );
        vectors * F::LANES
    }
}

/// The unsafe methods ask what [`Slices::apply`] does. `D` is the degree.
impl<F: Lanes> LoopsOf<F> {
    #[inline(always)]
    unsafe fn sums(&self, op: Op, a: *const u8, b: *const u8, out: *mut u8, vectors: usize) {
        let f = self.f;
        for index in 0..vectors {
            let at = index * F::LANES * f.width();
            // SAFETY: the caller's promise.
            unsafe {
                let (a, b) = (f.load(a.add(at)), f.load(b.add(at)));
                f.store(if op == Op::Add { f.add(a, b) } else { f.sub(a, b) }, out.add(at));
            }
        }
    }

    #[inline(always)]
    unsafe fn products<const D: usize>(&self, op: Op, a: *const u8, b: *const u8, out: *mut u8, vectors: usize) {
        let (f, width) = (self.f, self.f.width());
        // SAFETY: the caller's promise, and there is at least one vector.
        unsafe {
            let mut factor = [f.load(a); D];
            for index in 0..vectors {
                let at = index * F::LANES * width;
                let mut fresh = D;
                match op {
                    Op::MulScalar if index > 0 => fresh = 0,
                    Op::MulScalar => {
                        for (i, coefficient) in factor.iter_mut().enumerate() {
                            *coefficient = f.splat(std::slice::from_raw_parts(b.add(i * width), width));
                        }
                    }
                    Op::MulBase if D > 1 => (factor[0], fresh) = (f.load(b.add(at)), 1),
                    _ => factor = self.load(b.add(at * D)),
                }
                if let Some(correction) = &self.correction {
                    for coefficient in &mut factor[..fresh] {
                        *coefficient = f.mul_constant(*coefficient, correction);
                    }
                }
                let mut values = self.load::<D>(a.add(at * D));
                if D == 1 || op == Op::MulBase {
                    for coefficient in &mut values {
                        *coefficient = f.mul(*coefficient, factor[0]);
                    }
                } else {
                    values = self.extension_product(values, factor);
                }
                self.store(values, out.add(at * D));
            }
        }
    }

    #[inline(always)]
    fn extension_product<const D: usize>(&self, a: [F::Vector; D], mut b: [F::Vector; D]) -> [F::Vector; D] {
        let f = self.f;
        let mut sum = b;
        for coefficient in &mut sum {
            *coefficient = f.mul(a[0], *coefficient);
        }
        for &a in &a[1..] {
            // Multiply b by x.
            let mut moved = f.mul_constant(b[D - 1], &self.non_residue);
            for k in 0..D {
                std::mem::swap(&mut b[k], &mut moved);
                sum[k] = f.add(sum[k], f.mul(a, b[k]));
            }
        }
        sum
    }

    /// Reads a vector's worth of elements, as one vector for each coefficient.
    #[inline(always)]
    unsafe fn load<const D: usize>(&self, from: *const u8) -> [F::Vector; D] {
        let f = self.f;
        // SAFETY: the caller's promise.
        let mut vectors = [unsafe { f.load(from) }; D];
        for (i, vector) in vectors.iter_mut().enumerate().skip(1) {
            // SAFETY: the caller's promise.
            *vector = unsafe { f.load(from.add(i * F::LANES * f.width())) };
        }
        for _ in 0..D.ilog2() {
            let mixed = vectors;
            for i in 0..D / 2 {
                [vectors[i], vectors[i + D / 2]] = f.unzip(mixed[2 * i], mixed[2 * i + 1]);
            }
        }
        vectors
    }

    #[inline(always)]
    unsafe fn store<const D: usize>(&self, mut vectors: [F::Vector; D], to: *mut u8) {
        let f = self.f;
        for _ in 0..D.ilog2() {
            let apart = vectors;
            for i in 0..D / 2 {
                [vectors[2 * i], vectors[2 * i + 1]] = f.zip(apart[i], apart[i + D / 2]);
            }
        }
        for (i, &vector) in vectors.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe { f.store(vector, to.add(i * F::LANES * f.width())) };
        }
    }
}
