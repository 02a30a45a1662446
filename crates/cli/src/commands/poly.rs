//! `papilio poly`

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use papilio::{Job, PolyMul, Wrap};

use super::shape::Shape;
use crate::session::{GlobalOptions, Session};
use crate::values::ValueOptions;
use crate::{Result, input};

#[derive(Args)]
#[command(arg_required_else_help = false)]
pub struct Options {
    #[command(subcommand)]
    operation: Operation,
}

#[derive(Subcommand)]
enum Operation {
    /// The product of two polynomials, or of each column of A with the same column of B
    Mul(Mul),
}

#[derive(Clone, Copy, ValueEnum)]
enum WrapName {
    /// Modulo x^n - 1
    Cyclic,
    /// Modulo x^n + 1
    Negacyclic,
}

#[derive(Args)]
struct Mul {
    /// Coefficients, lowest first; - is standard input
    a: PathBuf,
    /// The other polynomial
    b: PathBuf,
    /// Reduce the product of two polynomials of length n [default: the whole product]
    #[arg(long, value_enum)]
    wrap: Option<WrapName>,
    #[command(flatten)]
    values: ValueOptions,
    #[command(flatten)]
    shape: Shape,
}

impl Options {
    pub fn run(&self, global: &GlobalOptions) -> Result {
        let Operation::Mul(Mul { a, b, wrap, values, shape }) = &self.operation;
        let field = values.primes()?;
        let shape = shape.with(&field);
        input::expect_one_standard(&[a, b])?;
        let session = Session::start(global)?;
        let read = |path: &Path| -> Result<_> {
            let raw = values.read_columns(&session, &field, path, shape)?;
            let length = shape.length(raw.len() / field.element_bytes()).map_err(|cause| input::refuse(path, cause))?;
            Ok((raw, length))
        };
        let ((a, a_length), (b, b_length)) = (read(a)?, read(b)?);

        let product = PolyMul::builder(&field, a_length, b_length).layout(shape.layout()).wrap(match wrap {
            None => Wrap::None,
            Some(WrapName::Cyclic) => Wrap::Cyclic,
            Some(WrapName::Negacyclic) => Wrap::Negacyclic,
        });
        let (mut output, mut job) = (Vec::new(), Job::new());
        job.poly_mul_into(&product, &a, &b, &mut output)?;
        input::expect_room(a.len() + b.len(), a.len() + b.len())?;
        session.run("multiplying", job)?;
        values.write(&session, &field, &output)
    }
}
