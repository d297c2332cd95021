//! Input in which every field has a plain value of its own. Such a value is short to read, and shows a field that
//! lands in another's place.

use super::atlas::{Atlas, Form, Id, ROOT};
use super::datum::Datum;
use super::edges::Kind;

/// Past this, each place gets its simplest value.
const MOST_VALUES: usize = 400;
/// Enough rounds for any two of 64 bools to differ in one.
const ROUNDS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fill {
    /// Every number is 1, and every list holds one item twice.
    Ones,
    Rising,
    Falling,
    Largest,
    Smallest,
}

pub(super) struct Tidy<'a> {
    atlas: &'a Atlas,
    fill: Fill,
    /// Turns the choice of variants and of bools.
    round: usize,
    count: usize,
    open: Vec<Id>,
}

pub(super) fn inputs(atlas: &Atlas) -> impl Iterator<Item = Datum> {
    let others = [Fill::Largest, Fill::Smallest, Fill::Ones, Fill::Falling].map(|fill| (fill, 0));
    let all = (0..ROUNDS).map(|round| (Fill::Rising, round)).chain(others);
    all.filter_map(|(fill, round)| Tidy::new(atlas, fill, round).place(ROOT))
}

/// A small one for one place.
pub(super) fn of(atlas: &Atlas, id: Id) -> Option<Datum> {
    Tidy { count: MOST_VALUES - 3, ..Tidy::new(atlas, Fill::Rising, 0) }.place(id)
}

impl<'a> Tidy<'a> {
    pub fn new(atlas: &'a Atlas, fill: Fill, round: usize) -> Self {
        Self { atlas, fill, round, count: 0, open: Vec::new() }
    }

    fn place(&mut self, id: Id) -> Option<Datum> {
        let place = &self.atlas.places[id];
        let least = place.least()?;
        if self.count >= MOST_VALUES || self.open.contains(&id) {
            return Some(least.clone());
        }
        self.count += 1;
        let ways = Vec::from_iter(place.ways.iter().filter(|way| way.sample.is_some()));
        let free = Vec::from_iter(place.free.iter().filter(|&&kind| kind != Kind::Unit));
        let turn = self.count + self.round;
        match turn.checked_rem(ways.len() + free.len()) {
            Some(at) if at >= ways.len() => Some(self.leaf(*free[at - ways.len()])),
            Some(at) => {
                self.open.push(id);
                let made = self.form(&ways[at].form);
                self.open.pop();
                made.or_else(|| ways[at].sample.clone())
            }
            None => {
                let known =
                    Vec::from_iter(place.pool.iter().chain(&place.examples).filter(|it| !it.is_blank()));
                Some(turn.checked_rem(known.len()).map_or(least, |at| known[at]).clone())
            }
        }
    }

    fn several(&mut self, id: Id) -> Option<Vec<Datum>> {
        let first = self.place(id)?;
        Some(match self.fill {
            Fill::Ones => vec![first.clone(), first],
            Fill::Falling => vec![first, self.place(id)?],
            _ => vec![first],
        })
    }

    pub fn form(&mut self, form: &Form) -> Option<Datum> {
        Some(match form {
            Form::Option(inner) => self.place(*inner)?.some(),
            Form::List(item) => Datum::List(self.several(*item)?),
            Form::Tuple(parts) => {
                Datum::Tuple(parts.iter().map(|&part| self.place(part)).collect::<Option<_>>()?)
            }
            Form::Variant { of, name, index, payload: Some(payload) } => {
                Datum::variant(of, name, *index, Some(self.place(*payload)?))
            }
            Form::Variant { .. } => self.atlas.instance(form)?,
            Form::Record(record) => {
                let mut entries = Vec::new();
                for field in &record.fields {
                    let is_fixed = field.is_tag || !field.is_required && field.given.is_some();
                    let is_spent = self.count >= MOST_VALUES && !field.is_required;
                    let value = if is_fixed {
                        field.given.clone()
                    } else {
                        (!is_spent).then(|| self.place(field.place)).flatten()
                    };
                    entries.extend(value.map(|value| (Datum::Name(field.name.clone()), value)));
                }
                for rest in &record.rests {
                    let key =
                        if rest.given.is_blank() { self.place(rest.key) } else { Some(rest.given.clone()) };
                    entries.extend(key.zip(self.place(rest.value)));
                }
                record.holding(entries)
            }
        })
    }

    fn leaf(&self, kind: Kind) -> Datum {
        let number = match self.fill {
            Fill::Ones => 1,
            Fill::Falling => 127 - self.count % 127,
            _ => 1 + self.count % 127,
        };
        match (kind, self.fill) {
            (Kind::Unit, _) => Datum::Unit,
            (Kind::Bool, Fill::Rising) => Datum::Bool(self.count >> self.round & 1 == 1),
            (Kind::Bool, fill) => Datum::Bool(fill != Fill::Smallest),
            (Kind::Int(width), Fill::Largest) => Datum::Int(width.max()),
            (Kind::Int(width), Fill::Smallest) => Datum::Int(width.min()),
            (Kind::Int(width), _) => Datum::Int(width.wrapping(number as u128)),
            (Kind::F32 | Kind::F64, Fill::Largest) => kind.float(123_456_789.125),
            (Kind::F32 | Kind::F64, Fill::Smallest) => kind.float(-0.1),
            (Kind::F32 | Kind::F64, _) => kind.float(number as f64 + 0.5),
            (Kind::Char, Fill::Largest) => Datum::Char('😀'),
            (Kind::Char, _) => Datum::Char(char::from(b'a' + (number % 26) as u8)),
            (Kind::Text, Fill::Largest) => Datum::Text(format!("Text é {number}")),
            (Kind::Text, Fill::Smallest) => Datum::text(""),
            (Kind::Text, _) => Datum::Text(format!("t{number}")),
            (Kind::Bytes, _) => Datum::Bytes(vec![number as u8, 0xff]),
        }
    }
}
