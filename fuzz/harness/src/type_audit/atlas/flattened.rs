//! The values of a flattened field that deserializing never makes, so that no round trip would show their loss.
//!
//! The source says what the field is, and the type's answers say whether it is read.

use super::survey::Survey;
use super::{Form, Id, Record};
use crate::type_audit::TypeCause;

impl Survey<'_, '_> {
    pub fn check_flattened_fields(&mut self, id: Id) {
        let ways = self.atlas.places[id].ways.clone();
        let mut records = ways.iter().filter_map(|way| match (&way.form, &way.sample) {
            (Form::Record(record), Some(sample)) if record.is_flattened => Some((record, sample)),
            _ => None,
        });
        let Some((record, sample)) = records.next() else { return };
        let item = self.clues.sources.item(&record.name, self.sites[id].module);
        let Some(item) = item.filter(|item| !item.is_converted) else { return };

        // An option is `None` only after what it holds has complained.
        if self.ask(id, sample.clone()).new.is_empty() {
            for field in item.flattened.iter().filter(|field| field.is_option) {
                let message = "`None` is read as `Some`, since nothing in it is required".to_owned();
                self.flaw(format!("{}.{}", record.name, field.name), TypeCause::FlattenedOption, message);
            }
        }

        let has = |record: &Record, names: &[String]| names.iter().any(|name| record.field(name).is_some());
        let all =
            || ways.iter().filter_map(|way| if let Form::Record(it) = &way.form { Some(it) } else { None });
        for (title, fields) in item.alternatives.into_iter().skip(1) {
            if let Some(names) = fields.iter().find(|names| !all().any(|record| has(record, names))) {
                let message = format!("`{}` is never read, since a variant before it does without", names[0]);
                self.flaw(title, TypeCause::Shadowed, message);
            }
        }
    }
}
