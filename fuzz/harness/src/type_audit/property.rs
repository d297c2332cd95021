//! A type's audit as the pipeline sees it: its cases, and how they are checked and shrunk.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::atlas::{Atlas, Flaw};
use super::binding::Value;
use super::datum::Datum;
use super::declarations::Declarations;
use super::reproducer::Spelling;
use super::stored::Sample;
use super::trial::{Knowledge, Outcome, Trial, cause_of, filed};
use super::{TypeCause, generate, reduce};
use crate::finding::SHOWN;
use crate::supervisor::key_of;
use crate::text::printable;
use crate::{Finding, Harm, Property, Shape, Source, Verdict};

/// So many parts of one input are put right before it is given up.
const MOST_MENDS: usize = 12;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Case {
    pub input: Input,
    /// One value may show several faults. This is the field and the cause of the one that is meant.
    pub about: Option<(String, TypeCause)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Input {
    /// What the type's `Deserialize` is given.
    Made(Datum),
    /// Two values that differ in a field, and must not be written alike.
    Pair(Datum, Datum),
    /// One of the user's, by its place among them.
    Example(usize),
    Stored(Sample),
    /// The type itself.
    Flaw,
}

pub(super) struct TypeChecks<'a, 't> {
    pub trial: Trial<'a, 't>,
    pub examples: &'a [Value<'t>],
    pub declarations: &'a Declarations,
    pub spelling: &'a Spelling,
    /// The variants that the stored samples have.
    pub stored_variants: BTreeSet<String>,
}

pub(super) fn about(finding: &Finding) -> Option<(String, TypeCause)> {
    finding.filing().at.clone().map(|at| (at, cause_of(finding)))
}

impl Input {
    pub fn spelled(&self) -> Vec<String> {
        match self {
            Self::Made(input) => vec![input.to_string()],
            Self::Pair(one, other) => vec![one.to_string(), other.to_string()],
            Self::Stored(sample) => vec![sample.meant.to_string()],
            Self::Example(_) | Self::Flaw => Vec::new(),
        }
    }
}

impl From<Input> for Case {
    fn from(input: Input) -> Self {
        Self { input, about: None }
    }
}

impl TypeChecks<'_, '_> {
    pub fn run(&self, case: &Case) -> Outcome {
        let Self { trial, .. } = self;
        let failing = |findings: Vec<Finding>| Outcome {
            lapses: findings.into_iter().map(Into::into).collect(),
            ..Outcome::default()
        };
        match &case.input {
            Input::Made(input) => trial.of_input(input),
            Input::Example(at) => self
                .examples
                .get(*at)
                .map(|it| trial.of_value(&**it, key_of(("example", at)), None))
                .unwrap_or_default(),
            Input::Stored(Sample { meant, bytes, .. }) => trial.reread(
                trial.writer,
                &|| &trial.knowledge.atlas,
                &self.stored_variants,
                (bytes, meant),
                key_of((meant, bytes)),
            ),
            Input::Pair(one, other) => {
                let [ours, theirs] = [one, other].map(|input| trial.writer.replay(input));
                let at = case.about.as_ref().filter(|_| ours.is_some() && ours == theirs && one != other);
                failing(Vec::from_iter(at.map(|(at, _)| self.written_alike(at, one, other))))
            }
            Input::Flaw => failing(self.flaws()),
        }
    }

    fn written_alike(&self, at: &str, one: &Datum, other: &Datum) -> Finding {
        let difference = super::compare::differences(one, other, None).into_iter().next();
        let [ours, theirs] =
            [one, other].map(|input| difference.as_ref().and_then(|it| input.at(&it.path)).unwrap_or(input));
        filed(
            Harm::Changed,
            TypeCause::NeverWritten,
            at,
            &format!("{ours:.80} and {theirs:.80} are written alike"),
        )
    }

    pub fn flaws(&self) -> Vec<Finding> {
        let Knowledge { habits, atlas, .. } = self.trial.knowledge;
        let is_of_variant_names =
            |flaw: &Flaw| flaw.cause == TypeCause::DuplicateName && !flaw.at.contains('.');
        let flaws = atlas.flaws.iter().filter(|flaw| !(habits.numbers_variants && is_of_variant_names(flaw)));
        let finding = |flaw: &Flaw| {
            let harm = match flaw.cause {
                TypeCause::Shadowed | TypeCause::FlattenedOption => Harm::Changed,
                _ if is_of_variant_names(flaw) => Harm::Changed,
                TypeCause::Unwritable => Harm::Refused,
                _ => Harm::Unreadable,
            };
            filed(harm, flaw.cause, &flaw.at, &flaw.message)
        };
        flaws.map(finding).collect()
    }

