//! What an audit of a graph codec found, and what it left out.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Check;
use super::judge::Failure;
use crate::printable::printable;
use crate::{Finding, FindingKind};

/// A finding with more examples than this shows one for each kind of value, unless `{:#}` asks for all.
const EXAMPLES_SHOWN: usize = 8;

/// The result of [`audit_subject`](super::audit_subject). `{}` prints a short list, and `{:#}` every example.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GraphReport {
    pub(super) seed: u64,
    pub(super) checks: Vec<Tested>,
    pub(super) findings: Vec<GraphFinding>,
    pub(super) not_tested: Vec<String>,
    pub(super) losses_not_seen: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Tested {
    pub check: Check,
    pub cases: usize,
    /// Why there were no cases.
    pub not_tested: Option<String>,
}

/// All the cases that failed one check in one way.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GraphFinding {
    pub(super) check: Check,
    pub(super) kind: FindingKind,
    pub(super) cases: usize,
    pub(super) examples: Vec<GraphExample>,
}

/// A shrunk case.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GraphExample {
    at: Option<String>,
    /// `at`, without the type name.
    #[serde(default)]
    at_kind: Option<String>,
    known: bool,
    steps: Vec<String>,
    finding: Finding,
}

impl GraphReport {
    /// In the order of the checks. Known losses are included.
    pub fn findings(&self) -> &[GraphFinding] {
        &self.findings
    }

    /// How many cases passed or failed `check`. Zero means that it was not tested.
    pub fn cases(&self, check: Check) -> usize {
        self.checks.iter().find(|tested| tested.check == check).map_or(0, |tested| tested.cases)
    }

    /// Whether some value was tested, and every finding is a known loss.
    pub fn is_clean(&self) -> bool {
        self.checks.iter().any(|tested| tested.cases > 0) && self.findings.iter().all(GraphFinding::is_known)
    }

    /// For a test. It prints the report, which says what was not tested and which known losses have gone.
    ///
    /// # Panics
    ///
    /// Unless the report [is clean](GraphReport::is_clean).
    #[track_caller]
    pub fn assert_no_new_losses(&self) {
        assert!(self.is_clean(), "the audit failed\n\n{self}");
        println!("{self}");
    }

    fn verdict_on(&self, tested: &Tested) -> String {
        let findings = || self.findings.iter().filter(|finding| finding.check == tested.check);
        match (&tested.not_tested, findings().map(|finding| finding.cases).sum::<usize>()) {
            (Some(reason), _) => format!("NOT TESTED: {reason}"),
            (None, 0) => format!("passed {} cases", tested.cases),
            (None, failed) if findings().all(GraphFinding::is_known) => {
                format!("known losses in {failed} of {} cases", tested.cases)
            }
            (None, failed) => format!("FAILED {failed} of {} cases", tested.cases),
        }
    }
}

impl GraphFinding {
    /// The check that failed.
    pub fn check(&self) -> Check {
        self.check
    }

    /// The way in which it failed.
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// One for each type of value that is to blame. New ones come first, and then the shortest.
    pub fn examples(&self) -> &[GraphExample] {
        &self.examples
    }

    /// Whether the subject declares every example as a known loss.
    pub fn is_known(&self) -> bool {
        self.examples.iter().all(|example| example.known)
    }
}

impl GraphExample {
    pub(super) fn new(failure: &Failure, known: bool) -> Self {
        let at = failure.fault.culprit.as_ref().map(|culprit| match &culprit.type_name {
            Some(name) => format!("{} {}", culprit.kind, printable(name)),
            None => culprit.kind.to_string(),
        });
        let at_kind = failure.fault.culprit.as_ref().map(|culprit| culprit.kind.to_string());
        Self { at, at_kind, known, steps: failure.steps.clone(), finding: failure.fault.finding.clone() }
    }

    /// The kind of the value that is to blame, and its type name if it has one. `None` if several calls are.
    pub fn at(&self) -> Option<&str> {
        self.at.as_deref()
    }

    /// What went in, what came back, and the codec's own message if it failed.
    pub fn finding(&self) -> &Finding {
        &self.finding
    }
}

impl fmt::Display for GraphReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for tested in &self.checks {
            writeln!(f, "{:14}{}", tested.check, self.verdict_on(tested))?;
        }
        for finding in &self.findings {
            writeln!(f)?;
            finding.fmt(f)?;
        }
        let lists = [
            ("Also not tested", &self.not_tested),
            ("Known losses that did not occur", &self.losses_not_seen),
        ];
        for (title, lines) in lists.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            writeln!(f, "\n{title}:")?;
            lines.iter().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        write!(f, "\nSeed {}.", self.seed)
    }
}

impl fmt::Display for GraphFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}. {}", self.check, self.kind, self.kind.about())?;
        let (shows_all, mut kinds) =
            (f.alternate() || self.examples.len() <= EXAMPLES_SHOWN, BTreeSet::new());
        let (shown, rest): (Vec<_>, Vec<_>) =
            self.examples.iter().partition(|example| shows_all || kinds.insert(&example.at_kind));
        shown.into_iter().try_for_each(|example| example.fmt(f))?;
        let others = Vec::from_iter(rest.into_iter().filter_map(GraphExample::at));
        if others.is_empty() { Ok(()) } else { writeln!(f, "  also at {}", others.join(", ")) }
    }
}

impl fmt::Display for GraphExample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.at.as_ref().map(|at| format!("at {at}: ")).unwrap_or_default();
        writeln!(f, "  {}{place}{}", if self.known { "(known) " } else { "" }, self.finding.message())?;
        self.steps.iter().try_for_each(|step| writeln!(f, "    {step}"))?;
        if self.steps.is_empty() && self.finding.message().starts_with("$: ") {
            // A difference at the root has shown both values already.
            return Ok(());
        }
        let went_in = self.finding.value().filter(|_| self.steps.is_empty());
        for (label, value) in [("went in", went_in), ("came back", self.finding.came_back())] {
            value.map_or(Ok(()), |value| writeln!(f, "    {label:11}{value}"))?;
        }
        let timeline = self.finding.timeline().map(ToString::to_string).unwrap_or_default();
        timeline.lines().try_for_each(|line| writeln!(f, "      {line}"))
    }
}
