//! Which inputs to keep: set cover, over features that may not repeat from run to run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// libFuzzer's number for a piece of coverage. The numbers are small enough to index by.
pub(super) type Feature = u32;

/// What one input has reached, over all its runs.
#[derive(Clone, Default)]
pub(super) struct Reach {
    /// What every run reached, in order. These are the features that must not be lost.
    pub steady: Vec<Feature>,
    /// What only some runs reached: lazy initialisation, say, or the probes of a randomly seeded table.
    pub unsteady: Vec<Feature>,
    has_run: bool,
}

impl Reach {
    /// `run` is in order.
    pub fn note(&mut self, run: &[Feature]) {
        if !self.has_run {
            (self.steady, self.has_run) = (run.to_vec(), true);
        } else if self.steady != run {
            self.unsteady.extend(run.iter().filter(|feature| self.steady.binary_search(feature).is_err()));
            self.unsteady.extend(self.steady.extract_if(.., |feature| run.binary_search(feature).is_err()));
            self.unsteady.sort_unstable();
            self.unsteady.dedup();
        }
    }

    fn all(&self) -> impl Iterator<Item = &Feature> {
        self.steady.iter().chain(&self.unsteady)
    }
}

/// How many times each feature has been added.
#[derive(Default)]
pub(super) struct Tally(Vec<u32>);

impl Tally {
    pub fn steady<'a>(inputs: impl IntoIterator<Item = &'a Reach>) -> Self {
        let mut tally = Self::default();
        inputs.into_iter().for_each(|reach| tally.add(&reach.steady));
        tally
    }

    pub fn ever<'a>(inputs: impl IntoIterator<Item = &'a Reach>) -> Self {
        let mut tally = Self::default();
        inputs.into_iter().for_each(|reach| tally.add(reach.all()));
        tally
    }

    pub fn add<'a>(&mut self, features: impl IntoIterator<Item = &'a Feature>) {
        for &feature in features {
            if self.0.len() <= feature as usize {
                self.0.resize(feature as usize + 1, 0);
            }
            self.0[feature as usize] += 1;
        }
    }

    pub fn of(&self, feature: Feature) -> u32 {
        self.0.get(feature as usize).copied().unwrap_or(0)
    }

    pub fn features(&self) -> impl Iterator<Item = Feature> {
        (0..).zip(&self.0).filter(|&(_, &count)| count > 0).map(|(feature, _)| feature)
    }
}

/// Few inputs that hold every steady feature, none of which can be spared. Of equals, the earlier is chosen.
pub(super) fn cover(inputs: &[Reach]) -> Vec<usize> {
    let mut queue: BinaryHeap<_> =
        inputs.iter().enumerate().map(|(index, reach)| (reach.steady.len(), Reverse(index))).collect();
    let (mut chosen, mut held) = (Vec::new(), Tally::default());
    // An input's gain only ever falls, so one that is still at its recorded gain is the best.
    while let Some((recorded @ 1.., Reverse(index))) = queue.pop() {
        let gain = inputs[index].steady.iter().filter(|&&feature| held.of(feature) == 0).count();
        if gain == recorded {
            held.add(&inputs[index].steady);
            chosen.push(index);
        } else {
            queue.push((gain, Reverse(index)));
        }
    }
    // Later choices may between them hold all that an earlier one was chosen for.
    chosen.retain(|&index| {
        let features = &inputs[index].steady;
        let is_needed = features.iter().any(|&feature| held.of(feature) == 1);
        if !is_needed {
            features.iter().for_each(|&feature| held.0[feature as usize] -= 1);
        }
        is_needed
    });
    chosen.sort_unstable();
    chosen
}

/// Whether `present` can spare an input, or lacks something that `offered` has.
///
/// Every doubt is settled in favour of no change. An input is chosen for a feature that it reaches in every
/// run, and is not given up while it reaches that in any: so chance alone seldom makes a corpus change twice.
pub(super) fn can_improve(present: &[&Reach], offered: &[&Reach]) -> bool {
    let (steady, ever) = (Tally::steady(present.iter().copied()), Tally::ever(present.iter().copied()));
    let is_spare = |reach: &&Reach| {
        reach.steady.iter().all(|&feature| steady.of(feature) > 1)
            && reach.unsteady.iter().all(|&feature| steady.of(feature) > 0 || ever.of(feature) > 1)
    };
    present.iter().any(is_spare)
        || offered.iter().flat_map(|reach| &reach.steady).any(|&feature| ever.of(feature) == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reach(runs: &[&[Feature]]) -> Reach {
        let mut reach = Reach::default();
        runs.iter().for_each(|run| reach.note(run));
        reach
    }

    #[test]
    fn a_cover_loses_nothing_and_can_spare_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut input = |_| reach(&[&Vec::from_iter((0..30).filter(|_| random.u8(..5) == 0))]);
            let inputs: Vec<Reach> = (0..20).map(&mut input).collect();
            let kept: Vec<&Reach> = cover(&inputs).into_iter().map(|index| &inputs[index]).collect();
            assert!(Tally::steady(kept.iter().copied()).features().eq(Tally::steady(&inputs).features()));
            assert!(!can_improve(&kept, &Vec::from_iter(&inputs)));
        }
    }

    #[test]
    fn the_greedy_first_choice_goes_if_later_ones_replace_it() {
        let inputs =
            [reach(&[&[1, 2, 3, 4]]), reach(&[&[1, 2, 5]]), reach(&[&[3, 4, 6]]), reach(&[&[3, 4, 6]])];
        assert_eq!(cover(&inputs), [1, 2]);
    }

    #[test]
    fn luck_neither_replaces_an_input_nor_evicts_one() {
        let (sure, lucky) = (reach(&[&[1, 2], &[1, 2]]), reach(&[&[1, 2, 3], &[1, 3]]));
        assert_eq!(cover(&[lucky.clone(), sure]), [0, 1]);
        let (plain, sometimes) = (reach(&[&[1, 3]]), reach(&[&[1], &[1, 2]]));
        assert!(!can_improve(&[&plain, &sometimes], &[]));
        assert!(!can_improve(&[&plain], &[&lucky]));
        assert!(can_improve(&[&plain, &lucky], &[]));
    }
}
