//! Knowing a type again in another place, which is what ends the survey of a recursive one.

use std::any::TypeId;

use super::route::{extended, poison};
use super::shapes::{Family, NO_NAME, is_anonymous};
use super::site::Site;
use super::survey::Survey;
use crate::type_audit::datum::{Complaint, Datum, Width};

/// So many fields of a struct are looked into, to tell apart two uses of a generic one.
const FIELDS_COMPARED: u128 = 16;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Identity {
    Reader(TypeId),
    /// A buffer hides the type, which is then known by what it says of a few inputs.
    Answers(Vec<(bool, Vec<Complaint>)>),
}

impl Survey<'_, '_> {
    /// `None` if it cannot be told from another type.
    pub fn identify(&mut self, site: &Site, name: &str) -> Option<Identity> {
        if !site.route.is_buffered() {
            return site.seen.reader.map(Identity::Reader);
        }
        if site.is_silent()
            || site.untagged().is_none() && site.own.iter().any(|it| is_anonymous(it.wanted()))
        {
            return None;
        }
        // A leaf leads nowhere, and one that checks its value describes itself as the plain one does.
        let families = Family::all_in(site);
        if site.untagged().is_none() && families.iter().all(|family| matches!(family, Family::Leaf(_))) {
            return None;
        }
        let mut answers = vec![(false, Vec::from_iter(site.alternatives().cloned()))];
        answers[0].1.extend(site.untagged().map(|name| Complaint::Unmatched(name.to_owned())));
        let mut ask = |input| {
            let answer = self.ask_site(site, input, name);
            let is_poisoned = answer.new.iter().any(Complaint::is_of_poison);
            // The rest may come from the places around it, and differ with its depth.
            let is_telling = |it: &Complaint| {
                it.is_of_poison() || matches!(it, Complaint::MissingField(_) | Complaint::UnknownVariant(..))
            };
            let mut said = Vec::new();
            answer
                .new
                .into_iter()
                .filter(is_telling)
                .for_each(|it| said.extend((!said.contains(&it)).then_some(it)));
            answers.push((answer.is_taken, said));
            is_poisoned
        };
        let in_list = || Datum::List(vec![poison()]);
        let entry = |key, value| Datum::map(extended(&Vec::new(), key, value));
        for leaf in [Datum::None, Datum::text(NO_NAME)] {
            ask(leaf);
        }
        if families.iter().any(|family| matches!(family, Family::List | Family::Record)) {
            for input in [Datum::map(Vec::new()), in_list(), entry(Datum::text(NO_NAME), poison())] {
                ask(input);
            }
            for index in (0..FIELDS_COMPARED).map(|index| Datum::Int(Width::U64.wrapping(index))) {
                if !ask(entry(index.clone(), poison())) {
                    break;
                }
                ask(entry(index, in_list()));
            }
        }
        Some(Identity::Answers(answers))
    }
}
