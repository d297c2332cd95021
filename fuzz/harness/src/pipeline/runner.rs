//! A property as an engine sees it: bytes and stored cases go in, and verdicts come out.

use std::hash::Hash;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Case, Effort, Found, Property, Search, Shape, Verdict};
use crate::text::{printable, printable_lines};
use crate::{Finding, Source, generate, meter, supervisor};

/// The longest input that an engine makes. Longer ones slow every execution and reach nothing new.
const MAX_INPUT_BYTES: usize = 512;

/// Why a stored case could not be run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its message")]
pub enum CaseError {
    #[error("it is for the target {0:?}, not {1:?}")]
    OtherTarget(String, String),
    #[error("the case has version {0}; this release reads version {known}", known = Case::VERSION)]
    UnknownVersion(u32),
    #[error("the case is malformed: {0}")]
    Malformed(String),
}

impl From<serde_json::Error> for CaseError {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(printable(&error.to_string()))
    }
}

/// Something to run once.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Trial {
    /// A fuzzer's bytes.
    Input(Vec<u8>),
    /// A case, which passes if it shows only a loss that the subject declares.
    Case(Case),
    /// The case of such a loss, which fails for as long as the loss occurs.
    Known(Case),
}

/// What became of a [`Trial`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replayed {
    /// `None` if it passed.
    pub finding: Option<Finding>,
    /// The case in words.
    pub description: String,
    /// A line for each event, if the property [tells them](Property::trace).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<String>,
    /// The case that was run.
    pub case: Case,
}

/// Any [`Property`], under a name. A panic in it is a finding. In a [supervised](supervisor) process, so is a death.
pub struct Runner<'p> {
    target: &'p str,
    subject: Option<&'p str>,
    property: Box<dyn AnyProperty + 'p>,
}

impl<'p> Runner<'p> {
    /// The longest input that is worth making.
    pub const MAX_INPUT_BYTES: usize = MAX_INPUT_BYTES;

    /// For the fuzz target of this name.
    pub fn new(target: &'p str, property: impl Property + 'p) -> Self {
        Self { target, subject: None, property: Box::new(property) }
    }

    /// For the audit of the subject of this name.
    pub fn of_subject(subject: &'p str, property: impl Property + 'p) -> Self {
        Self { subject: Some(subject), ..Self::new(Case::AUDIT, property) }
    }

    /// Makes a case of `input`, and checks it.
    pub fn run(&self, input: &[u8]) -> Verdict {
        self.guarded(input, || self.property.run(input))?
    }

    /// The case that `input` gives. No subject runs.
    pub fn case(&self, input: &[u8]) -> Case {
        Case::new(self.target, self.subject, self.property.generate(input))
    }

    /// As [`run`](Runner::run), for a case that was stored or shrunk.
    pub fn check(&self, case: &Case) -> Result<Verdict, CaseError> {
        self.check_body(self.body_of(case)?, false)
    }

    /// The case in words, over several lines that are safe to print to a terminal.
    pub fn describe(&self, case: &Case) -> Result<String, CaseError> {
        Ok(printable_lines(&self.property.describe(self.body_of(case)?)?.join("\n")))
    }

    /// Runs `trial`, and tells all about it.
    pub fn replay(&self, trial: Trial) -> Result<Replayed, CaseError> {
        let (verdict, case) = match trial {
            Trial::Input(input) => (self.run(&input), self.case(&input)),
            Trial::Case(case) => (self.check(&case)?, case),
            Trial::Known(case) => (self.check_body(self.body_of(&case)?, true)?, case),
        };
        let (finding, description) = (verdict.err(), self.describe(&case)?);
        let trace = || self.guarded("trace", || self.property.trace(&case.body)).ok();
        let trace = finding.as_ref().is_none_or(|finding| !finding.is_fatal()).then(trace).flatten();
        Ok(Replayed { finding, description, trace: trace.unwrap_or_default(), case })
    }

    /// The random engine. It runs `corpus` and then seeded random bytes, until an input fails or `time` is up.
    pub fn fuzz(&self, corpus: &[Vec<u8>], seed: u64, time: Duration) -> Found<Vec<u8>> {
        let inputs = Inputs(self);
        let mut search = Search::resumable(&inputs, Effort { candidates: 0, time, ..Effort::USUAL });
        while let Some(round) = search.next_round(u64::MAX) {
            let input = corpus.get(round as usize).cloned();
            if search.run(input.unwrap_or_else(|| random_input(seed, round - corpus.len() as u64))).is_some()
            {
                break;
            }
        }
        search.finish()
    }

    /// The simplest case found within `effort` that fails as `case` does, and that `must_pass` passes.
    pub fn shrink(
        &self,
        case: &Case,
        finding: Finding,
        must_pass: Option<&Runner<'_>>,
        effort: Effort,
    ) -> Case {
        let (body, _) =
            Search::resumable(&Bodies(self, must_pass), effort).shrink(case.body.clone(), finding);
        Case::new(self.target, self.subject, body)
    }

    /// One pass of [`Property::simplify`].
    pub fn simplify(&self, case: &Case, finding: &Finding, still_fails: &mut dyn FnMut(Case) -> bool) {
        self.property.simplify(&case.body, finding, &mut |body| {
            still_fails(Case::new(self.target, self.subject, body))
        });
    }

