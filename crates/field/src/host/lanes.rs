//! The one interface to arithmetic modulo a prime.

use crate::{FieldSpec, Scalar};

/// The most memory that [`Lanes::load`] reads.
pub const MAX_VECTOR_BYTES: usize = 256;

/// How many sums and differences a vector may go through before it is settled again.
pub const MAX_PENDING_SUMS: u32 = 12;

/// A division by `2^bits`, where that divides p - 1 and p is one word.
#[derive(Clone, Copy)]
pub struct Halving {
    pub(super) bits: u32,
    /// `2^bits - 1`.
    pub(super) mask: u32,
    /// `(p - 1) / 2^bits`.
    pub(super) quotient: u32,
}

/// Arithmetic modulo one prime on [`LANES`](Self::LANES) values at once.
///
/// Sums may be left unreduced. A vector is *settled* if it comes from a load, a product or
/// [`settle`](Self::settle). The second operand of every operation must be settled; the first may
/// have up to [`MAX_PENDING_SUMS`] sums behind it.
///
/// Loops belong inside [`enter`](Self::enter), or each instruction becomes a call.
pub trait Lanes: Copy + Send + Sync + 'static {
    /// The values in registers.
    type Vector: Copy + Send + Sync;
    /// One factor for all lanes, prepared for many products.
    type Constant: Copy + Send + Sync;

    /// The number of values in a vector.
    const LANES: usize;
    /// Whether a value is one machine word, so that [`zip`](Self::zip) and its inverse work.
    const IS_WORD: bool;
    /// How many of the vectors that [`prepare`](Self::prepare) gives are needed.
    const PREPARED_PARTS: usize = 1;

    /// The bytes of one value in memory.
    fn width(&self) -> usize;

    /// A product is divided by 2 to this power.
    fn radix_bits(&self) -> usize {
        8 * self.width()
    }

    /// Runs `work`, an `#[inline(always)]` closure, with this arithmetic's instructions enabled.
    #[inline(always)]
    fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// Reads adjacent values, which are at most the field's `largest_stored`.
    ///
    /// # Safety
    /// `LANES * width()` bytes at `from` are readable. They need no alignment.
    unsafe fn load(&self, from: *const u8) -> Self::Vector;

    /// Writes adjacent values, fully reduced.
    ///
    /// # Safety
    /// `LANES * width()` bytes at `to` are writable. They need no alignment.
    unsafe fn store(&self, values: Self::Vector, to: *mut u8);

    /// The same values, fit to be a second operand.
    #[inline(always)]
    fn settle(&self, a: Self::Vector) -> Self::Vector {
        a
    }

    /// `a + b`.
    fn add(&self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    /// `a - b`.
    fn sub(&self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    /// `a + b` and `a - b`, of operands that are both settled.
    #[inline(always)]
    fn add_and_sub(&self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2] {
        [self.add(a, b), self.sub(a, b)]
    }

    /// `a * b / 2^radix_bits`.
    fn mul(&self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    /// `mul(a[0], b[0]) + mul(a[1], b[1])`, settled, of operands that all are.
    #[inline(always)]
    fn mul_pairs(&self, a: [Self::Vector; 2], b: [Self::Vector; 2]) -> Self::Vector {
        self.settle(self.add(self.mul(a[0], b[0]), self.mul(a[1], b[1])))
    }

    /// A settled `a` multiplied by itself with [`mul`](Self::mul), to `exponent` factors in all, which is not 0.
    #[inline(always)]
    fn pow(&self, a: Self::Vector, exponent: u64) -> Self::Vector {
        raised(
            a,
            exponent,
            #[inline(always)]
            |a, b| self.mul(a, b),
        )
    }

    /// Prepares the reduced value in the `width()` bytes of `factor`.
    fn constant(&self, factor: &[u8]) -> Self::Constant;

    /// The same as [`mul`](Self::mul) by that factor, and often faster.
    fn mul_constant(&self, a: Self::Vector, factor: &Self::Constant) -> Self::Vector;

    /// Prepares a reduced factor in each lane for many products.
    #[inline(always)]
    fn prepare(&self, factors: Self::Vector) -> [Self::Vector; 2] {
        [factors; 2]
    }

    /// The same as [`mul`](Self::mul) by the factors of which these are the prepared parts.
    #[inline(always)]
    fn mul_prepared(&self, a: Self::Vector, parts: &[Self::Vector]) -> Self::Vector {
        self.mul(a, parts[0])
    }

    /// Two such products, which may be faster together.
    #[inline(always)]
    fn mul_prepared_twice(&self, a: [Self::Vector; 2], parts: [&[Self::Vector]; 2]) -> [Self::Vector; 2] {
        [self.mul_prepared(a[0], parts[0]), self.mul_prepared(a[1], parts[1])]
    }

    /// A settled `a` divided by a power of two, where that is faster than a product.
    #[inline(always)]
    fn halve(&self, _a: Self::Vector, _by: &Halving) -> Option<Self::Vector> {
        None
    }

    /// The lanes `a0 b0 a1 b1 ...`, over two vectors.
    #[inline(always)]
    fn zip(&self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2] {
        [a, b]
    }

    /// The even and the odd lanes of `a` followed by `b`.
    #[inline(always)]
    fn unzip(&self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2] {
        [a, b]
    }

    /// The value in the `width()` bytes of `value`, in every lane.
    #[inline(always)]
    fn splat(&self, value: &[u8]) -> Self::Vector {
        let mut bytes = [0; MAX_VECTOR_BYTES];
        for lane in bytes.chunks_exact_mut(self.width()).take(Self::LANES) {
            lane.copy_from_slice(value);
        }
        // SAFETY: no vector is longer than `bytes`.
        unsafe { self.load(bytes.as_ptr()) }
    }

    /// `value * 2^radix_bits`: as a plain factor of [`mul`](Self::mul), it multiplies by `value`.
    fn to_factor(&self, spec: &FieldSpec, value: &Scalar) -> Scalar {
        Scalar::from_biguint((value.biguint() << self.radix_bits()) % spec.big_modulus())
    }
}

/// `a` to a power that is not 0. The S-boxes' exponents have no loop.
#[inline(always)]
pub(super) fn raised<V: Copy>(a: V, exponent: u64, mul: impl Fn(V, V) -> V) -> V {
    if exponent == 1 {
        return a;
    }
    let square = mul(a, a);
    match exponent {
        3 => mul(square, a),
        5 => mul(mul(square, square), a),
        7 => mul(mul(square, square), mul(square, a)),
        _ => {
            let mut power = square;
            for bit in (0..exponent.ilog2()).rev() {
                if exponent >> bit & 1 == 1 {
                    power = mul(power, a);
                }
                if bit > 0 {
                    power = mul(power, power);
                }
            }
            power
        }
    }
}
