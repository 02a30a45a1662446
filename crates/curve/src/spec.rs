//! The untyped description of a curve, and arithmetic on single points.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use papilio_field::{FieldSpec, Form, Scalar};
use papilio_hal::{ElementType, Result, bail};

use crate::formulas;
use crate::host::{self, Host, Term, WeightedSums};

/// One point with plain coordinates. It belongs to no curve: whatever takes one checks it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Point {
    /// The group's zero.
    #[default]
    Infinity,
    /// Any other point, as x and y.
    Affine(Scalar, Scalar),
}

/// `infinity`, or `(x, y)` in decimal.
impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Infinity => f.write_str("infinity"),
            Self::Affine(x, y) => write!(f, "({x}, {y})"),
        }
    }
}

/// The curve `y^2 = x^3 + a x + b`, with the field of its scalars. Cheap to clone.
///
/// Two descriptions are equal when their equations and their scalars' primes are.
#[derive(Clone)]
pub struct CurveSpec(Arc<Inner>);

struct Inner {
    name: String,
    coordinates: FieldSpec,
    a: Scalar,
    b: Scalar,
    scalars: FieldSpec,
    generator: Option<Point>,
    host: OnceLock<Arc<Host>>,
    sums: OnceLock<Box<dyn WeightedSums>>,
}

impl CurveSpec {
    pub(crate) fn new(coordinates: &FieldSpec, [a, b]: [Scalar; 2], scalars: &FieldSpec) -> Result<Self> {
        let field = coordinates.with_form(Form::Montgomery);
        if field.degree() > 2 {
            bail!(InvalidArgument, "coordinates are of a prime field or a quadratic extension, not {}", field.name());
        }
        if scalars.degree() > 1 {
            bail!(InvalidArgument, "scalars are of a prime field, not {}", scalars.name());
        }
        field.check(&a).map_err(|error| error.context("the curve's a"))?;
        field.check(&b).map_err(|error| error.context("the curve's b"))?;
        let name = format!("y^2 = x^3 + {a} x + {b} over {}", field.name());
        let parts = [(4, &a, 3), (27, &b, 2)].map(|(times, x, power)| field.mul(&times.into(), &field.pow(x, power)));
        if field.add(&parts[0], &parts[1]).is_zero() {
            bail!(InvalidArgument, "{name} is singular, as 4 a^3 + 27 b^2 is zero");
        }
        let (scalars, host, sums) = (scalars.with_form(Form::Plain), OnceLock::new(), OnceLock::new());
        Ok(Self(Arc::new(Inner { name, coordinates: field, a, b, scalars, generator: None, host, sums })))
    }

    pub(crate) fn named(&self, name: &str, generator: Point) -> Self {
        let Inner { coordinates, a, b, scalars, .. } = &*self.0;
        Self(Arc::new(Inner {
            name: name.into(),
            coordinates: coordinates.clone(),
            a: a.clone(),
            b: b.clone(),
            scalars: scalars.clone(),
            generator: Some(generator),
            host: OnceLock::new(),
            sums: OnceLock::new(),
        }))
    }

    /// A name such as `bn254` or `bls12-381-g2`, or the equation of a curve that has none.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The field of x and y, in Montgomery form.
    pub fn coordinates(&self) -> &FieldSpec {
        &self.0.coordinates
    }

    /// The field of the scalars, in plain form. Calls take either form, with any roots of unity.
    pub fn scalars(&self) -> &FieldSpec {
        &self.0.scalars
    }

    /// `a` and `b` of the equation.
    pub fn coefficients(&self) -> [&Scalar; 2] {
        [&self.0.a, &self.0.b]
    }

    /// The standard generator, which each named curve has.
    pub fn generator(&self) -> Option<&Point> {
        self.0.generator.as_ref()
    }

    /// The bytes of one point: x and then y.
    pub fn point_bytes(&self) -> usize {
        2 * self.coordinates().element_bytes()
    }

    /// Checks that a point has reduced coordinates and lies on the curve, in the prime-order subgroup or not.
    pub fn check(&self, point: &Point) -> Result<()> {
        let (field, Point::Affine(x, y)) = (self.coordinates(), point) else { return Ok(()) };
        [x, y].into_iter().try_for_each(|coordinate| field.check(coordinate))?;
        if !formulas::residual(field, &[x.clone(), y.clone()], Some(&self.0.a), &self.0.b).is_zero() {
            bail!(InvalidValue, "the point {point} is not on {self}");
        }
        Ok(())
    }

