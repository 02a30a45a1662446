//! Finds NVIDIA's libraries before cudarc does, as it panics at a missing library or symbol.

use libloading::Library;
use papilio_hal::{Result, bail};

/// Loads the file that cudarc would, the first of its `names`, and checks that it has all `symbols`.
pub(crate) fn load(title: &str, names: &[&str], symbols: &[&str]) -> Result<Library> {
    let files = names.iter().flat_map(|name| cudarc::get_lib_name_candidates(name));
    // SAFETY: these are NVIDIA's libraries, whose initialisers have no preconditions.
    let Some(library) = files.into_iter().find_map(|file| unsafe { Library::new(file) }.ok()) else {
        bail!(Unavailable, "{title} was not found on the library path");
    };
    // SAFETY: the symbols are only looked up, never called through this type.
    if let Some(missing) = symbols.iter().find(|&&name| unsafe { library.get::<*const ()>(name) }.is_err()) {
        bail!(Unavailable, "{title} is too old: it has no {missing}");
    }
    Ok(library)
}
