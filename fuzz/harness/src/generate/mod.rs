//! Turning a fuzzer's bytes into the parts of a case.
//!
//! A changed byte changes one choice, and zero always picks the simplest.

mod graphs;
mod held;
mod leaves;
mod outline;
pub(crate) mod swarm;

use std::panic::Location;

use arbitrary::Unstructured;

use crate::schedule::{Schedule, Switch};
use crate::streams::Splits;
use outline::Counter;
pub(crate) use outline::Part;

/// A fuzzer's input, as a series of choices. Each reads the next bytes, and zeros once there are none.
pub struct Source<'a> {
    bytes: Unstructured<'a>,
    /// Of the whole input.
    len: usize,
    /// Decides which kinds the case does without.
    swarm: Option<u16>,
    /// Kept only for a mutation.
    parts: Option<Vec<Part>>,
}

impl<'a> Source<'a> {
    /// Starts at the front of `input`.
    pub fn new(input: &'a [u8]) -> Self {
        Self { bytes: Unstructured::new(input), len: input.len(), swarm: None, parts: None }
    }

    /// Whether only zeros are left.
    pub fn is_spent(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The next byte.
    pub fn byte(&mut self) -> u8 {
        self.bytes.bytes(1).map_or(0, |bytes| bytes[0])
    }

    /// Up to `len` bytes.
    pub fn bytes(&mut self, len: usize) -> &'a [u8] {
        self.bytes.bytes(len.min(self.bytes.len())).unwrap_or_default()
    }

    /// A number below `bound`, which is at most 256.
    pub fn below(&mut self, bound: usize) -> usize {
        usize::from(self.byte()) % bound
    }

    /// True once in so many times, and false once the input is spent.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    /// One of at most 256 `choices`.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// At least `least` items and at most `most`; no more than `least` once the input is spent.
    #[track_caller]
    pub fn several<T>(&mut self, least: usize, most: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let (kind, counter) =
            (Location::caller(), Counter { at: self.position(), counts: least..=most, first: least });
        let count = least + self.below(most - least + 1);
        let mut items = Vec::with_capacity(count);
        while items.len() < count && (items.len() < least || !self.is_spent()) {
            let start = self.position();
            items.push(item(self));
            self.note(kind, start, Some(&counter));
        }
        items
    }

    /// The pieces in which a stream moves its bytes.
    pub fn splits(&mut self) -> Splits {
        Splits(self.several(0, 3, |source| source.pick(&[1, 2, 3, 7, 0, 16, 64, 255])))
    }

    /// Up to seven switches between threads.
    pub fn schedule(&mut self) -> Schedule {
        Schedule(self.several(0, 7, |source| {
            let (distance, choice) = (source.byte(), source.byte());
            // Spread evenly over scales: most races need a switch soon after the last, but some come late.
            Switch { after: (distance >> (choice % 7)).into(), to: choice / 7 % 3 }
        }))
    }
}

/// What stands for a fuzzer's input number `index` in a seeded run.
pub(crate) fn seeded(seed: u64, index: u64) -> fastrand::Rng {
    let start = fastrand::Rng::with_seed(seed).u64(..);
    fastrand::Rng::with_seed(start.wrapping_add(index.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}
