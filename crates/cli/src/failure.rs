//! How a command ends early: one line on standard error and an exit status.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::process::ExitCode;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// The input is wrong, or the work could not be done.
    Error(String),
    /// Whoever reads our output has seen enough.
    ClosedPipe,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::Error(message.to_string())
    }

    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn report(self) -> ExitCode {
        let status = match self {
            Self::ClosedPipe => return ExitCode::SUCCESS,
            Self::Error(_) => 1,
            Self::Usage(_) => 2,
        };
        // With standard error gone too, the status is all that can be said.
        let _ = writeln!(io::stderr(), "error: {self}");
        ExitCode::from(status)
    }
}

/// One line, even where a file's name or a compiler's log has several.
impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = match self {
            Self::Usage(message) | Self::Error(message) => message,
            Self::ClosedPipe => "the output was closed",
        };
        let lines = message.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
        formatter.write_str(&lines.collect::<Vec<_>>().join(" "))
    }
}

impl From<papilio::Error> for Failure {
    fn from(error: papilio::Error) -> Self {
        Self::new(error)
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        let text = error.to_string();
        let is_boilerplate = |part: &&str| part.starts_with("Usage:") || part.starts_with("For more");
        let parts = text.trim_start_matches("error: ").split("\n\n").map(str::trim);
        Self::Usage(parts.filter(|part| !is_boilerplate(part)).collect::<Vec<_>>().join("; "))
    }
}
