//! The cases of an audit, in order, and the count of what they reached.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::atlas::{Atlas, Form, ROOT};
use super::cover::Cover;
use super::datum::Datum;
use super::grid::{self, Focus};
use super::property::{Case, Input, TypeChecks, about};
use super::stored::Sample;
use super::trial::{MAKING, Outcome, crashed};
use super::{TypeCause, generate, tidy};
use crate::Finding;
use crate::pipeline::{Effort, Found, Search};
use crate::supervisor::key_of;

/// A death starts the whole audit again, and a hang takes seconds, so little is spent on either.
pub(super) const EFFORT: Effort = Effort {
    candidates: 2000,
    familiar: usize::MAX,
    recheck_every: 1,
    deaths_of_a_kind: 1,
    deaths_in_a_shrink: 6,
    deaths: 60,
    ..Effort::USUAL
};

const OTHER_SIBLINGS: u64 = 200;

/// What the values of an audit had.
#[derive(Default)]
pub(super) struct Reach {
    pub values: usize,
    /// How many were read back, rightly or not.
    pub compared: usize,
    pub left_out: usize,
    /// The parts that were compared, or were themselves at fault.
    pub tried: BTreeSet<String>,
    /// Those of a value that failed elsewhere, each with that other place.
    pub hidden: BTreeMap<String, String>,
}

/// The values of one field that left no trace of it in what was written.
#[derive(Default)]
struct Silence {
    by_recording: HashMap<u64, Datum>,
    pair: Option<(Datum, Datum)>,
    is_ever_written: bool,
    is_standard: bool,
}

pub(super) struct Rounds<'r, 'a, 't> {
    checks: &'r TypeChecks<'a, 't>,
    search: Search<'r, TypeChecks<'a, 't>>,
    /// What has been shrunk once already.
    filed: HashSet<u64>,
    parts: BTreeSet<String>,
    /// The sets of parts for which other siblings have been tried.
    pursued: HashSet<Vec<String>>,
    reach: Reach,
    silences: BTreeMap<String, Silence>,
    /// Set where the values are wanted as samples to store. What they lose by themselves is then no finding.
    cover: Option<&'r mut Cover>,
}

impl<'r, 'a, 't> Rounds<'r, 'a, 't> {
    pub fn new(checks: &'r TypeChecks<'a, 't>, cover: Option<&'r mut Cover>) -> Self {
        let (filed, pursued, reach, silences) = Default::default();
        let parts = checks.trial.knowledge.atlas.parts().into_keys().collect();
        Self { checks, search: Search::new(checks, EFFORT), filed, parts, pursued, reach, silences, cover }
    }

