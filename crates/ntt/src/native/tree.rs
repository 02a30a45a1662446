//! The arithmetic of a pass from a table of every twiddle: the only way on the circle, and the fastest for short
//! columns modulo a word.
//!
//! The twiddles make a tree, in which block b of the stage that has 2^m blocks is *node* `2^m + b`. A forward
//! transform goes down the tree, and an inverse, with its rows backwards, goes up. A line has the subtree of one node.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use papilio_field::host::{Lanes, progression};
use papilio_field::{Form, Scalar, reverse_bits};
use papilio_hal::{Result, bail};

use super::column::Column;
use super::pass::{Digit, Line};
use super::prefetch::Prefetch;
use super::stages::Stages;
use super::tile::{Arithmetic, MAX_LANES};
use crate::circle;
use crate::options::Direction;
use crate::transform::Transform;

/// Longer tables leave the cache, and are slower than twiddles made on the spot.
pub(super) const MOST_LOG_LENGTH: u32 = 17;

/// The node of each lane's line.
type Nodes = [usize; MAX_LANES];

/// A strip's twiddles: the prepared parts of each node of its subtrees.
struct Twiddles<F: Lanes> {
    nodes: Nodes,
    bits: u32,
    parts: Vec<F::Vector>,
}

type Kept<F> = OnceLock<Box<Twiddles<F>>>;

pub(super) struct Tree<F: Lanes> {
    f: F,
    is_inverse: bool,
    degree: usize,
    /// The factor of each node. Node 0 is the scale, by which node 1 is multiplied too.
    factors: Vec<u8>,
    /// For each level, and each node of a first lane: strips that lie within a column, and so come again in the next.
    kept: Vec<OnceLock<Vec<Kept<F>>>>,
    kept_bytes: AtomicUsize,
    /// All the factors, for whole columns.
    prepared: OnceLock<Vec<F::Vector>>,
}

/// The direction in which `transform` goes through a tree, if it should.
pub(super) fn direction(transform: &Transform) -> Option<Direction> {
    let Transform { log_length, log_blowup, input_shift, output_shift, scale, .. } = transform;
    if log_length == log_blowup || transform.circle.is_some() {
        transform.circle.filter(|_| log_length > log_blowup)
    } else if *log_length > MOST_LOG_LENGTH || transform.word_prime().is_none() {
        None
    } else if output_shift.is_one() && scale.is_one() {
        Some(Direction::Forward)
    } else {
        (input_shift.is_one() && *log_blowup == 0).then_some(Direction::Inverse)
    }
}

impl<F: Lanes> Tree<F> {
    pub fn new(f: F, transform: &Transform, direction: Direction) -> Result<Self> {
        let (field, log_length) = (transform.field.base().with_form(Form::Plain), transform.log_length);
        let is_inverse = direction == Direction::Inverse;
        let mut factors = field.encode(&f.to_factor(&field, &transform.scale));
        if factors.try_reserve_exact(f.width() << log_length).is_err() {
            bail!(OutOfMemory, "out of host memory for a table of 2^{log_length} twiddles");
        }
        for level in 0..log_length {
            let unit = f.to_factor(&field, &if level == 0 { transform.scale.clone() } else { Scalar::one() });
            let twiddles = match field.circle() {
                Some(circle) => circle::level(circle, direction, level, level + 1 == log_length, &unit)?,
                None => {
                    let shift = if is_inverse { &transform.output_shift } else { &transform.input_shift };
                    let [first, ratio] =
                        [shift, &transform.root].map(|base| transform.square_repeatedly(base, log_length - 1 - level));
                    progression(&field, &field.mul(&unit, &first), &ratio, 1 << level)?
                }
            };
            for block in 0..1 << level {
                factors.extend_from_slice(&twiddles[reverse_bits(block, level) * f.width()..][..f.width()]);
            }
        }
        let kept = (0..log_length).map(|_| OnceLock::new()).collect();
        Ok(Self {
            f,
            is_inverse,
            degree: transform.field.degree(),
            factors,
            kept,
            kept_bytes: AtomicUsize::new(0),
            prepared: OnceLock::new(),
        })
    }

    #[inline(never)]
    fn gather(&self, nodes: Nodes, bits: u32) -> Twiddles<F> {
        let (f, vector_bytes) = (self.f, F::LANES * self.f.width());
        let mut bytes = vec![0; vector_bytes << bits];
        match f.width() {
            4 => interleave::<4>(&self.factors, &nodes[..F::LANES], &mut bytes),
            _ => interleave::<8>(&self.factors, &nodes[..F::LANES], &mut bytes),
        }
        Twiddles { nodes, bits, parts: self.prepare(&bytes) }
    }

