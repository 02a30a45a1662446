//! A kernel cache that another user could change is not used, and a warning says so.

use std::os::unix::fs::{PermissionsExt, lchown, symlink};
use std::path::Path;
use std::{env, fs};

use crate::cache::{FOLDER, compiles, errors_of, files, filled, source, this_test_on};

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// Does the work of a process that [`assert_refused`] has started, if this is one.
fn is_child() -> bool {
    env::var_os(FOLDER).inspect(|folder| assert!(compiles(folder.as_ref(), "v1", &source()))).is_some()
}

/// Another process compiles although the kernel is in `folder`, and says why, once.
#[track_caller]
fn assert_refused(folder: &Path, culprit: &Path, flaw: &str) {
    let errors = errors_of(this_test_on(folder).spawn().unwrap());
    let cause = format!("/{} {flaw}", culprit.file_name().unwrap().display());
    assert!(errors.starts_with("warning: ") && errors.contains(&cause) && errors.lines().count() == 1, "{errors}");
}

#[test]
fn what_other_users_can_write_is_refused_aloud() {
    const FLAW: &str = "can be written by other users";
    if is_child() {
        return;
    }
    let (folder, file, top) = filled();
    let (parent, link) = (folder.parent().unwrap(), top.path().join("link"));
    symlink(&folder, &link).unwrap();
    for (culprit, modes) in [(&*folder, [0o770, 0o707, 0o1777]), (parent, [0o703, 0o757, 0o777])] {
        for mode in modes {
            set_mode(culprit, mode);
            assert_refused(&folder, culprit, FLAW);
            assert_refused(&link, culprit, FLAW);
        }
        set_mode(culprit, 0o755);
        assert!(!compiles(&folder, "v1", &source()) && !compiles(&link, "v1", &source()));
    }

    // Nothing is written there either.
    let (empty, absent) = (top.path().join("empty"), top.path().join("empty/absent"));
    fs::create_dir(&empty).unwrap();
    set_mode(&empty, 0o777);
    assert_refused(&empty, &empty, FLAW);
    assert_refused(&absent, &empty, FLAW);
    assert!(files(&empty).is_empty());

    // A link that others could redirect is as bad, unless the sticky bit stops them.
    symlink(&folder, &absent).unwrap();
    assert_refused(&absent, &empty, FLAW);
    set_mode(&empty, 0o1777);
    assert!(!compiles(&absent, "v1", &source()));

    set_mode(&file, 0o666);
    assert_refused(&folder, &file, FLAW);
    assert!(!compiles(&folder, "v1", &source()), "the file was not replaced by a private one");
}

#[test]
fn what_another_user_owns_is_refused_aloud() {
    if is_child() {
        return;
    }
    let (folder, file, top) = filled();
    let link = top.path().join("link");
    symlink(&folder, &link).unwrap();
    for culprit in [folder.parent().unwrap(), &folder, &link, &file] {
        if let Err(error) = lchown(culprit, Some(12345), None) {
            return eprintln!("skipped: only root can give a file away: {error}");
        }
        assert_refused(&link, culprit, "belongs to another user");
        lchown(culprit, Some(0), None).unwrap();
        assert!(!compiles(&link, "v1", &source()));
    }
}
