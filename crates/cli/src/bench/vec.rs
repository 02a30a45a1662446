//! The `vec/` cases. They are out of place, and in the form that provers keep: Montgomery's, except
//! for Goldilocks.

use papilio::fields;
use papilio_conformance::data::Rng;
use papilio_conformance::vec::{Work, Workload};

use super::{Family, Job, Measurement, parse_power};
use crate::{Failure, Result};

pub const VEC: Family = Family {
    grammar: "vec/FIELD/2^K/OPERATION|fused|copy|bit-reverse",
    standard: &[
        "vec/bn254/2^24/mul",
        "vec/bn254/2^24/add-scaled",
        "vec/bn254/2^24/prefix-product",
        "vec/bn254/2^24/inverse",
        "vec/bn254/2^24/evaluate",
        "vec/goldilocks/2^26/fused",
        "vec/goldilocks/2^26/copy",
    ],
    parse,
};

fn parse(parts: &[&str]) -> Option<Result<Job>> {
    let &[field, size, work] = parts else { return None };
    Some(job(field, 1 << parse_power(size)?, work))
}

fn job(field: &str, length: usize, name: &str) -> Result<Job> {
    let (field, work) = (fields::by_name(field)?, Work::named(name)?);
    let field = if field.is_goldilocks() { field } else { field.montgomery() };
    let plan = format!("plan: {name} over {length} elements of {}", field.name());
    Ok(Box::new(move |session| {
        let stream = &session.stream;
        session.note(&plan);
        let workload = Workload::new(stream, &field, length, work, &mut Rng::new(0)).map_err(Failure::new)?;
        Measurement::take(stream, workload.verify(stream), &|| workload.run(stream))
    }))
}
