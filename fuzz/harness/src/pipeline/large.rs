//! Large cases: a small pattern, and the count to which it grows.

use std::cell::OnceCell;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ladder::{Rungs, TOP};
use super::{Property, Shape, Verdict, simplify_stored};
use crate::{Finding, Source};

/// Begins the input of a large case. Its count follows in three bytes, and then the number of its series.
pub(super) const MARKER: [u8; 4] = [0xfe, b'b', b'i', b'g'];
/// In the place of a series: the pattern is generated from the rest of the input.
pub(super) const GENERATED: u8 = u8::MAX;
/// Only the stored form of a large case has this field.
pub(super) const COUNT_FIELD: &str = "grown_to";

/// The large cases of a target. [`Runner::with_large`](super::Runner::with_large) adds them to its ordinary ones.
pub trait Scalable {
    /// What is repeated, nested or widened, and what is done with the result.
    type Pattern: Clone + Serialize + DeserializeOwned;

    /// The patterns that every run tries, each with its counts. There are fewer than 255.
    fn series(&self) -> Vec<(Self::Pattern, Rungs)>;

    /// Makes any other pattern of a fuzzer's bytes.
    fn generate(&self, source: &mut Source<'_>) -> Self::Pattern;

    /// Runs a pattern at a count from 1, in about linear time and with no recursion. The result's
    /// [`label`](Shape::label) says what was counted. It must take any pattern that deserializes.
    fn check(&self, pattern: &Self::Pattern, count: usize) -> Verdict;

    /// The case in words, without growing it.
    fn describe(&self, pattern: &Self::Pattern, count: usize) -> Vec<String>;
}

#[derive(Serialize, Deserialize)]
pub(super) struct Grown<Pattern> {
    grown_to: usize,
    pattern: Pattern,
}

impl<Pattern> Grown<Pattern> {
    fn count(&self) -> usize {
        self.grown_to.clamp(1, TOP)
    }
}

/// The input for `series` at `count`.
pub(super) fn input(count: usize, series: u8) -> Vec<u8> {
    [&MARKER, &count.to_le_bytes()[..3], &[series]].concat()
}

pub(super) struct Large<S: Scalable> {
    scalable: S,
    series: OnceCell<Vec<(S::Pattern, Rungs)>>,
}

impl<S: Scalable> Large<S> {
    pub fn new(scalable: S) -> Self {
        Self { scalable, series: OnceCell::new() }
    }

    pub fn series(&self) -> &[(S::Pattern, Rungs)] {
        self.series.get_or_init(|| self.scalable.series())
    }
}

impl<S: Scalable> Property for Large<S> {
    type Case = Grown<S::Pattern>;

    fn generate(&self, source: &mut Source<'_>) -> Self::Case {
        source.bytes(MARKER.len());
        let grown_to = u32::from_le_bytes([source.byte(), source.byte(), source.byte(), 0]) as usize;
        let listed = self.series().get(usize::from(source.byte())).map(|series| series.0.clone());
        Grown { grown_to, pattern: listed.unwrap_or_else(|| self.scalable.generate(source)) }
    }

    fn check(&self, case: &Self::Case) -> Verdict {
        let shape = self.scalable.check(&case.pattern, case.count())?;
        Ok(Shape { grown_to: if shape.grown_to == 0 { case.count() } else { shape.grown_to }, ..shape })
    }

    fn describe(&self, case: &Self::Case) -> Vec<String> {
        self.scalable.describe(&case.pattern, case.count())
    }

    /// The count goes first, since every other candidate costs time in proportion to it.
    fn simplify(&self, case: &Self::Case, _: &Finding, still_fails: &mut dyn FnMut(Self::Case) -> bool) {
        let grown_to = least_failing(case.count(), |grown_to| {
            still_fails(Grown { grown_to, pattern: case.pattern.clone() })
        });
        simplify_stored(&case.pattern, &mut |pattern| still_fails(Grown { grown_to, pattern }));
    }
}

/// The least count at which `fails` holds, as it does at `failing`. Each count that fails is below the last.
///
/// It is exact if all counts from some threshold fail. Thresholds lie near powers of two, so it climbs through those,
/// steps down from the first that fails in growing strides, and bisects what is left.
pub(crate) fn least_failing(mut failing: usize, mut fails: impl FnMut(usize) -> bool) -> usize {
    let mut passing = 0;
    for count in (0..usize::BITS).map(|power| (1 << power) + usize::from(power > 0)) {
        if count >= failing {
            break;
        }
        *if fails(count) { &mut failing } else { &mut passing } = count;
    }
    let mut stride = 1;
    while failing - passing > 1 {
        let count = failing - stride.min((failing - passing) / 2);
        *if fails(count) { &mut failing } else { &mut passing } = count;
        stride *= 2;
    }
    failing
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_threshold_is_found_exactly_and_one_beside_a_power_of_two_cheaply() {
        let search = |threshold| {
            let mut tried = Vec::new();
            let found = least_failing(TOP, |count| {
                tried.push(count);
                count >= threshold
            });
            assert_eq!(found, threshold);
            tried
        };
        (1..=TOP).step_by(7).for_each(|threshold| assert!(search(threshold).len() <= 3 * 17));
        assert!(search(65_537).iter().sum::<usize>() < 4 * 65_537);
    }
}
