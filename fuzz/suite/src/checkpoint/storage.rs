//! What outlives a failure: operator state and in-flight buffers, both as the subject's snapshots.

use std::collections::BTreeMap;

use truecopy::{Graph, Value, View};
use truecopy_harness::Outcome;

use super::protocol::{InFlight, Saved};
use crate::tested::Tested;
use crate::tested::store::{Datum, Pending, Slot, Store};

const CELLS: &str = "cells";
const KEYED: &str = "keyed";
const INPUT: &str = "input";
const OUTPUT: &str = "output";

/// One task's part of a checkpoint. A task with nothing to save writes no snapshot.
#[derive(Default)]
pub(super) struct Files {
    pub operator: Option<Vec<u8>>,
    pub in_flight: Option<Vec<u8>>,
}

/// The state of an operator, as plain numbers.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Contents {
    pub cells: Vec<i64>,
    pub keyed: BTreeMap<i64, i64>,
}

/// Operator state. Every change goes straight to the subject's store, which alone is snapshotted.
#[derive(Default)]
pub(super) struct Memory {
    contents: Contents,
    store: Option<Box<dyn Store>>,
}

impl Memory {
    pub fn holding(subject: &dyn Tested, contents: Contents) -> Outcome<Self> {
        let mut memory = Self { contents: Contents::default(), store: Some(subject.open_state()) };
        contents.cells.into_iter().try_for_each(|number| memory.push(number))?;
        contents.keyed.into_iter().try_for_each(|(key, number)| memory.put(key, number))?;
        Ok(memory)
    }

    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    pub fn set(&mut self, cell: usize, number: i64) -> Outcome<()> {
        self.contents.cells[cell] = number;
        self.write(CELLS, Slot::Index(cell), number)
    }

    pub fn push(&mut self, number: i64) -> Outcome<()> {
        self.contents.cells.push(number);
        self.write(CELLS, Slot::End, number)
    }

    pub fn put(&mut self, key: i64, number: i64) -> Outcome<()> {
        self.contents.keyed.insert(key, number);
        self.write(KEYED, Slot::Key(key), number)
    }

    fn write(&mut self, name: &str, slot: Slot, number: i64) -> Outcome<()> {
        self.store.as_mut().ok_or("the operator has no state")?.set(name, slot, Datum::Number(number))
    }

    pub fn snapshot(&mut self) -> Outcome<Option<Box<dyn Pending>>> {
        self.store.as_mut().map(|store| store.snapshot()).transpose()
    }
}

pub(super) fn write(mut snapshot: Box<dyn Pending>) -> Outcome<Vec<u8>> {
    let mut file = Vec::with_capacity(128);
    snapshot.write(&mut file).map(|()| file)
}

fn named<'g>(state: &'g Graph, name: &str) -> impl Iterator<Item = View<'g>> {
    let found = state.root().entries().find(|(key, _)| key.as_str() == Some(name));
    found.into_iter().flat_map(|(_, container)| container.children())
}

fn number(view: View<'_>) -> Outcome<i64> {
    match view.value() {
        Value::I64(number) => Ok(number),
        _ => Err(format!("{view:.40} is not an i64").into()),
    }
}

pub(super) fn read_operator(subject: &mut dyn Tested, mut file: &[u8]) -> Outcome<Contents> {
    let state = subject.restore_state(&mut file)?;
    let numbers = |name| named(&state, name).map(number).collect::<Outcome<Vec<_>>>();
    let keyed = numbers(KEYED)?.chunks_exact(2).map(|entry| (entry[0], entry[1])).collect();
    Ok(Contents { cells: numbers(CELLS)?, keyed })
}

/// Each of the two lists holds a channel's number and a buffer, in turn.
pub(super) fn write_in_flight(
    subject: &dyn Tested,
    inputs: &[(usize, Saved)],
    outputs: &[(usize, Saved)],
) -> Outcome<Option<Vec<u8>>> {
    if inputs.is_empty() && outputs.is_empty() {
        return Ok(None);
    }
    let mut store = subject.open_state();
    for (name, channels) in [(INPUT, inputs), (OUTPUT, outputs)] {
        for (channel, saved) in channels {
            for buffer in saved {
                store.set(name, Slot::End, Datum::Number(*channel as i64))?;
                store.set(name, Slot::End, Datum::Bytes(buffer))?;
            }
        }
    }
    write(store.snapshot()?).map(Some)
}

pub(super) fn read_in_flight(
    subject: &mut dyn Tested,
    mut file: &[u8],
    into: &mut [InFlight],
) -> Outcome<()> {
    let state = subject.restore_state(&mut file)?;
    for name in [INPUT, OUTPUT] {
        let mut items = named(&state, name);
        while let Some(channel) = items.next() {
            let channel = into.get_mut(usize::try_from(number(channel)?)?).ok_or("no such channel")?;
            let buffer = items.next().and_then(View::as_bytes).ok_or("a buffer is not bytes")?;
            if name == INPUT { &mut channel.input } else { &mut channel.output }.push(buffer.to_vec());
        }
    }
    Ok(())
}
