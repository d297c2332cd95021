//! Auditing someone else's graph codec.
//!
//! The fuzz targets hold a subject to all that the reference codec promises. An audit holds it only to
//! its own [`Abilities`](crate::Abilities), and goes on after a finding, to list every kind of loss.

mod fault;
mod hoist;
mod judge;
mod likeness;
mod loss;
mod report;
mod search;
mod steps;
mod trial;
#[allow(missing_docs)]
pub mod values;

use std::fmt;

use serde::{Deserialize, Serialize};

use self::judge::Judge;
pub use self::likeness::nodes_of;
pub use self::loss::GraphLoss;
pub use self::report::{GraphExample, GraphFinding, GraphReport};
use self::search::Search;
use self::values::Values;
use crate::finding::vocabulary;
use crate::{DEFAULT_AUDIT_SEED, Subject};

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

/// Runs every [`Check`] on subjects from `make`, and lists what they lose. It is seeded, and takes seconds.
///
/// `make` must give an instance that shares nothing with any other, and is called for every case. A panic
/// in the subject is a finding, but an abort, such as a stack overflow, ends the process.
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
    let subject = make();
    let abilities = subject.abilities();
    let judge = Judge { make: &make, abilities: &abilities, values: &abilities };
    if let Some(finding) = Search::new(judge, subject.known_losses()).new_finding_in(input) {
        panic!("{finding}");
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
}

impl Default for SubjectAudit {
    fn default() -> Self {
        Self::new()
    }
}

impl SubjectAudit {
    /// [`DEFAULT_AUDIT_SEED`], and 1,000 cases.
    pub fn new() -> Self {
        Self { seed: DEFAULT_AUDIT_SEED, cases: 1000 }
    }

    /// The same seed gives the same cases.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many cases to generate for each check. Reuse and interleaving, whose cases are longer, get half as many.
    pub fn cases(self, cases: usize) -> Self {
        Self { cases, ..self }
    }

    /// Runs the audit.
    #[must_use = "print the report, or call `assert_no_new_losses`"]
    pub fn run(self, make: impl Fn() -> Box<dyn Subject>) -> GraphReport {
        self.run_with(&make, &make().abilities())
    }

    /// For a subject whose values need a generator of their own.
    #[doc(hidden)]
    pub fn run_with(self, make: &dyn Fn() -> Box<dyn Subject>, values: &dyn Values) -> GraphReport {
        let subject = make();
        let judge = Judge { make, abilities: &subject.abilities(), values };
        let mut search = Search::new(judge, subject.known_losses());
        for &check in Check::ALL {
            let cases = if matches!(check, Check::Reuse | Check::Interleaving) {
                self.cases.div_ceil(2)
            } else {
                self.cases
            };
            search.run(check, self.seed, cases);
        }
        search.report(self.seed, subject.duplicate().is_some())
    }
}
