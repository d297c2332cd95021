//! The fields and variants that an audit has to reach, by the names that a report gives them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Atlas, Form, Id, Place, ROOT, Visit};
use crate::type_audit::datum::Datum;

const HIDDEN: &str = "its source was not found, and serde does not name all its fields and variants";

pub(in crate::type_audit) struct Part {
    pub is_variant: bool,
    /// Why some of it cannot be made.
    pub obstacle: Option<String>,
}

fn variant_title(place: &Place, of: &str, name: &str) -> String {
    format!("{}::{name}", if of.is_empty() { &place.name } else { of })
}

impl Atlas {
    /// The places that a value can have, nearest first. A tag is none: its variants are records.
    pub(super) fn reachable(&self) -> Vec<Id> {
        let forms = self.places.iter().flat_map(|place| &place.ways).map(|way| &way.form);
        let fields =
            forms.flat_map(|form| if let Form::Record(record) = form { &*record.fields } else { &[] });
        let tags = fields.filter(|field| field.is_tag).map(|field| field.place);
        let (mut order, mut met, mut next) = (vec![ROOT], BTreeSet::from_iter(tags.chain([ROOT])), 0);
        while let Some(&id) = order.get(next) {
            let below = self.places[id].ways.iter().flat_map(|way| way.form.places());
            order.extend(below.filter(|place| met.insert(*place)));
            next += 1;
        }
        order
    }

    pub fn parts(&self) -> BTreeMap<String, Part> {
        let mut parts = BTreeMap::<String, Part>::new();
        // One struct may be met in several places, and need be whole in only one.
        let mut add = |title: String, is_variant, obstacle: Option<String>| {
            let part = parts.entry(title).or_insert(Part { is_variant, obstacle: obstacle.clone() });
            part.obstacle = part.obstacle.take().and(obstacle);
        };
        for id in self.reachable() {
            let place = &self.places[id];
            for way in &place.ways {
                match &way.form {
                    // No value has it, as none has `OsString::Windows` elsewhere.
                    Form::Variant { .. }
                        if way.sample.is_none() && (place.is_standard || self.is_void(&way.form)) => {}
                    Form::Variant { of, name, payload, .. } => add(
                        variant_title(place, of, name),
                        true,
                        payload.and_then(|payload| self.obstacle(payload)),
                    ),
                    Form::Record(record) if !record.name.is_empty() => {
                        for field in record.fields.iter().filter(|field| !field.is_tag) {
                            add(record.title(field), false, self.obstacle(field.place));
                        }
                        if record.has_tag() {
                            add(record.name.to_string(), true, None);
                        }
                        let rests = record.rests.iter().flat_map(|rest| [rest.key, rest.value]);
                        if let Some(obstacle) = rests.filter_map(|id| self.obstacle(id)).next() {
                            add(record.rest_title(), false, Some(obstacle));
                        }
                        if record.hides_fields {
                            add(
                                format!("{}.(unnamed)", record.written_name()),
                                false,
                                Some(HIDDEN.to_owned()),
                            );
                        }
                    }
                    _ => {}
                }
            }
            place.alternatives.iter().for_each(|alternative| add(alternative.title.clone(), true, None));
        }
        if let Some(obstacle) = self.obstacle(ROOT) {
            add(self.places[ROOT].name.clone(), false, Some(obstacle));
        }
        parts
    }

    fn is_void(&self, form: &Form) -> bool {
        form.places().into_iter().any(|id| self.places[id].is_void)
    }

    /// What cannot be made at `id`, or below it and above any other field or variant.
    fn obstacle(&self, id: Id) -> Option<String> {
        let (mut open, mut met) = (vec![id], BTreeSet::from([id]));
        while let Some(id) = open.pop() {
            let place = &self.places[id];
            let is_anonymous = |form: &Form| match form {
                Form::Record(record) => record.name.is_empty(),
                form => !matches!(form, Form::Variant { .. }),
            };
            let ways =
                place.ways.iter().filter(|way| is_anonymous(&way.form) && place.alternatives.is_empty());
            if place.least().is_none() && !place.is_void {
                return Some(self.why_closed(id));
            }
            open.extend(ways.flat_map(|way| way.form.places()).filter(|&inner| met.insert(inner)));
        }
        None
    }

    fn why_closed(&self, id: Id) -> String {
        let place = &self.places[id];
        let records = place
            .ways
            .iter()
            .filter_map(|way| if let Form::Record(record) = &way.form { Some(record) } else { None });
        let mut fields = records.flat_map(|record| record.fields.iter().map(move |field| (record, field)));
        match (
            fields.find(|(_, field)| field.is_required && self.least(field.place).is_none()),
            &place.refusal,
        ) {
            (Some((record, field)), _) => format!("it needs {}", record.title(field)),
            (_, Some(refusal)) => format!("it refused every value that was tried: {refusal}"),
            _ => "it refused every value that was tried".to_owned(),
        }
    }

    /// Shows `reach` the parts that this one value has, each with its place among the value's children.
    pub fn parts_at(&self, visit: &Visit<'_, '_>, reach: &mut dyn FnMut(String, Option<usize>)) {
        let place = &self.places[visit.id];
        for alternative in place.alternatives.iter().filter(|it| it.witness.as_ref() == Some(visit.datum)) {
            reach(alternative.title.clone(), None);
        }
        match visit.way.map(|way| &way.form) {
            Some(Form::Variant { of, name, .. }) => reach(variant_title(place, of, name), None),
            Some(Form::Record(record)) => {
                if record.has_tag() {
                    reach(record.name.to_string(), None);
                }
                for (at, (key, value)) in visit.datum.entries().iter().enumerate() {
                    let field = key.as_text().and_then(|name| record.field(name));
                    if let Some(field) =
                        field.filter(|field| !field.is_tag && self.has_something(field.place, value))
                    {
                        reach(record.title(field), Some(2 * at + 1));
                    }
                }
            }
            _ => {}
        }
    }

    /// A field is not reached by `None` or an empty collection, unless that is all that it can hold.
    fn has_something(&self, id: Id, value: &Datum) -> bool {
        let is_empty = matches!(value, Datum::None | Datum::List(_) | Datum::Set(_) | Datum::Map(..))
            && value.is_blank();
        let has_more = |form: &Form| !matches!(form, Form::Record(record) if !record.name.is_empty() || record.rests.is_empty());
        let is_wanting = is_empty
            && self.places[id].ways.iter().any(|way| has_more(&way.form) && !self.is_void(&way.form));
        !is_wanting && !matches!(value, Datum::Skipped(_))
    }
}
