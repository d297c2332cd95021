//! The longest common subsequence of two lists of tokens, in bounded time. The searches are those of `similar`.
//!
//! Myers' search is exact, but takes the square of the number of edits. Its own heuristics give up after a few
//! hundred edits and still take n^1.5 steps, and a deadline would make the result depend on the machine. So its
//! steps are counted here, and lists that need too many are cut where they share something unique.

use std::cell::Cell;
use std::convert::Infallible;
use std::ops::Range;

use similar::algorithms::{DiffHook, hunt, myers};

use super::fingerprint::hash;
use crate::hash::HashMap;

/// Positions of equal tokens, rising on both sides.
pub(super) type Matches = Vec<(usize, usize)>;

/// What any search may take, for each of its tokens.
const STEPS_PER_TOKEN: u64 = 16;
/// What the searches of one comparison may take beyond that, all together.
const SPARE_STEPS: u64 = 1 << 27;
/// Lists are cut at unique tokens, or at unique runs this long, which even a list of bits has.
const RUNS: [usize; 2] = [1, 64];

pub(super) struct Search {
    spare_steps: u64,
}

impl Default for Search {
    fn default() -> Self {
        Self { spare_steps: SPARE_STEPS }
    }
}

impl Search {
    /// Of results that are equally long, the one that leaves tokens in their places is preferred.
    pub fn longest(&mut self, ours: &[u64], theirs: &[u64]) -> Matches {
        // Tokens that one side lacks cannot match, and would only be edits to search through.
        let ([our_places, their_places], [old, new]) = sifted([ours, theirs], |count| !count.contains(&0));
        let found = self.exact(&old, &new).unwrap_or_else(|| {
            let cut = RUNS.map(|run| self.between(&anchors(&old, &new, run), &old, &new));
            cut.into_iter().max_by_key(Vec::len).unwrap_or_default()
        });
        let found =
            found.into_iter().map(|(ours, theirs)| (our_places[ours], their_places[theirs])).collect();
        std::cmp::max_by_key(found, in_place(ours, theirs), Vec::len)
    }

    /// `None` if that would take too many steps.
    fn exact(&mut self, ours: &[u64], theirs: &[u64]) -> Option<Matches> {
        let (front, back) = common_ends(ours, theirs);
        let middles = (&ours[front..ours.len() - back], &theirs[front..theirs.len() - back]);
        let middle = contained(middles.0, middles.1).or_else(|| self.myers(middles.0, middles.1))?;
        let mut matches = Matches::from_iter((0..front).zip(0..));
        matches.extend(moved(middle, (front, front)));
        matches.extend((ours.len() - back..ours.len()).zip(theirs.len() - back..));
        Some(matches)
    }

    fn myers(&mut self, ours: &[u64], theirs: &[u64]) -> Option<Matches> {
        // Half, so that one hopeless list leaves something for the others.
        let spare = self.spare_steps / 2;
        let allowed = spare + STEPS_PER_TOKEN * (ours.len() + theirs.len()) as u64;
        // The diagonals that make up a difference in length are walked without comparing anything.
        let uncounted = (ours.len().abs_diff(theirs.len()) as u64).saturating_pow(2) / 2;
        let steps = Cell::new(allowed.checked_sub(uncounted)?);
        let metered =
            |tokens: &[u64]| Vec::from_iter(tokens.iter().map(|&token| Metered { token, steps: &steps }));
        let (old, new, mut found) = (metered(ours), metered(theirs), Collector::default());
        let Ok(()) = myers::diff_deadline_raw(&mut found, &old, 0..old.len(), &new, 0..new.len(), None);
        self.spare_steps -= spare.saturating_sub(steps.get());
        (steps.get() > 0).then_some(found.0)
    }

    /// Searches each stretch from one anchor to the next.
    fn between(&mut self, anchors: &[(usize, usize)], ours: &[u64], theirs: &[u64]) -> Matches {
        let mut matches = Matches::new();
        if anchors.is_empty() {
            return matches;
        }
        for (our_gap, their_gap) in gaps(anchors, (ours.len(), theirs.len())) {
            let (start, end) = ((our_gap.start, their_gap.start), (our_gap.end, their_gap.end));
            let gap = (&ours[our_gap], &theirs[their_gap]);
            matches.extend(moved(self.exact(gap.0, gap.1).unwrap_or_else(|| in_place(gap.0, gap.1)), start));
            matches.extend((end.0 < ours.len()).then_some(end));
        }
        matches
    }
}

/// What lies before each of `matches`, and after the last, in lists of these lengths.
pub(super) fn gaps(
    matches: &[(usize, usize)],
    lengths: (usize, usize),
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let starts = std::iter::once((0, 0)).chain(matches.iter().map(|&(ours, theirs)| (ours + 1, theirs + 1)));
    starts.zip(matches.iter().copied().chain([lengths])).map(|(start, end)| (start.0..end.0, start.1..end.1))
}

