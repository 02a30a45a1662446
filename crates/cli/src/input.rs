//! Reading a whole input, within the machine's memory.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use papilio_hal::internal::host_memory;

use crate::{Failure, Result, npy};

pub enum Input {
    Numpy(Vec<u8>),
    Text(String),
    Raw(Vec<u8>),
}

/// Whether `path` stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Standard input can be read only once.
pub fn expect_one_standard(paths: &[impl AsRef<Path>]) -> Result {
    if paths.iter().filter(|path| is_standard(path.as_ref())).count() > 1 {
        return Err(Failure::usage("only one input can be standard input"));
    }
    Ok(())
}

/// What to call an input in a message.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

/// Blames an input for something.
pub fn refuse(path: &Path, cause: impl Display) -> Failure {
    Failure::new(format!("{}: {cause}", name(path)))
}

/// The most that a file and the values read from it may take. Linux grants more memory than it
/// has, and then kills the process.
pub fn most_bytes() -> usize {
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

/// `is_text` says what the file is, unless it is numpy's.
pub fn read(path: &Path, is_text: bool) -> Result<Input> {
    let input = if is_standard(path) {
        read_from(io::stdin(), 0, is_text)
    } else {
        File::open(path).and_then(|file| read_from(&file, file.metadata()?.len(), is_text))
    };
    input.map_err(|error| Failure::new(format!("cannot read {}: {error}", name(path))))
}

fn read_from(mut source: impl Read, known_len: u64, is_text: bool) -> io::Result<Input> {
    let mut start = Vec::new();
    source.by_ref().take(npy::MAGIC.len() as u64).read_to_end(&mut start)?;
    let whole = start.chain(source);
    if start == npy::MAGIC {
        read_at_most(whole, known_len, most_bytes()).map(Input::Numpy)
    } else if is_text {
        // A byte-order mark leads to UTF-16. Bytes that are not text are replaced, and matter only in a value.
        let text = DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(whole);
        String::from_utf8(read_at_most(text, known_len, most_bytes())?).map(Input::Text).map_err(io::Error::other)
    } else {
        read_at_most(whole, known_len, most_bytes()).map(Input::Raw)
    }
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
