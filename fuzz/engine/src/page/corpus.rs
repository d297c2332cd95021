//! The corpus: its size, from `truecopy minimise`, and the lines that it covers, from the nightly job.

use maud::html;
use serde::Deserialize;
use truecopy_payload::{counted, number};

use super::chart::{Bar, chart};
use super::latest::Latest;
use super::words::Text;
use super::{Part, Shown};
use crate::results::Listing;
use crate::{CorpusReport, Job, MinimiseReport, Size};

/// How many of the files with the most missed lines are charted.
const CHARTED_FILES: usize = 10;

/// What `ci/coverage` writes.
#[derive(Deserialize)]
struct Coverage {
    lines: u64,
    percent: f64,
    #[serde(default)]
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    path: String,
    lines: u64,
    covered: u64,
}

pub(super) fn size(listing: &mut Listing) -> Part {
    let runs = listing.runs::<MinimiseReport>(Job::Minimise);
    let latest = Latest::of(&runs, |run| run.targets.iter().map(|corpus| (corpus.target.clone(), corpus)));
    let shown = latest.map(|latest| {
        let total = |figure: fn(&Size) -> u64| latest.items().map(|it| figure(&it.after)).fold(0, u64::saturating_add);
        Shown {
            headline: format!("{}, {}", counted(total(|it| it.files as u64), "file"), truecopy_payload::size(total(|it| it.bytes))),
            needs_attention: latest.items().any(|corpus| !corpus.failing.is_empty()),
            body: html! {
                (latest.provenance(&[]))
                @for input in latest.items().flat_map(|corpus| &corpus.failing) {
                    p .notice { "This input fails: " (Text(&input.path.to_string_lossy())) ": " (Text(&input.message)) }
                }
                div .scroll tabindex="0" { table .figures {
                    tr { th { "Target" } th { "Files" } th { "Size" } th { "Features" } }
                    @for CorpusReport { target, after, .. } in latest.items() {
                        tr {
                            th scope="row" { (Text(target)) }
                            td { (number(after.files as u64)) } td { (truecopy_payload::size(after.bytes)) } td { (number(after.features as u64)) }
                        }
                    }
                } }
            },
        }
    });
    Part { title: "Corpus", command: "truecopy minimise", shown }
}

pub(super) fn coverage(listing: &mut Listing) -> Part {
    let runs = listing.runs::<Coverage>(Job::Coverage);
    let shown = Latest::of(&runs, |coverage| [(String::new(), coverage)]).map(|latest| {
        let coverage = latest.0[0].item;
        let missed = coverage.files.iter().map(|file| (file, file.lines.saturating_sub(file.covered)));
        let mut missed = Vec::from_iter(missed.filter(|&(_, lines)| lines > 0));
        missed.sort_by_key(|&(_, lines)| std::cmp::Reverse(lines));
        let bars = Vec::from_iter(missed.iter().take(CHARTED_FILES).map(|&(file, lines)| Bar {
            label: file.path.trim_start_matches("codec/src/"),
            amount: lines as f64,
            figure: format!("{lines} of {}", file.lines),
            colour: "other",
            remark: None,
            spread: None,
            ties_with_first: false,
        }));
        Shown {
            headline: format!("{}% of lines", coverage.percent),
            needs_attention: false,
            body: html! {
                (latest.provenance(&[]))
                p { "Replaying the corpus runs " (coverage.percent) "% of the codec's " (counted(coverage.lines, "line")) "." }
                @if !bars.is_empty() { div .charts { (chart("Missed lines", "in the files with the most", &bars)) } }
            },
        }
    });
    Part { title: "Coverage", command: "ci/nightly --steps coverage", shown }
}
