//! Keeps the library loaded once it is.
//!
//! The loader unloads a layer with each instance. A process that makes several would otherwise start its findings
//! and its counts afresh each time.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
    }
}
