//! The differences between what was written and what was read.

use std::collections::BTreeSet;

use super::binding::Binding;
use super::datum::{Complaint, Datum, POISON, Path, Watch, below};
use super::edges::Kind;
use super::habits::Habits;

pub(super) struct Difference {
    /// In what was written.
    pub path: Path,
    /// In what was read. For a field that is gone, that of its struct.
    pub back: Path,
    pub change: Change,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Change {
    Value,
    /// The same items, in another order.
    Order,
    Variant,
    Dropped,
    /// The struct or map has this entry besides, at this place among those that were read.
    Added(usize),
}

/// The type that reads, where it is not the one that wrote. It is asked what its own changes mean.
pub(super) struct Successor<'s, 't> {
    pub binding: &'s Binding<'t>,
    /// The names of the old type's variants.
    pub old_variants: &'s BTreeSet<String>,
    pub habits: &'s Habits,
}

/// With a `successor`, a value is the same if it means the same, as 5 does in a wider integer or inside `Some`.
pub(super) fn differences(
    sent: &Datum,
    back: &Datum,
    successor: Option<&Successor<'_, '_>>,
) -> Vec<Difference> {
    let mut differ = Differ { whole: back, successor, found: Vec::new() };
    differ.compare(Side { datum: sent, path: Path::new() }, Side { datum: back, path: Path::new() });
    differ.found
}

struct Differ<'d, 's, 't> {
    /// All that was read.
    whole: &'d Datum,
    successor: Option<&'s Successor<'s, 't>>,
    found: Vec<Difference>,
}

#[derive(Clone)]
struct Side<'d> {
    datum: &'d Datum,
    path: Path,
}

impl<'d> Side<'d> {
    fn child(&self, at: usize) -> Self {
        Self { datum: self.datum.child(at).unwrap_or(self.datum), path: below(&self.path, &[at]) }
    }

    /// Those of a struct, and of each struct in it, with their names.
    fn innermost_fields(&self) -> Vec<(&'d Datum, Self)> {
        let field = |(at, (name, value)): (usize, &'d (Datum, Datum))| match value {
            Datum::Map(owner, _) if !owner.is_empty() => self.child(2 * at + 1).innermost_fields(),
            _ => vec![(name, self.child(2 * at + 1))],
        };
        self.datum.entries().iter().enumerate().flat_map(field).collect()
    }

    /// The items of a collection, the fields of a struct, or else the value itself.
    fn components(&self) -> Vec<Self> {
        match self.datum {
            Datum::Map(name, entries) if !name.is_empty() => {
                (0..entries.len()).map(|at| self.child(2 * at + 1)).collect()
            }
            other => other.items().map_or_else(
                || vec![self.clone()],
                |items| (0..items.len()).map(|at| self.child(at)).collect(),
            ),
        }
    }
}

fn sorted(items: &[Datum]) -> Vec<&Datum> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

/// A key as a format with only text keys has it.
fn spelling(key: &Datum) -> Option<String> {
    match key {
        Datum::Int(number) => Some(number.digits()),
        Datum::Char(character) => Some(character.to_string()),
        other => other.as_text().map(str::to_owned),
    }
}

fn means_the_same(old: &Datum, new: &Datum) -> bool {
    match (old, new) {
        (Datum::Unit | Datum::None, Datum::Unit | Datum::None) => true,
        (Datum::Int(old), Datum::Int(new)) => old.with_width(new.width) == Some(*new),
        (Datum::Int(whole), float) | (float, Datum::Int(whole)) if float.as_float().is_some() => float
            .as_float()
            .is_some_and(|it| it.fract() == 0.0 && format!("{:.0}", it + 0.0) == whole.digits()),
        // Text formats write the shortest digits that give the narrow float, and those give another wide one.
        (Datum::F32(_), Datum::F64(bits)) => Datum::f32(f64::from_bits(*bits) as f32) == *old,
        (Datum::F64(_), Datum::F32(bits)) => Datum::f64(f32::from_bits(*bits).into()) == *old,
        (Datum::Bytes(bytes), other) | (other, Datum::Bytes(bytes)) => match other {
            Datum::Text(text) => text.as_bytes() == bytes,
            other => other.items().is_some_and(|items| {
                items.iter().map(spelling).eq(bytes.iter().map(|it| Some(it.to_string())))
            }),
        },
        _ => spelling(old).is_some() && spelling(old) == spelling(new),
    }
}

