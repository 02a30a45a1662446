//! The untyped description of a field.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use num_bigint::BigUint;
use papilio_hal::{ElementType, Error, ErrorKind, Result};

use crate::Scalar;
use crate::primality::{is_prime, jacobi};

/// The widest modulus, in bits.
pub const MAX_BITS: u32 = 768;

pub(crate) const GOLDILOCKS: u64 = 0xffff_ffff_0000_0001;

/// How a value `x` is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// As `x` itself.
    Plain,
    /// As `x * R mod p`, with `R = 2^(8 * width)`.
    Montgomery,
}

/// A field with its memory layout and its ecosystem's roots of unity. Cheap to clone.
///
/// Two descriptions are equal when everything but their names is. Its arithmetic on [`Scalar`]s reduces
/// its operands and ignores coefficients beyond the degree; [`check`](Self::check) refuses such values.
#[derive(Clone)]
pub struct FieldSpec(Arc<Inner>);

struct Inner {
    name: String,
    prime: Arc<Prime>,
    degree: usize,
    non_residue: Scalar,
    form: Form,
    element_type: ElementType,
}

/// What a field shares with its extension and its other form.
struct Prime {
    name: String,
    modulus: BigUint,
    generator: Scalar,
    /// The root of order 2^i at index i.
    roots: Vec<Scalar>,
    radix_inverse: OnceLock<BigUint>,
}

impl FieldSpec {
    /// A prime field whose constants are known to be right. The root defaults to the generator's.
    pub(crate) fn trusted(name: String, modulus: BigUint, generator: Scalar, root: Option<Scalar>) -> Self {
        let order = &modulus - 1u32;
        let two_adicity = order.trailing_zeros().unwrap_or(0);
        let root = match root {
            Some(root) => root.biguint().clone(),
            None => generator.biguint().modpow(&(order >> two_adicity), &modulus),
        };
        let squares = std::iter::successors(Some(root), |root| Some(root * root % &modulus));
        let mut roots: Vec<_> = squares.take(two_adicity as usize + 1).map(Scalar::from_biguint).collect();
        roots.reverse();
        let prime = Prime { name, modulus, generator, roots, radix_inverse: OnceLock::new() };
        Self::assemble(Arc::new(prime), 1, Scalar::zero(), Form::Plain)
    }

    /// The field of a caller's modulus, with the smallest non-residue as its generator.
    pub(crate) fn of_modulus(modulus: &BigUint) -> Result<Self> {
        let refuse = |message: String| Err(Error::new(ErrorKind::InvalidModulus, message));
        if modulus.bits() > u64::from(MAX_BITS) {
            return refuse(format!("the modulus has {} bits, over {MAX_BITS}", modulus.bits()));
        }
        if !modulus.bit(0) || !is_prime(modulus) {
            return refuse(format!("the modulus {modulus} is not an odd prime"));
        }
        let mut generator = BigUint::from(2u32);
        while jacobi(&generator, modulus) != -1 {
            generator += 1u32;
        }
        let name = format!("{modulus:#x}");
        Ok(Self::trusted(name, modulus.clone(), Scalar::from_biguint(generator), None))
    }

    fn assemble(prime: Arc<Prime>, degree: usize, non_residue: Scalar, form: Form) -> Self {
        let (suffix, extension) = match degree {
            1 => ("", String::new()),
            2 => ("-quadratic", format!(" with x^2 = {non_residue}")),
            _ => ("-quartic", format!(" with x^4 = {non_residue}")),
        };
        // The roots are left out: they do not change what the bytes of an element mean.
        let tag = format!("GF({:#x}){extension} in {form:?} form", prime.modulus);
        let element_type = ElementType::new(width_of(&prime.modulus) * degree, &tag);
        let name = format!("{}{suffix}", prime.name);
        Self(Arc::new(Inner { name, prime, degree, non_residue, form, element_type }))
    }

    /// The extension `x^degree = non_residue`, which must be irreducible.
    pub(crate) fn extended(&self, degree: usize, non_residue: u64) -> Self {
        Self::assemble(self.0.prime.clone(), degree, non_residue.into(), self.form())
    }

    /// The same field with another coset generator, and another root of order 2^`two_adicity`.
    pub fn with_roots(&self, generator: impl Into<Scalar>, root: impl Into<Scalar>) -> Result<Self> {
        self.with_scalar_roots(generator.into(), root.into())
    }

