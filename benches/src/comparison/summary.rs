//! truecopy against the best peer on each data set, wins and losses alike.

use serde::Serialize;

use super::{Ratio, Row};

const SUMMARISED: [&str; 2] = ["truecopy", "truecopy-edited"];
pub(super) const SIZE: &str = "size";
/// The first that holds a data set is its yardstick for size: bincode for trees, Fory for graphs.
const SIZE_PEERS: [&str; 2] = ["bincode", "fory"];

/// How one of truecopy's contenders did at one thing, over all the data sets.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// `truecopy` or `truecopy-edited`.
    pub contender: &'static str,
    /// `encode`, `decode`, `copy` or `size`.
    pub measure: &'static str,
    /// The geometric mean of the ratios.
    pub mean: f64,
    /// The mean's noise, as in a [`Ratio`].
    pub spread: f64,
    /// Whether the mean is within its noise of 1.
    pub tie: bool,
    /// One for each data set that a peer was measured on.
    pub datasets: Vec<Standing>,
}

/// How truecopy did against one peer on one data set.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// The data set's name.
    pub dataset: String,
    /// The fastest peer, or the yardstick for size.
    pub against: &'static str,
    /// The peers that tie with the fastest.
    pub level_with: Vec<&'static str>,
    /// The peer's time over ours, so more is better; for size, our bytes over the peer's, so less is.
    #[serde(flatten)]
    pub ratio: Ratio,
}

pub(super) fn summarise(rows: &[Row]) -> Vec<Summary> {
    let mut summaries = Vec::new();
    for operation in ["encode", "decode", "copy"] {
        for contender in SUMMARISED {
            let ours = rows.iter().filter(|row| row.contender == contender && row.operation == operation);
            summaries.extend(summary(
                contender,
                operation,
                ours.filter_map(|row| speed(row, rows)).collect(),
            ));
        }
    }
    let mut ours: Vec<&Row> = rows.iter().filter(|row| row.contender == SUMMARISED[0]).collect();
    ours.dedup_by_key(|row| &row.dataset);
    summaries.extend(summary(SUMMARISED[0], SIZE, ours.iter().filter_map(|row| size(row, rows)).collect()));
    summaries
}

fn summary(contender: &'static str, measure: &'static str, datasets: Vec<Standing>) -> Option<Summary> {
    let mean = Ratio::mean(datasets.iter().map(|standing| standing.ratio));
    let Ratio { ratio: mean, spread, tie } = if measure == SIZE { Ratio::exact(mean.ratio) } else { mean };
    (!datasets.is_empty()).then_some(Summary { contender, measure, mean, spread, tie, datasets })
}

/// A lossy peer counts too: beating only the exact ones would be the weaker claim.
fn speed(ours: &Row, rows: &[Row]) -> Option<Standing> {
    let rivals = rows.iter().filter(|row| row.peer && row.is_like(ours));
    let best = rivals.clone().min_by(|one, other| one.nanos.total_cmp(&other.nanos))?;
    let level = rivals.filter(|row| row.contender != best.contender && Ratio::of(row, best).tie);
    Some(Standing {
        dataset: ours.dataset.clone(),
        against: best.contender,
        level_with: level.map(|row| row.contender).collect(),
        ratio: Ratio::of(best, ours),
    })
}

fn size(ours: &Row, rows: &[Row]) -> Option<Standing> {
    let peer = rows.iter().find(|row| row.dataset == ours.dataset && SIZE_PEERS.contains(&row.contender))?;
    let ratio = ours.bytes? as f64 / peer.bytes? as f64;
    Some(Standing {
        dataset: ours.dataset.clone(),
        against: peer.contender,
        level_with: Vec::new(),
        ratio: Ratio::exact(ratio),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(dataset: &str, contender: &'static str, nanos: f64, bytes: usize) -> Row {
        Row { bytes: Some(bytes), ..Row::example(dataset, contender, nanos, 0.0) }
    }

    #[test]
    fn the_fastest_peer_is_the_rival_and_losses_count() {
        let rows = [
            row("won", "truecopy", 10.0, 50),
            row("won", "truecopy-from-tree", 1.0, 50),
            row("won", "bincode", 200.0, 100),
            row("won", "postcard", 80.0, 10),
            row("lost", "truecopy", 10.0, 200),
            row("lost", "fory", 5.0, 100),
        ];
        let [encode, size] = &summarise(&rows)[..] else { panic!("expected encode and size") };
        let standings = |summary: &Summary| -> Vec<_> {
            summary.datasets.iter().map(|standing| (standing.against, standing.ratio.ratio)).collect()
        };
        assert_eq!(standings(encode), [("postcard", 8.0), ("fory", 0.5)]);
        assert_eq!(standings(size), [("bincode", 0.5), ("fory", 2.0)]);
        assert!((encode.mean - 2.0).abs() < 1e-9);
    }

    #[test]
    fn neither_we_nor_a_peer_wins_within_the_spread() {
        let rows = [("truecopy", 110.0), ("bincode", 104.0), ("postcard", 100.0), ("ciborium", 300.0)]
            .map(|(contender, nanos)| Row::example("set", contender, nanos, 0.06));
        let [encode] = &summarise(&rows)[..] else { panic!("expected encode alone") };
        let standing = &encode.datasets[0];
        assert!(encode.tie && standing.ratio.tie);
        assert_eq!((standing.against, &standing.level_with[..]), ("postcard", &["bincode"][..]));
    }
}
