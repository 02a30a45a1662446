//! The sizes that suit each kind of prime and each amount of work. Those of the named primes were measured on
//! an H100, and the others follow from them by their kernels' registers and instructions.

use papilio_codegen::WordPrime;

use super::{Prime, any_prime};
use crate::tiled::family::SizeClass;

#[derive(Clone, Copy)]
pub(super) struct Tuning {
    /// log2 of the values that a thread holds, and so of the largest radix.
    pub register_bits: u32,
    /// The same in a joint launch whose tiles are larger than the best.
    pub outsize_register_bits: u32,
    /// log2 of the best size for a tile, and of the most that it may take to save a pass.
    pub tile_bits: u32,
    pub max_tile_bits: u32,
    /// A strided pass should move runs of at least this many adjacent bytes.
    pub run_bytes: usize,
    /// The threads that should share a compute unit's registers.
    pub resident_threads: usize,
    pub joins_passes: bool,
    pub goal: Goal,
}

#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// The device is full. A round's products and exchange, and a stage's butterflies, cost these parts of a copy.
    Throughput { round_cost: f64, stage_cost: f64 },
    /// The time is that of one group, so tiles are small and many. Past so many stages two passes are quicker.
    Latency { one_pass_stages: u32 },
}

const GOLDILOCKS: Tuning = Tuning {
    register_bits: 4,
    outsize_register_bits: 5,
    tile_bits: 12,
    max_tile_bits: 14,
    run_bytes: 64,
    resident_threads: 768,
    joins_passes: true,
    goal: Goal::Throughput { round_cost: 0.15, stage_cost: 0.052 },
};
const SMALL_PRIME: Tuning = Tuning {
    register_bits: 5,
    outsize_register_bits: 5,
    tile_bits: 13,
    max_tile_bits: 15,
    run_bytes: 64,
    resident_threads: 1024,
    joins_passes: true,
    goal: Goal::Throughput { round_cost: 0.12, stage_cost: 0.05 },
};
const ANY_LONG_PRIME: Tuning = Tuning {
    register_bits: any_prime::MAX_RADIX_BITS,
    outsize_register_bits: any_prime::MAX_RADIX_BITS,
    max_tile_bits: 13,
    resident_threads: 640,
    goal: Goal::Throughput { round_cost: 0.2, stage_cost: 0.07 },
    ..GOLDILOCKS
};
const ANY_SMALL_PRIME: Tuning = Tuning {
    register_bits: any_prime::MAX_RADIX_BITS,
    outsize_register_bits: any_prime::MAX_RADIX_BITS,
    max_tile_bits: 14,
    ..SMALL_PRIME
};
const SMALL_BATCH: Tuning = Tuning {
    register_bits: 3,
    outsize_register_bits: 3,
    tile_bits: 9,
    max_tile_bits: 12,
    run_bytes: 32,
    resident_threads: 512,
    joins_passes: true,
    goal: Goal::Latency { one_pass_stages: 12 },
};
const TINY_BATCH: Tuning = Tuning {
    register_bits: 2,
    outsize_register_bits: 2,
    tile_bits: 8,
    goal: Goal::Latency { one_pass_stages: 11 },
    ..SMALL_BATCH
};

/// The class of a batch that gives each compute unit so many bytes.
pub(super) fn size_class(prime: Prime, unit_bytes: u64, fits_cache: bool) -> SizeClass {
    match (prime, unit_bytes) {
        (Prime::Goldilocks | Prime::Any(WordPrime { word_bits: 64, .. }), ..0x800) => SizeClass::Tiny,
        (_, ..0x4000) => SizeClass::Small,
        _ if fits_cache => SizeClass::Cached,
        _ => SizeClass::Large,
    }
}

impl Tuning {
    pub fn of(prime: Prime, size_class: SizeClass) -> Tuning {
        let full = match prime {
            Prime::Goldilocks => GOLDILOCKS,
            Prime::Small(_) | Prime::Circle => SMALL_PRIME,
            Prime::Any(WordPrime { word_bits: 64, .. }) => ANY_LONG_PRIME,
            Prime::Any(_) => ANY_SMALL_PRIME,
        };
        match size_class {
            SizeClass::Tiny => TINY_BATCH,
            SizeClass::Small => SMALL_BATCH,
            // The groups of a joint launch would wait for each other, and save no trip to memory.
            SizeClass::Cached => Tuning { joins_passes: false, ..full },
            SizeClass::Large => full,
        }
    }
}
