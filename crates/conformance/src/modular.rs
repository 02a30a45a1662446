//! Modular arithmetic that shares no code with the library, for checks too large for `BigUint`.

use num_bigint::BigUint;

/// A number of `N` little-endian limbs.
pub type Limbs<const N: usize> = [u64; N];

/// Textbook Montgomery arithmetic for any odd modulus of up to `N` limbs.
pub struct Modular<const N: usize> {
    modulus: BigUint,
    limbs: Limbs<N>,
    /// -1 / modulus, modulo 2^64.
    reducer: u64,
    pub one: Limbs<N>,
}

// The loops are over indices and cannot overflow, which keeps them fast in unoptimised builds too.
#[allow(clippy::needless_range_loop)]
impl<const N: usize> Modular<N> {
    pub fn new(modulus: &BigUint) -> Self {
        let limbs = to_limbs(modulus);
        // Each of Newton's steps doubles the number of correct bits.
        let inverse = (0..6).fold(1_u64, |x, _| x.wrapping_mul(2_u64.wrapping_sub(x.wrapping_mul(limbs[0]))));
        let one = to_limbs(&((BigUint::from(1_u32) << (64 * N)) % modulus));
        Self { modulus: modulus.clone(), limbs, reducer: inverse.wrapping_neg(), one }
    }

    /// The Montgomery form of `value`.
    pub fn enter(&self, value: &BigUint) -> Limbs<N> {
        to_limbs(&((value << (64 * N)) % &self.modulus))
    }

    /// The stored number, still in Montgomery form.
    pub fn stored(value: Limbs<N>) -> BigUint {
        BigUint::from_bytes_le(value.map(u64::to_le_bytes).as_flattened())
    }

    /// The number in 4 bytes, or in a multiple of 8.
    #[inline(always)]
    pub fn load(bytes: &[u8]) -> Limbs<N> {
        let mut limbs = [0; N];
        if let Ok(word) = bytes.try_into() {
            limbs[0] = u32::from_le_bytes(word).into();
        }
        let words = bytes.as_chunks().0;
        for index in 0..N {
            if index < words.len() {
                limbs[index] = u64::from_le_bytes(words[index]);
            }
        }
        limbs
    }

    #[inline(always)]
    pub fn is_reduced(&self, value: Limbs<N>) -> bool {
        subtract(value, self.limbs).1
    }

    #[inline(always)]
    pub fn add(&self, a: Limbs<N>, b: Limbs<N>) -> Limbs<N> {
        let (mut sum, mut carry) = ([0; N], 0);
        for index in 0..N {
            (sum[index], carry) = multiply_add(a[index], 1, b[index], carry);
        }
        self.reduce_once(sum, carry != 0)
    }

    pub fn negate(&self, value: Limbs<N>) -> Limbs<N> {
        self.reduce_once(subtract(self.limbs, value).0, false)
    }

    #[inline(always)]
    pub fn mul(&self, a: Limbs<N>, b: Limbs<N>) -> Limbs<N> {
        let (mut sum, mut top) = ([0; N], 0);
        for row in 0..N {
            let (low, mut product_carry) = multiply_add(a[0], b[row], sum[0], 0);
            let factor = low.wrapping_mul(self.reducer);
            let (_, mut carry) = multiply_add(factor, self.limbs[0], low, 0);
            for index in 1..N {
                let limb;
                (limb, product_carry) = multiply_add(a[index], b[row], sum[index], product_carry);
                (sum[index - 1], carry) = multiply_add(factor, self.limbs[index], limb, carry);
            }
            (sum[N - 1], top) = multiply_add(top, 1, product_carry, carry);
        }
        self.reduce_once(sum, top != 0)
    }

    /// For use outside the innermost loops, where a copy of `mul` would only cost compile time.
    #[inline(never)]
    pub fn product(&self, a: Limbs<N>, b: Limbs<N>) -> Limbs<N> {
        self.mul(a, b)
    }

    pub fn pow(&self, base: Limbs<N>, exponent: usize) -> Limbs<N> {
        (0..usize::BITS - exponent.leading_zeros()).rev().fold(self.one, |power, bit| {
            let square = self.product(power, power);
            if exponent >> bit & 1 == 1 { self.product(square, base) } else { square }
        })
    }

    #[inline(always)]
    fn reduce_once(&self, value: Limbs<N>, overflowed: bool) -> Limbs<N> {
        let (mut reduced, borrowed) = subtract(value, self.limbs);
        for index in 0..N {
            reduced[index] = std::hint::select_unpredictable(borrowed & !overflowed, value[index], reduced[index]);
        }
        reduced
    }
}

fn to_limbs<const N: usize>(value: &BigUint) -> Limbs<N> {
    let mut digits = value.iter_u64_digits();
    std::array::from_fn(|_| digits.next().unwrap_or(0))
}

/// The low and the high limb of `a * b + c + d`.
#[inline(always)]
fn multiply_add(a: u64, b: u64, c: u64, d: u64) -> (u64, u64) {
    let wide = (a as u128).wrapping_mul(b as u128).wrapping_add(c as u128).wrapping_add(d as u128);
    (wide as u64, (wide >> 64) as u64)
}

/// The difference, and whether it borrowed.
#[inline(always)]
fn subtract<const N: usize>(a: Limbs<N>, b: Limbs<N>) -> (Limbs<N>, bool) {
    let (mut difference, mut borrow) = ([0; N], false);
    for index in 0..N {
        let wide = (a[index] as u128).wrapping_sub(b[index] as u128).wrapping_sub(borrow as u128);
        (difference[index], borrow) = (wide as u64, wide >> 64 != 0);
    }
    (difference, borrow)
}
