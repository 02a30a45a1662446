//! Runs a case of any size on random data and checks it by its fingerprints.

use papilio::{Basis, Buffer, Device, Result, Stream};

use super::case::{Case, Operation, Placement, Plan};
use super::fingerprint::Probe;
use crate::data::{self, Rng};
use crate::{Context, Explain, Outcome, ensure};

/// Checks one case. An extension must be from coefficients.
pub(super) fn check(context: &mut Context, case: &Case) -> Outcome {
    let Context { device, stream, rng, .. } = context;
    let prepared = Prepared::on(device, stream, case).explain(|| case.to_string())?;
    prepared.verify(stream, rng).explain(|| case.to_string())
}

/// A plan with dense buffers, ready to run any number of times.
pub struct Prepared {
    case: Case,
    /// The library's plan.
    pub plan: Plan,
    input: Buffer<u8>,
    output: Option<Buffer<u8>>,
}

impl Prepared {
    /// Builds the plan and allocates the buffers.
    pub fn new(stream: &Stream, case: &Case) -> Result<Self> {
        Self::on(stream.device(), stream, case)
    }

    /// `device` is the stream's, but may report smaller limits.
    pub(super) fn on(device: &Device, stream: &Stream, case: &Case) -> Result<Self> {
        let plan = case.plan(device)?;
        let allocate =
            |log_length| stream.zeroed(&case.field, case.count.saturating_mul(2_usize.saturating_pow(log_length)));
        let input = allocate(case.log_n)?;
        let is_in_place = case.placement == Placement::InPlace;
        let output = if is_in_place { None } else { Some(allocate(case.log_points())?) };
        Ok(Self { case: case.clone(), plan, input, output })
    }

    /// Queues the transform of whatever the input holds.
    pub fn run(&self, stream: &Stream) -> Result<()> {
        let output = self.output.as_ref().map(|output| self.case.dense_batch_in(self.case.output_layout(), output));
        self.plan.run(stream, self.case.dense_batch(&self.input)?, output.transpose()?)
    }

    /// Fills the input with random elements, runs the transform and checks all of its output.
    pub fn verify(&self, stream: &Stream, rng: &mut Rng) -> Outcome {
        let case = &self.case;
        let probe = Probe::new(case, rng)?;
        let (from, to) = match case.operation {
            Operation::Inverse => (Basis::Evaluations, Basis::Coefficients),
            _ => (Basis::Coefficients, Basis::Evaluations),
        };

        let mut before = probe.side(from, case.layout, case.input_order);
        data::write_in_pieces(stream, self.input.view(), before.granule(), |piece| {
            rng.fill_elements(&case.field, piece);
            before.absorb(piece)
        })?;
        self.run(stream)?;
        let mut after = probe.side(to, case.output_layout(), case.output_order);
        let output = self.output.as_ref().unwrap_or(&self.input);
        data::read_in_pieces(stream, output.view(), after.granule(), |piece| after.absorb(piece))?;
        ensure!(before.finish() == after.finish(), "the output is not the transform of the input");
        Ok(())
    }
}
