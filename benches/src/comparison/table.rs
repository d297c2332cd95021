//! The report as text.

use std::fmt::{self, Display, Formatter};
use std::ptr;

use truecopy_payload::{scaled, size};

use super::summary::SIZE;
use super::{Ratio, Report, Row, Summary, TypedSummary, typed};
use crate::Operation;

/// A data set's times are shown as multiples of the first of these that has the operation.
const BASELINES: [&str; 4] = ["truecopy", typed::OURS, "memcpy", "shared-1-thread"];

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for dataset in self.dataset_names() {
            writeln!(f, "{dataset}")?;
            self.write_dataset(f, dataset)?;
            writeln!(f)?;
        }
        writeln!(
            f,
            "Allocator: {}. Ratio: the time over that of {}.",
            self.allocator,
            BASELINES.join(", or ")
        )?;
        writeln!(f, "* a peer   spread: the span of the rounds' middle half   tie: within the two spreads")?;
        if !cfg!(feature = "peers") {
            writeln!(f, "bitcode, rkyv and Fory are left out of this build; `--features peers` adds them.")?;
        }
        self.write_summary(f)?;
        self.write_typed(f)
    }
}

impl Report {
    fn dataset_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        let timed = self.rows.iter().map(|row| &*row.dataset);
        for name in timed.chain(self.refused.iter().map(|refusal| &*refusal.dataset)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    fn write_dataset(&self, f: &mut Formatter<'_>, dataset: &str) -> fmt::Result {
        let rows: Vec<&Row> = self.rows.iter().filter(|row| row.dataset == dataset).collect();
        let header =
            ["operation", "contender", "time", "spread", "ratio", "size", "allocations", "peak", "lossless"];
        let mut lines = vec![header.map(String::from).to_vec()];
        for operation in Operation::ALL {
            // Reading in place stands in for decoding or unwrapping, so it is measured against them.
            let like =
                if *operation == Operation::Access { &["decode", "unwrap"][..] } else { &[operation.name()] };
            let baseline =
                rows.iter().find(|row| like.contains(&row.operation) && BASELINES.contains(&row.contender));
            let timed = rows.iter().filter(|row| row.operation == operation.name());
            lines.extend(timed.map(|row| cells(row, baseline.copied())));
        }
        write_columns(f, &lines, |column| (2..8).contains(&column))?;
        let mut lossy: Vec<_> =
            rows.iter().filter_map(|row| Some((row.contender, row.loss.as_ref()?))).collect();
        lossy.dedup();
        lossy.iter().try_for_each(|(contender, loss)| writeln!(f, "  {contender} changed it: {loss}"))?;
        let refused: Vec<_> = self.refused.iter().filter(|refusal| refusal.dataset == dataset).collect();
        for alike in refused.chunk_by(|one, other| one.reason == other.reason) {
            let names: Vec<_> = alike.iter().map(|refusal| refusal.contender).collect();
            writeln!(f, "  refused by {}: {}", names.join(", "), alike[0].reason)?;
        }
        Ok(())
    }

    fn write_summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.summary.is_empty() {
            return Ok(());
        }
        writeln!(
            f,
            "\nTimes as fast as the fastest peer, fresh from decode / edited; and size over the peer's"
        )?;
        let measures: Vec<&[Summary]> =
            self.summary.chunk_by(|one, other| one.measure == other.measure).collect();
        let line = |first: &str, cell: &dyn Fn(&[Summary]) -> String| -> Vec<String> {
            [first.to_owned()].into_iter().chain(measures.iter().map(|measure| cell(measure))).collect()
        };
        let mut lines = vec![line("data set", &|measure| heading(measure))];
        for dataset in self.dataset_names() {
            let cells = line(dataset, &|measure| standings(measure, dataset));
            if cells[1..].iter().any(|cell| cell != "-") {
                lines.push(cells);
            }
        }
        lines.push(line("geometric mean", &|measure| {
            measure
                .iter()
                .map(|summary| marked(summary, summary.mean, summary.tie))
                .collect::<Vec<_>>()
                .join("/")
        }));
        write_columns(f, &lines, |_| false)?;
        writeln!(f, "! truecopy is slower or larger   = a tie   +N other peers tie with that one")
    }

    fn write_typed(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.typed.is_empty() {
            return Ok(());
        }
        writeln!(
            f,
            "\nTyped data: our time over the peer's, each with its buffer used alike, so less is better"
        )?;
        let header = ["operation", "against", "geometric mean", "worst", "on"].map(String::from).to_vec();
        let lines = Vec::from_iter([header].into_iter().chain(self.typed.iter().map(typed_cells)));
        write_columns(f, &lines, |column| (2..4).contains(&column))
    }
}

