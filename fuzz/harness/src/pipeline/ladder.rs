//! When an engine runs a large case, and which. Both engines ask here, so both reach the same ones.
//!
//! Large cases are kept out of the corpus. There each would be mutated as often as a small one, at a thousand times
//! the cost.

use serde::{Deserialize, Serialize};

use super::large::{self, GENERATED};
use crate::generate;

const HIGHEST_POWER: u32 = 17;
/// The largest count.
pub(super) const TOP: usize = (1 << HIGHEST_POWER) + 1;
/// Up to here, any case is cheap.
const LOW: usize = (1 << 10) + 1;

/// A run with no corpus tries this many small cases first. They find most faults, and sooner.
const WARM_UP: u64 = 4096;
/// After the ladder, one case in so many is large.
const PERIOD: u64 = 128;

/// The counts at which a series is tried. The costlier its cases are, the fewer it can afford.
///
/// Every series has the counts beside each power of two up to 2^10, and 2^17 + 1, which passes every boundary at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rungs {
    /// Only those.
    Few,
    /// Also those beside 2^16, for a counter that wraps round and so is wrong at one distance only.
    Wrapping,
    /// Also those beside every power of two.
    Edges,
    /// Also every count up to 300, and the 24 below each power of two, so that a length with a header meets it too.
    Dense,
}

impl Rungs {
    fn counts(self) -> Vec<usize> {
        let has_power = |&power: &u32| match self {
            Rungs::Few | Rungs::Wrapping => 1 << power < LOW || self == Rungs::Wrapping && power == 16,
            Rungs::Edges | Rungs::Dense => true,
        };
        let (below, every) = if self == Rungs::Dense { (24, 300) } else { (1, 0) };
        let beside = |power: u32| (1_usize << power).saturating_sub(below).max(1)..=(1 << power) + 1;
        let mut counts = Vec::from_iter((1..=HIGHEST_POWER).filter(has_power).flat_map(beside));
        counts.extend((1..=every).chain([TOP]));
        counts.sort_unstable();
        counts.dedup();
        counts
    }
}

/// The input of each rung of these series. The top comes straight after the cheap ones, in case time runs out.
pub(super) fn inputs(series: impl Iterator<Item = Rungs>) -> Vec<Vec<u8>> {
    let numbered = (0..GENERATED).zip(series);
    let mut rungs = Vec::from_iter(
        numbered.flat_map(|(number, rungs)| rungs.counts().into_iter().map(move |count| (count, number))),
    );
    rungs.sort_by_key(|&(count, _)| if count == TOP { LOW + 1 } else { count });
    rungs.into_iter().map(|(count, series)| large::input(count, series)).collect()
}

/// How one run of an engine spreads large cases among the small.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Pace {
    /// For the cases that follow the ladder.
    pub seed: u64,
    /// Whether the run starts from a corpus.
    pub has_corpus: bool,
    /// How many rungs earlier runs have tried.
    pub climbed: u64,
}

impl Pace {
    /// The large input that is due at `round`, counting from the end of the corpus.
    pub(super) fn input(self, ladder: &[Vec<u8>], round: u64) -> Option<Vec<u8>> {
        let step = round.checked_sub(if self.has_corpus { 0 } else { WARM_UP })?.saturating_add(self.climbed);
        let rung = usize::try_from(step).ok().and_then(|step| ladder.get(step)).cloned();
        rung.or_else(|| (round % PERIOD == PERIOD - 1).then(|| self.generated(round)))
    }

    /// Each power of two is half as likely as the last, so all take the same share of the time.
    fn generated(self, round: u64) -> Vec<u8> {
        let mut random = generate::seeded(!self.seed, round);
        let power = 1 << (4 + random.u32(..).trailing_zeros()).min(HIGHEST_POWER);
        let count =
            if random.bool() { power + 1 - random.usize(..4) } else { random.usize(power / 2..power) };
        let mut pattern = [0; 96];
        random.fill(&mut pattern);
        [&large::input(count, GENERATED), &pattern[..]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_climbs_every_rung_once_and_then_leaves_most_rounds_to_small_cases() {
        let ladder = inputs([Rungs::Few, Rungs::Edges].into_iter());
        assert!(ladder.contains(&large::input(TOP, 0)) && ladder.contains(&large::input(1 << 14, 1)));
        let large = |has_corpus, climbed, rounds| {
            let pace = Pace { seed: 1, has_corpus, climbed };
            Vec::from_iter((0..rounds).filter_map(|round| pace.input(&ladder, round)))
        };
        assert_eq!(large(true, 0, ladder.len() as u64), ladder);
        assert_eq!(large(true, 5, 3), ladder[5..8]);
        assert_eq!(large(false, 0, WARM_UP + 2), ladder[..2]);
        assert_eq!(large(true, u64::MAX, 10 * PERIOD).len(), 10);
    }
}
