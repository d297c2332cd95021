//! Operator state under test: the edits that cases make, and the snapshots that they take.

use std::io::Write;

use serde::{Deserialize, Serialize};
use truecopy::{Graph, Key, Snapshot, State, Value};
use truecopy_harness::Outcome;

use super::seams::Scheduled;
use super::types::Type;

pub trait Store: Send {
    fn apply(&mut self, edit: &Edit) -> Outcome<()>;
    /// Sets one item of the list or keyed state called `name`.
    fn set(&mut self, name: &str, slot: Slot, datum: Datum<'_>) -> Outcome<()>;
    /// The synchronous part of a snapshot.
    fn snapshot(&mut self) -> Outcome<Box<dyn Pending>>;
}

/// A snapshot that has been taken, and that any thread may write.
pub trait Pending: Send {
    fn write(&mut self, out: &mut dyn Write) -> Outcome<()>;
}

/// A position in a list, or a key of keyed state.
#[derive(Debug, Clone, Copy)]
pub enum Slot {
    Index(usize),
    End,
    Key(i64),
}

#[derive(Debug, Clone, Copy)]
pub enum Datum<'a> {
    Number(i64),
    Bytes(&'a [u8]),
}

/// Somewhere that state can hold a tuple.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// A list state, and an index that is taken modulo its length. Putting something here appends it.
    List(u8, u8),
    /// A keyed state, and a key.
    Keyed(u8, u8),
}

/// State holds tuples of a number and a text. An edit that finds nothing at its place does nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// Puts a new tuple with this number.
    Put(Place, u8),
    /// Puts the tuple at the first place at the second as well.
    Share(Place, Place),
    /// Changes the number and the text of the tuple there, in place.
    Change(Place, u8),
    /// Makes the tuple at the first place hold the one at the second instead of its number.
    Link(Place, Place),
    Remove(Place),
    Compact,
}

impl Place {
    pub fn state_name(self) -> &'static str {
        match self {
            Place::List(list, _) => ["buffer", "offsets", "timers"][usize::from(list % 3)],
            Place::Keyed(map, _) => ["counts", "windows"][usize::from(map % 2)],
        }
    }
}

/// Key number `key`. Keys 0, 1 and 2 are all "1" to a codec that forgets types.
pub fn build_key(key: u8, graph: &mut Graph) -> truecopy::Result<Value> {
    let number = key / 3 + 1;
    match key % 3 {
        0 => Ok(Value::I64(number.into())),
        1 => Ok(Value::I32(number.into())),
        _ => graph.text(&number.to_string()),
    }
}

pub fn text_for(number: u8) -> &'static str {
    ["", "a", "word", "word", "日本語"][usize::from(number % 5)]
}

pub fn build_tuple(number: u8, graph: &mut Graph) -> truecopy::Result<Value> {
    let text = graph.text(text_for(number))?;
    let tuple = graph.tuple([Value::I64(number.into()), text])?;
    graph.set_type_name(tuple, Type::Tuple2.name()).map(|()| tuple)
}

fn key(key: u8) -> truecopy::Result<Key> {
    let mut graph = Graph::new();
    let key = build_key(key, &mut graph)?;
    Key::new(graph.view(key)?)
}

fn find(state: &State<Scheduled>, place: Place) -> truecopy::Result<Option<Value>> {
    let found = match place {
        Place::List(_, index) => state
            .view(place.state_name())
            .and_then(|list| list.get(usize::from(index).checked_rem(list.len())?)),
        Place::Keyed(_, number) => state.get(place.state_name(), &key(number)?),
    };
    Ok(found.map(|view| view.value()))
}

fn put(state: &mut State<Scheduled>, place: Place, tuple: Value) -> truecopy::Result<()> {
    match place {
        Place::List(..) => {
            state.list(place.state_name()).and_then(|list| state.graph_mut().push(list, tuple))
        }
        Place::Keyed(_, number) => state.put(place.state_name(), &key(number)?, tuple),
    }
}

impl Store for State<Scheduled> {
    fn apply(&mut self, edit: &Edit) -> Outcome<()> {
        match *edit {
            Edit::Put(place, number) => {
                build_tuple(number, self.graph_mut()).and_then(|tuple| put(self, place, tuple))?
            }
            Edit::Share(from, to) => find(self, from)?.map_or(Ok(()), |tuple| put(self, to, tuple))?,
            Edit::Change(place, number) => {
                let Some(tuple) = find(self, place)? else { return Ok(()) };
                let text = self.graph().view(tuple)?.get(1).ok_or("the tuple has lost its text")?.value();
                self.graph_mut().set(tuple, 0, i64::from(number))?;
                self.graph_mut().set_text(text, text_for(number))?;
            }
            Edit::Link(holder, held) => {
                let (Some(holder), Some(held)) = (find(self, holder)?, find(self, held)?) else {
                    return Ok(());
                };
                self.graph_mut().set(holder, 0, held)?;
            }
            Edit::Remove(place @ Place::List(_, index)) => {
                let Some(list) = self.view(place.state_name()).filter(|list| !list.is_empty()) else {
                    return Ok(());
                };
                let (list, index) = (list.value(), usize::from(index) % list.len());
                self.graph_mut().remove(list, index)?;
            }
            Edit::Remove(place @ Place::Keyed(_, number)) => {
                self.remove(place.state_name(), &key(number)?).map(|_| ())?
            }
            Edit::Compact => self.graph_mut().compact(&mut [])?,
        }
        Ok(())
    }

    fn set(&mut self, name: &str, slot: Slot, datum: Datum<'_>) -> Outcome<()> {
        let value = match datum {
            Datum::Number(number) => Value::I64(number),
            Datum::Bytes(bytes) => self.graph_mut().bytes(bytes)?,
        };
        Ok(match slot {
            Slot::Index(index) => self.list(name).and_then(|list| self.graph_mut().set(list, index, value)),
            Slot::End => self.list(name).and_then(|list| self.graph_mut().push(list, value)),
            Slot::Key(key) => self.put(name, &Key::scalar(key)?, value),
        }?)
    }

    fn snapshot(&mut self) -> Outcome<Box<dyn Pending>> {
        Ok(Box::new(State::snapshot(self)?))
    }
}

impl Pending for Snapshot<Scheduled> {
    fn write(&mut self, out: &mut dyn Write) -> Outcome<()> {
        Ok(self.write_to(out)?)
    }
}
