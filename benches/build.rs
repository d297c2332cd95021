//! Finds the lock file that the `dependency-graph` data set embeds.

use std::env;
use std::path::PathBuf;

fn main() {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    // A published crate has a lock file of its own; a checkout has the workspace's.
    let candidates = [package.join("Cargo.lock"), package.join("../Cargo.lock")];
    let lock =
        candidates.iter().find(|path| path.is_file()).expect("cargo writes Cargo.lock before building");
    println!("cargo::rerun-if-changed={}", lock.display());
    println!("cargo::rustc-env=WORKSPACE_LOCK={}", lock.display());
}
