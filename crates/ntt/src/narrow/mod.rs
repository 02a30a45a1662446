//! The kernel family for Goldilocks and for primes below 2^31: large radices in registers.

mod goldilocks;
mod small_prime;
mod source;
mod split;
mod tables;
mod tile;

use papilio_codegen::chain::Syntax;
use papilio_field::{FieldSpec, Form};
use papilio_hal::{Capabilities, Layout, Result, Stream};

use self::tile::{Placement, TileSize};
use crate::tiled::arguments::MAX_ROUNDS;
use crate::tiled::family::{Family, Layouts, PassKernel, Tables};
use crate::tiled::recipe::{Pass, Side};
use crate::tiled::table::Table;
use crate::transform::Transform;

/// A strided pass should move runs of at least this many adjacent bytes.
const RUN_BYTES: usize = 64;
/// The registers of one compute unit.
const REGISTER_FILE: usize = 1 << 16;
const MAX_RESIDENT_GROUPS: usize = 8;

pub(crate) struct Narrow {
    prime: Prime,
    /// The base field, in the form of the twiddles.
    twiddle_field: FieldSpec,
    log_degree: u32,
    syntax: Syntax,
    is_gpu: bool,
    max_group_size: usize,
    local_bytes: usize,
}

#[derive(Clone, Copy)]
enum Prime {
    Goldilocks,
    Small(u32),
}

#[derive(Clone, Copy)]
struct Tuning {
    /// log2 of the values that a thread holds, and so of the largest radix.
    register_bits: u32,
    /// log2 of the best size for a tile. A pass may double it to save another pass.
    tile_bits: u32,
    /// The registers that a thread needs in order not to spill.
    registers: usize,
    /// What a round's products and exchange cost, and a stage's butterflies, as parts of a copy.
    round_cost: f64,
    stage_cost: f64,
}

const GOLDILOCKS: Tuning =
    Tuning { register_bits: 4, tile_bits: 12, registers: 80, round_cost: 0.17, stage_cost: 0.065 };
const SMALL_PRIME: Tuning =
    Tuning { register_bits: 5, tile_bits: 13, registers: 64, round_cost: 0.12, stage_cost: 0.06 };

impl Narrow {
    /// The family for `field`, if it is narrow.
    pub fn new(field: &FieldSpec, capabilities: &Capabilities) -> Option<Narrow> {
        let (prime, form) = match u32::try_from(field.modulus()) {
            Ok(prime) if prime < 1 << 31 => (Prime::Small(prime), Form::Montgomery),
            _ if field.is_goldilocks() => (Prime::Goldilocks, Form::Plain),
            _ => return None,
        };
        Some(Narrow {
            prime,
            twiddle_field: field.base().with_form(form),
            log_degree: field.degree().ilog2(),
            syntax: Syntax::of(capabilities),
            is_gpu: capabilities.is_gpu,
            max_group_size: capabilities.max_group_size,
            local_bytes: capabilities.local_bytes,
        })
    }

    fn tuning(&self) -> Tuning {
        match self.prime {
            Prime::Goldilocks => GOLDILOCKS,
            Prime::Small(_) => SMALL_PRIME,
        }
    }

    fn word_bytes(&self) -> usize {
        self.twiddle_field.width()
    }

    fn arithmetic(&self) -> String {
        match self.prime {
            Prime::Goldilocks => goldilocks::arithmetic(self.syntax),
            Prime::Small(prime) => small_prime::arithmetic(prime),
        }
    }

    fn dft(&self, transform: &Transform, radix_bits: u32) -> String {
        match self.prime {
            Prime::Goldilocks => goldilocks::dft(transform, radix_bits),
            Prime::Small(prime) => small_prime::dft(transform, prime, radix_bits),
        }
    }

    fn register_bits(&self) -> u32 {
        // A CPU has too few registers for long unrolled code to repay the time it takes to compile.
        if self.is_gpu { self.tuning().register_bits } else { 3 }
    }

    fn max_tile_bits(&self) -> u32 {
        let by_threads = self.max_group_size.max(1).ilog2() + self.register_bits();
        let by_memory = (self.local_bytes / self.word_bytes()).max(1).ilog2();
        // A tile of one thread needs no local memory.
        (self.tuning().tile_bits + 2).min(by_threads).min(by_memory).max(self.register_bits())
    }

    fn max_stages(&self) -> u32 {
        self.max_tile_bits().min(MAX_ROUNDS as u32 * self.register_bits())
    }

    fn run_bits(&self) -> u32 {
        (RUN_BYTES / self.word_bytes()).ilog2()
    }

    fn placements(&self, pass: &Pass, layouts: Layouts) -> (Placement, Placement) {
        let place = |side: Side, layout: Layout| Placement {
            low_lanes: if layout == Layout::RowMajor { u32::BITS } else { self.log_degree + side.low_bits },
            reversed: side.reversed,
            run_bits: self.run_bits(),
        };
        (place(pass.input, layouts.input), place(pass.output, layouts.output))
    }

    fn tile_size(&self, stages: u32, placements: [Placement; 2]) -> TileSize {
        let wanted_lanes = placements[0].low_lanes.max(placements[1].low_lanes).min(self.run_bits());
        let bits = (stages + wanted_lanes).max(self.tuning().tile_bits).min(self.max_tile_bits());
        TileSize { stages, lane_bits: bits - stages, register_bits: self.register_bits() }
    }

    fn resident_groups(&self, size: TileSize) -> usize {
        (REGISTER_FILE / self.tuning().registers / size.threads()).clamp(1, MAX_RESIDENT_GROUPS)
    }
}

impl Family for Narrow {
    fn split(&self, transform: &Transform, layouts: Layouts) -> Vec<Vec<u32>> {
        split::cheapest(self, transform, layouts)
    }

    fn tables(&self, stream: &Stream, tables: &[Table]) -> Result<Tables> {
        tables::upload(stream, &self.twiddle_field, tables)
    }

    fn kernel(&self, transform: &Transform, pass: &Pass, layouts: Layouts) -> PassKernel {
        source::kernel(self, transform, pass, layouts)
    }
}
