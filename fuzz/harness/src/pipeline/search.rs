//! The driver: it tries cases, shrinks those that fail, and keeps the smallest example of each cause.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Census, Property, Shape, Verdict, edits};
use crate::{Finding, FindingKind, Source, generate, panics, supervisor};

/// A hang takes seconds, so it counts as this many deaths.
const COST_OF_A_HANG: usize = 12;
/// A failure that shows in a new way is shrunk so many times, even if a familiar cause could explain it.
const ARRIVALS_OF_A_SYMPTOM: usize = 12;
const PASSED_OVER: &str = "passed over";
const SEEDED_INPUT_BYTES: usize = 512;

/// What a [`Search`] may spend. Deaths are those of a process, and a hang counts as twelve.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// How many simpler cases are tried for one failure.
    pub candidates: usize,
    /// After so many arrivals at a finding, the failures that it would explain are not shrunk.
    pub familiar: usize,
    /// In one round of so many they are, since a familiar cause may hide another.
    pub recheck_every: u64,
    /// After so many deaths of one cause, cases that have all it needs are left out.
    pub deaths_of_a_kind: usize,
    /// Shrinking one failure stops after so many.
    pub deaths_in_a_shrink: usize,
    /// After so many, every case is left out.
    pub deaths: usize,
    /// How long it may go on.
    pub time: Duration,
}

impl Effort {
    /// Enough for a serde format.
    pub const USUAL: Self = Self {
        candidates: 5000,
        familiar: 12,
        recheck_every: 12,
        deaths_of_a_kind: 5,
        deaths_in_a_shrink: 150,
        deaths: 150,
        time: Duration::MAX,
    };
}

/// How a search stands, or how it ended.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Found<C> {
    /// How many cases were run, apart from shrinking.
    pub cases: usize,
    /// How many were not, for fear of another death.
    pub left_out: usize,
    /// What the cases were like.
    pub census: Census,
    /// One for each cause, in the order that they were met.
    pub groups: Vec<Group<C>>,
    rounds: u64,
    deaths: usize,
}

/// The failures that are taken for one bug.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Group<C> {
    /// The smallest case.
    pub case: C,
    /// How it fails.
    pub finding: Finding,
    /// Its [size](Property::size).
    pub size: usize,
    /// How many failures shrank to this cause.
    pub arrivals: usize,
}

impl<C> Found<C> {
    /// How many were [passed over](Search::pass_over).
    pub(crate) fn passed_over(&self) -> usize {
        self.census.counted(PASSED_OVER)
    }

    /// How many cases failed as `finding` did, shrunk or not.
    pub(crate) fn failures_like(&self, finding: &Finding) -> usize {
        self.census.counted(&label(finding))
    }
}

fn label(finding: &Finding) -> String {
    format!("{}: {}", finding.filing().check, finding.kind())
}

fn symptom_label(finding: &Finding) -> String {
    format!("{}, as {:?}", label(finding), finding.filing().symptom)
}

fn cost(finding: &Finding) -> usize {
    match finding.kind() {
        _ if !finding.is_fatal() => 0,
        FindingKind::Timeout | FindingKind::Deadlock => COST_OF_A_HANG,
        _ => 1,
    }
}

fn has_needs_of(finding: &Finding, traits: &[String]) -> bool {
    finding.filing().needs.iter().all(|need| traits.contains(need))
}

/// Tries cases of one [`Property`], which has an example.
pub struct Search<'p, P: Property> {
    property: &'p P,
    effort: Effort,
    found: Found<P::Case>,
    started: Instant,
    is_resumable: bool,
    /// Panics that were met on the way to shrinking something else, and have yet to be filed.
    stray_panics: Vec<(P::Case, Finding)>,
}

impl<'p, P: Property> Search<'p, P> {
    /// One that has tried nothing yet.
    pub fn new(property: &'p P, effort: Effort) -> Self {
        let (cases, left_out, census, groups, rounds, deaths) = Default::default();
        let found = Found { cases, left_out, census, groups, rounds, deaths };
        Self {
            property,
            effort,
            found,
            started: Instant::now(),
            is_resumable: false,
            stray_panics: Vec::new(),
        }
    }

    /// The search that is the task of a [supervised](supervisor) process. It saves its progress between rounds,
    /// and goes on from there in the next process if this one dies. In any other process this is [`new`](Search::new).
    pub fn resumable(property: &'p P, effort: Effort) -> Self {
        let time = effort.time.saturating_sub(supervisor::time_of_earlier_children());
        let new = Self::new(property, Effort { time, ..effort });
        Self { found: supervisor::saved_progress().unwrap_or(new.found), is_resumable: true, ..new }
    }

