//! `truecopy real-bugs`.

use std::num::NonZeroUsize;

use clap::Args;
use serde::Serialize;
use truecopy_engine::{self as engine, BugScore, NewestAudit};

use crate::Outcome;
use crate::output::{self, cell};
use crate::progress::Progress;

/// Measure the audit against published bugs in other people's serializers
///
/// It downloads, builds and runs the releases that fuzz/real-bugs.toml lists. Each one's folder, with its report, is left in
/// target/real-bugs.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  truecopy real-bugs toml-none-in-list\n  truecopy real-bugs --newest ron --json"
)]
pub struct Arguments {
    /// The bugs, or with --newest the crates and adapters [default: all of them]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Audit the newest version of each crate and package instead, and run the tests of its findings
    #[arg(long)]
    newest: bool,
    /// How many to work on at once
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Board {
    Bugs(Vec<BugScore>),
    Crates(Vec<NewestAudit>),
}

pub fn run(Arguments { names, newest, jobs, json }: Arguments) -> Outcome {
    let progress = Progress::default();
    let board = match newest {
        false => Board::Bugs(engine::real_bugs(&names, jobs, &|event| progress.show(event))?),
        true => Board::Crates(engine::newest_releases(&names, jobs, &|event| progress.show(event))?),
    };
    output::result(&board, json, |board| match board {
        Board::Bugs(bugs) => score(bugs),
        Board::Crates(crates) => audits(crates),
    })?;
    Ok(match board {
        Board::Bugs(bugs) => bugs.iter().all(|bug| bug.found.is_some() || bug.out_of_reach),
        Board::Crates(crates) => crates.iter().all(|audit| audit.report.is_clean()),
    })
}

fn score(bugs: &[BugScore]) -> String {
    let row = |bug: &BugScore| {
        vec![
            bug.name.clone(),
            bug.affected.clone(),
            bug.fixed.clone().unwrap_or("open".to_owned()),
            cell(bug.seconds, |seconds| format!("{seconds:.0}")),
            bug.found.as_ref().map_or("missed".to_owned(), |example| format!("{:.100}", example.input())),
        ]
    };
    let table = output::table(&["bug", "affected", "fixed", ">seconds", "found as"], bugs.iter().map(row));
    let misses = bugs
        .iter()
        .filter_map(|bug| Some(format!("\n{}: {}. {}", bug.name, bug.about, bug.missed.as_ref()?)));
    let found = |bugs: &[&BugScore]| {
        format!("{} of {}", bugs.iter().filter(|bug| bug.found.is_some()).count(), bugs.len())
    };
    let all = Vec::from_iter(bugs);
    let languages = all.chunk_by(|first, second| first.language == second.language).map(|bugs| {
        let (fixed, open): (Vec<_>, Vec<_>) = bugs.iter().partition(|bug| bug.fixed.is_some());
        format!("  {}: {} fixed, and {} open\n", bugs[0].language, found(&fixed), found(&open))
    });
    format!(
        "{table}\n\nFound: {}.\n{}{}",
        found(&all),
        String::from_iter(languages),
        String::from_iter(misses)
    )
}

fn audits(crates: &[NewestAudit]) -> String {
    let row = |audit: &NewestAudit| {
        let (findings, seconds) = (audit.report.findings(), format!("{:.0}", audit.seconds));
        vec![
            audit.name.clone(),
            audit.version.clone(),
            seconds,
            findings.to_string(),
            format!("{} of {}", audit.tests - audit.unconfirmed.len(), audit.tests),
        ]
    };
    let table = output::table(
        &["name", "version", ">seconds", ">findings", ">tests that fail"],
        crates.iter().map(row),
    );
    format!("{table}\n\nEach report, with its tests, is target/real-bugs/NAME-newest/report.txt.")
}
