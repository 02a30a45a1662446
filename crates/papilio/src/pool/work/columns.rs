//! A pass that transforms the columns of some matrices, a few columns to a piece.

use std::ops::Range;
use std::sync::OnceLock;

use papilio_hal::{Buffer, Layout, RawBatch, Result};
use papilio_ntt::{Plan, Transform};

use super::twiddles::Twiddle;
use super::{Cut, reversal};
use crate::pool::array::{Array, Section};
use crate::pool::lane::Lane;
use crate::pool::plans::{Cached, Key};
use crate::pool::room::{Demand, Space};
use crate::pool::task::{Pass, Sections};

/// The cores copy narrower strips of a matrix at a fraction of their speed.
const LEAST_STRIP_BYTES: usize = 1024;

/// Element `i` of matrix `m`, counted in `layout`, is element `m * spacing + i * step` of the array.
#[derive(Clone)]
pub struct Side {
    pub array: Array,
    pub layout: Layout,
    pub spacing: usize,
    pub step: usize,
}

impl Side {
    fn section(&self, matrix: usize, columns: Range<usize>, (length, width): (usize, usize)) -> Section<'_> {
        let (first, run, runs, pitch) = match self.layout {
            Layout::ColumnMajor => (columns.start * length, length, columns.len(), length),
            Layout::RowMajor => (columns.start, columns.len(), length, width),
        };
        let (array, step) = (&self.array, self.step);
        Section { array, offset: matrix * self.spacing + first * step, run, runs, pitch: pitch * step, step }.merged()
    }
}

/// One transform of a piece.
struct Link {
    transform: Transform,
    layouts: [Layout; 2],
    in_place: bool,
    description: OnceLock<String>,
}

impl Link {
    /// A transform that keeps its order is faster out of place, unless memory `is_tight`.
    fn new(transform: &Transform, layouts: [Layout; 2], is_tight: bool) -> Self {
        let can_be_in_place = transform.log_blowup == 0 && layouts[0] == layouts[1];
        let in_place = can_be_in_place && (is_tight || transform.input_order != transform.output_order);
        Self { transform: transform.clone(), layouts, in_place, description: OnceLock::new() }
    }

    /// A guess; where it is too low, the task is planned again in smaller pieces. Tables hold every
    /// twiddle of a short transform, and of a long one a few times n^(2/3).
    fn table_bytes(&self) -> usize {
        let log_length = self.transform.log_length;
        let log_entries = log_length.min((2 * log_length).div_ceil(3).max(11) + 1) + 2;
        self.transform.field.width() << log_entries.max(8)
    }

    fn run(&self, lane: &Lane<'_>, input: Buffer<u8>, count: usize) -> Result<Buffer<u8>> {
        let Self { transform, layouts, in_place, description } = self;
        let len = count << transform.log_length;
        // SAFETY: the transform writes every element.
        let output = if *in_place { input.clone() } else { unsafe { lane.allocate(input.format(), len)? } };
        let from = RawBatch::dense(input.raw(), layouts[0], count)?;
        let to = RawBatch::dense(output.raw(), layouts[1], count)?;
        let key = Key::Transform { transform: Box::new(transform.clone()), layouts: *layouts, in_place: *in_place };
        lane.with_plan(
            &key,
            |device| Plan::unprepared(device, transform.clone()),
            |plan, stream| {
                plan.run(stream, from, to)?;
                description.get_or_init(|| plan.to_string());
                Ok(())
            },
        )?;
        Ok(output)
    }
}

impl Cached for Plan {
    fn table_bytes(&self) -> usize {
        Plan::table_bytes(self)
    }
}

pub struct Columns {
    chain: Vec<Link>,
    twiddle: Option<Twiddle>,
    /// The input and the output.
    sides: [Side; 2],
    /// Of a column, on each side.
    lengths: [usize; 2],
    matrices: usize,
    columns: Cut,
    need: Space,
    /// Whether the host then bit-reverses each output matrix, as one column.
    reverses: bool,
}

