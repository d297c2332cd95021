//! The open findings, and what was fuzzed by `truecopy hunt`.

use maud::{Markup, html};
use serde::Deserialize;
use truecopy_harness::{Finding, Timeline};
use truecopy_payload::{counted, number};

use super::latest::Latest;
use super::words::{Text, facts};
use super::{Part, Shown};
use crate::results::Shelf;
use crate::{Job, KeptFinding, ResultsError};

#[derive(Deserialize)]
struct Hunt {
    defect: Option<String>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    target: String,
    executions: u64,
    seconds: f64,
    edges: Option<u64>,
    findings: Vec<Filed>,
}

#[derive(Deserialize)]
pub(super) struct Filed {
    path: String,
    defect: Option<String>,
    reproduced: bool,
    occurrences: u64,
    description: String,
    finding: Finding,
    case: Case,
}

#[derive(Deserialize)]
struct Case {
    target: String,
}

pub(super) fn part(shelf: &mut Shelf, all: &[&str]) -> Part {
    let runs = shelf.runs::<Hunt>(Job::Hunt);
    // A hunt with a defect on says nothing of the clean codec, so neither replaces the other.
    let latest = Latest::of(&runs, |hunt| {
        let suffix = hunt.defect.as_ref().map(|defect| format!(" with {defect:.80}")).unwrap_or_default();
        hunt.targets.iter().map(move |target| (target.target.clone() + &suffix, target))
    });
    let open = shelf.open_findings();
    let mut readable = Vec::new();
    for KeptFinding { origin, filed } in &open {
        match Filed::deserialize(filed) {
            Ok(filed) => readable.push((origin, filed)),
            Err(error) => shelf.unreadable.push(ResultsError::Unreadable {
                path: filed["path"].as_str().unwrap_or("a finding").into(),
                reason: format!("its record is damaged: {error}"),
            }),
        }
    }
    let (real, planted): (Vec<_>, Vec<_>) = readable.iter().partition(|(_, filed)| filed.defect.is_none());
    let is_clean_run = runs.iter().any(|run| run.result.defect.is_none());
    let shows_real = is_clean_run || !real.is_empty();
    let counts = [
        shows_real.then(|| format!("{} in the clean codec", real.len())),
        (!shows_real || !planted.is_empty()).then(|| format!("{} planted", planted.len())),
    ];
    let shown = (latest.is_some() || !readable.is_empty()).then(|| Shown {
        headline: Vec::from_iter(counts.into_iter().flatten()).join(", "),
        needs_attention: !real.is_empty(),
        body: html! {
            @if let Some(latest) = &latest { (latest.provenance(all)) }
            @if !readable.is_empty() {
                p { "Each finding stays here until it passes " code { "truecopy replay" } " on the clean codec." }
            }
            @for (origin, filed) in real.iter().chain(&planted) {
                (finding(filed))
                p .origin { "Last seen " (Text(&origin.time())) ", by " (Text(&origin.source())) "." }
            }
            @if let Some(latest) = &latest { (table(latest)) }
        },
    });
    Part { title: "Findings", command: "truecopy hunt", shown }
}

fn table(latest: &Latest<'_, Target>) -> Markup {
    html! {
        div .scroll tabindex="0" { table .figures {
            tr { th { "Latest hunt" } th { "Findings" } th { "Executions" } th { "Seconds" } th { "Edges" } }
            @for entry in &latest.0 {
                tr {
                    th scope="row" { (Text(&entry.subject)) }
                    td { (entry.item.findings.len()) }
                    td { (number(entry.item.executions)) }
                    td { (format!("{:.1}", entry.item.seconds)) }
                    td { @if let Some(edges) = entry.item.edges { (number(edges)) } }
                }
            }
        } }
    }
}

pub(super) fn finding(filed: &Filed) -> Markup {
    html! {
        article {
            h3 {
                (filed.finding.kind()) " in " (Text(&filed.case.target)) ", "
                @match &filed.defect {
                    Some(defect) => { "with the planted defect " (Text(defect)) },
                    None => span .bad { "on the clean codec" },
                }
            }
            (details(&filed.finding, &filed.description))
            p .quiet {
                (counted(filed.occurrences, "input")) " failed in this way. "
                @if !filed.reproduced { "It did not happen again. " }
                "Saved as " code { (Text(&filed.path)) }
            }
        }
    }
}

/// What failed, in which `case`, and how any threads took turns.
pub(super) fn details(finding: &Finding, case: &str) -> Markup {
    html! {
        (facts(&[
            ("Detail", Some(finding.message())),
            ("Went in", finding.value()),
            ("Came back", finding.came_back()),
            ("The case", Some(case).filter(|case| !case.is_empty())),
        ]))
        @if let Some(steps) = finding.timeline() { (timeline(steps)) }
    }
}

fn timeline(timeline: &Timeline) -> Markup {
    /// The scheduler runs four at most, and a damaged file must not make the table quadratic.
    const MOST_THREADS: usize = 16;
    let threads = timeline.threads().len().min(MOST_THREADS);
    html! {
        div .scroll tabindex="0" { table .timeline {
            tr { @for thread in timeline.threads().take(threads) { th { (Text(thread)) } } }
            @for step in timeline.steps() {
                tr {
                    @for thread in 0..threads {
                        @if thread == step.thread() { td .acts .bad[step.is_failure()] { (Text(step.text())) } } @else { td {} }
                    }
                }
            }
        } }
    }
}
