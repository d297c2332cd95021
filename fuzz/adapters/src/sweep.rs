//! Runs cases in batches, and hands the search each failure that nothing so far explains.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use truecopy_harness::pipeline::{Effort, Group, Search};

use crate::case::{AFTER_A_FAILURE, Call, Case};
use crate::property::Checks;
use crate::session::Outcome;
use crate::symptom::Symptom;
use crate::term::{Term, Trait};

/// A batch is sized to take about this long, so that a round overruns its time by little.
const BATCH_TIME: Duration = Duration::from_millis(60);
const LARGEST_BATCH: usize = 512;
/// How long the last failure may still be shrunk once the time is up.
const GRACE: Duration = Duration::from_secs(2);
/// How often the calls before a failure are searched for its cause.
const INQUESTS: usize = 2;
const MOST_VICTIMS: usize = 10;

/// A failure is shrunk only if no loss so far explains it, and the like of a death is left out after a second.
const EFFORT: Effort = Effort {
    candidates: 1500,
    familiar: 1,
    recheck_every: u64::MAX,
    deaths_of_a_kind: 1,
    deaths_in_a_shrink: 36,
    deaths: usize::MAX,
    time: Duration::MAX,
};

/// A cause of refusals, which are no losses.
pub(crate) struct Refusal {
    pub needs: BTreeSet<Trait>,
    pub traits: BTreeSet<Trait>,
    pub error: String,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub groups: Vec<Group<Case>>,
    pub cases: usize,
    /// How many of them came back.
    pub read: usize,
    pub refused: Vec<Refusal>,
    /// For fear of another death.
    pub left_out: usize,
    /// Large cases that would have taken the adapter too long.
    pub too_slow: usize,
    /// The titles of failures that did not occur again in a new process.
    pub unsteady: BTreeSet<String>,
}

pub(crate) struct Sweeper<'s> {
    checks: &'s Checks,
    search: Search<'s, Checks>,
    deadline: Instant,
    /// Whether outcomes have the data.
    pub shows: bool,
    /// A result has been seen to depend on earlier calls.
    is_stateful: bool,
    inquests: usize,
    /// The size and the time of the last heavy case with these forms.
    paces: BTreeMap<Vec<usize>, (u32, Duration)>,
    /// How many losses need each trait around the part that changes.
    surroundings: BTreeMap<Trait, usize>,
    tally: Tally,
}

fn forms_of(case: &Case) -> Vec<usize> {
    let mut forms = Vec::new();
    for term in case.calls.iter().flat_map(|call| call.value.terms()) {
        term.visit(&mut |part| forms.extend(if let Term::Made(form, _) = part { Some(*form) } else { None }));
    }
    forms
}

impl<'s> Sweeper<'s> {
    pub fn new(checks: &'s Checks, time: Duration) -> Self {
        let mut search = Search::new(checks, Effort { time: time + GRACE, ..EFFORT });
        // In its round 0, a search explains nothing.
        search.next_round(1);
        let (shows, is_stateful, inquests, paces, surroundings, tally) = Default::default();
        Self {
            checks,
            search,
            deadline: Instant::now() + time,
            shows,
            is_stateful,
            inquests,
            paces,
            surroundings,
            tally,
        }
    }

    /// Runs cases for at most this share of the time that is left, and gives those that it did not get to.
    pub fn sweep(
        &mut self,
        mut cases: VecDeque<Case>,
        share: f64,
        watch: &mut dyn FnMut(&Case, &Outcome),
    ) -> VecDeque<Case> {
        let until = Instant::now() + self.deadline.saturating_duration_since(Instant::now()).mul_f64(share);
        let mut size = 4;
        while !cases.is_empty() && Instant::now() < until && self.checks.obstacle.borrow().is_none() {
            let (batch, started) = (self.batch(&mut cases, size), Instant::now());
            let outcomes = if batch.is_empty() { continue } else { self.checks.run(&batch, self.shows) };
            let time = started.elapsed();
            if batch[0].is_heavy() {
                self.paces.insert(forms_of(&batch[0]), (batch[0].size(), time));
            }
            size = if time < BATCH_TIME { LARGEST_BATCH.min(2 * size) } else { size.div_ceil(2) };
            let (log, mut done) = (self.checks.session.borrow().log.clone(), 0);
            for (case, outcome) in batch.iter().zip(&outcomes) {
                done += 1;
                let earlier = &log[..log.len().saturating_sub(outcomes.len() + 1 - done)];
                let is_spoiled = !self.judge(case, outcome, earlier);
                let outcome = self
                    .checks
                    .confirmation(case)
                    .filter(|_| is_spoiled)
                    .unwrap_or_else(|| Rc::clone(outcome));
                self.count(case, &outcome);
                watch(case, &outcome);
                if is_spoiled || Instant::now() >= self.deadline {
                    break;
                }
            }
            batch.into_iter().skip(done).rev().for_each(|case| cases.push_front(Rc::unwrap_or_clone(case)));
        }
        cases
    }

    /// A heavy case is a batch of its own.
    fn batch(&mut self, cases: &mut VecDeque<Case>, size: usize) -> Vec<Rc<Case>> {
        let mut batch: Vec<Rc<Case>> = Vec::new();
        while let Some(case) = cases.pop_front_if(|next| {
            batch.first().is_none_or(|first| batch.len() < size && !first.is_heavy() && !next.is_heavy())
        }) {
            if !self.search.is_safe(&case) {
                self.tally.left_out += 1;
            } else if case.is_heavy() && self.is_too_slow(&case) {
                self.tally.too_slow += 1;
            } else {
                // What each value does alone must be known before the history has had a chance to spoil the process.
                for call in case.calls.iter().filter(|call| call.is_judged && case.is_history()) {
                    self.checks.outcome(&call.alone(), false);
                }
                batch.push(Rc::new(case));
            }
        }
        batch
    }

