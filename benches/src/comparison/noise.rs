//! Ratios that know their noise, and when one is too near 1 to rank anything.

use serde::Serialize;

use super::Row;

/// Where the linker put a loop moves its time by about this much, and no number of rounds shows that.
const LEAST_SPREAD: f64 = 0.02;

/// One time over another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ratio {
    /// The ratio of the medians.
    pub ratio: f64,
    /// The ratio may be out by a factor of one more than this, either way.
    pub spread: f64,
    /// Whether that allows the two times to be equal.
    pub tie: bool,
}

impl Ratio {
    fn new(ratio: f64, spread: f64) -> Self {
        Self { ratio, spread, tie: ratio.max(ratio.recip()) <= 1.0 + spread.max(LEAST_SPREAD) }
    }

    pub(super) fn of(row: &Row, other: &Row) -> Self {
        Self::new(row.nanos, row.spread).over(Self::new(other.nanos, other.spread))
    }

    /// Of sizes, which have no noise.
    pub(super) fn exact(ratio: f64) -> Self {
        Self { ratio, spread: 0.0, tie: ratio == 1.0 }
    }

    pub(super) fn over(self, other: Self) -> Self {
        Self::new(self.ratio / other.ratio, (1.0 + self.spread) * (1.0 + other.spread) - 1.0)
    }

    /// The geometric mean. Its spread is the mean one, because a busy machine may push every row one way.
    pub(super) fn mean(ratios: impl ExactSizeIterator<Item = Self> + Clone) -> Self {
        let mean = |part: fn(Self) -> f64| {
            (ratios.clone().map(|ratio| part(ratio).ln()).sum::<f64>() / ratios.len() as f64).exp()
        };
        Self::new(mean(|it| it.ratio), mean(|it| 1.0 + it.spread) - 1.0)
    }
}

pub(super) fn note_ties(rows: &mut [Row]) {
    for number in 0..rows.len() {
        let row = &rows[number];
        let others = rows.iter().filter(|other| other.contender != row.contender && other.is_like(row));
        rows[number].ties = others.filter(|other| Ratio::of(row, other).tie).map(|it| it.contender).collect();
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn ratio(one: (f64, f64), other: (f64, f64)) -> Ratio {
        let [one, other] = [one, other].map(|(nanos, spread)| Row::example("set", "any", nanos, spread));
        Ratio::of(&one, &other)
    }

    #[test]
    fn a_difference_within_the_two_spreads_is_a_tie() {
        assert!(ratio((120.0, 0.1), (100.0, 0.1)).tie);
        assert!(!ratio((122.0, 0.1), (100.0, 0.1)).tie);
        assert!(ratio((101.0, 0.0), (100.0, 0.0)).tie);
        assert!(!ratio((103.0, 0.0), (100.0, 0.0)).tie);
        assert!(!ratio((1_000.0, 1.5), (100.0, 1.5)).tie);
    }

    #[test]
    fn a_tie_holds_both_ways_and_under_more_noise() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..1_000 {
            let [one, other] = [(); 2].map(|()| (100.0 + 100.0 * rng.f64(), rng.f64() / 4.0));
            let tie = ratio(one, other).tie;
            assert_eq!(ratio(other, one).tie, tie);
            assert!(!tie || ratio((one.0, one.1 + rng.f64()), other).tie);
        }
    }

    #[test]
    fn ties_do_not_chain_or_cross_data_sets() {
        let mut rows = [("set", "a", 100.0), ("set", "b", 115.0), ("set", "c", 130.0), ("other", "d", 100.0)]
            .map(|(dataset, contender, nanos)| Row::example(dataset, contender, nanos, 0.1));
        note_ties(&mut rows);
        assert_eq!(rows.map(|row| row.ties.join(" ")), ["b", "a c", "b", ""]);
    }

    #[test]
    fn a_mean_is_as_noisy_as_its_parts() {
        let mean = |spread| Ratio::mean([1.1, 1.2].map(|ratio| Ratio::new(ratio, spread)).into_iter());
        assert!(mean(0.2).tie && !mean(0.1).tie);
    }
}
