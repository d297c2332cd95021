//! truecopy's time on the typed data sets, as a multiple of bincode's and of serde_json's.

use serde::Serialize;

use super::{Ratio, Row};

pub(super) const OURS: &str = "truecopy-serde";
/// Each reference, and our contender that treats its buffer in the same way.
const PAIRS: [(&str, &str); 3] =
    [("bincode-serde", OURS), ("bincode-to_vec", "truecopy-to_record"), ("serde_json", OURS)];

/// How truecopy did at one operation against one reference. Less is better.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TypedSummary {
    /// `encode` or `decode`.
    pub operation: &'static str,
    /// `bincode-serde`, `bincode-to_vec` or `serde_json`.
    pub against: &'static str,
    /// The geometric mean over the data sets.
    pub mean: Ratio,
    /// The data set with the highest ratio, and then those that tie with it.
    pub worst: Vec<String>,
    /// One for each data set that both were measured on.
    pub datasets: Vec<TypedStanding>,
}

/// Our time over the reference's on one data set.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TypedStanding {
    /// The data set's name.
    pub dataset: String,
    /// The ratio, with its noise.
    #[serde(flatten)]
    pub time: Ratio,
}

pub(super) fn summarise(rows: &[Row]) -> Vec<TypedSummary> {
    let each = PAIRS.into_iter().flat_map(|pair| [("encode", pair), ("decode", pair)]);
    each.filter_map(|(operation, pair)| summary(rows, operation, pair)).collect()
}

fn summary(
    rows: &[Row],
    operation: &'static str,
    (against, ours): (&'static str, &str),
) -> Option<TypedSummary> {
    let standing = |ours: &Row| {
        let theirs = rows.iter().find(|row| row.contender == against && row.is_like(ours))?;
        Some(TypedStanding { dataset: ours.dataset.clone(), time: Ratio::of(ours, theirs) })
    };
    let ours = rows.iter().filter(|row| row.contender == ours && row.operation == operation);
    let datasets = Vec::from_iter(ours.filter_map(standing));
    let mut worst = Vec::from_iter(&datasets);
    worst.sort_by(|one, other| other.time.ratio.total_cmp(&one.time.ratio));
    let highest = worst.first()?.time;
    worst.retain(|standing| standing.time.over(highest).tie);
    let worst = worst.iter().map(|standing| standing.dataset.clone()).collect();
    let mean = Ratio::mean(datasets.iter().map(|standing| standing.time));
    Some(TypedSummary { operation, against, mean, worst, datasets })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_is_geometric_and_the_worst_is_shared_by_a_tie() {
        let mut rows = vec![Row::example("untyped", "bincode-serde", 1.0, 0.0)];
        for (dataset, nanos) in [("won", 6.25), ("nearly", 390.625), ("worst", 409.6), ("level", 100.0)] {
            rows.push(Row::example(dataset, OURS, nanos, 0.05));
            rows.push(Row::example(dataset, "bincode", 1.0, 0.0));
            rows.push(Row::example(dataset, "bincode-serde", 100.0, 0.0));
        }
        let [summary] = &summarise(&rows)[..] else { panic!("expected encode against bincode alone") };
        assert!((summary.mean.ratio - 1.0).abs() < 1e-9 && summary.mean.tie);
        assert_eq!(summary.worst, ["worst", "nearly"]);
        let ties = Vec::from_iter(summary.datasets.iter().map(|standing| standing.time.tie));
        assert_eq!(ties, [false, false, false, true]);
    }
}
