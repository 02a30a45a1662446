//! Plans transforms and extensions: whole columns if one fits a device, and else two passes.
//!
//! For those (the four-step method), write the input index as `j = j1 * n2 + j2` and the output
//! index as `k = k1 + N1 * k2`, where `N1 * n2` is the output's length. Then
//! `w^(j k) = (w^n2)^(j1 k1) * w^(j2 k1) * (w^N1)^(j2 k2)`. The first pass transforms over `j1` for
//! each `j2`, with any blowup, and multiplies by the middle factor. The second transforms over `j2`
//! for each `k1`, in place on the output.
//!
//! Neither transposes anything on the host. In natural order a short transform's elements lie a row
//! apart, and in bit-reversed order side by side, so an order is just a layout of the pieces.

use papilio_field::Scalar;
use papilio_hal::{Layout, Result, bail};
use papilio_ntt::{Order, Transform};

use super::columns::{Columns, Side};
use super::twiddles::Twiddle;
use crate::pool::array::Array;
use crate::pool::room::Space;
use crate::pool::scratch::TakeScratch;
use crate::pool::task::{Pass, Task, Work};

pub struct Transforms {
    interpolation: Option<Transform>,
    transform: Transform,
    layout: Layout,
    count: usize,
}

impl Transforms {
    pub fn new(interpolation: Option<Transform>, transform: Transform, layout: Layout, len: usize) -> Result<Self> {
        let length = 1usize << transform.log_input_length();
        if !len.is_multiple_of(length) {
            bail!(InvalidLength, "{len} elements are no whole number of columns of {length}");
        }
        let count = len / length;
        // With room to add a few such sizes up.
        if (count.max(1) * 16 * transform.field.element_bytes()).checked_mul(1 << transform.log_length).is_none() {
            bail!(OutOfMemory, "{count} columns of 2^{} elements fit in no memory", transform.log_length);
        }
        Ok(Self { interpolation, transform, layout: if count > 1 { layout } else { Layout::ColumnMajor }, count })
    }

    pub fn output_len(&self) -> usize {
        self.count << self.transform.log_length
    }

    /// Each column of the batch as a matrix of its own.
    fn matrices(&self, array: &Array, layout: Layout) -> Side {
        let (spacing, step) = match self.layout {
            Layout::ColumnMajor => (array.len / self.count, 1),
            Layout::RowMajor => (1, self.count),
        };
        Side { array: array.clone(), layout, spacing, step }
    }

    fn whole_columns(&self, chain: &[Transform], [input, output]: [&Array; 2], rooms: &[Space]) -> Result<Columns> {
        let side = |array: &Array| Side { array: array.clone(), layout: self.layout, spacing: 0, step: 1 };
        Columns::plan(chain, None, [side(input), side(output)], (1, self.count), rooms)
    }

    fn four_step(&self, transform: &Transform, [input, output]: [&Array; 2], rooms: &[Space]) -> Result<[Columns; 2]> {
        // In place, a piece must write where it read, which flips the order. The host flips it back.
        let reverses = input.is(output) && transform.input_order == transform.output_order;
        let output_order = if reverses { transform.output_order.flipped() } else { transform.output_order };
        let log_first = (transform.log_length / 2).max(transform.log_blowup);
        let log_second = transform.log_length - log_first;
        let power = |base, log_exponent| transform.square_repeatedly(base, log_exponent);
        let first = Transform {
            log_length: log_first,
            root: power(&transform.root, log_second),
            input_shift: power(&transform.input_shift, log_second),
            scale: Scalar::one(),
            output_order,
            ..transform.clone()
        };
        let second = Transform {
            log_length: log_second,
            log_blowup: 0,
            root: power(&transform.root, log_first),
            output_shift: power(&transform.output_shift, log_first),
            output_order,
            ..transform.clone()
        };
        let layout = |order| if order == Order::Natural { Layout::RowMajor } else { Layout::ColumnMajor };
        let twiddle = Twiddle::new(transform, &first);
        let sides = [
            self.matrices(input, layout(transform.input_order)),
            self.matrices(output, layout(output_order.flipped())),
        ];
        let first = Columns::plan(&[first], Some(twiddle), sides, (self.count, 1 << log_second), rooms)?;
        let side = self.matrices(output, layout(output_order));
        let second = Columns::plan(&[second], None, [side.clone(), side], (self.count, 1 << log_first), rooms)?;
        Ok([first, second.then_reversing(reverses)])
    }
}

impl Work for Transforms {
    fn passes(&self, task: &Task, rooms: &[Space], scratch: TakeScratch<'_>) -> Result<Vec<Box<dyn Pass>>> {
        let (input, output) = (&task.inputs[0], &task.output);
        let chain: Vec<_> = self.interpolation.iter().chain([&self.transform]).cloned().collect();
        if let Ok(pass) = self.whole_columns(&chain, [input, output], rooms) {
            return Ok(vec![Box::new(pass)]);
        }
        let mut passes = Vec::new();
        let mut add = |transform: &Transform, arrays: [&Array; 2]| -> Result<()> {
            match self.whole_columns(std::slice::from_ref(transform), arrays, rooms) {
                Ok(pass) => passes.push(pass),
                Err(_) => passes.extend(self.four_step(transform, arrays, rooms)?),
            }
            Ok(())
        };
        match &self.interpolation {
            None => add(&self.transform, [input, output])?,
            Some(interpolation) => {
                let coefficients = input.scratch_like(scratch)?;
                add(interpolation, [input, &coefficients])?;
                add(&self.transform, [&coefficients, output])?;
            }
        }
        Ok(passes.into_iter().map(|pass| Box::new(pass) as _).collect())
    }
}
