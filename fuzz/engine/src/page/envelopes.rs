//! Throughput and size, from `truecopy bench`.

use std::collections::HashMap;

use indexmap::IndexMap;
use maud::{Markup, html};
use serde::Deserialize;
use truecopy_payload::{counted, scaled, size};

use super::chart::{Bar, chart};
use super::latest::{Entry, Latest};
use super::words::Text;
use super::{Part, Shown};
use crate::Job;
use crate::results::{Listing, Run};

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
    spread: Option<f64>,
    /// Earlier releases did not save it.
    #[serde(default)]
    ties: Vec<String>,
    bytes: Option<u64>,
    peer: bool,
    lossless: bool,
}

#[derive(Deserialize)]
struct Refusal {
    dataset: String,
    contender: String,
}

pub(super) fn part(listing: &mut Listing) -> Part {
    let runs = listing.runs::<Bench>(Job::Bench);
    // Only rows of one run can be compared, so a run of fewer rows stands beside a fuller one and does not hide it.
    let latest = Latest::of(&runs, |bench| {
        grouped(&bench.rows, |row| &row.dataset).into_iter().flat_map(|rows| {
            let subject = format!("{:.80} ({})", rows[0].dataset, counted(rows.len() as u64, "timing"));
            rows.into_iter().map(move |row| (subject.clone(), row))
        })
    });
    let mut refusals = HashMap::<_, Vec<&str>>::new();
    for Run { origin, result } in &runs {
        for refusal in &result.refused {
            refusals.entry((&origin.date, &refusal.dataset)).or_default().push(&refusal.contender);
        }
    }
    let refused = |entry: &Entry<'_, Row>| {
        refusals.get(&(&entry.origin.date, &entry.item.dataset)).cloned().unwrap_or_default()
    };
    let shown = latest.map(|latest| Shown {
        headline: counted(grouped(latest.items(), |row| &row.dataset).len() as u64, "data set"),
        needs_attention: false,
        body: html! {
            (latest.provenance(&[]))
            p .legend {
                span { i .bar .envelope {} "an envelope" }
                span { i .bar .ours {} "truecopy otherwise" }
                span { i .bar .other {} "a peer or a baseline" }
            }
            p .quiet {
                "A whisker shows how much a row's rounds differed, and rows whose whiskers overlap are not ranked. "
                strong { "tie" } " marks those that cannot be told from their chart's first row."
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
    let speeds = |rows: &Vec<&Row>| {
        let timed = rows.iter().map(|row| (row, speed(row)));
        let bars = Vec::from_iter(timed.map(|(row, (amount, units))| Bar {
            spread: row.spread,
            ties_with_first: row.ties.contains(&rows[0].contender),
            ..bar(row, amount, scaled(amount, units))
        }));
        chart(&rows[0].operation, "longer is faster", &bars)
    };
    let contenders = grouped(rows.iter().copied(), |row| &row.contender);
    let sized = contenders.iter().filter_map(|rows| Some((rows[0], rows[0].bytes?)));
    let sizes = Vec::from_iter(sized.map(|(row, bytes)| bar(row, bytes as f64, size(bytes))));
    let mut charts = Vec::from_iter(grouped(rows.iter().copied(), |row| &row.operation).iter().map(speeds));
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

/// The rows that share a `name`, in the order that the names first come.
fn grouped<'a>(rows: impl IntoIterator<Item = &'a Row>, name: fn(&Row) -> &String) -> Vec<Vec<&'a Row>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    rows.into_iter().for_each(|row| groups.entry(name(row)).or_default().push(row));
    groups.into_values().collect()
}

fn bar(row: &Row, amount: f64, figure: String) -> Bar<'_> {
    let colour = match row.contender.split('-').next() {
        Some("envelope" | "carrier") => "envelope",
        _ if row.peer => "other",
        Some("memcpy" | "stock") => "other",
        _ => "ours",
    };
    let remark = (!row.lossless).then_some("lossy");
    Bar { label: &row.contender, amount, spread: None, figure, colour, remark, ties_with_first: false }
}
