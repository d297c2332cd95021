//! A property as an engine sees it: bytes and stored cases go in, and verdicts come out.

use std::cell::OnceCell;
use std::hash::Hash;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::large::{self, Large};
use super::mutation::Mutator;
use super::{Case, Effort, Found, Pace, Property, Scalable, Search, Shape, Verdict, ladder};
use crate::generate::{Part, swarm};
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
    large: Option<Box<dyn AnyLarge + 'p>>,
    ladder: OnceCell<Vec<Vec<u8>>>,
    pace: Option<Pace>,
}

impl<'p> Runner<'p> {
    /// The longest input that is worth making.
    pub const MAX_INPUT_BYTES: usize = MAX_INPUT_BYTES;

    /// For the fuzz target of this name.
    pub fn new(target: &'p str, property: impl Property + 'p) -> Self {
        Self {
            target,
            subject: None,
            property: Box::new(property),
            large: None,
            ladder: OnceCell::new(),
            pace: None,
        }
    }

    /// For the audit of the subject of this name.
    pub fn of_subject(subject: &'p str, property: impl Property + 'p) -> Self {
        Self { subject: Some(subject), ..Self::new(Case::AUDIT, property) }
    }

    /// With large cases too. Only an input that asks for one gets one, and random bytes do not.
    #[must_use]
    pub fn with_large(self, scalable: impl Scalable + 'p) -> Self {
        Self { large: Some(Box::new(Large::new(scalable))), ladder: OnceCell::new(), ..self }
    }

    /// For a run that is to include the large cases.
    #[must_use]
    pub fn paced(self, pace: Pace) -> Self {
        Self { pace: Some(pace), ..self }
    }

    /// The inputs of the large cases that every [paced](Runner::paced) run tries, in order.
    pub fn ladder(&self) -> &[Vec<u8>] {
        self.ladder.get_or_init(|| self.large.as_ref().map(|large| large.ladder()).unwrap_or_default())
    }

    /// The large input that an engine is to run as its own input number `round`, in place of a small one.
    pub fn large_input(&self, round: u64) -> Option<Vec<u8>> {
        self.pace.filter(|_| self.large.is_some())?.input(self.ladder(), round)
    }

    /// Whether `input` asks for a large case.
    pub fn is_large(&self, input: &[u8]) -> bool {
        self.large.is_some() && input.starts_with(&large::MARKER)
    }

    /// `input` with a whole part of its case removed, repeated, made afresh or taken from `donor`. `None` if the
    /// edit that `seed` draws does not suit it.
    pub fn mutate(&self, input: &[u8], donor: &[u8], seed: u64) -> Option<Vec<u8>> {
        let outline = |input: &[u8]| self.property.outline(input);
        Mutator { outline: &outline, random: fastrand::Rng::with_seed(seed) }.mutate(input, donor)
    }

    /// Makes a case of `input`, and checks it.
    pub fn run(&self, input: &[u8]) -> Verdict {
        let is_large = self.is_large(input);
        with_time_for(is_large, || self.guarded(input, || self.property(is_large).run(input)))?
    }

    /// The case that `input` gives. No subject runs.
    pub fn case(&self, input: &[u8]) -> Case {
        Case::new(self.target, self.subject, self.property(self.is_large(input)).generate(input))
    }

    /// As [`run`](Runner::run), for a case that was stored or shrunk.
    pub fn check(&self, case: &Case) -> Result<Verdict, CaseError> {
        self.check_body(self.body_of(case)?, false)
    }

    /// The case in words, over several lines that are safe to print to a terminal.
    pub fn describe(&self, case: &Case) -> Result<String, CaseError> {
        Ok(printable_lines(&self.property_of(&case.body).describe(self.body_of(case)?)?.join("\n")))
    }

    /// Runs `trial`, and tells all about it.
    pub fn replay(&self, trial: Trial) -> Result<Replayed, CaseError> {
        let (verdict, case) = match trial {
            Trial::Input(input) => (self.run(&input), self.case(&input)),
            Trial::Case(case) => (self.check(&case)?, case),
            Trial::Known(case) => (self.check_body(self.body_of(&case)?, true)?, case),
        };
        let (finding, description) = (verdict.err(), self.describe(&case)?);
        let trace = || self.guarded("trace", || self.property_of(&case.body).trace(&case.body)).ok();
        let trace = finding.as_ref().is_none_or(|finding| !finding.is_fatal()).then(trace).flatten();
        Ok(Replayed { finding, description, trace: trace.unwrap_or_default(), case })
    }

