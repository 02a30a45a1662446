//! Poseidon2 on the host, with a row in each SIMD lane.

use papilio_field::host::{Lanes, Level, MAX_VECTOR_BYTES, OnLanes, Visitor, dispatch_twice};
use papilio_field::{Form, Ring, Scalar};

use super::formula::Layers;
use super::{MAX_WIDTH, Padding, Poseidon2, Poseidon2Hash};
use crate::host::{Ends, HostHash, Part, Rows, Strand};

impl Poseidon2Hash {
    pub fn on_host(&self) -> Box<dyn HostHash> {
        dispatch_twice(self.leaves.field(), Level::best(), self)
    }
}

impl Visitor for &Poseidon2Hash {
    type Output = Box<dyn HostHash>;

    fn visit<F: Lanes>(self, lanes: F) -> Box<dyn HostHash> {
        let (field, ring) = (self.leaves.field(), OnLanes::new(lanes, self.leaves.field()));
        let prepared = |permutation: &Poseidon2| Prepared {
            layers: Layers::new(permutation, &ring, permutation.0.partial_rounds),
            constants: permutation.constants().iter().map(|constant| ring.literal(constant)).collect(),
            width: permutation.width(),
        };
        // The lanes hold x as `x * 2^radix_bits`, whichever form the matrices have.
        let power = |bits: usize| field.pow(&2.into(), bits as u64);
        let stored = power(if field.form() == Form::Montgomery { 8 * field.width() } else { 0 });
        let inward = field.mul(&power(lanes.radix_bits()), &field.inverse(&stored));
        let conversions =
            (!inward.is_one()).then(|| [field.inverse(&inward), inward].map(|factor| ring.factor(&factor)));
        let (leaves, nodes, zero) = (prepared(&self.leaves), prepared(&self.nodes), ring.literal(&Scalar::zero()));
        Box::new(OnHost { lanes, ring, leaves, nodes, zero, conversions, hash: self.clone() })
    }
}

struct OnHost<F: Lanes> {
    lanes: F,
    ring: OnLanes<F>,
    leaves: Prepared<F>,
    nodes: Prepared<F>,
    zero: F::Vector,
    /// The factors out of the lanes' form and into it, if it is not that of the matrices.
    conversions: Option<[<OnLanes<F> as Ring>::Factor; 2]>,
    hash: Poseidon2Hash,
}

struct Prepared<F: Lanes> {
    layers: Layers<<OnLanes<F> as Ring>::Factor>,
    constants: Vec<F::Vector>,
    width: usize,
}

/// How many adjacent words of each row are transposed at once.
const BLOCK: usize = 8;

type State<F> = [<F as Lanes>::Vector; MAX_WIDTH];

/// The unsafe methods ask that the strands have `count` rows.
impl<F: Lanes> OnHost<F> {
    /// The one copy of the formula for this arithmetic.
    #[inline(never)]
    fn run(&self, permutation: &Prepared<F>, state: &mut State<F>) {
        self.lanes.enter(
            #[inline(always)]
            || permutation.layers.permute(&self.ring, &mut state[..permutation.width], &permutation.constants),
        );
    }

    /// The next strand of a run: a block of words if it has one and all lanes have a row, or else one element.
    #[inline(always)]
    fn next_strand(&self, run: &mut Strand, count: usize) -> Option<Strand> {
        let width = self.lanes.width();
        let has_block = F::IS_WORD && count == F::LANES && run.bytes() >= BLOCK * width;
        run.split_off(if has_block { BLOCK * width } else { width })
    }

    /// Shows `take` each column of a set of rows in turn.
    #[inline(always)]
    unsafe fn load(&self, rows: &Rows<'_>, (row, count): (usize, usize), mut take: impl FnMut(F::Vector)) {
        let (f, width) = (self.lanes, self.lanes.width());
        let (mut bytes, mut block) = ([[0; MAX_VECTOR_BYTES]; BLOCK], [self.zero; BLOCK]);
        let bytes = bytes.as_mut_ptr().cast::<u8>();
        for mut run in rows.runs(row) {
            while let Some(strand) = self.next_strand(&mut run, count) {
                let is_block = F::IS_WORD && strand.bytes() > width;
                // SAFETY: the caller's promise, and `bytes` has room for a block.
                unsafe {
                    let from = strand.adjacent().filter(|_| count == F::LANES).unwrap_or_else(|| {
                        strand.gather(count, bytes, strand.bytes());
                        bytes
                    });
                    block[0] = f.load(from);
                    for (index, vector) in block.iter_mut().enumerate().skip(1).filter(|_| is_block) {
                        *vector = f.load(from.add(index * F::LANES * width));
                    }
                }
                for _ in (0..BLOCK.ilog2()).filter(|_| is_block) {
                    let before = block;
                    for pair in 0..BLOCK / 2 {
                        [block[pair], block[pair + BLOCK / 2]] = f.unzip(before[2 * pair], before[2 * pair + 1]);
                    }
                }
                for values in &block[..if is_block { BLOCK } else { 1 }] {
                    take(match &self.conversions {
                        Some([_, inward]) => self.ring.scale(values, inward),
                        None => *values,
                    });
                }
            }
        }
    }

