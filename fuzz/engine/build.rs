//! Records which sources and compiler the program is built from, so that it can tell whether a checkout is its own.

#[path = "src/fingerprint.rs"]
mod fingerprint;

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    // A published crate has no workspace above it, and is no checkout's own.
    let root = Path::new("../..");
    let sources = if root.join("codec").exists() { fingerprint::sources(root) } else { Vec::new() };
    println!("cargo::rerun-if-changed=build.rs");
    for path in &sources {
        println!("cargo::rerun-if-changed={}", root.join(path).display());
    }
    println!("cargo::rustc-env=SOURCES_FINGERPRINT={}", fingerprint::of(root, &sources));

    // Cargo's own PROFILE names only what a profile inherits from.
    let out = env::var("OUT_DIR").unwrap_or_default();
    let is_hunt = Path::new(&out).ancestors().nth(3).is_some_and(|folder| folder.ends_with("hunt"));
    let is_release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    println!(
        "cargo::rustc-env=PROFILE_NAME={}",
        if is_hunt {
            "hunt"
        } else if is_release {
            "release"
        } else {
            "dev"
        }
    );
    let rustc = Command::new(env::var_os("RUSTC").expect("cargo sets it")).arg("--version").output();
    println!(
        "cargo::rustc-env=RUSTC_VERSION={}",
        String::from_utf8_lossy(&rustc.expect("rustc runs").stdout).trim()
    );
}
