//! Seeded operands that favour the patterns on which carries go wrong.

use num_bigint::BigUint;

pub struct Samples(u64);

impl Samples {
    pub fn new(seed: u64) -> Samples {
        Samples(seed)
    }

    fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 32) as u32
    }

    /// A number of `count` words: uniform, or made mostly of words that are nearly 0 or all ones.
    pub fn words(&mut self, count: usize) -> BigUint {
        let uniform = self.word().is_multiple_of(2);
        let word = |_| match self.word() % 8 {
            _ if uniform => self.word(),
            0 | 1 => 0,
            2 => 1,
            3..=5 => u32::MAX,
            6 => u32::MAX - 1,
            _ => self.word(),
        };
        BigUint::new((0..count).map(word).collect())
    }

    /// A number below `limit`, often at one end of the range.
    pub fn below(&mut self, limit: &BigUint) -> BigUint {
        let near = BigUint::from(self.word() % 3) % limit;
        match self.word() % 8 {
            0 => near,
            1 | 2 => limit - 1u32 - near,
            _ => self.words(limit.bits().div_ceil(32) as usize) % limit,
        }
    }
}
