//! A temporary folder in which programs are built and run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

pub struct Sandbox(TempDir);

/// A file of target/dist.
pub fn dist(name: &str) -> PathBuf {
    Path::new(&env::var_os("PAPILIO_DIST").expect("`cargo xtask bindings` runs this test")).join(name)
}

/// A file of this crate.
pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// What the command prints, on both streams. It must succeed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?} failed ({}):\n{text}", output.status);
    text
}

impl Sandbox {
    /// With copies of some files of this crate.
    pub fn with(sources: &[&str]) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        for path in sources.iter().map(|name| source(name)) {
            fs::copy(&path, sandbox.path().join(path.file_name().unwrap())).unwrap();
        }
        sandbox
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), contents).unwrap();
    }

    /// Saves as `name` the block of code in a page of docs/ that holds `marker`.
    pub fn write_example(&self, page: &str, marker: &str, name: &str) {
        let page = fs::read_to_string(source("../../docs").join(page)).unwrap();
        let block = page.split("```").skip(1).step_by(2).find(|block| block.contains(marker)).unwrap();
        self.write(name, block.split_once('\n').unwrap().1);
    }

    /// A command of words separated by spaces, to run in the folder.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.path());
        command
    }
}
