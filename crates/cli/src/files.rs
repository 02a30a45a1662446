//! Reading a whole input, and writing an output whole or not at all.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use papilio_hal::host_memory;

use crate::{Failure, Result};

/// Whether `path` stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What to call an input in a message.
pub fn input_name(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

/// The most that a file and the values read from it may take. Linux grants more memory than it
/// has, and then kills the process.
pub fn most_input_bytes() -> usize {
    host_memory::total_bytes() / 4 * 3
}

/// Refuses inputs and a result of these sizes, if memory cannot hold them all at once.
pub fn expect_room(input_bytes: usize, result_bytes: usize) -> Result {
    let total = host_memory::total_bytes();
    if input_bytes.saturating_add(result_bytes) > total {
        let sizes = format!("{input_bytes} bytes of input and {result_bytes} of result");
        return Err(Failure::new(format!("out of host memory: {sizes} are more than this machine's {total}")));
    }
    Ok(())
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let most = most_input_bytes();
    let bytes = if is_standard(path) {
        read_at_most(io::stdin(), 0, most)
    } else {
        File::open(path).and_then(|file| read_at_most(&file, file.metadata()?.len(), most))
    };
    bytes.map_err(|error| Failure::new(format!("cannot read {}: {error}", input_name(path))))
}

/// `known_len` is 0 for a pipe, which has to be read to be measured.
fn read_at_most(source: impl Read, known_len: u64, most: usize) -> io::Result<Vec<u8>> {
    let check = |len: u64| match usize::try_from(len) {
        Ok(len) if len <= most => Ok(len),
        _ => Err(io::Error::other(format!("it has more than {most} bytes, three quarters of this machine's memory"))),
    };
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(check(known_len)?)?;
    source.take(most as u64 + 1).read_to_end(&mut bytes)?;
    check(bytes.len() as u64).map(|_| bytes)
}

/// Like `println!`, which would panic on a closed pipe.
pub fn print_line(line: impl Display) -> Result {
    Output { output: None }.write_with(|out| writeln!(out, "{line}"))
}

#[derive(Args)]
pub struct Output {
    /// Write this file, whole or not at all, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Output {
    pub fn is_file(&self) -> bool {
        self.file().is_some()
    }

    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| !is_standard(path))
    }

    /// Hands `write` the destination, which has no buffer of its own.
    pub fn write_with(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
        let (name, written) = match self.file() {
            Some(path) => (path.display().to_string(), write_file(path, write)),
            None => {
                let mut out = io::stdout().lock();
                ("standard output".into(), write(&mut out).and_then(|()| out.flush()))
            }
        };
        written.map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => Failure::new(format!("cannot write {name}: {error}")),
        })
    }
}

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device, a pipe or an open descriptor can be written to, but must not be replaced.
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|d| path.starts_with(d));
    if is_descriptor || existing.as_ref().is_some_and(|file| !file.is_file()) {
        return write(&mut File::options().append(true).open(path)?);
    }
    // Renaming asks only the folder's permission.
    match &existing {
        Some(file) if file.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        Some(_) => drop(File::options().write(true).open(path)?),
        None => {}
    }
    // Through a symbolic link, the file that it names is replaced and the link stays.
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path = path.parent().unwrap_or(&path).join(target);
    }
    let mut draft = tempfile::Builder::new()
        .prefix(".papilio-")
        .make_in(path.parent().unwrap_or(&path), |draft| File::create_new(draft))?;
    if let Some(file) = existing {
        draft.as_file().set_permissions(file.permissions())?;
    }
    write(draft.as_file_mut())?;
    draft.as_file().sync_data()?;
    draft.persist(&path)?;
    Ok(())
}

#[test]
fn an_input_and_its_result_must_fit_together() {
    let half = host_memory::total_bytes() / 2;
    assert!(expect_room(half, half).is_ok());
    assert!(expect_room(half + 1, half + 1).is_err() && expect_room(1, usize::MAX).is_err());
}

#[test]
fn an_endless_input_is_refused() {
    assert_eq!(read_at_most(io::repeat(7).take(9), 0, 9).unwrap(), [7; 9]);
    assert!(read_at_most(io::repeat(7), 0, 9).unwrap_err().to_string().contains("more than 9 bytes"));
}