    #[inline(never)]
    fn prepare(&self, bytes: &[u8]) -> Vec<F::Vector> {
        let (f, vector_bytes) = (self.f, F::LANES * self.f.width());
        let mut parts = Vec::with_capacity(F::PREPARED_PARTS * bytes.len() / vector_bytes);
        f.enter(
            #[inline(always)]
            || {
                for factors in bytes.chunks_exact(vector_bytes) {
                    // SAFETY: the chunk is one vector long.
                    parts.extend_from_slice(&f.prepare(unsafe { f.load(factors.as_ptr()) })[..F::PREPARED_PARTS]);
                }
            },
        );
        parts
    }

    /// Those that are kept take no more memory than a column's would.
    fn kept(&self, nodes: Nodes, level: u32, bits: u32) -> Option<&Twiddles<F>> {
        if level > 0 && nodes[..F::LANES].chunk_by(|a, b| a == b).any(|run| run.len() != self.degree) {
            return None;
        }
        let strips = self.kept[level as usize].get_or_init(|| (0..1 << level).map(|_| OnceLock::new()).collect());
        let kept = strips[nodes[0] - (1 << level)].get_or_init(|| {
            self.kept_bytes.fetch_add((size_of::<F::Vector>() * F::PREPARED_PARTS) << bits, Ordering::Relaxed);
            Box::new(self.gather(nodes, bits))
        });
        (kept.nodes == nodes && kept.bits == bits).then_some(kept)
    }
}

/// Writes a row for each node of a subtree, with a word for each of the `nodes` at its root. Row 0 has the scale.
fn interleave<const WIDTH: usize>(factors: &[u8], nodes: &[usize], rows: &mut [u8]) {
    let (factors, is_uniform) = (factors.as_chunks::<WIDTH>().0, nodes.iter().all(|&node| node == nodes[0]));
    let mut rows = rows.as_chunks_mut::<WIDTH>().0.chunks_exact_mut(nodes.len());
    rows.next().into_iter().for_each(|row| row.fill(factors[0]));
    for (number, row) in (1_usize..).zip(rows) {
        let depth = number.ilog2();
        let factor = |node: usize| factors[((node - 1) << depth) + number];
        if is_uniform {
            row.fill(factor(nodes[0]));
        } else {
            row.iter_mut().zip(nodes).for_each(|(word, &node)| *word = factor(node));
        }
    }
}

impl<F: Lanes> Arithmetic<F> for Tree<F> {
    fn bytes(&self) -> usize {
        let prepared = self.prepared.get().map_or(0, |parts| size_of_val(&parts[..]));
        self.factors.len() + self.kept_bytes.load(Ordering::Relaxed) + prepared
    }

    fn transform(&self, tile: &mut [F::Vector], pitch: usize, digit: Digit, lines: &[Line], next: &mut Prefetch) {
        let level = if self.is_inverse { digit.left } else { digit.done };
        let mut gathered: Option<Twiddles<F>> = None;
        for (strip, lines) in tile.chunks_exact_mut(pitch).zip(lines.chunks_exact(F::LANES)) {
            let mut nodes = [0; MAX_LANES];
            for (node, line) in nodes.iter_mut().zip(lines) {
                *node = (1 << level) + reverse_bits(if self.is_inverse { line.j } else { line.k }, level);
            }
            gathered.take_if(|last| last.nodes != nodes);
            let twiddles = match self.kept(nodes, level, digit.bits) {
                Some(kept) => kept,
                None => gathered.get_or_insert_with(|| self.gather(nodes, digit.bits)),
            };
            let (f, parts, strip) = (self.f, &twiddles.parts[..], &mut strip[..1 << digit.bits]);
            if self.is_inverse {
                let stages = Stages::<F, true, false> { f, parts };
                stages.run(strip, 1, digit.bits, next);
                if level == 0 {
                    stages.scale(strip);
                }
            } else {
                Stages::<F, false, false> { f, parts }.run(strip, 1, digit.bits, next);
            }
        }
    }

    unsafe fn transform_column(&self, column: Column, strip: &mut [F::Vector]) {
        // The constant spares the compiler the arithmetic that has no vectors.
        if const { F::LANES > 1 } {
            let parts = self.prepared.get_or_init(|| self.prepare(&self.factors));
            // SAFETY: the caller's promise.
            unsafe {
                match self.is_inverse {
                    true => column.transform::<F, true>(self.f, parts, strip),
                    false => column.transform::<F, false>(self.f, parts, strip),
                }
            }
        }
    }
}
