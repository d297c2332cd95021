//! From a fuzzer's bytes to input for a type.

use super::atlas::{Atlas, Form, Id, ROOT, Record};
use super::datum::Datum;
use super::edges::Kind;
use crate::plan::Body;
use crate::{Source, generate};

/// Past these, each place gets its simplest value, which ends any recursion.
const MOST_VALUES: usize = 300;
const DEEPEST: usize = 12;
const SEEDED_INPUT_BYTES: usize = 2048;

struct Maker<'m, 'a> {
    atlas: &'m Atlas,
    source: &'m mut Source<'a>,
    /// How many in eight of the optional parts are there.
    density: usize,
    values_left: usize,
    depth: usize,
}

/// `None` if the type takes nothing.
pub(super) fn input(atlas: &Atlas, source: &mut Source<'_>) -> Option<Datum> {
    Maker::new(atlas, source).place(ROOT)
}

fn with_seed<T>(seed: u64, index: u64, make: impl FnOnce(&mut Source<'_>) -> T) -> T {
    let mut bytes = [0; SEEDED_INPUT_BYTES];
    generate::seeded(seed, index).fill(&mut bytes);
    make(&mut Source::new(&bytes))
}

pub(super) fn seeded(atlas: &Atlas, seed: u64, index: u64) -> Option<Datum> {
    with_seed(seed, index, |source| input(atlas, source))
}

pub(super) fn seeded_form(atlas: &Atlas, form: &Form, index: u64) -> Option<Datum> {
    with_seed(0, index, |source| Maker { values_left: 40, ..Maker::new(atlas, source) }.form(form))
}

impl<'m, 'a> Maker<'m, 'a> {
    fn new(atlas: &'m Atlas, source: &'m mut Source<'a>) -> Self {
        Self { atlas, density: source.pick(&[1, 4, 7, 8]), source, values_left: MOST_VALUES, depth: 0 }
    }

    fn below(&mut self, bound: usize) -> usize {
        if bound <= 256 {
            self.source.below(bound)
        } else {
            (self.source.below(256) << 8 | self.source.below(256)) % bound
        }
    }

    fn has_optional(&mut self) -> bool {
        self.source.below(8) >= 8 - self.density && self.values_left > 0
    }

    fn place(&mut self, id: Id) -> Option<Datum> {
        let place = &self.atlas.places[id];
        let least = place.least()?;
        if self.values_left == 0 || self.depth == DEEPEST || self.source.is_spent() {
            return Some(least.clone());
        }
        self.values_left -= 1;
        let ways = Vec::from_iter(place.ways.iter().filter(|way| way.sample.is_some()));
        if !place.examples.is_empty() && (ways.is_empty() || self.source.one_in(2)) {
            let example = &place.examples[self.below(place.examples.len())];
            return Some(self.mutated(id, example));
        }
        let has_only_blanks = place.pool.iter().all(Datum::is_blank) && place.free.is_empty();
        if !ways.is_empty()
            && (place.pool.is_empty()
                || if has_only_blanks { self.has_optional() } else { self.source.one_in(2) })
        {
            let way = ways[self.below(ways.len())];
            self.depth += 1;
            let made = self.form(&way.form);
            self.depth -= 1;
            return made.or_else(|| way.sample.clone());
        }
        let known = place.pool.get(self.below(place.pool.len().max(1))).unwrap_or(least);
        Some(match Kind::of(known) {
            Some(kind) if place.free.contains(&kind) && !self.source.one_in(4) => self.leaf(kind),
            Some(kind) if !place.free.contains(&kind) && !place.is_deadly && self.source.one_in(8) => {
                self.nudged(known)
            }
            _ => known.clone(),
        })
    }

    fn form(&mut self, form: &Form) -> Option<Datum> {
        Some(match form {
            Form::Option(inner) => self.place(*inner)?.some(),
            Form::List(item) => {
                Datum::List((0..=self.source.below(3)).map(|_| self.place(*item)).collect::<Option<_>>()?)
            }
            Form::Tuple(parts) => {
                Datum::Tuple(parts.iter().map(|&part| self.place(part)).collect::<Option<_>>()?)
            }
            Form::Variant { of, name, index, payload: Some(payload) } => {
                Datum::variant(of, name, *index, Some(self.place(*payload)?))
            }
            Form::Variant { .. } => self.atlas.instance(form)?,
            Form::Record(record) => self.record(record)?,
        })
    }

    fn record(&mut self, record: &Record) -> Option<Datum> {
        let mut entries = Vec::new();
        for field in &record.fields {
            let value = match field {
                _ if field.is_tag => field.given.clone(),
                _ if !record.literals.is_empty()
                    && self.atlas.takes_any_text(field.place)
                    && self.source.one_in(3) =>
                {
                    Some(Datum::text(&record.literals[self.below(record.literals.len())]))
                }
                _ if !field.suspects.is_empty() && self.source.one_in(4) => {
                    Some(field.suspects[self.below(field.suspects.len())].clone())
                }
                _ if field.is_required => Some(self.place(field.place)?),
                _ => self
                    .has_optional()
                    .then(|| field.given.clone().or_else(|| self.place(field.place)))
                    .flatten(),
            };
            entries.extend(value.map(|value| (Datum::Name(field.name.clone()), value)));
        }
        for rest in &record.rests {
            for at in 0..if self.has_optional() { 1 + self.source.below(3) } else { 0 } {
                let key = if at == 0 && self.source.one_in(2) {
                    Some(rest.given.clone())
                } else {
                    self.place(rest.key)
                };
                let is_new = |key: &Datum| {
                    entries.iter().all(|(known, _)| known != key)
                        && key.as_text().is_none_or(|name| record.field(name).is_none())
                };
                entries.extend(key.filter(is_new).zip(self.place(rest.value)));
            }
        }
        Some(record.holding(entries))
    }

    fn leaf(&mut self, kind: Kind) -> Datum {
        let source = &mut *self.source;
        match kind {
            Kind::Unit => Datum::Unit,
            Kind::Bool => Datum::Bool(source.one_in(2)),
            Kind::Int(width) => {
                let low = source.bits(width.bits.min(64)) as i64 as u128;
                let high =
                    if width.bits > 64 && source.one_in(2) { u128::from(source.bits(64)) << 64 } else { 0 };
                Datum::Int(width.wrapping(low ^ high))
            }
            Kind::F32 => Datum::f32(f32::from_bits(source.float(32) as u32)),
            // A quotient has all its digits, which few patterns of bits do.
            Kind::F64 if source.one_in(2) => {
                Datum::f64(f64::from(source.byte()) / (f64::from(source.byte()) + 1.0))
            }
            Kind::F64 => Datum::f64(f64::from_bits(source.float(64))),
            Kind::Char => Datum::Char(char::from_u32(source.bits(21) as u32).unwrap_or(char::MAX)),
            Kind::Text | Kind::Bytes => {
                match if kind == Kind::Text { source.text() } else { source.blob() } {
                    Body::Bytes(bytes) => Datum::Bytes(bytes),
                    Body::Text(text) => Datum::Text(text),
                    _ => Datum::Unit,
                }
            }
        }
    }

    /// Close to a value that a choosy place takes.
    fn nudged(&mut self, known: &Datum) -> Datum {
        match known {
            Datum::Text(text) if !text.is_empty() && !self.source.one_in(8) => {
                let mut characters = Vec::from_iter(text.chars());
                let (at, other) =
                    (self.below(characters.len()), char::from(self.source.pick(b"0159afAZ -+.:/%")));
                let end = at + self.source.below(2);
                characters.splice(at..end, [other].into_iter().filter(|_| !self.source.one_in(4)));
                Datum::Text(String::from_iter(characters))
            }
            Datum::Int(number) if self.source.one_in(2) => Datum::Int(
                number.width.wrapping(number.bits().wrapping_add(self.source.bits(8) as i8 as u128)),
            ),
            other => Kind::of(other).map_or_else(|| other.clone(), |kind| self.leaf(kind)),
        }
    }

    /// One of the user's examples, with a few parts changed.
    fn mutated(&mut self, id: Id, example: &Datum) -> Datum {
        let mut changed = example.clone();
        for _ in 0..self.source.below(4) {
            let mut paths = Vec::new();
            changed.each(&mut |path, part| {
                paths.extend((!matches!(part, Datum::Name(_))).then(|| path.to_vec()))
            });
            let Some(path) = paths.get(self.below(paths.len().max(1))) else { break };
            let place = self
                .atlas
                .walk_from(id, &changed)
                .into_iter()
                .find(|visit| visit.path == *path)
                .map(|visit| visit.id);
            let fresh = place
                .filter(|_| !path.is_empty() && self.source.one_in(2))
                .and_then(|place| self.place(place));
            let Some(part) = changed.at_mut(path) else { break };
            match (fresh, part) {
                (Some(fresh), part) => *part = fresh,
                (_, Datum::List(items)) if !items.is_empty() && self.source.one_in(2) => {
                    items.push(items[0].clone())
                }
                (_, Datum::List(items)) => drop(items.pop()),
                (_, part) => *part = self.nudged(part),
            }
        }
        changed
    }
}