impl<'d> Differ<'d, '_, '_> {
    fn note(&mut self, sent: Side<'_>, back: Side<'_>, change: Change) {
        self.found.push(Difference { path: sent.path, back: back.path, change });
    }

    fn is_same(&mut self, sent: Side<'d>, back: Side<'d>) -> bool {
        let before = self.found.len();
        self.compare(sent, back);
        self.found.drain(before..).count() == 0
    }

    fn compare(&mut self, sent: Side<'d>, back: Side<'d>) {
        let is_upgrade = self.successor.is_some();
        match (sent.datum, back.datum) {
            // What a successor leaves out may be another value than what its predecessor did.
            (one, other) if one == other && !(is_upgrade && one.child(0).is_some()) => {}
            (Datum::Some(_), Datum::Some(_)) => self.compare(sent.child(0), back.child(0)),
            (Datum::Some(_), other) if is_upgrade && *other != Datum::None => {
                self.compare(sent.child(0), back)
            }
            (one, Datum::Some(_)) if is_upgrade && *one != Datum::None => self.compare(sent, back.child(0)),
            (Datum::Map(..), Datum::Map(..)) if let Some(pairs) = self.regrouped(&sent, &back) => {
                pairs.into_iter().for_each(|(one, other)| self.compare(one, other))
            }
            (Datum::Map(one, _), Datum::Map(other, _))
                if is_upgrade || one == other || one.is_empty() || other.is_empty() =>
            {
                self.entries(sent, back)
            }
            (Datum::Variant(one), Datum::Variant(other)) if is_upgrade || one.of == other.of => {
                if one.name != other.name && !self.is_renamed(&one.name, &back) {
                    self.note(sent, back, Change::Variant);
                } else if one.payload.is_some() && other.payload.is_some() {
                    self.compare(sent.child(0), back.child(0));
                } else if one.payload.as_ref().is_some_and(|payload| !payload.is_blank()) {
                    self.note(sent, back, Change::Value);
                }
            }
            (Datum::Name(one), Datum::Name(_)) => {
                if !self.is_renamed(one, &back) {
                    self.note(sent, back, Change::Variant);
                }
            }
            (Datum::Name(name), Datum::Text(text)) | (Datum::Text(text), Datum::Name(name))
                if name == text => {}
            (one, other) if one.items().is_some() && other.items().is_some() => self.items(sent, back),
            (one, other) if is_upgrade && (means_the_same(one, other) || self.is_converted(one, &back)) => {}
            _ => {
                // A format that goes by position does not tell a struct from a tuple, or either from its only field.
                let (ours, theirs) = (sent.components(), back.components());
                let is_regrouped = is_upgrade
                    && ours.len() == theirs.len()
                    && ours.iter().chain(&theirs).any(|it| it.path != sent.path && it.path != back.path);
                if !is_regrouped || !ours.into_iter().zip(theirs).all(|(one, other)| self.is_same(one, other))
                {
                    self.note(sent, back, Change::Value);
                }
            }
        }
    }

    /// In a blind format a struct is only its fields, which may therefore move into another struct or out of one. Gives
    /// each with its successor, if they have, and none has changed places.
    fn regrouped(&self, sent: &Side<'d>, back: &Side<'d>) -> Option<Vec<(Side<'d>, Side<'d>)>> {
        self.successor
            .filter(|it| it.habits.is_blind() && sent.datum.entries().len() != back.datum.entries().len())?;
        let (ours, theirs) = (sent.innermost_fields(), back.innermost_fields());
        let stays = |((name, _), (other, _)): (&(&Datum, _), &(&Datum, _))| {
            name == other || theirs.iter().all(|(new, _)| new != name)
        };
        (ours.len() == theirs.len() && ours.iter().zip(&theirs).all(stays))
            .then(|| ours.iter().zip(&theirs).map(|(one, other)| (one.1.clone(), other.1.clone())).collect())
    }

