//! C5: an error path skips its cleanup, and the next call pays for it.

use std::io::{Read, Write};

use truecopy::{Graph, Value, View};
use truecopy_harness::internals::Wire;
use truecopy_harness::{Outcome, Subject};

use super::Defect;
use super::wrappers::{Layer, replacing};
use crate::targets::edit::{Edit, Editor};

pub(super) const DEFECTS: &[Defect] = &[
    Defect::new(
        "unflushed-bytes",
        "C5",
        "reuse",
        "bytes from a failed flush stay buffered, and go out with the next message",
        || Buffered::default().over_reference(),
    ),
    Defect::new(
        "poisoned-by-panic",
        "C5",
        "reuse",
        "an in-use flag is cleared on success and on error, but not by a panic",
        || InUse::default().over_reference(),
    ),
    Defect::new(
        "hint-left-behind",
        "C5",
        "reuse",
        "a failed read leaves its entry on a stack, and later reads use it as their wire",
        || Hints::default().over_reference(),
    ),
    Defect::new(
        "half-pushed-entry",
        "C5",
        "edit",
        "a map entry is added before its value is checked, so a refusal leaves it behind",
        || replacing(Editor(push_key_first)),
    ),
];

#[derive(Clone, Default)]
struct Buffered(Vec<u8>);

impl Layer for Buffered {
    fn encode(
        &mut self,
        inner: &mut dyn Subject,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        inner.write_on(value, wire, &mut self.0)?;
        out.write_all(&self.0)?;
        self.0.clear();
        Ok(())
    }
}

#[derive(Clone, Default)]
struct InUse(bool);

impl Layer for InUse {
    fn encode(
        &mut self,
        inner: &mut dyn Subject,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        if std::mem::replace(&mut self.0, true) {
            return Err("the codec is in use".into());
        }
        let outcome = inner.write_on(value, wire, out);
        self.0 = false;
        outcome
    }
}

/// Takes the outermost call's word for what is being read, as a stack of generic hints does.
#[derive(Clone, Default)]
struct Hints(Vec<Wire>);

impl Layer for Hints {
    fn decode(&mut self, inner: &mut dyn Subject, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        self.0.push(wire);
        let graph = inner.read_on(self.0[0], input)?;
        self.0.pop();
        Ok(graph)
    }
}

fn push_key_first(graph: &mut Graph, node: Value, edit: Edit<Value>) -> truecopy::Result<()> {
    let Edit::PushEntry(key, value) = edit else { return edit.apply(graph, node) };
    graph.push_entry(node, key, Value::Null)?;
    graph.set(node, graph.view(node)?.len() - 1, value)
}