    /// The number of the next round, if that is below `rounds` and there is time for it. A round's cases must
    /// follow from its number and from [`found`](Search::found).
    pub fn next_round(&mut self, rounds: u64) -> Option<u64> {
        if self.is_resumable {
            supervisor::save_progress(&self.found);
        }
        let round = self.found.rounds;
        (round < rounds && (round == 0 || !self.is_late())).then(|| {
            self.found.rounds += 1;
            round
        })
    }

    /// A process that was started again goes on at least as far as the call that killed the last.
    fn is_late(&self) -> bool {
        self.effort
            .time
            .checked_add(supervisor::time_to_catch_up())
            .is_some_and(|time| self.started.elapsed() >= time)
    }

    /// Tries so many generated cases. The same seed gives the same ones.
    pub fn try_seeded(&mut self, seed: u64, cases: u64) {
        while let Some(round) = self.next_round(cases) {
            let mut input = [0; SEEDED_INPUT_BYTES];
            generate::seeded(seed, round).fill(&mut input);
            self.try_case(self.property.generate(&mut Source::new(&input)));
        }
    }

    /// [Runs](Search::run) `case` if that [is safe](Search::is_safe).
    pub fn try_case(&mut self, case: P::Case) {
        if self.is_safe(&case) { self.run(case).map_or((), drop) } else { self.found.left_out += 1 }
    }

    /// Counts a case that is not run, and is not one of those that [`left_out`](Found::left_out) counts.
    pub(crate) fn pass_over(&mut self) {
        self.found.census.count(PASSED_OVER);
    }

    /// Whether there is no reason to expect that `case` would cost one death too many.
    pub fn is_safe(&self, case: &P::Case) -> bool {
        self.found.deaths < self.effort.deaths && !self.fears(|| self.property.traits(case))
    }

    /// Whether cases with these traits are left out.
    pub(crate) fn fears(&self, traits: impl FnOnce() -> Vec<String>) -> bool {
        let traits = LazyCell::new(traits);
        let is_feared =
            |group: &&Group<_>| group.arrivals * cost(&group.finding) >= self.effort.deaths_of_a_kind;
        self.found.groups.iter().filter(is_feared).any(|group| has_needs_of(&group.finding, &traits))
    }

    /// Runs `case`. If it fails, it is shrunk and filed, and this gives the finding as it first was.
    pub fn run(&mut self, case: P::Case) -> Option<Finding> {
        self.found.cases += 1;
        match self.attempt(&case) {
            Ok(shape) => {
                self.found.census.add(&shape, 1);
                self.found.census.count(shape.label);
                None
            }
            Err(finding) => {
                self.report(case, finding.clone());
                Some(finding)
            }
        }
    }

    /// Shrinks and files a failure that has occurred, whether or not it occurs again.
    pub fn report(&mut self, case: P::Case, finding: Finding) {
        self.file(case, finding, true);
        while let Some((case, panic)) = self.stray_panics.pop() {
            if !self.has_filed(&panic) {
                self.file(case, panic, true);
            }
        }
    }

    fn has_filed(&self, panic: &Finding) -> bool {
        self.found.groups.iter().any(|group| group.finding.place_of_panic() == panic.place_of_panic())
    }

    fn attempt(&mut self, case: &P::Case) -> Verdict {
        panics::catch(|| self.property.check(case))
            .flatten()
            .inspect_err(|finding| self.found.deaths += cost(finding))
    }

    fn file(&mut self, case: P::Case, finding: Finding, files_other_deaths: bool) {
        self.found.census.count(&label(&finding));
        self.found.census.count(&symptom_label(&finding));
        if !self.found.rounds.is_multiple_of(self.effort.recheck_every)
            && let Some(at) = self.explanation(&case, &finding)
        {
            // Deaths count towards leaving out the like.
            self.found.groups[at].arrivals += usize::from(finding.is_fatal());
            return;
        }
        let (case, finding) = self.shrink_filing(case, finding, files_other_deaths);
        let Some(finding) = self.property.explain(&case, finding) else { return };
        let size = self.property.size(&case, &finding);
        let Some(group) = self.found.groups.iter_mut().find(|group| group.finding.has_cause_of(&finding))
        else {
            return self.found.groups.push(Group { case, finding, size, arrivals: 1 });
        };
        group.arrivals += 1;
        if size < group.size {
            (group.case, group.finding, group.size) = (case, finding, size);
        }
    }

    /// Whether a familiar cause would account for this failure, so that [reporting](Search::report) it adds nothing.
    pub fn explains(&self, case: &P::Case, finding: &Finding) -> bool {
        self.explanation(case, finding).is_some()
    }

