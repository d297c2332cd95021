//! A fuzz target: one generator and its oracles, declared once for every engine.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use truecopy_harness::Finding;
use truecopy_harness::internals::generate::Source;
use truecopy_harness::internals::{Maker, meter, panics, shrink};

use crate::{Shape, targets};

/// What a target's file implements.
///
/// `check` must accept any `Case` that deserializes, because the shrinker edits cases blindly.
pub(crate) trait Property {
    const NAME: &str;
    const ABOUT: &str;
    /// A threaded case keeps its schedule in a field called `schedule`, where the shrinker finds it.
    const THREADED: bool = false;
    /// Runs a case and tells what happened, a line for each event.
    const TRACE: Option<Tracer<Self::Case>> = None;
    type Case: Serialize + DeserializeOwned;

    fn generate(source: &mut Source<'_>) -> Self::Case;
    fn check(case: &Self::Case, make: Maker) -> Result<Shape, Finding>;
    /// The case in words, a line for each part.
    fn describe(case: &Self::Case) -> Vec<String>;
}

pub(crate) type Tracer<C> = fn(&C, Maker) -> Vec<String>;

/// The layout of cases that this release writes. It changes when a stored case would be misread, and
/// not when a generator does.
const CASE_VERSION: u32 = 1;

/// What a generator made of an input. Unlike the input, it means the same after the generator changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    target: String,
    version: u32,
    pub(crate) body: serde_json::Value,
}

impl Case {
    /// The name of the target that it is for.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The smallest case found for which `still_fails` holds. Some candidates are malformed; treat those as passing.
    pub fn shrink(&self, mut still_fails: impl FnMut(&Case) -> bool) -> Case {
        let with = |body| Self { target: self.target.clone(), version: self.version, body };
        with(shrink(&self.body, |body| still_fails(&with(body.clone()))))
    }
}

/// Why a stored case could not be run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its message")]
pub enum CaseError {
    #[error("the case is for the target {0:?}")]
    OtherTarget(String),
    #[error("the case has version {0}; this release reads version {CASE_VERSION}")]
    UnknownVersion(u32),
    #[error("the case is malformed: {0}")]
    Malformed(String),
}

type Verdict = Result<Shape, Finding>;

/// A property of serializers that can be fuzzed.
pub struct Target {
    name: &'static str,
    about: &'static str,
    threaded: bool,
    run: fn(&[u8], Maker) -> Verdict,
    generate: fn(&[u8]) -> serde_json::Value,
    check: fn(&serde_json::Value, Maker) -> serde_json::Result<Verdict>,
    describe: fn(&serde_json::Value) -> serde_json::Result<Vec<String>>,
    trace: Option<Tracer<Case>>,
}

fn guarded<P: Property>(case: &P::Case, make: Maker) -> Verdict {
    panics::catch(|| meter::capped(|| P::check(case, make)))?
}

impl Target {
    pub(crate) const fn of<P: Property>() -> Self {
        Self {
            name: P::NAME,
            about: P::ABOUT,
            threaded: P::THREADED,
            run: |input, make| guarded::<P>(&P::generate(&mut Source::new(input)), make),
            generate: |input| {
                serde_json::to_value(P::generate(&mut Source::new(input)))
                    .expect("cases hold only what JSON can")
            },
            check: |body, make| Ok(guarded::<P>(&P::Case::deserialize(body)?, make)),
            describe: |body| Ok(P::describe(&P::Case::deserialize(body)?)),
            trace: match P::TRACE {
                Some(_) => Some(|case, make| {
                    let traced = P::TRACE.zip(P::Case::deserialize(&case.body).ok());
                    traced.map(|(trace, case)| trace(&case, make)).unwrap_or_default()
                }),
                None => None,
            },
        }
    }

    /// Every target.
    pub fn all() -> &'static [&'static Target] {
        targets::ALL
    }

    /// The target called `name`.
    pub fn named(name: &str) -> Option<&'static Target> {
        Self::all().iter().copied().find(|target| target.name == name)
    }

    /// Its name under `cargo fuzz` and `truecopy hunt`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it checks, in a line.
    pub fn about(&self) -> &'static str {
        self.about
    }

    /// Whether its cases run on several threads, under a schedule.
    pub fn is_threaded(&self) -> bool {
        self.threaded
    }

    /// Makes a case of `input`, and checks it on subjects from `make`. A panic is a finding.
    pub fn run(&self, input: &[u8], make: Maker) -> Result<Shape, Finding> {
        (self.run)(input, make)
    }

    /// The case that `input` gives. No subject runs.
    pub fn case(&self, input: &[u8]) -> Case {
        Case { target: self.name.to_owned(), version: CASE_VERSION, body: (self.generate)(input) }
    }

    /// As [`run`](Target::run), for a case that was stored or shrunk.
    pub fn check(&self, case: &Case, make: Maker) -> Result<Result<Shape, Finding>, CaseError> {
        (self.check)(self.body_of(case)?, make).map_err(malformed)
    }

    /// The case in words, over several lines that are safe to print to a terminal.
    pub fn describe(&self, case: &Case) -> Result<String, CaseError> {
        Ok((self.describe)(self.body_of(case)?).map_err(malformed)?.join("\n"))
    }

    /// Runs the case, and tells what happened, a line for each event. Most targets have nothing to tell.
    pub fn trace(&self, case: &Case, make: Maker) -> Vec<String> {
        self.trace.map(|trace| trace(case, make)).unwrap_or_default()
    }

    /// Whether [`trace`](Target::trace) tells anything.
    pub fn is_traced(&self) -> bool {
        self.trace.is_some()
    }

    fn body_of<'c>(&self, case: &'c Case) -> Result<&'c serde_json::Value, CaseError> {
        if case.target != self.name {
            return Err(CaseError::OtherTarget(case.target.clone()));
        }
        if case.version != CASE_VERSION {
            return Err(CaseError::UnknownVersion(case.version));
        }
        Ok(&case.body)
    }
}

fn malformed(error: serde_json::Error) -> CaseError {
    CaseError::Malformed(truecopy_harness::internals::printable(&error.to_string()))
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Target({})", self.name)
    }
}
