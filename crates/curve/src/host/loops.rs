//! The CPU's loops over points, for any arithmetic. All else on the CPU calls these, and so is compiled once.

use papilio_field::{BigUint, Form, Scalar};

use super::adder::Pair;
use super::coordinates::Coordinates;
use crate::CurveSpec;
use crate::formulas::{self, Line, Sum};

/// The most lanes of any arithmetic.
pub const MAX_LANES: usize = 8;

/// Loops over affine points in the arithmetic's own form.
pub trait Batches: Send + Sync {
    fn lanes(&self) -> usize;

    /// Adds or subtracts pairs of points with different x, or doubles the first of each, with one inversion.
    ///
    /// # Safety
    /// That of [`Adder::push`](super::Adder::push), and the pairs fill whole vectors.
    unsafe fn add(&self, pairs: &[Pair], are_tangents: bool);

    /// Takes reduced points from `form` to the arithmetic's own, or back.
    fn convert(&self, points: &mut [u8], form: Form, is_inward: bool);

    /// The first point that is neither on the curve nor all zeros.
    fn first_off_curve(&self, points: &[u8]) -> Option<usize>;
}

/// A power of two, and the bytes of the sum that it multiplies.
pub type Term<'a> = (u32, &'a [u8]);

/// The last step of an MSM, which is a long chain of doublings.
pub trait WeightedSums: Send + Sync {
    /// The total of terms with falling powers, as the bytes of a sum. All is in Montgomery form.
    fn total(&self, terms: &[Term<'_>]) -> Vec<u8>;

    /// The affine point of each sum, unless that is infinity. They share one inversion.
    fn affine(&self, sums: &[Vec<u8>]) -> Vec<Option<Vec<u8>>>;
}

pub struct Loops<C: Coordinates> {
    ring: C,
    a: Option<C::Value>,
    b: C::Value,
    one: C::Value,
    /// Outward and inward, for plain and Montgomery form.
    factors: [[C::Factor; 2]; 2],
}

impl<C: Coordinates> Loops<C> {
    pub fn new(ring: C, curve: &CurveSpec) -> Self {
        let field = curve.coordinates().base();
        let factors = [0, 8 * field.width()].map(|bits| {
            let inward =
                Scalar::from_biguint((BigUint::from(1u32) << (ring.radix_bits() - bits)) % field.big_modulus());
            [ring.factor(&field.inverse(&inward)), ring.factor(&inward)]
        });
        let (a, b) = (curve.nonzero_a().map(|a| ring.literal(a)), ring.literal(curve.coefficients()[1]));
        Self { a, b, one: ring.literal(&Scalar::one()), factors, ring }
    }

    /// The body of [`Batches::add`]: Montgomery's trick, with a chain of products in each lane.
    #[inline(always)]
    unsafe fn add_pairs(&self, pairs: &[Pair], are_tangents: bool) {
        let (ring, y) = (&self.ring, self.ring.bytes());
        let (mut prefixes, mut product) = (Vec::with_capacity(pairs.len() / C::LANES), self.one);
        // SAFETY: each pointer is to a whole point. A vector's inputs are read before its outputs are written.
        unsafe {
            for pairs in pairs.chunks_exact(C::LANES) {
                let run = if are_tangents {
                    let y = ring.gather(|lane| pairs[lane].a.add(y));
                    ring.add(&y, &y)
                } else {
                    ring.sub(&ring.gather(|lane| pairs[lane].b), &ring.gather(|lane| pairs[lane].a))
                };
                prefixes.push([product, run]);
                product = ring.mul(&product, &run);
            }
            let mut inverse = ring.inverse(&product);
            for (pairs, [prefix, run]) in pairs.chunks_exact(C::LANES).zip(&prefixes).rev() {
                let point = [ring.gather(|lane| pairs[lane].a), ring.gather(|lane| pairs[lane].a.add(y))];
                let rise = if are_tangents {
                    formulas::tangent(ring, &point, self.a.as_ref())[1]
                } else {
                    let signs = pairs.iter().rev().fold(0, |signs, pair| signs << 1 | u8::from(pair.subtracts));
                    ring.sub(&ring.negate_where(&ring.gather(|lane| pairs[lane].b.add(y)), signs), &point[1])
                };
                let over_run = ring.mul(&inverse, prefix);
                inverse = ring.mul(&inverse, run);
                let other_x = ring.gather(|lane| pairs[lane].b);
                let sum = formulas::along_slope(ring, &point, &other_x, &ring.mul(&rise, &over_run));
                ring.scatter(&sum[0], |lane| pairs[lane].sum);
                ring.scatter(&sum[1], |lane| pairs[lane].sum.add(y));
            }
        }
    }

    /// None for infinity.
    fn read_sum(&self, bytes: &[u8]) -> Option<Sum<C>> {
        let (ring, each) = (&self.ring, self.ring.bytes());
        // SAFETY: the slice has the bytes of one coordinate.
        let sum = [0, 1, 2, 3].map(|at| unsafe { ring.gather(|_| bytes[at * each..][..each].as_ptr()) });
        (!ring.is_zero(&sum[2])).then_some(sum)
    }

    fn bytes_of(&self, coordinates: &[C::Value]) -> Vec<u8> {
        let mut bytes = vec![0; coordinates.len() * self.ring.bytes()];
        for (coordinate, room) in coordinates.iter().zip(bytes.chunks_mut(self.ring.bytes()).map(<[u8]>::as_mut_ptr)) {
            // SAFETY: that is room for one coordinate.
            unsafe { self.ring.scatter(coordinate, |_| room) };
        }
        bytes
    }

    fn sum_of(&self, a: &Sum<C>, b: &Sum<C>) -> Sum<C> {
        let ring = &self.ring;
        if ring.is_zero(&a[2]) {
            return *b;
        }
        let (shared, line) = formulas::shared_chord(ring, a, b);
        if line.iter().all(|side| ring.is_zero(side)) { self.doubled(a) } else { self.along(&shared, &line, false) }
    }

    fn doubled(&self, sum: &Sum<C>) -> Sum<C> {
        self.along(sum, &formulas::scaled_tangent(&self.ring, sum, self.a.as_ref()), true)
    }

    fn along(&self, sum: &Sum<C>, line: &Line<C>, is_tangent: bool) -> Sum<C> {
        let (mut sum, kept) = formulas::along_x(&self.ring, sum, line);
        if is_tangent {
            sum[0] = self.ring.add(&sum[0], &kept[0]);
        }
        formulas::along_y(&self.ring, &sum, line, &kept)
    }
}

impl<C: Coordinates> Batches for Loops<C> {
    fn lanes(&self) -> usize {
        C::LANES
    }

    unsafe fn add(&self, pairs: &[Pair], are_tangents: bool) {
        self.ring.enter(
            // SAFETY: the caller's promise.
            #[inline(always)]
            || unsafe { self.add_pairs(pairs, are_tangents) },
        )
    }

    fn convert(&self, points: &mut [u8], form: Form, is_inward: bool) {
        let (ring, each) = (&self.ring, self.ring.bytes());
        let factor = &self.factors[usize::from(form == Form::Montgomery)][usize::from(is_inward)];
        for values in points.chunks_mut(C::LANES * each) {
            let (last, start) = (values.len() - each, values.as_mut_ptr());
            let place = |lane: usize| start.wrapping_add(last.min(lane * each));
            // SAFETY: each place is an element of `values`. Lanes beyond them repeat the last.
            unsafe { ring.scatter(&ring.scale(&ring.gather(|lane| place(lane)), factor), place) };
        }
    }

    fn first_off_curve(&self, points: &[u8]) -> Option<usize> {
        let (ring, each) = (&self.ring, self.ring.bytes());
        let mut residuals = vec![0; C::LANES * each];
        let is_zero = |bytes: &[u8]| bytes.iter().fold(0, |any, byte| any | byte) == 0;
        points.chunks(C::LANES * 2 * each).enumerate().find_map(|(vector, points)| {
            let (last, room) = (points.len() - 2 * each, residuals.as_mut_ptr());
            // SAFETY: each place is a coordinate of `points`, and `residuals` has room for every lane.
            unsafe {
                let point = [0, each].map(|at| ring.gather(|lane| points.as_ptr().add(last.min(2 * each * lane) + at)));
                ring.scatter(&formulas::residual(ring, &point, self.a.as_ref(), &self.b), |lane| room.add(lane * each));
            }
            let mut lanes = points.chunks(2 * each).zip(residuals.chunks(each));
            Some(vector * C::LANES + lanes.position(|(point, residual)| !is_zero(residual) && !is_zero(point))?)
        })
    }
}

impl<C: Coordinates> WeightedSums for Loops<C> {
    fn total(&self, terms: &[Term<'_>]) -> Vec<u8> {
        let raised = |(power, sum): (u32, Sum<C>), to: u32| (to..power).fold(sum, |sum, _| self.doubled(&sum));
        let finite = terms.iter().filter_map(|&(power, bytes)| Some((power, self.read_sum(bytes)?)));
        let total = finite.reduce(|above, (power, sum)| (power, self.sum_of(&raised(above, power), &sum)));
        total.map_or_else(|| vec![0; 4 * self.ring.bytes()], |total| self.bytes_of(&raised(total, 0)))
    }

    fn affine(&self, sums: &[Vec<u8>]) -> Vec<Option<Vec<u8>>> {
        let (ring, mut prefixed, mut product) = (&self.ring, Vec::new(), self.one);
        for (index, sum) in sums.iter().enumerate().filter_map(|(index, sum)| Some((index, self.read_sum(sum)?))) {
            prefixed.push((index, sum, product));
            product = ring.mul(&product, &sum[3]);
        }
        let (mut inverse, mut points) = (ring.inverse(&product), vec![None; sums.len()]);
        for (index, sum, prefix) in prefixed.iter().rev() {
            points[*index] = Some(self.bytes_of(&formulas::affine(ring, sum, &ring.mul(&inverse, prefix))));
            inverse = ring.mul(&inverse, &sum[3]);
        }
        points
    }
}
