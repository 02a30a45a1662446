//! The kernel cache saves compiles, and whatever happens to it costs only a compile.
//!
//! The backend panics if it is ever given a binary that is not the kernel's.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs, thread};

use papilio_hal::KernelSource;

use crate::{Random, lazy};

fn source() -> KernelSource {
    KernelSource::new("kernel", "text")
}

/// Whether a new device has to compile `source`.
fn compiles(folder: &Path, compiler: &str, source: &KernelSource) -> bool {
    let (device, lazy) = lazy::open(compiler, Some(folder));
    device.compile(source).unwrap();
    lazy.compiles.load(Relaxed) > 0
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// A cache folder that holds `source()`, its one file, and what removes them.
fn filled() -> (PathBuf, PathBuf, tempfile::TempDir) {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("nested/cache");
    assert!(compiles(&folder, "v1", &source()));
    assert!(!compiles(&folder, "v1", &source()));
    let [file] = files(&folder).try_into().unwrap();
    (folder, file, parent)
}

#[test]
fn the_key_is_everything_that_decides_a_binary() {
    let (folder, _, _parent) = filled();
    let renamed = KernelSource::new("other", "text");
    for changed in [
        renamed,
        KernelSource::new("kernel", "text "),
        source().group_size(32),
        source().local_bytes(8),
        source().min_groups(2),
    ] {
        assert!(compiles(&folder, "v1", &changed));
    }
    assert!(compiles(&folder, "v2", &source()));
    assert!(!compiles(&folder, "v1", &source()));
}

#[test]
fn threads_that_want_one_kernel_compile_it_once() {
    let (device, lazy) = lazy::open("v1", None);
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| device.compile(&source()).unwrap()))));
    assert_eq!(lazy.compiles.load(Relaxed), 1);
}

#[test]
fn a_damaged_file_is_compiled_again_and_replaced() {
    let ((folder, file, _parent), random) = (filled(), &mut Random(7));
    let good = fs::read(&file).unwrap();
    let truncated = (0..good.len()).map(|len| good[..len].to_vec());
    let flipped = (0..good.len()).map(|at| {
        let mut bytes = good.clone();
        bytes[at] ^= 1 << random.below(8);
        bytes
    });
    for damaged in truncated.chain(flipped).chain([[&good[..], b"\0"].concat(), vec![0xff; 5000]]) {
        fs::write(&file, damaged).unwrap();
        assert!(compiles(&folder, "v1", &source()));
        assert_eq!(fs::read(&file).unwrap(), good);
    }
}

#[test]
fn a_sound_file_of_another_kernel_is_a_miss() {
    let (folder, file, _parent) = filled();
    assert!(compiles(&folder, "v2", &source()));
    fs::rename(files(&folder).iter().find(|other| **other != file).unwrap(), &file).unwrap();
    assert!(compiles(&folder, "v1", &source()));
}

#[test]
fn a_binary_that_the_driver_refuses_is_compiled_again() {
    let (folder, _, _parent) = filled();
    assert!((0..2).all(|_| compiles(&folder, "v1", &KernelSource::new("stale", "text"))));
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_time() {
    let (folder, file, _parent) = filled();
    assert!((0..2).all(|_| compiles(&file.join("under-a-file"), "v1", &source())));
    fs::remove_file(&file).unwrap();
    fs::create_dir(&file).unwrap();
    assert!((0..2).all(|_| compiles(&folder, "v1", &source())));
    assert_eq!(files(&folder), [file], "a partial file was left");
}

#[cfg(unix)]
#[test]
fn what_other_users_can_write_is_not_trusted() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, file, _parent) = filled();
    let set_mode = |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    for mode in [0o770, 0o707, 0o1777] {
        set_mode(&folder, mode);
        assert!(compiles(&folder, "v1", &source()) && compiles(&folder, "v2", &source()));
        assert_eq!(files(&folder).len(), 1);
    }
    set_mode(&folder, 0o755);
    assert!(!compiles(&folder, "v1", &source()));
    set_mode(&file, 0o666);
    assert!(compiles(&folder, "v1", &source()));
}

#[test]
fn the_oldest_files_go_when_the_folder_is_full() {
    let (folder, file, _parent) = filled();
    let (old, foreign) = (file.with_file_name("old.papilio-kernel"), folder.join("notes.txt"));
    for path in [&old, &foreign] {
        let sparse = fs::File::create(path).unwrap();
        sparse.set_len(1 << 30).and_then(|()| sparse.set_modified(std::time::UNIX_EPOCH)).unwrap();
    }
    assert!(compiles(&folder, "v2", &source()));
    assert_eq!([old, foreign, file].map(|path| path.exists()), [false, true, true]);
}

#[test]
fn processes_share_a_folder() {
    const FOLDER: &str = "PAPILIO_TEST_SHARED_FOLDER";
    let sources = || (0..100).map(|number| KernelSource::new("kernel", format!("{number} ").repeat(2000)));
    if let Some(folder) = env::var_os(FOLDER) {
        let (device, _) = lazy::open("v1", Some(folder.as_ref()));
        return sources().for_each(|source| drop(device.compile(&source).unwrap()));
    }
    let (folder, _, _parent) = filled();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "cache::processes_share_a_folder"]).env(FOLDER, &folder).stdout(Stdio::null());
    for mut child in [(); 3].map(|()| command.spawn().unwrap()) {
        assert!(child.wait().unwrap().success());
    }
    assert!(!sources().any(|source| compiles(&folder, "v1", &source)));
    assert_eq!(files(&folder).len(), 101);
}
