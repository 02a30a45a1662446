//! What `ntt` and `lde` have in common.

use std::path::PathBuf;

use clap::Args;
use papilio::{FieldSpec, Scalar};

use super::shape::Shape;
use crate::values::{ValueOptions, scalar};
use crate::{Failure, Result};

#[derive(Args)]
pub struct TransformOptions {
    /// The input file, or - for standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// Evaluate on the coset of the roots of unity times C [default: 1]
    #[arg(long, value_name = "C", allow_hyphen_values = true)]
    shift: Option<String>,
    #[command(flatten)]
    pub values: ValueOptions,
    #[command(flatten)]
    pub shape: Shape,
}

impl TransformOptions {
    pub fn shift(&self, field: &FieldSpec) -> Result<Scalar> {
        let shift = scalar(field, "--shift", self.shift.as_deref())?.unwrap_or_else(Scalar::one);
        if shift.is_zero() {
            return Err(Failure::usage("--shift: a coset's shift cannot be zero"));
        }
        Ok(shift)
    }
}
