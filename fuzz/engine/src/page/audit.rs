//! What serde formats lose, from `truecopy audit`: a matrix, and the examples behind it.

use std::collections::BTreeSet;

use maud::{Markup, html};

use truecopy_harness::{Cause, Feature, FormatFinding, Harm};
use truecopy_payload::counted;
use truecopy_suite::subjects::{AuditedFormat, Audits};

use super::latest::Latest;
use super::words::{Text, facts};
use super::{Part, Shown};
use crate::Job;
use crate::results::Listing;

pub(super) fn part(listing: &mut Listing, all: &[&str]) -> Part {
    let runs = listing.runs::<Audits>(Job::Audit);
    let latest =
        Latest::of(&runs, |audits| audits.formats.iter().map(|it| (it.report.format().to_owned(), it)));
    let shown = latest.map(|latest| {
        let formats = Vec::from_iter(latest.items());
        let findings = Vec::from_iter(formats.iter().flat_map(|format| format.report.findings()));
        let caveats = Vec::from_iter(formats.iter().flat_map(|format| format.report.caveats()));
        let serdes_kinds = BTreeSet::from_iter(caveats.iter().map(|caveat| (caveat.cause(), caveat.harm())));
        let is_lost = |feature: &Feature| findings.iter().chain(&caveats).any(|finding| finding.feature() == *feature);
        let (lost, kept): (Vec<_>, Vec<_>) = Feature::ALL.iter().copied().partition(is_lost);
        let harms = Harm::ALL.iter().filter(|&&harm| findings.iter().any(|finding| finding.harm() == harm));
        Shown {
            headline: format!("{} in {}{}", counted(findings.len() as u64, "finding"), counted(formats.len() as u64, "format"), serdes(serdes_kinds.len())),
            needs_attention: findings.iter().any(|finding| !finding.is_known()),
            body: html! {
                (latest.provenance(all))
                @if !lost.is_empty() { (matrix(&formats, &lost)) }
                dl { @for harm in harms { dt { (harm) } dd { (harm.about()) } } }
                p .quiet { "No finding in any of them: " (Vec::from_iter(kept.iter().map(Feature::to_string)).join(", ")) "." }
                @for (column, format) in formats.iter().enumerate() { (examples(column, format)) }
            },
        }
    });
    Part { title: "Serde formats", command: "truecopy audit", shown }
}

/// What follows a count of findings.
fn serdes(kinds: usize) -> String {
    if kinds == 0 {
        String::new()
    } else {
        format!(", and {} of loss that serde causes", counted(kinds as u64, "kind"))
    }
}

/// By position, since a format's name is not ours to trust.
fn anchor(column: usize, finding: &FormatFinding) -> String {
    format!("format-{column}-{}-{}", finding.harm(), finding.feature())
}

fn matrix(formats: &[&AuditedFormat], features: &[Feature]) -> Markup {
    html! {
        div .scroll tabindex="0" { table .matrix {
            tr {
                td {}
                @for format in formats { th { (Text(format.report.format())) small .quiet { (Text(&format.version)) } } }
            }
            @for &feature in features {
                tr {
                    th scope="row" title=(feature.about()) { (feature) }
                    @for (column, format) in formats.iter().enumerate() {
                        @let found = Vec::from_iter(format.report.findings().iter().filter(|it| it.feature() == feature));
                        @let has_caveat = format.report.caveats().iter().any(|it| it.feature() == feature);
                        td {
                            @if found.is_empty() && has_caveat { span .quiet { "only serde's" } }
                            @else if found.is_empty() { span .quiet { "ok" } }
                            @for finding in found {
                                a .harm .(finding.harm()) href={ "#" (anchor(column, finding)) } { (finding.harm()) }
                            }
                        }
                    }
                }
            }
        } }
    }
}

fn examples(column: usize, format: &AuditedFormat) -> Markup {
    let audit = &format.report;
    html! {
        details {
            summary { (Text(audit.format())) ": " (counted(audit.findings().len() as u64, "finding")) (serdes(audit.caveats().len())) }
            @if audit.samples_left_out() > 0 {
                p .notice { (counted(audit.samples_left_out() as u64, "sample")) " did not run, for fear of another abort or hang." }
            }
            @for finding in audit.findings() {
                article #(anchor(column, finding)) {
                    h3 {
                        (finding.harm()) ": " (finding.feature())
                        @if !finding.is_known() { " " span .bad { "not declared" } }
                    }
                    p .quiet { (finding.feature().about()) }
                    @if let Some(remedy) = finding.remedy() { p { (Text(remedy)) } }
                    (shown_examples(finding))
                }
            }
            @for caveat in audit.caveats() {
                article {
                    h3 {
                        (caveat.harm()) " by serde: "
                        @if let Some(cause) = caveat.cause() { (cause) } @else { (caveat.feature()) }
                    }
                    p .quiet { (caveat.cause().map_or("", Cause::about)) " It is not held against the format." }
                    (shown_examples(caveat))
                }
            }
        }
    }
}

fn shown_examples(finding: &FormatFinding) -> Markup {
    html! {
        @for example in finding.examples() {
            (facts(&example.facts(), ""))
        }
        @if let Some(example) = finding.examples().first() {
            details { summary { "As a test" } pre { (Text(example.test())) } }
        }
    }
}
