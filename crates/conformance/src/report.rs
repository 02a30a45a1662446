//! The results of a run.

use std::fmt::{self, Display};
use std::time::Duration;

use crate::{Failure, Outcome};

/// The result of one check. It displays as one line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// The check's name.
    pub name: String,
    /// Whether it passed.
    pub outcome: Outcome,
    /// How long it ran, compilation included.
    pub time: Duration,
}

impl Display for Finished {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, outcome, time } = self;
        match outcome {
            Ok(()) => write!(formatter, "ok      {name} ({:.2} s)", time.as_secs_f64()),
            Err(Failure::Skipped(reason)) => write!(formatter, "skipped {name}: {reason}"),
            Err(Failure::Failed(reason)) => write!(formatter, "FAILED  {name}: {reason}"),
        }
    }
}

/// The results of a suite. It displays as its failures and a closing count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Each check, in the order in which they ended.
    pub checks: Vec<Finished>,
    /// How long the whole suite ran.
    pub time: Duration,
}

impl Report {
    /// How many checks passed.
    pub fn passed(&self) -> usize {
        self.checks.iter().filter(|check| check.outcome.is_ok()).count()
    }

    /// The checks that failed.
    pub fn failures(&self) -> impl Iterator<Item = &Finished> {
        (self.checks.iter()).filter(|check| matches!(check.outcome, Err(Failure::Failed(_))))
    }

    /// Whether some check passed and none failed.
    pub fn is_success(&self) -> bool {
        self.passed() > 0 && self.failures().next().is_none()
    }
}

impl Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for failure in self.failures() {
            writeln!(formatter, "{failure}")?;
        }
        let (passed, failed) = (self.passed(), self.failures().count());
        let skipped = self.checks.len() - passed - failed;
        write!(formatter, "{passed} passed, {failed} failed, {skipped} skipped")
    }
}
