//! Running many trials, and keeping one shrunk example of each way in which they fail.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::fault::Culprit;
use super::judge::{Failure, Judge, Stop};
use super::report::{GraphExample, GraphFinding, GraphReport, Tested};
use super::trial::Trial;
use super::values::Reach;
use super::{Check, GraphLoss};
use crate::generate::Source;
use crate::{Abilities, Case, FindingKind, shrink};

const INPUT_BYTES: usize = 2048;

/// Bounds on the time that shrinking takes: candidates for one case, and cases for one heading that add nothing.
const SHRINK_CANDIDATES: usize = 1000;
const FRUITLESS_SHRINKS: usize = 3;

/// A check, and the way in which it failed.
type Heading = (Check, FindingKind);

#[derive(Default)]
struct Group {
    cases: usize,
    fruitless_shrinks: usize,
    examples: BTreeMap<Option<Culprit>, Failure>,
}

pub(super) struct Search<'a> {
    judge: Judge<'a>,
    known: Vec<GraphLoss>,
    groups: BTreeMap<Heading, Group>,
    /// The cases that passed or failed each check.
    cases: BTreeMap<Check, usize>,
    not_held: usize,
    can_copy: bool,
    /// Abandoned threads may hold a lock that any further call would wait for.
    has_hung: bool,
}

fn heading(failure: &Failure) -> Heading {
    (failure.check, failure.fault.finding.kind())
}

fn is_hang(failure: &Failure) -> bool {
    failure.check == Check::Interleaving
        && matches!(heading(failure).1, FindingKind::Deadlock | FindingKind::Timeout)
}

impl<'a> Search<'a> {
    pub fn new(judge: Judge<'a>, known: Vec<GraphLoss>) -> Self {
        Self {
            judge,
            known,
            groups: BTreeMap::new(),
            cases: BTreeMap::new(),
            not_held: 0,
            can_copy: true,
            has_hung: false,
        }
    }

    pub fn run(&mut self, check: Check, seed: u64, cases: usize) {
        let mut random = fastrand::Rng::with_seed(seed ^ (check as u64) << 56);
        for _ in 0..cases {
            if self.has_hung || self.unclaimed(check).is_some() {
                return;
            }
            let mut input = [0; INPUT_BYTES];
            random.fill(&mut input);
            let trial = Trial::generate(check, self.judge.values, &mut Source::new(&input));
            match self.judge.run(&trial) {
                Ok(passed) => *self.cases.entry(passed).or_default() += 1,
                Err(Stop::Failed(failure)) => self.file(&trial, *failure),
                Err(Stop::NotHeld) => self.not_held += 1,
                Err(Stop::CannotCopy) => self.can_copy = false,
                Err(Stop::Idle) => {}
            }
        }
    }

    /// Runs the one trial that `input` gives.
    pub fn new_finding_in(mut self, input: &[u8]) -> Option<GraphFinding> {
        let mut source = Source::new(input);
        let claimed = Check::ALL.iter().copied().filter(|&check| self.unclaimed(check).is_none());
        let trial = Trial::generate(source.pick(&Vec::from_iter(claimed)), self.judge.values, &mut source);
        match self.judge.run(&trial) {
            Err(Stop::Failed(failure)) if !self.is_known(&failure) => self.file(&trial, *failure),
            _ => return None,
        }
        self.findings().into_iter().find(|finding| !finding.is_known())
    }

