//! The way of every finding: a source of cases, a subject, checks, a finding, the shrinker, a saved file.
//!
//! A [`Property`] supplies the first three, with its own type of case. A [`Search`] does the rest, and a [`Runner`]
//! offers it to an engine, which knows only bytes and stored [`Case`]s.

mod census;
mod edits;
mod ladder;
mod large;
mod mutation;
mod runner;
mod saved;
mod search;
mod sieve;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use census::{Census, Shape, Spread};
pub(crate) use edits::simplify_stored;
pub use ladder::{Pace, Rungs};
pub use large::Scalable;
pub(crate) use large::least_failing;
pub use runner::{CaseError, Replayed, Runner, Trial};
pub use saved::{Archive, Case, SavedFinding, Stored};
pub(crate) use saved::{SavedAt, write_making_folder, write_whole};
pub use search::{Effort, Found, Group, Search};
#[doc(hidden)]
pub use sieve::Sieve;

use crate::{Finding, Source};

/// What a case put to the test, or how it failed.
pub type Verdict = Result<Shape, Finding>;

/// Something that must hold of a subject, with the cases to try it on. Every fuzz target and every audit is one.
///
/// ```
/// use truecopy_harness::pipeline::{Effort, Search};
/// use truecopy_harness::{Finding, FindingKind, Oracle, Property, Shape, Source, Verdict};
///
/// /// Numbers survive being stored as an `f32`.
/// struct Narrowing;
///
/// impl Property for Narrowing {
///     type Case = Vec<u32>;
///
///     fn generate(&self, source: &mut Source<'_>) -> Vec<u32> {
///         source.several(1, 8, |source| source.bits(32) as u32)
///     }
///
///     fn check(&self, numbers: &Vec<u32>) -> Verdict {
///         match numbers.iter().find(|&&number| number as f32 as u32 != number) {
///             Some(lost) => Err(Finding::new(Oracle::RoundTrip, FindingKind::ValueChanged, lost)),
///             None => Ok(Shape { values: numbers.len(), ..Shape::default() }),
///         }
///     }
///
///     fn describe(&self, numbers: &Vec<u32>) -> Vec<String> {
///         vec![format!("numbers: {numbers:?}")]
///     }
/// }
///
/// let mut search = Search::new(&Narrowing, Effort::USUAL);
/// search.try_seeded(1, 200);
/// assert_eq!(search.finish().groups[0].case.len(), 1);
/// ```
pub trait Property {
    /// One trial, as data. A finding stores it as JSON, so it outlives changes to the generator.
    type Case: Serialize + DeserializeOwned;

    /// Makes a case of a fuzzer's bytes.
    fn generate(&self, source: &mut Source<'_>) -> Self::Case;

    /// Runs a case. It must take any case that deserializes, because the shrinker edits cases blindly.
    fn check(&self, case: &Self::Case) -> Verdict;

    /// The case in words, a line for each part.
    fn describe(&self, case: &Self::Case) -> Vec<String>;

    /// As [`check`](Property::check), but a loss that the subject declares is a pass. A fuzzer calls this.
    fn check_new(&self, case: Self::Case) -> Verdict {
        self.check(&case)
    }

    /// Offers simpler cases to `still_fails`, and goes on from each that it accepts. It is called until none is.
    ///
    /// The default edits the case's JSON. It reduces the thread switches in a field called `schedule`.
    fn simplify(
        &self,
        case: &Self::Case,
        _finding: &Finding,
        still_fails: &mut dyn FnMut(Self::Case) -> bool,
    ) {
        simplify_stored(case, still_fails);
    }

    /// Whether shrinking may go on from `simpler`, which fails [like](Finding::is_like) `best`. This keeps it from
    /// slipping from one bug to another.
    fn fails_for_same_cause(
        &self,
        _best: (&Self::Case, &Finding),
        _simpler: (&Self::Case, &Finding),
    ) -> bool {
        true
    }

    /// Completes the finding of a case that has been shrunk. `None` withdraws it.
    fn explain(&self, _case: &Self::Case, finding: Finding) -> Option<Finding> {
        Some(finding)
    }

    /// What a case has that a finding may [need](crate::Filing::needs). A search spares the work of shrinking a case
    /// that has all the needs of a familiar finding, and does not run one that has those of a fatal one.
    fn traits(&self, _case: &Self::Case) -> Vec<String> {
        Vec::new()
    }

    /// How long an example takes to read. The least of each group is kept.
    fn size(&self, case: &Self::Case, _finding: &Finding) -> usize {
        self.describe(case).concat().len()
    }

    /// Runs the case, and tells what happened, a line for each event.
    fn trace(&self, _case: &Self::Case) -> Vec<String> {
        Vec::new()
    }
}
