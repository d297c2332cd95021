//! Running many trials, and keeping one shrunk example of each way in which they fail.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::fault::Culprit;
use super::hoist::hoisted;
use super::judge::{Failure, Judge, Stop};
use super::report::{GraphExample, GraphFinding, GraphReport, Tested};
use super::tall::tall_values;
use super::trial::Trial;
use super::values::Reach;
use super::{Check, GraphLoss};
use crate::FindingKind;
use crate::generate::Source;
use crate::shrink::shrink;

const INPUT_BYTES: usize = 4096;

/// Bounds on the time that shrinking takes: candidates for one case, and cases for one heading that add nothing.
const SHRINK_CANDIDATES: usize = 1000;
const FRUITLESS_SHRINKS: usize = 3;

/// How many deaths an audit sits through, where the subject is a process of its own that has to be started again.
const PATIENCE: usize = 60;

/// Each death of a child process runs the audit again, so it counts as this many candidates, or more if it is slow.
const COST_OF_A_DEATH: usize = 200;
const COST_OF_A_SLOW_DEATH: usize = 500;

/// A check, and the way in which it failed.
type Heading = (Check, FindingKind);

#[derive(Default)]
struct Group {
    cases: usize,
    fruitless_shrinks: usize,
    examples: BTreeMap<Option<Culprit>, Failure>,
}

/// The smallest failure so far, and how many more candidates may be tried.
struct Best {
    failure: Failure,
    budget: usize,
}

pub(super) struct Search<'a> {
    judge: Judge<'a>,
    known: Vec<GraphLoss>,
    groups: BTreeMap<Heading, Group>,
    /// The cases that passed or failed each check.
    cases: BTreeMap<Check, usize>,
    /// The checks that are left out, because the subject dies in them.
    deadly: BTreeSet<Check>,
    not_held: usize,
    can_copy: bool,
    /// What is left of [`PATIENCE`].
    patience: usize,
}

fn heading(failure: &Failure) -> Heading {
    (failure.check, failure.fault.finding.kind())
}

fn patience_spent_on(failure: &Failure) -> usize {
    match heading(failure) {
        // Abandoned threads may hold a lock that any further call would wait for.
        (Check::Interleaving, FindingKind::Deadlock | FindingKind::Timeout) => PATIENCE,
        (_, FindingKind::Timeout) => PATIENCE / 4,
        (_, FindingKind::Crash) => 1,
        _ => 0,
    }
}

impl<'a> Search<'a> {
    pub fn new(judge: Judge<'a>, known: Vec<GraphLoss>) -> Self {
        Self {
            judge,
            known,
            groups: BTreeMap::new(),
            cases: BTreeMap::new(),
            deadly: BTreeSet::new(),
            not_held: 0,
            can_copy: true,
            patience: PATIENCE,
        }
    }

    pub fn run(&mut self, check: Check, seed: u64, cases: usize) {
        let mut random = fastrand::Rng::with_seed(seed ^ (check as u64) << 56);
        for _ in 0..cases {
            if self.patience == 0 || self.unclaimed(check).is_some() {
                return;
            }
            let mut input = [0; INPUT_BYTES];
            random.fill(&mut input);
            let trial = Trial::generate(check, self.judge.values, &mut Source::new(&input));
            match self.attempt(&trial) {
                Ok(passed) => *self.cases.entry(passed).or_default() += 1,
                Err(Stop::Failed(failure)) if self.judge.killed_the_child(&failure) => {
                    self.file_death(&trial, *failure)
                }
                Err(Stop::Failed(failure)) => self.file(&trial, *failure),
                Err(Stop::NotHeld) => self.not_held += 1,
                Err(Stop::CannotCopy) => self.can_copy = false,
                Err(Stop::Idle) => {}
            }
        }
    }

    /// Only a death counts, since a codec may refuse to go so deep. None is shrunk: its size is its point.
    pub fn try_tall_values(&mut self) {
        for (check, value) in tall_values(self.judge.abilities) {
            let has_failed = self
                .groups
                .keys()
                .any(|&(failed, kind)| failed == check || (failed < check && kind.is_death()));
            if self.patience > 0
                && !has_failed
                && self.unclaimed(check).is_none()
                && let Err(Stop::Failed(failure)) = self.attempt(&Trial::on_one_value(check, value))
                && self.judge.killed_the_child(&failure)
            {
                *self.cases.entry(failure.check).or_default() += 1;
                let group = self.groups.entry(heading(&failure)).or_default();
                group.cases += 1;
                group.examples.insert(None, *failure);
            }
        }
    }

    /// Files the first death in a check, which is then left out.
    fn file_death(&mut self, trial: &Trial, failure: Failure) {
        let check = failure.check;
        if self.deadly.insert(check) {
            self.file(trial, failure);
            self.leave_out(check);
        }
    }

    /// If it is the check on sharing or on cycles, the other checks go on without such values.
    fn leave_out(&mut self, check: Check) {
        self.deadly.insert(check);
        self.judge.reach = self.judge.reach.min(match check {
            Check::Sharing => Reach::Tree,
            Check::Cycles => Reach::Shared,
            _ => Reach::Cyclic,
        });
    }

