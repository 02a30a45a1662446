//! The options that every command takes, and the device that they choose.

use std::fmt::Display;
use std::io::{self, Write};

use clap::Args;
use papilio::devices::{self, Choice};
use papilio::{Device, ErrorKind, Job, Pool, Stream};

use crate::progress::Progress;
use crate::{Failure, Result};

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct GlobalOptions {
    /// auto, cpu, cuda[:N] or opencl[:N] [default: $PAPILIO_DEVICE, or else auto]
    #[arg(long, global = true, value_name = "D")]
    device: Option<String>,
    /// The most device memory to use, such as 64MiB
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_bytes)]
    pub memory_limit: Option<usize>,
    /// Tell standard error the device, the plan and the peak of device memory
    #[arg(short, long, global = true)]
    verbose: bool,
}

impl GlobalOptions {
    pub fn choose_device(&self) -> Result<Choice> {
        devices::choose(self.device.as_deref()).map_err(|error| match (&self.device, error.kind()) {
            (Some(_), ErrorKind::InvalidArgument) => Failure::usage(format!("--device: {error}")),
            _ => error.into(),
        })
    }
}

/// An open device, and the means to tell the user about the work on it.
pub struct Session {
    pub device: Device,
    pub stream: Stream,
    pub progress: Progress,
    verbose: bool,
}

impl Session {
    pub fn start(options: &GlobalOptions) -> Result<Self> {
        let Choice { device, reason, .. } = options.choose_device()?;
        device.set_memory_limit(options.memory_limit);
        let session =
            Self { stream: device.stream()?, device, progress: Progress::default(), verbose: options.verbose };
        session.note(format_args!("device: {}\nchosen: {reason}", session.device));
        Ok(session)
    }

    pub fn pool(&self) -> Result<Pool> {
        Ok(Pool::new([self.device.clone()])?)
    }

    /// Streams a job through the device, within the memory limit and behind a progress bar.
    pub fn run<'a>(&'a self, label: &'a str, mut job: Job<'a>) -> Result {
        const STEPS: usize = 1000;
        self.progress.step(label);
        // A command that fails has no more use for its input.
        job.without_undo().on_progress(move |done| self.progress.bar(label, (done * STEPS as f64) as usize, STEPS));
        let report = self.pool()?.run(job);
        self.progress.clear();
        report.result()?;
        report.plans().iter().for_each(|plan| self.note(format_args!("plan: {plan}")));
        self.note_peak_memory();
        Ok(())
    }

    /// Tells standard error.
    pub fn tell(&self, line: impl Display) {
        self.progress.clear();
        // A note that cannot be shown is no reason to stop the work.
        let _ = writeln!(io::stderr(), "{line}");
    }

    /// The same, under `--verbose`.
    pub fn note(&self, line: impl Display) {
        if self.verbose {
            self.tell(line);
        }
    }

    pub fn note_peak_memory(&self) {
        self.note(format_args!("peak device memory: {} bytes", self.device.memory().peak));
    }
}

pub fn parse_bytes(text: &str) -> std::result::Result<usize, &'static str> {
    const EXPECTED: &str = "expected a size such as 4096, 64MiB or 1.5GB";
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let mut unit = unit.trim_start().chars();
    let power = match unit.next() {
        None | Some('b') if unit.as_str().is_empty() => 0,
        prefix => 1 + prefix.and_then(|prefix| "kmgt".find(prefix)).ok_or(EXPECTED)?,
    };
    let base: f64 = match unit.as_str() {
        "" | "i" | "ib" => 1024.0,
        "b" => 1000.0,
        _ => return Err(EXPECTED),
    };
    Ok((number.parse::<f64>().map_err(|_| EXPECTED)? * base.powi(power as i32)) as usize)
}

#[test]
fn sizes_take_binary_and_decimal_units() {
    for (text, bytes) in [("17", 17), ("17B", 17), ("64MiB", 64 << 20), ("2 k", 2048), ("1.5GB", 1_500_000_000)] {
        assert_eq!(parse_bytes(text), Ok(bytes), "{text}");
    }
    for text in ["", "MiB", "-1", "1e9", "1.2.3", "4bb", "64 mebibytes"] {
        assert!(parse_bytes(text).is_err(), "{text}");
    }
}
