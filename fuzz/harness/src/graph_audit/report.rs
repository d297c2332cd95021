//! What an audit of a graph codec found, and what it left out.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::judge::NOT_HELD;
use super::{Check, GraphCase, GraphChecks};
use crate::pipeline::{Archive, Found, Group, SavedAt};
use crate::text::{self, Facts};
use crate::{Filing, Finding, FindingKind};

/// A finding with more examples than this shows one for each kind of value, unless `{:#}` asks for all.
const EXAMPLES_SHOWN: usize = 8;

/// The result of [`audit_subject`](super::audit_subject). `{}` prints a short list, and `{:#}` every example.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GraphReport {
    seed: u64,
    checks: Vec<Tested>,
    findings: Vec<GraphFinding>,
    not_tested: Vec<String>,
    losses_not_seen: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    not_saved: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Tested {
    check: Check,
    cases: usize,
    /// Why there were no cases.
    not_tested: Option<String>,
}

/// All the cases that failed one check in one way.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GraphFinding {
    check: Check,
    kind: FindingKind,
    cases: usize,
    examples: Vec<GraphExample>,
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
    #[serde(default)]
    path: SavedAt,
}

/// The kind in a culprit's [name](crate::checks::type_of).
pub(super) fn kind_in(at: &str) -> &str {
    at.split(' ').next().unwrap_or(at)
}

impl GraphReport {
    pub(super) fn new(
        checks: &GraphChecks<'_>,
        seed: u64,
        found: Found<GraphCase>,
        mut archive: Archive,
    ) -> Self {
        let heading = |group: &Group<_>| (Check::of(&group.finding), group.finding.kind());
        let mut groups = Vec::from_iter(&found.groups);
        groups.sort_by_key(|group| (heading(group), group.finding.filing().known, group.size));
        let findings =
            Vec::from_iter(groups.chunk_by(|one, other| heading(one) == heading(other)).map(|alike| {
                let ((check, kind), mut blamed) = (heading(alike[0]), BTreeSet::new());
                let distinct = alike.iter().filter(|group| blamed.insert(&group.finding.filing().at));
                let examples = distinct
                    .map(|group| {
                        GraphExample::new(&group.finding, archive.save(group, &format!("{check}-{kind}")))
                    })
                    .collect();
                GraphFinding { check, kind, cases: found.failures_like(&alike[0].finding), examples }
            }));
        let deadly = BTreeSet::from_iter(
            groups.iter().filter(|group| group.finding.is_fatal()).map(|group| heading(group).0),
        );
        let tested = |&check: &Check| {
            let failed =
                findings.iter().filter(|finding| finding.check == check).map(|finding| finding.cases);
            let cases = found.census.counted(check.name()) + failed.sum::<usize>();
            let death = deadly.first().map(|_| "the subject dies in a check that this one builds on");
            let why_not = checks.left_out(check, &found).or(death).unwrap_or("no case got that far");
            Tested { check, cases, not_tested: (cases == 0).then(|| why_not.to_owned()) }
        };
        let (not_held, can_duplicate) =
            (found.census.counted(NOT_HELD), (checks.make)().duplicate().is_some());
        let mut not_tested = checks.values.not_tested();
        not_tested.extend((!can_duplicate).then(|| "duplicates: every thread had a new instance".to_owned()));
        not_tested.extend((not_held > 0).then(|| format!("{not_held} cases that the subject does not hold")));
        not_tested.extend(
            deadly
                .iter()
                .filter(|_| found.left_out > 0 || crate::supervisor::is_supervised())
                .map(|check| format!("{check} in any check, after the case that the subject died in")),
        );
        not_tested.extend(checks.is_stuck.get().then(|| "the cases after its threads were stuck".to_owned()));
        let absent =
            checks.known.iter().filter(|loss| !groups.iter().any(|group| loss.covers(&group.finding)));
        let (losses_not_seen, checks) =
            (absent.map(ToString::to_string).collect(), Check::ALL.iter().map(tested).collect());
        Self { seed, checks, findings, not_tested, losses_not_seen, not_saved: archive.failure }
    }

    /// How each check went, in a few words, and whether it passed or has only known losses.
    pub fn verdicts(&self) -> impl Iterator<Item = (Check, String, bool)> {
        self.checks.iter().map(|tested| {
            let findings = || self.findings.iter().filter(|finding| finding.check == tested.check);
            let (cases, is_known) = (tested.cases, findings().all(GraphFinding::is_known));
            let verdict = match (
                &tested.not_tested,
                findings().map(|finding| finding.cases).fold(0, usize::saturating_add),
            ) {
                (Some(reason), _) => format!("NOT TESTED: {reason}"),
                (None, 0) => format!("passed {cases} cases"),
                (None, failed) if is_known => format!("known losses in {failed} of {cases} cases"),
                (None, failed) => format!("FAILED {failed} of {cases} cases"),
            };
            (tested.check, verdict, is_known)
        })
    }

    /// What else was left out, a line each.
    pub fn not_tested(&self) -> &[String] {
        &self.not_tested
    }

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
    fn new(finding: &Finding, path: Option<String>) -> Self {
        let Filing { at, known, steps, .. } = finding.filing().clone();
        let at_kind = at.as_deref().map(|at| kind_in(at).to_owned());
        Self {
            at,
            at_kind,
            known,
            steps,
            finding: finding.clone().filed(|filing| *filing = Filing::default()),
            path: SavedAt(path),
        }
    }

    /// The file in which it was saved, for `truecopy replay`.
    pub fn path(&self) -> Option<&str> {
        self.path.0.as_deref()
    }

    /// What a report shows of it.
    pub fn facts(&self) -> Facts<'_> {
        Facts { known: self.known, at: self.at(), steps: &self.steps, ..Facts::of(&self.finding) }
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
        self.verdicts().try_for_each(|(check, verdict, _)| writeln!(f, "{check:14}{verdict}"))?;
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
        self.not_saved.iter().try_for_each(|reason| writeln!(f, "\nnote: {}", text::printable(reason)))?;
        write!(f, "\nSeed {}.", self.seed)
    }
}

impl fmt::Display for GraphFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = format!("{}: {}. {}", self.check, self.kind, self.kind.about());
        let (shows_all, mut kinds) =
            (f.alternate() || self.examples.len() <= EXAMPLES_SHOWN, BTreeSet::new());
        let (shown, rest): (Vec<_>, Vec<_>) =
            self.examples.iter().partition(|example| shows_all || kinds.insert(&example.at_kind));
        text::listing(
            f,
            &heading,
            shown.into_iter().map(GraphExample::facts),
            self.examples.first().and_then(GraphExample::path),
        )?;
        let others = Vec::from_iter(rest.into_iter().filter_map(GraphExample::at));
        if others.is_empty() { Ok(()) } else { writeln!(f, "    also at {}", others.join(", ")) }
    }
}

impl fmt::Display for GraphExample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.facts().fmt(f)
    }
}
