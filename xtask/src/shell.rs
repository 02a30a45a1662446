//! Running other programs, and handling files.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::Result;

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Where cargo builds.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A command of words separated by spaces, to run at the top of the checkout.
pub fn command(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(root());
    // `cargo run` set these for us. A build script that watches one would run again, and with it
    // everything that depends on its crate would be compiled again.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|n| n.starts_with("CARGO_PKG_") || n.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

/// Shows the command, runs it, and fails if it does.
pub fn run(command: &mut Command) -> Result {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    eprintln!("$ {line}");
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{line}` failed ({status})")),
        Err(error) => Err(format!("cannot run `{line}`: {error}")),
    }
}

/// What the command prints, if it exists and succeeds.
pub fn output(line: &str) -> Option<String> {
    let output = command(line).stderr(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// What is in a folder, in order. A folder that is absent is empty.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Relative to the checkout if they are in it, which keeps a printed command short.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let relative = |path: &Path| path.strip_prefix(root()).unwrap_or(path).to_owned();
    entries(folder)
        .iter()
        .flat_map(|path| if path.is_dir() { files_under(path) } else { vec![relative(path)] })
        .collect()
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(root().join(path)).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// Makes the folders above `path`, and has `write` make the rest.
pub fn create(path: &Path, write: impl FnOnce(&Path) -> std::io::Result<()>) -> Result {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| write(path));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))
}

/// A temporary folder outside the checkout.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        let random = RandomState::new().hash_one(());
        let path = env::temp_dir().join(format!("papilio-xtask-{random:x}"));
        create(&path, |path| fs::create_dir(path)).map(|()| Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _only_takes_room = fs::remove_dir_all(&self.0);
    }
}
