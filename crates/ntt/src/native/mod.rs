//! The transform on a processor's own cores.
//!
//! A column is transformed in a few passes ([`pass`]), each a set of short independent transforms
//! called lines. A thread copies a tile of lines into its cache ([`tile`]), with one line in each
//! SIMD lane, transforms them there ([`strip`] and [`butterflies`], or [`tree`]) and copies them back. Layouts and orders only
//! change the copies, and fields only the arithmetic. A short column of words may instead go whole ([`column`](mod@column)).

mod butterflies;
mod column;
mod pass;
mod prefetch;
mod reversal;
mod stages;
mod strip;
#[cfg(test)]
mod tests;
mod tile;
mod tree;

use std::sync::Arc;

use papilio_field::host::{Lanes, Level, Visitor, dispatch};
use papilio_hal::{Arg, Device, Kernel, KernelSource, NativeGroup, RawBatch, Result, Stream};

use crate::engine::{Engine, Run, Turn, Work};
use crate::options::{Direction, Order};
use crate::transform::Transform;
use pass::{Digit, MAX_DIGIT_BITS, MIN_GROUP_BYTES, Pass};
use reversal::Reversal;
use strip::Strips;
use tile::{Arithmetic, Tiler};
use tree::Tree;

/// The engine for a device that runs native bodies.
pub(crate) fn engine(device: &Device, transform: &Transform) -> Result<Box<dyn Engine>> {
    Ok(Box::new(Native::new(device, transform, Level::best())?))
}

struct Native {
    transform: Transform,
    level: Level,
    /// For each prime.
    tiles: Arc<[Box<dyn Tiles>]>,
    threads: usize,
    /// Shorter in tests, so that short columns take many passes.
    max_digit_bits: u32,
    pass_kernel: Kernel,
    reversal_kernel: Kernel,
}

/// The part of a pass that is compiled for each kind of arithmetic.
trait Tiles: Send + Sync {
    fn lanes(&self) -> usize;

    fn table_bytes(&self) -> usize;

    /// The direction of its tree, if it has one.
    fn tree(&self) -> Option<Direction>;

    /// Transforms the lines of one group.
    ///
    /// # Safety
    /// The pointers are the starts of the batches that `pass` was made for, and nothing else uses
    /// this group's lines meanwhile.
    unsafe fn run(&self, pass: &Pass, group: usize, from: *mut u8, to: *mut u8);

    /// The same for a pass that [goes by columns](Native::goes_by_columns).
    ///
    /// # Safety
    /// That of [`run`](Self::run).
    unsafe fn run_columns(&self, pass: &Pass, group: usize, from: *mut u8, to: *mut u8);
}

/// The transform of one prime, and whether its input may be above that.
struct MakeTiles<'a>(&'a Transform, bool);

impl Visitor for MakeTiles<'_> {
    type Output = Result<Box<dyn Tiles>>;

    fn visit<F: Lanes>(self, f: F) -> Self::Output {
        let (arithmetic, tree): (Box<dyn Arithmetic<F>>, _) = match tree::direction(self.0) {
            // The constant spares the compiler the trees of wide primes, which have none.
            Some(direction) if const { size_of::<F::Vector>() <= 8 * F::LANES } => {
                (Box::new(Tree::new(f, self.0, direction)?), Some(direction))
            }
            _ => (Box::new(Strips::new(f, self.0)?), None),
        };
        Ok(Box::new(Tiler { f, arithmetic, tree, reduces_by: self.0.field.modulus().to_u64().filter(|_| self.1) }))
    }
}

