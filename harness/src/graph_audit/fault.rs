//! A finding, with the part of the value that is to blame.

use truecopy::{Kind, View};

use crate::{Finding, panics};

pub(super) struct Fault {
    pub finding: Finding,
    /// `None` if the finding points to no part, as when a call fails.
    pub culprit: Option<Culprit>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Culprit {
    pub kind: Kind,
    pub type_name: Option<String>,
}

impl Culprit {
    pub fn of(view: View<'_>) -> Self {
        Self { kind: view.kind(), type_name: view.type_name().map(str::to_owned) }
    }
}

impl From<Finding> for Fault {
    fn from(finding: Finding) -> Self {
        Self { finding, culprit: None }
    }
}

/// Runs `work` on `value`, and turns a panic into a fault.
pub(super) fn guarded<T>(value: View<'_>, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    panics::catch(work).map_err(|finding| finding.with_value(value))?
}
