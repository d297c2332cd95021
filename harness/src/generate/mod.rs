//! Turning a fuzzer's bytes into the parts of a case.
//!
//! Every choice reads the next bytes from the front of the input, and zeros once it runs out. A
//! changed byte therefore changes one choice, and zero always picks the simplest.

mod graphs;
mod held;
mod leaves;

use arbitrary::Unstructured;
use truecopy::{Carrier, PayloadFormat};

use crate::Wire;
use crate::schedule::{Schedule, Switch};
use crate::streams::Splits;

pub struct Source<'a>(Unstructured<'a>);

impl<'a> Source<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self(Unstructured::new(input))
    }

    pub fn is_spent(&self) -> bool {
        self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.bytes(1).map_or(0, |bytes| bytes[0])
    }

    /// Up to `len` bytes.
    pub fn bytes(&mut self, len: usize) -> &'a [u8] {
        self.0.bytes(len.min(self.0.len())).unwrap_or_default()
    }

    /// `bound` is at most 256.
    pub fn below(&mut self, bound: usize) -> usize {
        usize::from(self.byte()) % bound
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// At least `least` items and at most `most`; no more than `least` once the input is spent.
    pub fn several<T>(&mut self, least: usize, most: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let count = least + self.below(most - least + 1);
        (0..count).map_while(|index| (index < least || !self.is_spent()).then(|| item(self))).collect()
    }

    /// The native format half the time, since it has the most code.
    pub fn format(&mut self) -> PayloadFormat {
        PayloadFormat::UNIVERSAL
            .get(self.below(2 * PayloadFormat::UNIVERSAL.len() - 2))
            .copied()
            .unwrap_or_default()
    }

    pub fn envelope(&mut self) -> Wire {
        Wire::enveloped(self.pick(PayloadFormat::UNIVERSAL), self.pick(Carrier::ALL))
    }

    /// Any format, bare half the time.
    pub fn wire(&mut self) -> Wire {
        let format = self.format();
        match self.below(2 * Carrier::ALL.len()).checked_sub(Carrier::ALL.len()) {
            Some(carrier) => Wire::enveloped(format, Carrier::ALL[carrier]),
            None => Wire::bare(format),
        }
    }

    pub fn splits(&mut self) -> Splits {
        Splits(self.several(0, 3, |source| source.pick(&[1, 2, 3, 7, 0, 16, 64, 255])))
    }

    pub fn schedule(&mut self) -> Schedule {
        Schedule(self.several(0, 7, |source| {
            let (distance, choice) = (source.byte(), source.byte());
            // Spread evenly over scales: most races need a switch soon after the last, but some come late.
            Switch { after: (distance >> (choice % 7)).into(), to: choice / 7 % 3 }
        }))
    }
}
