//! `truecopy replay`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use truecopy_engine as engine;
use truecopy_engine::{Replay, ReplayReport};
use truecopy_suite::{Defect, Target, explain};

use crate::options::{self, Running};
use crate::output::{self, shell_word};
use crate::progress::Progress;
use crate::saving::{self, Saving};
use crate::{Outcome, handover};

/// Run one input and explain it
#[derive(Args)]
#[command(after_help = "Example:\n  truecopy replay concurrent_duplicate \
    corpus/regressions/concurrent_duplicate/shared-codec.json --defect shared-codec")]
pub struct Arguments {
    /// The target that the file is for
    #[arg(value_parser = options::target())]
    target: &'static Target,
    /// A saved finding, a case or a raw input; - is standard input
    file: PathBuf,
    /// Switch on a planted defect; without one the clean codec runs, whatever the file was found with
    #[arg(long, value_name = "NAME", value_parser = options::defect(), hide_possible_values = true)]
    defect: Option<&'static Defect>,
    /// Take the file as a raw input even if it looks like JSON
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    saving: Saving,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { target, file, defect, raw, running, saving } = arguments;
    let (defect, progress) = (options::or_from_environment(defect)?, Progress::default());
    let timeout = Duration::from_secs(running.timeout);
    let replay = Replay { target, defect, file, raw, timeout, checkout: handover::checkout() };
    let report = engine::replay(&replay, &|event| progress.show(event))?;
    if let Some(found_with) = report.found_with.as_ref().filter(|&name| Some(name) != report.defect.as_ref())
    {
        output::note(&format!(
            "note: this was found with --defect {}, which is off now",
            shell_word(found_with)
        ));
    }
    if report.is_resolved {
        match saving.results().close_finding(&saving::origin(), &report.case) {
            Ok(true) => output::note("note: the finding is closed"),
            Ok(false) => {}
            Err(error) => output::note(&format!("note: {error}")),
        }
    }
    output::result(&report, running.json, text)?;
    Ok(report.finding.is_none())
}

fn text(report: &ReplayReport) -> String {
    let place = explain::place(&report.target, report.defect.as_deref());
    let verdict = match &report.finding {
        Some(finding) => explain::finding(&place, finding, &report.description),
        None => format!("Passed in {place}\n\n{}", report.description),
    };
    if report.trace.is_empty() {
        return verdict;
    }
    format!("{}\n\nThe trace:\n{}", verdict.trim_end(), report.trace.join("\n"))
}
