//! From a failure to the field that is to blame, and the cause.

use serde_path_to_error::Segment;

use super::TypeCause;
use super::atlas::{Record, Visit};
use super::binding::Binding;
use super::compare::{self, Change, Difference};
use super::datum::{Complaint, Datum, Path, Watch, below};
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

fn is_nested_option(part: &Datum) -> bool {
    matches!(part, Datum::Some(inner) if matches!(**inner, Datum::None | Datum::Unit) || is_nested_option(inner))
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

    fn slips(&self, failed: &[usize]) -> Option<Vec<Blame>> {
        Some(Vec::from_iter(self.layout.slips_before(self.sent, failed).into_iter().map(Blame::from)))
            .filter(|all| !all.is_empty())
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
        let watch = Watch::default();
        if let Ok(Err(complaint)) = self.reader.build(self.sent, &watch) {
            let mut refused = watch.place_in(self.sent);
            // A name that is refused stands for its field.
            if let (Some(Datum::Name(_)), Some(at)) = (self.sent.at(&refused), refused.last_mut()) {
                *at |= 1;
            }
            // Names are no cause in a format that has none.
            let is_of_name = matches!(complaint, Complaint::MissingField(_) | Complaint::UnknownField(..));
            if !(is_of_name
                && habits.is_positional
                && !refused.starts_with(&path)
                && !path.starts_with(&refused))
            {
                return vec![self.complaint(refused, complaint)];
            }
        }
        let unknown = if self.is_upgrade() { TypeCause::Retyped } else { TypeCause::Format };
        vec![self.awkward(&path).unwrap_or(blame(path, unknown))]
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
            let (mended, watch) = (self.sent.with(path, least.clone()), Watch::default());
            matches!(self.reader.build(&mended, &watch), Ok(Ok(_)))
        };
        let mut culprits = inside.filter(|visit| {
            atlas.least(visit.id).is_some_and(|least| least != visit.datum && mends(&visit.path, least))
        });
        culprits.next().map_or(path.clone(), |visit| visit.path)
    }

    fn duplicate(&self, path: &[usize]) -> Option<Blame> {
        let record = self.search(path, &|part| duplicate_in(part).is_some())?;
        let part = self.sent.at(&record)?;
        let first = part.position_of(part.entries()[duplicate_in(part)?].0.as_text()?)?;
        Some(blame(below(&record, &[2 * first + 1]), TypeCause::DuplicateName))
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

    fn outgrown(&self, difference: &Difference, old: &Datum, new: &Datum, back: &Datum) -> Blame {
        let path = difference.path.clone();
        let parent = |whole: &'_ Datum, path: &[usize]| {
            path.split_last().and_then(|(_, above)| whole.at(above).cloned()).unwrap_or(Datum::Unit)
        };
        let (ours, theirs) = (parent(self.sent, &path), parent(back, &difference.back));
        let is_number = |it: &Datum| matches!(it, Datum::Int(_)) || it.as_float().is_some();
        match difference.change {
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
