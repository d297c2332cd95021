//! Auditing someone else's graph codec.
//!
//! The fuzz targets hold a subject to all that the reference codec promises. An audit holds it only to
//! its own [`Abilities`](crate::Abilities), and goes on after a finding, to list every kind of loss.

mod case;
mod hoist;
mod judge;
mod loss;
mod property;
mod report;
mod rounds;
mod steps;
mod tall;
mod values;

use std::any::type_name_of_val;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::case::GraphCase;
pub use self::loss::GraphLoss;
pub use self::property::GraphChecks;
pub use self::report::{GraphExample, GraphFinding, GraphReport};
pub use self::values::{Reach, Values};
use crate::finding::vocabulary;
use crate::pipeline::{Archive, Runner};

use crate::supervisor::{self, rerun};
use crate::text::Facts;
use crate::{AuditError, DEFAULT_AUDIT_SEED, Finding, Property, Source, Subject};

vocabulary! {
    /// A part of the audit of a graph codec.
    Check {
        Values "values" "A tree comes back with the same types and bits.",
        Sharing "sharing" "A node that is held twice comes back as one, and equal nodes stay apart.",
        Cycles "cycles" "A node that reaches itself still does.",
        Canonical "canonical" "Equal values give equal bytes.",
        Copy "copy" "A deep copy is exact, and holds no node of its source.",
        Streams "streams" "Short and interrupted reads and writes change nothing, and failed ones are reported.",
        Reuse "reuse" "After other calls, failed ones too, an instance behaves like a new one.",
        Interleaving "interleaving" "Threads that are switched in mid-call get the results that they get alone.",
    }
}

impl Check {
    fn of(finding: &Finding) -> Self {
        Self::named(&finding.filing().check).unwrap_or(Self::Values)
    }
}

/// Runs every [`Check`] on subjects from `make`, and lists what they lose. It is seeded, and takes seconds.
///
/// `make` must give an instance that shares nothing with any other, and is called for every case.
///
/// The audit runs in a child process first, so that a stack overflow or a hang is a finding. The child is this
/// program, or this test, started again: whatever comes before the call runs there too, with no input and its
/// output discarded. [`SubjectAudit::in_process`] starts none.
///
/// ```
/// let report = truecopy_harness::audit_subject(truecopy_harness::reference);
/// println!("{report}");
/// report.assert_no_new_losses();
/// ```
#[must_use = "print the report, or call `assert_no_new_losses`"]
pub fn audit_subject(make: impl Fn() -> Box<dyn Subject>) -> GraphReport {
    SubjectAudit::new().run(make)
}

/// The body of a cargo-fuzz target: makes one case of `input`, and runs it.
///
/// ```
/// # macro_rules! fuzz_target { ($run:expr) => { $run(b"any bytes") } }
/// # use truecopy_harness::{fuzz_subject, reference};
/// fuzz_target!(|input: &[u8]| fuzz_subject(reference, input));
/// ```
///
/// # Panics
///
/// With the shrunk finding, unless it is one of the subject's [known losses](Subject::known_losses).
#[track_caller]
pub fn fuzz_subject(make: impl Fn() -> Box<dyn Subject>, input: &[u8]) {
    let checks = GraphChecks::new(make);
    if let Err(finding) = checks.check_new(checks.generate(&mut Source::new(input))) {
        let kind = finding.kind();
        panic!("{}: {kind}. {}\n    {}", Check::of(&finding), kind.about(), Facts::of(&finding));
    }
}

/// [`audit_subject`] with another seed or length.
///
/// ```
/// use truecopy_harness::{SubjectAudit, reference};
///
/// SubjectAudit::new().seed(7).cases(50).run(reference).assert_no_new_losses();
/// ```
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct SubjectAudit {
    seed: u64,
    cases: usize,
    uses_child: bool,
}

impl Default for SubjectAudit {
    fn default() -> Self {
        Self::new()
    }
}

impl SubjectAudit {
    /// [`DEFAULT_AUDIT_SEED`], and 1,000 cases.
    pub fn new() -> Self {
        Self { seed: DEFAULT_AUDIT_SEED, cases: 1000, uses_child: true }
    }

    /// The same seed gives the same cases.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many cases to generate for each check. Reuse and interleaving, whose cases are longer, get half as many.
    pub fn cases(self, cases: usize) -> Self {
        Self { cases, ..self }
    }

    /// Starts no child process, for a program that must not run twice. A stack overflow or an endless loop in the
    /// subject then stops the program.
    pub fn in_process(self) -> Self {
        Self { uses_child: false, ..self }
    }

    /// Runs the audit.
    #[must_use = "print the report, or call `assert_no_new_losses`"]
    pub fn run(self, make: impl Fn() -> Box<dyn Subject>) -> GraphReport {
        let (name, key) = rerun::next_names(&type_name_of_val(&make).replace("::{{closure}}", ""));
        rerun::replay_if_asked(&name, |trial| {
            Runner::of_subject(&name, GraphChecks::new(&make)).replay(trial)
        });
        let audit = || self.audit(&GraphChecks::new(&make), Archive::of_this_test(&name));
        if !self.uses_child {
            return audit();
        }
        let without_child = |error: AuditError| {
            eprintln!(
                "note: a stack overflow or a hang in the subject will stop this program, since {error}"
            );
            audit()
        };
        // The child's subject is only a likeness of the caller's, so its report stands only if it died.
        let in_child = || Some(audit()).filter(|_| supervisor::has_died());
        let conclude = |report: Result<Option<_>, _>| {
            Ok(report.map_or_else(without_child, |report| report.unwrap_or_else(audit)))
        };
        rerun::in_child(key, in_child, conclude).unwrap_or_else(without_child)
    }

    /// Runs `checks` in this process, and saves their examples under `findings` as those of `subject`.
    pub fn run_here(self, checks: &GraphChecks<'_>, subject: &str, findings: &Path) -> GraphReport {
        self.audit(checks, Archive::in_folder(findings, subject))
    }

    fn audit(self, checks: &GraphChecks<'_>, archive: Archive) -> GraphReport {
        GraphReport::new(checks, self.seed, checks.search(self.seed, self.cases), archive)
    }
}
