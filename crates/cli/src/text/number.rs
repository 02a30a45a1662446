//! One number, from its digits to its raw bytes.

use papilio::FieldSpec;

#[derive(Clone, Copy)]
pub enum Problem {
    NotAnInteger,
    TooLarge,
}

/// Converts numbers with no allocation, and gives up on a long one as soon as it overflows.
pub struct Converter {
    modulus: Vec<u64>,
    width: usize,
    accepts_unreduced: bool,
    /// The value in hand, as long as the modulus.
    limbs: Vec<u64>,
}

impl Converter {
    pub fn new(field: &FieldSpec) -> Self {
        let modulus = field.big_modulus().to_u64_digits();
        let limbs = vec![0; modulus.len()];
        Self { modulus, width: field.width(), accepts_unreduced: field.accepts_unreduced(), limbs }
    }

    /// Appends the reduced value of `word`, little-endian, to `raw`.
    pub fn append(&mut self, word: &str, raw: &mut Vec<u8>) -> Result<(), Problem> {
        let magnitude = word.strip_prefix('-');
        match magnitude.unwrap_or(word).as_bytes() {
            [b'0', b'x' | b'X', digits @ ..] => self.parse::<16>(digits)?,
            digits => self.parse::<10>(digits)?,
        }
        if self.limbs.iter().rev().ge(self.modulus.iter().rev()) {
            if !self.accepts_unreduced {
                return Err(Problem::TooLarge);
            }
            // Such a field has one limb, and a modulus above 2^63.
            self.limbs[0] -= self.modulus[0];
        }
        if magnitude.is_some() && self.limbs.iter().any(|&limb| limb != 0) {
            self.negate();
        }
        for limb in &self.limbs {
            raw.extend_from_slice(&limb.to_le_bytes()[..self.width.min(8)]);
        }
        Ok(())
    }

    fn parse<const RADIX: u32>(&mut self, digits: &[u8]) -> Result<(), Problem> {
        let value_of = |digit: &u8| char::from(*digit).to_digit(RADIX);
        if digits.is_empty() || !digits.iter().all(|digit| value_of(digit).is_some()) {
            return Err(Problem::NotAnInteger);
        }
        self.limbs.fill(0);
        let radix = u64::from(RADIX);
        for group in digits.chunks(u64::MAX.ilog(radix) as usize) {
            let scale = radix.pow(group.len() as u32);
            let mut carry =
                (group.iter().filter_map(value_of)).fold(0, |value, digit| value * radix + u64::from(digit));
            for limb in &mut self.limbs {
                let wide = u128::from(*limb) * u128::from(scale) + u128::from(carry);
                (*limb, carry) = (wide as u64, (wide >> 64) as u64);
            }
            if carry != 0 {
                return Err(Problem::TooLarge);
            }
        }
        Ok(())
    }

    fn negate(&mut self) {
        let mut borrow = 0;
        for (limb, &modulus) in self.limbs.iter_mut().zip(&self.modulus) {
            let wide = i128::from(modulus) - i128::from(*limb) - borrow;
            (*limb, borrow) = (wide as u64, i128::from(wide < 0));
        }
    }
}