impl Columns {
    /// Applies `transforms` in turn, then any twiddle, to each of `width` columns of each matrix.
    /// The matrices together must be exactly the arrays.
    pub fn plan(
        transforms: &[Transform],
        twiddle: Option<Twiddle>,
        sides: [Side; 2],
        (matrices, width): (usize, usize),
        rooms: &[Space],
    ) -> Result<Self> {
        let (layouts, each) = ([sides[0].layout, sides[1].layout], sides[0].array.element_bytes());
        let lengths = [1 << transforms[0].log_input_length(), 1 << transforms[transforms.len() - 1].log_length];
        assert!((0..2).all(|side| matrices * width * lengths[side] == sides[side].array.len));
        let wanted = if layouts.contains(&Layout::RowMajor) { LEAST_STRIP_BYTES.div_ceil(each) } else { 1 };
        let arrange = |is_tight: bool| -> Result<_> {
            let chain: Vec<_> = transforms.iter().map(|transform| Link::new(transform, layouts, is_tight)).collect();
            let outputs = chain.iter().filter(|link| !link.in_place).map(|link| each << link.transform.log_length);
            let buffers: Vec<_> = outputs.chain([each * lengths[0]]).collect();
            let tables = chain.iter().map(Link::table_bytes).chain(twiddle.iter().map(Twiddle::table_bytes));
            let demand = Demand::new(&buffers, tables.sum());
            let columns = Cut { total: width, each: demand.units(rooms, width, wanted)? };
            Ok((chain, columns, demand.of(columns.each)))
        };
        let (chain, columns, need) = arrange(false).or_else(|_| arrange(true))?;
        Ok(Self { chain, twiddle, sides, lengths, matrices, columns, need, reverses: false })
    }

    pub fn then_reversing(self, reverses: bool) -> Self {
        Self { reverses, ..self }
    }

    fn locate(&self, piece: usize) -> (usize, Range<usize>) {
        (piece / self.columns.pieces(), self.columns.range(piece % self.columns.pieces()))
    }
}

// SAFETY: the columns of the matrices divide both arrays among the pieces. Where the arrays are the
// same, so are the layouts.
unsafe impl Pass for Columns {
    fn pieces(&self) -> usize {
        self.matrices * self.columns.pieces()
    }

    fn need(&self) -> Space {
        self.need
    }

    fn sections(&self, piece: usize) -> Sections<'_> {
        let (matrix, columns) = self.locate(piece);
        let [input, output] = [0, 1]
            .map(|side| self.sides[side].section(matrix, columns.clone(), (self.lengths[side], self.columns.total)));
        Sections { inputs: vec![input], output }
    }

    fn compute(&self, lane: &Lane<'_>, piece: usize, mut inputs: Vec<Buffer<u8>>) -> Result<Buffer<u8>> {
        let (_, columns) = self.locate(piece);
        let output = self.chain.iter().try_fold(inputs.remove(0), |data, link| link.run(lane, data, columns.len()))?;
        if let Some(twiddle) = &self.twiddle {
            twiddle.run(lane, &output, self.sides[1].layout, columns)?;
        }
        Ok(output)
    }

    fn finish(&self) -> Result<()> {
        let Side { array, spacing, step, .. } = &self.sides[1];
        for matrix in (0..self.matrices).filter(|_| self.reverses) {
            // SAFETY: the matrix lies inside the output, which no piece is using any more.
            unsafe { reversal::reverse(array, matrix * spacing, *step, (array.len / self.matrices).ilog2()) };
        }
        Ok(())
    }

    fn describe(&self) -> String {
        let links = self.chain.iter().map(|link| link.description.get().map_or("nothing", String::as_str));
        let twiddles = self.twiddle.as_ref().map(|_| "four-step twiddles");
        let reversal = self.reverses.then_some("a bit reversal on the host");
        links.chain(twiddles).chain(reversal).collect::<Vec<_>>().join("; then ")
    }
}
