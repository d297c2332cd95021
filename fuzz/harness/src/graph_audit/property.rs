//! A graph codec as a [`Property`].

use std::cell::Cell;
use std::rc::Rc;

use super::case::{GraphCase, Task, Trial};
use super::hoist::hoisted;
use super::judge::Stop;
use super::{Check, GraphLoss, Reach, Values};
use crate::checks::{nodes_of, type_of};
use crate::pipeline::{Effort, Search, simplify_stored};
use crate::plan::Plan;
use crate::{Abilities, Finding, Property, Shape, Source, Subject, Verdict, supervisor};

/// Every [`Check`] on one [`Subject`], for tools that run them in a way of their own.
#[derive(Clone)]
pub struct GraphChecks<'a> {
    pub(super) make: Rc<dyn Fn() -> Box<dyn Subject> + 'a>,
    pub(super) values: Rc<dyn Values + 'a>,
    pub(super) abilities: Abilities,
    pub(super) known: Vec<GraphLoss>,
    /// How far values may go.
    pub(super) reach: Reach,
    /// Threads are stuck inside the subject, so it cannot be used again.
    pub(super) is_stuck: Cell<bool>,
}

impl<'a> GraphChecks<'a> {
    /// `make` must give an instance that shares nothing with any other, and is called for every case.
    pub fn new(make: impl Fn() -> Box<dyn Subject> + 'a) -> Self {
        let subject = make();
        let (abilities, known) = (subject.abilities(), subject.known_losses());
        let (make, values) = (Rc::new(make), Rc::new(abilities.clone()));
        Self { make, values, abilities, known, reach: Reach::Cyclic, is_stuck: Cell::new(false) }
    }

    /// For a subject whose values need a generator of their own.
    #[must_use]
    pub fn with_values(self, values: impl Values + 'a) -> Self {
        Self { values: Rc::new(values), ..self }
    }

    pub(super) fn effort() -> Effort {
        // A death starts a supervised process again, and with it part of the audit. A remote one costs less.
        let (deaths_of_a_kind, deaths) =
            if supervisor::is_supervised() { (1, usize::MAX) } else { (usize::MAX, 60) };
        let (candidates, familiar, recheck_every) = (1000, 2, u64::MAX);
        Effort {
            candidates,
            familiar,
            recheck_every,
            deaths_of_a_kind,
            deaths_in_a_shrink: 16,
            deaths,
            ..Effort::USUAL
        }
    }

    /// Why the check does not apply to the subject, if it does not.
    pub(super) fn unclaimed(&self, check: Check) -> Option<&'static str> {
        match check {
            Check::Sharing if self.abilities.reach() < Reach::Shared => {
                Some("the subject does not claim sharing")
            }
            Check::Cycles if self.abilities.reach() < Reach::Cyclic => {
                Some("the subject does not claim cycles")
            }
            Check::Canonical if !self.abilities.canonical => {
                Some("the subject does not claim canonical bytes")
            }
            _ => self.values.leaves_out(check),
        }
    }

    /// The one value of a case that failed on its own, as the subject was given it.
    fn lone_value(&self, case: &GraphCase, finding: &Finding) -> Option<Plan> {
        let (Trial::Single(Task::RoundTrip(value) | Task::Canonical(value) | Task::Copy(value)), []) =
            (&case.0, &finding.filing().steps[..])
        else {
            return None;
        };
        self.fit(value).ok()
    }
}

/// How far values may go, if the subject `dies_in` some checks.
pub(super) fn safe_reach(dies_in: impl Fn(Check) -> bool) -> Reach {
    Reach::ALL.into_iter().skip(1).take_while(|reach| !dies_in(reach.check())).last().unwrap_or(Reach::Tree)
}

