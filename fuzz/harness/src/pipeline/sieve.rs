//! Tells whether libFuzzer would keep an input, many times as fast as libFuzzer does.
//!
//! Its methods are inlined, so that they are compiled into a fuzz binary's own crate, which is not instrumented.

use std::collections::HashMap;

/// Counters are judged in lines of this many, with vector instructions.
const LINE: usize = 64;
type Line = [u8; LINE];

/// A counter's position, and one of its buckets.
type Feature = (usize, u8);

/// What the inputs so far have reached.
#[derive(Debug, Default)]
pub struct Sieve {
    /// For each counter, the buckets that it has been in.
    seen: Vec<Line>,
    /// The whole lines in which something has been seen, and the others. Going by lists takes no branch to mispredict.
    live: Vec<usize>,
    dead: Vec<usize>,
    /// The inputs that were kept, each with the features that it was the first to reach.
    kept: HashMap<Vec<u8>, Vec<Feature>>,
    /// The one of those that is being mutated.
    parent: Vec<u8>,
    /// Whether the next input is a mutant of it, and not a file that libFuzzer has read.
    is_mutant: bool,
    edges: usize,
}

/// One bit for each of libFuzzer's buckets: 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, 32 to 127, and more.
#[inline(always)]
fn bucket(count: u8) -> u8 {
    let from = |least: u8, bits: u8| if count >= least { bits } else { 0 };
    // Each step clears the bit below it.
    from(1, 0x01)
        ^ from(2, 0x03)
        ^ from(3, 0x06)
        ^ from(4, 0x0c)
        ^ from(8, 0x18)
        ^ from(16, 0x30)
        ^ from(32, 0x60)
        ^ from(128, 0xc0)
}

impl Sieve {
    /// Notes that the next input is made from `input`. That is a kept one, or else the last mutant of one.
    #[inline(always)]
    pub fn mutating(&mut self, input: &[u8]) {
        self.is_mutant = true;
        if self.kept.contains_key(input) {
            input.clone_into(&mut self.parent);
        }
    }

    /// Whether libFuzzer has any use for `input`, which left these counters: it is no mutant, or reached something new,
    /// or can take the place of its longer parent.
    #[inline(always)]
    pub fn passes(&mut self, input: &[u8], counters: &[u8]) -> bool {
        let is_mutant = std::mem::take(&mut self.is_mutant);
        let stands_for =
            |features: &Vec<Feature>| features.iter().all(|&(at, its)| bucket(counters[at]) == its);
        // libFuzzer runs the empty input, and forgets what it reached.
        let features = if !input.is_empty() && self.has_news(counters) {
            Some(self.absorb(counters)).filter(|features| !features.is_empty())
        } else if is_mutant
            && input.len() < self.parent.len()
            && self.kept.get(&self.parent).is_some_and(stands_for)
        {
            self.kept.remove(&self.parent)
        } else {
            None
        };
        features.map(|features| self.kept.insert(input.to_vec(), features)).is_some() || !is_mutant
    }

    /// How many counters have been above zero.
    #[inline(always)]
    pub fn edges(&self) -> usize {
        self.edges
    }

    #[inline(always)]
    fn has_news(&self, counters: &[u8]) -> bool {
        let ((lines, rest), mut news) = (counters.as_chunks::<LINE>(), [0; LINE]);
        let Some(last) = self.seen.get(lines.len()) else { return true };
        for &at in &self.dead {
            let line = &lines[at];
            (0..LINE).for_each(|lane| news[lane] |= line[lane]);
        }
        for &at in &self.live {
            let (line, seen) = (&lines[at], &self.seen[at]);
            (0..LINE).for_each(|lane| news[lane] |= bucket(line[lane]) & !seen[lane]);
        }
        news != [0; LINE] || rest.iter().zip(last).any(|(&count, seen)| bucket(count) & !seen != 0)
    }

    #[inline(always)]
    fn absorb(&mut self, counters: &[u8]) -> Vec<Feature> {
        let (whole_lines, mut features) = (counters.len() / LINE, Vec::new());
        self.seen.resize(whole_lines + 1, [0; LINE]);
        for (at, (line, seen)) in counters.chunks(LINE).zip(&mut self.seen).enumerate() {
            if line.iter().zip(&*seen).fold(0, |news, (&count, seen)| news | bucket(count) & !seen) != 0 {
                for (lane, (&count, seen)) in line.iter().zip(seen).enumerate() {
                    features
                        .extend((bucket(count) & !*seen != 0).then_some((at * LINE + lane, bucket(count))));
                    self.edges += usize::from(*seen == 0 && count != 0);
                    *seen |= bucket(count);
                }
            }
        }
        (self.dead, self.live) = (0..whole_lines).partition(|&at| self.seen[at] == [0; LINE]);
        features
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_new_just_when_it_opens_one_of_libfuzzer_s_buckets() {
        for position in [0, LINE - 1, LINE, 2 * LINE + 2] {
            let (mut sieve, mut counters) = (Sieve::default(), [0; 2 * LINE + 3]);
            let mut keeps = |&count: &u8| {
                counters[position] = count;
                sieve.mutating(&[]);
                sieve.passes(&[count], &counters)
            };
            assert_eq!(Vec::from_iter((0..=u8::MAX).filter(&mut keeps)), [1, 2, 3, 4, 8, 16, 32, 128]);
            assert_eq!((0..=u8::MAX).find(&mut keeps), None);
            assert_eq!(sieve.edges(), 1);
        }
    }

    #[test]
    fn a_shorter_mutant_is_kept_if_it_has_all_that_its_parent_was_first_to_reach() {
        let mut sieve = Sieve::default();
        assert!(sieve.passes(b"first", &[1, 0, 0]) && sieve.passes(b"parent", &[1, 5, 1]));
        let mut passes = |from: &str, to: &str, counters: [u8; 3]| {
            sieve.mutating(from.as_bytes());
            sieve.passes(to.as_bytes(), &counters)
        };
        assert!(!passes("parent", "longer!", [1, 5, 1]) && !passes("longer!", "less", [1, 5, 0]));
        assert!(passes("less", "kid", [0, 6, 1]));
        assert!(!passes("first", "k", [0, 6, 1]) && passes("kid", "k", [0, 6, 1]));
    }

    #[test]
    fn a_file_always_passes_and_the_empty_input_hides_nothing() {
        let mut sieve = Sieve::default();
        assert!(sieve.passes(b"", &[1, 0]) && sieve.passes(b"a", &[0, 1]) && sieve.passes(b"b", &[0, 1]));
        sieve.mutating(b"a");
        assert!(sieve.passes(b"c", &[1, 0]));
    }
}
