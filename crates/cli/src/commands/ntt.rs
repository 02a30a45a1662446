//! `papilio ntt`

use std::path::PathBuf;

use clap::Args;
use papilio::{Direction, Job, Ntt};

use super::shape::Shape;
use crate::Result;
use crate::session::{GlobalOptions, Session};
use crate::values::{ValueOptions, scalar};

#[derive(Args)]
pub struct Options {
    /// The input file, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Turn evaluations into coefficients, the factor 1/n included
    #[arg(long)]
    inverse: bool,
    /// Evaluate on the coset of the roots of unity times C [default: 1]
    #[arg(long, value_name = "C", allow_hyphen_values = true)]
    shift: Option<String>,
    /// The forward root, of order n, in either direction [default: the field's]
    #[arg(long, value_name = "W", allow_hyphen_values = true)]
    omega: Option<String>,
    #[command(flatten)]
    values: ValueOptions,
    #[command(flatten)]
    shape: Shape,
}

impl Options {
    pub fn run(&self, global: &GlobalOptions) -> Result {
        let field = self.values.field()?;
        let shift = scalar(&field, "--shift", self.shift.as_deref())?;
        let root = scalar(&field, "--omega", self.omega.as_deref())?;
        let session = Session::start(global)?;
        let mut values = self.values.read(&session, &field, &self.input)?;

        let mut builder = Ntt::builder(&field, self.shape.log_length(&field, &values)?)
            .direction(if self.inverse { Direction::Inverse } else { Direction::Forward })
            .layout(self.shape.layout())
            .input_order(self.shape.input_order())
            .output_order(self.shape.output_order());
        if let Some(shift) = shift {
            builder = builder.shift(shift);
        }
        if let Some(root) = root {
            builder = builder.root(root);
        }

        let mut job = Job::new();
        job.ntt(&builder, &mut values)?;
        session.run("transforming", job)?;
        self.values.write(&session, &field, &values)
    }
}
