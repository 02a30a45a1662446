//! The kernel family for Goldilocks and for primes below 2^31: large radices in registers.

mod goldilocks;
mod small_prime;
mod source;
mod split;
mod tables;
#[cfg(test)]
mod tests;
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
const MAX_RESIDENT_GROUPS: usize = 4;

pub(crate) struct Narrow {
    prime: Prime,
    /// The base field, in the form of the twiddles.
    twiddle_field: FieldSpec,
    log_degree: u32,
    syntax: Syntax,
    is_gpu: bool,
    prefetch_hints: bool,
    max_group_size: usize,
    local_bytes: usize,
}

/// A pass's tile, and how it lies in memory.
#[derive(Clone, Copy)]
struct Shape {
    size: TileSize,
    input: Placement,
    output: Placement,
    padded_columns: Option<u32>,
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
    /// log2 of the best size for a tile. A pass may take four times that to save another pass.
    tile_bits: u32,
    /// The threads that should share a compute unit's registers.
    resident_threads: usize,
    /// What a round's products and exchange cost, and a stage's butterflies, as parts of a copy.
    round_cost: f64,
    stage_cost: f64,
}

const GOLDILOCKS: Tuning =
    Tuning { register_bits: 4, tile_bits: 12, resident_threads: 768, round_cost: 0.15, stage_cost: 0.052 };
const SMALL_PRIME: Tuning =
    Tuning { register_bits: 5, tile_bits: 13, resident_threads: 1024, round_cost: 0.12, stage_cost: 0.06 };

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
            prefetch_hints: capabilities.inline_ptx && capabilities.prefetch_hints,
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

    /// The tile for a pass of `stages` stages, whose rounds need not be known yet.
    fn shape(&self, pass: &Pass, stages: u32, layouts: Layouts) -> Shape {
        // A few columns count as index bits once they are padded to a power of two. The padding
        // idles threads, so it is only for passes whose runs are no longer than a row.
        let is_contiguous = pass.input.low_bits.min(pass.output.low_bits) < self.run_bits();
        let padded_columns = layouts.few_columns.filter(|count| count.is_power_of_two() || is_contiguous);
        let padded_columns = padded_columns.map(u32::next_power_of_two);
        let place = |side: Side, layout: Layout| {
            let column_bits = match layout {
                Layout::ColumnMajor => 0,
                Layout::RowMajor => padded_columns.map_or(u32::BITS, u32::ilog2),
            };
            let low_lanes = self.log_degree + column_bits + side.low_bits;
            Placement { low_lanes, reversed: side.reversed, run_bits: self.run_bits() }
        };
        let (input, output) = (place(pass.input, layouts.input), place(pass.output, layouts.output));
        let wanted_lanes = input.low_lanes.max(output.low_lanes).min(self.run_bits());
        let bits = (stages + wanted_lanes).max(self.tuning().tile_bits).min(self.max_tile_bits());
        let size = TileSize { stages, lane_bits: bits - stages, register_bits: self.register_bits() };
        Shape { size, input, output, padded_columns }
    }

    /// The bytes that a tile has side by side in memory.
    fn run_bytes(&self, size: TileSize, placement: Placement) -> usize {
        self.word_bytes() << if placement.low_lanes > size.lane_bits { size.lane_bits } else { size.bits() }
    }

    fn resident_groups(&self, size: TileSize) -> usize {
        self.tuning().resident_threads.div_ceil(size.threads()).min(MAX_RESIDENT_GROUPS)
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