    /// Fills the first lanes of a state.
    #[inline(never)]
    unsafe fn load_state(&self, rows: &Rows<'_>, set: (usize, usize), state: &mut State<F>) {
        let mut lanes = state.iter_mut();
        self.lanes.enter(
            #[inline(always)]
            // SAFETY: the caller's promise.
            || unsafe {
                self.load(
                    rows,
                    set,
                    #[inline(always)]
                    |values| {
                        if let Some(lane) = lanes.next() {
                            *lane = values
                        }
                    },
                )
            },
        );
    }

    /// Writes as many lanes of a state as a row has room for.
    #[inline(never)]
    unsafe fn store(&self, state: &State<F>, rows: &Rows<'_>, (row, count): (usize, usize)) {
        let (f, width) = (self.lanes, self.lanes.width());
        let (mut bytes, mut block, mut lanes) = ([[0; MAX_VECTOR_BYTES]; BLOCK], [self.zero; BLOCK], state.iter());
        let bytes = bytes.as_mut_ptr().cast::<u8>();
        f.enter(
            #[inline(always)]
            || {
                for mut run in rows.runs(row) {
                    while let Some(strand) = self.next_strand(&mut run, count) {
                        let length = if F::IS_WORD && strand.bytes() > width { BLOCK } else { 1 };
                        for (vector, values) in block[..length].iter_mut().zip(&mut lanes) {
                            *vector = match &self.conversions {
                                Some([outward, _]) => self.ring.scale(values, outward),
                                None => *values,
                            };
                        }
                        for _ in 0..length.ilog2() {
                            let before = block;
                            for pair in 0..BLOCK / 2 {
                                [block[2 * pair], block[2 * pair + 1]] = f.zip(before[pair], before[pair + BLOCK / 2]);
                            }
                        }
                        // SAFETY: the caller's promise, and `bytes` has room for a block.
                        unsafe {
                            for (index, &vector) in block[..length].iter().enumerate() {
                                f.store(vector, bytes.add(index * F::LANES * width));
                            }
                            strand.scatter(count, bytes);
                        }
                    }
                }
            },
        );
    }

    /// Permutes each of `from`, filled up with zeros, and keeps as much as `to` has room for.
    unsafe fn map(&self, permutation: &Prepared<F>, from: &Rows<'_>, to: &Rows<'_>) {
        let mut state = [self.zero; MAX_WIDTH];
        for set in from.sets(F::LANES) {
            state[..permutation.width].fill(self.zero);
            // SAFETY: the caller's promise, for both matrices.
            unsafe {
                self.load_state(from, set, &mut state);
                self.run(permutation, &mut state);
                self.store(&state, to, set);
            }
        }
    }
}

impl<F: Lanes> HostHash for OnHost<F> {
    unsafe fn hash_rows(&self, rows: &Rows<'_>, Ends { begin, states, digests }: Ends<'_>) {
        let Poseidon2Hash { rate, padding, digest, .. } = self.hash;
        let parts = digests.map(|digests| [(digests.as_mut_ptr(), Part::dense(digest))]);
        self.lanes.enter(
            #[inline(always)]
            || {
                let mut state = [self.zero; MAX_WIDTH];
                for (row, count) in rows.sets(F::LANES) {
                    let mut position = begin % rate;
                    state[..self.leaves.width].fill(self.zero);
                    // SAFETY: the caller's promise.
                    unsafe {
                        if begin > 0 {
                            self.load_state(&states, (row, count), &mut state);
                        }
                        self.load(
                            rows,
                            (row, count),
                            #[inline(always)]
                            |values| {
                                state[position] = values;
                                position += 1;
                                if position == rate {
                                    self.run(&self.leaves, &mut state);
                                    position = 0;
                                }
                            },
                        );
                        let Some(parts) = &parts else {
                            self.store(&state, &states, (row, count));
                            continue;
                        };
                        if position > 0 {
                            if padding == Padding::Zeros {
                                state[position..rate].fill(self.zero);
                            }
                            self.run(&self.leaves, &mut state);
                        }
                        self.store(
                            &state,
                            &Rows { parts, width: rows.width, range: 0..0 },
                            (row - rows.range.start, count),
                        );
                    }
                }
            },
        );
    }

    unsafe fn permute(&self, states: &Rows<'_>) {
        // SAFETY: the caller's promise.
        unsafe { self.map(&self.leaves, states, states) }
    }

    fn compress(&self, children: &[u8], digests: &mut [u8]) {
        let width = self.lanes.width();
        let count = digests.len() / (self.hash.digest * width);
        let from = [(children.as_ptr().cast_mut(), Part::dense(children.len() / count.max(1) / width))];
        let to = [(digests.as_mut_ptr(), Part::dense(self.hash.digest))];
        // SAFETY: both have that many rows, and the children are only read.
        unsafe {
            self.map(
                &self.nodes,
                &Rows { parts: &from, width, range: 0..count },
                &Rows { parts: &to, width, range: 0..count },
            )
        }
    }
}