    /// Runs `input`, with each part that the type refuses made the simplest that it takes.
    pub fn run_mended(&self, mut input: Datum) -> (Case, Outcome) {
        let mut mends = 0..MOST_MENDS;
        loop {
            let outcome = self.trial.of_input(&input);
            let refused = outcome.untaken.as_ref().filter(|_| mends.next().is_some());
            match refused.and_then(|path| reduce::at(&self.trial.knowledge.atlas, &input, path)) {
                Some(mended) => input = mended,
                None => return (Input::Made(input).into(), outcome),
            }
        }
    }

    pub fn is_known(&self, finding: &Finding) -> bool {
        about(finding).is_some_and(|(at, cause)| self.declarations.knows(&at, cause))
    }
}

impl Property for TypeChecks<'_, '_> {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        generate::input(&self.trial.knowledge.atlas, source).map_or(Input::Flaw, Input::Made).into()
    }

    fn check(&self, case: &Case) -> Verdict {
        let mut findings = Vec::from_iter(self.run(case).lapses.into_iter().map(|lapse| lapse.finding));
        if case.about.is_some() {
            // A crash is never passed over, wherever it is.
            findings.retain(|finding| about(finding) == case.about || cause_of(finding) == TypeCause::Crash);
        }
        findings.into_iter().min_by_key(|finding| self.is_known(finding)).map_or(Ok(Shape::default()), Err)
    }

    fn check_new(&self, case: Case) -> Verdict {
        match self.check(&case).map_err(|finding| self.explain(&case, finding)) {
            Err(Some(finding)) if !finding.filing().known => Err(finding),
            _ => Ok(Shape::default()),
        }
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        match &case.input {
            Input::Made(input) => vec![format!("value: {input}")],
            Input::Pair(one, other) => vec![format!("one value: {one}"), format!("another: {other}")],
            Input::Example(at) => vec![format!("example {}", at + 1)],
            Input::Stored(sample) => vec![format!("stored sample: {}", sample.meant)],
            Input::Flaw => vec![format!("the type {}", self.trial.root())],
        }
    }

    fn simplify(&self, case: &Case, _: &Finding, still_fails: &mut dyn FnMut(Case) -> bool) {
        let mut still_fails =
            |input| still_fails(Case { input: Input::Made(input), about: case.about.clone() });
        match &case.input {
            Input::Made(input) => reduce::simplify(&self.trial.knowledge.atlas, input, &mut still_fails),
            Input::Example(_) => drop(self.run(case).sent.map(still_fails)),
            _ => {}
        }
    }

    fn explain(&self, case: &Case, finding: Finding) -> Option<Finding> {
        let traits = self.traits(case);
        let at = finding
            .filing()
            .at
            .clone()
            .or_else(|| traits.last().map(|at| printable(at)))
            .unwrap_or_else(|| self.trial.root().to_owned());
        let (cause, shown) = (cause_of(&finding), finding.value().map(str::to_owned));
        let whole = match &case.input {
            Input::Made(input) => Some(format!("{input:.SHOWN$}"))
                .filter(|whole| Some(whole) != shown.as_ref())
                .map(|it| format!("the value is {it}")),
            Input::Example(at) => Some(format!("the value is example {}", at + 1)),
            Input::Stored(sample) => Some(format!("the sample is at line {}", sample.line)),
            _ => None,
        };
        let is_stored = matches!(case.input, Input::Stored(_));
        let diff = shown
            .zip(finding.came_back())
            .filter(|_| is_stored)
            .map(|(old, new)| [format!("- {old}"), format!("+ {new}")]);
        let test = self.spelling.test(&at, cause, &finding, &case.input);
        Some(finding.filed(|filing| {
            (filing.known, filing.cause) = (self.declarations.knows(&at, cause), cause.to_string());
            (filing.types, filing.test, filing.steps) =
                (whole.as_deref().map(printable), test, diff.into_iter().flatten().collect());
            filing.needs = Vec::from_iter(
                traits.into_iter().rfind(|it| *it == at && filing.cause == TypeCause::Crash.name()),
            );
            filing.at = Some(at);
        }))
    }

    /// The fields that do not have their simplest value.
    fn traits(&self, case: &Case) -> Vec<String> {
        let (Input::Made(input), atlas) = (&case.input, &self.trial.knowledge.atlas) else {
            return Vec::new();
        };
        let visits = atlas.walk(input);
        let varied = visits.iter().filter(|visit| atlas.least(visit.id) != Some(visit.datum));
        varied.filter_map(|visit| Atlas::place_among(&visits, &visit.path)).collect()
    }
}