    fn atlas(&self) -> &'a Atlas {
        &self.checks.trial.knowledge.atlas
    }

    fn is_round_trip(&self) -> bool {
        self.checks.trial.successor.is_none() && self.cover.is_none()
    }

    pub fn finish(self) -> (Found<Case>, Reach) {
        (self.search.finish(), self.reach)
    }

    /// What the survey has already found.
    pub fn try_type(&mut self) {
        for (input, crash) in &self.atlas().crashes {
            let finding = crashed(crash.clone().during(MAKING), crash.filing().at.clone());
            self.file(&Input::Made(input.clone()), finding);
        }
        for flaw in self.checks.flaws().into_iter().filter(|_| self.is_round_trip()).collect::<Vec<_>>() {
            self.file(&Input::Flaw, flaw);
        }
    }

    pub fn try_stored(&mut self, samples: &[Sample]) {
        // Samples cannot be shrunk, so the first to show a fault had better be short.
        let mut samples = Vec::from_iter(samples);
        samples.sort_by_key(|sample| sample.bytes.len());
        for case in samples.into_iter().map(|sample| Case::from(Input::Stored(sample.clone()))) {
            self.checks.run(&case).lapses.into_iter().for_each(|lapse| self.file(&case.input, lapse.finding));
        }
    }

    pub fn try_values(&mut self, seed: u64, random_values: u64) {
        let atlas = self.atlas();
        // Samples are to be few and full, and a finding is to be small.
        if self.cover.is_some() {
            self.try_tidy();
        }
        if let Some(least) = atlas.least(ROOT) {
            let is_clear = self.try_input(least.clone(), None, false).is_some();
            grid::around(atlas, least, &mut |input, focus| {
                let values = self.reach.values;
                self.try_input(input.clone(), focus, false);
                if let Some(focus) = focus.filter(|_| self.reach.values == values) {
                    self.try_other_siblings(input, focus);
                }
            });
            // If the simplest value fails, so may all that are near it.
            if let Some(full) = self.try_tidy().filter(|_| !is_clear) {
                grid::around(atlas, &full, &mut |input, _| drop(self.try_input(input.clone(), None, false)));
            }
        }
        for case in (0..self.checks.examples.len()).map(|at| Case::from(Input::Example(at))) {
            let outcome = self.checks.run(&case);
            self.take(&case, outcome);
        }
        for input in (0..random_values).filter_map(|index| generate::seeded(atlas, seed, index)) {
            self.try_input(input, None, true);
        }
        for (at, silence) in std::mem::take(&mut self.silences) {
            if let Some((one, other)) =
                silence.pair.filter(|_| silence.is_standard || !silence.is_ever_written)
            {
                self.search
                    .run(Case { input: Input::Pair(one, other), about: Some((at, TypeCause::NeverWritten)) });
            }
        }
    }

    /// The type refused `input`. If that has a part which nothing else has had, its field may need others to suit it.
    fn try_other_siblings(&mut self, input: &Datum, Focus { record, field, path }: &Focus<'_>) {
        let (atlas, mut wanted) = (self.atlas(), Vec::new());
        atlas.walk(input).iter().for_each(|visit| atlas.parts_at(visit, &mut |part, _| wanted.push(part)));
        wanted.retain(|part| !self.reach.tried.contains(part) && !self.reach.hidden.contains_key(part));
        let Some(pinned) = input.at(path).filter(|_| !wanted.is_empty() && self.pursued.insert(wanted))
        else {
            return;
        };
        let (form, values) = (Form::Record((*record).clone()), self.reach.values);
        for mut value in (0..OTHER_SIBLINGS).filter_map(|index| generate::seeded_form(atlas, &form, index)) {
            let Datum::Map(_, entries) = &mut value else { continue };
            entries.retain(|(key, _)| key.as_text() != Some(&field.name));
            entries.push((Datum::Name(field.name.clone()), pinned.clone()));
            self.try_input(input.with(&path[..path.len() - 1], value), None, false);
            if self.reach.values > values {
                return;
            }
        }
    }

    /// Gives the first input that came back.
    fn try_tidy(&mut self) -> Option<Datum> {
        Vec::from_iter(tidy::inputs(self.atlas()).filter_map(|input| self.try_input(input, None, true)))
            .into_iter()
            .next()
    }

    /// Gives the input, as it was mended, if nothing kept it from being compared.
    fn try_input(&mut self, input: Datum, focus: Option<&Focus<'_>>, may_mend: bool) -> Option<Datum> {
        let case = Case::from(Input::Made(input));
        if !self.search.is_safe(&case) {
            self.reach.left_out += 1;
            return None;
        }
        let (case, outcome) = match case.input {
            Input::Made(input) if may_mend => self.checks.run_mended(input),
            _ => (case.clone(), self.checks.run(&case)),
        };
        let is_clear = outcome.untaken.is_none() && outcome.hindrance.is_none();
        if let (Some(focus), Some(sent), Input::Made(input)) = (focus, &outcome.sent, &case.input) {
            self.note_silence(focus, input, sent);
        }
        self.take(&case, outcome);
        if let (Input::Made(input), true) = (case.input, is_clear) { Some(input) } else { None }
    }

    fn take(&mut self, case: &Case, outcome: Outcome) {
        if outcome.untaken.is_some() {
            return;
        }
        self.reach.values += 1;
        self.reach.compared += usize::from(outcome.stored.is_some());
        self.count(case, &outcome);
        if let (Some(cover), Some((bytes, meant)), []) = (&mut self.cover, &outcome.stored, &*outcome.lapses)
        {
            cover.offer(bytes, meant);
        }
        for finding in outcome.lapses.into_iter().map(|lapse| lapse.finding) {
            if self.cover.is_none() || super::trial::cause_of(&finding) == TypeCause::Crash {
                self.file(&case.input, finding);
            }
        }
    }

    fn count(&mut self, case: &Case, outcome: &Outcome) {
        let (atlas, Reach { tried, hidden, .. }) = (self.atlas(), &mut self.reach);
        let made = if let Input::Made(input) = &case.input { Some(input) } else { outcome.sent.as_ref() };
        let Some(made) = made.filter(|_| tried.len() < self.parts.len()) else { return };
        let stored_not = self.cover.is_some() && !outcome.lapses.is_empty();
        let hindrance = outcome.hindrance.as_ref().or(outcome
            .lapses
            .first()
            .filter(|_| stored_not)
            .and_then(|it| it.finding.filing().at.as_ref()));
        for visit in atlas.walk(made) {
            atlas.parts_at(&visit, &mut |part, _| match hindrance {
                _ if !self.parts.contains(&part) => {}
                None => drop(tried.insert(part)),
                Some(at) => drop(hidden.entry(part).or_insert_with(|| at.clone())),
            });
        }
        // What leads to a fault, or lies inside it, has had its verdict.
        let Some(sent) = outcome.sent.as_ref().filter(|_| hindrance.is_some() && !stored_not) else { return };
        for visit in atlas.walk(sent) {
            atlas.parts_at(&visit, &mut |part, child| {
                let path = super::datum::below(&visit.path, child.as_slice());
                if self.parts.contains(&part)
                    && outcome
                        .lapses
                        .iter()
                        .any(|it| it.path.starts_with(&path) || path.starts_with(&it.path))
                {
                    tried.insert(part);
                }
            });
        }
    }

    fn note_silence(&mut self, Focus { record, field, path }: &Focus<'_>, input: &Datum, sent: &Datum) {
        // A test for zero takes -0.0 too, which is no loss that anyone means to avoid.
        let is_minus_zero =
            |part: &Datum| part.as_float().is_some_and(|it| it == 0.0 && it.is_sign_negative());
        if !self.is_round_trip()
            || !record.is_plain
            || input.at(path).is_none_or(|part| part.find(&is_minus_zero).is_some())
        {
            return;
        }
        let is_standard = self.atlas().places[field.place].is_standard;
        let silence =
            self.silences.entry(record.title(field)).or_insert(Silence { is_standard, ..Silence::default() });
        let written_as = record.written_name();
        let is_record = |part: &Datum| matches!(part, Datum::Map(name, _) if *name == written_as);
        let is_written = |part: &Datum| {
            is_record(part)
                && part
                    .position_of(&field.name)
                    .is_some_and(|at| !matches!(part.entries()[at].1, Datum::Skipped(_)))
        };
        if sent.find(&is_written).is_some() || sent.find(&is_record).is_none() {
            silence.is_ever_written = true;
            return;
        }
        let first = silence.by_recording.entry(key_of(sent)).or_insert_with(|| input.clone());
        if first.at(path) != input.at(path) && silence.pair.is_none() {
            silence.pair = Some((first.clone(), input.clone()));
        }
        // It may be written under another name.
        silence.is_ever_written |= silence.by_recording.len() > 1;
    }

    fn file(&mut self, input: &Input, finding: Finding) {
        let key = key_of((about(&finding), finding.kind(), finding.place_of_panic()));
        let case = Case { input: input.clone(), about: about(&finding) };
        // A death that has no field yet may be any field's. The search leaves out those that it has seen.
        if finding.is_fatal() && case.about.is_none() {
            self.search.try_case(case);
        } else if self.filed.insert(key) {
            self.search.report(case, finding);
        }
    }
}
