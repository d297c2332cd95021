//! `truecopy hunt`.

use std::cmp::Reverse;
use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use truecopy_engine as engine;
use truecopy_engine::Job;
use truecopy_engine::{Hunt, HuntReport, TargetReport};
use truecopy_suite::{Defect, Target};

use crate::flink::Flink;
use crate::options::{self, Fuzzing};
use crate::output::{self, cell, count};
use crate::progress::Progress;
use crate::saving::Saving;
use crate::{Outcome, explain};

/// Fuzz the codec or another serializer, and shrink, save and explain what fails
#[derive(Args)]
#[command(
    after_help = "Examples:\n  truecopy hunt --defect shared-codec\n  truecopy hunt --subject rmp-serde"
)]
pub struct Arguments {
    /// What to fuzz [default: the defect's own target or, with no defect, all of them]
    #[arg(value_name = "TARGET", value_parser = options::target())]
    targets: Vec<&'static Target>,
    /// Fuzz a serializer that `truecopy audit` knows, with the checks of its audit
    #[arg(long = "subject", value_name = "NAME", value_parser = options::subject(), conflicts_with = "defect")]
    subjects: Vec<&'static str>,
    /// How long to fuzz each target
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds(), default_value = "5")]
    time: u64,
    /// The seed, from 1 [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<NonZeroU32>,
    /// Switch on a planted defect; `truecopy score --help` lists them
    #[arg(long, value_name = "NAME", value_parser = options::defect(), hide_possible_values = true)]
    defect: Option<&'static Defect>,
    /// Start from nothing instead of the committed corpus
    #[arg(long)]
    empty_corpus: bool,
    /// Keep the inputs that reach new code, in a folder for each target under DIR
    #[arg(long, value_name = "DIR")]
    save_corpus: Option<PathBuf>,
    /// Go on after a finding until the time is up, and group the findings that are alike
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    fuzzing: Fuzzing,
    #[command(flatten)]
    flink: Flink,
    #[command(flatten)]
    saving: Saving,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments {
        targets,
        subjects,
        flink,
        time,
        seed,
        defect,
        empty_corpus,
        save_corpus,
        keep_going,
        fuzzing,
        saving,
    } = arguments;
    let defect = options::or_from_environment(defect)?;
    let record = saving.begin(Job::Hunt);
    let seed = seed.unwrap_or_else(options::new_seed);
    let (hunt, progress) = (
        Hunt {
            targets,
            subjects,
            jar: flink.jar().map(Into::into),
            defect,
            empty_corpus,
            save_corpus,
            keep_going,
        },
        Progress::default(),
    );
    let report = engine::hunt(&hunt, &fuzzing.settings(time, seed), &|event| {
        record.hear(event);
        progress.show(event);
    })?;
    record.save(&report);
    record.recall_findings();
    output::result(&report, fuzzing.running.json, |report| text(report, &flink, fuzzing.running.timeout))?;
    Ok(report.targets.iter().all(|target| target.findings.is_empty()))
}

fn text(report: &HuntReport, flink: &Flink, timeout: u64) -> String {
    let mut text = String::new();
    for filed in report.targets.iter().flat_map(|target| &target.findings) {
        text += &explain::filed(filed, flink.jar(), timeout);
        if filed.occurrences > 1 {
            text += &format!("{} inputs failed in this way.\n\n", count(filed.occurrences));
        }
        if report.defect.is_some() && filed.saved.defect.is_none() {
            text += "The defect is not the cause: the clean codec fails on this input too.\n\n";
        }
    }
    let headings = [
        "target",
        ">executions",
        ">per second",
        ">edges",
        ">values",
        ">shared",
        ">cyclic",
        ">switched",
        ">ladder",
        ">findings",
    ];
    let engine = report.engine.name();
    format!(
        "{text}{}\n\nEngine {engine}, seed {}. Values in a case: median/90th percentile/largest.{}",
        output::table(&headings, report.targets.iter().map(row)),
        report.seed,
        large_cases(report)
    )
}

fn large_cases(report: &HuntReport) -> String {
    let ladders = Vec::from_iter(report.targets.iter().filter_map(|target| target.large.as_ref()));
    let mut largest = Vec::from_iter(ladders.iter().flat_map(|large| &large.largest));
    largest.sort_by_key(|&(label, most)| (label, Reverse(most)));
    largest.dedup_by_key(|&mut (label, _)| label);
    let counts =
        Vec::from_iter(largest.iter().map(|&(label, &most)| format!("{} {label}", count(most as u64))));
    let mut text = String::new();
    if !counts.is_empty() {
        text += &format!("\nThe large cases reached {}.", counts.join(", "));
    }
    let is_cut_short = |target: &TargetReport| {
        target.findings.is_empty() && target.large.as_ref().is_some_and(|large| large.climbed < large.rungs)
    };
    if report.targets.iter().any(is_cut_short) {
        text += "\nTime ran out on a ladder of large cases. Give a longer --time to climb it all.";
    }
    text
}

fn row(target: &TargetReport) -> Vec<String> {
    let percent = |share: f64| format!("{:.0}%", share * 100.0);
    vec![
        target.name(),
        count(target.executions),
        count(target.executions_per_second as u64),
        cell(target.edges, count),
        cell(target.cases, |cases| {
            format!("{}/{}/{}", cases.median_values, cases.p90_values, cases.max_values)
        }),
        cell(target.cases, |cases| percent(cases.shared)),
        cell(target.cases, |cases| percent(cases.cyclic)),
        cell(target.cases, |cases| percent(cases.switched)),
        cell(target.large.as_ref(), |large| format!("{}/{}", large.climbed, large.rungs)),
        target.findings.len().to_string(),
    ]
}