    /// Why the check does not apply to the subject, if it does not.
    fn unclaimed(&self, check: Check) -> Option<&'static str> {
        let abilities = self.judge.abilities;
        match check {
            Check::Sharing if abilities.reach() < Reach::Shared => Some("the subject does not claim sharing"),
            Check::Cycles if abilities.reach() < Reach::Cyclic => Some("the subject does not claim cycles"),
            Check::Canonical if !abilities.canonical => Some("the subject does not claim canonical bytes"),
            Check::Copy if !self.can_copy => Some("the subject has no `copy`"),
            _ => None,
        }
    }

    fn is_known(&self, failure: &Failure) -> bool {
        self.known.iter().any(|loss| loss.covers(failure))
    }

    fn file(&mut self, trial: &Trial, failure: Failure) {
        *self.cases.entry(failure.check).or_default() += 1;
        self.has_hung |= is_hang(&failure);
        let group = self.groups.entry(heading(&failure)).or_default();
        group.cases += 1;
        if !group.may_learn_from(&failure) {
            return;
        }
        let mut shrunk = self.shrunk(trial, failure);
        // Shrinking has hoisted the part that matters to the root.
        let root = shrunk.value.as_ref().map(|value| Culprit::of(value.to_graph().root()));
        shrunk.fault.culprit = shrunk.fault.culprit.or(root);
        let group = self.groups.entry(heading(&shrunk)).or_default();
        let earlier = group.examples.get(&shrunk.fault.culprit);
        group.fruitless_shrinks += usize::from(earlier.is_some());
        if earlier.is_none_or(|earlier| shrunk.size() < earlier.size()) {
            group.examples.insert(shrunk.fault.culprit.clone(), shrunk);
        }
    }

    fn shrunk(&mut self, trial: &Trial, failure: Failure) -> Failure {
        let (mut best, mut budget) = (failure, SHRINK_CANDIDATES);
        let alone = best.value.clone().map(|value| Trial::on_one_value(best.check, value));
        let body = serde_json::to_value(alone.as_ref().unwrap_or(trial));
        shrink(&Case::around(body.expect("trials hold only what JSON can")), |candidate| {
            let Some(Ok(trial)) = (budget > 0 && !self.has_hung).then(|| Trial::deserialize(&candidate.body))
            else {
                return false;
            };
            budget -= 1;
            let Err(Stop::Failed(again)) = self.judge.run(&trial) else { return false };
            let is_alike = (heading(&again), &again.fault.culprit) == (heading(&best), &best.fault.culprit);
            if is_hang(&again) {
                self.file(&trial, *again);
            } else if is_alike {
                best = *again;
            }
            is_alike
        });
        best
    }

    fn findings(&self) -> Vec<GraphFinding> {
        let finding = |(&(check, kind), group): (&Heading, &Group)| {
            let mut failures = Vec::from_iter(group.examples.values());
            failures.sort_by_key(|failure| (self.is_known(failure), failure.size()));
            let examples =
                failures.into_iter().map(|failure| GraphExample::new(failure, self.is_known(failure)));
            GraphFinding { check, kind, cases: group.cases, examples: examples.collect() }
        };
        self.groups.iter().map(finding).collect()
    }

    pub fn report(&self, seed: u64, can_duplicate: bool) -> GraphReport {
        let tested = |&check: &Check| {
            let cases = self.cases.get(&check).copied().unwrap_or(0);
            let why_not = self.unclaimed(check).unwrap_or("no case got that far");
            Tested { check, cases, not_tested: (cases == 0).then(|| why_not.to_owned()) }
        };
        let occurs = |loss: &&GraphLoss| {
            self.groups.values().flat_map(|group| group.examples.values()).any(|failure| loss.covers(failure))
        };
        let mut not_tested = unclaimed_features(self.judge.abilities);
        not_tested.extend((!can_duplicate).then(|| "duplicates: every thread had a new instance".to_owned()));
        not_tested.extend(
            (self.not_held > 0).then(|| format!("{} cases that the subject does not hold", self.not_held)),
        );
        not_tested.extend(self.has_hung.then(|| "the cases after the hang".to_owned()));
        GraphReport {
            seed,
            checks: Check::ALL.iter().map(tested).collect(),
            findings: self.findings(),
            not_tested,
            losses_not_seen: self
                .known
                .iter()
                .filter(|loss| !occurs(loss))
                .map(GraphLoss::to_string)
                .collect(),
        }
    }
}

impl Group {
    /// Whether shrinking `failure` is likely to give a new example.
    fn may_learn_from(&self, failure: &Failure) -> bool {
        match (&failure.fault.culprit, &failure.value) {
            (Some(_), _) => !self.examples.contains_key(&failure.fault.culprit),
            // However common a known cause is, it cannot hide another that occurs without it.
            (None, Some(value)) if !self.has_culprit_in(value.to_graph().root()) => true,
            _ => self.fruitless_shrinks < FRUITLESS_SHRINKS,
        }
    }

    fn has_culprit_in(&self, value: truecopy::View<'_>) -> bool {
        let nodes = super::likeness::nodes_of(value);
        let mut parts = nodes.values().flat_map(|node| node.children()).chain([value]);
        parts.any(|part| self.examples.contains_key(&Some(Culprit::of(part))))
    }
}

fn unclaimed_features(abilities: &Abilities) -> Vec<String> {
    let listed = |what: &str, kinds: Vec<truecopy::Kind>| {
        let names = Vec::from_iter(kinds.iter().map(ToString::to_string));
        (!names.is_empty()).then(|| format!("{what}: {}", names.join(", ")))
    };
    let unshared =
        abilities.kinds.iter().copied().filter(|kind| kind.is_node() && !abilities.shared.contains(kind));
    let has_order =
        abilities.kinds.iter().any(|kind| matches!(kind, truecopy::Kind::Map | truecopy::Kind::Set));
    [
        listed("these kinds", abilities.absent_kinds().collect()),
        listed("the identity of", unshared.collect()),
        (!abilities.type_names).then(|| "type names".to_owned()),
        (has_order && !abilities.ordered).then(|| "the order of maps and sets".to_owned()),
    ]
    .into_iter()
    .flatten()
    .collect()
}
