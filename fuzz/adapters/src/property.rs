//! The audit of an adapter as the pipeline sees it.
//!
//! A case means what it does in a new process, since that is where its script runs. A process takes too long to start
//! for every case, so most share one, and what is found there is confirmed in a new one.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use truecopy_harness::{Finding, FindingKind, Property, Shape, Source, Verdict};

use crate::case::{Case, Verb};
use crate::session::{Adapter, Outcome, Session, source_of};
use crate::sources::{Pools, random};
use crate::symptom::Symptom;
use crate::{AdapterError, reduce};

/// What may be spent on starting a process for each new loss. The rest are confirmed in one, at the end.
const TIME_TO_CONFIRM: Duration = Duration::from_secs(3);

pub(crate) struct Checks {
    pub adapter: Adapter,
    pub session: RefCell<Session>,
    pub pools: RefCell<Pools>,
    /// Every case gets a new process.
    pub is_isolating: Cell<bool>,
    /// A shrunk case passed in a new process.
    pub was_unconfirmed: Cell<bool>,
    /// The first thing that kept a case from being run.
    pub obstacle: RefCell<Option<AdapterError>>,
    /// By the source of the case, and by whether the process was new.
    outcomes: [RefCell<HashMap<String, Rc<Outcome>>>; 2],
    confirming: Cell<Duration>,
    confirmed: RefCell<BTreeSet<(String, Vec<String>)>>,
}

impl Checks {
    pub fn new(session: Session, adapter: Adapter) -> Self {
        let (pools, is_isolating, was_unconfirmed, obstacle, outcomes, confirming, confirmed) =
            Default::default();
        let session = RefCell::new(session);
        Self {
            adapter,
            session,
            pools,
            is_isolating,
            was_unconfirmed,
            obstacle,
            outcomes,
            confirming,
            confirmed,
        }
    }

    /// As [`Session::run`]. After an obstacle nothing is run, and nothing fails.
    pub fn run(&self, cases: &[Rc<Case>], shows: bool) -> Vec<Rc<Outcome>> {
        let mut obstacle = self.obstacle.borrow_mut();
        let outcomes = obstacle.is_none().then(|| self.session.borrow_mut().run(&self.adapter, cases, shows));
        match outcomes.and_then(|outcomes| outcomes.map_err(|error| *obstacle = Some(error)).ok()) {
            Some(outcomes) => outcomes.into_iter().map(Rc::new).collect(),
            None => cases.iter().map(|_| Rc::default()).collect(),
        }
    }

    /// What `case` does in a new process, or with `is_new` unset, in any.
    pub fn outcome(&self, case: &Case, is_new: bool) -> Rc<Outcome> {
        let source = source_of(case, &self.adapter.vocabulary);
        let known = self.outcomes[usize::from(is_new)..]
            .iter()
            .rev()
            .find_map(|it| it.borrow().get(&source).cloned());
        known.unwrap_or_else(|| {
            if is_new {
                self.session.borrow_mut().refresh();
            }
            let outcome = self.run(&[Rc::new(case.clone())], is_new).remove(0);
            // A death ends its process, so the next may well have had one to itself.
            let is_new = is_new
                || outcome.symptoms.iter().any(Symptom::is_fatal) && self.session.borrow().log.len() == 1;
            self.outcomes[usize::from(is_new)].borrow_mut().insert(source, Rc::clone(&outcome));
            outcome
        })
    }

    /// So that shrinking need not run it again. Only a failure, or a value alone, is likely to come up.
    pub fn remember(&self, case: &Case, outcome: &Rc<Outcome>) {
        if !case.is_history() {
            self.outcomes[0]
                .borrow_mut()
                .insert(source_of(case, &self.adapter.vocabulary), Rc::clone(outcome));
        }
    }

    pub fn forget(&self) {
        self.outcomes[0].borrow_mut().clear();
    }

    /// Those of its symptoms that are losses. A refusal is none, and in a history, nor is what the value suffers alone.
    pub fn losses<'o>(&self, case: &Case, outcome: &'o Outcome, is_new: bool) -> Vec<&'o Symptom> {
        let is_loss = |symptom: &&Symptom| {
            let call = &case.calls[symptom.call];
            if symptom.is_fatal() || !case.is_history() && !matches!(call.verb, Verb::Cut(_)) {
                return symptom.kind != FindingKind::Refused;
            }
            let alone = self.outcome(&call.alone(), is_new);
            // A value that cannot be read alone may fail in any other way too.
            alone.raised.is_none()
                && alone.symptoms.iter().all(|usual| case.is_history() && usual.title != symptom.title)
        };
        outcome
            .symptoms
            .iter()
            .filter(|it| outcome.unmade.is_none() || it.is_fatal())
            .filter(is_loss)
            .collect()
    }

    /// The loss that `case` is about, or else its death.
    pub fn loss(&self, case: &Case, outcome: &Outcome, is_new: bool) -> Option<Symptom> {
        let is_it = |it: &&Symptom| {
            it.is_fatal() || case.focus.as_ref().is_none_or(|focus| focus == it.title_in(case))
        };
        self.losses(case, outcome, is_new).into_iter().find(is_it).cloned()
    }

    pub fn fails_in_a_new_process(&self, case: &Case) -> bool {
        self.loss(case, &self.outcome(case, true), true).is_some()
    }

    /// What it did in a new process, if it has had one.
    pub fn confirmation(&self, case: &Case) -> Option<Rc<Outcome>> {
        self.outcomes[1].borrow().get(&source_of(case, &self.adapter.vocabulary)).cloned()
    }
}

impl Property for Checks {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        random::value(&self.adapter.vocabulary, &self.pools.borrow(), source).into()
    }

    fn check(&self, case: &Case) -> Verdict {
        let is_new = self.is_isolating.get() || case.is_history();
        let loss = self.loss(case, &self.outcome(case, is_new), is_new);
        loss.map_or(Ok(Shape::default()), |symptom| Err(symptom.finding(case)))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        crate::script::summary(case, &self.adapter.vocabulary)
    }

    fn simplify(&self, case: &Case, _: &Finding, still_fails: &mut dyn FnMut(Case) -> bool) {
        reduce::simplify(case, &self.adapter.vocabulary, still_fails);
    }

    fn explain(&self, case: &Case, finding: Finding) -> Option<Finding> {
        let needs =
            Vec::from_iter(case.traits(&self.adapter.vocabulary, false).iter().map(ToString::to_string));
        let (spent, name) =
            (self.confirming.get(), (finding.filing().at.clone().unwrap_or_default(), needs.clone()));
        // If the plainest value fails, or any dies, what came before it is a likely cause.
        let is_worth_it =
            spent < TIME_TO_CONFIRM || needs.is_empty() || finding.is_fatal() || self.was_unconfirmed.get();
        if is_worth_it && !self.confirmed.borrow().contains(&name) {
            self.confirming.set(spent + self.session.borrow().start_time);
            if !self.fails_in_a_new_process(case) {
                self.was_unconfirmed.set(true);
                return None;
            }
            self.confirmed.borrow_mut().insert(name);
        }
        Some(finding.filed(|filing| filing.needs = needs))
    }

    fn traits(&self, case: &Case) -> Vec<String> {
        case.traits(&self.adapter.vocabulary, true).iter().map(ToString::to_string).collect()
    }

    fn size(&self, case: &Case, _: &Finding) -> usize {
        case.cost(&self.adapter.vocabulary)
    }
}
