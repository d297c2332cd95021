//! Throughput and size, from `truecopy bench`.

use maud::{Markup, html};
use serde::Deserialize;
use truecopy_payload::{counted, scaled, size};

use super::chart::{Bar, chart};
use super::latest::{Entry, Latest};
use super::words::Text;
use super::{Part, Shown};
use crate::Job;
use crate::results::Shelf;

#[derive(Deserialize)]
struct Bench {
    rows: Vec<Row>,
    refused: Vec<Refusal>,
}

#[derive(Deserialize)]
struct Row {
    dataset: String,
    contender: String,
    operation: String,
    nanos: f64,
    bytes: Option<u64>,
    peer: bool,
    lossless: bool,
}

#[derive(Deserialize)]
struct Refusal {
    dataset: String,
    contender: String,
}

pub(super) fn part(shelf: &mut Shelf) -> Part {
    let runs = shelf.runs::<Bench>(Job::Bench);
    let latest = Latest::of(&runs, |bench| bench.rows.iter().map(|row| (row.dataset.clone(), row)));
    let refused = |entry: &Entry<'_, Row>| {
        let refusals =
            runs.iter().filter(|run| run.origin == *entry.origin).flat_map(|run| &run.result.refused);
        Vec::from_iter(refusals.filter(|it| it.dataset == entry.subject).map(|it| it.contender.as_str()))
    };
    let shown = latest.map(|latest| Shown {
        headline: counted(latest.by_subject().count() as u64, "data set"),
        needs_attention: false,
        body: html! {
            (latest.provenance(&[]))
            p .legend {
                span { i .bar .envelope {} "an envelope" }
                span { i .bar .ours {} "truecopy otherwise" }
                span { i .bar .other {} "a peer or a baseline" }
            }
            @for (number, entries) in latest.by_subject().enumerate() {
                details open[number == 0] {
                    summary { (Text(&entries[0].subject)) }
                    (dataset(entries, &refused(&entries[0])))
                }
            }
        },
    });
    Part { title: "Envelopes", command: "truecopy bench", shown }
}

fn dataset(entries: &[Entry<'_, Row>], refused: &[&str]) -> Markup {
    let rows = Vec::from_iter(entries.iter().map(|entry| entry.item));
    // One size for all, or a format would seem faster for being more wasteful.
    let yardstick = rows.iter().find_map(|row| Some((row.bytes?, &row.contender)));
    let speed = |row: &Row| match yardstick {
        Some((bytes, _)) => (bytes as f64 * 1e9 / row.nanos, ["B/s", "kB/s", "MB/s", "GB/s"]),
        None => (1e9 / row.nanos, ["/s", "k/s", "M/s", "G/s"]),
    };
    let speeds = |operation: &str| {
        let timed = rows.iter().filter(|row| row.operation == operation).map(|row| (row, speed(row)));
        Vec::from_iter(timed.map(|(row, (amount, units))| bar(row, amount, scaled(amount, units))))
    };
    let sized = first_of_each(&rows, |row| &row.contender).filter_map(|row| Some((row, row.bytes?)));
    let sizes = Vec::from_iter(sized.map(|(row, bytes)| bar(row, bytes as f64, size(bytes))));
    let mut charts = Vec::from_iter(
        first_of_each(&rows, |row| &row.operation)
            .map(|row| chart(&row.operation, "longer is faster", &speeds(&row.operation))),
    );
    if !sizes.is_empty() {
        charts.insert(charts.len().min(2), chart("size", "shorter is smaller", &sizes));
    }
    html! {
        @if !entries[0].origin.optimised { p .notice { "This was a debug build, so its times mislead." } }
        p .quiet {
            @if let Some((bytes, contender)) = yardstick {
                "Throughput counts the same " (size(bytes)) " for all: the size that " (Text(contender)) " gives. "
            }
            @if !refused.is_empty() { "These could not hold it: " (Text(&refused.join(", "))) "." }
        }
        div .charts { @for chart in charts { (chart) } }
    }
}

fn first_of_each<'a>(rows: &[&'a Row], name: fn(&Row) -> &String) -> impl Iterator<Item = &'a Row> {
    let mut seen = std::collections::HashSet::new();
    rows.iter().copied().filter(move |row| seen.insert(name(row)))
}

fn bar(row: &Row, amount: f64, figure: String) -> Bar<'_> {
    let colour = match row.contender.split('-').next() {
        Some("envelope" | "carrier") => "envelope",
        _ if row.peer => "other",
        Some("memcpy" | "stock") => "other",
        _ => "ours",
    };
    Bar { label: &row.contender, amount, figure, colour, remark: (!row.lossless).then_some("lossy") }
}
