//! Completing a record whose required [fields](super::fields) are known: its optional ones, and its other entries.

use std::slice;

use super::fields::{Draft, missing};
use super::leaves::hints;
use super::route::{Frame, besides, poison};
use super::shapes::NO_NAME;
use super::site::Answer;
use super::survey::Survey;
use super::{Field, Form, Id, Place, Record, Rest, Way};
use crate::type_audit::datum::{Ask, Complaint, Datum, Name};
use crate::type_audit::edges::Kind;

/// A map beside fields often takes only keys of a certain look.
const KEYS: [&str; 3] = ["x-a", "/a", "200"];

impl Survey<'_, '_> {
    pub fn finish(&mut self, id: Id, draft: &Draft, answer: &Answer, alternative: Option<usize>) {
        let name = self.name_of(id, draft, alternative);
        let (fields, is_plain) = (
            draft.fields.clone(),
            answer.new.iter().all(|it| matches!(it, Complaint::Other(_)))
                && self.sites[id].untagged().is_none(),
        );
        let mut record = Record { name: name.into(), fields, is_plain, ..Record::default() };
        record.is_payload = matches!(self.sites[id].route.frames.last(), Some(Frame::Payload(..)));
        let context = &[&*answer.new, &*draft.inner].concat();
        let names: Vec<Name> = match self.sites[id].seen.ask {
            Some(Ask::Struct(_, listed)) => {
                record.lists_fields = true;
                listed.iter().map(|&name| name.into()).collect()
            }
            _ => self.unlisted_fields(id, draft, answer, &mut record),
        };
        for name in names.iter().filter(|&name| !draft.fields.iter().any(|field| field.name == *name)) {
            let frame = Frame::Value(draft.entries.clone(), Datum::Name(name.clone()));
            if let Some(place) = self.child(id, frame, format!("{}.{name}", record.name), context) {
                record.fields.push(Field { name: name.clone(), place, ..Field::default() });
            }
        }
        if record.lists_fields {
            record.fields.sort_by_key(|field| names.iter().position(|name| *name == field.name));
        } else if answer.is_taken || record.fields.is_empty() {
            record.rests = self.rests(id, draft, &record, context);
        }
        let sample = answer.is_taken.then(|| record.holding(draft.entries.clone()));
        self.add_way(id, Form::Record(record), sample);
    }

    /// Optional fields are never said to be missing. Each name that might be one is tried: it is a field if the type
    /// treats it otherwise than a name that is surely none.
    fn unlisted_fields(&mut self, id: Id, draft: &Draft, answer: &Answer, record: &mut Record) -> Vec<Name> {
        let written = self.clues.written.iter().filter(|(owner, _)| *owner == record.name);
        let mut names = Vec::from_iter(written.map(|(_, field)| field.clone()));
        names.extend(answer.new.iter().flat_map(hints).map(Name::from));
        if record.name.is_empty() && names.is_empty() {
            return names;
        }
        let item = self.clues.sources.item(&record.name, self.sites[id].module);
        let is_told =
            self.sites[id].alternatives().any(|it| it.wanted().strip_prefix("struct ") == Some(&record.name));
        // Only a struct that has a flattened field cannot be read from a list.
        let refuses_lists = |answer: Answer| matches!(&*answer.new, [Complaint::Type(..)]);
        record.is_flattened = is_told && refuses_lists(self.ask(id, Datum::List(Vec::new())));
        let has_example =
            self.clues.seeds.iter().any(|seed| matches!(seed, Datum::Map(name, _) if *name == record.name));
        let lists_none = record.is_flattened || self.sites[id].seen.ask == Some(Ask::Map);
        record.hides_fields =
            item.is_none() && !has_example && (lists_none || record.name.ends_with(NO_NAME));
        if let Some(item) = item {
            record.is_plain &= !item.is_converted;
            record.flattened = item.flattened.into_iter().map(|field| field.name).collect();
            record.literals = item.literals;
            record.literals.retain(|literal| !item.declared.contains(literal));
            names.extend(item.declared.into_iter().chain(record.literals.clone()).map(Name::from));
        }
        let place = self.atlas.places[id].name.clone();
        let inputs = |name: &str| [draft.with(name, poison()), draft.with_twice(name, &Datum::None)];
        let unknown = inputs(NO_NAME).map(|input| self.overhear(id, input, &place));
        for complaint in &unknown[0] {
            if let Complaint::UnknownField(_, listed) = complaint {
                names.extend(listed.iter().map(|&name| Name::from(name)));
            }
        }
        let mut fields = Vec::new();
        for name in names {
            // An earlier variant of an untagged enum needs it, and this one ignores it.
            if missing(&answer.new).any(|other| other == name)
                && self.ask(id, draft.with(&name, poison())).is_taken
            {
                continue;
            }
            let title = format!("{}.{name}", record.name);
            let is_field = |(input, unknown): (Datum, &Vec<Complaint>)| {
                let unknown = unknown.iter().map(|it| it.to_string().replace(NO_NAME, &name));
                self.overhear(id, input, &title).iter().map(Complaint::to_string).ne(unknown)
            };
            if !fields.contains(&name)
                && record.field(&name).is_none()
                && inputs(&name).into_iter().zip(&unknown).any(is_field)
            {
                fields.push(name);
            }
        }
        fields
    }

