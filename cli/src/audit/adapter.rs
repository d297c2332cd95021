//! `truecopy audit python`, `node` and `driver`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use truecopy_adapters::{Audit, Driver, KnownLosses};
use truecopy_harness::DEFAULT_AUDIT_SEED;

use crate::options::{self, Findings};
use crate::{Outcome, output};

/// Test a Python serializer, from a file with encode and decode. This runs that file
#[derive(Args)]
#[command(
    after_help = "Examples:\n  truecopy audit python mine.py\n  truecopy audit python mine.py --accept\n  \
                        truecopy audit python mine.py --python .venv/bin/python --findings losses"
)]
pub struct Python {
    /// The interpreter, which brings its packages
    #[arg(
        long,
        value_name = "PROGRAM",
        default_value = "python3",
        env = "TRUECOPY_PYTHON",
        hide_env_values = true
    )]
    python: PathBuf,
    #[command(flatten)]
    common: Common,
}

/// Test a JavaScript serializer, from a module that exports encode and decode. This runs that module
#[derive(Args)]
#[command(after_help = "Examples:\n  truecopy audit node mine.mjs\n  truecopy audit node mine.mjs --accept")]
pub struct Node {
    /// The interpreter
    #[arg(long, value_name = "PROGRAM", default_value = "node")]
    node: PathBuf,
    #[command(flatten)]
    common: Common,
}

/// Test a serializer in another language, through a driver of your own
#[derive(Args)]
#[command(after_help = "Example:\n  truecopy audit driver mine.rb -- ruby driver.rb")]
pub struct Other {
    #[command(flatten)]
    common: Common,
    /// What starts the driver
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Args)]
struct Common {
    /// The file with encode and decode, and perhaps copy, examples and models
    #[arg(value_name = "ADAPTER")]
    adapter: PathBuf,
    /// The losses that do not fail the audit [default: ADAPTER.known, if there is one]
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Add every new loss to that file
    #[arg(long)]
    accept: bool,
    /// Try only values made from the adapter's examples and models
    #[arg(long)]
    only_own: bool,
    /// Start no case after so long
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds(), default_value_t = Audit::USUAL_SECONDS)]
    time: u64,
    /// Count a case as a hang after so much processor time, or three times that on the clock
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds(), default_value_t = Audit::USUAL_TIMEOUT_SECONDS)]
    timeout: u64,
    /// Chooses the random values
    #[arg(long, value_name = "N", default_value_t = DEFAULT_AUDIT_SEED)]
    seed: u64,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    findings: Findings,
}

impl Python {
    pub fn run(self) -> Outcome {
        self.common.run(Driver::Python(self.python))
    }
}

impl Node {
    pub fn run(self) -> Outcome {
        self.common.run(Driver::Node(self.node))
    }
}

impl Other {
    pub fn run(mut self) -> Outcome {
        self.common.run(Driver::Other(self.command.remove(0).into(), self.command))
    }
}

impl Common {
    fn run(self, driver: Driver) -> Outcome {
        let Self { adapter, known, accept, only_own, time, timeout, seed, json, findings } = self;
        let may_be_absent = accept || known.is_none();
        let mut known =
            KnownLosses::read(&known.unwrap_or_else(|| KnownLosses::beside(&adapter)), may_be_absent)?;
        let findings = findings.folder_of(adapter.file_stem().unwrap_or_default());
        let [time, timeout] = [time, timeout].map(Duration::from_secs);
        let audit = Audit { driver, adapter, findings, seed, time, timeout, only_own };
        let mut report = audit.run(&known)?;
        let mut text = report.to_string();
        let accepted = accept.then(|| known.accept(&mut report));
        if report.findings.iter().any(|finding| finding.examples[0].script.is_some()) {
            text += &format!(" Their scripts are in {}.", audit.findings.display());
        }
        match &accepted {
            Some(Ok(count)) => text += &format!("\nLosses added to {}: {count}.", known.path().display()),
            None if !report.is_clean() => {
                text += &format!("\nTo accept them in {}, add --accept.", known.path().display())
            }
            _ => {}
        }
        output::result(&report, json, |_| text)?;
        accepted.transpose()?;
        Ok(report.is_clean())
    }
}
