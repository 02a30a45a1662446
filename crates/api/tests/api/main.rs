//! The public API, read from the source so that no version of the compiler can change it.
//!
//! `source` loads the crates, with `macros` for the items that `macro_rules!` declares. `listing`
//! follows the exports and writes each item in the one spelling of `spelling`.

mod listing;
mod macros;
mod pages;
mod source;
mod spelling;

use std::path::{Path, PathBuf};
use std::{env, fs};

use source::Source;

/// The crates whose exports are a promise. An item is described under the first one that has it.
const PROMISED: [&str; 5] = ["papilio", "papilio_hal", "papilio_conformance", "papilio_plonky3", "papilio_arkworks"];

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(in_checkout(folder)).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn the_snapshots_are_the_api() {
    let mut source = Source::default();
    // The C header is the snapshot of `ffi`, which Rust code cannot depend on.
    for folder in files_in("crates").filter(|folder| folder.join("src/lib.rs").exists() && !folder.ends_with("ffi")) {
        let name = folder.file_name().unwrap().to_string_lossy().replace('-', "_");
        let name = if name == "papilio" { name } else { format!("papilio_{name}") };
        source.add_crate(&name, &fs::read_to_string(folder.join("src/lib.rs")).unwrap(), &folder.join("src"));
    }
    let mut changes = String::new();
    for (name, now) in PROMISED.iter().zip(listing::of(&source, &PROMISED)) {
        let path = in_checkout(&format!("crates/api/snapshots/{}.txt", name.replace('_', "-")));
        if env::var_os("PAPILIO_UPDATE_SNAPSHOTS").is_some() {
            fs::write(&path, &now).unwrap();
        }
        let promised = fs::read_to_string(&path).unwrap();
        if !promised.lines().eq(now.lines()) {
            changes += &format!("{name}:\n{}{}", only_in(&promised, &now, '-'), only_in(&now, &promised, '+'));
        }
    }
    let advice = "if that is meant, and breaks no caller, run `PAPILIO_UPDATE_SNAPSHOTS=1 cargo test -p papilio-api`";
    assert!(changes.is_empty(), "the public API has changed: {advice}\n{changes}");
}

/// The lines that a block of `text` has and the same block of `other` lacks, under the block's first line.
fn only_in(text: &str, other: &str, sign: char) -> String {
    let mut found = String::new();
    for block in text.split("\n\n") {
        let title = block.lines().next();
        let twin = other.split("\n\n").find(|twin| twin.lines().next() == title).unwrap_or_default();
        for line in block.lines().filter(|&line| !twin.lines().any(|known| known == line)) {
            found += &format!("{sign} {}: {}\n", title.unwrap_or_default(), line.trim());
        }
    }
    found
}

#[test]
fn a_listing_has_what_users_can_reach_and_nothing_else() {
    let inner = "
        use std::fmt::{self, Display as Show};
        mod private { pub struct Unnamed; }
        #[doc(hidden)] pub struct Plumbing;
        /// Words are no API.
        #[derive(Clone)] #[non_exhaustive] pub struct Shown<T> { pub open: Vec<T>, closed: u8 }
        macro_rules! getters { ($($name:ident $(-> $kind:ty)?);*) => { $(pub fn $name(&self) $(-> $kind)? {})* } }
        impl<T> Shown<T> {
            getters! { leak -> private::Unnamed; touch }
            pub fn build(mut self, how: impl Show,) -> fmt::Result { body() }
            pub(crate) fn inside() {}
            #[doc(hidden)] pub fn hidden() {}
        }
        impl<T> From<Shown<T>> for u64 { fn from(_: Shown<T>) -> u64 { 0 } }
        impl From<Plumbing> for Shown<u8> {}
        pub fn not_exported() {}";
    let outer = r#"#[cfg(feature = "x")] pub mod part { pub use inner::Shown as Renamed; } #[cfg(test)] pub fn t() {}"#;
    let mut source = Source::default();
    source.add_crate("inner", inner, Path::new(""));
    source.add_crate("outer", outer, Path::new(""));
    let expected = r#"#[cfg(feature = "x")] outer::part
    mod

outer::part::Renamed
    #[derive(Clone)] #[non_exhaustive] struct Shown<T>
        open: Vec<T>
        ..
    impl<T> From<Shown<T>> for u64
    impl<T> Shown<T>
        fn build(self, how: impl std::fmt::Display) -> std::fmt::Result
        fn leak(&self) -> unexported::Unnamed
        fn touch(&self)
"#;
    assert_eq!(listing::of(&source, &["outer"]), [expected]);
}
