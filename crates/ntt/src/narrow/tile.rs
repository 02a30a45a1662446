//! Which thread holds which value of a tile at each step, and where it lies in local memory.
//!
//! A value's place in a tile is a number whose *bits* are its slot (bits 0 to `stages - 1`) and its
//! lane (the rest). A step shares those bits out between the register index and the thread index.

use crate::tiled::recipe::Pass;

/// log2 of the threads that run in lockstep, and of the 4-byte banks of local memory.
const WARP_BITS: usize = 5;

type Bit = u32;

#[derive(Clone, Copy, Debug)]
pub(super) struct TileSize {
    pub stages: u32,
    pub lane_bits: u32,
    pub register_bits: u32,
}

/// How a tile lies in a pass's input or output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    /// The lane bits that are closer together in memory than any slots.
    pub low_lanes: u32,
    pub reversed: bool,
    /// How many of the closest bits must be thread bits for an access to fill its transactions.
    pub run_bits: u32,
}

#[derive(Debug)]
pub(super) struct Step {
    /// The round that it does, unless it only loads or stores.
    pub round: Option<usize>,
    /// The tile bit behind each bit of the register index, lowest first.
    pub registers: Vec<Bit>,
    /// The tile bit behind each bit of the thread index, lowest first.
    pub threads: Vec<Bit>,
}

impl TileSize {
    pub fn bits(&self) -> u32 {
        self.stages + self.lane_bits
    }

    pub fn threads(&self) -> usize {
        1 << (self.bits() - self.register_bits)
    }
}

impl Placement {
    /// The tile's bits, from the closest together in memory to the farthest apart.
    fn order(&self, size: TileSize) -> Vec<Bit> {
        let split = size.stages + self.low_lanes.min(size.lane_bits);
        let slots = (0..size.stages).map(|bit| if self.reversed { size.stages - 1 - bit } else { bit });
        (size.stages..split).chain(slots).chain(split..size.bits()).collect()
    }

    fn is_coalesced(&self, size: TileSize, step: &Step) -> bool {
        // With too few lanes for a whole run, no arrangement makes a longer one than they do.
        let run_bits = if self.low_lanes > size.lane_bits { self.run_bits.min(size.lane_bits) } else { self.run_bits };
        let run_bits = (run_bits as usize).min(step.threads.len());
        self.order(size)[..run_bits] == step.threads[..run_bits]
    }
}

impl Step {
    /// A step whose registers start with `digit`, and whose threads follow `order`. It stays close to
    /// `neighbour`, so that the exchange between the two may need no more than a warp.
    fn new(size: TileSize, order: &[Bit], round: Option<usize>, digit: Vec<Bit>, neighbour: Option<&Step>) -> Step {
        let mut threads: Vec<Bit> = order.iter().copied().filter(|bit| !digit.contains(bit)).collect();
        let spare = size.register_bits as usize - digit.len();
        let mut candidates = threads[WARP_BITS.min(threads.len() - spare)..].to_vec();
        // Slots come before lanes, because another lane costs another address calculation.
        candidates.sort_by_key(|bit| (neighbour.is_none_or(|step| !step.warps().contains(bit)), *bit < size.stages));
        let extra = &candidates[candidates.len() - spare..];
        threads.retain(|bit| !extra.contains(bit));
        let warp = WARP_BITS.min(threads.len());
        threads[warp..].sort_unstable();
        Step { round, registers: [&digit, extra].concat(), threads }
    }

    /// Brings bits of different colours, or of none yet, to the lowest `bank_bits` of the thread index.
    fn avoid_clashes(&mut self, colours: &[Option<u32>], bank_bits: usize) {
        for place in 0..bank_bits {
            let (chosen, rest) = self.threads.split_at_mut(place);
            let colour = |bit: &Bit| colours[*bit as usize];
            let fits = |bit: &Bit| colour(bit).is_none() || chosen.iter().all(|other| colour(other) != colour(bit));
            let found = rest.iter().position(fits).unwrap_or(0);
            rest[..=found].rotate_right(1);
        }
        let warp = WARP_BITS.min(self.threads.len());
        self.threads[warp..].sort_unstable();
    }

    /// The tile bits that choose the warp.
    pub fn warps(&self) -> &[Bit] {
        &self.threads[WARP_BITS.min(self.threads.len())..]
    }
}

pub(super) fn steps(pass: &Pass, size: TileSize, input: Placement, output: Placement) -> Vec<Step> {
    let (input_order, output_order) = (input.order(size), output.order(size));
    let mut steps: Vec<Step> = Vec::new();
    let mut left = size.stages;
    for (number, round) in pass.rounds.iter().enumerate() {
        left -= round.radix_bits;
        let digit = (left..left + round.radix_bits).map(|bit| if pass.mirrored { size.stages - 1 - bit } else { bit });
        let order = if number + 1 < pass.rounds.len() { &input_order } else { &output_order };
        steps.push(Step::new(size, order, Some(number), digit.collect(), steps.last()));
    }
    if steps.first().is_some_and(|first| !input.is_coalesced(size, first)) {
        steps.insert(0, Step::new(size, &input_order, None, Vec::new(), steps.first()));
    }
    if steps.last().is_some_and(|last| !output.is_coalesced(size, last)) {
        steps.push(Step::new(size, &output_order, None, Vec::new(), steps.last()));
    }
    steps
}

/// What each tile bit adds to a value's cell in local memory. May reorder the threads of the steps
/// that do not touch global memory.
///
/// Threads that access local memory together differ in their lowest bits. If the weights of those
/// bits are odd multiples of 1, 2, 4 and so on, each of a different one, no two share a bank. So
/// bits get *colours* that differ within every step, and weights are padded up to their colour.
pub(super) fn cell_weights(steps: &mut [Step], size: TileSize, word_bytes: usize, local_bytes: usize) -> Vec<u32> {
    let bank_bits = (WARP_BITS - (word_bytes / 4).ilog2() as usize).min(steps[0].threads.len());
    let mut colours: Vec<Option<u32>> = vec![None; size.bits() as usize];
    let last = steps.len() - 1;
    for index in [0, last].into_iter().chain(1..last) {
        if index != 0 && index != last {
            steps[index].avoid_clashes(&colours, bank_bits);
        }
        let together = &steps[index].threads[..bank_bits];
        for &bit in together {
            let is_free = |colour: &u32| together.iter().all(|&other| colours[other as usize] != Some(*colour));
            colours[bit as usize] = colours[bit as usize].or_else(|| (0..bank_bits as u32).find(is_free));
        }
    }
    // The first step's bits need no padding, and padding costs least on the heaviest bits.
    let mut by_weight: Vec<Bit> = (0..size.bits()).collect();
    by_weight.sort_by_key(|bit| (!steps[0].threads[..bank_bits].contains(bit), colours[*bit as usize]));
    let mut weights = vec![0; by_weight.len()];
    let mut cells: u32 = 1;
    for bit in by_weight {
        let padded = |colour: u32| (cells + (1 << colour)).next_multiple_of(2 << colour) - (1 << colour);
        weights[bit as usize] = colours[bit as usize].map_or(cells, padded);
        cells += weights[bit as usize];
    }
    if cells as usize * word_bytes <= local_bytes { weights } else { (0..size.bits()).map(|bit| 1 << bit).collect() }
}
