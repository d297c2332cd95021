//! The inputs that every audit tries: each variant, and each edge value of each field, one at a time.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use super::atlas::{Atlas, Field, Form, Id, ROOT, Record, Way};
use super::datum::{Datum, Path, below};
use super::edges::Kind;
use super::tidy;

/// So many leaves of the examples of one place are given their edges.
const MOST_EXAMPLE_LEAVES: usize = 200;

/// The field that an input varies.
#[derive(Clone)]
pub(super) struct Focus<'a> {
    pub record: &'a Record,
    pub field: &'a Field,
    pub path: Path,
}

type Emit<'e, 'a> = &'e mut dyn FnMut(&Datum, Option<&Focus<'a>>);

/// A place in some input.
#[derive(Clone)]
struct Spot<'a> {
    id: Id,
    whole: Rc<Datum>,
    path: Path,
    focus: Option<Focus<'a>>,
}

struct Grid<'e, 'a> {
    atlas: &'a Atlas,
    emit: Emit<'e, 'a>,
    has_leaves: bool,
    /// Fields wait their turn, so that each is met where it is least deep.
    waiting: VecDeque<Spot<'a>>,
    /// A struct or a variant is gone through once, wherever else it occurs. A list or an option is, in each field.
    done: HashSet<(Id, Option<usize>)>,
}

/// Varies `background`, which the type takes.
pub(super) fn around<'a>(atlas: &'a Atlas, background: &Datum, emit: Emit<'_, 'a>) {
    Grid::new(atlas, emit, true).run(ROOT, background, usize::MAX);
}

/// One input for each struct and variant.
pub(super) fn samples(atlas: &Atlas, emit: &mut dyn FnMut(&Datum)) {
    if let Some(least) = atlas.least(ROOT) {
        Grid::new(atlas, &mut |input, _| emit(input), false).run(ROOT, least, usize::MAX);
    }
}

/// Values of one place that vary it, or the fields nearest to it.
pub(super) fn near(atlas: &Atlas, id: Id) -> Vec<Datum> {
    const SPOTS: usize = 40;
    let mut values = Vec::new();
    if let Some(least) = atlas.least(id) {
        Grid::new(atlas, &mut |input, _| values.push(input.clone()), true).run(id, least, SPOTS);
    }
    values
}

impl<'a> Spot<'a> {
    fn inner(&self, id: Id, whole: &Rc<Datum>, at: usize) -> Self {
        Self { id, whole: whole.clone(), path: below(&self.path, &[at]), focus: self.focus.clone() }
    }
}

impl<'e, 'a> Grid<'e, 'a> {
    fn new(atlas: &'a Atlas, emit: Emit<'e, 'a>, has_leaves: bool) -> Self {
        Self { atlas, emit, has_leaves, waiting: VecDeque::new(), done: HashSet::new() }
    }

    fn run(mut self, id: Id, background: &Datum, most_spots: usize) {
        self.waiting.push_back(Spot { id, whole: background.clone().into(), path: Path::new(), focus: None });
        for _ in 0..most_spots {
            let Some(spot) = self.waiting.pop_front() else { return };
            self.vary(&spot, &mut Vec::new());
        }
    }

    fn put(&mut self, spot: &Spot<'a>, part: Datum) -> Rc<Datum> {
        let whole = spot.whole.with(&spot.path, part);
        (self.emit)(&whole, spot.focus.as_ref());
        whole.into()
    }

    /// `open` holds the places between this one and its field.
    fn vary(&mut self, spot: &Spot<'a>, open: &mut Vec<Id>) {
        if open.contains(&spot.id) {
            return;
        }
        let place = &self.atlas.places[spot.id];
        let witnesses = place
            .alternatives
            .iter()
            .filter_map(|it| it.witness.as_ref())
            .filter(|it| !place.pool.contains(it));
        if self.has_leaves {
            place.pool.iter().chain(witnesses).for_each(|leaf| drop(self.put(spot, leaf.clone())));
        }
        if self.done.insert((spot.id, None)) {
            self.vary_examples(spot, &place.examples);
        }
        open.push(spot.id);
        for (at, way) in place.ways.iter().enumerate() {
            let is_named = match &way.form {
                Form::Record(record) => !record.name.is_empty(),
                form => matches!(form, Form::Variant { .. }),
            };
            let Some(sample) = &way.sample else { continue };
            if is_named && !self.done.insert((spot.id, Some(at))) {
                // A field is still to be seen with two of its variants.
                if at < 2 && self.has_leaves {
                    self.put(spot, sample.clone());
                }
                continue;
            }
            let is_its_way = |value: &&Datum| {
                !value.is_blank() && place.way_of(value).is_some_and(|it| std::ptr::eq(it, way))
            };
            self.vary_way(spot, way, spot.whole.at(&spot.path).filter(is_its_way).unwrap_or(sample), open);
        }
        open.pop();
    }

