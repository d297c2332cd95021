//! Rust values with many pointers, items or levels.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use truecopy::ErrorKind::{NestedTooDeep, TooManyValues};
use truecopy::sharing::{Shared, WeakRef};
use truecopy::{Limits, from_graph_with, to_graph_with};
use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::{FindingKind, Shape, Source, Verdict};

use super::{holds, succeeds};
use crate::oracle::Checked;
use crate::tested::Maker;

/// The bridge is generic, so no planted defect stands in for it here.
pub(crate) fn large(_: Maker) -> impl Scalable {
    Large
}

struct Large;

/// What the value has many of.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Many {
    Pointers,
    Holders,
    Items,
    Bytes,
    Levels,
}

const ALL: [Many; 5] = [Many::Pointers, Many::Holders, Many::Items, Many::Bytes, Many::Levels];

#[derive(Serialize, Deserialize)]
struct Node {
    number: usize,
    previous: WeakRef<Rc<Node>>,
}

#[derive(Serialize, Deserialize, PartialEq)]
enum Item {
    Text(String),
    Fields { number: usize },
}

/// Two levels a link.
#[derive(Serialize, Deserialize)]
struct Chain {
    next: Option<Box<Chain>>,
}

impl Drop for Chain {
    /// The drop that Rust would derive recurses.
    fn drop(&mut self) {
        let mut next = self.next.take();
        while let Some(mut link) = next {
            next = link.next.take();
        }
    }
}

fn round_trip<T: Serialize + DeserializeOwned>(value: &T, limits: Limits) -> Checked<T> {
    let graph = succeeds("writing", to_graph_with(value, limits))?;
    succeeds("reading", from_graph_with(&graph, limits))
}

fn comes_back<T: Serialize + DeserializeOwned + PartialEq>(value: T) -> Checked {
    holds(round_trip(&value, Limits::default())? == value, FindingKind::ValueChanged, "the value changed")
}

/// Each node is held twice, and watches the one before it.
fn pointers(count: usize) -> Checked {
    let mut nodes: Vec<Shared<Rc<Node>>> = Vec::new();
    for number in 0..count {
        let previous = nodes.last().map(|last| WeakRef::to(&last.0)).unwrap_or_default();
        nodes.push(Shared(Rc::new(Node { number, previous })));
    }
    let (first, again) = round_trip(&(nodes.clone(), nodes), Limits::default())?;
    holds(first.len() == count && again.len() == count, FindingKind::ValueChanged, "a length changed")?;
    let is_sound = |number: usize| {
        let previous = first[number].previous.upgrade().as_ref().map(Rc::as_ptr);
        first[number].number == number
            && Rc::ptr_eq(&first[number], &again[number])
            && previous == number.checked_sub(1).map(|before| Rc::as_ptr(&first[before]))
    };
    let changed = (0..count).find(|&number| !is_sound(number));
    holds(
        changed.is_none(),
        FindingKind::SharingChanged,
        format_args!("the pointers of node {changed:?} changed"),
    )
}

fn holders(count: usize) -> Checked {
    let pointers = vec![Shared(Rc::new(7_u8)); count];
    let too_few = Limits::default().with_max_values(count);
    refused_as!(false, "writing too many values", to_graph_with(&pointers, too_few), TooManyValues { .. })?;
    let back = round_trip(&pointers, Limits::default())?;
    let is_one = back.len() == count && Rc::strong_count(&back[0]) == count;
    holds(is_one, FindingKind::SharingChanged, "an allocation was split")
}

fn levels(count: usize) -> Checked {
    let links = count / 2;
    let chain = (0..links).fold(Chain { next: None }, |next, _| Chain { next: Some(next.into()) });
    let within = |levels| Limits::default().with_max_depth(levels);
    let back = round_trip(&chain, within(count + 2))?;
    let read = std::iter::successors(back.next.as_deref(), |link| link.next.as_deref()).count();
    holds(read == links, FindingKind::ValueChanged, format_args!("{links} links became {read}"))?;
    refused_as!(
        false,
        "writing too many levels",
        to_graph_with(&chain, within(count - 1)),
        NestedTooDeep { .. }
    )
}

impl Scalable for Large {
    type Pattern = Many;

    fn series(&self) -> Vec<(Many, Rungs)> {
        ALL.map(|many| (many, Rungs::Few)).into()
    }

    fn generate(&self, source: &mut Source<'_>) -> Many {
        source.pick(&ALL)
    }

    fn check(&self, many: &Many, count: usize) -> Verdict {
        let item = |number: usize| {
            (
                number,
                if number.is_multiple_of(2) {
                    Item::Text(number.to_string())
                } else {
                    Item::Fields { number }
                },
            )
        };
        let (label, checked) = match many {
            Many::Pointers => ("pointers", pointers(count)),
            Many::Holders => ("holders of a node", holders(count)),
            Many::Items => ("items", comes_back(BTreeMap::from_iter((0..count).map(item)))),
            Many::Bytes => (
                "units in a text or array",
                comes_back(("x".repeat(count), ByteBuf::from(vec![7; count]), item(0))),
            ),
            Many::Levels => ("levels", levels(count)),
        };
        let values = if matches!(many, Many::Bytes) { 1 } else { count };
        checked.map(|()| Shape { label, values, ..Shape::default() })
    }

    fn describe(&self, many: &Many, count: usize) -> Vec<String> {
        vec![format!("a Rust value with {count} {many:?}")]
    }
}
