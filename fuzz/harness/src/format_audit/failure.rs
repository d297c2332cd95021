//! One call to a format, and what it means if that goes wrong.

use std::hash::Hash;
use std::time::Duration;

use super::format::{Attempt, Offered};
use super::model::{Typed, Value};
use super::{Harm, symptom};
use crate::{Finding, FindingKind, Oracle, supervisor};

/// Errors can quote their whole input.
const LONGEST_MESSAGE: usize = 300;

/// A finding under its harm, and any value that was read.
pub(super) struct Failure {
    pub finding: Finding,
    pub came_back: Option<Value>,
}

impl Failure {
    pub fn new(harm: Harm, finding: Finding) -> Self {
        let (finding, check) = (finding.abridged(LONGEST_MESSAGE), harm.to_string());
        let symptom = symptom::of_message(&finding);
        Self {
            finding: finding.filed(|filing| (filing.check, filing.symptom) = (check, symptom)),
            came_back: None,
        }
    }

    pub fn of_crash(crash: Finding) -> Self {
        Self::new(Harm::of(&crash), crash)
    }

    pub fn accepted(came_back: Option<Value>) -> Self {
        Self {
            came_back,
            ..Self::new(Harm::Accepted, Finding::new(Oracle::Intact, FindingKind::Accepted, ""))
        }
    }

    /// An error unless `came_back` is what went in.
    pub fn unless_same(went_in: Typed<'_>, came_back: Value) -> Result<(), Self> {
        if came_back == *went_in.value {
            return Ok(());
        }
        let changed =
            Self::new(Harm::Changed, Finding::new(Oracle::RoundTrip, FindingKind::ValueChanged, ""));
        let symptom = symptom::of_change(went_in, &came_back).to_owned();
        Err(Self {
            finding: changed.finding.filed(|filing| filing.symptom = symptom),
            came_back: Some(came_back),
        })
    }

    pub fn without_symptom(self) -> Self {
        Self { finding: self.finding.filed(|filing| filing.symptom.clear()), ..self }
    }

    pub fn harm(&self) -> Harm {
        Harm::of(&self.finding)
    }

    /// Whatever the damage to its input, a format runs out of memory because it trusted a length.
    pub fn ran_out_of_memory(&self) -> bool {
        let says = |words: &&str| self.finding.message().contains(words);
        self.harm().is_crash() && ["memory allocation of", "capacity overflow"].iter().any(says)
    }
}

/// The one way into the format's code. `key` tells this call from all others.
pub(super) fn call<T>(
    key: impl Hash,
    on_error: Harm,
    work: impl FnOnce() -> Attempt<T>,
) -> Result<T, Failure> {
    match supervisor::guarded((key, on_error), || work().map_err(|error| error.to_string())) {
        Ok(result) => result.map_err(|error| {
            Failure::new(on_error, Finding::new(Oracle::RoundTrip, FindingKind::Refused, error.trim_end()))
        }),
        Err(crash) => Err(Failure::of_crash(crash)),
    }
}

/// With the processor time that it took on this thread.
pub(super) fn timed<T>(work: impl FnOnce() -> Attempt<T>) -> Attempt<(T, Duration)> {
    let (started, outcome) = (supervisor::thread_time(), work()?);
    Ok((outcome, supervisor::thread_time() - started))
}

/// For a function that the format was found to have.
pub(super) fn offered<T>(outcome: Offered<T>) -> Attempt<T> {
    outcome.unwrap_or_else(|| Err("the format has this function for some values only".into()))
}
