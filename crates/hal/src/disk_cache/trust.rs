//! A cached binary is code, so nothing that another user could have put in its place is used.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io::{self, Write};
use std::path::Path;

use parking_lot::Mutex;

/// Whether only this user and root can change `folder`, or make it if it is not there yet.
pub(super) fn admits_folder(folder: &Path) -> bool {
    // Links count twice: who could redirect them, and who controls where they lead.
    let target = folder.ancestors().find_map(|path| Some((path.canonicalize().ok()?, path == folder)));
    let target = target.as_ref().map(|(path, is_whole)| (path.as_path(), *is_whole));
    target.into_iter().chain([(folder, true)]).all(|(start, is_whole)| {
        start.ancestors().all(|path| {
            let is_parent = !is_whole || path != start;
            path.symlink_metadata().map_or(true, |metadata| admits(path, &metadata, is_parent))
        })
    })
}

/// Whether only this user and root can change a file.
pub(super) fn admits_file(path: &Path, metadata: &Metadata) -> bool {
    admits(path, metadata, false)
}

fn admits(path: &Path, metadata: &Metadata, is_parent: bool) -> bool {
    let Some(flaw) = flaw_of(metadata, is_parent) else { return true };
    // Every file of a folder that was copied carelessly has the same flaw, and one warning will do.
    let place = if metadata.is_file() { path.parent().unwrap_or(path) } else { path };
    static REPORTED: Mutex<BTreeSet<(std::path::PathBuf, &str)>> = Mutex::new(BTreeSet::new());
    if REPORTED.lock().insert((place.to_owned(), flaw)) {
        warn(&format!(
            "Papilio does not trust its kernel cache and compiles again, as {} {flaw}: \
             mend that, or set PAPILIO_CACHE_DIR to a private folder",
            path.display()
        ));
    }
    false
}

fn warn(message: &str) {
    tracing::warn!("{message}");
    // A program with no subscriber would otherwise just start slowly, with no sign of why.
    if !tracing::event_enabled!(tracing::Level::WARN) {
        let _nobody_to_tell = writeln!(io::stderr(), "warning: {message}");
    }
}

#[cfg(unix)]
fn flaw_of(metadata: &Metadata, is_parent: bool) -> Option<&'static str> {
    use std::os::unix::fs::MetadataExt;
    // The mode of a link means nothing.
    let mode = if metadata.is_symlink() { 0 } else { metadata.mode() };
    // SAFETY: `geteuid` has no preconditions.
    flaw(unsafe { libc::geteuid() }, metadata.uid(), metadata.gid(), mode, is_parent)
}

#[cfg(unix)]
fn flaw(user: u32, owner: u32, group: u32, mode: u32, is_parent: bool) -> Option<&'static str> {
    const STICKY: u32 = 0o1000;
    if owner != user && owner != 0 {
        return Some("belongs to another user");
    }
    let foreign_writers = match is_parent {
        // In such a folder, as in /tmp, others can add entries but not replace ours.
        true if mode & STICKY != 0 => 0,
        // Many systems give each user a group of the same number, and let it write all new folders.
        true if group == user && group != 0 => 0o002,
        _ => 0o022,
    };
    (mode & foreign_writers != 0).then_some("can be written by other users")
}

#[cfg(not(unix))]
fn flaw_of(_: &Metadata, _: bool) -> Option<&'static str> {
    None
}

/// Only root can give files away, so owners and groups are tested here, where no files are needed.
#[cfg(unix)]
#[test]
fn only_the_user_and_root_are_trusted() {
    for (user, owner, is_trusted) in [(7, 7, true), (7, 0, true), (0, 0, true), (7, 8, false), (0, 8, false)] {
        for (mode, is_parent) in [(0o600, false), (0o755, true), (0o1777, true)] {
            assert_eq!(flaw(user, owner, 0, mode, is_parent).is_none(), is_trusted, "{user} {owner} {mode:o}");
        }
    }
    for (user, group, is_parent, is_trusted) in
        [(7, 7, true, true), (7, 7, false, false), (7, 100, true, false), (0, 0, true, false)]
    {
        assert_eq!(flaw(user, user, group, 0o775, is_parent).is_none(), is_trusted, "{user} {group}");
        assert!(flaw(user, user, group, 0o777, is_parent).is_some());
    }
}
