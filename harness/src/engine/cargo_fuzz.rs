//! Builds the fuzz binaries with cargo-fuzz, which is installed under `target/` if there is none.

use std::env::{self, consts::EXE_SUFFIX};
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde::Serialize;

use super::{Checkout, EngineError, Event, Observer, Result};
use crate::Target;

const PINNED_VERSION: &str = "0.13.2";

/// What the fuzz binaries are built with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sanitizer {
    /// Nothing, which is the fastest.
    None,
    /// AddressSanitizer.
    Address,
}

/// The fuzz binaries of one checkout, up to date.
pub(super) struct Build {
    pub checkout: Checkout,
    folder: PathBuf,
}

impl Build {
    /// Builds every binary: nearly all the work is in the libraries that they share.
    pub fn new(checkout: &Checkout, sanitizer: Sanitizer, observer: Observer<'_>) -> Result<Self> {
        let host = host(checkout)?;
        let mut command = cargo_fuzz(checkout, observer)?;
        command.args(["build", "--target", &host]);
        let output = match sanitizer {
            // Exactly what plain `cargo fuzz run` builds, and in the same place, so each reuses the other.
            Sanitizer::Address => checkout.output(),
            Sanitizer::None => {
                // Without a sanitizer nothing prints a stack trace, so line tables would only slow the build.
                let mut flags = env::var_os("RUSTFLAGS").unwrap_or_default();
                flags.push(" -Cdebuginfo=0 -Coverflow-checks=on");
                // This build is for speed. Tracing comparisons took half of each execution, and helps little
                // when generators make the structure. The other build keeps that, and the debug assertions.
                command
                    .args(["--sanitizer", "none", "--release", "--no-trace-compares"])
                    .env("RUSTFLAGS", flags);
                checkout.output().join("fuzz")
            }
        };
        observer(Event::Notice("building the fuzz targets"));
        finish("cargo fuzz build", command.arg("--target-dir").arg(&output).current_dir(checkout.root()))?;
        Ok(Self { checkout: checkout.clone(), folder: output.join(host).join("release") })
    }

    pub fn binary(&self, target: &Target) -> PathBuf {
        self.folder.join(format!("{}{EXE_SUFFIX}", target.name()))
    }
}

fn host(checkout: &Checkout) -> Result<String> {
    let answer = Command::new("rustc").args(["--print", "host-tuple"]).current_dir(checkout.root()).output();
    let answer = answer.map_err(EngineError::io("run", "rustc"))?;
    if !answer.status.success() {
        return Err(EngineError::program("rustc", String::from_utf8_lossy(&answer.stderr)));
    }
    Ok(String::from_utf8_lossy(&answer.stdout).trim().to_owned())
}

/// `cargo fuzz`, always through cargo, which is what applies the `[env]` of `.cargo/config.toml`.
fn cargo_fuzz(checkout: &Checkout, observer: Observer<'_>) -> Result<Command> {
    let tools = checkout.output().join("tools");
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&inherited).chain([tools.join("bin")])).unwrap_or(inherited);
    let cargo = |subcommand| {
        let mut command = Command::new("cargo");
        command.arg(subcommand).env("PATH", &path).current_dir(checkout.root());
        command
    };
    let probe = cargo("fuzz").arg("--version").output().map_err(EngineError::io("run", "cargo"))?;
    if !probe.status.success() {
        observer(Event::Notice(&format!("installing cargo-fuzz {PINNED_VERSION} in {}", tools.display())));
        // It only starts other programs, so optimising it would be wasted time.
        let pinned = ["cargo-fuzz", "--locked", "--debug", "--version", PINNED_VERSION, "--root"];
        finish("cargo install", cargo("install").args(pinned).arg(&tools))?;
    }
    Ok(cargo("fuzz"))
}

/// Runs a build step, whose output is progress and so belongs on standard error.
fn finish(step: &'static str, command: &mut Command) -> Result<()> {
    let status = command.stdin(Stdio::null()).stdout(io::stderr()).status();
    match status.map_err(EngineError::io("run", "cargo"))? {
        status if status.success() => Ok(()),
        status => Err(EngineError::program(step, format!("{status}; --engine random needs no build"))),
    }
}
