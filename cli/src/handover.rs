//! Inside a checkout, a command that tests code tests the checkout's.
//!
//! The codec, the targets and the shrinker are all built into the program. So one that was built from other sources
//! builds the checkout's program, and lets that run the command.

use std::env;
use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde::Deserialize;
use truecopy_engine::Checkout;

use crate::{fingerprint, output};

/// Set once the program is chosen. An audit runs its command line again in each child, and those must not choose
/// another if a file is edited meanwhile.
const CHOSEN: &str = "TRUECOPY_PROGRAM_CHOSEN";

pub fn checkout() -> Option<Checkout> {
    Checkout::around(&env::current_dir().ok()?)
}

/// The checkout that the command runs in, if this program was built from just what it holds.
pub fn tested_checkout() -> Option<&'static Path> {
    static TESTED: LazyLock<Option<Checkout>> = LazyLock::new(|| {
        checkout().filter(|checkout| {
            let sources = fingerprint::sources(checkout.root());
            !sources.is_empty() && fingerprint::of(checkout.root(), &sources) == env!("SOURCES_FINGERPRINT")
        })
    });
    TESTED.as_ref().map(Checkout::root)
}

/// Returns only in the program that is to run the command.
pub fn choose_program() -> Result<(), Box<dyn Error>> {
    let Some(checkout) = checkout() else { return Ok(()) };
    let root = checkout.root();
    if env::var_os(CHOSEN).is_none() && root.join("Cargo.toml").exists() {
        let program = if tested_checkout().is_some() { env::current_exe()? } else { build(root)? };
        let error = run_instead(Command::new(&program).args(env::args_os().skip(1)).env(CHOSEN, "1"));
        return Err(format!("cannot run {}: {error}", program.display()).into());
    }
    if tested_checkout().is_none() {
        output::note(&format!(
            "note: this tests the code that is built into truecopy {}, and not that in {}",
            env!("CARGO_PKG_VERSION"),
            root.display()
        ));
    }
    Ok(())
}

/// With this program's own profile and features.
fn build(root: &Path) -> Result<PathBuf, Box<dyn Error>> {
    #[derive(Deserialize)]
    struct Message {
        executable: PathBuf,
    }

    output::note(&format!(
        "note: this program was not built from the code in {}; building that",
        root.display()
    ));
    let features = [("peers", cfg!(feature = "peers")), ("mimalloc", cfg!(feature = "mimalloc"))];
    let mut cargo = Command::new("cargo");
    cargo
        .args(["build", "--package", "truecopy-cli", "--message-format", "json-render-diagnostics"])
        .args((!cfg!(debug_assertions)).then_some("--release"))
        .args(features.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| format!("--features={name}")));
    let advice = "to test the code that is built into this program, run it outside the checkout";
    let built = cargo.current_dir(root).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let built = built.map_err(|error| format!("cannot run cargo: {error}; {advice}"))?;
    let mut messages = built.stdout.rsplit(|&byte| byte == b'\n').map(serde_json::from_slice::<Message>);
    match messages.find_map(Result::ok) {
        Some(message) if built.status.success() => Ok(message.executable),
        _ => Err(format!("the code in {} does not build; {advice}", root.display()).into()),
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
