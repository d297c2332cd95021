//! Learning which numbers, texts and bytes a place takes.

use std::collections::HashSet;

use super::Id;
use super::route::Frame;
use super::shapes::Family;
use super::survey::Survey;
use crate::type_audit::datum::{Complaint, Datum};
use crate::type_audit::edges::Kind;

/// A place that refuses some values of a kind keeps this many of those that it takes.
const MOST_KEPT: usize = 48;

/// What a complaint quotes, and the numbers in it. Types often say what they would have taken.
pub(super) fn hints(complaint: &Complaint) -> Vec<String> {
    let said = match complaint {
        Complaint::Value(_, said) | Complaint::Length(_, said) | Complaint::Other(said) => said,
        _ => return Vec::new(),
    };
    let quoted = ['`', '"', '\''].into_iter().flat_map(|quote| said.split(quote).skip(1).step_by(2));
    let words = said.split([' ', ',', '(', ')', '=']).map(|word| word.trim_end_matches(['.', ':']));
    let words = words.flat_map(|word| word.split(".."));
    quoted.chain([&**said]).chain(words).filter(|hint| !hint.is_empty()).map(str::to_owned).collect()
}

impl Survey<'_, '_> {
    /// What to try where the edges of `kind` drew these complaints.
    pub fn guesses(&self, kind: Kind, refusals: &[Complaint]) -> Vec<Datum> {
        let given = self.clues.seeds.iter().filter_map(|seed| kind.holding(seed));
        let hinted = refusals.iter().flat_map(hints).flat_map(|hint| kind.suggested_by(&hint));
        let mut met = HashSet::new();
        given.chain(kind.guesses()).chain(hinted).filter(|guess| met.insert(guess.clone())).collect()
    }

    pub fn leaves(&mut self, id: Id, kind: Kind) {
        let (before, mut refusals, mut is_free) = (self.atlas.places[id].pool.len(), Vec::new(), true);
        let mut has_crashed = false;
        for edge in kind.edges() {
            let answer = self.offer(id, edge);
            is_free &= answer.is_taken;
            has_crashed |= answer.has_crashed;
            refusals.extend(answer.new.into_iter().filter(|it| it.is_of_value() && !answer.is_taken));
        }
        if is_free {
            return self.atlas.places[id].free.push(kind);
        } else if refusals.is_empty() && !has_crashed {
            return;
        }
        if kind == Kind::Text && refusals.iter().any(|it| matches!(it, Complaint::UnknownVariant(..))) {
            return self.named_variants(id);
        }
        let guesses = self.guesses(kind, &refusals);
        let is_full = |pool: &[Datum]| pool.len() >= before + MOST_KEPT;
        for guess in guesses {
            if !is_full(&self.atlas.places[id].pool) {
                self.offer(id, guess);
            }
        }
        // In a buffer, what refuses an item may be the tuple, for want of the next. The tuple's own samples are still tried.
        let site = &self.sites[id];
        let is_item = site.route.is_buffered() && matches!(site.route.frames.last(), Some(Frame::Item(_)));
        let place = &mut self.atlas.places[id];
        if is_item
            && place.pool.is_empty()
            && Family::all_in(site) == [Family::Leaf(kind)]
            && refusals.iter().all(|it| matches!(it, Complaint::Other(_)))
        {
            (place.pool, place.free) = (kind.edges(), vec![kind]);
        }
    }
}
