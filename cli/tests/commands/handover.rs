//! Whose code a command tests inside a checkout. Cargo is a stand-in.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::nightly::{checkout_with, script, write};
use crate::{Run, checkout, command, read_json};

const COMMANDS: [&str; 7] =
    ["replay decode -", "audit truecopy", "hunt --engine random", "score", "simulate", "bench", "nightly"];

/// The sources of this program, and a cargo that does `build`.
fn copy_of_checkout(build: &str) -> TempDir {
    let folder = checkout_with("");
    let mut copy = std::process::Command::new("bash");
    let line = r#"tar -ch Cargo.* $(ls -d {*,*/*}/{Cargo.toml,build.rs,src,java,drivers} 2>/dev/null | grep -v ^target/) | tar -x -C "$0""#;
    Run::of(copy.args(["-ec", line]).arg(folder.path()).current_dir(checkout())).exits(0);
    script(&folder.path().join("bin/cargo"), build);
    script(&folder.path().join("bin/git"), r#"[ "$1" != rev-parse ] || echo 0123abcd"#);
    folder
}

fn truecopy(folder: &TempDir, arguments: &str) -> Run {
    let mut command = command(folder.path().join("fuzz"), arguments);
    Run::of(command.env("PATH", folder.path().join("bin")))
}

fn saved_origin(folder: &TempDir) -> (Run, Value) {
    let results = tempdir().unwrap();
    let hunt = "hunt edit --engine random --empty-corpus --time 1 --timeout 60 --results";
    let run = truecopy(folder, &format!("{hunt} {}", results.path().display())).exits(0);
    let mut files = fs::read_dir(&results).unwrap().map(|file| file.unwrap().path());
    (run, read_json(&files.find(|path| path.extension().is_some()).unwrap())["origin"].take())
}

fn append(path: &Path, text: &str) {
    write(path, &(fs::read_to_string(path).unwrap_or_default() + text));
}

#[test]
fn the_checkouts_own_program_builds_nothing_and_saves_its_commit() {
    let folder = copy_of_checkout("exit 101");
    for name in ["README.md", "codec/tests/more.rs", "codec/src/.lib.rs.swp"] {
        append(&folder.path().join(name), "not in the program");
    }
    let (run, origin) = saved_origin(&folder);
    assert_eq!(origin["commit"], "0123abcd");
    assert!(!run.err.contains("built"), "{}", run.err);
}

#[test]
fn code_that_does_not_build_passes_no_command() {
    let folder = copy_of_checkout("exit 101");
    append(&folder.path().join("codec/src/lib.rs"), "compile_error!(\"\");");
    for arguments in COMMANDS {
        truecopy(&folder, arguments).exits(2).notes("does not build");
    }
    truecopy(&folder, "completions bash").exits(0);
}

#[test]
fn after_any_change_the_checkouts_program_runs_the_command() {
    for name in [
        "codec/src/new.rs",
        "fuzz/suite/src/java/classes.json",
        "fuzz/harness/Cargo.toml",
        "cli/src/main.rs",
        "Cargo.lock",
    ] {
        let folder =
            copy_of_checkout(r#"echo '{"executable": null}'; echo "{\"executable\": \"$PWD/built\"}""#);
        script(&folder.path().join("built"), r#"echo "built: $*"; exit 1"#);
        append(&folder.path().join(name), "\n");
        truecopy(&folder, "audit truecopy --seed 7").exits(1).says("built: audit truecopy --seed 7");
    }
}

#[test]
fn a_program_that_is_still_not_the_checkouts_says_so_and_saves_no_commit() {
    let folder =
        copy_of_checkout(&format!(r#"echo '{{"executable": "{}"}}'"#, env!("CARGO_BIN_EXE_truecopy")));
    append(&folder.path().join("codec/src/lib.rs"), "\n");
    let (run, origin) = saved_origin(&folder);
    run.notes("this tests the code that is built into truecopy");
    assert_eq!(origin["commit"], Value::Null);
}