fn typed_cells(summary: &TypedSummary) -> Vec<String> {
    let worst = summary.datasets.iter().find(|standing| summary.worst.first() == Some(&standing.dataset));
    vec![
        summary.operation.to_owned(),
        summary.against.to_owned(),
        with_spread(summary.mean),
        worst.map_or("-".into(), |standing| with_spread(standing.time)),
        summary.worst.join(" = "),
    ]
}

fn with_spread(ratio: Ratio) -> String {
    format!("{}{:.2} {:>5}", if ratio.tie { "tie " } else { "" }, ratio.ratio, percent(ratio.spread))
}

fn percent(spread: f64) -> String {
    format!("±{:.0}%", (spread * 100.0).ceil())
}

fn heading(measure: &[Summary]) -> String {
    match measure {
        [only] if only.contender != BASELINES[0] => format!("{} (edited)", only.measure),
        _ => measure[0].measure.to_owned(),
    }
}

fn standings(measure: &[Summary], dataset: &str) -> String {
    let (mut ratios, mut against) = (Vec::new(), None);
    for summary in measure {
        if let Some(standing) = summary.datasets.iter().find(|standing| standing.dataset == dataset) {
            ratios.push(marked(summary, standing.ratio.ratio, standing.ratio.tie));
            against = Some(standing);
        }
    }
    against.map_or("-".into(), |standing| {
        let others = Some(standing.level_with.len()).filter(|&count| count > 0);
        let others = others.map_or(String::new(), |count| format!(" +{count}"));
        format!("{} {}{others}", ratios.join("/"), standing.against)
    })
}

fn marked(summary: &Summary, ratio: f64, is_tie: bool) -> String {
    let is_loss = if summary.measure == SIZE { ratio > 1.0 } else { ratio < 1.0 };
    format!(
        "{ratio:6.2}{}",
        if is_tie {
            '='
        } else if is_loss {
            '!'
        } else {
            ' '
        }
    )
}

fn cells(row: &Row, baseline: Option<&Row>) -> Vec<String> {
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
    vec![
        row.operation.to_owned(),
        format!("{}{}", row.contender, if row.peer { " *" } else { "" }),
        readable_nanos(row.nanos),
        percent(row.spread),
        or_dash(baseline.map(|baseline| against_baseline(row, baseline))),
        or_dash(row.bytes.map(|bytes| format!("{bytes} B"))),
        or_dash(row.allocations.map(|count| count.to_string())),
        or_dash(row.peak_bytes.map(size)),
        if row.lossless { "yes" } else { "NO" }.to_owned(),
    ]
}

fn against_baseline(row: &Row, baseline: &Row) -> String {
    let Ratio { ratio, tie, .. } = Ratio::of(row, baseline);
    if tie && !ptr::eq(row, baseline) { "tie".to_owned() } else { format!("{ratio:.2}") }
}

fn write_columns(
    f: &mut Formatter<'_>,
    lines: &[Vec<String>],
    is_number: impl Fn(usize) -> bool,
) -> fmt::Result {
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..lines[0].len()).map(width).collect();
    for line in lines {
        let padded = line.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            if is_number(column) { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
        });
        writeln!(f, "{}", padded.collect::<String>().trim_end())?;
    }
    Ok(())
}

fn readable_nanos(nanos: f64) -> String {
    scaled(nanos, ["ns", "us", "ms", "s"])
}

#[cfg(test)]
mod tests {
    use super::super::summary::summarise;
    use super::*;

    #[test]
    fn every_row_shows_its_spread_and_a_tie_is_not_ranked() {
        let rows = [("truecopy", 100.0, 0.25), ("postcard", 80.0, 0.125), ("ciborium", 300.0, 0.0)]
            .map(|(contender, nanos, spread)| Row::example("set", contender, nanos, spread));
        let summary = summarise(&rows);
        let report =
            Report { allocator: "system", rows: rows.into(), refused: vec![], summary, typed: vec![] };
        let words = Vec::from_iter(report.to_string().split_whitespace()).join(" ");
        for expected in
            ["100 ns ±25% 1.00", "80.0 ns ±13% tie", "300 ns ±0% 3.00", "0.80= postcard", "mean 0.80="]
        {
            assert!(words.contains(expected), "no {expected:?} in\n{report}");
        }
    }
}
