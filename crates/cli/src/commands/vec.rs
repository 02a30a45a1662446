//! `papilio vec`

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use papilio::Job;
use papilio::vec::Operation;

use crate::session::{GlobalOptions, Session};
use crate::table::Table;
use crate::values::{ValueOptions, scalar};
use crate::{Failure, Result, input};

#[derive(Args)]
pub struct Options {
    /// What to compute
    #[arg(value_parser = operation_names().try_map(|name| name.parse::<Operation>()))]
    operation: Operation,
    /// The input file, or - for standard input
    #[arg(value_name = "IN")]
    first: PathBuf,
    /// The second input of add, sub, mul, add-scaled, sub-scaled and dot
    #[arg(value_name = "IN2")]
    second: Option<PathBuf>,
    /// The scalar, ratio or point; an extension element is its coefficients, such as 1,2
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    scalar: Option<String>,
    #[command(flatten)]
    values: ValueOptions,
}

fn operation_names() -> PossibleValuesParser {
    PossibleValuesParser::new(Operation::ALL.iter().map(|operation| operation.name()))
}

impl Options {
    pub fn run(&self, global: &GlobalOptions) -> Result {
        let (operation, field) = (self.operation, self.values.field()?);
        let paths: Vec<&Path> = [Some(&*self.first), self.second.as_deref()].into_iter().flatten().collect();
        let scalar = scalar(&field, "--scalar", self.scalar.as_deref())?;
        if scalar.is_some() != operation.takes_scalar() {
            let verb = if scalar.is_some() { "takes no" } else { "needs" };
            return Err(Failure::usage(format!("{operation} {verb} --scalar")));
        }
        operation.check_arguments(paths.len(), scalar.is_some()).map_err(Failure::usage)?;
        input::expect_one_standard(&paths)?;

        let session = Session::start(global)?;
        let is_vector = |table: Table| match table.is_vector() {
            true => Ok(()),
            false => Err(format!(
                "{table} is no vector: give a flat list or array, or one value a line with no thousands separators"
            )),
        };
        let mut inputs = vec![self.values.read(&session, &field, paths[0], is_vector)?];
        let (bytes, each) = (inputs[0].len(), field.element_bytes());
        // A second input must be as long as the first.
        input::expect_room(paths.len() * bytes, operation.output_length(bytes / each) * each)?;
        for path in &paths[1..] {
            inputs.push(self.values.read(&session, &field, path, is_vector)?);
        }
        let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
        let (mut output, mut job) = (Vec::new(), Job::new());
        job.vec_into(&field, operation, &inputs, scalar.as_ref(), &mut output)?;
        session.run("computing", job)?;
        self.values.write(&session, &field, &output)
    }
}
