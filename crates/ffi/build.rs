//! Linker options of the shared library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // Cargo cannot give the file this name, because the facade crate has it.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libpapilio.so");
        // Worker threads outlive every call, so their code must outlive `dlclose`.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
