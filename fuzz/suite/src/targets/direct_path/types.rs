//! Derived types, whose structs the direct reader may read by position, in versions that it must read by name.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use truecopy::sharing::Shared;
use truecopy::{Codec, Result, from_graph, from_record, from_record_borrowed, to_graph, to_record};

use super::agree;
use crate::oracle::Checked;
use crate::targets::serde_bridge::Document;

#[derive(Debug, Serialize, Deserialize)]
struct Order<'a> {
    id: u16,
    weight: u16,
    name: &'a str,
    #[serde(with = "serde_bytes")]
    token: &'a [u8],
    state: State,
}

#[derive(Debug, Serialize, Deserialize)]
enum State {
    Open,
    Moved { x: i8, y: i8 },
    Held(Shared<Rc<str>>),
}

/// The same fields, in another order and wider, with one gone and one new.
#[derive(Debug, Serialize, Deserialize)]
struct Later {
    weight: f64,
    #[serde(alias = "id")]
    key: i64,
    name: String,
    state: LaterState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<char>,
}

#[derive(Debug, Serialize, Deserialize)]
enum LaterState {
    Moved {
        y: i8,
        x: i8,
    },
    #[serde(alias = "Closed")]
    Open,
    Held(String),
}

#[derive(Debug, Deserialize)]
#[allow(dead_code, reason = "it is compared by its `Debug`")]
struct Loose<'a> {
    name: &'a str,
    #[serde(flatten)]
    rest: BTreeMap<String, serde::de::IgnoredAny>,
}

pub(super) fn record(version: u8, seed: u8) -> Result<Vec<u8>> {
    let (name, [x, y]) = (super::recital::name(seed), [seed as i8, -1]);
    let order = |number: u8| {
        let state = match number % 4 {
            0 => State::Open,
            3 if version % 4 == 2 => State::Held(Shared(name.into())),
            _ => State::Moved { x, y },
        };
        Order { id: number.into(), weight: 300, name, token: name.as_bytes(), state }
    };
    let later = |number: u8| {
        let state = if number.is_multiple_of(2) { LaterState::Open } else { LaterState::Moved { y, x } };
        Later { weight: number.into(), key: x.into(), name: name.into(), state, note: name.chars().next() }
    };
    let numbers = (0..seed % 4).map(|step| seed.wrapping_add(step));
    if version.is_multiple_of(2) {
        to_record(&Vec::from_iter(numbers.map(order)))
    } else {
        to_record(&Vec::from_iter(numbers.map(later)))
    }
}

pub(super) fn read_as_each(record: &[u8]) -> Checked {
    let decoded = Codec::new().decode(record);
    // An error cannot be cloned.
    let graph = || {
        decoded.as_ref().or_else(|_| Codec::new().decode(record).map(|_| unreachable!("it failed before")))
    };
    fn shown(value: impl Debug) -> String {
        format!("{value:?}")
    }
    agree(
        "reading an order",
        from_record_borrowed::<Vec<Order<'_>>>(record),
        graph().and_then(from_graph),
        shown,
    )?;
    agree("reading a later order", from_record::<Vec<Later>>(record), graph().and_then(from_graph), shown)?;
    agree(
        "reading a flattened order",
        from_record_borrowed::<Vec<Loose<'_>>>(record),
        graph().and_then(from_graph),
        shown,
    )?;
    agree(
        "reading JSON's value",
        from_record::<serde_json::Value>(record),
        graph().and_then(from_graph),
        shown,
    )?;
    let written = |document: Document| to_graph(&document).map_or_else(shown, |graph| graph.to_string());
    agree("reading a document", from_record(record), graph().and_then(from_graph), written)
}
