//! The calls that a trial makes on a subject, and what must be true of each.

use truecopy::{Graph, View};

use super::fault::{Culprit, Fault};
use super::likeness::{alike, nodes_of};
use super::trial::{Action, cut_at};
use crate::oracle::calls;
use crate::plan::Plan;
use crate::streams::{Breakage, Reader, Splits, Valve, Writer};
use crate::{Abilities, Finding, FindingKind, Oracle, Outcome, Subject};

/// A step that is known to work on a new instance, so that any failure is due to its setting.
pub(super) struct Rehearsed {
    pub action: Action,
    pub plan: Plan,
    pub graph: Graph,
    /// As a new instance wrote it.
    pub message: Vec<u8>,
}

/// A subject, and the property that a wrong result would break.
pub(super) struct Caller<'a> {
    pub subject: &'a mut dyn Subject,
    pub abilities: &'a Abilities,
    pub oracle: Oracle,
}

impl Caller<'_> {
    fn succeeded<T>(&self, what: &str, outcome: Outcome<T>) -> Result<T, Finding> {
        calls::succeeds(self.oracle, what, survived(outcome).map_err(|death| death.during(what))?)
    }

    pub fn write(&mut self, value: View<'_>, splits: &Splits) -> Result<Vec<u8>, Fault> {
        let mut writer = Writer::new(Valve::split(splits));
        let outcome = self.subject.write_to(value, &mut writer);
        self.succeeded("encoding", outcome).map_err(|finding| finding.with_value(value))?;
        Ok(writer.written)
    }

    /// Checks that `message` reads as `value`, and gives what was read.
    pub fn read(&mut self, message: &[u8], splits: &Splits, value: View<'_>) -> Result<Graph, Fault> {
        let outcome = self.subject.read_from(&mut Reader::new(message, Valve::split(splits)));
        let back = self.succeeded("decoding", outcome).map_err(|finding| finding.with_value(value))?;
        alike(self.abilities, self.oracle, value, back.root()).map(|()| back)
    }

    /// False if the subject cannot copy.
    pub fn copy(&mut self, source: &Graph) -> Result<bool, Fault> {
        let mut graph = source.clone();
        let root = graph.root().value();
        let Some(outcome) = self.subject.copy(&mut graph, root) else { return Ok(false) };
        let copy = self
            .succeeded("copying", outcome.and_then(|copy| Ok(graph.view(copy)?)))
            .map_err(|finding| finding.with_value(source.root()))?;
        let originals = nodes_of(graph.root());
        let is_aliased = |node: &View<'_>| {
            node.node_id().is_some_and(|id| originals.contains_key(&id))
                && self.abilities.shared.contains(&node.kind())
        };
        // The holder is to blame: it was copied, and what it holds was not.
        let mut holders = nodes_of(copy).into_values().filter(|holder| !is_aliased(holder));
        let held = holders.find_map(|holder| Some((holder, holder.children().find(is_aliased)?)));
        if let Some((culprit, node)) = is_aliased(&copy).then_some((copy, copy)).or(held) {
            let oracle = if self.oracle == Oracle::TrueCopy { Oracle::Independent } else { self.oracle };
            let finding = calls::aliased(oracle, node).with_value(source.root());
            return Err(Fault { finding, culprit: Some(Culprit::of(culprit)) });
        }
        alike(self.abilities, self.oracle, source.root(), copy).map(|()| true)
    }

    /// Gives the message, if the step wrote a whole one.
    pub fn perform(&mut self, step: &Rehearsed) -> Result<Option<Vec<u8>>, Fault> {
        let (value, message) = (step.graph.root(), &step.message[..]);
        let failing = |after| Valve::default().breaking_after(cut_at(after, message.len()), Breakage::Fails);
        match step.action {
            Action::RoundTrip(ref splits) => {
                let written = self.write(value, splits)?;
                if self.abilities.canonical {
                    calls::same_bytes(self.oracle, "this time", value, message, &written)?;
                }
                self.read(message, splits, value)?;
                return Ok(Some(written));
            }
            Action::Copy => drop(self.copy(&step.graph)?),
            Action::WriterFails(after) => {
                let mut writer = Writer::new(failing(after));
                if survived(self.subject.write_to(value, &mut writer))?.is_ok() && writer.has_broken() {
                    return Err(swallowed("the writer failed", value));
                }
            }
            // A reader may have had all that it needed before its input failed.
            Action::ReaderFails(after) => {
                match survived(self.subject.read_from(&mut Reader::new(message, failing(after))))? {
                    Ok(back) if alike(self.abilities, self.oracle, value, back.root()).is_err() => {
                        return Err(swallowed("the reader failed", value));
                    }
                    _ => {}
                }
            }
            // Part of a message may be a whole one, as 1 is part of 12. Only what it leaves behind matters.
            Action::Truncated(ref cuts) => {
                for &cut in cuts {
                    drop(survived(self.subject.read_from(&mut &message[..cut_at(cut, message.len())]))?);
                }
            }
        }
        Ok(None)
    }
}

/// A subject in another process gives its crashes and hangs as findings. No call may end in one.
fn survived<T>(outcome: Outcome<T>) -> Result<Outcome<T>, Finding> {
    match outcome.map_err(|failure| failure.downcast::<Finding>()) {
        Ok(result) => Ok(Ok(result)),
        Err(Ok(death)) => Err(*death),
        Err(Err(failure)) => Ok(Err(failure)),
    }
}

fn swallowed(fault: &str, value: View<'_>) -> Fault {
    let message = format!("{fault}, but the call succeeded");
    Finding::new(Oracle::FaultSurfaces, FindingKind::Accepted, message).with_value(value).into()
}

impl Rehearsed {
    pub fn describe(&self) -> String {
        format!("{} {:.200}", self.action.describe(self.message.len()), self.graph)
    }
}