    /// Whether the successor itself makes what was read of `old`, as another kind of value, and tells it from the values
    /// next to it. Then it was written to read the old form.
    fn is_converted(&self, old: &Datum, back: &Side<'_>) -> bool {
        let is_number = |it: &Datum| matches!(it, Datum::Int(_)) || it.as_float().is_some();
        let neighbours = match old {
            _ if is_number(old) && is_number(back.datum) || Kind::of(old) == Kind::of(back.datum) => {
                return false;
            }
            Datum::Bool(value) => vec![Datum::Bool(!value)],
            Datum::Int(it) => {
                [1, u128::MAX].map(|step| Datum::Int(it.width.wrapping(it.bits().wrapping_add(step)))).into()
            }
            Datum::Text(text) => ["a", "b"].map(|more| Datum::Text(format!("{text}{more}"))).into(),
            _ => return false,
        };
        self.is_unmoved_by(&back.path, old.clone())
            && !neighbours.into_iter().any(|it| self.is_unmoved_by(&back.path, it))
    }

    fn items(&mut self, sent: Side<'d>, back: Side<'d>) {
        let [ours, theirs] = [&sent, &back].map(|side| side.datum.items().unwrap_or_default());
        let is_set = [&sent, &back].iter().any(|side| matches!(side.datum, Datum::Set(_)));
        if ours.len() != theirs.len() {
            // A tuple may grow, as a struct may.
            let has_grown = self.successor.is_some()
                && matches!(back.datum, Datum::Tuple(_))
                && theirs.len() > ours.len();
            if !has_grown {
                return self.note(sent, back, Change::Value);
            }
        } else if !is_set
            && ours != theirs
            && sorted(ours) == sorted(theirs)
            && matches!(sent.datum, Datum::List(_))
        {
            return self.note(sent, back, Change::Order);
        }
        let (mut ours, mut theirs) = (sent.components(), back.components());
        if is_set {
            ours.retain(|one| {
                let twin = theirs.iter().position(|other| one.datum == other.datum);
                let twin =
                    twin.or_else(|| theirs.iter().position(|other| self.is_same(one.clone(), other.clone())));
                twin.map(|at| theirs.remove(at)).is_none()
            });
        }
        ours.into_iter().zip(theirs).for_each(|(one, other)| self.compare(one, other));
    }

    fn entries(&mut self, sent: Side<'d>, back: Side<'d>) {
        let (ours, theirs) = (sent.datum.entries(), back.datum.entries());
        let (mut unmatched, mut missing) = (Vec::from_iter(0..theirs.len()), Vec::new());
        for (at, (key, value)) in ours.iter().enumerate() {
            let is_its_key = |&other: &usize| match (key, &theirs[other].0) {
                (Datum::Name(name), Datum::Text(text)) | (Datum::Text(text), Datum::Name(name)) => {
                    name == text
                }
                (one, other) => one == other,
            };
            let twin = unmatched.iter().position(is_its_key).or_else(|| {
                let may_differ = self.successor.is_some() && !matches!(key, Datum::Name(_));
                unmatched
                    .iter()
                    .position(|&other| may_differ && self.is_same(sent.child(2 * at), back.child(2 * other)))
            });
            match twin.map(|twin| unmatched.remove(twin)) {
                Some(other) if self.successor.is_none() => {
                    self.compare(sent.child(2 * at + 1), back.child(2 * other + 1))
                }
                Some(other) => {
                    if !self.is_kept(sent.child(2 * at + 1), &back, other, true) {
                        self.note(sent.child(2 * at + 1), back.child(2 * other + 1), Change::Value);
                    }
                }
                None => missing.push((at, key, value)),
            }
        }
        for (at, key, value) in missing {
            let side = sent.child(2 * at + 1);
            if self.successor.is_some() && matches!(key, Datum::Name(_)) {
                let renamed =
                    unmatched.iter().position(|&other| self.is_kept(side.clone(), &back, other, false));
                let has_nothing = value.is_blank() || matches!(value, Datum::Skipped(_));
                if renamed.map(|other| unmatched.remove(other)).is_some()
                    || has_nothing
                    || self.holds(&back, key, value)
                {
                    continue;
                }
            }
            self.note(side, back.clone(), Change::Dropped);
        }
        if self.successor.is_none() {
            unmatched
                .into_iter()
                .for_each(|other| self.note(sent.clone(), back.clone(), Change::Added(other)));
        }
    }

