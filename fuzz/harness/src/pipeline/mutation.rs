//! Structure-aware mutation, for any property: edits to an input that follow the parts of its case.
//!
//! A byte that is inserted or removed blindly shifts every later choice, and so loses all that the input had reached.
//! These edits move whole parts, and keep the counts of lists in step.

use std::ops::Range;

use fastrand::Rng;

use super::runner::random_input;
use crate::generate::Part;

/// Enough for all but the largest parts.
const FRESH_BYTES: usize = 48;

pub(super) struct Mutator<'a> {
    pub outline: &'a dyn Fn(&[u8]) -> Vec<Part>,
    pub random: Rng,
}

fn replaced(input: &[u8], span: &Range<usize>, new: &[u8]) -> Vec<u8> {
    [&input[..span.start], new, &input[span.end..]].concat()
}

impl Mutator<'_> {
    /// A changed `input`, which may take a part of `donor`. `None` if the edit that was drawn does not suit it.
    pub fn mutate(&mut self, input: &[u8], donor: &[u8]) -> Option<Vec<u8>> {
        let edit = self.random.u8(..16);
        if edit == 0 {
            return Some(random_input(&mut self.random));
        }
        let parts = (self.outline)(input);
        let part = self.random.choice(&parts)?;
        let new = match edit {
            1..4 => self.regenerated(input, part)?,
            4..6 => self.borrowed(donor, part)?,
            6 => Vec::from(&input[self.alike(&parts, part)?]),
            _ => return self.in_list(input, &parts, part),
        };
        Some(replaced(input, &part.span, &new))
    }

    /// The span of one of `parts` that could stand where `part` does.
    fn alike(&mut self, parts: &[Part], part: &Part) -> Option<Range<usize>> {
        let alike = Vec::from_iter(parts.iter().filter(|other| other.kind == part.kind));
        self.random.choice(alike).map(|other| other.span.clone())
    }

    fn borrowed(&mut self, donor: &[u8], part: &Part) -> Option<Vec<u8>> {
        self.alike(&(self.outline)(donor), part).map(|span| donor[span].to_vec())
    }

    /// As many random bytes as the generator takes in the place of `part`.
    fn regenerated(&mut self, input: &[u8], part: &Part) -> Option<Vec<u8>> {
        let start = part.span.start;
        let mut trial = [&input[..start], &[0; FRESH_BYTES]].concat();
        self.random.fill(&mut trial[start..]);
        let made = (self.outline)(&trial)
            .into_iter()
            .find(|new| new.span.start == start && new.kind == part.kind)?;
        Some(trial[made.span].to_vec())
    }

    /// Removes, repeats or adds items at `part`, if that is in a list.
    fn in_list(&mut self, input: &[u8], parts: &[Part], part: &Part) -> Option<Vec<u8>> {
        let counter = part.counter.as_ref()?;
        let is_sibling = |other: &&Part| other.counter.as_ref().is_some_and(|its| its.at == counter.at);
        let items = Vec::from_iter(parts.iter().filter(is_sibling).map(|item| &item.span));
        let onward = &items[items.iter().position(|&span| *span == part.span)?..];
        let stretch = self.up_to(onward.len());
        let span = part.span.start..onward[stretch - 1].end;
        let room = counter.counts.end().saturating_sub(items.len());
        let (mut edited, count) = match self.random.u8(..4) {
            0 => (replaced(input, &span, &[]), items.len() - stretch),
            1 => {
                let times = self.up_to(room / stretch);
                (
                    replaced(input, &span, &input[span.clone()].repeat(1 + times)),
                    items.len() + times * stretch,
                )
            }
            _ => {
                let (new, times) = (self.regenerated(input, part)?, self.up_to(room));
                let at = if self.random.bool() { part.span.start } else { items[items.len() - 1].end };
                (replaced(input, &(at..at), &new.repeat(times)), items.len() + times)
            }
        };
        *edited.get_mut(counter.at)? = counter.counts.contains(&count).then(|| counter.spell(count))?;
        Some(edited)
    }

    /// From 1 to `most`, with each order of magnitude as likely as any other. It is 1 if `most` is 0.
    fn up_to(&mut self, most: usize) -> usize {
        let most = most.max(1);
        let magnitude = self.random.u32(0..=most.ilog2());
        self.random.usize(1 << magnitude..2 << magnitude).min(most)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Source;

    /// A list of items of unequal length, and then a byte that any shift would lose.
    fn generate(source: &mut Source<'_>) -> (Vec<Vec<u8>>, u8) {
        let item = |source: &mut Source<'_>| {
            let len = source.below(3);
            source.bytes(len).to_vec()
        };
        (source.several(1, 20, item), source.byte())
    }

    #[test]
    fn items_are_removed_repeated_and_borrowed_whole_and_what_follows_stays() {
        let (input, donor) = ([2, 1, 10, 2, 20, 21, 0, 99], [0, 2, 70, 71, 5]);
        let outline = |input: &[u8]| Source::new(input).outline(|source| drop(generate(source)));
        let mut mutator = Mutator { outline: &outline, random: Rng::with_seed(1) };
        let mutants = Vec::from_iter((0..2000).filter_map(|_| mutator.mutate(&input, &donor)));
        let cases = Vec::from_iter(mutants.iter().map(|mutant| generate(&mut Source::new(mutant))));
        let kept = Vec::from_iter(cases.iter().filter(|case| case.1 == 99).map(|case| &case.0));
        // One edit in sixteen starts afresh.
        assert!(kept.len() * 10 > cases.len() * 9, "{} of {}", kept.len(), cases.len());
        for items in [&[&[10][..], &[]][..], &[&[10], &[10], &[20, 21], &[]], &[&[10], &[70, 71], &[]]] {
            assert!(kept.iter().any(|kept| kept[..] == *items), "{items:?}");
        }
        assert_eq!(BTreeSet::from_iter(kept.iter().map(|items| items.len())), (1..=20).collect());
    }
}