    fn rests(&mut self, id: Id, draft: &Draft, record: &Record, context: &[Complaint]) -> Vec<Rest> {
        let name =
            if record.name.is_empty() { self.atlas.places[id].name.clone() } else { record.rest_title() };
        let frame = Frame::Key(draft.entries.clone());
        let is_read = self.site(id, frame.clone(), &name, context).is_some_and(|site| {
            !site.is_silent() && !site.own.iter().any(|it| matches!(it, Complaint::UnknownField(..)))
        });
        let Some(key) = is_read.then(|| self.child(id, frame, name.clone(), context)).flatten() else {
            return Vec::new();
        };
        let mut keys = Vec::from_iter(self.needed(id, key));
        if !record.name.is_empty() {
            keys.extend(
                KEYS.map(Datum::text).into_iter().filter(|text| self.ask(key, text.clone()).is_taken),
            );
        }
        let (mut rests, mut met) = (Vec::new(), Vec::new());
        for given in keys {
            let frame = Frame::Value(draft.entries.clone(), given.clone());
            let Some(site) = self.site(id, frame.clone(), &name, context) else { continue };
            if (record.name.is_empty() || !site.is_silent()) && !met.contains(&site.own) {
                met.push(site.own);
                rests.extend(self.child(id, frame, name.clone(), context).map(|value| Rest {
                    key,
                    value,
                    given,
                }));
            }
        }
        if self.atlas.least(key).is_none() {
            // So that the keys are seen not to be reached.
            rests.push(Rest { key, value: key, given: Datum::Unit });
        }
        rests
    }

    pub fn note_skipped_values(&mut self, id: Id) {
        let mut ways = self.atlas.places[id].ways.clone();
        for way in &mut ways {
            let Form::Record(record) = &mut way.form else { continue };
            let literals = self.clues.sources.skipped_values(&record.name, self.sites[id].module);
            for field in &mut record.fields {
                let place = &self.atlas.places[field.place];
                let inner = place
                    .ways
                    .iter()
                    .filter_map(|way| if let Form::Option(it) = way.form { Some(it) } else { None });
                let kinds = inner.chain([field.place]).filter_map(|id| Kind::of(self.atlas.least(id)?));
                for kind in kinds {
                    let literals = literals.get(&*field.name).into_iter().flatten();
                    field.suspects.extend(literals.filter_map(|it| kind.suggested_by(it).into_iter().next()));
                }
            }
        }
        self.atlas.places[id].ways = ways;
    }

    /// Drops those that are only aliases, and finds a value for each that its struct checks.
    pub fn check_optional_fields(&mut self, id: Id) {
        for at in 0..self.atlas.places[id].ways.len() {
            let Way { form: Form::Record(mut record), sample: Some(sample) } =
                self.atlas.places[id].ways[at].clone()
            else {
                continue;
            };
            let draft = Draft { entries: sample.entries().to_vec(), ..Draft::default() };
            let usual = self.overhear(id, sample.clone(), &record.name);
            let (name, has_tag) = (record.name.clone(), record.has_tag());
            record.fields.retain_mut(|field| {
                let is_optional = !field.is_required && sample.position_of(&field.name).is_none();
                let Some(least) = self.atlas.least(field.place).filter(|_| is_optional).cloned() else {
                    return true;
                };
                // The content of an adjacently tagged variant that holds nothing.
                let Place { ways, pool, .. } = &self.atlas.places[field.place];
                if has_tag && ways.is_empty() && pool.iter().all(|it| matches!(it, Datum::Unit | Datum::None))
                {
                    return false;
                }
                // serde lists an alias as if it were a field. Given twice, it is called a duplicate by the field's own name.
                let said = self.overhear(
                    id,
                    draft.with_twice(&field.name, &least),
                    &format!("{name}.{}", field.name),
                );
                match besides(&said, &usual)
                    .iter()
                    .find(|it| matches!(it, Complaint::DuplicateField(_)) || it.is_of_value())
                {
                    Some(Complaint::DuplicateField(own)) => return *own == field.name,
                    Some(refusal) => {
                        let guesses = Kind::of(&least)
                            .map(|kind| self.guesses(kind, slice::from_ref(refusal)))
                            .unwrap_or_default();
                        let mut values = [least].into_iter().chain(guesses);
                        field.given = values
                            .find(|value| self.ask(id, draft.with(&field.name, value.clone())).is_taken);
                    }
                    None => {}
                }
                true
            });
            self.atlas.places[id].ways[at].form = Form::Record(record);
        }
    }
}
