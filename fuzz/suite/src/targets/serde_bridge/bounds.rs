//! Each limit is refused exactly where it says, and a failure to write names its place.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use truecopy::ErrorKind::{ExpandsTooFar, NestedTooDeep, TooManyBytes, TooManyValues};
use truecopy::{Error, Graph, Limits, Value, from_graph_with, to_graph, to_graph_with};
use truecopy_harness::Source;

use super::{refused_unless, succeeds};
use crate::oracle::Checked;

#[derive(Serialize, Deserialize, Debug)]
pub(crate) struct Case {
    size: u8,
    /// Each limit is this far from what the value needs.
    slack: i8,
}

#[derive(Serialize, Deserialize)]
struct Chain(Option<Box<Chain>>);

#[derive(Serialize)]
enum Place<'a> {
    Here(&'a RefCell<()>),
    Keyed { entries: BTreeMap<u8, Vec<Option<Place<'a>>>> },
}

/// What one value takes in a graph.
const VALUE_BYTES: usize = 12;
/// How much of a name does not count as expansion.
const FREE_NAME_BYTES: usize = 256;

impl Case {
    pub fn generate(source: &mut Source<'_>) -> Self {
        Self { size: source.below(48) as u8, slack: source.pick(&[0, -1, 1]) }
    }

    pub fn check(&self) -> Checked {
        let size = usize::from(self.size) + 1;
        let (near, fits) = (|needed: usize| needed.saturating_add_signed(self.slack.into()), self.slack >= 0);
        let limits = Limits::default();

        let chain = (1..size).fold(Chain(None), |next, _| Chain(Some(Box::new(next))));
        let (depth, graph) = (near(2 * size), succeeds("writing", to_graph(&chain))?);
        let shallow = limits.with_max_depth(depth);
        let too_deep =
            |error: &Error| matches!(*error.kind(), NestedTooDeep { levels, .. } if levels == depth);
        refused_unless(fits, "writing deeply", to_graph_with(&chain, shallow), too_deep)?;
        refused_unless(fits, "reading deeply", from_graph_with::<Chain>(&graph, shallow), too_deep)?;

        let mixed = (vec!["ab"; size], serde_bytes::Bytes::new(b"abc"), "a");
        let written = to_graph_with(&mixed, limits.with_max_values(near(size + 4)));
        refused_as!(fits, "writing values", written, TooManyValues { .. })?;
        let written = to_graph_with(&mixed, limits.with_max_bytes(near(2 * size + 4)));
        refused_as!(fits, "writing bytes", written, TooManyBytes { .. })?;

        let (graph, text_len) = (succeeds("building", repeated(size + 1, 100))?, 100);
        let beyond = (size + 1) * (VALUE_BYTES + text_len) - graph.footprint();
        let read = from_graph_with::<Vec<&str>>(&graph, limits.with_max_expansion(near(beyond)));
        refused_as!(fits, "expanding", read, ExpandsTooFar { .. })?;
        self.check_long_names()?;
        self.check_place()
    }

    /// A name is stored once, so it expands as a shared node does.
    fn check_long_names(&self) -> Checked {
        let (mut graph, name) = (Graph::new(), "a".repeat(FREE_NAME_BYTES + 1000));
        let records: truecopy::Result<Vec<_>> =
            (0..4).map(|_| graph.record("", [(&*name, Value::Null)])).collect();
        succeeds(
            "building",
            records.and_then(|records| graph.list(records)).and_then(|list| graph.set_root(list)),
        )?;
        let beyond = 4 * (2 * VALUE_BYTES + 1000) - graph.footprint();
        let limits = Limits::default().with_max_expansion(beyond.saturating_add_signed(self.slack.into()));
        let read = from_graph_with::<Vec<BTreeMap<&str, ()>>>(&graph, limits);
        refused_as!(self.slack >= 0, "expanding names", read, ExpandsTooFar { .. })
    }

    fn check_place(&self) -> Checked {
        let (busy, index) = (RefCell::new(()), self.size % 3);
        let _borrowed = busy.borrow_mut();
        let items = (0..=index).map(|item| (item == index).then_some(Place::Here(&busy))).collect();
        let entries = BTreeMap::from_iter([(0, vec![]), (self.size, items)]);
        let expected = format!("$[1].Keyed.entries[{}u8][{index}].Here: already mutably borrowed", self.size);
        let written = to_graph(&((), Place::Keyed { entries }));
        refused_unless(false, "writing a borrowed cell", written, |error| error.to_string() == expected)
    }
}

/// A list that holds one text many times.
fn repeated(times: usize, text_len: usize) -> truecopy::Result<Graph> {
    let mut graph = Graph::new();
    let text = graph.text(&"a".repeat(text_len))?;
    let list = graph.list(vec![text; times])?;
    graph.set_root(list).map(|()| graph)
}
