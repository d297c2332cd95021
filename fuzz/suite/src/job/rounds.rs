//! The cases of an audit, in order.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::slice;
use std::time::Instant;

use serde::Deserialize;
use serde_json::json;
use truecopy_harness::pipeline::{Effort, Found, Search};
use truecopy_harness::{Finding, Property};

use super::case::{Case, Check, Subject};
use super::generate;
use super::grid::{self, Variation};
use super::property::{HEAVY, JobChecks, Reply};
use super::report::{SerializerReport, Tally};
use super::samples::offers;
use super::session::{LONG_SECONDS, Session};
use super::shape::Shapes;
use super::value::Value;

/// A hang takes seconds, so one more is spent on shrinking it, and then the audit ends.
pub(super) const EFFORT: Effort =
    Effort { candidates: 400, deaths_in_a_shrink: 4, deaths: 4, ..Effort::USUAL };

/// A misread length shows in as many ways as there are fields.
const MOST_FINDINGS_OF_A_CHECK: usize = 2;
/// The edges share about so many cases of each check, since a new serializer may take milliseconds to make.
const BATCHES: usize = 70;
/// Past this, the seed chooses among the edges.
const MOST_VARIATIONS: usize = 900;
/// The [weight](Value::weight) of all large values together. The lightest go first.
const LARGE_WEIGHT: u64 = 1_000_000;
/// So many earlier values are kept for a failure that may need them.
const LONGEST_HISTORY: usize = 40;
const RANDOM_CASES: u64 = 200;

/// How an audit is run.
#[derive(Debug, Clone, Copy)]
pub struct Settings<'a> {
    /// Chooses the random values and schedules.
    pub seed: u64,
    /// Whether two threads use one serializer, with no `duplicate()`. Nothing else is then checked.
    pub is_shared: bool,
    /// Where findings and their tests are saved.
    pub findings: &'a Path,
}

pub(super) struct Rounds<'r, 's> {
    pub checks: &'r JobChecks<'s>,
    pub settings: Settings<'r>,
    pub search: Search<'r, &'r JobChecks<'s>>,
    pub tally: Tally,
    /// Each failure that was shrunk, as it first was, after the values of the cases before it.
    filed: Vec<(Case, Finding)>,
    history: VecDeque<Value>,
}

#[derive(Deserialize)]
struct Opened {
    serializer: String,
    notes: Vec<String>,
    printed: Option<String>,
    has_statics: bool,
    #[serde(flatten)]
    shapes: Shapes,
}

impl Session {
    /// Audits one serializer. Whatever keeps that from being done is in the report.
    pub fn audit(&self, subject: &Subject, settings: Settings<'_>) -> SerializerReport {
        let (started, mut tally) = (Instant::now(), Tally::default());
        let checks = &self.open(subject, &mut tally);
        let mut rounds = Rounds::new(&checks, settings, tally);
        if let Some(values) = rounds.find_values() {
            if !settings.is_shared {
                rounds.try_values(&values);
            }
            rounds.try_races(&values);
        }
        let (tally, found) = rounds.finish();
        SerializerReport::new(checks, tally, found, settings.findings, started.elapsed())
    }

    pub(super) fn open(&self, subject: &Subject, tally: &mut Tally) -> JobChecks<'_> {
        let mut checks = JobChecks::new(self, subject.clone());
        match self.ask::<Opened>("open", json!({"subject": subject}), LONG_SECONDS) {
            Ok(Ok(Opened { serializer, notes, printed, has_statics, shapes })) => {
                (tally.serializer, tally.notes, checks.shapes) = (Some(serializer), notes, shapes);
                checks.has_statics = has_statics;
                checks.hear(printed);
                tally.not_built = checks.learn_classes();
            }
            Ok(Err(failure)) => checks.hinder(failure.message()),
            Err(error) => checks.hinder(error),
        }
        checks
    }
}

impl<'r, 's> Rounds<'r, 's> {
    pub fn new(checks: &'r &'r JobChecks<'s>, settings: Settings<'r>, tally: Tally) -> Self {
        Self {
            checks,
            settings,
            search: Search::new(checks, EFFORT),
            tally,
            filed: Vec::new(),
            history: VecDeque::new(),
        }
    }

    /// Runs a case, unless the audit cannot go on. Only a failure of a new kind is shrunk.
    pub fn attempt(&mut self, case: Case) -> Reply {
        if self.checks.obstacle().is_some() || !self.search.is_safe(&case) {
            self.tally.left_out += 1;
            return Reply::default();
        }
        let reply = self.checks.run(&case);
        *self.tally.cases.entry(case.check).or_default() +=
            usize::from(reply.checked > 0 || reply.finding.is_some());
        let earlier = self.history.iter().filter(|_| case.race.is_none());
        if let Some(finding) = reply.finding.clone().filter(|finding| self.is_new(case.check, finding)) {
            let values = earlier.chain(&case.values).cloned().collect();
            self.filed.push((Case { values, ..case.clone() }, finding.clone()));
            self.search.report(case, finding);
        } else if self.checks.has_statics && case.check == Check::RoundTrip {
            self.history.extend(case.values.into_iter().filter(|value| value.weight() <= HEAVY));
            self.history.drain(..self.history.len().saturating_sub(LONGEST_HISTORY));
        }
        reply
    }

