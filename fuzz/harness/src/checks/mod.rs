//! What must be true of a call on any [`Subject`]. Each check takes the [`Oracle`] to report under.

mod exact;
mod likeness;

use std::fmt::Display;
use std::io::{Read, Write};

use truecopy::{Graph, NodeId, Value, View};

pub(crate) use exact::paired_nodes;
pub use exact::same;

pub(crate) use likeness::{alike, nodes_of, type_of};

use crate::{Failure, Finding, FindingKind, Oracle, Outcome, Subject, panics};

/// The call that `what` names, as in "encoding", gave no error.
pub fn succeeds<T>(oracle: Oracle, what: &str, outcome: Result<T, impl Into<Failure>>) -> Result<T, Finding> {
    survives(outcome.map_err(Into::into))
        .map_err(|death| death.during(what))?
        .map_err(|failure| Finding::new(oracle, FindingKind::Refused, format!("{what} failed: {failure}")))
}

/// A subject in another process gives its crashes and hangs as findings. No call may end in one.
pub(crate) fn survives<T>(outcome: Outcome<T>) -> Result<Outcome<T>, Finding> {
    match outcome {
        Ok(result) => Ok(Ok(result)),
        Err(failure) => {
            failure.downcast::<Finding>().map_or_else(|other| Ok(Err(other)), |death| Err(*death))
        }
    }
}

/// Input that no subject may accept was refused. `flaw` says what was wrong with it.
pub fn refuses(oracle: Oracle, flaw: impl Display, outcome: Outcome<Graph>) -> Result<(), Finding> {
    let Ok(graph) = survives(outcome)? else { return Ok(()) };
    let message = format!("{flaw}, but reading succeeded");
    Err(Finding::new(oracle, FindingKind::Accepted, message).with_came_back(graph.root()))
}

/// `call` meets `fault`, and so fails or passes on the panic that was [injected](panics::inject).
pub fn fails<T>(fault: &str, value: View<'_>, call: impl FnOnce() -> Outcome<T>) -> Result<(), Finding> {
    let Some(Ok(_)) = panics::catch_injected(call).map(survives).transpose()? else { return Ok(()) };
    let message = format!("{fault}, but the call succeeded");
    Err(Finding::new(Oracle::FaultSurfaces, FindingKind::Accepted, message).with_value(value))
}

/// `value` can be written to `out`.
pub fn writes(
    oracle: Oracle,
    subject: &mut dyn Subject,
    value: View<'_>,
    out: &mut dyn Write,
) -> Result<(), Finding> {
    succeeds(oracle, "encoding", subject.write_to(value, out)).map_err(|finding| finding.with_value(value))
}

/// As [`writes`], and gives the message.
pub fn encode(oracle: Oracle, subject: &mut dyn Subject, value: View<'_>) -> Result<Vec<u8>, Finding> {
    let mut message = Vec::new();
    writes(oracle, subject, value, &mut message).map(|()| message)
}

/// `input` reads as `value`, in all that the subject claims to keep. Gives what was read.
pub fn reads(
    oracle: Oracle,
    subject: &mut dyn Subject,
    input: &mut dyn Read,
    value: View<'_>,
) -> Result<Graph, Finding> {
    let back = succeeds(oracle, "decoding", subject.read_from(input))
        .map_err(|finding| finding.with_value(value))?;
    alike(oracle, subject, value, back.root()).map(|()| back)
}

/// [`encode`], and then [`reads`].
pub fn round_trip(oracle: Oracle, subject: &mut dyn Subject, value: View<'_>) -> Result<Graph, Finding> {
    let message = encode(oracle, subject, value)?;
    reads(oracle, subject, &mut &message[..], value)
}

/// Two messages for `value` are equal. `how` says how the second came to be written, as in "by a used codec".
pub fn same_bytes(
    oracle: Oracle,
    how: &str,
    value: View<'_>,
    expected: &[u8],
    actual: &[u8],
) -> Result<(), Finding> {
    if expected == actual {
        return Ok(());
    }
    let alike = expected.iter().zip(actual).take_while(|(ours, theirs)| ours == theirs).count();
    let (ours, theirs) = (expected.len(), actual.len());
    let message = format!("written {how}, {ours} bytes became {theirs} that differ from offset {alike}");
    Err(Finding::new(oracle, FindingKind::BytesChanged, message).with_value(value))
}

/// A copy of the root of `graph`, within it, is alike and holds no node of its source. `None` if the subject cannot
/// copy. Under [`Oracle::TrueCopy`], a node that is held by both is reported under [`Oracle::Independent`].
pub fn copies(
    oracle: Oracle,
    subject: &mut dyn Subject,
    graph: &mut Graph,
) -> Result<Option<Value>, Finding> {
    check_copy(oracle, subject, graph, false)
}

/// A copy that holds a node of its source may differ from it as well. An audit `blames_aliases` for both.
pub(crate) fn check_copy(
    oracle: Oracle,
    subject: &mut dyn Subject,
    graph: &mut Graph,
    blames_aliases: bool,
) -> Result<Option<Value>, Finding> {
    let root = graph.root().value();
    let Some(outcome) = subject.copy(graph, root) else { return Ok(None) };
    let (source, in_graph) = (graph.root(), outcome.and_then(|copy| Ok(graph.view(copy)?)));
    let copy = succeeds(oracle, "copying", in_graph).map_err(|finding| finding.with_value(source))?;
    let is_apart = |pairs: Vec<(NodeId, NodeId)>| {
        // They are sorted by the copy's nodes, which usually all come after the source's.
        let is_copied = |ours| ours >= pairs[0].1 && pairs.binary_search_by_key(&ours, |pair| pair.1).is_ok();
        !pairs.iter().any(|pair| is_copied(pair.0))
    };
    if paired_nodes(source, copy).is_some_and(is_apart) {
        return Ok(Some(copy.value()));
    }
    let (originals, shared) = (nodes_of(source), subject.abilities().shared);
    let is_original = |node: &View<'_>| {
        node.node_id().is_some_and(|id| originals.contains_key(&id)) && shared.contains(&node.kind())
    };
    // The holder is to blame: it was copied, and what it holds was not.
    let mut holders = nodes_of(copy).into_values().filter(|holder| !is_original(holder));
    let held = holders.find_map(|holder| Some((holder, holder.children().find(is_original)?)));
    let Some((holder, node)) = is_original(&copy).then_some((copy, copy)).or(held) else {
        return alike(oracle, subject, source, copy).map(|()| Some(copy.value()));
    };
    if !blames_aliases {
        alike(oracle, subject, source, copy)?;
    }
    let oracle = if oracle == Oracle::TrueCopy { Oracle::Independent } else { oracle };
    let message = format!("the copy holds the original's own {} {node:.60}", node.kind());
    let finding = Finding::new(oracle, FindingKind::Aliased, message).with_value(source);
    Err(finding.filed(|filing| filing.at = Some(type_of(holder))))
}