    /// A slow adapter is not a hung one. If its time grows with the size, it stays well within the limit.
    fn is_too_slow(&self, case: &Case) -> bool {
        let expected =
            |&(size, time): &(u32, Duration)| time.mul_f64(f64::from(case.size()) / f64::from(size));
        self.paces.get(&forms_of(case)).map(expected).is_some_and(|time| time > self.checks.adapter.timeout)
    }

    fn count(&mut self, case: &Case, outcome: &Outcome) {
        self.tally.cases += usize::from(outcome.unmade.is_none());
        self.tally.read += usize::from(outcome.has_come_back());
        if let Some(raised) =
            outcome.raised.as_ref().filter(|it| it.function == "encode" && !case.is_history())
        {
            let vocabulary = &self.checks.adapter.vocabulary;
            let traits = case.traits(vocabulary, true);
            if self.tally.refused.iter().all(|known| !known.needs.is_subset(&traits)) {
                self.tally.refused.push(Refusal {
                    needs: case.traits(vocabulary, false),
                    traits,
                    error: raised.summary(),
                });
            }
        }
    }

    /// Whether the outcome can be trusted, and so those after it in its batch.
    fn judge(&mut self, case: &Case, outcome: &Rc<Outcome>, earlier: &[Rc<Case>]) -> bool {
        let mut losses = self.checks.losses(case, outcome, false).into_iter();
        losses.all(|symptom| {
            if !symptom.is_fatal() && self.search.explains(case, &symptom.finding(case))
                || self.is_more_of_the_same(case, symptom)
            {
                return true;
            }
            if !self.is_stateful {
                self.checks.remember(case, outcome);
            }
            self.pursue(
                Case { focus: Some(symptom.title_in(case).to_owned()), ..case.clone() },
                symptom,
                earlier,
            )
        })
    }

    /// Where every value changes, as under a key that is not escaped, a few kinds of value say as much as all.
    fn is_more_of_the_same(&self, case: &Case, symptom: &Symptom) -> bool {
        let mut worn = self.surroundings.iter().filter(|(_, losses)| **losses >= MOST_VICTIMS).peekable();
        symptom.victim.is_some() && worn.peek().is_some() && {
            let needs = case.traits(&self.checks.adapter.vocabulary, false);
            let is_victim =
                |need: &Trait| symptom.victim.as_ref().is_some_and(|(name, _)| *name == need.kind);
            worn.any(|(need, _)| needs.contains(need) && !is_victim(need))
        }
    }

    fn pursue(&mut self, case: Case, symptom: &Symptom, earlier: &[Rc<Case>]) -> bool {
        let checks = self.checks;
        let is_doubtful = self.is_stateful || case.is_history();
        if !is_doubtful || checks.fails_in_a_new_process(&case) {
            self.report(case.clone(), symptom);
            if !checks.was_unconfirmed.get() {
                return true;
            }
        }
        let is_real = checks.fails_in_a_new_process(&case);
        if is_real {
            checks.is_isolating.set(true);
            self.report(case, symptom);
            checks.is_isolating.set(false);
        } else if !case.is_heavy() {
            // Whether a large value fits on the stack depends on what has been compiled, which is no state of the adapter's.
            self.is_stateful = true;
            self.inquest(case, symptom, earlier);
        }
        checks.was_unconfirmed.set(false);
        checks.forget();
        is_real
    }

    fn report(&mut self, case: Case, symptom: &Symptom) {
        let finding = symptom.finding(&case);
        let known = self.search.found().groups.len();
        self.search.report(case, finding);
        let vocabulary = &self.checks.adapter.vocabulary;
        for (group, (victim, _)) in self.search.found().groups[known..].iter().zip(&symptom.victim) {
            let needs = group.case.traits(vocabulary, false).into_iter();
            for need in needs
                .filter(|need| need.kind != *victim && !need.kind.is_empty() && need.is_telling(vocabulary))
            {
                *self.surroundings.entry(need).or_default() += 1;
            }
        }
        let needs_failure = |group: &Group<Case>| group.finding.filing().needs == [AFTER_A_FAILURE];
        self.checks.session.borrow_mut().restarts_after_errors =
            self.search.found().groups.iter().any(needs_failure);
    }

    /// `case` fails only after other calls. Finds which.
    fn inquest(&mut self, case: Case, symptom: &Symptom, earlier: &[Rc<Case>]) {
        let has_history = self.search.found().groups.iter().any(|group| group.case.is_history());
        if has_history && !symptom.is_fatal() || case.is_concurrent() {
            return;
        }
        self.inquests += 1;
        let before = earlier
            .iter()
            .filter(|it| !it.is_concurrent() && (!it.is_heavy() || it.is_history()))
            .flat_map(|it| it.calls.iter().cloned());
        let history = Case::from(Vec::from_iter(before.map(Call::unjudged).chain(case.calls)));
        let outcome = (self.inquests <= INQUESTS).then(|| self.checks.outcome(&history, true));
        match outcome.and_then(|outcome| self.checks.loss(&history, &outcome, true)) {
            Some(again) => self.report(history, &again),
            None => drop(self.tally.unsteady.insert(symptom.title.clone())),
        }
    }

    pub fn finish(self) -> Tally {
        Tally { groups: self.search.finish().groups, ..self.tally }
    }
}
