//! The open findings, and what was fuzzed by `truecopy hunt`.

use maud::{Markup, html};
use serde::Deserialize;
use truecopy_harness::text::Facts;
use truecopy_payload::{counted, number};

use super::latest::Latest;
use super::words::{Text, facts};
use super::{Part, Shown};
use crate::results::Listing;
use crate::{EngineError, FiledFinding, HuntReport, Job, KeptFinding, TargetReport};

pub(super) fn part(listing: &mut Listing, all: &[&str]) -> Part {
    let runs = listing.runs::<HuntReport>(Job::Hunt);
    // A hunt with a defect on says nothing of the clean codec, so neither replaces the other.
    let latest = Latest::of(&runs, |hunt| {
        let suffix = hunt.defect.as_ref().map(|defect| format!(" with {defect:.80}")).unwrap_or_default();
        hunt.targets.iter().map(move |target| (target.name() + &suffix, target))
    });
    let open = listing.open_findings();
    let mut readable = Vec::new();
    for KeptFinding { origin, filed } in &open {
        match FiledFinding::deserialize(filed) {
            Ok(filed) => readable.push((origin, filed)),
            Err(error) => listing.unreadable.push(EngineError::Unreadable {
                path: filed["path"].as_str().unwrap_or("a finding").into(),
                reason: format!("its record is damaged: {error}"),
            }),
        }
    }
    let (real, planted): (Vec<_>, Vec<_>) =
        readable.iter().partition(|(_, filed)| filed.saved.defect.is_none());
    let is_clean_run = runs
        .iter()
        .any(|run| run.result.defect.is_none() && run.result.targets.iter().any(|it| it.subject.is_none()));
    let shows_real = is_clean_run || !real.is_empty();
    let of_subjects = latest.iter().flat_map(Latest::items).filter(|target| target.subject.is_some());
    let has_subjects = of_subjects.clone().next().is_some();
    let elsewhere = Vec::from_iter(of_subjects.flat_map(|target| &target.findings));
    let counts = [
        shows_real.then(|| format!("{} in the clean codec", real.len())),
        has_subjects.then(|| format!("{} in other serializers", elsewhere.len())),
        (!shows_real && !has_subjects || !planted.is_empty()).then(|| format!("{} planted", planted.len())),
    ];
    let shown = (latest.is_some() || !readable.is_empty()).then(|| Shown {
        headline: Vec::from_iter(counts.into_iter().flatten()).join(", "),
        needs_attention: !real.is_empty() || !elsewhere.is_empty(),
        body: html! {
            @if let Some(latest) = &latest { (latest.provenance(all)) }
            @if !readable.is_empty() {
                p { "Each finding stays here until it passes " code { "truecopy replay" } " on the clean codec." }
            }
            @for (origin, filed) in real.iter().chain(&planted) {
                (finding(filed))
                p .origin { "Last seen " (Text(&origin.time())) ", by " (Text(&origin.source())) "." }
            }
            @for filed in &elsewhere { (finding(filed)) }
            @if let Some(latest) = &latest { (table(latest)) }
        },
    });
    Part { title: "Findings", command: "truecopy hunt", shown }
}

fn table(latest: &Latest<'_, TargetReport>) -> Markup {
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

pub(super) fn finding(filed: &FiledFinding) -> Markup {
    html! {
        article {
            h3 {
                @let case = &filed.saved.case;
                (filed.saved.finding.kind()) " in " (Text(case.subject().unwrap_or(case.target())))
                @match &filed.saved.defect {
                    Some(defect) => { ", with the planted defect " (Text(defect)) },
                    None if case.subject().is_some() => {},
                    None => { ", " span .bad { "on the clean codec" } },
                }
            }
            (facts(&Facts::of(&filed.saved.finding), &filed.description))
            p .quiet {
                (counted(filed.occurrences, "input")) " failed in this way. "
                @if !filed.reproduced { "It did not happen again. " }
                "Saved as " code { (Text(&filed.path.to_string_lossy())) }
            }
        }
    }
}
