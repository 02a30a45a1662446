//! Times work by the device's own events.

use std::time::{Duration, Instant};

use papilio::{Result, Stream};

const FEWEST_RUNS: usize = 21;
const MOST_RUNS: usize = 201;
/// Short work is repeated for about this long: first to raise the clocks, then to be measured.
const SPAN: Duration = Duration::from_millis(20);

/// The median time of the work that `queue` puts on the stream, once warm.
pub fn median(stream: &Stream, queue: &dyn Fn() -> Result<()>) -> Result<Duration> {
    let started = Instant::now();
    let mut warm_runs = 0;
    while started.elapsed() < SPAN {
        queue()?;
        stream.synchronize()?;
        warm_runs += 1;
    }

    // The host stays ahead of the device, so an interval holds launch costs only where they are
    // longer than the work.
    queue()?;
    let mut marks = vec![stream.record()?];
    for _ in 0..warm_runs.clamp(FEWEST_RUNS, MOST_RUNS) {
        queue()?;
        marks.push(stream.record()?);
    }
    stream.synchronize()?;
    let times = marks.windows(2).map(|pair| pair[1].elapsed_since(&pair[0]));
    let mut times = times.collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[times.len() / 2])
}
