//! Learning the required fields of a struct, a map or a tagged enum.
//!
//! Required fields are found by giving an empty map, and then whatever is said to be missing. Where a field's value
//! decides what is missing next, as a tag's does, the search forks. Each map that is taken is one [`Record`](super::Record).

use std::collections::BTreeSet;
use std::mem;

use super::route::{Entries, Frame, besides, extended, poison};
use super::shapes::{NO_NAME, record_name};
use super::site::Answer;
use super::survey::Survey;
use super::{Field, Id};
use crate::type_audit::TypeCause;
use crate::type_audit::datum::{Ask, Complaint, Datum};

/// Forks multiply where several tagged enums are flattened into one struct.
const MOST_RECORDS: usize = 4096;

/// The key of an entry that no struct has a field for.
pub(super) const STRANGER: &str = "any other key";

/// The required fields so far.
#[derive(Default, Clone)]
pub(super) struct Draft {
    pub entries: Entries,
    pub fields: Vec<Field>,
    /// What was said before the last of them was given, and is not about it.
    pub earlier: Vec<Complaint>,
    /// What their values say though they are taken, as an untagged enum does of the variants that it passes.
    pub inner: Vec<Complaint>,
    /// The variant of an untagged enum that asked for the last of them.
    pub alternative: Option<usize>,
}

impl Draft {
    pub fn with(&self, name: &str, value: Datum) -> Datum {
        Datum::map(extended(&self.entries, key(name), value))
    }

    pub fn with_twice(&self, name: &str, value: &Datum) -> Datum {
        Datum::map(extended(&extended(&self.entries, key(name), value.clone()), key(name), value.clone()))
    }
}

fn key(name: &str) -> Datum {
    Datum::Name(name.to_owned().into())
}

pub(super) fn missing(complaints: &[Complaint]) -> impl Iterator<Item = &'static str> {
    complaints.iter().filter_map(|it| if let Complaint::MissingField(name) = it { Some(*name) } else { None })
}

impl Survey<'_, '_> {
    pub fn records(&mut self, id: Id) {
        self.extend(id, Draft::default());
    }

    fn extend(&mut self, id: Id, draft: Draft) {
        if self.atlas.places[id].ways.len() >= MOST_RECORDS {
            return;
        }
        let ways = self.atlas.places[id].ways.len();
        let whole = self.ask(id, Datum::map(draft.entries.clone()));
        let answer = Answer { new: besides(&whole.new, &draft.inner), ..whole };
        let news = besides(&answer.new, &draft.earlier);
        let is_announced = matches!(self.sites[id].seen.ask, Some(Ask::Map | Ask::Struct(..)));
        let has_tag = draft.fields.iter().any(|field| field.is_tag);
        let has_chosen = !answer.is_taken && self.choose_flattened(id, &draft, &answer, &news);
        let is_stuck = missing(&news).next().is_none()
            && !has_chosen
            && (is_announced || has_tag || news.iter().any(Complaint::is_of_value) && self.reads_entries(id));
        if answer.is_taken || is_stuck {
            self.finish(id, &draft, &answer, answer.alternative().or(draft.alternative));
        }
        if let (true, [Complaint::Type(found, wanted)]) = (is_stuck && has_tag, &*news)
            && found == "map"
        {
            let message = format!("it holds {wanted}, which has no room for a tag");
            self.flaw(self.name_of(id, &draft, None), TypeCause::Unwritable, message);
        }
        if let [Complaint::Other(said)] = &*news
            && let Some(field) =
                draft.fields.iter().find(|it| *said == format!("unknown field `{}`", it.name))
        {
            let owner = self.name_of(id, &Draft::default(), None);
            self.flaw(
                format!("{owner}.{}", field.name),
                TypeCause::DeniedFlatten,
                "it is required, and then called unknown".to_owned(),
            );
        }
        self.require_all(id, &draft, &answer, &draft.earlier);
        if answer.is_taken && self.sites[id].untagged().is_some() {
            self.pass_strict_variant(id, draft, &answer);
        } else if has_tag && self.atlas.places[id].ways.len() == ways {
            // A variant that cannot be made must still be known, and missed.
            self.finish(id, &draft, &answer, draft.alternative);
        }
    }

