//! What graph codecs lose, from `truecopy audit kryo`, `jackson` and `fory`.

use std::collections::HashMap;

use maud::{Markup, html};
use serde::Deserialize;
use truecopy_harness::Finding;
use truecopy_payload::{counted, number};

use super::findings::details;
use super::latest::Latest;
use super::words::Text;
use super::{Part, Shown};
use crate::Job;
use crate::results::Shelf;

#[derive(Deserialize)]
struct Audits {
    graph_codecs: Vec<Codec>,
}

#[derive(Deserialize)]
struct Codec {
    name: String,
    about: String,
    checks: Vec<Check>,
    findings: Vec<Group>,
    not_tested: Vec<String>,
    checkpoint_crash: Option<Races>,
}

#[derive(Deserialize)]
struct Check {
    check: String,
    cases: u64,
    not_tested: Option<String>,
}

#[derive(Deserialize)]
struct Group {
    check: String,
    kind: String,
    cases: u64,
    examples: Vec<Example>,
}

#[derive(Deserialize)]
struct Example {
    known: bool,
    steps: Vec<String>,
    finding: Finding,
}

#[derive(Deserialize)]
struct Races {
    shared: Race,
    duplicated: Race,
}

#[derive(Deserialize)]
struct Race {
    trials: u64,
    crashes: u64,
    wrong_values: u64,
    hung: bool,
}

impl Codec {
    /// Sharing one serializer is the caller's fault, so only the race with a duplicate counts.
    fn has_news(&self) -> bool {
        let race = self.checkpoint_crash.as_ref().map(|races| &races.duplicated);
        race.is_some_and(|race| race.crashes > 0 || race.wrong_values > 0 || race.hung)
            || self.findings.iter().flat_map(|group| &group.examples).any(|example| !example.known)
    }
}

pub(super) fn part(shelf: &mut Shelf) -> Part {
    let runs = shelf.runs::<Audits>(Job::Audit);
    let latest =
        Latest::of(&runs, |audits| audits.graph_codecs.iter().map(|codec| (codec.name.clone(), codec)));
    let shown = latest.map(|latest| Shown {
        headline: format!(
            "{} in {}",
            counted(latest.items().map(|codec| codec.findings.len() as u64).sum(), "finding"),
            counted(latest.by_subject().count() as u64, "codec")
        ),
        needs_attention: latest.items().any(Codec::has_news),
        body: html! { (latest.provenance(&[])) @for each in latest.items() { (codec(each)) } },
    });
    Part { title: "Graph codecs", command: "truecopy audit kryo jackson", shown }
}

fn codec(codec: &Codec) -> Markup {
    let mut failures = HashMap::<&str, u64>::new();
    for group in &codec.findings {
        let cases = failures.entry(&group.check).or_default();
        *cases = cases.saturating_add(group.cases);
    }
    let failed = |check: &Check| failures.get(&*check.check).copied().unwrap_or(0);
    html! {
        h3 { (Text(&codec.name)) small .quiet { (Text(&codec.about)) } }
        dl {
            @for check in &codec.checks {
                dt { (Text(&check.check)) }
                @match (&check.not_tested, failed(check)) {
                    (Some(reason), _) => dd .quiet { "not tested: " (Text(reason)) },
                    (None, 0) => dd { "passed " (counted(check.cases, "case")) },
                    (None, failed) => dd .bad { "failed " (number(failed)) " of " (counted(check.cases, "case")) },
                }
            }
        }
        @for what in &codec.not_tested { p .quiet { "Not tested: " (Text(what)) } }
        @if let Some(Races { shared, duplicated }) = &codec.checkpoint_crash {
            p {
                "The checkpoint crash, whose counts vary from run to run. "
                @for (serializer, race) in [("One shared serializer", shared), ("With a duplicate", duplicated)] {
                    (serializer) ": " (race.crashes) " of " (race.trials) " trials crashed, with "
                    (counted(race.wrong_values, "silent wrong value")) ". "
                    @if race.hung { span .bad { "A thread hung. " } }
                }
            }
        }
        @for group in &codec.findings {
            details {
                summary { (Text(&group.check)) ": " (Text(&group.kind)) }
                @for example in &group.examples { article { (details(&example.finding, &example.steps.join("\n"))) } }
            }
        }
    }
}