    /// The random engine. It runs `corpus` and then seeded random bytes, until an input fails or `time` is up.
    pub fn fuzz(&self, corpus: &[Vec<u8>], seed: u64, time: Duration) -> Found<Vec<u8>> {
        let inputs = Inputs(self);
        let mut search = Search::resumable(&inputs, Effort { candidates: 0, time, ..Effort::USUAL });
        while let Some(round) = search.next_round(u64::MAX) {
            let input = corpus.get(round as usize).cloned().unwrap_or_else(|| {
                let round = round - corpus.len() as u64;
                self.large_input(round).unwrap_or_else(|| random_input(&mut generate::seeded(seed, round)))
            });
            if search.run(input).is_some() {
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
        self.property_of(&case.body).simplify(&case.body, finding, &mut |body| {
            still_fails(Case::new(self.target, self.subject, body))
        });
    }

    fn property(&self, is_large: bool) -> &dyn AnyProperty {
        self.large.as_deref().filter(|_| is_large).map_or(&*self.property, |large| large)
    }

    fn property_of(&self, body: &Value) -> &dyn AnyProperty {
        self.property(is_large(body))
    }

    fn guarded<T>(&self, key: impl Hash, work: impl FnOnce() -> T) -> Result<T, Finding> {
        supervisor::announce(key)?;
        supervisor::as_one_call(|| meter::capped(work))
    }

    fn check_body(&self, body: &Value, is_strict: bool) -> Result<Verdict, CaseError> {
        let check = || self.property_of(body).check(body, is_strict);
        // An audit files a death by the call that it came in, and its replay must do the same.
        let checked = if is_strict && self.subject.is_some() {
            supervisor::guarded(body.to_string(), || meter::capped(check))
        } else {
            with_time_for(is_large(body), || self.guarded(body.to_string(), check))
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

fn is_large(body: &Value) -> bool {
    body.get(large::COUNT_FIELD).is_some()
}

/// A large case may take seconds in a build that is not optimised.
fn with_time_for<T>(is_large: bool, work: impl FnOnce() -> T) -> T {
    if is_large { supervisor::with_room(0, work) } else { work() }
}

/// Every order of magnitude of length is about as likely as any other. Half of the cases do without some kinds.
pub(super) fn random_input(random: &mut fastrand::Rng) -> Vec<u8> {
    let longest = MAX_INPUT_BYTES >> random.u32(0..6);
    let mut input = vec![0; random.usize(0..=longest)];
    random.fill(&mut input);
    if random.bool() {
        input.splice(..0, swarm::header(random));
        input.truncate(MAX_INPUT_BYTES);
    }
    input
}

/// A property without its type of case, so that a [`Search`] is compiled once for all of them.
trait AnyProperty {
    fn run(&self, input: &[u8]) -> Verdict;
    fn generate(&self, input: &[u8]) -> Value;
    fn outline(&self, input: &[u8]) -> Vec<Part>;
    fn check(&self, body: &Value, is_strict: bool) -> serde_json::Result<Verdict>;
    fn describe(&self, body: &Value) -> serde_json::Result<Vec<String>>;
    fn simplify(&self, body: &Value, finding: &Finding, still_fails: &mut dyn FnMut(Value) -> bool);
    fn trace(&self, body: &Value) -> Vec<String>;
}

trait AnyLarge: AnyProperty {
    fn ladder(&self) -> Vec<Vec<u8>>;
}

impl<S: Scalable> AnyLarge for Large<S> {
    fn ladder(&self) -> Vec<Vec<u8>> {
        ladder::inputs(self.series().iter().map(|series| series.1))
    }
}

impl<P: Property> AnyProperty for P {
    fn run(&self, input: &[u8]) -> Verdict {
        self.check_new(Property::generate(self, &mut Source::new(input).swarming()))
    }

    fn generate(&self, input: &[u8]) -> Value {
        json!(Property::generate(self, &mut Source::new(input).swarming()))
    }

    fn outline(&self, input: &[u8]) -> Vec<Part> {
        Source::new(input).swarming().outline(|source| drop(Property::generate(self, source)))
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
            let check = || other.property_of(body).check(body, false);
            let checked =
                with_time_for(is_large(body), || other.guarded(("must pass", body.to_string()), check));
            matches!(checked, Ok(Ok(Ok(_))))
        };
        if self.1.is_none_or(passes) { Err(finding) } else { Ok(Shape::default()) }
    }

    fn describe(&self, body: &Value) -> Vec<String> {
        self.0.property_of(body).describe(body).unwrap_or_default()
    }

    fn simplify(&self, body: &Value, finding: &Finding, still_fails: &mut dyn FnMut(Value) -> bool) {
        self.0.property_of(body).simplify(body, finding, still_fails);
    }
}