impl Property for GraphChecks<'_> {
    type Case = GraphCase;

    fn generate(&self, source: &mut Source<'_>) -> GraphCase {
        let claimed =
            Vec::from_iter(Check::ALL.iter().copied().filter(|&check| self.unclaimed(check).is_none()));
        GraphCase(Trial::generate(source.pick(&claimed), self.reach, &*self.values, source))
    }

    fn check(&self, case: &GraphCase) -> Verdict {
        let label = match self.judge(&case.0) {
            Ok(check) => check.name(),
            Err(Stop::Skipped(why)) => why,
            Err(Stop::Failed(finding)) => return Err(finding),
        };
        Ok(Shape {
            label,
            switches: (label == Check::Interleaving.name()).into(),
            ..Shape::of(case.0.parts().0)
        })
    }

    /// No process can go on after a death, so none that is declared is risked.
    fn check_new(&self, case: GraphCase) -> Verdict {
        let dies_in = |check| self.known.iter().any(|loss| loss.deadly_check() == Some(check));
        if case.0.parts().1.iter().copied().any(dies_in) {
            return Ok(Shape::default());
        }
        let sparing = Self { reach: safe_reach(dies_in), ..self.clone() };
        match sparing.check(&case) {
            Err(finding) if self.known.iter().any(|loss| loss.covers(&finding)) && !finding.is_fatal() => {
                Ok(Shape::default())
            }
            Err(finding) => Search::new(&sparing, Self::effort()).excuse(case, finding),
            passed => passed,
        }
    }

    fn simplify(&self, case: &GraphCase, finding: &Finding, still_fails: &mut dyn FnMut(GraphCase) -> bool) {
        if let (Some(check), []) = (Check::named(&finding.filing().check), &finding.filing().steps[..]) {
            let (values, lone) = (case.0.parts().0, self.lone_value(case, finding));
            // The failure may be that of one value among several, or of the value with fewer references.
            let mut whole = values.iter().filter(|_| lone.is_none()).map(|&value| value.clone());
            let mut lesser = values.iter().flat_map(|value| self.lesser(value));
            let mut fails_alone = |value| still_fails(GraphCase(Trial::on_one_value(check, value)));
            if lesser.any(&mut fails_alone)
                || whole.any(&mut fails_alone)
                || lone.iter().flat_map(hoisted).any(fails_alone)
            {
                return;
            }
        }
        // The size of a tall value is its point.
        if !matches!(case.0, Trial::Single(Task::Tall(_))) {
            simplify_stored(case, still_fails);
        }
    }

    fn explain(&self, case: &GraphCase, finding: Finding) -> Option<Finding> {
        let (lone, is_fatal) = (self.lone_value(case, &finding), finding.is_fatal());
        let finding = finding.filed(|filing| {
            // Shrinking has hoisted the part that matters to the root.
            filing.at = filing.at.take().or(lone.as_ref().map(|value| type_of(value.to_graph().root())));
            let parts = filing
                .at
                .clone()
                .into_iter()
                .chain(lone.as_ref().map(|value| Reach::of(value).check().to_string()));
            filing.needs = if is_fatal && supervisor::is_supervised() {
                vec![filing.check.clone()]
            } else {
                parts.collect()
            };
        });
        // That death ends the audit, which would then be clean for having tried next to nothing.
        let has_ended_all = is_fatal && finding.filing().check == Check::Values.name();
        let known = !has_ended_all && self.known.iter().any(|loss| loss.covers(&finding));
        Some(finding.filed(|filing| filing.known = known))
    }

    /// The checks that it builds on or belongs to, and the types of its values.
    fn traits(&self, case: &GraphCase) -> Vec<String> {
        let (values, checks) = case.0.parts();
        let furthest = values.iter().map(|value| Reach::of(value)).max().unwrap_or(Reach::Tree);
        let reaches = Reach::ALL.into_iter().filter(|&reach| reach <= furthest).map(Reach::check);
        let mut traits = Vec::from_iter(reaches.chain(checks.iter().copied()).map(|check| check.to_string()));
        for graph in values.into_iter().map(Plan::to_graph) {
            traits.extend(
                nodes_of(graph.root())
                    .into_values()
                    .flat_map(|node| node.children())
                    .chain([graph.root()])
                    .map(type_of),
            );
        }
        traits
    }

    fn size(&self, _: &GraphCase, finding: &Finding) -> usize {
        finding.value().map_or(0, str::len) + finding.filing().steps.concat().len()
    }

    fn describe(&self, case: &GraphCase) -> Vec<String> {
        match &case.0 {
            Trial::Single(Task::Tall(check)) => {
                vec![format!("a value of 48 levels, for the check on {check}")]
            }
            trial => trial.parts().0.iter().map(|value| format!("value: {value}")).collect(),
        }
    }
}