    fn guarded<T>(&self, key: impl Hash, work: impl FnOnce() -> T) -> Result<T, Finding> {
        supervisor::announce(key)?;
        supervisor::as_one_call(|| meter::capped(work))
    }

    fn check_body(&self, body: &Value, is_strict: bool) -> Result<Verdict, CaseError> {
        let check = || self.property.check(body, is_strict);
        // An audit files a death by the call that it came in, and its replay must do the same.
        let checked = if is_strict && self.subject.is_some() {
            supervisor::guarded(body.to_string(), || meter::capped(check))
        } else {
            self.guarded(body.to_string(), check)
        };
        Ok(checked.unwrap_or_else(|death| Ok(Err(death)))?)
    }

    fn body_of<'c>(&self, case: &'c Case) -> Result<&'c Value, CaseError> {
        match case.version {
            _ if case.target() != self.target => {
                Err(CaseError::OtherTarget(case.target().to_owned(), self.target.to_owned()))
            }
            Case::VERSION => Ok(&case.body),
            other => Err(CaseError::UnknownVersion(other)),
        }
    }
}

/// Every order of magnitude of length is about as likely as any other.
fn random_input(seed: u64, index: u64) -> Vec<u8> {
    let mut random = generate::seeded(seed, index);
    let longest = MAX_INPUT_BYTES >> random.u32(0..6);
    let mut input = vec![0; random.usize(0..=longest)];
    random.fill(&mut input);
    input
}

/// A property without its type of case, so that a [`Search`] is compiled once for all of them.
trait AnyProperty {
    fn run(&self, input: &[u8]) -> Verdict;
    fn generate(&self, input: &[u8]) -> Value;
    fn check(&self, body: &Value, is_strict: bool) -> serde_json::Result<Verdict>;
    fn describe(&self, body: &Value) -> serde_json::Result<Vec<String>>;
    fn simplify(&self, body: &Value, finding: &Finding, still_fails: &mut dyn FnMut(Value) -> bool);
    fn trace(&self, body: &Value) -> Vec<String>;
}

impl<P: Property> AnyProperty for P {
    fn run(&self, input: &[u8]) -> Verdict {
        self.check_new(Property::generate(self, &mut Source::new(input)))
    }

    fn generate(&self, input: &[u8]) -> Value {
        json!(Property::generate(self, &mut Source::new(input)))
    }

    fn check(&self, body: &Value, is_strict: bool) -> serde_json::Result<Verdict> {
        let case = P::Case::deserialize(body)?;
        let explained = |finding: Finding| self.explain(&case, finding.clone()).unwrap_or(finding);
        Ok(if is_strict { Property::check(self, &case).map_err(explained) } else { self.check_new(case) })
    }

    fn describe(&self, body: &Value) -> serde_json::Result<Vec<String>> {
        Ok(Property::describe(self, &P::Case::deserialize(body)?))
    }

    fn simplify(&self, body: &Value, finding: &Finding, still_fails: &mut dyn FnMut(Value) -> bool) {
        if let Ok(case) = P::Case::deserialize(body) {
            Property::simplify(self, &case, finding, &mut |simpler| still_fails(json!(simpler)));
        }
    }

    fn trace(&self, body: &Value) -> Vec<String> {
        P::Case::deserialize(body).map(|case| Property::trace(self, &case)).unwrap_or_default()
    }
}

/// A runner whose cases are its inputs.
struct Inputs<'r>(&'r Runner<'r>);

impl Property for Inputs<'_> {
    type Case = Vec<u8>;

    fn generate(&self, source: &mut Source<'_>) -> Vec<u8> {
        source.bytes(MAX_INPUT_BYTES).to_vec()
    }

    fn check(&self, input: &Vec<u8>) -> Verdict {
        self.0.run(input)
    }

    fn describe(&self, input: &Vec<u8>) -> Vec<String> {
        vec![input.escape_ascii().to_string()]
    }
}

/// A runner whose cases are their JSON, and another that must pass a case for its failure to count.
struct Bodies<'r>(&'r Runner<'r>, Option<&'r Runner<'r>>);

impl Property for Bodies<'_> {
    type Case = Value;

    fn generate(&self, source: &mut Source<'_>) -> Value {
        self.0.property.generate(source.bytes(MAX_INPUT_BYTES))
    }

    fn check(&self, body: &Value) -> Verdict {
        let Ok(Err(finding)) = self.0.check_body(body, false) else { return Ok(Shape::default()) };
        let passes = |other: &Runner<'_>| {
            matches!(
                other.guarded(("must pass", body.to_string()), || other.property.check(body, false)),
                Ok(Ok(Ok(_)))
            )
        };
        if self.1.is_none_or(passes) { Err(finding) } else { Ok(Shape::default()) }
    }

    fn describe(&self, body: &Value) -> Vec<String> {
        self.0.property.describe(body).unwrap_or_default()
    }

    fn simplify(&self, body: &Value, finding: &Finding, still_fails: &mut dyn FnMut(Value) -> bool) {
        self.0.property.simplify(body, finding, still_fails);
    }
}