/// How many tokens both lists begin with, and how many of the others both end with.
pub(super) fn common_ends(ours: &[u64], theirs: &[u64]) -> (usize, usize) {
    let front = ours.iter().zip(theirs).take_while(|(ours, theirs)| ours == theirs).count();
    let backwards = ours[front..].iter().rev().zip(theirs[front..].iter().rev());
    (front, backwards.take_while(|(ours, theirs)| ours == theirs).count())
}

fn moved(matches: Matches, by: (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
    matches.into_iter().map(move |(ours, theirs)| (ours + by.0, theirs + by.1))
}

fn in_place(ours: &[u64], theirs: &[u64]) -> Matches {
    (0..ours.len().min(theirs.len())).filter(|&at| ours[at] == theirs[at]).map(|at| (at, at)).collect()
}

/// All of the shorter list, if the longer only adds to it. That is common, and needs no search.
fn contained(ours: &[u64], theirs: &[u64]) -> Option<Matches> {
    let within = |short: &[u64], long: &[u64]| -> Option<Vec<usize>> {
        let mut rest = long.iter().enumerate();
        short.iter().map(|wanted| rest.find(|(_, token)| *token == wanted).map(|(at, _)| at)).collect()
    };
    Some(match ours.len() <= theirs.len() {
        true => (0..).zip(within(ours, theirs)?).collect(),
        false => within(theirs, ours)?.into_iter().zip(0..).collect(),
    })
}

/// The starts of the most runs of tokens that each list has once, and in the same order. With nothing repeated,
/// Hunt's search takes n log n steps.
fn anchors(ours: &[u64], theirs: &[u64], run: usize) -> Matches {
    let runs = [ours, theirs].map(|tokens| Vec::from_iter(tokens.windows(run).map(hash)));
    let ([our_starts, their_starts], [old, new]) = sifted([&runs[0], &runs[1]], |count| count == [1, 1]);
    let mut found = Collector::default();
    let Ok(()) = hunt::diff_deadline_raw(&mut found, &old, 0..old.len(), &new, 0..new.len(), None);
    found.0.into_iter().map(|(ours, theirs)| (our_starts[ours], their_starts[theirs])).collect()
}

/// The positions of the tokens whose counts on the two sides are `wanted`, and those tokens.
fn sifted(sides: [&[u64]; 2], wanted: fn([u32; 2]) -> bool) -> ([Vec<usize>; 2], [Vec<u64>; 2]) {
    let counts = tally(sides.map(|tokens| tokens.iter().copied()));
    let [ours, theirs]: [(Vec<usize>, Vec<u64>); 2] = sides
        .map(|tokens| tokens.iter().copied().enumerate().filter(|(_, token)| wanted(counts[token])).unzip());
    ([ours.0, theirs.0], [ours.1, theirs.1])
}

/// How often each side has each token.
pub(super) fn tally(sides: [impl Iterator<Item = u64>; 2]) -> HashMap<u64, [u32; 2]> {
    let mut counts = HashMap::<u64, [u32; 2]>::default();
    for (side, tokens) in sides.into_iter().enumerate() {
        for token in tokens {
            let count = &mut counts.entry(token).or_default()[side];
            *count = count.saturating_add(1);
        }
    }
    counts
}

/// Once the steps are spent every token equals every other, which ends a search at once.
struct Metered<'a> {
    token: u64,
    steps: &'a Cell<u64>,
}

impl PartialEq for Metered<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.steps.replace(self.steps.get().saturating_sub(1)) == 0 || self.token == other.token
    }
}

#[derive(Default)]
struct Collector(Matches);

impl DiffHook for Collector {
    type Error = Infallible;

    fn equal(&mut self, ours: usize, theirs: usize, len: usize) -> Result<(), Infallible> {
        self.0.extend((ours..ours + len).zip(theirs..));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(spare_steps: u64, ours: &[u64], theirs: &[u64]) -> usize {
        let matches = Search { spare_steps }.longest(ours, theirs);
        assert!(matches.iter().all(|&(old, new)| ours[old] == theirs[new]));
        assert!(matches.is_sorted_by(|earlier, later| earlier.0 < later.0 && earlier.1 < later.1));
        matches.len()
    }

    #[test]
    fn a_search_may_run_out_of_steps_anywhere() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let (alphabet, longest) = (random.u64(2..40), random.choice([30, 100, 700]).unwrap());
            let [ours, theirs] = [(); 2]
                .map(|()| Vec::from_iter((0..random.usize(..longest)).map(|_| random.u64(..alphabet))));
            found(random.u64(..(longest * longest) as u64), &ours, &theirs);
        }
    }

    #[test]
    fn lists_that_are_too_unlike_to_search_are_cut_at_what_is_unique() {
        let mut random = fastrand::Rng::with_seed(2);
        for alphabet in [2, u64::MAX] {
            let [first, moved, second, third] =
                [(); 4].map(|()| Vec::from_iter((0..3000).map(|_| random.u64(..alphabet))));
            let ours = [&moved[..], &first, &second, &third].concat();
            assert!(found(0, &ours, &[first, second, moved, third].concat()) >= 9000);
        }
    }
}
