//! `truecopy score`.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use truecopy_engine as engine;
use truecopy_engine::Job;
use truecopy_engine::{DefectScore, Score, Scoreboard, Tally};
use truecopy_suite::Defect;

use crate::options::{self, Fuzzing};
use crate::output::{self, cell, count};
use crate::progress::Progress;
use crate::saving::Saving;
use crate::{Outcome, explain};

/// Measure the suite against the planted defects
#[derive(Args)]
#[command(after_help = "Example:\n  truecopy score shared-codec untyped-json --baselines")]
pub struct Arguments {
    /// What to look for [default: all of them]
    #[arg(value_name = "DEFECT", value_parser = options::defect())]
    defects: Vec<&'static Defect>,
    /// How many seeds to try on each defect
    #[arg(long, value_name = "N", default_value = "5")]
    trials: NonZeroU32,
    /// How long a trial lasts before it counts as a miss
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds(), default_value = "60")]
    time: u64,
    /// The seed of the first trial
    #[arg(long, value_name = "N", default_value = "1")]
    seed: NonZeroU32,
    /// Also try the random engine and a conventional test, for up to 10 seconds a trial
    #[arg(long)]
    baselines: bool,
    /// Save each defect's shrunk finding under DIR, in its target's folder
    #[arg(long, value_name = "DIR")]
    save_regressions: Option<PathBuf>,
    #[command(flatten)]
    fuzzing: Fuzzing,
    #[command(flatten)]
    saving: Saving,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { defects, trials, time, seed, baselines, save_regressions, fuzzing, saving } = arguments;
    let record = saving.begin(Job::Score);
    let (score, progress) = (Score { defects, trials, baselines, save_regressions }, Progress::default());
    let board = engine::score(&score, &fuzzing.settings(time, seed), &|event| {
        record.hear(event);
        progress.show(event);
    })?;
    record.save(&board);
    output::result(&board, fuzzing.running.json, |board| text(board, baselines, fuzzing.running.timeout))?;
    Ok(board.false_alarms == 0 && board.defects.iter().all(|defect| defect.tally.is_perfect()))
}

fn text(board: &Scoreboard, has_baselines: bool, timeout: u64) -> String {
    let mut text: String = board.uncounted.iter().map(|filed| explain::filed(filed, None, timeout)).collect();
    let mut headings = vec!["defect", "class", "target", ">found", ">executions", ">seconds", "oracle"];
    if has_baselines {
        headings.extend([">random", ">seconds", ">conventional"]);
    }
    text += &output::table(&headings, board.defects.iter().map(row));
    let in_order =
        BTreeSet::from_iter(board.defects.iter().map(|defect| (defect.class.len(), defect.class_in_words())));
    let classes = in_order.into_iter().map(|(_, words)| words);
    text += &explain::section("\nThe classes", &Vec::from_iter(classes).join("\n"));
    let perfect = |tally: fn(&DefectScore) -> Option<&Tally>| {
        board.defects.iter().filter_map(tally).filter(|tally| tally.is_perfect()).count()
    };
    text +=
        &format!("\nFound in every trial: {} of {}", perfect(|row| Some(&row.tally)), board.defects.len());
    if has_baselines {
        let random = perfect(|row| Some(&row.baselines.as_ref()?.random));
        let conventional = perfect(|row| Some(&row.baselines.as_ref()?.conventional));
        text += &format!(" (random engine: {random}; conventional test: {conventional})");
    }
    format!(
        "{text}. Median seconds: {}. False alarms: {}.",
        seconds(board.median_seconds),
        board.false_alarms
    )
}

fn row(defect: &DefectScore) -> Vec<String> {
    let mut row = vec![
        defect.name.clone(),
        defect.class.clone(),
        defect.target.clone(),
        found(&defect.tally),
        cell(defect.tally.median_executions, count),
        seconds(defect.tally.median_seconds),
        cell(defect.oracle.zip(defect.kind), |(oracle, kind)| format!("{oracle}: {kind}")),
    ];
    if let Some(baselines) = &defect.baselines {
        let random = &baselines.random;
        row.extend([found(random), seconds(random.median_seconds), found(&baselines.conventional)]);
    }
    row
}

fn found(tally: &Tally) -> String {
    if tally.found == 0 { "missed".to_owned() } else { format!("{}/{}", tally.found, tally.trials) }
}

fn seconds(median: Option<f64>) -> String {
    cell(median, |seconds| format!("{seconds:.2}"))
}
