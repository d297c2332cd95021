//! The values that every audit tries: each edge of each field, one at a time, in a value that the serializer takes.

use std::collections::BTreeSet;

use super::generate::{Style, TEXTS, plain};
use super::shape::{Form, Id, Shapes};
use super::value::{STRING, Value};

/// Where a length outgrows a byte, with or without its sign, and a buffer of the usual size.
const LENGTHS: [u32; 4] = [128, 255, 256, 1100];
/// Past any length of 16 bits.
pub(super) const LARGE: u32 = (1 << 16) + 7;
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
    variations: Vec<Variation>,
}

#[derive(Clone)]
struct Spot {
    whole: Value,
    path: Vec<usize>,
    field: String,
}

pub(super) fn around(shapes: &Shapes, base: &Value) -> Vec<Variation> {
    let mut grid = Grid { shapes, done: BTreeSet::new(), variations: Vec::new() };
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
        match &shape.form {
            Form::Leaf { .. } if shape.r#type == STRING => {
                let long =
                    LENGTHS.into_iter().chain([LARGE]).map(|times| Value::leaf(STRING, "a").repeated(times));
                // Its bytes are more than its characters.
                let wide = [100, LARGE / 3].map(|times| Value::leaf(STRING, "€").repeated(times));
                let texts = TEXTS.map(|text| Value::leaf(STRING, text));
                texts.into_iter().chain(long).chain(wide).for_each(|text| drop(self.put(&spot, text)));
            }
            Form::Leaf { edges } => {
                let last = edges.iter().skip(MOST_EDGES).next_back();
                for edge in edges.iter().take(MOST_EDGES).chain(last) {
                    self.put(&spot, Value::leaf(&shape.r#type, edge));
                }
            }
            Form::List { .. } | Form::Map { .. } => {
                [0, 2, 3].into_iter().filter_map(sized).for_each(|value| drop(self.put(&spot, value)));
                let Some(one) = sized(1).filter(|one| !one.children().is_empty()) else { return };
                LENGTHS
                    .into_iter()
                    .chain([LARGE])
                    .for_each(|times| drop(self.put(&spot, one.repeated(times))));
                let spot = self.put(&spot, one);
                self.vary_parts(id, &spot);
            }
            Form::Object { .. } => {
                if spot.whole.at(&spot.path).is_none_or(|part| part.class() != shape.r#type) {
                    let Some(value) = plain(self.shapes, id, Style::default()) else { return };
                    spot = self.put(&spot, value);
                }
                if self.done.insert(id) {
                    self.vary_parts(id, &spot);
                }
            }
            Form::Either { options } if self.done.insert(id) => {
                options.iter().for_each(|&option| self.vary(option, spot.clone()))
            }
            Form::Either { options } => {
                for value in options.iter().filter_map(|&option| plain(self.shapes, option, Style::default()))
                {
                    self.put(&spot, value);
                }
            }
            Form::Unbuilt { .. } => {}
        }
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
