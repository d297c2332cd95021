//! The audit of one serializer as the pipeline sees it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use truecopy_harness::text::printable;
use truecopy_harness::{Finding, FindingKind, Oracle, Property, Shape, Source, Step, Timeline, Verdict};

use super::case::{Case, Check, Race, Subject, Switch, name_of};
use super::session::{LONG_SECONDS, Session, USUAL_SECONDS};
use super::shape::Shapes;
use super::value::Value;
use super::{generate, reduce};

/// A value of this [weight](Value::weight) is tried alone, and has more time.
pub(super) const HEAVY: u64 = 1000;

pub(super) struct JobChecks<'s> {
    pub session: &'s Session,
    pub subject: Subject,
    pub shapes: Shapes,
    /// Whether the serializer has static fields that one case may change for the next.
    pub has_statics: bool,
    is_replay: bool,
    /// The first thing that kept a case from being run.
    obstacle: RefCell<Option<String>>,
    /// The first line that the job printed.
    pub printed: RefCell<Option<String>>,
}

/// What became of a case.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Reply {
    /// How many of its values were.
    pub checked: usize,
    /// Why a class would not make a value, and why the serializer would not write one, by its place.
    pub unmade: BTreeMap<usize, String>,
    pub refused: BTreeMap<usize, String>,
    /// For each thread of a race that has no switch, where one could be.
    pub forks: Vec<Vec<Switch>>,
    switches: usize,
    printed: Option<String>,
    fault: Option<Fault>,
    #[serde(skip)]
    pub finding: Option<Finding>,
}

#[derive(Deserialize)]
struct Fault {
    kind: FindingKind,
    at: Option<String>,
    detail: String,
    value: Option<String>,
    came_back: Option<String>,
    timeline: Option<Vec<Step>>,
}

impl Fault {
    fn finding(self, check: Check) -> Finding {
        let oracle = if self.kind == FindingKind::Aliased { Oracle::Independent } else { check.oracle() };
        let mut finding = Finding::new(oracle, self.kind, self.detail);
        if let Some(value) = self.value {
            finding = finding.showing(&value, self.came_back.as_deref());
        }
        if let Some(steps) = self.timeline {
            finding = finding.with_timeline(Timeline::of_steps(&["thread 1", "thread 2"], steps));
        }
        finding.filed(|filing| filing.at = self.at.as_deref().map(printable))
    }
}

impl<'s> JobChecks<'s> {
    pub fn new(session: &'s Session, subject: Subject) -> Self {
        let (shapes, obstacle, printed) = Default::default();
        Self { session, subject, shapes, has_statics: false, is_replay: false, obstacle, printed }
    }

    /// For a saved case, which names its own subject.
    pub fn replaying(session: &'s Session) -> Self {
        Self { is_replay: true, ..Self::new(session, Subject::Own { name: String::new() }) }
    }

    pub fn obstacle(&self) -> Option<String> {
        self.obstacle.borrow().clone()
    }

    pub fn hinder(&self, reason: impl ToString) {
        self.obstacle.borrow_mut().get_or_insert_with(|| printable(&reason.to_string()));
    }

    pub fn hear(&self, printed: Option<String>) {
        let mut first = self.printed.borrow_mut();
        *first = first.take().or(printed);
    }

    pub fn case(&self, check: Check, values: Vec<Value>, race: Option<Race>) -> Case {
        Case { job: self.session.job.clone(), subject: self.subject.clone(), check, values, race }
    }

    pub fn run(&self, case: &Case) -> Reply {
        let is_long = self.is_replay || case.values.iter().any(|value| value.weight() > HEAVY);
        let mut request = json!(case);
        request["sweep"] = self.is_replay.into();
        let answer =
            self.session.ask::<Reply>("check", request, if is_long { LONG_SECONDS } else { USUAL_SECONDS });
        let mut reply = Reply::default();
        match answer {
            Ok(Ok(answered)) => reply = answered,
            Ok(Err(failure)) if failure.kind() == FindingKind::Refused => self.hinder(failure.message()),
            Ok(Err(death)) => reply.finding = Some(death.fatal()),
            Err(error) => self.hinder(error),
        }
        self.hear(reply.printed.take());
        if let Some(fault) = reply.fault.take() {
            let finding = fault.finding(case.check);
            reply.finding =
                Some(if finding.kind() == FindingKind::Deadlock { finding.fatal() } else { finding });
        }
        // Threads that are stuck may hold locks that every later case needs.
        if reply.finding.as_ref().is_some_and(Finding::is_fatal) {
            self.session.stop();
        }
        if let Some(reason) = reply.unmade.values().next().filter(|_| self.is_replay) {
            self.hinder(format_args!("a value can no longer be made: {reason}"));
        }
        reply.finding =
            reply.finding.map(|finding| finding.filed(|filing| filing.check = name_of(case.check)));
        reply
    }
}

impl Property for &JobChecks<'_> {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let values = source.several(2, 4, |source| generate::random(&self.shapes, self.shapes.root, source));
        self.case(source.pick(&Check::ON_ONE_THREAD), values.into_iter().flatten().collect(), None)
    }

    fn check(&self, case: &Case) -> Verdict {
        let Reply { finding, checked, switches, .. } = self.run(case);
        finding.map_or(Ok(Shape { values: checked, switches, ..Shape::default() }), Err)
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let heading = format!("{} of {}. {}", name_of(case.check), case.subject.name(), case.check.about());
        [heading].into_iter().chain(case.lines()).collect()
    }

    fn simplify(&self, case: &Case, _: &Finding, still_fails: &mut dyn FnMut(Case) -> bool) {
        reduce::simplify(case, still_fails);
    }
}
