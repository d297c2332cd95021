//! Why another value came back.

use super::{Blame, Diagnosis, blame, is_non_finite};
use crate::type_audit::TypeCause;
use crate::type_audit::atlas::{Form, Record};
use crate::type_audit::compare::{Change, Difference};
use crate::type_audit::datum::{Datum, below};
use crate::type_audit::layout::Slip;

fn is_nested_option(part: &Datum) -> bool {
    matches!(part, Datum::Some(inner) if matches!(**inner, Datum::None | Datum::Unit) || is_nested_option(inner))
}

impl Diagnosis<'_, '_> {
    pub fn changed(&self, difference: &Difference, back: &Datum) -> Vec<Blame> {
        let Difference { path, change, .. } = difference;
        // The last fields of a struct may go with no harm to the others.
        let is_last = |slip: &Slip| {
            slip.is_trailing
                && *change == Change::Dropped
                && slip.path[..slip.path.len() - 1] == path[..path.len() - 1]
        };
        let slips = self.layout.slips_before(self.sent, path);
        if slips.first().is_some_and(|slip| !is_last(slip)) {
            return slips.into_iter().map(Blame::from).collect();
        }
        let (old, new) = (self.sent.at(path).unwrap_or(self.sent), back.at(&difference.back).unwrap_or(back));
        vec![if self.is_upgrade() {
            self.outgrown(difference, old, new, back)
        } else {
            self.lost(difference, old, new, back)
        }]
    }

    fn lost(
        &self,
        Difference { path, change, .. }: &Difference,
        old: &Datum,
        new: &Datum,
        back: &Datum,
    ) -> Blame {
        let (path, atlas) = (path.clone(), self.layout.atlas);
        let visits = atlas.walk(self.sent);
        let is_known = visits.iter().any(|visit| visit.path == path);
        // A value that stops being optional was read by another variant of an enum above it.
        let may_be_itself = matches!(old, Datum::Some(_)) == matches!(new, Datum::Some(_));
        let above = visits
            .iter()
            .filter(|visit| path.starts_with(&visit.path) && (may_be_itself || visit.path != path));
        let untagged = above.rev().find(|visit| !atlas.places[visit.id].alternatives.is_empty());
        let is_own = || self.reader.replay(self.sent).is_none_or(|again| again.at(&path) != Some(old));
        let in_record = || {
            visits.iter().any(|visit| {
                path.split_last().is_some_and(|(_, above)| visit.path == above)
                    && visit.record().is_some_and(|it| !it.name.is_empty())
            })
        };
        let cause = match (change, old, new) {
            (Change::Value | Change::Dropped, ..) if is_nested_option(old) && !is_own() => {
                TypeCause::NestedOption
            }
            // A `Serialize` that leaves out `None` by hand may leave out `Some` too.
            (Change::Dropped, Datum::Unit | Datum::None, _) if is_known => TypeCause::NestedOption,
            (Change::Value | Change::Dropped, ..) if old.find(&is_non_finite).is_some() && !is_own() => {
                TypeCause::NonFinite
            }
            (_, Datum::F32(_), Datum::F32(_)) | (_, Datum::F64(_), Datum::F64(_)) if !is_own() => {
                TypeCause::FloatDigits
            }
            (Change::Added(at), ..) => {
                let (key, value) = &new.entries()[*at];
                let (at, remark) = (
                    back.place(&below(&path, &[2 * at + 1])),
                    format!("it came back with {key}: {value:.80}"),
                );
                return match (key, untagged) {
                    (_, Some(visit)) => blame(visit.path.clone(), TypeCause::Shadowed),
                    (Datum::Name(_), _) => Blame { at, remark, path, cause: TypeCause::WrongDefault },
                    _ => self
                        .unread_beside(&path, key)
                        .unwrap_or(Blame { remark, ..blame(path, TypeCause::Asymmetric) }),
                };
            }
            (_, Datum::Skipped(_), _) => TypeCause::WrongDefault,
            _ if let Some(visit) = untagged => return blame(visit.path.clone(), TypeCause::Shadowed),
            _ if !is_known && in_record() => return self.unread(path),
            (Change::Variant, ..) if is_own() => {
                return Blame { at: self.variant_at(&path), ..blame(path, TypeCause::NameMismatch) };
            }
            _ if is_own() => {
                return self
                    .duplicate(&path[..path.len().saturating_sub(1)])
                    .unwrap_or(blame(path, TypeCause::Asymmetric));
            }
            _ => return self.awkward(&path).unwrap_or(blame(path, TypeCause::Format)),
        };
        blame(path, cause)
    }

