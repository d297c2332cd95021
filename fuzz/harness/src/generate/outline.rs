//! Which bytes of an input made which parts of its case.

use std::ops::{Range, RangeInclusive};
use std::panic::Location;

use super::Source;

/// The bytes that made one value, step or other item.
#[derive(Clone)]
pub(crate) struct Part {
    /// The place in a generator that made it. Parts from one place can stand in for one another.
    pub kind: &'static Location<'static>,
    pub span: Range<usize>,
    /// For an item of a list.
    pub counter: Option<Counter>,
}

/// The byte that says how many items a list has.
#[derive(Clone)]
pub(crate) struct Counter {
    pub at: usize,
    pub counts: RangeInclusive<usize>,
    /// The count that a zero stands for. Larger bytes go on from it, and wrap round.
    pub first: usize,
}

impl Counter {
    /// The byte for `count`, which is one of the counts.
    pub fn spell(&self, count: usize) -> u8 {
        let choices = self.counts.end() - self.counts.start() + 1;
        ((count + choices - self.first) % choices) as u8
    }
}

impl Source<'_> {
    /// What `make` gives. Its bytes are noted as one part, which a mutation may replace whole.
    #[track_caller]
    pub fn part<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.position();
        let made = make(self);
        self.note(Location::caller(), start, None);
        made
    }

    /// How many bytes of the input have been read.
    pub(super) fn position(&self) -> usize {
        self.len - self.bytes.len()
    }

    /// Notes what has been read since `start`.
    pub(super) fn note(&mut self, kind: &'static Location<'static>, start: usize, counter: Option<&Counter>) {
        let span = start..self.position();
        if let Some(parts) = self.parts.as_mut().filter(|_| !span.is_empty()) {
            parts.push(Part { kind, span, counter: counter.cloned() });
        }
    }

    /// The parts of what `generate` makes, each after those inside it.
    pub(crate) fn outline(mut self, generate: impl FnOnce(&mut Self)) -> Vec<Part> {
        self.parts = Some(Vec::with_capacity(64));
        generate(&mut self);
        self.parts.unwrap_or_default()
    }
}
