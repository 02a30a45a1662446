//! Extensions by a very large blowup, in two steps.
//!
//! A tiled extension has twiddles for each coset, so with very many cosets its tables would be as
//! long as its output. Here a small extension and an inverse transform first pad the coefficients
//! with zeros, to a length from which the blowup is moderate.

use papilio_field::{Field, Scalar};
use papilio_hal::{AsFormat, Device, Layout, RawBatch, Result, Stream};

use crate::options::{Direction, Order};
use crate::plan::Plan;
use crate::transform::{Engine, Transform};

/// The largest blowup that is done in one step.
pub(crate) const MOST_LOG_BLOWUP: u32 = 8;

pub(crate) struct Staged {
    field: Field<u8>,
    /// The first extension, its interpolation, and the extension of that.
    plans: [Plan; 3],
}

impl Staged {
    pub fn new(device: &Device, transform: &Transform) -> Result<Staged> {
        let log_padded = transform.log_length - MOST_LOG_BLOWUP;
        let padded = |direction| Transform::new(&transform.field, log_padded, direction, None, &Scalar::one());
        let first = Transform {
            log_blowup: transform.log_blowup - MOST_LOG_BLOWUP,
            input_order: transform.input_order,
            output_order: Order::BitReversed,
            ..padded(Direction::Forward)?
        };
        let interpolation = Transform { input_order: Order::BitReversed, ..padded(Direction::Inverse)? };
        let last = Transform { log_blowup: MOST_LOG_BLOWUP, input_order: Order::Natural, ..transform.clone() };
        let plan = |transform: Transform| Plan::unprepared(device, transform);
        Ok(Staged { field: Field::new(&transform.field)?, plans: [plan(first)?, plan(interpolation)?, plan(last)?] })
    }
}

impl Engine for Staged {
    fn prepare(&self, layout: Layout) -> Result<()> {
        self.plans.iter().try_for_each(|plan| plan.prepare(layout))
    }

    fn run(&self, stream: &Stream, input: RawBatch<'_>, output: RawBatch<'_>, _: bool) -> Result<()> {
        let [first, interpolation, last] = &self.plans;
        let scratch = first.allocating(stream, self.field.format(), &input, |padded| {
            first.run(stream, input, padded.raw())?;
            interpolation.run(stream, padded.raw(), padded.raw())?;
            last.run(stream, padded.raw(), output)
        });
        scratch.map(drop)
    }

    fn table_bytes(&self) -> usize {
        self.plans.iter().map(Plan::table_bytes).sum()
    }

    fn describe(&self) -> String {
        self.plans.each_ref().map(Plan::to_string).join("; then ")
    }
}