    /// Whether the successor has `old` as its entry number `at`. If it `is_surely` the same field, the differences
    /// inside it are noted here and do not count.
    fn is_kept(&mut self, old: Side<'d>, back: &Side<'d>, at: usize, is_surely: bool) -> bool {
        let (key, new) = (&back.datum.entries()[at].0, back.child(2 * at + 1));
        match (old.datum, new.datum) {
            (Datum::Skipped(None), _) => true,
            (Datum::Skipped(Some(value)), Datum::Skipped(_)) => self.holds(back, key, value),
            (value, Datum::Skipped(_)) => self.holds(back, key, value),
            (Datum::Skipped(Some(value)), _) => self.is_same(Side { datum: value, ..old }, new),
            _ if is_surely => {
                self.compare(old, new);
                true
            }
            _ => self.is_same(old, new),
        }
    }

    /// Whether the successor would be just as it is, had it been given `part` in place of what it has at `path`.
    fn is_unmoved_by(&self, path: &[usize], part: Datum) -> bool {
        self.successor
            .is_some_and(|it| it.binding.replay(&self.whole.with(path, part)).as_ref() == Some(self.whole))
    }

    /// Whether a field that the successor does not write has this value, as far as its `Serialize` can show.
    fn holds(&self, record: &Side<'_>, key: &Datum, value: &Datum) -> bool {
        let Datum::Map(name, entries) = record.datum else { return false };
        let having = |value: Datum| {
            let others = entries.iter().filter(|(other, _)| other.as_text() != key.as_text()).cloned();
            Datum::Map(name.clone(), others.chain([(key.clone(), value)]).collect())
        };
        if !self.is_unmoved_by(&record.path, record.datum.clone()) {
            return value.is_blank();
        }
        self.is_unmoved_by(&record.path, having(value.clone()))
            && !self.is_unmoved_by(&record.path, having(Datum::Bytes(POISON.to_vec())))
    }

    /// Whether the variant that was read is the successor's name for the one called `old`.
    fn is_renamed(&self, old: &str, back: &Side<'_>) -> bool {
        let Some(successor) = self.successor else { return false };
        let named = |name: &str| match back.datum {
            Datum::Variant(it) => {
                Datum::variant(&it.of, &name.to_owned().into(), it.index, it.payload.clone())
            }
            _ => Datum::text(name),
        };
        if self.is_unmoved_by(&back.path, named(old)) {
            // An alias, unless it is the variant that takes every unknown name.
            return !self.is_unmoved_by(&back.path, named("\0"));
        }
        let Datum::Variant(new) = back.datum else { return false };
        let input = self.whole.with(&back.path, named(old));
        let is_gone = matches!(
            successor.binding.build(&input, &Watch::default()),
            Ok(Err(Complaint::UnknownVariant(..)))
        );
        successor.habits.numbers_variants && is_gone && !successor.old_variants.contains(&*new.name)
    }
}

/// `recording`, with what `input` gave each field that is left out of it.
pub(super) fn with_skipped_values(recording: &Datum, input: &Datum) -> Datum {
    let mut meaning = recording.clone();
    fill(&mut meaning, input);
    meaning
}

fn fill(recording: &mut Datum, input: &Datum) {
    match (recording, input) {
        (Datum::Skipped(value), input) => *value = Some(input.clone().into()),
        (Datum::Some(inner), Datum::Some(input)) => fill(inner, input),
        (Datum::Some(inner), input) => fill(inner, input),
        (Datum::Variant(variant), Datum::Variant(input)) => {
            variant.payload.iter_mut().zip(&input.payload).for_each(|(payload, input)| fill(payload, input))
        }
        (Datum::List(items) | Datum::Tuple(items), Datum::List(inputs) | Datum::Tuple(inputs))
            if items.len() == inputs.len() =>
        {
            items.iter_mut().zip(inputs).for_each(|(item, input)| fill(item, input))
        }
        (Datum::Map(_, entries), Datum::Map(_, inputs)) => {
            for (key, input) in inputs.iter().filter(|(_, input)| !matches!(input, Datum::Skipped(_))) {
                match entries.iter_mut().find(|(known, _)| known == key) {
                    Some((_, value)) => fill(value, input),
                    // Beside a flattened field, serde does not say that a field was skipped.
                    None if matches!(key, Datum::Name(_)) && input.is_blank() && *input != Datum::None => {
                        entries.push((key.clone(), Datum::Skipped(Some(input.clone().into()))))
                    }
                    None => {}
                }
            }
        }
        _ => {}
    }
}
