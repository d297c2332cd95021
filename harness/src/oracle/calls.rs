//! Calls on a subject that have to succeed, or have to fail.

use std::fmt::Display;

use truecopy::{Graph, View};

use super::exact;
#[cfg(feature = "suite")]
pub use crate::subject::handlers::{register, subject};
use crate::{Finding, FindingKind, Oracle, Outcome, Subject, Wire};

/// `what` names the call, as in "encoding".
pub fn succeeds<T>(oracle: Oracle, what: &str, outcome: Outcome<T>) -> Result<T, Finding> {
    outcome.map_err(|failure| Finding::new(oracle, FindingKind::Refused, format!("{what} failed: {failure}")))
}

/// For input that no subject may accept; `flaw` says what was wrong with it.
pub fn refuses(oracle: Oracle, flaw: impl Display, outcome: Outcome<Graph>) -> Result<(), Finding> {
    let Ok(graph) = outcome else { return Ok(()) };
    Err(Finding::new(oracle, FindingKind::Accepted, format!("{flaw}, but reading succeeded"))
        .with_came_back(graph.root()))
}

pub fn describe_registry(registered: bool) -> String {
    let types = if registered {
        "Point, Delta (stateful handler), Tuple2 (handler that cannot copy)"
    } else {
        "none"
    };
    format!("registered types: {types}")
}

pub fn encode(
    oracle: Oracle,
    subject: &mut dyn Subject,
    value: View<'_>,
    wire: Wire,
) -> Result<Vec<u8>, Finding> {
    let mut message = Vec::new();
    succeeds(oracle, "encoding", subject.write_on(value, wire, &mut message))
        .map_err(|finding| finding.with_value(value))?;
    Ok(message)
}

/// Checks that `message` decodes to exactly `value`, and gives what was decoded.
pub fn decodes_to(
    oracle: Oracle,
    subject: &mut dyn Subject,
    (message, wire): (&[u8], Wire),
    value: View<'_>,
) -> Result<Graph, Finding> {
    let back = succeeds(oracle, "decoding", subject.read_on(wire, &mut &*message))
        .map_err(|finding| finding.with_value(value))?;
    exact::same(oracle, value, back.root()).map(|()| back)
}

pub fn round_trip(
    oracle: Oracle,
    subject: &mut dyn Subject,
    value: View<'_>,
    wire: Wire,
) -> Result<Graph, Finding> {
    let message = encode(oracle, subject, value, wire)?;
    decodes_to(oracle, subject, (&message, wire), value)
}

/// `how` says how the second came to be written, as in "by a used codec".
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
    let message = format!(
        "written {how}, {} bytes became {} that differ from offset {alike}",
        expected.len(),
        actual.len()
    );
    Err(Finding::new(oracle, FindingKind::BytesChanged, message).with_value(value))
}

/// Copies the root of `graph` within it, and checks that the copy is exact and shares nothing.
/// `None` if the subject cannot copy.
pub fn copy_root(
    (exact, independent): (Oracle, Oracle),
    subject: &mut dyn Subject,
    graph: &mut Graph,
) -> Result<Option<truecopy::Value>, Finding> {
    let root = graph.root().value();
    let Some(outcome) = subject.copy(graph, root) else { return Ok(None) };
    let in_graph = outcome.and_then(|copy| Ok(graph.view(copy)?));
    let copy = succeeds(exact, "copying", in_graph).map_err(|finding| finding.with_value(graph.root()))?;
    let pairs = exact::paired_nodes(exact, graph.root(), copy)?;
    match pairs.iter().find(|(original, _)| pairs.binary_search_by_key(original, |pair| pair.1).is_ok()) {
        None => Ok(Some(copy.value())),
        Some(&(aliased, _)) => {
            let node = graph.view(aliased.into()).unwrap_or(copy);
            Err(self::aliased(independent, node).with_value(graph.root()))
        }
    }
}

pub fn aliased(oracle: Oracle, node: View<'_>) -> Finding {
    let message = format!("the copy holds the original's own {} {node:.60}", node.kind());
    Finding::new(oracle, FindingKind::Aliased, message)
}