    /// A flattened map has caught a field that was written and is not read.
    fn unread_beside(&self, record: &[usize], key: &Datum) -> Option<Blame> {
        let at = self.sent.at(record)?.position_of(key.as_text()?)?;
        Some(blame(below(record, &[2 * at + 1]), TypeCause::DuplicateName))
    }

    /// The new type has the field at `path`, and reads it only beside another, as in a flattened option.
    fn lacking_beside(&self, path: &[usize]) -> Option<Blame> {
        let ((at, above), atlas) = (path.split_last()?, self.layout.atlas);
        let visit = atlas.walk(self.sent).into_iter().rfind(|visit| visit.path == above)?;
        let name = visit.datum.entries().get(at / 2)?.0.as_text()?;
        let mut records = atlas.places[visit.id].ways.iter().filter_map(|way| match &way.form {
            Form::Record(record) if !record.has_tag() && record.field(name).is_some() => Some(record),
            _ => None,
        });
        let lacking = |record: &Record| {
            let field = record
                .fields
                .iter()
                .find(|it| it.is_required && visit.datum.position_of(&it.name).is_none())?;
            Some(record.title(field))
        };
        let at = records.find_map(lacking)?;
        let remark = format!("without it, `{name}` is not read");
        Some(Blame { path: path.to_vec(), at: Some(at), cause: TypeCause::NewField, remark })
    }

    fn outgrown(&self, difference: &Difference, old: &Datum, new: &Datum, back: &Datum) -> Blame {
        let path = difference.path.clone();
        let parent = |whole: &'_ Datum, path: &[usize]| {
            path.split_last().and_then(|(_, above)| whole.at(above).cloned()).unwrap_or(Datum::Unit)
        };
        let (ours, theirs) = (parent(self.sent, &path), parent(back, &difference.back));
        let is_number = |it: &Datum| matches!(it, Datum::Int(_)) || it.as_float().is_some();
        match difference.change {
            Change::Dropped if let Some(blame) = self.lacking_beside(&path) => blame,
            Change::Dropped
                if matches!(path.last().and_then(|at| ours.child(at - 1)), Some(Datum::Name(_))) =>
            {
                let mut fresh =
                    new.entries().iter().filter(|(_, value)| !matches!(value, Datum::Skipped(_))).filter(
                        |(key, _)| key.as_text().is_some_and(|name| ours.position_of(name).is_none()),
                    );
                let remark = fresh.next().map(|(key, value)| format!("the new field `{key}` is {value:.80}"));
                Blame { remark: remark.unwrap_or_default(), ..blame(path, TypeCause::Dropped) }
            }
            Change::Variant => Blame { at: self.variant_at(&path), ..blame(path, TypeCause::VariantRemoved) },
            _ if matches!(old, Datum::Skipped(_)) => blame(path, TypeCause::DefaultChanged),
            _ => {
                let is_landing = |(key, value): &&(Datum, Datum)| {
                    value == old && !old.is_blank() && !ours.entries().contains(&(key.clone(), value.clone()))
                };
                let is_source = |(key, value): &&(Datum, Datum)| {
                    value == new
                        && !new.is_blank()
                        && !theirs.entries().contains(&(key.clone(), value.clone()))
                };
                let landing =
                    theirs.entries().iter().find(is_landing).map(|(key, _)| format!("it lands in `{key}`"));
                let source = || {
                    ours.entries()
                        .iter()
                        .find(is_source)
                        .map(|(key, _)| format!("it gets the value of `{key}`"))
                };
                match landing.or_else(source) {
                    Some(remark) => Blame { remark, ..blame(path, TypeCause::Moved) },
                    None if is_number(old) && is_number(new)
                        || old.items().is_some() && new.items().is_some() =>
                    {
                        blame(path, TypeCause::Narrowed)
                    }
                    None => blame(path, TypeCause::Retyped),
                }
            }
        }
    }
}
