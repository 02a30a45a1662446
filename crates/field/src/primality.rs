//! The Baillie-PSW test: exact below 2^64, and with no known exception above.

use num_bigint::BigUint;

const SMALL_PRIMES: [u32; 12] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37];

pub(crate) fn is_prime(n: &BigUint) -> bool {
    if let Some(&factor) = SMALL_PRIMES.iter().find(|&&q| n % q == BigUint::ZERO) {
        return *n == BigUint::from(factor);
    }
    n.bits() > 1 && passes_miller_rabin(n) && passes_lucas(n)
}

/// The Jacobi symbol of `a` over an odd `n`.
pub(crate) fn jacobi(a: &BigUint, n: &BigUint) -> i32 {
    let (mut a, mut n, mut sign) = (a % n, n.clone(), 1);
    while let Some(twos) = a.trailing_zeros() {
        a >>= twos;
        let halving_flips = twos % 2 == 1 && n.bit(1) != n.bit(2);
        let reciprocity_flips = a.bit(1) && n.bit(1);
        if halving_flips != reciprocity_flips {
            sign = -sign;
        }
        (a, n) = (&n % &a, a);
    }
    if n.bits() == 1 { sign } else { 0 }
}

/// The strong probable-prime test to base 2.
fn passes_miller_rabin(n: &BigUint) -> bool {
    let minus_one = n - 1u32;
    let twos = minus_one.trailing_zeros().unwrap_or(0);
    let first = BigUint::from(2u32).modpow(&(&minus_one >> twos), n);
    first.bits() == 1
        || std::iter::successors(Some(first), |x| Some(x * x % n)).take(twos as usize).any(|x| x == minus_one)
}

/// The extra strong Lucas test, with Q = 1 and the least P whose discriminant is no square.
fn passes_lucas(n: &BigUint) -> bool {
    if n.sqrt().pow(2) == *n {
        return false; // The search for P would never end.
    }
    let two = BigUint::from(2u32);
    let mut p = BigUint::from(3u32);
    loop {
        match jacobi(&(&p * &p - 4u32), n) {
            -1 => break,
            0 => return *n == &p + 2u32,
            _ => p += 1u32,
        }
    }
    let mul_sub = |a: &BigUint, b: &BigUint, c: &BigUint| (a * b + n - c) % n;
    let twos = (n + 1u32).trailing_zeros().unwrap_or(0);
    let odd = (n + 1u32) >> twos;
    // V(k) and V(k + 1), as k takes in the bits of `odd`.
    let (mut v, mut next) = (two.clone(), p.clone());
    for bit in (0..odd.bits()).rev() {
        let middle = mul_sub(&v, &next, &p);
        (v, next) = if odd.bit(bit) { (middle, mul_sub(&next, &next, &two)) } else { (mul_sub(&v, &v, &two), middle) };
    }
    let u_is_zero = &p * &v % n == next * 2u32 % n;
    (u_is_zero && (v == two || v == n - 2u32))
        || std::iter::successors(Some(v), |v| Some(mul_sub(v, v, &two)))
            .take(twos as usize - 1)
            .any(|v| v == BigUint::ZERO)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_trial_division() {
        for n in 0u32..30_000 {
            let expected = n > 1 && (2..=n.isqrt()).all(|q| n % q != 0);
            assert_eq!(is_prime(&n.into()), expected, "{n}");
        }
    }

    #[test]
    fn refuses_strong_pseudoprimes_to_base_two() {
        // The first two are squares; the last fools every prime base up to 37.
        for n in [1093 * 1093, 3511 * 3511, 3_215_031_751, 318_665_857_834_031_151_167_461u128] {
            assert!(passes_miller_rabin(&n.into()) && !is_prime(&n.into()), "{n}");
        }
    }
}
