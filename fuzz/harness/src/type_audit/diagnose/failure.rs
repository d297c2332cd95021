//! Why a value was not written, or not read.

use super::{Blame, Diagnosis, blame};
use crate::type_audit::atlas::{Record, Visit};
use crate::type_audit::datum::{Complaint, Datum, Path, Watch, below};
use crate::type_audit::{TypeCause, reduce};

/// So many parts that only the format can read are passed, in the search for the one that it cannot.
const MOST_EXCUSED: usize = 16;

impl Diagnosis<'_, '_> {
    fn slips(&self, failed: &[usize]) -> Option<Vec<Blame>> {
        Some(Vec::from_iter(self.layout.slips_before(self.sent, failed).into_iter().map(Blame::from)))
            .filter(|all| !all.is_empty())
    }

    /// The struct at `path`, if it has a flattened field.
    fn flattened(&self, path: &[usize]) -> Option<Blame> {
        let visits = self.layout.atlas.walk(self.sent);
        let visit = visits.iter().rfind(|visit| {
            visit.path.starts_with(path)
                && visit.path[path.len()..].iter().all(|&at| at == 0)
                && visit.record().is_some()
        })?;
        let record = visit.record().filter(|record| record.is_flattened || !record.flattened.is_empty())?;
        let at = Some(record.flattened_title());
        Some(Blame { at, ..blame(path.to_vec(), TypeCause::Flatten) })
    }

    /// The format would not write the part at `path`.
    pub fn refused(&self, path: Path, error: &str) -> Blame {
        if self.layout.habits.length_errors.iter().any(|known| known == error) {
            return self.flattened(&path).unwrap_or(blame(path, TypeCause::UnknownLength));
        }
        self.awkward(&path).unwrap_or(blame(path, TypeCause::Format))
    }

    /// Reading failed at `path`.
    pub fn unreadable(&self, path: Path, error: &str) -> Vec<Blame> {
        let habits = self.layout.habits;
        let is_blind = habits.blind_errors.iter().any(|known| known == error);
        // A type that cannot be read at all need not have reached what is inside it.
        let is_map_only = habits.is_positional && self.refuses_lists(&path);
        let is_before = |slips: &Vec<Blame>| !(is_blind || is_map_only) || !slips[0].path.starts_with(&path);
        if let Some(slips) = self.slips(&path).filter(is_before) {
            return slips;
        } else if is_map_only {
            let at = self.record_at(&path).map(|record| record.name.to_string());
            return vec![Blame { at, ..blame(path, TypeCause::MapOnly) }];
        } else if is_blind {
            // Such a format fails at the tag of an adjacently tagged enum.
            let is_tag = matches!(self.sent.at(&path), Some(Datum::Variant(_)))
                && self.record_at(&path[..path.len().saturating_sub(1)]).is_some_and(Record::has_tag);
            let path = path[..path.len() - usize::from(is_tag)].to_vec();
            return vec![self.flattened(&path).unwrap_or(blame(path, TypeCause::NeedsTypes))];
        }
        if let Some((refused, complaint)) = self.refusal_near(&path) {
            return vec![self.complaint(refused, complaint)];
        }
        let unknown = if self.is_upgrade() { TypeCause::Retyped } else { TypeCause::Format };
        vec![self.awkward(&path).unwrap_or(blame(path, unknown))]
    }

    /// What the reader refuses with no format between, if that accounts for the format's failure at `path`.
    fn refusal_near(&self, path: &[usize]) -> Option<(Path, Complaint)> {
        let (habits, mut input) = (self.layout.habits, self.sent.clone());
        for _ in 0..MOST_EXCUSED {
            let watch = self.watch();
            let complaint = self.reader.build(&input, &watch).ok()?.err()?;
            let mut refused = watch.place_in(&input);
            // A name that is refused stands for its field.
            if let (Some(Datum::Name(_)), Some(at)) = (input.at(&refused), refused.last_mut()) {
                *at |= 1;
            }
            // A format's way leads to an entry's value, though it fails at the key.
            let entry = refused.split_last().map_or_else(Path::new, |(at, map)| below(map, &[at | 1]));
            let is_key = input
                .at(&refused[..refused.len().saturating_sub(1)])
                .is_some_and(|it| !it.entries().is_empty());
            let is_here =
                refused.starts_with(path) || path.starts_with(if is_key { &entry } else { &refused });
            // Names are no cause in a format that has none.
            let is_of_name = matches!(complaint, Complaint::MissingField(_) | Complaint::UnknownField(..));
            if is_here || habits.is_blind() && !is_of_name {
                return Some((refused, complaint));
            }
            // The format got past that part, as JSON gives a number's digits to a key that is text.
            input = reduce::at(self.layout.atlas, &input, &refused)?;
        }
        None
    }

    fn watch<'d>(&self) -> Watch<'d> {
        Watch::hiding_some(!self.layout.habits.is_blind())
    }

    fn record_at(&self, path: &[usize]) -> Option<&Record> {
        self.layout.atlas.walk(self.sent).iter().filter(|visit| visit.path == path).find_map(Visit::record)
    }

