//! Debian's packages for a user who cannot install them: unpacked under the target folder.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::shell::{command, create, entries, output, run, target};

/// Where `/path` is in the unpacked packages.
pub fn path(path: &str) -> PathBuf {
    target().join("tools/debian").join(path)
}

pub fn library_folder() -> PathBuf {
    path(&format!("usr/lib/{ARCH}-linux-gnu"))
}

/// Unpacks those of the packages, and of their dependencies, that the machine lacks.
pub fn add(packages: &str) -> Result {
    output("apt-get --version").ok_or("there is no apt-get")?;
    let state = target().join("tools/apt");
    for folder in ["lists/partial", "archives/partial"] {
        create(&state.join(folder), |path| fs::create_dir_all(path))?;
    }
    let apt = |line: &str| {
        let place = |name: &str, folder: &Path| format!("-o{name}={}", folder.display());
        let places = [place("Dir::Cache", &state), place("Dir::State::Lists", &state.join("lists"))];
        run(command(&format!("apt-get -qq -oDebug::NoLocking=1 {line}")).args(places))
    };
    // One stale source fails the update, and the packages may download all the same.
    let _ = apt("update");
    apt(&format!("install --download-only --no-install-recommends {packages}"))?;
    // Smaller packages hold the files by which a tool is found, so after an interruption it is not.
    let mut archives = entries(&state.join("archives"));
    archives.retain(|archive| archive.extension().is_some_and(|extension| extension == "deb"));
    archives.sort_by_key(|archive| std::cmp::Reverse(archive.metadata().map_or(0, |file| file.len())));
    for archive in archives {
        run(command("dpkg-deb --extract").arg(&archive).arg(path("")))?;
        let _only_takes_room = fs::remove_file(archive);
    }
    Ok(())
}
