//! From a failure to the field that is to blame, and the cause.

mod change;
mod failure;

use serde_path_to_error::Segment;

use super::TypeCause;
use super::binding::Binding;
use super::compare::{self, Difference};
use super::datum::{Datum, Path, below};
use super::layout::{Layout, Slip};

/// The part of a value that is to blame.
pub(super) struct Blame {
    pub path: Path,
    /// The field or variant, if `path` does not show it.
    pub at: Option<String>,
    pub cause: TypeCause,
    pub remark: String,
}

pub(super) struct Diagnosis<'d, 't> {
    pub layout: Layout<'d>,
    pub reader: &'d Binding<'t>,
    pub sent: &'d Datum,
    /// Gives the value as a binary format is shown it.
    pub compact: &'d dyn Fn() -> Option<Datum>,
}

fn blame(path: Path, cause: TypeCause) -> Blame {
    Blame { path, at: None, cause, remark: String::new() }
}

impl From<Slip> for Blame {
    fn from(Slip { path, at, cause, remark, .. }: Slip) -> Self {
        Self { path, at, cause, remark }
    }
}

fn is_non_finite(part: &Datum) -> bool {
    part.as_float().is_some_and(|number| !number.is_finite())
}

fn is_wide(part: &Datum) -> bool {
    matches!(part, Datum::Int(number) if number.width.bits == 128)
}

fn has_other_key(part: &Datum) -> bool {
    part.entries().iter().any(|(key, _)| key.as_text().is_none())
}

fn duplicate_in(part: &Datum) -> Option<usize> {
    let keys = Vec::from_iter(part.entries().iter().map(|(key, _)| key.as_text()));
    (0..keys.len()).find(|&at| keys[at].is_some() && keys[..at].contains(&keys[at]))
}

/// As far into `sent` as the way that a format took can be followed.
pub(super) fn follow(sent: &Datum, segments: &[Segment]) -> Path {
    let (mut path, mut part) = (Path::new(), sent);
    for segment in segments {
        let mut steps = Path::new();
        while let Datum::Some(inner) = part {
            steps.push(0);
            part = inner;
        }
        let is_key = |key: &Datum, spelled: &str| match key {
            Datum::Int(number) => number.digits() == spelled,
            other => other.as_text().map_or_else(|| other.to_string() == spelled, |text| text == spelled),
        };
        let entry = |is_it: &dyn Fn(&Datum) -> bool| {
            part.entries().iter().position(|(key, _)| is_it(key)).map(|at| 2 * at + 1)
        };
        let step = match (segment, part) {
            (Segment::Seq { index }, Datum::Map(..)) => Some(2 * index + 1),
            (Segment::Seq { index }, _) => part.items().map(|_| *index),
            (Segment::Map { key }, _) => entry(&|it| is_key(it, key)),
            (_, Datum::Variant(_)) => Some(0),
            _ => entry(&|key| !matches!(key, Datum::Name(_))),
        };
        let Some((step, inner)) = step.and_then(|step| Some((step, part.child(step)?))) else { break };
        path.extend(steps.into_iter().chain([step]));
        part = inner;
    }
    path
}

impl Diagnosis<'_, '_> {
    fn is_upgrade(&self) -> bool {
        self.layout.old_variants.is_some()
    }

    /// The first part at or below `path` that `is_wanted`.
    fn search(&self, path: &[usize], is_wanted: &dyn Fn(&Datum) -> bool) -> Option<Path> {
        Some(below(path, &self.sent.at(path)?.find(is_wanted)?))
    }

    /// A value there that many formats cannot hold.
    fn awkward(&self, path: &[usize]) -> Option<Blame> {
        let suspect = |path: &[usize], is_wanted: &dyn Fn(&Datum) -> bool, cause| {
            self.search(path, is_wanted).map(|path| blame(path, cause))
        };
        let map =
            path.split_last().map(|(_, map)| map).filter(|map| self.sent.at(map).is_some_and(has_other_key));
        suspect(path, &is_non_finite, TypeCause::NonFinite)
            .or_else(|| suspect(path, &is_wide, TypeCause::WideInteger))
            .or_else(|| self.with_two_forms(path))
            .or_else(|| suspect(map.unwrap_or(path), &has_other_key, TypeCause::KeyNotText))
    }

    fn with_two_forms(&self, path: &[usize]) -> Option<Blame> {
        let compact = (!self.layout.habits.is_human_readable).then(self.compact)??;
        let mut forms = compare::differences(self.sent, &compact, None);
        forms.retain(|it| it.path.starts_with(path) || path.starts_with(&it.path));
        // A buffer reads as text does, whatever the format, and some types then take either form.
        let is_lost = |it: &&Difference| {
            let mixed = compact.at(&it.back).map(|part| self.sent.with(&it.path, part.clone()));
            mixed.and_then(|mixed| self.reader.replay(&mixed)).as_ref() != Some(self.sent)
        };
        forms.iter().find(is_lost).or(forms.first()).map(|it| blame(it.path.clone(), TypeCause::CompactForm))
    }

    fn duplicate(&self, path: &[usize]) -> Option<Blame> {
        let record = self.search(path, &|part| duplicate_in(part).is_some())?;
        let part = self.sent.at(&record)?;
        let first = part.position_of(part.entries()[duplicate_in(part)?].0.as_text()?)?;
        Some(blame(below(&record, &[2 * first + 1]), TypeCause::DuplicateName))
    }

    /// The field at `path` is written, and the type has none of its name to read.
    fn unread(&self, path: Path) -> Blame {
        let visits = self.layout.atlas.walk(self.sent);
        let unwritten = visits
            .iter()
            .find(|visit| path.split_last().is_some_and(|(_, record)| visit.path == record))
            .and_then(|visit| {
                visit.record()?.fields.iter().find(|field| visit.datum.position_of(&field.name).is_none())
            });
        match unwritten {
            Some(field) => Blame {
                remark: format!("it is read as `{}`", field.name),
                ..blame(path, TypeCause::NameMismatch)
            },
            None => blame(path, TypeCause::NeverRead),
        }
    }

    fn variant_at(&self, path: &[usize]) -> Option<String> {
        match (self.sent.at(path)?, path.split_last().and_then(|(_, record)| self.sent.at(record))) {
            (Datum::Variant(variant), _) => Some(variant.title()),
            (Datum::Name(tag), Some(Datum::Map(of, _))) => Some(format!("{of}::{tag}")),
            _ => None,
        }
    }
}