    fn is_new(&self, check: Check, finding: &Finding) -> bool {
        // One race shows in many ways, unless the user has asked to see those.
        let most =
            if check == Check::Threads && !self.settings.is_shared { 1 } else { MOST_FINDINGS_OF_A_CHECK };
        let filed = || self.filed.iter().filter(|(case, _)| case.check == check);
        (filed().count() < most || finding.is_fatal()) && filed().all(|(_, known)| !known.is_like(finding))
    }

    pub fn has_found(&self, check: Check) -> bool {
        self.filed.iter().any(|(case, _)| case.check == check)
    }

    /// Static fields carry state from case to case, so a shrunk one may need those before it. A new JVM tells.
    fn finish(mut self) -> (Tally, Found<Case>) {
        let (checks, mut found) = (self.checks, self.search.finish());
        let alone = |case: &Case| {
            checks.session.stop();
            checks.run(case).finding
        };
        for group in found.groups.iter_mut().filter(|group| checks.has_statics && !group.finding.is_fatal()) {
            if alone(&group.case).is_some() {
                continue;
            }
            let first = self.filed.iter().find(|(_, finding)| finding.is_like(&group.finding));
            match first.and_then(|(case, _)| Some((case.clone(), alone(case)?))) {
                Some(whole) => (group.case, group.finding) = whole,
                None => self.tally.notes.push(format!(
                    "The finding of {} needs what earlier cases left in static fields, and does not replay alone.",
                    group.finding.filing().check
                )),
            }
        }
        (self.tally, found)
    }

    /// Two full values that differ everywhere, and that the serializer takes.
    pub fn find_values(&mut self) -> Option<[Value; 2]> {
        let (checks, mut refusal) = (self.checks, None);
        let mut taken = |turn, other: Option<&Value>| {
            let mut is_taken = |value: &Value| {
                let reply = self.attempt(checks.case(Check::RoundTrip, vec![value.clone()], None));
                refusal = refusal.take().or(reply.refused.into_values().next());
                reply.checked > 0 || reply.finding.is_some()
            };
            offers(&checks.shapes, checks.shapes.root, turn)
                .filter(|it| Some(it) != other)
                .find(&mut is_taken)
        };
        let first = checks.obstacle().is_none().then(|| taken(0, None)).flatten();
        let values = first.map(|first| [taken(1, Some(&first)).unwrap_or(first.clone()), first]);
        if values.is_none() {
            checks.hinder(refusal.map_or("no value of its type could be made".to_owned(), |it| {
                format!("it refused every value, as with {it}. Name a static method that returns one with --factory")
            }));
        }
        values.map(|[other, first]| [first, other])
    }

    fn try_values(&mut self, [base, other]: &[Value; 2]) {
        let all = grid::around(&self.checks.shapes, base).into_iter();
        let (large, mut small): (Vec<_>, Vec<_>) = all.partition(|it| it.whole.weight() > HEAVY);
        if small.len() > MOST_VARIATIONS {
            self.tally.notes.push(format!(
                "Of {} edge values, {MOST_VARIATIONS} were tried. Another --seed tries others.",
                small.len()
            ));
            fastrand::Rng::with_seed(self.settings.seed).shuffle(&mut small);
            small.truncate(MOST_VARIATIONS);
        }
        for check in Check::ON_ONE_THREAD {
            self.attempt(self.checks.case(check, vec![base.clone(), other.clone()], None));
        }
        for (number, batch) in small.chunks(small.len().div_ceil(BATCHES).max(3)).enumerate() {
            let is_due = |check: &Check| number % 4 == 0 || !check.is_of_instances();
            for check in Check::ON_ONE_THREAD.into_iter().filter(is_due) {
                self.try_variations(check, batch, Some(other));
            }
        }
        for index in 0..RANDOM_CASES {
            self.attempt(generate::seeded(self.settings.seed, index, |source| self.checks.generate(source)));
        }
        self.try_large(large);
    }

    fn try_large(&mut self, mut large: Vec<Variation>) {
        // Lengths that are written by hand are the likely ones to be wrong, and such code is the quickest.
        let (checks, budget): (&[Check], _) = match self.checks.subject {
            Subject::Class { .. } | Subject::Own { .. } => (&[Check::RoundTrip], LARGE_WEIGHT),
            _ => (&[Check::RoundTrip, Check::StreamCopy], 2 * LARGE_WEIGHT),
        };
        large.sort_by_key(|it| it.whole.weight());
        let (mut weight, mut skipped) = (0, BTreeSet::new());
        for variation in large {
            weight = variation.whole.weight().saturating_add(weight);
            if weight > budget {
                skipped.extend(variation.label.split(" = ").next().map(str::to_owned));
            } else {
                checks
                    .iter()
                    .for_each(|&check| self.try_variations(check, slice::from_ref(&variation), None));
            }
        }
        if !skipped.is_empty() {
            let fields = Vec::from_iter(skipped).join(", ");
            self.tally.notes.push(format!("To save time, the largest values were not tried in: {fields}."));
        }
    }

    fn try_variations(&mut self, check: Check, batch: &[Variation], other: Option<&Value>) {
        let values = batch.iter().map(|it| &it.whole).chain(other).cloned().collect();
        let reply = self.attempt(self.checks.case(check, values, None));
        for (at, reason) in reply.refused {
            self.tally.refused.entry(reason).or_default().extend(batch.get(at).map(|it| it.label.clone()));
        }
    }
}
