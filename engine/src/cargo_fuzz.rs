//! Builds the fuzz binaries with cargo-fuzz, which is installed under `target/` if there is none.

use std::env::{self, consts::EXE_SUFFIX};
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde::Serialize;

use super::process::answer;
use super::{EngineError, Event, Observer, Project, Result};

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

/// Fuzz binaries of one project, up to date.
pub(crate) struct Build {
    folder: PathBuf,
}

impl Build {
    /// Builds `targets` or, if there are none, every binary. `options` go to `cargo fuzz build`.
    pub fn new(
        project: &Project,
        sanitizer: Sanitizer,
        targets: &[String],
        options: &[OsString],
        observer: Observer<'_>,
    ) -> Result<Self> {
        let host = host(project)?;
        let mut flags = env::var_os("RUSTFLAGS");
        let (style, output): (&[&str], _) = match sanitizer {
            // Exactly what plain `cargo fuzz run` builds, and in the same place, so each reuses the other.
            Sanitizer::Address => (&[], project.output()),
            Sanitizer::None if project.is_ours => {
                // Without a sanitizer nothing prints a stack trace, so line tables would only slow the build.
                flags.get_or_insert_default().push(" -Cdebuginfo=0 -Coverflow-checks=on");
                // This build is for speed. Tracing comparisons took half of each execution, and helps little
                // when generators make the structure. The other build keeps that, and the debug assertions.
                (&["--sanitizer", "none", "--release", "--no-trace-compares"], project.output().join("fuzz"))
            }
            // The debug assertions stay, so that what fails one under `cargo fuzz run` fails here too.
            Sanitizer::None => {
                (&["--sanitizer", "none", "--no-trace-compares"], project.output().join("fuzz"))
            }
        };
        observer(Event::Notice("building the fuzz targets"));
        let each: Vec<_> = if targets.is_empty() { vec![None] } else { targets.iter().map(Some).collect() };
        for target in each {
            let mut command = cargo_fuzz(project, "build", observer)?;
            command.args(["--target", &host]).args(style).arg("--target-dir").arg(&output);
            command.args(target).args(options).envs(flags.iter().map(|flags| ("RUSTFLAGS", flags)));
            if sanitizer == Sanitizer::Address && needs_bootstrap(project)? {
                command.env("RUSTC_BOOTSTRAP", "1");
            }
            finish("cargo fuzz build", &mut command)?;
        }
        let is_dev = options.iter().any(|option| option == "--dev" || option == "-D");
        Ok(Self { folder: output.join(host).join(if is_dev { "debug" } else { "release" }) })
    }

    pub fn binary(&self, target: &str) -> PathBuf {
        self.folder.join(format!("{target}{EXE_SUFFIX}"))
    }
}

/// The names of the project's targets.
pub(crate) fn list(project: &Project, observer: Observer<'_>) -> Result<Vec<String>> {
    let names = answer("cargo fuzz list", &mut cargo_fuzz(project, "list", observer)?)?;
    Ok(names.lines().map(str::to_owned).collect())
}

fn host(project: &Project) -> Result<String> {
    answer("rustc", Command::new("rustc").args(["--print", "host-tuple"]).current_dir(&project.root))
}

/// A stable compiler takes a sanitizer only with `RUSTC_BOOTSTRAP` set.
fn needs_bootstrap(project: &Project) -> Result<bool> {
    let version = answer("rustc", Command::new("rustc").arg("--version").current_dir(&project.root))?;
    Ok(!version.contains("nightly") && env::var_os("RUSTC_BOOTSTRAP").is_none())
}

/// `cargo fuzz`, always through cargo, which is what applies the `[env]` of `.cargo/config.toml`.
fn cargo_fuzz(project: &Project, action: &str, observer: Observer<'_>) -> Result<Command> {
    let tools = project.output().join("tools");
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&inherited).chain([tools.join("bin")])).unwrap_or(inherited);
    let cargo = |subcommand| {
        let mut command = Command::new("cargo");
        command.arg(subcommand).env("PATH", &path).current_dir(&project.root);
        command
    };
    let probe = cargo("fuzz").arg("--version").output().map_err(EngineError::io("run", "cargo"))?;
    if !probe.status.success() {
        observer(Event::Notice(&format!("installing cargo-fuzz {PINNED_VERSION} in {}", tools.display())));
        // It only starts other programs, so optimising it would be wasted time.
        let pinned = ["cargo-fuzz", "--locked", "--debug", "--version", PINNED_VERSION, "--root"];
        finish("cargo install", cargo("install").args(pinned).arg(&tools))?;
    }
    let mut command = cargo("fuzz");
    command.args([action, "--fuzz-dir"]).arg(&project.folder);
    Ok(command)
}

/// Runs a build step, whose output is progress and so belongs on standard error.
fn finish(step: &'static str, command: &mut Command) -> Result<()> {
    let status = command.stdin(Stdio::null()).stdout(io::stderr()).status();
    match status.map_err(EngineError::io("run", "cargo"))? {
        status if status.success() => Ok(()),
        status => Err(EngineError::program(step, status)),
    }
}