    /// The familiar group that would account for `case`. However common a cause is, it cannot hide another that occurs without it.
    fn explanation(&self, case: &P::Case, finding: &Finding) -> Option<usize> {
        let traits = LazyCell::new(|| self.property.traits(case));
        let is_usual = self.found.census.counted(&symptom_label(finding)) > ARRIVALS_OF_A_SYMPTOM;
        let is_alike = |known: &Finding| {
            (known.is_like(finding) || finding.filing().at.is_none() && known.heading() == finding.heading())
                && known.place_of_panic() == finding.place_of_panic()
                && (is_usual || [&*known.filing().symptom, ""].contains(&&*finding.filing().symptom))
        };
        self.found.groups.iter().position(|group| {
            group.arrivals >= self.effort.familiar
                && is_alike(&group.finding)
                && has_needs_of(&group.finding, &traits)
        })
    }

    /// The simplest case found that fails [like](Finding::is_like) `case`, and its finding.
    pub fn shrink(&mut self, case: P::Case, finding: Finding) -> (P::Case, Finding) {
        self.shrink_filing(case, finding, false)
    }

    fn shrink_filing(
        &mut self,
        mut case: P::Case,
        mut finding: Finding,
        files_other_deaths: bool,
    ) -> (P::Case, Finding) {
        let (property, mut candidates) = (self.property, self.effort.candidates);
        let most_deaths = self.found.deaths.saturating_add(self.effort.deaths_in_a_shrink);
        while candidates > 0 {
            let mut simpler = None;
            property.simplify(&case, &finding, &mut |candidate| {
                if candidates == 0 || self.found.deaths >= most_deaths || self.is_late() {
                    edits::IS_SPENT.set(true);
                    return false;
                }
                candidates -= 1;
                if self.fears(|| property.traits(&candidate)) {
                    return false;
                }
                match self.attempt(&candidate) {
                    Err(again)
                        if again.is_like(&finding)
                            && again.place_of_panic() == finding.place_of_panic()
                            && {
                                let best = simpler
                                    .as_ref()
                                    .map_or((&case, &finding), |(case, finding)| (case, finding));
                                property.fails_for_same_cause(best, (&candidate, &again))
                            } =>
                    {
                        simpler = Some((candidate, again));
                        return true;
                    }
                    Err(other) if other.is_fatal() && files_other_deaths => {
                        self.file(candidate, other, false)
                    }
                    Err(other) if other.kind() == FindingKind::Panic => {
                        let is_noted =
                            |(_, noted): &(_, Finding)| noted.place_of_panic() == other.place_of_panic();
                        if !self.stray_panics.iter().any(is_noted) {
                            self.stray_panics.push((candidate, other));
                        }
                    }
                    _ => {}
                }
                false
            });
            edits::IS_SPENT.set(false);
            let Some(simpler) = simpler else { break };
            (case, finding) = simpler;
        }
        (case, finding)
    }

    /// For [`Property::check_new`]: a pass if `case`, which failed, shrinks to a loss that the subject declares, and
    /// so does any panic on the way.
    pub fn excuse(mut self, case: P::Case, finding: Finding) -> Verdict {
        let (mut next, mut places) = (Some((case, finding)), Vec::new());
        while let Some((case, finding)) = next {
            places.push(finding.place_of_panic().map(str::to_owned));
            let (case, finding) = self.shrink(case, finding);
            if let Some(new) = self.property.explain(&case, finding).filter(|finding| !finding.filing().known)
            {
                return Err(new);
            }
            self.stray_panics
                .retain(|(_, panic)| places.iter().all(|place| place.as_deref() != panic.place_of_panic()));
            next = self.stray_panics.pop();
        }
        Ok(Shape::default())
    }

    /// How it stands.
    pub fn found(&self) -> &Found<P::Case> {
        &self.found
    }

    /// How it ended.
    pub fn finish(self) -> Found<P::Case> {
        self.found
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::Oracle;

    /// No simpler case fails. It counts the candidates that are built.
    struct Stubborn(Cell<usize>);

    impl Property for Stubborn {
        type Case = Vec<Vec<u8>>;

        fn generate(&self, _: &mut Source<'_>) -> Self::Case {
            vec![vec![9; 60]; 60]
        }

        fn check(&self, _: &Self::Case) -> Verdict {
            Ok(Shape::default())
        }

        fn describe(&self, _: &Self::Case) -> Vec<String> {
            Vec::new()
        }

        fn simplify(&self, case: &Self::Case, _: &Finding, still_fails: &mut dyn FnMut(Self::Case) -> bool) {
            edits::simplify_stored(case, &mut |simpler| {
                self.0.update(|built| built + 1);
                still_fails(simpler)
            });
        }
    }

    #[test]
    fn no_candidate_is_built_once_the_effort_is_spent() {
        let (property, effort) = (Stubborn(Cell::new(0)), Effort { candidates: 10, ..Effort::USUAL });
        let case = property.generate(&mut Source::new(&[]));
        Search::new(&property, effort)
            .shrink(case, Finding::new(Oracle::RoundTrip, FindingKind::Refused, ""));
        assert_eq!(property.0.get(), 11);
    }
}
