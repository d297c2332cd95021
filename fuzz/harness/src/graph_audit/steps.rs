//! The calls that a case makes on a subject, and what must be true of each.

use truecopy::Graph;

use super::case::{Action, cut_at};
use crate::checks::{self, survives};
use crate::plan::Plan;
use crate::streams::{Breakage, Flaky};
use crate::{Finding, Oracle, Subject};

/// A step that is known to work on a new instance, so that any failure is due to its setting.
pub(super) struct ProvenStep {
    pub action: Action,
    pub plan: Plan,
    pub graph: Graph,
    /// As a new instance wrote it.
    pub message: Vec<u8>,
}

impl ProvenStep {
    /// Gives the message, if the step wrote a whole one.
    pub fn perform(&self, oracle: Oracle, subject: &mut dyn Subject) -> Result<Option<Vec<u8>>, Finding> {
        let (value, message) = (self.graph.root(), &self.message[..]);
        match self.action {
            Action::RoundTrip(ref splits) => {
                let mut writer = Flaky::new(Vec::new()).split(splits);
                checks::writes(oracle, subject, value, &mut writer)?;
                if writer.inner != message && subject.abilities().canonical {
                    checks::same_bytes(oracle, "this time", value, message, &writer.inner)?;
                }
                checks::reads(oracle, subject, &mut Flaky::new(message).split(splits), value)?;
                return Ok(Some(writer.inner));
            }
            Action::Copy => drop(checks::check_copy(oracle, subject, &mut self.graph.clone(), true)?),
            Action::WriterFails(after) => {
                let mut writer =
                    Flaky::new(Vec::new()).breaking_after(cut_at(after, message.len()), Breakage::Fails);
                let outcome = survives(subject.write_to(value, &mut writer))?;
                if writer.has_failed() {
                    checks::fails("the writer failed", value, || outcome)?;
                }
            }
            // A reader may have had all that it needed before its input failed.
            Action::ReaderFails(after) => {
                let mut reader =
                    Flaky::new(message).breaking_after(cut_at(after, message.len()), Breakage::Fails);
                let outcome = survives(subject.read_from(&mut reader))?;
                if outcome
                    .as_ref()
                    .is_ok_and(|back| checks::alike(oracle, subject, value, back.root()).is_err())
                {
                    checks::fails("the reader failed", value, || outcome)?;
                }
            }
            // Part of a message may be a whole one, as 1 is part of 12. Only what it leaves behind matters.
            Action::Truncated(ref cuts) => {
                for &cut in cuts {
                    drop(survives(subject.read_from(&mut &message[..cut_at(cut, message.len())]))?);
                }
            }
        }
        Ok(None)
    }

    pub fn describe(&self) -> String {
        format!("{} {:.200}", self.action.describe(self.message.len()), self.graph)
    }
}
