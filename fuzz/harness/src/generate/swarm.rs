//! Swarm testing: a case does without some kinds and operations, and so has many more of the others.

use super::Source;

/// Begins an input whose next two bytes say what its case does without. Any other input may use everything.
const MARKER: [u8; 3] = [0xfe, b's', b'w'];

/// The start of an input that does without a random half of each set of kinds.
pub(crate) fn header(random: &mut fastrand::Rng) -> Vec<u8> {
    [&MARKER[..], &random.u16(..).to_le_bytes()].concat()
}

impl Source<'_> {
    /// Takes the [`header`], if there is one.
    pub(crate) fn swarming(mut self) -> Self {
        if self.bytes.peek_bytes(MARKER.len()) == Some(&MARKER) {
            self.bytes(MARKER.len());
            self.swarm = Some(u16::from_le_bytes([self.byte(), self.byte()]));
        }
        self
    }

    /// A number below the last of `ends`, which divide the numbers into kinds: with `[2, 3]`, 0 and 1 are one kind and
    /// 2 is another. It is [`below`](Source::below) that end, unless the case does without some of the kinds.
    pub fn kind(&mut self, ends: &[usize]) -> usize {
        let number = self.below(ends[ends.len() - 1]);
        self.allowed(number, ends)
    }

    /// `number` if the case may use its kind, and otherwise a number of the next kind that it may.
    pub(super) fn allowed(&self, number: usize, ends: &[usize]) -> usize {
        let Some(swarm) = self.swarm else { return number };
        // The ends tell one set of kinds from another, so that a stored input outlives edits elsewhere in a generator.
        let seed = ends.iter().fold(u64::from(swarm), |seed, &end| seed.rotate_left(17) ^ end as u64);
        let mut random = fastrand::Rng::with_seed(seed);
        let kept = random.u64(..) | 1 << random.usize(..ends.len());
        let wanted = ends.partition_point(|&end| end <= number);
        match (wanted..ends.len()).chain(0..wanted).find(|kind| kept >> kind & 1 == 1) {
            Some(kind) if kind != wanted => {
                let start = kind.checked_sub(1).map_or(0, |before| ends[before]);
                start + number % (ends[kind] - start)
            }
            _ => number,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn only_an_input_with_the_header_does_without_kinds_and_any_subset_may_be_left() {
        let kinds = |start: Vec<u8>| {
            let input = [start, Vec::from_iter(0..6)].concat();
            let mut source = Source::new(&input).swarming();
            BTreeSet::from_iter((0..6).map(|_| source.kind(&[2, 4, 6]) / 2))
        };
        assert_eq!(kinds(Vec::new()).len(), 3);
        let mut random = fastrand::Rng::with_seed(1);
        assert_eq!(BTreeSet::from_iter((0..200).map(|_| kinds(header(&mut random)))).len(), 7);
    }
}