    fn vary_way(&mut self, spot: &Spot<'a>, way: &'a Way, value: &Datum, open: &mut Vec<Id>) {
        let whole = self.put(spot, value.clone());
        match &way.form {
            Form::Option(inner) => self.vary(&spot.inner(*inner, &whole, 0), open),
            Form::Variant { payload, .. } => {
                self.waiting.extend(payload.map(|id| Spot { focus: None, ..spot.inner(id, &whole, 0) }))
            }
            Form::List(item) => {
                let place = &self.atlas.places[*item];
                let samples = place.ways.iter().filter_map(|way| way.sample.as_ref());
                let mut items = Vec::from_iter(place.pool.iter().chain(samples).take(3).cloned());
                // Out of order, and then with an item twice.
                items.reverse();
                for items in
                    [items.clone(), [&*items, &*items].concat()].into_iter().filter(|_| self.has_leaves)
                {
                    (self.emit)(&whole.with(&spot.path, Datum::List(items)), spot.focus.as_ref());
                }
                self.vary(&spot.inner(*item, &whole, 0), open);
            }
            // The items of an array are alike.
            Form::Tuple(parts) => {
                for (at, &part) in
                    parts.iter().enumerate().filter(|&(at, part)| at < 4 || parts[at - 1] != *part)
                {
                    self.vary(&spot.inner(part, &whole, at), open);
                }
            }
            Form::Record(record) => self.vary_record(spot, record, value, open),
        }
    }

    fn vary_record(&mut self, spot: &Spot<'a>, record: &'a Record, value: &Datum, open: &mut Vec<Id>) {
        let having = |value: &Datum, key: Datum, part: Option<&Datum>| {
            let mut value = value.clone();
            let Datum::Map(_, entries) = &mut value else { return None };
            let at = entries.iter().position(|(known, _)| *known == key).unwrap_or(entries.len());
            if at == entries.len() {
                entries.push((key, part?.clone()));
            }
            Some((value, at))
        };
        let fields = || record.fields.iter().filter(|field| !field.is_tag);
        let with = |value: &Datum, field: &Field| {
            having(
                value,
                Datum::Name(field.name.clone()),
                field.given.as_ref().or(self.atlas.least(field.place)),
            )
        };
        for field in fields() {
            let Some((value, at)) = with(value, field) else { continue };
            let inner = spot.inner(field.place, &spot.whole.with(&spot.path, value).into(), 2 * at + 1);
            for suspect in field.suspects.iter().filter(|_| self.has_leaves) {
                let focus = Focus { record, field, path: inner.path.clone() };
                (self.emit)(&inner.whole.with(&inner.path, suspect.clone()), Some(&focus));
            }
            if field.given.is_some() && !field.is_required {
                (self.emit)(&inner.whole, None);
            }
            self.waiting
                .push_back(Spot { focus: Some(Focus { record, field, path: inner.path.clone() }), ..inner });
        }
        // A `Deserialize` that is written by hand may choose among its variants by the text of a field.
        let set = |value: &Datum, field: &Field, part: Datum| {
            with(value, field).map(|(value, at)| value.with(&[2 * at + 1], part))
        };
        for chooser in fields().filter(|field| self.has_leaves && self.atlas.takes_any_text(field.place)) {
            for chosen in
                record.literals.iter().filter_map(|literal| set(value, chooser, Datum::text(literal)))
            {
                let others = fields()
                    .filter(|field| field.name != chooser.name)
                    .filter_map(|field| set(&chosen, field, tidy::of(self.atlas, field.place)?));
                others
                    .chain([chosen.clone()])
                    .for_each(|value| (self.emit)(&spot.whole.with(&spot.path, value), None));
            }
        }
        for rest in &record.rests {
            let Some((value, at)) = having(value, rest.given.clone(), self.atlas.least(rest.value)) else {
                continue;
            };
            let spot = &Spot { focus: spot.focus.clone().filter(|_| record.name.is_empty()), ..spot.clone() };
            let whole = self.put(spot, value);
            self.vary(&spot.inner(rest.key, &whole, 2 * at), open);
            self.vary(&spot.inner(rest.value, &whole, 2 * at + 1), open);
        }
    }

    fn vary_examples(&mut self, spot: &Spot<'a>, examples: &[Datum]) {
        let mut leaves = HashSet::new();
        for example in examples {
            self.put(spot, example.clone());
            example.each(&mut |path, leaf| {
                let Some(kind) = Kind::of(leaf).filter(|_| self.has_leaves) else { return };
                if leaves.len() < MOST_EXAMPLE_LEAVES && leaves.insert(example.trail(path)) {
                    kind.edges().into_iter().for_each(|edge| drop(self.put(spot, example.with(path, edge))));
                }
            });
        }
    }
}