    /// An enum that is flattened is one entry, under the name of a variant. serde lists none, so those come from the source
    /// and the examples. Gives whether any was read.
    fn choose_flattened(&mut self, id: Id, draft: &Draft, answer: &Answer, news: &[Complaint]) -> bool {
        let Some((complaint, of)) = news.iter().find_map(|it| Some((it, it.lacking_enum()?))) else {
            return false;
        };
        let alternative = answer.asker(complaint);
        let owner = self.name_of(id, draft, alternative);
        let mut names = BTreeSet::from_iter(
            self.clues.sources.item(of, self.sites[id].module).into_iter().flat_map(|item| item.tags),
        );
        let keys = self.clues.seeds.iter().flat_map(Datum::entries);
        names.extend(keys.filter_map(|(key, _)| Some(key.as_text()?.to_owned())));
        let earlier = Vec::from_iter(answer.new.iter().filter(|&it| it != complaint).cloned());
        let mut has_chosen = false;
        for name in names {
            if self.ask(id, draft.with(&name, poison())).new.contains(complaint) {
                continue;
            }
            // As text, so that it is not given twice: the second would go to another flattened field.
            let frame = Frame::Value(draft.entries.clone(), Datum::text(&name));
            let Some(place) =
                self.child(id, frame, format!("{owner}.{name}"), &[&*earlier, &*draft.inner].concat())
            else {
                continue;
            };
            let (field, given) = (name.into(), self.needed(id, place));
            let field = Field { name: field, place, is_required: true, given, ..Field::default() };
            let longer = self.requiring(draft, field, earlier.clone(), alternative);
            if longer.entries.len() > draft.entries.len() {
                self.extend(id, longer);
            } else {
                self.finish(id, &longer, &Answer { new: earlier.clone(), ..Answer::default() }, alternative);
            }
            has_chosen = true;
        }
        has_chosen
    }

    fn requiring(
        &mut self,
        draft: &Draft,
        field: Field,
        earlier: Vec<Complaint>,
        asker: Option<usize>,
    ) -> Draft {
        let mut longer = Draft { earlier, alternative: asker, ..draft.clone() };
        if let Some(given) = &field.given {
            let said = self.ask(field.place, given.clone()).new;
            longer.inner.extend(said.into_iter().filter(|_| self.atlas.places[field.place].is_buffered));
            longer.entries.push((Datum::Name(field.name.clone()), given.clone()));
        }
        longer.fields.push(field);
        longer
    }

    fn require_all(&mut self, id: Id, draft: &Draft, answer: &Answer, earlier: &[Complaint]) {
        let mut wanted = Vec::new();
        missing(&besides(&answer.new, earlier))
            .for_each(|name| wanted.extend((!wanted.contains(&name)).then_some(name)));
        wanted.into_iter().for_each(|name| self.require(id, draft, answer, name));
    }

    /// A variant that denies unknown fields, or is a map, hides those after it only until there is an entry that it refuses.
    fn pass_strict_variant(&mut self, id: Id, draft: Draft, taken: &Answer) {
        let entries = extended(&draft.entries, Datum::text(STRANGER), Datum::None);
        let whole = self.ask(id, Datum::map(entries.clone()));
        let answer = Answer { new: besides(&whole.new, &draft.inner), ..whole };
        let is_denied =
            answer.new.iter().any(|it| matches!(it, Complaint::UnknownField(name, _) if name == STRANGER));
        if is_denied || answer.alternative() != taken.alternative() {
            self.require_all(id, &draft, &answer, &[&*taken.new, &*draft.earlier].concat());
            if answer.alternative() > taken.alternative() {
                self.finish(id, &Draft { entries, ..draft }, &answer, answer.alternative());
            }
        }
    }

    fn reads_entries(&mut self, id: Id) -> bool {
        let is_told = self.sites[id]
            .alternatives()
            .any(|it| it.wanted() == "a map" || record_name(it.wanted()).is_some());
        is_told
            || self.ask(id, Draft::default().with(NO_NAME, poison())).new.iter().any(Complaint::is_of_poison)
    }

    fn require(&mut self, id: Id, draft: &Draft, answer: &Answer, name: &'static str) {
        let complaint = Complaint::MissingField(name);
        let alternative = answer.asker(&complaint);
        let title = format!("{}.{name}", self.name_of(id, draft, alternative));
        let unfinished = Answer { new: answer.new.clone(), ..Answer::default() };
        if draft.fields.iter().any(|field| field.name == name) {
            // Otherwise it may come from another variant, or from a value that was given.
            let is_derived = self.sites[id].alternatives().any(|it| record_name(it.wanted()).is_some());
            if answer.has_several() || !is_derived {
                return;
            }
            self.flaw(
                title,
                TypeCause::DuplicateName,
                "the first to read it takes it, and the other then lacks it".to_owned(),
            );
            return self.finish(id, draft, &unfinished, alternative);
        }
        let Some(place) = self.child(
            id,
            Frame::Value(draft.entries.clone(), key(name)),
            title,
            &[&*answer.new, &*draft.inner].concat(),
        ) else {
            return self.finish(id, draft, &unfinished, alternative);
        };
        let is_tag = self.needed(id, place).is_some() && self.is_tag(id, draft, place);
        let values = if is_tag {
            self.tags(id, draft, place, alternative)
        } else {
            self.forks(id, draft, name, place, answer)
        };
        let earlier = Vec::from_iter(answer.new.iter().filter(|&it| *it != complaint).cloned());
        let field = |given| Field {
            name: name.into(),
            place,
            is_required: true,
            given,
            is_tag,
            suspects: Vec::new(),
        };
        if values.is_empty() {
            let longer = self.requiring(draft, field(None), earlier.clone(), alternative);
            self.finish(id, &longer, &unfinished, alternative);
        }
        for value in values {
            let longer = self.requiring(draft, field(Some(value)), earlier.clone(), alternative);
            self.extend(id, longer);
        }
    }

