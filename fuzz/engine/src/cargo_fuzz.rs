//! Builds the fuzz binaries with cargo-fuzz, which is installed under `target/` if there is none.

use std::env;
use std::ffi::OsString;

use std::path::PathBuf;
use std::process::Command;

use super::process::{answer, finish};
use super::{EngineError, Event, Observer, Project, Result, Sanitizer};

const PINNED_VERSION: &str = "0.13.2";

/// Builds `targets` or, if there are none, every binary, and gives their folder. `options` go to `cargo fuzz build`.
pub(crate) fn build(
    project: &Project,
    sanitizer: Sanitizer,
    targets: &[String],
    options: &[OsString],
    observer: Observer<'_>,
) -> Result<PathBuf> {
    let host = host(project)?;
    let (style, output): (&[&str], _) = match sanitizer {
        // Exactly what plain `cargo fuzz run` builds, and in the same place, so each reuses the other.
        Sanitizer::Address => (&[], project.output()),
        // The debug assertions stay, so that what fails one under `cargo fuzz run` fails here too.
        Sanitizer::None => (&["--sanitizer", "none", "--no-trace-compares"], project.output().join("fuzz")),
    };
    let each: Vec<_> = if targets.is_empty() { vec![None] } else { targets.iter().map(Some).collect() };
    for target in each {
        let mut command = cargo_fuzz(project, "build", observer)?;
        command
            .args(["--target", &host])
            .args(style)
            .arg("--target-dir")
            .arg(&output)
            .args(target)
            .args(options);
        if sanitizer == Sanitizer::Address && needs_bootstrap(project)? {
            command.env("RUSTC_BOOTSTRAP", "1");
        }
        finish("cargo fuzz build", &mut command)?;
    }
    let is_dev = options.iter().any(|option| option == "--dev" || option == "-D");
    Ok(output.join(host).join(if is_dev { "debug" } else { "release" }))
}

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
