//! `papilio bench`

mod bitslice;
mod curve;
mod groth16;
mod host;
mod merkle;
mod poly;
mod sparse;
mod timing;
mod transform;
mod vec;

use std::time::Duration;

use clap::Args;
use papilio::Stream;
use papilio_conformance::{self as conformance, Outcome};
use serde_json::{Value, json};

use crate::output::print_line;
use crate::session::{GlobalOptions, Session, parse_bytes};
use crate::{Failure, Result};

/// The kinds of case, in the order in which their standard cases run.
const FAMILIES: &[Family] = &[
    transform::NTT,
    transform::LDE,
    poly::POLY,
    vec::VEC,
    sparse::SPARSE,
    merkle::MERKLE,
    curve::MSM,
    curve::FIXED_BASE,
    groth16::GROTH16,
    bitslice::BITSLICE,
    host::HOST,
];

/// The cases whose names begin alike.
struct Family {
    /// How a name is made up. Its first part is the family's name.
    grammar: &'static str,
    standard: &'static [&'static str],
    /// Reads the parts of a name after the first. `None` means that they do not fit the grammar.
    parse: fn(&[&str]) -> Option<Result<Job>>,
}

/// Sets a case up, verifies its output and times it.
type Job = Box<dyn FnOnce(&Session) -> Result<Measurement>>;

struct Measurement {
    median: Duration,
    verdict: Outcome,
}

impl Measurement {
    /// Times what `queue` puts on the stream, given the verdict on its output.
    fn take(stream: &Stream, verdict: Outcome, queue: &dyn Fn() -> papilio::Result<()>) -> Result<Self> {
        Ok(Self { median: timing::median(stream, queue)?, verdict })
    }
}

#[derive(Args)]
#[command(after_help = format!("Cases:\n  {}", grammars().join("\n  ")))]
pub struct Options {
    /// A case, or the start of standard ones such as ntt/ [default: all standard cases]
    #[arg(value_name = "CASE")]
    cases: Vec<String>,
    /// Print one JSON object a case
    #[arg(long)]
    json: bool,
    /// Plan as for a GPU that gives a thread block only this much shared memory, such as 64KiB
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    shared_memory: Option<usize>,
}

impl Options {
    pub fn run(&self, global: &GlobalOptions) -> Result {
        let jobs = self.jobs()?;
        let mut session = Session::start(global)?;
        session.device = session.device.with_limits(usize::MAX, self.shared_memory.unwrap_or(usize::MAX));
        session.stream = session.device.stream()?;
        let width = jobs.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        if !self.json {
            print_line(session.device.name())?;
        }

        let total = jobs.len();
        let mut problems = Vec::new();
        for (done, (name, job)) in jobs.into_iter().enumerate() {
            session.progress.bar(name, done, total);
            let result = job(&session);
            session.progress.clear();
            match &result {
                Ok(measured) if self.json => print_line(to_json(name, &session, measured))?,
                Ok(measured) => print_line(format_args!("{name:width$} {}", to_text(measured)))?,
                Err(_) if self.json => {}
                Err(failure) => print_line(format_args!("{name:width$} not run: {failure}"))?,
            }
            if let Err(cause) = result.and_then(|measured| measured.verdict.map_err(Failure::new)) {
                problems.push(format!("{name}: {cause}"));
            }
            // What one case leaves in the pool must not crowd out the next.
            session.device.trim();
        }
        session.note_peak_memory();
        if problems.is_empty() { Ok(()) } else { Err(Failure::new(problems.join("; "))) }
    }

    /// Reads every name before the first case runs.
    fn jobs(&self) -> Result<Vec<(&str, Job)>> {
        let standard = || FAMILIES.iter().flat_map(|family| family.standard).copied();
        let mut names: Vec<&str> = Vec::new();
        for wanted in &self.cases {
            let before = names.len();
            // One whole name may be the start of another.
            if parse(wanted).is_err() {
                names.extend(standard().filter(|name| name.starts_with(wanted)));
            }
            if names.len() == before {
                names.push(wanted);
            }
        }
        if names.is_empty() {
            names.extend(standard());
        }
        names.into_iter().map(|name| Ok((name, parse(name)?))).collect()
    }
}

fn grammars() -> Vec<&'static str> {
    FAMILIES.iter().map(|family| family.grammar).collect()
}

fn parse(name: &str) -> Result<Job> {
    let parts: Vec<&str> = name.split('/').collect();
    let refuse = |cause: String| Failure::usage(format!("cannot run the case {name:?}: {cause}"));
    let family = (FAMILIES.iter().find(|family| family.grammar.split('/').next() == Some(parts[0])))
        .ok_or_else(|| refuse(format!("expected {}", grammars().join(" or "))))?;
    let job = (family.parse)(&parts[1..]).ok_or_else(|| refuse(format!("expected {}", family.grammar)))?;
    job.map_err(|failure| refuse(failure.to_string()))
}

/// The K of `2^K`.
pub fn parse_power(text: &str) -> Option<u32> {
    text.strip_prefix("2^")?.parse().ok().filter(|&log| log < usize::BITS)
}

/// The K and the C of `2^KxC`, where C is not zero.
fn parse_size(text: &str) -> Option<(u32, usize)> {
    let (power, count) = text.split_once('x')?;
    Some((parse_power(power)?, count.parse().ok().filter(|&count| count > 0)?))
}

fn milliseconds(measured: &Measurement) -> f64 {
    measured.median.as_nanos() as f64 / 1e6
}

fn to_json(name: &str, session: &Session, measured: &Measurement) -> Value {
    json!({
        "case": name,
        "device": session.device.name(),
        "median_ms": milliseconds(measured),
        "verified": measured.verdict.is_ok(),
    })
}

fn to_text(measured: &Measurement) -> String {
    let verdict = match measured.verdict {
        Ok(()) => "verified",
        Err(conformance::Failure::Skipped(_)) => "NOT VERIFIED",
        Err(_) => "WRONG",
    };
    format!("{:11.4} ms  {verdict}", milliseconds(measured))
}
