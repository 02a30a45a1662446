//! `papilio msm`

use std::path::PathBuf;

use clap::Args;

use crate::points::{PointOptions, blaming};
use crate::session::{GlobalOptions, Session};
use crate::table::Table;
use crate::values::Encoding;
use crate::{Result, input};

#[derive(Args)]
#[command(mut_arg("curve", |curve| curve.required(true)))]
pub struct Options {
    /// The file of the points, one a line as x y, or - for standard input
    #[arg(value_name = "POINTS")]
    points_path: PathBuf,
    /// The file of the scalars, one for each point, or - for standard input
    #[arg(value_name = "SCALARS")]
    scalars_path: PathBuf,
    #[command(flatten)]
    points: PointOptions,
    #[command(flatten)]
    encoding: Encoding,
}

impl Options {
    pub fn run(&self, global: &GlobalOptions) -> Result {
        let Self { points_path, scalars_path, points, encoding } = self;
        let files = points.points(encoding)?.expect("the curve is required");
        input::expect_one_standard(&[points_path, scalars_path])?;
        let (session, curve, field) = (Session::start(global)?, &files.curve, files.scalars()?);
        let points = files.read(&session, points_path)?;
        let fits = |table: Table| table.is_vector().then_some(()).ok_or(format!("{table} is no vector of scalars"));
        let scalars = encoding.read(&session, &field, scalars_path, fits)?;

        session.progress.step("summing");
        let sum = session.pool()?.msm(curve, &points, &field, &scalars).map_err(blaming(points_path))?;
        session.note_peak_memory();
        files.write(&session, &curve.elements(&[sum])?)
    }
}
