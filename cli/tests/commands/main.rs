//! The commands, run as a user runs them.

#[cfg(unix)]
mod adapters;
mod audit;
mod dependencies;
mod flink;
mod golden;
#[cfg(unix)]
mod handover;
mod help;
mod hunt;
mod job;
mod libfuzzer;
#[cfg(unix)]
mod minimise;
#[cfg(unix)]
mod nightly;
mod open_findings;
mod payloads;
mod regressions;
mod replay;
mod report;
mod score;
mod simulate;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use truecopy_suite::Defect;

/// How a command ended.
struct Run {
    code: i32,
    out: String,
    err: String,
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(self.out.contains(words), "{words:?} is not in:\n{}", self.out);
        self
    }

    #[track_caller]
    fn notes(self, words: &str) -> Self {
        assert!(self.err.contains(words), "{words:?} is not in:\n{}", self.err);
        self
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.out, self.err))
    }
}

/// `truecopy` in `folder`, with arguments that are split at spaces.
fn command(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_truecopy"));
    command.current_dir(folder).args(arguments.split_whitespace());
    // Or its runs would end up in the developer's own report, and its findings in another test's night.
    let test = std::thread::current().name().unwrap_or_default().replace(':', "-");
    command.env("TRUECOPY_RESULTS", Path::new(env!("CARGO_TARGET_TMPDIR")).join("results").join(test));
    command
}

fn truecopy(folder: impl AsRef<Path>, arguments: &str) -> Run {
    Run::of(&mut command(folder, arguments))
}

fn checkout() -> PathBuf {
    Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap()).parent().unwrap().to_owned()
}

fn regression(defect: &Defect) -> PathBuf {
    checkout().join(format!("corpus/regressions/{}/{}.json", defect.target().name(), defect.name()))
}

fn read_json(path: &Path) -> Value {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&bytes).unwrap()
}

/// The only finding of a hunt in one target.
fn only_finding(report: &Value) -> &Value {
    let findings = report["targets"][0]["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 1, "{report}");
    assert_eq!(findings[0]["reproduced"], true, "{report}");
    &findings[0]
}
