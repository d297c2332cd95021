//! The fuzz binaries. Ours are built by cargo itself unless they need a sanitizer, and all others by cargo-fuzz.

use std::collections::BTreeSet;
use std::env::{self, consts::EXE_SUFFIX};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use truecopy_suite::Target;

use super::process::finish;
use super::setup::Setup;
use super::{Checkout, EngineError, Event, Observer, Project, Result, cargo_fuzz, inputs};

/// The example that fuzzes any built-in subject.
const SUBJECT_BINARY: &str = "subject";

/// What libFuzzer needs to see the edges that an input takes, and no more. The build with a sanitizer also has debug
/// assertions, and three things that are left out here:
/// - Tracing comparisons takes half of each execution, and helps little when generators make the structure.
/// - Tracing the depth of the stack helps little, since short inputs bound it.
/// - libFuzzer goes through a table of addresses for each new input, only to count the edges.
const INSTRUMENTATION: &str = "--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-simplifycfg-branch-fold-threshold=0 \
    -Coverflow-checks=on -Ccodegen-units=1";
/// For our own crates, unless the variable is set already.
const OPTIMISATION: (&str, &str) = ("CARGO_PROFILE_HUNT_OPT_LEVEL", "2");

/// What the fuzz binaries are built with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sanitizer {
    /// Nothing, which is the fastest.
    None,
    Address,
}

/// The folder of one project's fuzz binaries, which are up to date.
pub(crate) struct Build(PathBuf);

impl Build {
    /// Builds `targets` or, if there are none, every binary. `options` go to `cargo fuzz build`.
    pub fn new(
        project: &Project,
        sanitizer: Sanitizer,
        targets: &[String],
        options: &[OsString],
        observer: Observer<'_>,
    ) -> Result<Self> {
        let what = if targets.is_empty() { "every fuzz target".to_owned() } else { targets.join(", ") };
        let with = if sanitizer == Sanitizer::Address { " and AddressSanitizer" } else { "" };
        observer(Event::Notice(&format!(
            "building {what} for libFuzzer{with}; only the first build takes minutes"
        )));
        if !(project.is_ours && sanitizer == Sanitizer::None && options.is_empty() && cfg!(unix)) {
            return cargo_fuzz::build(project, sanitizer, targets, options, observer).map(Self);
        }
        let all = targets.is_empty().then(|| Target::all().iter().map(|target| target.name()));
        instrumented(
            project,
            all.into_iter()
                .flatten()
                .chain(targets.iter().map(String::as_str))
                .map(|name| format!("--bin={name}")),
        )
    }

    /// Builds only what `setups` run.
    pub fn of_setups(
        checkout: &Checkout,
        sanitizer: Sanitizer,
        setups: &[Setup],
        observer: Observer<'_>,
    ) -> Result<Self> {
        let (project, targets) =
            (checkout.project(), BTreeSet::from_iter(setups.iter().filter_map(Setup::target)));
        if setups.iter().any(|setup| setup.subject().is_some()) {
            if sanitizer != Sanitizer::None {
                let problem = "a subject cannot be fuzzed with a sanitizer here".to_owned();
                return Err(EngineError::Lacks {
                    problem,
                    advice: "Write a cargo-fuzz target for it, with `fuzz_format` or `fuzz_subject`.",
                });
            }
            observer(Event::Notice(
                "building the subjects for libFuzzer; only the first build takes minutes",
            ));
            let subjects = instrumented(&project, [format!("--example={SUBJECT_BINARY}")])?;
            if targets.is_empty() {
                return Ok(subjects);
            }
        }
        let named =
            targets.iter().filter(|_| targets.len() < Target::all().len()).map(|&name| name.to_owned());
        Self::new(&project, sanitizer, &Vec::from_iter(named), &[], observer)
    }

    pub fn binary(&self, target: &str) -> PathBuf {
        self.0.join(format!("{target}{EXE_SUFFIX}"))
    }

    pub fn binary_of(&self, setup: &Setup) -> PathBuf {
        self.binary(setup.target().unwrap_or(&format!("examples/{SUBJECT_BINARY}")))
    }
}

/// Only the workspace's own crates are instrumented, with all the generic code that they use. The rest is what
/// `cargo hunt` has built for the command, which is named so that the features are the same.
fn instrumented(project: &Project, binaries: impl IntoIterator<Item = String>) -> Result<Build> {
    let mut cargo = Command::new("cargo");
    cargo
        .args(["build", "--profile=hunt", "--package=truecopy-fuzz", "--package=truecopy-cli"])
        .arg("--features=truecopy-fuzz/hunt")
        .args(binaries);
    cargo.args(truecopy_suite::subjects::HAS_PEERS.then_some("--features=truecopy-cli/peers"));
    cargo
        .arg("--target-dir")
        .arg(project.output())
        .env("RUSTC_WORKSPACE_WRAPPER", wrapper(&project.output())?);
    cargo.envs(env::var_os(OPTIMISATION.0).is_none().then_some(OPTIMISATION));
    finish("cargo build", cargo.current_dir(&project.root))?;
    Ok(Build(project.output().join("hunt")))
}

/// A script that adds the flags, for all but the package that reads the counters.
/// Cargo keeps apart what each wrapper has built, by its name.
fn wrapper(output: &Path) -> Result<PathBuf> {
    let script = format!(
        "#!/bin/sh\n[ \"$CARGO_PKG_NAME\" = truecopy-fuzz ] && exec \"$@\"\nexec \"$@\" {INSTRUMENTATION}\n"
    );
    let path = output.join(format!("fuzz/instrument-{:08x}", crc32fast::hash(script.as_bytes())));
    if !path.exists() {
        inputs::write_whole(&path, script.as_bytes())?;
    }
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(EngineError::io("write", &path))?;
    Ok(path)
}
