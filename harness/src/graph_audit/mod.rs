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
mod tall;
mod trial;
#[allow(missing_docs)]
pub mod values;

use std::any::type_name_of_val;
use std::sync::Mutex;
use std::{fmt, thread};

use serde::{Deserialize, Serialize};

use self::judge::Judge;
pub use self::likeness::nodes_of;
pub use self::loss::GraphLoss;
pub use self::report::{GraphExample, GraphFinding, GraphReport};
use self::search::Search;
use self::values::{Reach, Values};
use crate::child::{self, Guard};
use crate::finding::vocabulary;
use crate::schedule::locked;
use crate::{AuditError, DEFAULT_AUDIT_SEED, Subject};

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
/// `make` must give an instance that shares nothing with any other, and is called for every case.
///
/// The audit is rehearsed in a child process, so that a stack overflow or a hang is a finding. The child is this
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
    let subject = make();
    let abilities = subject.abilities();
    let judge =
        Judge { make: &make, abilities: &abilities, values: &abilities, reach: Reach::Cyclic, guard: None };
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
    is_rehearsed: bool,
}

impl Default for SubjectAudit {
    fn default() -> Self {
        Self::new()
    }
}

impl SubjectAudit {
    /// [`DEFAULT_AUDIT_SEED`], and 1,000 cases.
    pub fn new() -> Self {
        Self { seed: DEFAULT_AUDIT_SEED, cases: 1000, is_rehearsed: true }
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
        Self { is_rehearsed: false, ..self }
    }

    /// Runs the audit.
    #[must_use = "print the report, or call `assert_no_new_losses`"]
    pub fn run(self, make: impl Fn() -> Box<dyn Subject>) -> GraphReport {
        let here = || self.run_with(&make, &make().abilities());
        if !self.is_rehearsed {
            return here();
        }
        let rehearse = |guard: &Guard, (seed, cases)| {
            let report = Self { seed, cases, ..self }.search(&make, &make().abilities(), Some(guard));
            Ok((guard.deaths().len() > 0).then_some(report))
        };
        let unrehearsed = |error: AuditError| {
            eprintln!(
                "note: a stack overflow or a hang in the subject will stop this program, since {error}"
            );
            here()
        };
        // The child's subject is only a likeness of the caller's, so its report stands only if it died.
        let conclude = |rehearsal: Result<Option<GraphReport>, _>| {
            Ok(rehearsal.map_or_else(unrehearsed, |report| report.unwrap_or_else(here)))
        };
        child::supervised(next_key(type_name_of_val(&make)), &(self.seed, self.cases), rehearse, conclude)
            .unwrap_or_else(unrehearsed)
    }

    /// For a subject whose values need a generator of their own. It runs in this process.
    #[doc(hidden)]
    pub fn run_with(self, make: &dyn Fn() -> Box<dyn Subject>, values: &dyn Values) -> GraphReport {
        self.search(make, values, None)
    }

    fn search(
        self,
        make: &dyn Fn() -> Box<dyn Subject>,
        values: &dyn Values,
        guard: Option<&Guard>,
    ) -> GraphReport {
        let subject = make();
        let judge = Judge { make, abilities: &subject.abilities(), values, reach: Reach::Cyclic, guard };
        let mut search = Search::new(judge, subject.known_losses());
        for &check in Check::ALL {
            let cases = if matches!(check, Check::Reuse | Check::Interleaving) {
                self.cases.div_ceil(2)
            } else {
                self.cases
            };
            search.run(check, self.seed, cases);
        }
        if guard.is_some() {
            search.try_tall_values();
        }
        search.report(self.seed, subject.duplicate().is_some())
    }
}

/// One closure may make many subjects, as in a loop, so the audits that a thread gives it are counted.
fn next_key(maker: &str) -> String {
    static BEGUN: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let (place, mut begun) = (format!("{maker} on {:?}", thread::current().name()), locked(&BEGUN));
    let key = format!("{place} {}", begun.iter().filter(|&earlier| *earlier == place).count());
    begun.push(place);
    key
}
