//! Input files, `-o` and pipes.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;

use crate::{assert_refused, bytes_of, papilio};

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_file_can_be_transformed_into_itself() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("values");
    fs::write(&file, "1 2 # and a comment, longer than the output").unwrap();
    assert_eq!(bytes_of(papilio("ntt --field 17 values -o values").current_dir(&folder), ""), b"");
    assert_eq!(fs::read(&file).unwrap(), b"3\n16\n");
    assert_eq!(entries(folder.path()), 1);
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old"), "precious").unwrap();
    for (words, input, cause) in [
        ("- -o old", "1 2 3", "power of two"),
        ("- -o new", "1 x", "line 1"),
        ("absent -o new", "", "cannot read absent"),
        (". -o new", "", "cannot read ."),
        ("- -o absent/new", "1 2", "cannot write absent/new"),
        ("- -o .", "1 2", "cannot write ."),
    ] {
        let mut command = papilio(&format!("ntt --field 17 {words}"));
        assert_refused(command.current_dir(&folder), input, 1, cause);
    }
    assert_eq!(fs::read(folder.path().join("old")).unwrap(), b"precious");
    assert_eq!(entries(folder.path()), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_larger_than_memory_is_refused_unread() {
    // A hole takes no room on the disk.
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(8 << 40).unwrap();
    for words in ["ntt --field 17", "vec sum --field 17 --format raw", "bitslice pack --element-bits 32 --word-bits 32"]
    {
        assert_refused(papilio(words).arg(file.path()), "", 1, "this machine's memory");
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_half_way_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut shell = std::process::Command::new("sh");
    let script = "trap '' XFSZ; ulimit -f 8; echo 1 2 | \"$0\" lde --device cpu --field bn254 --blowup 512 - -o new";
    shell.args(["-c", script, env!("CARGO_BIN_EXE_papilio")]).current_dir(&folder);
    let output = shell.output().unwrap();
    assert!(output.stderr.starts_with(b"error: cannot write new"), "{output:?}");
    assert_eq!(entries(folder.path()), 0);
}

#[cfg(unix)]
#[test]
fn links_permissions_and_pipes_survive_being_written_to() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("file", &link).unwrap();
    bytes_of(papilio("ntt --field 17 - -o").arg(&link), "1 2");
    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), b"3\n16\n");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);

    fs::set_permissions(&file, fs::Permissions::from_mode(0o440)).unwrap();
    assert_refused(papilio("ntt --field 17 - -o").arg(&link), "5 6", 1, "read-only");
    assert_eq!(fs::read(&file).unwrap(), b"3\n16\n");

    assert_eq!(bytes_of(&mut papilio("ntt --field 17 - -o /dev/fd/1"), "1 2"), b"3\n16\n");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut child = papilio("lde --field goldilocks --blowup 65536 -").spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"1 2").unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
