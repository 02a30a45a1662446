//! Times us and each peer on one case, with the same clock.

use std::time::{Duration, Instant};

use papilio::Stream;

use crate::Result;
use crate::arena::Arena;
use crate::case::{Case, Work};
use crate::ours::{Entry, export_points, export_tree};

pub const OURS: &str = "Papilio";
/// How many of a peer's forms go on from the short trial to the full measurement.
const FINALISTS: usize = 2;

pub trait Peer: Send {
    fn name(&self) -> &'static str;
    /// The stream on which its forms queue their work.
    fn stream(&self) -> &Stream;
    /// The ways in which it can do the case, if any. They replace those of any earlier case.
    fn forms<'a>(&'a self, case: &'a Case, arena: &'a Arena) -> Result<Vec<Form<'a>>>;
}

pub struct Form<'a> {
    pub name: String,
    /// Untimed. After it, and until another form is set up, `queue` may be called.
    pub set_up: Box<dyn Fn() -> Result + 'a>,
    pub queue: Box<dyn Fn() -> Result + 'a>,
}

/// One library's time on one case.
pub struct Timing {
    pub case: String,
    pub library: String,
    pub milliseconds: f64,
    pub form: String,
}

/// Our time, then that of each peer that can do the case and whose output is ours. A form that
/// fails or disagrees is added to `problems`.
pub fn race(
    case: &Case,
    arena: &Arena,
    ours: &Entry,
    peers: &[Box<dyn Peer>],
    problems: &mut Vec<String>,
) -> Result<Vec<Timing>> {
    let timing = |library: &str, milliseconds, form: &str| Timing {
        case: case.name.clone(),
        library: library.into(),
        milliseconds,
        form: form.into(),
    };
    let expected = match case.work {
        Work::Merkle { hash } => arena.digest_of(case, false, || export_tree(case, hash, arena))?,
        Work::Msm => export_points(case, arena).and_then(|()| arena.digest_of(case, false, ours))?,
        _ => arena.digest_of(case, case.is_row_major, ours)?,
    };
    // We have one form, and as many tries at it as a peer has finalists.
    let tries = (0..FINALISTS).map(|_| median(&arena.stream, ours, FULL)).collect::<Result<Vec<_>>>()?;
    let mut timings = vec![timing(OURS, tries.into_iter().fold(f64::INFINITY, f64::min), "")];

    for peer in peers {
        let (stream, forms) = (peer.stream(), peer.forms(case, arena)?);
        let mut failures = Vec::new();
        let mut attempt = |form: &Form, effort, is_checked| {
            let once = || (form.queue)().and_then(|()| Ok(stream.synchronize()?));
            let time = (form.set_up)().and_then(|()| {
                if is_checked && arena.digest_of(case, false, once)? != expected {
                    return Err("its output is not ours".into());
                }
                median(stream, &form.queue, effort)
            });
            time.map_err(|error| failures.push(format!("{} ({}): {error}", peer.name(), form.name))).ok()
        };
        let mut tried: Vec<_> = forms.iter().filter_map(|form| Some((attempt(form, TRIAL, false)?, form))).collect();
        tried.sort_by(|a, b| a.0.total_cmp(&b.0));
        let finalists = tried.iter().filter_map(|&(_, form)| Some((attempt(form, FULL, true)?, form))).take(FINALISTS);
        let best = finalists.min_by(|a, b| a.0.total_cmp(&b.0));
        timings.extend(best.map(|(milliseconds, form)| timing(peer.name(), milliseconds, &form.name)));
        if let Some(first) = failures.first() {
            problems.push(format!("{}: {} of {} forms failed, first {first}", case.name, failures.len(), forms.len()));
        }
    }
    if timings.len() == 1 {
        return Err("no peer has confirmed our output".into());
    }
    Ok(timings)
}

struct Effort {
    /// Short work is repeated for about this long: first to warm up, then to be measured.
    span: Duration,
    fewest_runs: usize,
    /// Slow work gets fewer runs, so as to stay within this.
    limit: Duration,
}

/// The host's clock measures work of this length well enough in one run.
const LONG_RUN: Duration = Duration::from_millis(500);

const TRIAL: Effort = Effort { span: Duration::from_micros(500), fewest_runs: 3, limit: Duration::from_millis(50) };
const FULL: Effort = Effort { span: Duration::from_millis(20), fewest_runs: 21, limit: Duration::from_millis(2500) };

/// The median, in milliseconds, between events that separate runs queued back to back, as in
/// `papilio bench`. Launch costs count where they are longer than the work.
fn median(stream: &Stream, queue: &dyn Fn() -> Result, effort: Effort) -> Result<f64> {
    let (started, mut warm_runs) = (Instant::now(), 0);
    while warm_runs == 0 || started.elapsed() < effort.span {
        queue()?;
        stream.synchronize()?;
        warm_runs += 1;
    }
    let each = started.elapsed() / warm_runs as u32;
    if each > LONG_RUN {
        return Ok(each.as_secs_f64() * 1e3);
    }
    queue()?;
    let mut marks = vec![stream.record()?];
    for _ in 0..warm_runs.clamp(effort.fewest_runs, 201).min(effort.limit.div_duration_f64(each).ceil() as usize) {
        queue()?;
        marks.push(stream.record()?);
    }
    stream.synchronize()?;
    let times = marks.windows(2).map(|pair| pair[1].elapsed_since(&pair[0]));
    let mut times = times.collect::<papilio::Result<Vec<_>>>()?;
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e3)
}