    /// Whether the part at `path` is a struct that cannot be read from a list of its fields.
    fn refuses_lists(&self, path: &[usize]) -> bool {
        let (input, watch) = (self.sent.with(path, Datum::List(Vec::new())), Watch::default());
        self.record_at(path).is_some_and(|record| record.lists_fields)
            && matches!(self.reader.build(&input, &watch), Ok(Err(Complaint::Type(..))))
            && watch.place_in(&input) == path
    }

    /// The reader refuses the part at `path` even from a format that loses nothing.
    fn complaint(&self, path: Path, complaint: Complaint) -> Blame {
        let is_upgrade = self.is_upgrade();
        let field = |name: &str, is_it: &dyn Fn(&Datum) -> bool| {
            let has_it = |part: &Datum| part.position_of(name).is_some_and(|at| is_it(&part.entries()[at].1));
            let record = self.search(&path, &has_it)?;
            Some(below(&record, &[2 * self.sent.at(&record)?.position_of(name)? + 1]))
        };
        match complaint {
            Complaint::MissingField(name) => match field(name, &|value| matches!(value, Datum::Skipped(_))) {
                Some(skipped) => {
                    blame(skipped, if is_upgrade { TypeCause::NewField } else { TypeCause::NoDefault })
                }
                None => self.missing(path, name),
            },
            Complaint::UnknownField(name, _) => {
                let path = field(&name, &|_| true).unwrap_or(path);
                if is_upgrade { blame(path, TypeCause::UnknownField) } else { self.unread(path) }
            }
            Complaint::UnknownVariant(name, _) => {
                let is_it = |part: &Datum| {
                    matches!(part, Datum::Variant(it) if it.name == name) || part.as_text() == Some(&name)
                };
                let path = self.search(&path, &is_it).unwrap_or(path);
                let is_variant = matches!(self.sent.at(&path), Some(Datum::Variant(_) | Datum::Name(_)));
                let cause = match (is_upgrade, is_variant) {
                    (true, true) => TypeCause::VariantRemoved,
                    (true, false) => TypeCause::Narrowed,
                    (false, _) => TypeCause::NameMismatch,
                };
                Blame { at: self.variant_at(&path), ..blame(path, cause) }
            }
            Complaint::DuplicateField(_) => {
                self.duplicate(&path).unwrap_or(blame(path, TypeCause::DuplicateName))
            }
            Complaint::Value(..) | Complaint::Length(..) | Complaint::Other(_) if is_upgrade => {
                blame(self.culprit(path), TypeCause::Narrowed)
            }
            Complaint::Type(found, wanted)
                if is_upgrade && (found == "unit variant" || wanted == "a unit variant") =>
            {
                let path = self.culprit(path);
                Blame { at: self.variant_at(&path), ..blame(path, TypeCause::Retyped) }
            }
            _ if is_upgrade => blame(self.culprit(path), TypeCause::Retyped),
            _ => blame(self.culprit(path), TypeCause::Asymmetric),
        }
    }

    /// A buffer fails as a whole. The part to blame is one whose place takes nothing like it.
    fn culprit(&self, path: Path) -> Path {
        let atlas = self.layout.atlas;
        let visits = atlas.walk(self.sent);
        let inside = visits.into_iter().filter(|visit| {
            visit.path.starts_with(&path) && atlas.places[visit.id].is_buffered && visit.way.is_none()
        });
        let mends = |path: &[usize], least: &Datum| {
            let (mended, watch) = (self.sent.with(path, least.clone()), self.watch());
            matches!(self.reader.build(&mended, &watch), Ok(Ok(_)))
        };
        let mut culprits = inside.filter(|visit| {
            atlas.least(visit.id).is_some_and(|least| least != visit.datum && mends(&visit.path, least))
        });
        culprits.next().map_or(path.clone(), |visit| visit.path)
    }

    /// The reader wants a field of this name at or below `path`, and none was written.
    fn missing(&self, path: Path, name: &str) -> Blame {
        let visits = self.layout.atlas.walk(self.sent);
        let lacking = visits
            .iter()
            .filter(|visit| visit.path.starts_with(&path) && visit.datum.position_of(name).is_none());
        let Some((visit, record)) = lacking
            .filter_map(|visit| Some((visit, visit.record()?)))
            .find(|(_, record)| record.field(name).is_some())
        else {
            let cause = if self.is_upgrade() { TypeCause::NewField } else { TypeCause::Asymmetric };
            return blame(path, cause);
        };
        let is_unread =
            |(key, _): &(Datum, Datum)| matches!(key, Datum::Name(key) if record.field(key).is_none());
        let unread = visit.datum.entries().iter().enumerate().find(|(_, entry)| is_unread(entry));
        let (cause, remark) = match (self.is_upgrade(), unread) {
            (true, unread) => (
                TypeCause::NewField,
                unread.map(|(_, (old, _))| format!("the old type has `{old}`, which the new one does not")),
            ),
            (false, Some((_, (written, _)))) => {
                (TypeCause::NameMismatch, Some(format!("it is written as `{written}`")))
            }
            (false, None) if record.is_flattened => (TypeCause::NoDefault, None),
            (false, None) => (TypeCause::NeverWritten, None),
        };
        Blame {
            path: visit.path.clone(),
            at: Some(format!("{}.{name}", record.name)),
            cause,
            remark: remark.unwrap_or_default(),
        }
    }
}
