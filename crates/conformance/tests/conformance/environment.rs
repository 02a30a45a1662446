//! A process looks for each driver once, so a test of another set of drivers starts itself again.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, thread};

const INSIDE: &str = "PAPILIO_INSIDE_DRIVER_TEST";

pub fn is_inside() -> bool {
    env::var_os(INSIDE).is_some()
}

/// Runs `body` in a new process, whose variables `prepare` makes from an empty folder.
pub fn in_environment(prepare: impl FnOnce(&Path) -> Vec<(&'static str, OsString)>, body: impl FnOnce()) {
    if is_inside() {
        return body();
    }
    let folder = tempfile::tempdir().unwrap();
    let child = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env_remove("PAPILIO_DEVICE")
        .env_remove("OPENCL_DYLIB_PATH")
        .env_remove("OCL_ICD_FILENAMES")
        .env(INSIDE, "1")
        .envs(prepare(folder.path()))
        .output()
        .unwrap();
    let output = String::from_utf8_lossy(&child.stdout);
    assert!(output.contains("ok. 1 passed"), "{}: {output}{}", child.status, String::from_utf8_lossy(&child.stderr));
}

pub fn first_on_library_path(folder: &Path) -> (&'static str, OsString) {
    let rest = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    ("LD_LIBRARY_PATH", env::join_paths([folder.to_owned()].into_iter().chain(env::split_paths(&rest))).unwrap())
}

/// A library that loads, and is no driver.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn c_library() -> String {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    maps.split_whitespace().find(|word| word.contains("/libc.so") || word.contains("/libc-")).unwrap().to_owned()
}
