//! Where a reader that goes by position gets out of step with what was written.
//!
//! The error, or the wrong value, comes later and elsewhere, so the field to blame is found by comparing layouts.

use std::collections::BTreeSet;

use super::TypeCause;
use super::atlas::{Atlas, Form, Record, Visit};
use super::datum::{Datum, Path, Variant, below};
use super::edges::Kind;
use super::habits::Habits;

pub(super) struct Slip {
    pub path: Path,
    /// How much of `path` leads to the value that is garbled. In a blind format so is all that follows.
    scope: usize,
    /// The field or variant, if `path` does not show it.
    pub at: Option<String>,
    pub cause: TypeCause,
    pub remark: String,
    /// Whether it is a field after the last that the new type reads.
    pub is_trailing: bool,
}

pub(super) struct Layout<'l> {
    pub habits: &'l Habits,
    /// Of the type that reads.
    pub atlas: &'l Atlas,
    /// The variants of the type that wrote, if that is another.
    pub old_variants: Option<&'l BTreeSet<String>>,
}

impl Layout<'_> {
    /// The slips in `sent` that would account for a failure at `failed`, the earliest first.
    pub fn slips_before(&self, sent: &Datum, failed: &[usize]) -> Vec<Slip> {
        if !self.habits.is_positional && !self.habits.numbers_variants {
            return Vec::new();
        }
        let mut slips = Vec::new();
        for visit in self.atlas.walk(sent).iter().filter(|visit| !self.atlas.places[visit.id].is_buffered) {
            match (visit.datum, visit.record()) {
                (_, Some(record)) if record.lists_fields && self.habits.is_positional => {
                    slips.extend(self.fields(visit, record))
                }
                (Datum::Variant(variant), _) if self.habits.numbers_variants => {
                    slips.extend(self.variant(visit, variant))
                }
                (Datum::Tuple(items), _) if self.habits.is_blind() => slips.extend(self.items(visit, items)),
                _ => {}
            }
            slips.extend(self.habits.is_blind().then(|| self.kind(visit)).flatten());
        }
        slips.sort_by(|one, other| one.path.cmp(&other.path));
        let accounts = |slip: &Slip| {
            let is_in_scope = self.habits.is_blind() || failed.starts_with(&slip.path[..slip.scope]);
            slip.path.starts_with(failed) || *slip.path <= *failed && is_in_scope
        };
        match slips.iter().position(accounts) {
            // No value that lacks a field can be read in a blind format, so each one that is skipped is a fault.
            Some(0) if self.habits.is_blind() && slips[0].cause == TypeCause::SkippedField => {
                slips.retain(|slip| slip.cause == TypeCause::SkippedField);
                slips
            }
            first => Vec::from_iter(first.map(|at| slips.swap_remove(at))),
        }
    }

    fn fields(&self, visit: &Visit<'_, '_>, record: &Record) -> Vec<Slip> {
        let (entries, mut slips) = (visit.datum.entries(), Vec::new());
        let mut slip = |position: usize, name: &str, cause, remark: String| {
            let owner = match visit.datum {
                Datum::Map(owner, _) if !owner.is_empty() && cause != TypeCause::NewField => owner,
                _ => &record.name,
            };
            let (path, at) = (below(&visit.path, &[2 * position + 1]), Some(format!("{owner}.{name}")));
            let is_trailing = cause == TypeCause::Moved && position >= record.fields.len();
            slips.push(Slip { path, scope: visit.path.len(), at, cause, remark, is_trailing });
        };
        let (mut at, mut read) = (0, record.fields.iter().peekable());
        loop {
            let written = entries.get(at).map(|(key, value)| (key.as_text().unwrap_or_default(), value));
            let is_unread = written.is_some_and(|(name, _)| record.field(name).is_none());
            let unwritten = read.peek().filter(|field| visit.datum.position_of(&field.name).is_none());
            match (written, unwritten, self.old_variants.is_some()) {
                (Some((_, Datum::Skipped(_))), ..) if is_unread => at += 1,
                // A name does not matter, if nothing else has changed.
                (_, Some(_), _) if is_unread && entries.len() == record.fields.len() => {
                    (at, _) = (at + 1, read.next())
                }
                (Some((name, value)), _, is_upgrade) if is_unread => {
                    let cause = match value {
                        _ if is_upgrade => TypeCause::Moved,
                        // A struct's tag.
                        Datum::Name(_) => TypeCause::NeedsTypes,
                        _ => TypeCause::NeverRead,
                    };
                    slip(at, name, cause, "it is not read, so what follows it is misread".to_owned());
                    break;
                }
                (_, Some(field), true) => {
                    slip(
                        at,
                        &field.name,
                        TypeCause::NewField,
                        "it is read from whatever was written next".to_owned(),
                    );
                    break;
                }
                (_, Some(field), false) => {
                    slip(at, &field.name, TypeCause::SkippedField, String::new());
                    read.next();
                }
                (Some((name, value)), None, _) => {
                    if let Some(other) = read.next().filter(|field| field.name != name) {
                        slip(at, name, TypeCause::Moved, format!("`{}` is read in its place", other.name));
                        break;
                    } else if matches!(value, Datum::Skipped(_)) {
                        slip(at, name, TypeCause::SkippedField, String::new());
                    }
                    at += 1;
                }
                (None, None, _) => break,
            }
        }
        slips
    }

    /// A tuple struct does not say which of its fields it leaves out.
    fn items(&self, visit: &Visit<'_, '_>, items: &[Datum]) -> Option<Slip> {
        let Form::Tuple(parts) = &visit.way?.form else { return None };
        let cause = if self.old_variants.is_some() { TypeCause::NewField } else { TypeCause::SkippedField };
        let remark = format!("it has {} of the {} fields that are read", items.len(), parts.len());
        let (path, scope) = (below(&visit.path, &[items.len()]), visit.path.len());
        (items.len() < parts.len()).then_some(Slip {
            path,
            scope,
            at: None,
            cause,
            remark,
            is_trailing: false,
        })
    }

    fn variant(&self, visit: &Visit<'_, '_>, variant: &Variant) -> Option<Slip> {
        let forms = self.atlas.places[visit.id].ways.iter().map(|way| &way.form);
        let mut listed = forms
            .filter_map(|form| {
                if let Form::Variant { name, index, .. } = form { Some((name, *index)) } else { None }
            })
            .peekable();
        listed.peek()?;
        let read_as = listed.find(|(_, index)| *index == variant.index).map(|(name, _)| name);
        let cause = match (visit.way.map(|way| &way.form), self.old_variants) {
            (Some(Form::Variant { index, .. }), _) if *index == variant.index => return None,
            (Some(_), None) => TypeCause::VariantIndex,
            (Some(_), Some(_)) => TypeCause::VariantMoved,
            (None, Some(old)) if read_as.is_none_or(|name| old.contains(&**name)) => {
                TypeCause::VariantRemoved
            }
            (None, _) => return None,
        };
        let remark = read_as.map(|name| format!("its number is now that of `{name}`")).unwrap_or_default();
        Some(Slip {
            path: visit.path.clone(),
            scope: visit.path.len(),
            at: Some(variant.title()),
            cause,
            remark,
            is_trailing: false,
        })
    }

    /// In a blind format, another kind of value has other bytes.
    fn kind(&self, visit: &Visit<'_, '_>) -> Option<Slip> {
        let place = &self.atlas.places[visit.id];
        let is_option = place.ways.iter().any(|way| matches!(way.form, Form::Option(_)));
        let read = place.pool.first().and_then(Kind::of).filter(|_| place.ways.is_empty());
        let cause = match (visit.datum, read) {
            (Datum::Skipped(_), _) => return None,
            (Datum::None | Datum::Some(_), _) if is_option => return None,
            // It asks what comes next, which is the cause.
            _ if place.asks_for_any => return None,
            (Datum::None | Datum::Some(_), _) => TypeCause::Retyped,
            _ if is_option => TypeCause::Retyped,
            (Datum::Int(number), Some(Kind::Int(width))) if self.habits.writes_alike(*number, width) => {
                return None;
            }
            (Datum::Int(number), Some(Kind::Int(width))) if number.with_width(width).is_none() => {
                TypeCause::Narrowed
            }
            (Datum::F64(_), Some(Kind::F32)) => TypeCause::Narrowed,
            // What is text to people may be bytes to this format, in both types.
            (Datum::Text(_), Some(Kind::Bytes)) | (Datum::Bytes(_), Some(Kind::Text)) => return None,
            (written, Some(read)) if Kind::of(written).is_some_and(|written| written != read) => {
                TypeCause::Retyped
            }
            _ => return None,
        };
        let (cause, remark) = match self.old_variants {
            Some(_) => (cause, "the format has other bytes for the new type".to_owned()),
            None => (TypeCause::OtherKind, String::new()),
        };
        Some(Slip {
            path: visit.path.clone(),
            scope: visit.path.len(),
            at: None,
            cause,
            remark,
            is_trailing: false,
        })
    }
}
