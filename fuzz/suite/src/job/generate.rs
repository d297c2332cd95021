//! Values of a shape: plain ones, in which every field differs from the others, and random ones.

use truecopy_harness::Source;
use truecopy_harness::plan::Body;

use super::shape::{Constants, Form, Id, Shapes, Slot};
use super::value::{Member, STRING, Value};

/// Past these, what may be null or empty is.
const MOST_VALUES: usize = 400;
const DEEPEST: usize = 8;

/// Half of a surrogate pair is left out. UTF-8 has no such text, and a job seldom does.
pub(super) const TEXTS: [&str; 9] =
    ["", "a", " A b ", "null", "é", "€uro", "😀", "\0", "a,b;c|d:e=f/g\n\t\"'\\"];

/// Text for a class that checks its form.
const FORMED: [&str; 7] =
    ["abc", "USD", "US", "1", "a@example.com", "67e55044-10b1-426f-9247-bb680e5fe0c8", "2024-02-29"];

/// How a plain value is filled in.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Style {
    /// Another gives other numbers, lengths, constants and subclasses.
    turn: usize,
    text: Option<&'static str>,
    number: Option<usize>,
    len: Option<usize>,
}

impl Style {
    pub fn turned(turn: usize) -> Self {
        Self { turn, ..Self::default() }
    }

    pub fn of_len(len: usize) -> Self {
        Self { len: Some(len), ..Self::default() }
    }

    /// For code that turns down the usual one.
    pub fn others(turn: usize, constants: &Constants) -> impl Iterator<Item = Self> {
        let texts = FORMED.map(Some).into_iter().chain([None]);
        let mixed = texts.flat_map(|text| [None, Some(1), Some(0)].map(|number| (text, number, None)));
        let named = constants.lengths().map(|len| len as usize).filter(|&len| len < MOST_VALUES);
        let long = named.chain([1, 2, 3, 4, 5, 8, 16, 32, 0]).map(|len| (None, None, Some(len)));
        let styles = mixed.chain(long).map(move |(text, number, len)| Self { turn, text, number, len });
        styles.chain((2..8).map(move |more| Self::turned(turn + more)))
    }
}

struct Maker<'m, 's> {
    shapes: &'m Shapes,
    style: Style,
    /// With none, the value is plain.
    source: Option<&'m mut Source<'s>>,
    count: usize,
    open: Vec<Id>,
}

/// `None` if it cannot be made.
pub(super) fn plain(shapes: &Shapes, id: Id, style: Style) -> Option<Value> {
    Maker { shapes, style, source: None, count: 0, open: Vec::new() }.shape(id)
}

pub(super) fn random(shapes: &Shapes, id: Id, source: &mut Source<'_>) -> Option<Value> {
    Maker { shapes, style: Style::default(), source: Some(source), count: 0, open: Vec::new() }.shape(id)
}