    /// Runs the one trial that `input` gives. No process can go on after a death, so none that is declared is risked.
    pub fn new_finding_in(mut self, input: &[u8]) -> Option<GraphFinding> {
        let deadly = Vec::from_iter(self.known.iter().filter_map(GraphLoss::deadly_check));
        deadly.into_iter().filter(|&check| check != Check::Values).for_each(|check| self.leave_out(check));
        let mut source = Source::new(input);
        let claimed =
            Vec::from_iter(Check::ALL.iter().copied().filter(|&check| self.unclaimed(check).is_none()));
        let trial = Trial::generate(source.pick(&claimed), self.judge.values, &mut source);
        match self.attempt(&trial) {
            Err(Stop::Failed(failure)) if !self.is_known(&failure) => self.file(&trial, *failure),
            _ => return None,
        }
        self.findings().into_iter().find(|finding| !finding.is_known())
    }

    fn attempt(&mut self, trial: &Trial) -> Result<Check, Stop> {
        let verdict = self.judge.run(trial);
        if let Err(Stop::Failed(failure)) = &verdict {
            self.patience = self.patience.saturating_sub(patience_spent_on(failure));
        }
        verdict
    }

    /// Why the check does not apply to the subject, if it does not.
    fn unclaimed(&self, check: Check) -> Option<&'static str> {
        const DIES: &str = "the subject dies in a check that this one builds on";
        let abilities = self.judge.abilities;
        match check {
            Check::Sharing if abilities.reach() < Reach::Shared => Some("the subject does not claim sharing"),
            Check::Cycles if abilities.reach() < Reach::Cyclic => Some("the subject does not claim cycles"),
            Check::Canonical if !abilities.canonical => Some("the subject does not claim canonical bytes"),
            Check::Copy if !self.can_copy => Some("the subject has no `copy`"),
            _ if self.deadly.contains(&check) || self.deadly.contains(&Check::Values) => Some(DIES),
            Check::Cycles if self.judge.reach < Reach::Cyclic => Some(DIES),
            Check::Reuse | Check::Interleaving if self.deadly.range(Check::Copy..check).next().is_some() => {
                Some(DIES)
            }
            _ => self.judge.values.leaves_out(check),
        }
    }

    fn is_known(&self, failure: &Failure) -> bool {
        // That death ends the audit, which would then be clean for having tried next to nothing.
        let has_ended_all = self.deadly.contains(&Check::Values) && self.judge.killed_the_child(failure);
        !has_ended_all && self.known.iter().any(|loss| loss.covers(failure))
    }

    fn file(&mut self, trial: &Trial, failure: Failure) {
        *self.cases.entry(failure.check).or_default() += 1;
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
        if earlier.is_none_or(|earlier| (shrunk.reach(), shrunk.size()) < (earlier.reach(), earlier.size())) {
            group.examples.insert(shrunk.fault.culprit.clone(), shrunk);
        }
    }

    fn shrunk(&mut self, trial: &Trial, failure: Failure) -> Failure {
        let mut best = Best { failure, budget: SHRINK_CANDIDATES };
        self.hoist(&mut best);
        let alone = best.failure.value.clone().map(|value| Trial::on_one_value(best.failure.check, value));
        let body =
            serde_json::to_value(alone.as_ref().unwrap_or(trial)).expect("trials hold only what JSON can");
        shrink(&body, |candidate| {
            Trial::deserialize(candidate).is_ok_and(|trial| self.improves(&mut best, &trial))
        });
        self.hoist(&mut best);
        best.failure
    }

    fn hoist(&mut self, best: &mut Best) {
        let check = best.failure.check;
        while let Some(value) = best.failure.value.clone()
            && hoisted(&value)
                .into_iter()
                .any(|value| self.improves(best, &Trial::on_one_value(check, value)))
        {}
    }

    /// Whether `trial` fails as the best so far does. If so, it takes its place.
    fn improves(&mut self, best: &mut Best, trial: &Trial) -> bool {
        if best.budget == 0 || self.patience == 0 {
            return false;
        }
        best.budget -= 1;
        let Err(Stop::Failed(again)) = self.attempt(trial) else { return false };
        if self.judge.killed_the_child(&again) {
            let is_slow = matches!(heading(&again).1, FindingKind::Timeout | FindingKind::OutOfMemory);
            best.budget =
                best.budget.saturating_sub(if is_slow { COST_OF_A_SLOW_DEATH } else { COST_OF_A_DEATH });
        }
        let is_alike =
            (heading(&again), &again.fault.culprit) == (heading(&best.failure), &best.failure.fault.culprit);
        if is_alike {
            best.failure = *again;
        } else if self.judge.killed_the_child(&again) {
            self.file_death(trial, *again);
        } else if self.patience == 0 {
            self.file(trial, *again);
        }
        is_alike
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
        let mut not_tested = self.judge.values.not_tested();
        not_tested.extend((!can_duplicate).then(|| "duplicates: every thread had a new instance".to_owned()));
        not_tested.extend(
            (self.not_held > 0).then(|| format!("{} cases that the subject does not hold", self.not_held)),
        );
        not_tested.extend(self.deadly.iter().map(|check| match check {
            Check::Sharing | Check::Cycles => {
                format!("{check} in any check, after the case that the subject died in")
            }
            _ => format!("the rest of the check on {check}, after the case that the subject died in"),
        }));
        not_tested.extend((self.patience == 0).then(|| "the cases after the last hang or crash".to_owned()));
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
            (Some(_), _) => self
                .examples
                .get(&failure.fault.culprit)
                .is_none_or(|earlier| failure.reach() < earlier.reach()),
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
