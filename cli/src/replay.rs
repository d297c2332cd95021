//! `truecopy replay`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::TypedValueParser;
use clap::{Args, Command};
use truecopy_engine as engine;
use truecopy_engine::{Checkout, Replay, ReplayReport};
use truecopy_suite::{Defect, Target};

use crate::flink::{ClassPath, Flink};
use crate::output::{self, shell_word};
use crate::progress::Progress;
use crate::saving::Saving;
use crate::{Outcome, explain, options};

/// Run a saved finding or an input again, and explain it
#[derive(Args)]
#[command(override_usage = "truecopy replay [OPTIONS] [TARGET] <FILE> [-- <COMMAND>...]")]
#[command(
    after_help = "Example:\n  truecopy replay corpus/regressions/concurrent_duplicate/shared-codec.json \
                        --defect shared-codec"
)]
pub struct Arguments {
    /// A saved finding, a case or a raw input; - is standard input. Only a raw input needs its TARGET before it
    #[arg(value_name = "FILE")]
    first: PathBuf,
    #[arg(hide = true)]
    second: Option<PathBuf>,
    /// The subject that a raw input is for, in place of a TARGET
    #[arg(long, value_name = "NAME", value_parser = options::subject(), conflicts_with_all = ["second", "defect"])]
    subject: Option<&'static str>,
    /// Switch on a planted defect; without one the clean codec runs, whatever the file was found with
    #[arg(long, value_name = "NAME", value_parser = options::defect(), hide_possible_values = true)]
    defect: Option<&'static Defect>,
    /// Take the file as a raw input even if it looks like JSON
    #[arg(long)]
    raw: bool,
    /// Count a case that takes longer than this as a finding [default: 5, or 2 for the finding of an audit]
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds())]
    timeout: Option<u64>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flink: Flink,
    #[command(flatten)]
    class_path: ClassPath,
    #[command(flatten)]
    saving: Saving,
    /// For a finding in your own serializer, what runs its audit [default: `cargo test`, on the test that found it]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// clap cannot tell an optional argument from the required one after it, so this one is parsed late.
fn target(name: &OsStr) -> &'static Target {
    options::target()
        .parse_ref(
            &Command::new("truecopy replay"),
            Some(&clap::Arg::new("TARGET").required(true).num_args(1)),
            name,
        )
        .unwrap_or_else(|error| error.exit())
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { first, second, subject, defect, raw, timeout, json, flink, class_path, saving, command } =
        arguments;
    let (target, file) = (second.as_ref().map(|_| target(first.as_os_str())), second.unwrap_or(first));
    let (defect, progress) = (options::or_from_environment(defect)?, Progress::default());
    let (timeout, jar) = (timeout.map(Duration::from_secs), flink.jar().map(Into::into));
    let replay = Replay {
        target,
        subject,
        defect,
        file,
        raw,
        timeout,
        checkout: Checkout::here(),
        jar,
        class_path: class_path.entries(),
        command,
    };
    let report = engine::replay(&replay, &|event| progress.show(event))?;
    if let Some(found_with) = report.found_with.as_ref().filter(|&name| Some(name) != report.defect.as_ref())
    {
        output::note(&format!(
            "note: this was found with --defect {}, which is off now",
            shell_word(found_with)
        ));
    }
    if report.is_resolved {
        match saving.results().close_finding(&engine::origin(), &report.replayed.case) {
            Ok(true) => output::note("note: the finding is closed"),
            Ok(false) => {}
            Err(error) => output::note(&format!("note: {error}")),
        }
    }
    output::result(&report, json, text)?;
    Ok(report.replayed.finding.is_none())
}

fn text(report: &ReplayReport) -> String {
    let (place, report) =
        (explain::place_of(&report.replayed.case, report.defect.as_deref()), &report.replayed);
    let verdict = match &report.finding {
        Some(finding) => explain::explain(&place, finding, &report.description),
        None => format!("Passed in {place}\n\n{}", report.description),
    };
    if report.trace.is_empty() {
        return verdict;
    }
    format!("{}\n\nThe trace:\n{}", verdict.trim_end(), report.trace.join("\n"))
}