impl Native {
    fn new(device: &Device, transform: &Transform, level: Level) -> Result<Self> {
        let make = |prime: &Transform| dispatch(&prime.field, level, MakeTiles(prime, transform.field.is_rns()));
        let tiles: Arc<[_]> = transform.each_prime().iter().map(make).collect::<Result<_>>()?;
        let body_tiles = tiles.clone();
        let pass_body = move |group: &NativeGroup<'_>| {
            let (prime, pass, number, [from, to]) = group.value::<Pass>(0).locate_group(group.index() as usize);
            // SAFETY: `run` passes the batches of the pass, in which the share begins there. Groups share no line.
            unsafe {
                let (from, to) = (group.view::<u8>(1).0.add(from), group.view::<u8>(2).0.add(to));
                match pass.is_by_columns {
                    0 => body_tiles[prime].run(&pass, number, from, to),
                    _ => body_tiles[prime].run_columns(&pass, number, from, to),
                }
            }
        };
        let reversal_body = |group: &NativeGroup<'_>| {
            // SAFETY: `run` passes the batch of the reversal, and groups share no element.
            unsafe { group.value::<Reversal>(0).run(group.index() as usize, group.view(1).0) }
        };
        Ok(Self {
            transform: transform.clone(),
            level,
            tiles,
            threads: device.capabilities().compute_units.max(1),
            max_digit_bits: MAX_DIGIT_BITS,
            pass_kernel: device.compile(&KernelSource::native_only("ntt_pass", pass_body))?,
            reversal_kernel: device.compile(&KernelSource::native_only("bit_reverse", reversal_body))?,
        })
    }

    /// The most of any prime, which those of the others divide.
    fn lanes(&self) -> usize {
        self.tiles.iter().map(|tiles| tiles.lanes()).max().unwrap_or(1)
    }

    /// Whether columns are transformed whole, which takes a tree in its own orders, and leaves few threads idle.
    fn goes_by_columns(&self, batches: [RawBatch<'_>; 2]) -> bool {
        let Transform { log_length, log_blowup, input_order, output_order, ref field, .. } = self.transform;
        let direction = if input_order == Order::Natural { Direction::Forward } else { Direction::Inverse };
        (column::LEAST_LOG_LENGTH..=tree::MOST_LOG_LENGTH).contains(&log_length)
            && (log_blowup, field.degree()) == (0, 1)
            && input_order != output_order
            && batches.iter().all(|batch| batch.steps().0 == 1)
            && self.tiles.iter().all(|tiles| tiles.lanes() > 1 && tiles.tree() == Some(direction))
            && (2 * batches[0].count() >= self.threads || field.width() << log_length <= MIN_GROUP_BYTES)
    }

    /// The fewest digits that fit the cache, unless one digit would leave lanes or threads idle.
    fn digits(&self, columns: usize) -> Vec<Digit> {
        let Transform { log_length, log_blowup, ref field, .. } = self.transform;
        let bits = log_length - log_blowup;
        let whole_lines = (columns.div_ceil(self.tiles.len()) * field.degree()).saturating_mul(1 << log_blowup);
        let wanted_lines = match bits {
            ..5 => 1,
            5..9 => self.lanes(),
            _ => self.lanes() * self.threads.div_ceil(self.tiles.len()),
        };
        let least = if whole_lines < wanted_lines { 2 } else { 1 };
        Digit::split(log_blowup, bits, bits.div_ceil(self.max_digit_bits).max(least))
    }
}

impl Engine for Native {
    fn turn(&self, run: Run) -> Option<Turn> {
        let transform = &self.transform;
        if transform.log_blowup > 0 {
            None
        } else if transform.first_pass_turns(run.input) || self.digits(run.columns).len() == 1 {
            Some(Turn::FirstPass)
        } else {
            (transform.output_order == Order::BitReversed).then_some(Turn::LastPass)
        }
    }

    fn prepare(&self, _: Run) -> Result<()> {
        Ok(())
    }

    fn run(
        &self,
        stream: &Stream,
        Work { input, between, output, in_place, first_column, prologue }: Work<'_>,
    ) -> Result<()> {
        prologue()?;
        let Transform { mut input_order, output_order, .. } = self.transform;
        let is_by_columns = self.goes_by_columns([input, output]);
        let (digits, lanes) = match is_by_columns {
            true => (Digit::split(0, self.transform.log_length, 1), 1),
            false => (self.digits(output.count()), self.lanes()),
        };
        // Between equal orders the first pass moves each line to the place of others.
        if in_place && input_order == output_order && digits.len() > 1 {
            let reversal = Reversal::new(output);
            let args = [Arg::value(&reversal), Arg::write(output.view())];
            // SAFETY: the arguments are those that the body expects.
            unsafe { stream.launch(&self.reversal_kernel, reversal.groups() as u64, &args)? };
            input_order = input_order.flipped();
        }
        let mut source = (input, input_order);
        for digit in digits {
            let output = if digit.left == 0 { output } else { between };
            let mut pass = Pass::new(&self.transform, digit, source, output, lanes, self.threads);
            (pass.first_prime, pass.is_by_columns) = (first_column as u32, is_by_columns.into());
            let args = [Arg::value(&pass), Arg::read(source.0.view()), Arg::write(output.view())];
            // SAFETY: the arguments are those that the body expects. The batches are apart, or else
            // each line is written where it was read.
            unsafe { stream.launch(&self.pass_kernel, pass.groups() as u64, &args)? };
            source = (output, output_order.flipped());
        }
        Ok(())
    }

    fn table_bytes(&self) -> usize {
        self.tiles.iter().map(|tiles| tiles.table_bytes()).sum()
    }

    fn describe(&self) -> String {
        let lengths: Vec<_> = self.digits(1).iter().map(|digit| format!("2^{}", digit.bits)).collect();
        let (lengths, lanes) = (lengths.join(", "), self.lanes());
        let level = if lanes > 1 { self.level } else { Level::Portable };
        format!("native passes of {lengths} on {} threads, {level:?} with {lanes} lanes", self.threads)
    }
}
