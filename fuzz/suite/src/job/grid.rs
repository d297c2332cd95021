//! The values that every audit tries: each edge of each field, one at a time, in a value that the serializer takes.

use std::collections::BTreeSet;

use super::generate::{Style, TEXTS, bits_of, plain};
use super::shape::{Form, Id, Shapes};
use super::value::{STRING, Value};

/// Where a length outgrows a byte, with or without its sign, and a buffer of the usual size.
const LENGTHS: [u32; 4] = [128, 255, 256, 1100];
/// Past any length of 16 bits.
pub(super) const LARGE: u32 = (1 << 16) + 7;
/// Of a recursive class: past its grandchildren, and past a byte.
const DEPTHS: [u32; 2] = [3, 300];
/// An enum may have thousands of constants, and its last ones are past a byte.
const MOST_EDGES: usize = 24;

pub(super) struct Variation {
    pub whole: Value,
    /// Such as `Order.note = null`.
    pub label: String,
}

struct Grid<'s> {
    shapes: &'s Shapes,
    /// A class is gone through once, wherever else it occurs.
    done: BTreeSet<Id>,
    /// The objects above the part that is being varied, each with the length of its path.
    open: Vec<(Id, usize)>,
    variations: Vec<Variation>,
}

#[derive(Clone)]
struct Spot {
    whole: Value,
    path: Vec<usize>,
    field: String,
}

pub(super) fn around(shapes: &Shapes, base: &Value) -> Vec<Variation> {
    let mut grid = Grid { shapes, done: BTreeSet::new(), open: Vec::new(), variations: Vec::new() };
    grid.vary(shapes.root, Spot { whole: base.clone(), path: Vec::new(), field: "the value".to_owned() });
    grid.variations
}

impl Grid<'_> {
    fn put(&mut self, spot: &Spot, part: Value) -> Spot {
        let (label, whole) = (format!("{} = {part:.60}", spot.field), spot.whole.with(&spot.path, part));
        self.variations.push(Variation { whole: whole.clone(), label });
        Spot { whole, ..spot.clone() }
    }

    fn vary(&mut self, id: Id, mut spot: Spot) {
        let shape = &self.shapes.all[id];
        let sized = |len| plain(self.shapes, id, Style::of_len(len));
        let constants = &self.shapes.constants;
        let lengths =
            || LENGTHS.into_iter().chain(constants.lengths().flat_map(|len| [len, len + 1])).chain([LARGE]);
        match &shape.form {
            Form::Leaf { .. } if shape.r#type == STRING => {
                let long = lengths().map(|times| Value::leaf(STRING, "a").repeated(times));
                // Its bytes are more than its characters.
                let wide = [100, LARGE / 3].map(|times| Value::leaf(STRING, "€").repeated(times));
                let texts = TEXTS.into_iter().chain(constants.texts.iter().map(String::as_str));
                texts
                    .map(|text| Value::leaf(STRING, text))
                    .chain(long)
                    .chain(wide)
                    .for_each(|text| drop(self.put(&spot, text)));
            }
            Form::Leaf { edges } => {
                let last = edges.iter().skip(MOST_EDGES).next_back();
                for edge in edges.iter().take(MOST_EDGES).chain(last) {
                    self.put(&spot, Value::leaf(&shape.r#type, edge));
                }
                let fits = |number: &&i64| {
                    bits_of(&shape.r#type).is_some_and(|bits| [0, -1].contains(&(**number >> (bits - 1))))
                };
                constants
                    .numbers
                    .iter()
                    .filter(fits)
                    .for_each(|it| drop(self.put(&spot, Value::leaf(&shape.r#type, it))));
            }
            Form::List { .. } | Form::Map { .. } => {
                [0, 2, 3].into_iter().filter_map(sized).for_each(|value| drop(self.put(&spot, value)));
                let Some(one) = sized(1).filter(|one| !one.children().is_empty()) else { return };
                lengths().for_each(|times| drop(self.put(&spot, one.repeated(times))));
                let spot = self.put(&spot, one);
                self.vary_parts(id, &spot);
            }
            Form::Object { .. } => {
                if spot.whole.at(&spot.path).is_none_or(|part| part.class() != shape.r#type) {
                    let Some(value) = plain(self.shapes, id, Style::default()) else { return };
                    spot = self.put(&spot, value);
                }
                self.nest(id, &spot);
                if self.done.insert(id) {
                    self.open.push((id, spot.path.len()));
                    self.vary_parts(id, &spot);
                    self.open.pop();
                }
            }
            Form::Either { options } if self.done.insert(id) => {
                options.iter().for_each(|&option| self.vary(option, spot.clone()))
            }
            Form::Either { options } => {
                options.iter().for_each(|&option| self.nest(option, &spot));
                for value in options.iter().filter_map(|&option| plain(self.shapes, option, Style::default()))
                {
                    self.put(&spot, value);
                }
            }
            Form::Unbuilt { .. } => {}
        }
    }

    /// If an object of this shape is above `spot`, repeats the way from there to here.
    fn nest(&mut self, id: Id, spot: &Spot) {
        let Some(&(_, depth)) = self.open.iter().rfind(|(open, _)| *open == id) else { return };
        let (above, way) = spot.path.split_at(depth);
        let Some((link, end)) = spot.whole.at(above).zip(plain(self.shapes, id, Style::default())) else {
            return;
        };
        let (items, top) =
            (vec![link.with(way, Value::Hole), end], Spot { path: above.to_vec(), ..spot.clone() });
        DEPTHS
            .into_iter()
            .for_each(|times| drop(self.put(&top, Value::Chain { items: items.clone(), times })));
    }

    fn vary_parts(&mut self, id: Id, spot: &Spot) {
        let shape = &self.shapes.all[id];
        for (at, slot) in shape.form.slots().into_iter().enumerate() {
            let field = shape.title_of(slot).unwrap_or_else(|| format!("{}'s {}", spot.field, slot.name));
            let inner = Spot { whole: spot.whole.clone(), path: [&*spot.path, &[at]].concat(), field };
            if slot.nullable {
                self.put(&inner, Value::Null);
            }
            self.vary(slot.shape, inner);
        }
    }
}