    fn with_scalar_roots(&self, generator: Scalar, root: Scalar) -> Result<Self> {
        let (base, two_adicity) = (self.base(), self.two_adicity());
        if generator.is_zero() || base.check(&generator).is_err() {
            let message = format!("the generator {generator} is not between 1 and the modulus");
            return Err(Error::new(ErrorKind::InvalidShift, message));
        }
        if base.check(&root).is_err() || !base.has_order(&root, two_adicity) {
            let message = format!("the root {root} does not have order 2^{two_adicity}");
            return Err(Error::new(ErrorKind::InvalidRoot, message));
        }
        if generator == *self.generator() && self.0.prime.roots.last() == Some(&root) {
            return Ok(self.clone());
        }
        let name = format!("{:#x}", self.big_modulus());
        let prime = Self::trusted(name, self.big_modulus().clone(), generator, Some(root));
        let (prime, non_residue) = (prime.0.prime.clone(), self.non_residue().clone());
        Ok(Self::assemble(prime, self.degree(), non_residue, self.form()))
    }

    /// The same field, stored in `form`.
    pub fn with_form(&self, form: Form) -> Self {
        if form == self.form() {
            return self.clone();
        }
        Self::assemble(self.0.prime.clone(), self.degree(), self.non_residue().clone(), form)
    }

    /// The prime field under an extension, in the same form; a prime field is its own base.
    pub fn base(&self) -> Self {
        if self.degree() == 1 { self.clone() } else { self.extended(1, 0) }
    }

    /// A name such as `bn254` or `babybear-quartic`, or else the modulus in hexadecimal.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The prime p.
    pub fn modulus(&self) -> Scalar {
        Scalar::from_biguint(self.big_modulus().clone())
    }

    /// [`modulus`](Self::modulus) as a type of num-bigint, which is no part of the API.
    #[doc(hidden)]
    pub fn big_modulus(&self) -> &BigUint {
        &self.0.prime.modulus
    }

    /// The number of bits in p.
    pub fn bits(&self) -> u32 {
        self.big_modulus().bits() as u32
    }

    /// The bytes of one base element: 4 for p below 2^32, otherwise a multiple of 8.
    pub fn width(&self) -> usize {
        width_of(self.big_modulus())
    }

    /// The number of base elements in an element: 1 for a prime field.
    pub fn degree(&self) -> usize {
        self.0.degree
    }

    /// W in `x^degree = W`; zero for a prime field. Hidden, since a later extension may not be of that form.
    #[doc(hidden)]
    pub fn non_residue(&self) -> &Scalar {
        &self.0.non_residue
    }

    /// The bytes of one element: its coefficients, lowest first, each little-endian.
    pub fn element_bytes(&self) -> usize {
        self.width() * self.degree()
    }

    /// How values are stored.
    pub fn form(&self) -> Form {
        self.0.form
    }

    /// Whether inputs may be p or more. True only for Goldilocks in plain form.
    pub fn accepts_unreduced(&self) -> bool {
        self.is_goldilocks() && self.form() == Form::Plain
    }

    /// Whether p is 2^64 - 2^32 + 1, in any form, degree and root convention.
    #[doc(hidden)]
    pub fn is_goldilocks(&self) -> bool {
        u64::try_from(self.big_modulus()) == Ok(GOLDILOCKS)
    }

    /// The largest s for which 2^s divides p - 1. The longest transform has length 2^s.
    pub fn two_adicity(&self) -> u32 {
        self.0.prime.roots.len() as u32 - 1
    }

    /// The base element by which this field's ecosystem shifts its cosets.
    pub fn generator(&self) -> &Scalar {
        &self.0.prime.generator
    }

    /// The root of unity of order 2^`log_length`, a base element.
    pub fn root(&self, log_length: u32) -> Result<Scalar> {
        self.0.prime.roots.get(log_length as usize).cloned().ok_or_else(|| {
            let (name, most) = (self.name(), self.two_adicity());
            let message = format!("length 2^{log_length} is beyond the two-adicity {most} of {name}");
            Error::new(ErrorKind::InvalidLength, message)
        })
    }

    /// What a buffer of this field holds. Fields that differ only in their roots share it.
    #[doc(hidden)]
    pub fn element_type(&self) -> &ElementType {
        &self.0.element_type
    }

    /// 1 / R modulo p.
    pub(crate) fn radix_inverse(&self) -> &BigUint {
        self.0.prime.radix_inverse.get_or_init(|| {
            let radix = BigUint::from(1u32) << (8 * self.width());
            radix.modinv(self.big_modulus()).unwrap_or_default()
        })
    }

    fn identity(&self) -> impl Eq + Hash {
        let Inner { prime, degree, non_residue, form, .. } = &*self.0;
        (&prime.modulus, &prime.generator, prime.roots.last(), degree, non_residue, form)
    }
}

fn width_of(modulus: &BigUint) -> usize {
    match modulus.bits() as usize {
        ..=32 => 4,
        bits => 8 * bits.div_ceil(64),
    }
}

impl PartialEq for FieldSpec {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for FieldSpec {}

impl Hash for FieldSpec {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// The name, with ` (Montgomery)` after it for that form.
impl fmt::Display for FieldSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let form = if self.form() == Form::Montgomery { " (Montgomery)" } else { "" };
        write!(f, "{}{form}", self.name())
    }
}

impl fmt::Debug for FieldSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