    /// `-point`.
    pub fn neg(&self, point: &Point) -> Result<Point> {
        self.check(point)?;
        Ok(match point {
            Point::Infinity => Point::Infinity,
            Point::Affine(x, y) => Point::Affine(x.clone(), self.coordinates().neg(y)),
        })
    }

    /// The sum of a few points, on the host.
    pub fn sum<'a>(&self, points: impl IntoIterator<Item = &'a Point>) -> Result<Point> {
        let sums = points.into_iter().map(|point| self.as_sum(point)).collect::<Result<Vec<_>>>()?;
        Ok(self.weighted_sum(sums.iter().map(|sum| (0, &sum[..])).collect()))
    }

    /// `scalar * point`, on the host. The scalar is reduced, and the time depends on it.
    pub fn mul(&self, point: &Point, scalar: &Scalar) -> Result<Point> {
        if self.scalars().check(scalar).is_err() {
            bail!(InvalidValue, "the scalar is not a reduced value of {}", self.scalars());
        }
        let (sum, scalar) = (self.as_sum(point)?, scalar.biguint());
        let bits = (0..scalar.bits()).filter(|&bit| scalar.bit(bit));
        Ok(self.weighted_sum(bits.map(|bit| (bit as u32, &sum[..])).collect()))
    }

    /// A checked point as devices leave their sums: X, Y, ZZ and ZZZ in Montgomery form.
    pub(crate) fn as_sum(&self, point: &Point) -> Result<Vec<u8>> {
        self.check(point)?;
        let (Point::Affine(x, y), one) = (point, Scalar::one()) else { return Ok(vec![0; self.sum_bytes()]) };
        Ok([x, y, &one, &one].into_iter().flat_map(|value| self.coordinates().encode(value)).collect())
    }

    pub(crate) fn sum_bytes(&self) -> usize {
        2 * self.point_bytes()
    }

    fn weighted_sum(&self, terms: Vec<Term<'_>>) -> Point {
        self.affine(&[self.total(terms)]).swap_remove(0)
    }

    /// The sum of the terms, each times its power of two.
    pub(crate) fn total(&self, mut terms: Vec<Term<'_>>) -> Vec<u8> {
        terms.sort_unstable_by_key(|&(power, _)| std::cmp::Reverse(power));
        self.sums().total(&terms)
    }

    pub(crate) fn affine(&self, sums: &[Vec<u8>]) -> Vec<Point> {
        let field = self.coordinates();
        let decode = |xy: Vec<u8>| Point::Affine(field.decode(&xy), field.decode(&xy[field.element_bytes()..]));
        self.sums().affine(sums).into_iter().map(|xy| xy.map_or(Point::Infinity, decode)).collect()
    }

    fn sums(&self) -> &dyn WeightedSums {
        &**self.0.sums.get_or_init(|| host::weighted_sums(self))
    }

    pub(crate) fn host(&self) -> &Arc<Host> {
        self.0.host.get_or_init(|| Arc::new(Host::new(self, true)))
    }

    /// `a`, unless it is zero and so costs nothing.
    pub(crate) fn nonzero_a(&self) -> Option<&Scalar> {
        Some(&self.0.a).filter(|a| !a.is_zero())
    }

    /// Where b is zero, (0, 0) is a point of order two, and a computed one would be taken for infinity.
    pub(crate) fn expect_storable(&self, work: &str) -> Result<()> {
        if self.0.b.is_zero() {
            bail!(Unsupported, "{work} needs a curve whose b is not 0, since all zeros stand for infinity: {self}");
        }
        Ok(())
    }

    /// The form of a buffer of scalars.
    #[doc(hidden)]
    pub fn scalar_form(&self, held: &ElementType) -> Result<Form> {
        let is_held = |form: &Form| self.scalars().with_form(*form).element_type() == held;
        match [Form::Plain, Form::Montgomery].into_iter().find(is_held) {
            Some(form) => Ok(form),
            None => bail!(WrongField, "the scalars are of {held}, but {self} takes those of {}", self.scalars()),
        }
    }

    pub(crate) fn element_type(&self, form: Form) -> ElementType {
        let Inner { a, b, coordinates, .. } = &*self.0;
        let field = coordinates.with_form(form);
        ElementType::new(self.point_bytes(), &format!("points of y^2 = x^3 + {a} x + {b} in {}", field.element_type()))
    }

    fn identity(&self) -> impl Eq + Hash {
        (self.coordinates().element_type(), self.coefficients(), self.scalars().big_modulus())
    }
}

impl PartialEq for CurveSpec {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for CurveSpec {}

impl Hash for CurveSpec {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Display for CurveSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for CurveSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