pub(super) fn seeded<T>(seed: u64, index: u64, make: impl FnOnce(&mut Source<'_>) -> T) -> T {
    let mut bytes = [0; 1024];
    fastrand::Rng::with_seed(seed ^ index.rotate_left(32)).fill(&mut bytes);
    make(&mut Source::new(&bytes))
}

pub(super) fn bits_of(class: &str) -> Option<u32> {
    let widths = [("Byte", 8), ("Short", 16), ("Integer", 32), ("Long", 64)];
    widths.iter().find(|(name, _)| class.strip_prefix("java.lang.") == Some(name)).map(|(_, bits)| *bits)
}

pub(super) fn is_number(class: &str) -> bool {
    bits_of(class).is_some() || ["java.lang.Float", "java.lang.Double"].contains(&class)
}

impl Maker<'_, '_> {
    fn choose(&mut self, count: usize) -> usize {
        match &mut self.source {
            Some(source) => source.below(count.clamp(1, 256)),
            None => self.style.turn % count.max(1),
        }
    }

    fn one_in(&mut self, times: usize) -> bool {
        self.source.as_mut().is_some_and(|source| source.one_in(times))
    }

    fn shape(&mut self, id: Id) -> Option<Value> {
        if let Some(samples) = self.shapes.samples.get(&id).filter(|_| !self.one_in(4)) {
            return samples.get(self.choose(samples.len())).cloned();
        }
        let (shape, rounds) = (&self.shapes.all[id], self.open.iter().filter(|&&open| open == id).count());
        let is_spent = rounds > usize::from(self.source.is_some()) || self.open.len() > 2 * DEEPEST;
        if is_spent && matches!(shape.form, Form::Object { .. }) {
            return None;
        }
        self.count += 1;
        self.open.push(id);
        let r#type = shape.r#type.clone();
        let value = match &shape.form {
            Form::Leaf { edges } => self.leaf(&r#type, edges).map(|text| Value::leaf(&r#type, text)),
            Form::List { item } => {
                Some(Value::List { r#type, items: self.items(&[item], is_spent), times: 1 })
            }
            Form::Map { key, value } => {
                Some(Value::Map { r#type, items: self.items(&[key, value], is_spent), times: 1 })
            }
            Form::Object { maker, arguments, fields } => {
                let (arguments, fields) = (self.members(arguments), self.members(fields));
                Some(Value::Object { r#type, maker: maker.clone(), arguments, fields })
            }
            Form::Either { options } => {
                let first = self.choose(options.len());
                options.iter().cycle().skip(first).take(options.len()).find_map(|&option| self.shape(option))
            }
            Form::Unbuilt { .. } => None,
        };
        self.open.pop();
        value
    }

    fn slot(&mut self, slot: &Slot) -> Option<Value> {
        let is_object = matches!(self.shapes.all[slot.shape].form, Form::Object { .. } | Form::Either { .. });
        match () {
            _ if slot.nullable && is_object && self.count > MOST_VALUES => None,
            _ if slot.nullable && self.one_in(24) => Some(Value::Null),
            _ => self.shape(slot.shape),
        }
    }

    fn members(&mut self, slots: &[Slot]) -> Vec<Member> {
        let member =
            |slot: &Slot| Member { name: slot.name.clone(), value: self.slot(slot).unwrap_or(Value::Null) };
        slots.iter().map(member).collect()
    }

    fn items(&mut self, slots: &[&Slot], is_spent: bool) -> Vec<Value> {
        let len = match self.style.len {
            _ if is_spent || self.count > MOST_VALUES => 0,
            Some(len) => len,
            None if self.source.is_some() => self.choose(5),
            None => 2 + self.style.turn % 2,
        };
        let item = |_| Option::<Vec<_>>::from_iter(slots.iter().map(|slot| self.slot(slot)));
        (0..len).filter_map(item).flatten().collect()
    }

    fn leaf(&mut self, class: &str, edges: &[String]) -> Option<String> {
        let Style { turn, text, number, .. } = self.style;
        let is_edge = self.one_in(3);
        let Some(source) = &mut self.source else {
            let number = number.unwrap_or(1 + (self.count + 37 * turn) % 100);
            return match class {
                STRING => Some(
                    text.map_or_else(|| format!("{}{}", ["a", "other"][turn % 2], self.count), str::to_owned),
                ),
                _ if is_number(class) => Some(number.to_string()),
                // Two bools that are equal could change places unseen.
                "java.lang.Boolean" => edges.get((self.count + turn) % 2).cloned(),
                _ => edges.get(turn % edges.len().max(1)).cloned(),
            };
        };
        match (class, bits_of(class)) {
            (STRING, _) if is_edge => Some(source.pick(&TEXTS).to_owned()),
            (STRING, _) => Some(if let Body::Text(text) = source.text() {
                text.chars().take(200).collect()
            } else {
                source.word()
            }),
            (_, Some(bits)) if !is_edge => {
                Some((((source.bits(bits) << (64 - bits)) as i64) >> (64 - bits)).to_string())
            }
            _ if is_number(class) && !is_edge => {
                Some((f64::from(source.byte() as i8) / (f64::from(source.byte()) + 1.0)).to_string())
            }
            _ => edges.get(self.choose(edges.len())).cloned(),
        }
    }
}
