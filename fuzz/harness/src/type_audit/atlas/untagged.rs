//! Which variants of an untagged enum can be read, and which are shadowed by one before them.
//!
//! A shadowed value cannot be made by deserializing, so no round trip would show it.

use super::fields::STRANGER;
use super::shapes::{Family, record_name};
use super::site::Answer;
use super::survey::Survey;
use super::{Alternative, Form, Id};
use crate::type_audit::datum::{Ask, Complaint, Datum, Width};
use crate::type_audit::edges::Kind;
use crate::type_audit::{TypeCause, grid};

/// The values that a variant surely holds, if serde's words for it tell.
fn natural_values(complaint: &Complaint) -> Vec<Datum> {
    match (Family::of(complaint), complaint.wanted()) {
        (_, wanted) if wanted.starts_with("a nonzero ") => Vec::new(),
        (Some(Family::Leaf(kind)), _) => kind.edges(),
        (_, "a sequence") => vec![Datum::List(Vec::new())],
        (_, "a map") => vec![Datum::map(Vec::new())],
        _ => Vec::new(),
    }
}

/// Whether a variant of one family takes what a later one of another does. `None` may be anything.
fn overlap(earlier: Option<Family>, later: Option<Family>) -> bool {
    match (earlier, later) {
        (None, _) | (Some(Family::Leaf(Kind::Text)), None | Some(Family::Enum)) => true,
        (Some(earlier), later) => Some(earlier) == later,
    }
}

impl Survey<'_, '_> {
    pub fn tell_variants_apart(&mut self, id: Id) {
        let site = self.sites[id].clone();
        let is_option = |inner: Id| inner != id && self.sites[inner].untagged() == site.untagged();
        let is_option = self.atlas.places[id]
            .ways
            .iter()
            .any(|way| matches!(way.form, Form::Option(inner) if is_option(inner)));
        let Some(of) = site.untagged().filter(|_| !is_option && site.seen.ask != Some(Ask::Option)) else {
            return;
        };
        let mut told = Vec::from_iter(site.alternatives());
        let titles = self.titles(of, site.module, &told);
        let (mut witnesses, mut is_last_refused) = (vec![None; told.len()], false);
        let guesses = [Kind::Text, Kind::Int(Width::U64)].into_iter().flat_map(Kind::guesses);
        let seeds = self.clues.seeds.clone();
        for mut input in grid::near(&self.atlas, id).into_iter().chain(seeds.iter().cloned()).chain(guesses) {
            if witnesses.iter().rev().skip(is_last_refused.into()).all(Option::is_some) {
                break;
            }
            // No variant writes it.
            if let Datum::Map(_, entries) = &mut input {
                entries.retain(|(key, _)| key.as_text() != Some(STRANGER));
            }
            let Some(answer) = self.ask_of_variants(id, &input) else { continue };
            if let Some(witness) = answer.alternative().and_then(|at| witnesses.get_mut(at)) {
                witness.get_or_insert(input);
            } else if answer.new.len() == told.len()
                && !answer.new.iter().any(Complaint::is_unmatched)
                && answer.new.last().is_some_and(Complaint::is_of_value)
            {
                // The last variant is there only for the type to refuse what it holds in better words.
                is_last_refused = true;
            }
        }
        if is_last_refused && witnesses.last() == Some(&None) {
            told.pop();
            witnesses.pop();
        }
        let is_hindered = self.atlas.places[id].ways.iter().any(|way| way.sample.is_none());
        for (at, complaint) in told.iter().enumerate() {
            let values = natural_values(complaint);
            let takers = Vec::from_iter(values.iter().map(|value| self.ask(id, value.clone()).alternative()));
            // A variant that refuses some of them is not the plain type that it says it is.
            let is_plain = takers.iter().all(|taker| taker.is_some_and(|taker| taker <= at));
            let taken = takers.into_iter().flatten().zip(values).find(|&(taker, _)| is_plain && taker < at);
            let is_rival = |&earlier: &usize| overlap(Family::of(told[earlier]), Family::of(complaint));
            let rival = || {
                (0..at)
                    .rev()
                    .filter(is_rival)
                    .find_map(|earlier| Some((earlier, witnesses[earlier].clone()?)))
            };
            let (taker, message) = match (taken, rival().filter(|_| witnesses[at].is_none() && !is_hindered))
            {
                (Some((taker, value)), _) => (taker, format!("{value:.200} is read as")),
                (_, Some((taker, value))) => {
                    (taker, format!("no value is read as it, since one as plain as {value:.200} will do for"))
                }
                _ => continue,
            };
            self.flaw(
                titles[at].clone(),
                TypeCause::Shadowed,
                format!("{message} {}, which is tried first", titles[taker]),
            );
        }
        let alternatives =
            titles.into_iter().zip(witnesses).map(|(title, witness)| Alternative { title, witness });
        self.atlas.places[id].alternatives = alternatives.collect();
    }

    /// What the variants at `id` say of `input`, less what the untagged enums inside it say. `None` if that cannot be told
    /// apart, because one of those is this enum again.
    fn ask_of_variants(&mut self, id: Id, input: &Datum) -> Option<Answer> {
        let visits = self.atlas.walk_from(id, input).into_iter();
        let inside = visits.filter(|visit| !visit.path.is_empty());
        let enums = inside.filter(|visit| self.sites[visit.id].untagged().is_some());
        let enums = Vec::from_iter(enums.map(|visit| (visit.id, visit.datum.clone())));
        let mut answer = self.ask(id, input.clone());
        for (inner, part) in enums {
            let said = self.ask(inner, part).new;
            if inner == id && !said.is_empty() {
                return None;
            }
            answer.new.retain(|it| !said.contains(it));
        }
        Some(answer)
    }

    /// serde never says the name of a variant that holds one value, so that comes from the source.
    fn titles(&mut self, of: &str, module: &str, told: &[&Complaint]) -> Vec<String> {
        let named = self.clues.sources.untagged_variants(of, module, told.len());
        let title = |(at, complaint): (usize, &&Complaint)| match (
            complaint.wanted().split_once(" variant "),
            &named,
        ) {
            (Some(("struct" | "tuple" | "unit", title)), _) => title.to_owned(),
            (_, Some(names)) => format!("{of}::{}", names[at]),
            _ => record_name(complaint.wanted())
                .map_or_else(|| format!("{of}::#{}", at + 1), |held| format!("{of}({held})")),
        };
        told.iter().enumerate().map(title).collect()
    }
}
