//! The kernels for primes of several words: all but Goldilocks and those below 2^31.
//!
//! These transforms are bound by the integer multiplier, not by memory. So the aim is few
//! multiplications, through twiddles stored in a [`FactorForm`] and a fourth root of unity that is
//! compiled in, and small groups, so that some always compute while others wait.

mod butterfly;
mod tables;

use papilio_codegen::chain::Syntax;
use papilio_codegen::{FactorForm, Modulus, arithmetic, factor_form};
use papilio_field::{FieldSpec, Form};
use papilio_hal::{Capabilities, Device, KernelSource, Result, Stream};

use self::butterfly::Butterfly;
use crate::tiled::PASS_SOURCE;
use crate::tiled::arguments::MAX_ROUNDS;
use crate::tiled::family::{Family, Layouts, PassKernel, Tables};
use crate::tiled::recipe::Pass;
use crate::tiled::table::Table;
use crate::transform::Transform;

/// Longer primes get radix-2 rounds only, to fit in registers and compile quickly.
const MOST_TUNED_WORDS: usize = 8;

const GROUP_BITS: u32 = 7;
const WARP_BITS: u32 = 5;

/// This leaves a thread 128 registers: four values, a twiddle and a product.
const GROUPS_PER_UNIT: usize = 4;

pub(crate) fn family(field: &FieldSpec, device: &Device) -> Result<Box<dyn Family>> {
    Ok(Box::new(Wide::new(field, device.capabilities())))
}

struct Wide {
    /// In Montgomery form. The twiddles, and so the kernels, are the same for data in either form.
    field: FieldSpec,
    factors: FactorForm,
    radix_bits: u32,
    group_bits: u32,
    tile_bits: u32,
    compute_units: usize,
    pass_kernel: KernelSource,
    fill_kernel: KernelSource,
}

impl Wide {
    fn new(field: &FieldSpec, capabilities: &Capabilities) -> Wide {
        let field = field.with_form(Form::Montgomery);
        let modulus = Modulus::new(field.modulus(), field.width() / 4);
        let is_tuned = modulus.words() <= MOST_TUNED_WORDS;
        let factors = factor_form(&modulus);
        let fourth_root = field.root(2).ok().filter(|_| is_tuned).map(|root| {
            let negated = field.neg(&root);
            root.biguint().min(negated.biguint()).clone()
        });
        let radix_bits = if fourth_root.is_some() { 2 } else { 1 };

        let group_bits = capabilities.max_group_size.ilog2().min(GROUP_BITS);
        let fitting_bits = (capabilities.local_bytes / field.width()).checked_ilog2().unwrap_or(0);
        // A thread does two butterflies a round only where a unit has room for all its groups' tiles.
        let has_room = fitting_bits > GROUP_BITS + radix_bits + GROUPS_PER_UNIT.ilog2();
        let tile_bits = fitting_bits.min(GROUP_BITS + radix_bits + u32::from(has_room));

        let common = arithmetic(&field, capabilities) + &tables::layout_source(&factors);
        let text = [
            &common,
            &Butterfly::new(&modulus, &factors).source(Syntax::of(capabilities), fourth_root.as_ref()),
            &format!("#define TILE_LENGTH {}\n", 1 << tile_bits),
            PASS_SOURCE,
            include_str!("../../kernels/wide.h"),
        ];
        let pass_kernel = KernelSource::new("ntt_wide", text.concat())
            .group_size(1 << group_bits)
            .local_bytes((field.width() << tile_bits).min(capabilities.local_bytes))
            .min_groups(if is_tuned { GROUPS_PER_UNIT } else { 1 });
        let fill_kernel = tables::fill_source(&common, 1 << group_bits);
        let compute_units = capabilities.compute_units.max(1);
        Wide { field, factors, radix_bits, group_bits, tile_bits, compute_units, pass_kernel, fill_kernel }
    }
}

impl Family for Wide {
    fn split(&self, transform: &Transform, _: Layouts) -> Vec<Vec<u32>> {
        let (stages, radix_bits) = (transform.log_input_length(), self.radix_bits);
        if stages == 0 {
            return vec![vec![0]];
        }
        // Strided passes keep two lanes, to move 64 adjacent bytes. A single round needs no tile.
        let tile_stages = self.tile_bits.saturating_sub(1);
        let most_rounds = (tile_stages / radix_bits).clamp(1, MAX_ROUNDS as u32);
        let rounds = stages.div_ceil(radix_bits);
        let fits_one_tile = stages <= self.tile_bits && rounds <= MAX_ROUNDS as u32;
        // A tile of an odd number of stages has room for a radix-2 round beside its full ones.
        let odd_stage_is_free = stages % radix_bits == 1 && tile_stages % radix_bits == 1 && tile_stages > 1;
        let passes = if fits_one_tile { 1 } else { (rounds - u32::from(odd_stage_is_free)).div_ceil(most_rounds) };
        let rounds_of = |pass: u32| (rounds + passes - 1 - pass) / passes;
        let mut split: Vec<Vec<u32>> = (0..passes).map(|pass| vec![radix_bits; rounds_of(pass) as usize]).collect();
        // The first round has no twiddles, so it is wasted on the odd stage.
        if let Some(odd_round) = split[0].last_mut() {
            *odd_round -= rounds * radix_bits - stages;
        }
        split
    }

    fn tables(&self, stream: &Stream, tables: &[Table]) -> Result<Tables> {
        tables::build(stream, &self.field, &self.factors, &self.fill_kernel, tables)
    }

    fn kernel(&self, _: &Transform, pass: &Pass, _: Layouts) -> PassKernel {
        let lane_bits = self.tile_bits.saturating_sub(pass.stages()).min(self.group_bits);
        PassKernel { source: self.pass_kernel.clone(), lane_bits, padded_columns: None }
    }

    fn numbers_rows_by_position(&self) -> bool {
        true
    }

    fn lane_bits(&self, pass: &Pass, kernel_lane_bits: u32, instances: u64) -> u32 {
        let leaving_groups = |groups: usize| (instances >> groups.ilog2()).checked_ilog2().unwrap_or(0);
        let busying_threads = |thread_bits: u32| (thread_bits + self.radix_bits).saturating_sub(pass.stages());
        // A growing batch fills one warp on each unit, then one group, then all groups, then the tiles.
        let lane_bits = leaving_groups(self.compute_units).max(busying_threads(WARP_BITS));
        let lane_bits = lane_bits.min(busying_threads(self.group_bits));
        lane_bits.max(leaving_groups(self.compute_units * GROUPS_PER_UNIT)).min(kernel_lane_bits)
    }
}
