//! What a check returns, and the assertions that produce it.

use std::fmt::{self, Debug, Display};

use papilio::{Error, ErrorKind};

/// The result of a check.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a check did not pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Failure {
    /// The device gave a wrong result or an unexpected error.
    Failed(String),
    /// The check cannot run on this device.
    Skipped(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Failed(format!("{:?} error: {error}", error.kind()))
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Failed(reason) | Self::Skipped(reason)) = self;
        formatter.write_str(reason)
    }
}

/// Says which of a check's many cases went wrong.
pub trait Explain<T> {
    /// Puts the description of the case in front of a failure's message.
    fn explain(self, case: impl FnOnce() -> String) -> Outcome<T>;
}

impl<T, E: Into<Failure>> Explain<T> for Result<T, E> {
    fn explain(self, case: impl FnOnce() -> String) -> Outcome<T> {
        self.map_err(|error| match error.into() {
            Failure::Failed(reason) => Failure::Failed(format!("{}: {reason}", case())),
            skipped => skipped,
        })
    }
}

/// Fails the enclosing check with a formatted message unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Failure::Failed(format!($($message)+)));
        }
    };
}

/// Fails unless the slices are equal, naming the first difference.
pub fn expect_equal<T: PartialEq + Debug>(actual: &[T], expected: &[T]) -> Outcome {
    let len = expected.len();
    ensure!(actual.len() == len, "got {} values, expected {len}", actual.len());
    let mut wrong = (0..len).filter(|&index| actual[index] != expected[index]);
    let Some(first) = wrong.next() else {
        return Ok(());
    };
    Err(Failure::Failed(format!(
        "{} of {len} values are wrong; value {first} is {:?}, expected {:?}",
        1 + wrong.count(),
        actual[first],
        expected[first]
    )))
}

/// Fails unless the call was refused with an error of this kind, described in one line.
pub fn expect_error<T>(result: papilio::Result<T>, kind: ErrorKind) -> Outcome {
    let Err(error) = result else {
        return Err(Failure::Failed(format!("accepted, expected {kind:?}")));
    };
    let (actual, message) = (error.kind(), error.to_string());
    ensure!(actual == kind, "got {actual:?} ({message}), expected {kind:?}");
    ensure!(message.lines().count() == 1, "the message is not one line: {message:?}");
    Ok(())
}
