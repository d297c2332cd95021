//! C5: an error path skips its cleanup, and the next call pays for it.

use truecopy::{Graph, Value};

use super::wrappers::{decoding, encoding, replacing};
use crate::targets::edit::{Edit, Editor};
use crate::tested::Tested;

defects! {
    "unflushed-bytes", C5, reuse: "bytes from a failed flush stay buffered, and go out with the next message"
        => unflushed_bytes();
    "poisoned-by-panic", C5, reuse: "an in-use flag is cleared on success and on error, but not by a panic"
        => poisoned_by_panic();
    "hint-left-behind", C5, reuse:
        "a failed read leaves its entry on a stack, and later reads use it as their wire"
        => hint_left_behind();
    "half-pushed-entry", C5, edit:
        "a map entry is added before its value is checked, so a refusal leaves it behind"
        => replacing(Editor(push_key_first));
}

fn unflushed_bytes() -> Box<dyn Tested> {
    let mut buffer = Vec::new();
    encoding(move |inner, value, wire, out| {
        inner.write_on(value, wire, &mut buffer)?;
        out.write_all(&buffer)?;
        buffer.clear();
        Ok(())
    })
}

fn poisoned_by_panic() -> Box<dyn Tested> {
    let mut is_in_use = false;
    encoding(move |inner, value, wire, out| {
        if std::mem::replace(&mut is_in_use, true) {
            return Err("the codec is in use".into());
        }
        let outcome = inner.write_on(value, wire, out);
        is_in_use = false;
        outcome
    })
}

/// Takes the outermost call's word for what is being read, as a stack of generic hints does.
fn hint_left_behind() -> Box<dyn Tested> {
    let mut hints = Vec::new();
    decoding(move |inner, wire, input| {
        hints.push(wire);
        let graph = inner.read_on(hints[0], input)?;
        hints.pop();
        Ok(graph)
    })
}

fn push_key_first(graph: &mut Graph, node: Value, edit: Edit<Value>) -> truecopy::Result<()> {
    let Edit::PushEntry(key, value) = edit else { return edit.apply(graph, node) };
    graph.push_entry(node, key, Value::Null)?;
    graph.set(node, graph.view(node)?.len() - 1, value)
}
