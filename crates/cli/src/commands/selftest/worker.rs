//! Checks in a process of their own, which reads a name on each line and answers with a line of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use papilio::Device;
use papilio_conformance::{Failure, Outcome, Suite};

use crate::Result;
use crate::output::print_line;

/// For a check that did not pass: whether it was only skipped, and why.
type Answer = Option<(bool, String)>;

/// The child's side. It ends with its input, and so with its parent.
pub fn serve(suite: &Suite) -> Result {
    for name in io::stdin().lines() {
        let outcome = suite.run_named(&name.map_err(crate::Failure::new)?);
        // The parent is about to give this check's memory to another.
        suite.device().trim();
        let answer: Answer = outcome.err().map(|failure| (matches!(failure, Failure::Skipped(_)), failure.to_string()));
        print_line(serde_json::json!(answer))?;
    }
    Ok(())
}

/// The parent's side. It starts a child for the first check, and again after one has crashed.
pub struct Worker {
    arguments: Vec<String>,
    child: Option<(Child, BufReader<ChildStdout>)>,
}

impl Worker {
    pub fn new(device: &Device, is_full: bool, memory_limit: Option<usize>) -> Self {
        // By name, since a child that chose for itself could fall back to the CPU, and pass there.
        let name = device.name().split(' ').next().unwrap_or_default();
        let mut arguments = vec!["selftest".into(), "--worker".into(), format!("--device={name}")];
        arguments.extend(is_full.then(|| "--full".into()));
        arguments.extend(memory_limit.map(|bytes| format!("--memory-limit={bytes}")));
        Self { arguments, child: None }
    }

    pub fn run(&mut self, name: &str) -> Outcome {
        match self.ask(name) {
            Ok(None) => Ok(()),
            Ok(Some((true, reason))) => Err(Failure::Skipped(reason)),
            Ok(Some((false, reason))) => Err(Failure::Failed(reason)),
            Err(error) => {
                let cause = self.finish().unwrap_or_else(|| error.to_string());
                Err(Failure::Failed(format!("its process gave no result: {cause}")))
            }
        }
    }

    fn ask(&mut self, name: &str) -> io::Result<Answer> {
        let (child, answers) = match &mut self.child {
            Some(running) => running,
            none => {
                let mut command = Command::new(std::env::current_exe()?);
                let mut child = command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
                let answers = BufReader::new(child.stdout.take().expect("it is piped"));
                none.insert((child, answers))
            }
        };
        writeln!(child.stdin.as_ref().expect("it is piped"), "{name}")?;
        let mut line = String::new();
        answers.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }

    /// Closes the child's pipes and waits for it. Returns how it ended, if that was badly.
    fn finish(&mut self) -> Option<String> {
        let mut child = self.child.take().map(|(child, _)| child)?;
        child.wait().ok().filter(|status| !status.success()).map(|status| status.to_string())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.finish();
    }
}
