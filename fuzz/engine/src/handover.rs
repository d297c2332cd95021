//! Inside a checkout, a command that tests code tests the checkout's.
//!
//! The codec, the targets and the shrinker are all built into the program. So one that was built from other sources
//! builds the checkout's program, and lets that run the command.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, io};

use serde::Deserialize;

use crate::{Checkout, EngineError, Event, Observer, Origin, Result, fingerprint};

/// Set once the program is chosen, so that it does not choose another if a file is edited meanwhile.
const CHOSEN: &str = "TRUECOPY_PROGRAM_CHOSEN";

/// The checkout that the command runs in, if this program was built from just what it holds.
fn tested_checkout() -> Option<&'static Path> {
    static TESTED: LazyLock<Option<Checkout>> = LazyLock::new(|| {
        Checkout::here().filter(|checkout| {
            let sources = fingerprint::sources(checkout.root());
            !sources.is_empty() && fingerprint::of(checkout.root(), &sources) == env!("SOURCES_FINGERPRINT")
        })
    });
    TESTED.as_ref().map(Checkout::root)
}

/// Here and now, for a run of the code that is built into this program.
pub fn origin() -> Origin {
    let mut origin = Origin::now(tested_checkout());
    origin.machine.rustc = Some(env!("RUSTC_VERSION").to_owned());
    origin
}

/// Returns only in the program that is to run the command. `features` are this program's.
pub fn choose_program(features: &[&str], observer: Observer<'_>) -> Result<()> {
    let Some(checkout) = Checkout::here() else { return Ok(()) };
    let root = checkout.root();
    if env::var_os(CHOSEN).is_none() && root.join("Cargo.toml").exists() {
        let program = if tested_checkout().is_some() {
            env::current_exe().map_err(EngineError::io("find", "this program"))?
        } else {
            build(root, features, observer)?
        };
        let error = run_instead(Command::new(&program).args(env::args_os().skip(1)).env(CHOSEN, "1"));
        return Err(EngineError::io("run", program)(error));
    }
    if tested_checkout().is_none() {
        observer(Event::Notice(&format!(
            "this tests the code that is built into truecopy {}, and not that in {}",
            env!("CARGO_PKG_VERSION"),
            root.display()
        )));
    }
    Ok(())
}

/// With this program's own profile.
fn build(root: &Path, features: &[&str], observer: Observer<'_>) -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Message {
        executable: PathBuf,
    }

    observer(Event::Notice(&format!(
        "this program was not built from the code in {}; building that",
        root.display()
    )));
    let mut cargo = Command::new("cargo");
    cargo
        .args(["build", "--package", "truecopy-cli", "--message-format", "json-render-diagnostics"])
        .args(["--profile", env!("PROFILE_NAME")])
        .args(features.iter().map(|name| format!("--features={name}")));
    let advice = "To test the code that is built into this program, run it outside the checkout.";
    let built = cargo.current_dir(root).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let built = built
        .map_err(|error| EngineError::Lacks { problem: format!("cannot run cargo: {error}"), advice })?;
    let mut messages = built.stdout.rsplit(|&byte| byte == b'\n').map(serde_json::from_slice::<Message>);
    match messages.find_map(Result::ok) {
        Some(message) if built.status.success() => Ok(message.executable),
        _ => Err(EngineError::Lacks {
            problem: format!("the code in {} does not build", root.display()),
            advice,
        }),
    }
}

/// Keeps the name that the user typed, which the commands that are printed begin with.
#[cfg(unix)]
fn run_instead(command: &mut Command) -> io::Error {
    use std::os::unix::process::CommandExt;
    command.arg0(env::args_os().next().unwrap_or_default()).exec()
}

#[cfg(not(unix))]
fn run_instead(command: &mut Command) -> io::Error {
    command.status().map_or_else(|error| error, |status| std::process::exit(status.code().unwrap_or(2)))
}
