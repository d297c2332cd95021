//! Losses that a codec's author knows of.

use std::fmt;

use truecopy::Kind;

use super::Check;
use crate::{Finding, FindingKind};

/// A kind of finding that is expected, and so does not fail a test. See [`Subject::known_losses`](crate::Subject::known_losses).
///
/// ```
/// use truecopy::Kind;
/// use truecopy_harness::{Check, FindingKind, GraphLoss};
///
/// let refuses_cycles = GraphLoss::new(Check::Cycles, FindingKind::Refused);
/// let widens_floats = GraphLoss::new(Check::Values, FindingKind::TypeChanged).at(Kind::F32);
/// assert_eq!(widens_floats.to_string(), "values: type-changed at f32");
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GraphLoss {
    check: Check,
    kind: FindingKind,
    at: Option<Kind>,
}

impl GraphLoss {
    /// Every finding of this kind under this check. A report heads each finding with the same two words.
    pub const fn new(check: Check, kind: FindingKind) -> Self {
        Self { check, kind, at: None }
    }

    /// Only where a value of this kind is to blame.
    #[must_use]
    pub const fn at(self, kind: Kind) -> Self {
        Self { at: Some(kind), ..self }
    }

    /// The check, if the subject is known to die in it.
    pub(super) fn deadly_check(&self) -> Option<Check> {
        self.kind.is_death().then_some(self.check)
    }

    pub(super) fn covers(&self, finding: &Finding) -> bool {
        let blamed = finding.filing().at.as_deref().map(super::report::kind_in);
        (self.check.name(), self.kind) == (&finding.filing().check, finding.kind())
            && self.at.is_none_or(|kind| blamed == Some(&kind.to_string()))
    }
}

impl fmt::Display for GraphLoss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.check, self.kind)?;
        self.at.map_or(Ok(()), |kind| write!(f, " at {kind}"))
    }
}
