//! `truecopy minimise`.

use std::env;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use truecopy_engine as engine;
use truecopy_engine::Job;
use truecopy_engine::{CorpusReport, Minimise, MinimiseReport, Project};

use crate::Outcome;
use crate::options::{self, Instrumentation, Running};
use crate::output::{self, count, shell_word};
use crate::progress::Progress;
use crate::saving::Saving;

/// Shrink the corpus of any cargo-fuzz project without losing coverage
#[derive(Args)]
#[command(
    after_help = "Examples:\n  truecopy minimise --check\n  truecopy minimise --edges --add shard-1 --add shard-2"
)]
pub struct Arguments {
    /// Whose corpus to shrink [default: every target of the project]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Merge in the inputs under DIR/<target>/ or, for one target, under DIR itself
    #[arg(long, value_name = "DIR")]
    add: Vec<PathBuf>,
    /// Change nothing, and exit with 1 if something would change
    #[arg(long)]
    check: bool,
    /// Keep every edge, but not every count of how often it is taken: far fewer files
    #[arg(long)]
    edges: bool,
    /// The cargo-fuzz package [default: fuzz/, here or above]
    #[arg(long, value_name = "DIR")]
    fuzz_dir: Option<PathBuf>,
    /// Use only the build with this [default: none to measure, and address to look for failures]
    #[arg(long)]
    sanitizer: Option<Instrumentation>,
    /// How many targets to work on at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Count an input that takes more memory than this as a finding
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u32).range(64..=1 << 30))]
    #[arg(default_value_t = Minimise::USUAL_MEGABYTES)]
    memory: u32,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    saving: Saving,
    /// Options for `cargo fuzz build`, such as --features
    #[arg(last = true, value_name = "BUILD_OPTION")]
    build_options: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments {
        targets,
        add,
        check,
        edges,
        fuzz_dir,
        sanitizer,
        jobs,
        memory,
        running,
        saving,
        build_options,
    } = arguments;
    let job = Minimise {
        project: match fuzz_dir {
            Some(folder) => Project::at(&folder)?,
            None => Project::around(&env::current_dir()?)?,
        },
        targets,
        add,
        check,
        edges,
        sanitizer: sanitizer.map(Into::into),
        build_options,
        jobs: jobs.unwrap_or_else(options::cores),
        timeout: Duration::from_secs(running.timeout),
        memory_megabytes: memory,
    };
    let record = saving.begin_building(Job::Minimise, job.project.checkout());
    let progress = Progress::default();
    let report = engine::minimise(&job, &|event| progress.show(event))?;
    if !check {
        record.save(&report);
    }
    output::result(&report, running.json, text)?;
    Ok(report.targets.iter().all(|target| target.failing.is_empty() && !(check && target.is_changed())))
}

fn text(report: &MinimiseReport) -> String {
    let headings =
        ["target", ">files", ">after", ">bytes", ">after", ">features", ">after", ">unsteady", ">failing"];
    let mut text = output::table(&headings, report.targets.iter().map(row)) + "\n\n";
    text.extend(report.targets.iter().map(|target| files(target, report.check)));
    for input in report.targets.iter().flat_map(|target| &target.failing) {
        text += &format!(
            "Kept, because it fails: {}\n  {}: {}\n\n",
            shell_word(&input.path),
            input.kind,
            input.message
        );
    }
    let added: usize = report.targets.iter().map(|target| target.added).sum();
    let removed: usize = report.targets.iter().map(|target| target.removed).sum();
    text + &match (added + removed, report.check) {
        (0, _) => "The corpus is already minimal.".to_owned(),
        (_, true) => format!("Nothing was changed. Without --check: {removed} removed, {added} added."),
        (_, false) => format!("{removed} removed, {added} added, and no feature lost."),
    }
}

/// What went, how to get it back, and what was not ours to remove.
fn files(target: &CorpusReport, check: bool) -> String {
    let list = |title: &str, paths: &[PathBuf]| -> String {
        let lines: String = paths.iter().map(|path| format!("  {}\n", shell_word(path))).collect();
        if lines.is_empty() { lines } else { format!("{title}:\n{lines}\n") }
    };
    let restore = target.backup.as_ref().map(|backup| {
        format!("To get them back: cp -Rp {}/. {}\n\n", shell_word(backup), shell_word(&target.corpus))
    });
    list(if check { "Would be removed" } else { "Removed" }, &target.removed_files)
        + &restore.unwrap_or_default()
        + &list("Left alone, as they have another use", &target.left_alone)
}

fn row(target: &CorpusReport) -> Vec<String> {
    let CorpusReport { before, after, .. } = target;
    let figures = [
        before.files as u64,
        after.files as u64,
        before.bytes,
        after.bytes,
        before.features as u64,
        after.features as u64,
        target.unsteady_features as u64,
        target.failing.len() as u64,
    ];
    [target.target.clone()].into_iter().chain(figures.map(count)).collect()
}
