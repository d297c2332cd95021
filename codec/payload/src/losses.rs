//! What writing a whole file loses, by kind.

use std::collections::BTreeMap;

use serde::Serialize;
use truecopy::{LossKind, Losses};

/// How many places are named for each kind of loss.
const PLACES: usize = 3;

/// Every loss of one kind.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Lost {
    pub kind: &'static str,
    pub effect: String,
    pub count: u64,
    /// The first few, such as `line 3, $.memory[2]`.
    pub places: Vec<String>,
}

impl Lost {
    pub(crate) fn new(kind: &'static str, effect: impl ToString) -> Self {
        Self { kind, effect: effect.to_string(), count: 0, places: Vec::new() }
    }

    pub(crate) fn add(&mut self, place: impl FnOnce() -> String) {
        self.count += 1;
        self.places.extend((self.places.len() < PLACES).then(place));
    }
}

/// The losses of each value so far.
#[derive(Default)]
pub(crate) struct Tally(BTreeMap<LossKind, Lost>);

impl Tally {
    /// `place` puts a path within the value into words.
    pub fn add(&mut self, losses: &Losses, place: impl Fn(&str) -> String) {
        for loss in losses.iter() {
            let kind = loss.kind();
            let lost = self.0.entry(kind).or_insert_with(|| Lost::new(kind.name(), kind));
            lost.count += loss.count();
            lost.places.extend(loss.paths().iter().take(PLACES - lost.places.len()).map(|path| place(path)));
        }
    }

    /// A Java value in the other version's layout is the same value.
    pub fn is_exact(&self) -> bool {
        self.0.keys().all(|&kind| kind == LossKind::JavaLayout)
    }

    /// The losses, and the changes.
    pub fn finish(mut self) -> (Vec<Lost>, Vec<Lost>) {
        let changes = Vec::from_iter(self.0.remove(&LossKind::JavaLayout));
        (self.0.into_values().collect(), changes)
    }
}
