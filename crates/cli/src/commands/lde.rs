//! `papilio lde`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use papilio::{Basis, Job, Lde, Scalar};

use super::shape::Shape;
use crate::Result;
use crate::session::{GlobalOptions, Session};
use crate::values::{ValueOptions, scalar};

#[derive(Clone, Copy, ValueEnum)]
enum BasisName {
    Coefficients,
    Evaluations,
}

#[derive(Args)]
pub struct Options {
    /// The input file, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// How many times as long the output is: a power of two
    #[arg(long, value_name = "B")]
    blowup: usize,
    /// What the input holds; evaluations are on the unshifted roots of unity
    #[arg(long, value_enum, value_name = "BASIS", default_value = "coefficients")]
    from: BasisName,
    /// Evaluate on the coset of the roots of unity times C [default: 1]
    #[arg(long, value_name = "C", allow_hyphen_values = true)]
    shift: Option<String>,
    #[command(flatten)]
    values: ValueOptions,
    #[command(flatten)]
    shape: Shape,
}

impl Options {
    pub fn run(&self, global: &GlobalOptions) -> Result {
        let field = self.values.field()?;
        let shift = scalar(&field, "--shift", self.shift.as_deref())?;
        let session = Session::start(global)?;
        let input = self.values.read(&session, &field, &self.input)?;

        let lde = Lde::builder(&field, self.shape.log_length(&field, &input)?)
            .blowup(self.blowup)
            .input(match self.from {
                BasisName::Coefficients => Basis::Coefficients,
                BasisName::Evaluations => Basis::Evaluations,
            })
            .shift(shift.unwrap_or_else(Scalar::one))
            .layout(self.shape.layout())
            .input_order(self.shape.input_order())
            .output_order(self.shape.output_order())
            .layout(self.shape.layout());

        let (mut output, mut job) = (Vec::new(), Job::new());
        job.lde_into(&lde, &input, &mut output)?;
        session.run("extending", job)?;
        self.values.write(&session, &field, &output)
    }
}