    fn is_tag(&mut self, id: Id, draft: &Draft, place: Id) -> bool {
        let is_adjacent =
            self.sites[id].alternatives().any(|it| it.wanted().starts_with("adjacently tagged enum "));
        let wants_variant =
            |it: &Complaint| matches!(it, Complaint::Type(_, wanted) if wanted == "variant identifier");
        is_adjacent && draft.fields.is_empty() && !self.unit_variants(place).is_empty()
            || self.ask(place, Datum::Bool(true)).new.iter().any(wants_variant)
    }

    fn unit_variants(&self, place: Id) -> Vec<Datum> {
        let samples = self.atlas.places[place].ways.iter().filter_map(|way| way.sample.as_ref());
        samples.filter(|sample| sample.as_text().is_some()).cloned().collect()
    }

    fn tags(&mut self, id: Id, draft: &Draft, place: Id, alternative: Option<usize>) -> Vec<Datum> {
        let listed = Vec::from_iter(self.unit_variants(place).iter().filter_map(Datum::as_text).map(key));
        if !listed.is_empty() {
            return listed;
        }
        // One of its variants takes every other name, so that none is ever listed.
        let name = self.name_of(id, draft, alternative);
        let named =
            self.clues.sources.item(&name, self.sites[id].module).map(|item| item.tags).unwrap_or_default();
        if named.is_empty() { vec![key(NO_NAME)] } else { named.iter().map(|tag| key(tag)).collect() }
    }

    /// One value of the field for each way in which the record goes on.
    fn forks(&mut self, id: Id, draft: &Draft, name: &str, place: Id, answer: &Answer) -> Vec<Datum> {
        let mut values = Vec::from_iter(self.atlas.least(place).cloned());
        values.extend(self.unit_variants(place));
        if answer.has_several() {
            let (mut kinds, ways) =
                (self.atlas.places[place].pool.clone(), self.atlas.places[place].ways.clone());
            kinds.dedup_by_key(|leaf| mem::discriminant(leaf));
            kinds.extend(ways.iter().filter_map(|way| way.sample.clone()));
            // What an earlier variant of the value misses would be taken for this record's.
            values.extend(
                kinds
                    .into_iter()
                    .filter(|value| missing(&self.ask(place, value.clone()).new).next().is_none()),
            );
        }
        if values.len() > 1 {
            let mut sequels = Vec::new();
            values.retain(|value| {
                let entries = extended(&draft.entries, key(name), value.clone());
                let answer = self.ask(id, Datum::map(entries.clone()));
                let wanted = Vec::from_iter(missing(&answer.new));
                let next = wanted
                    .first()
                    .map(|next| self.ask(id, Datum::map(extended(&entries, key(next), poison()))).new);
                let next = Vec::from_iter(next.into_iter().flatten().filter(Complaint::is_of_poison));
                let objections =
                    Vec::from_iter(answer.new.iter().filter(|it| matches!(it, Complaint::Other(_))).cloned());
                let sequel = (answer.alternative(), wanted, next, objections);
                let is_new = !sequels.contains(&sequel);
                sequels.push(sequel);
                is_new
            });
        }
        values
    }

    /// With the variant, once a tag has been given. A plain map has none.
    pub fn name_of(&self, id: Id, draft: &Draft, alternative: Option<usize>) -> String {
        let site = &self.sites[id];
        let mut told = site.alternatives().map(|it| record_name(it.wanted()));
        let wanted =
            if site.untagged().is_some() { alternative.and_then(|at| told.nth(at)) } else { told.next() };
        let mut name = match (site.seen.ask, wanted.flatten()) {
            (Some(Ask::Struct(name, _)), _) if !name.is_empty() => name,
            (Some(Ask::Struct(..)), _) => &self.atlas.places[id].name,
            (_, Some(name)) => name,
            _ if draft.fields.is_empty() => "",
            _ => site.untagged().or(site.own_type()).unwrap_or(&self.atlas.places[id].name),
        }
        .to_owned();
        for tag in draft
            .fields
            .iter()
            .filter(|field| field.is_tag)
            .filter_map(|field| field.given.as_ref()?.as_text())
        {
            name += &format!("::{tag}");
        }
        name
    }
}
