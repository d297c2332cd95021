//! What graph codecs lose, from `truecopy audit kryo`, `jackson` and `fory`.

use maud::{Markup, html};
use truecopy_payload::counted;
use truecopy_suite::subjects::{Audits, CheckpointCrash, GraphAudit};

use super::latest::Latest;
use super::words::{Text, facts};
use super::{Part, Shown};
use crate::Job;
use crate::results::Listing;

pub(super) fn part(listing: &mut Listing) -> Part {
    let runs = listing.runs::<Audits>(Job::Audit);
    let latest =
        Latest::of(&runs, |audits| audits.graph_codecs.iter().map(|codec| (codec.name.clone(), codec)));
    let shown = latest.map(|latest| Shown {
        headline: format!(
            "{} in {}",
            counted(latest.items().map(|codec| codec.report.findings().len() as u64).sum(), "finding"),
            counted(latest.by_subject().count() as u64, "codec")
        ),
        needs_attention: latest.items().any(|codec| !codec.is_clean()),
        body: html! { (latest.provenance(&[])) @for each in latest.items() { (codec(each)) } },
    });
    Part { title: "Graph codecs", command: "truecopy audit kryo jackson", shown }
}

fn codec(codec: &GraphAudit) -> Markup {
    html! {
        h3 { (Text(&codec.name)) small .quiet { (Text(&codec.about)) } }
        dl {
            @for (check, verdict, is_expected) in codec.report.verdicts() {
                dt { (check) } dd .bad[!is_expected] { (Text(&verdict)) }
            }
        }
        @for what in codec.report.not_tested() { p .quiet { "Not tested: " (Text(what)) } }
        @if let Some(CheckpointCrash { shared, duplicated }) = &codec.checkpoint_crash {
            p {
                "The checkpoint crash. "
                @for (serializer, race) in [("One shared serializer", shared), ("With a duplicate", duplicated)] {
                    (serializer) ": " (race.crashes) " of " (race.trials) " trials crashed, with "
                    (counted(race.wrong_values, "silent wrong value")) ". "
                    @if race.hung { span .bad { "A thread hung. " } }
                }
            }
        }
        @for group in codec.report.findings() {
            details {
                summary { (group.check()) ": " (group.kind()) }
                @for example in group.examples() { article { (facts(&example.facts(), "")) } }
            }
        }
    }
}
