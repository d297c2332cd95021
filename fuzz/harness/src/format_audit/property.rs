//! A format as a [`Property`]: how each kind of case is checked and shrunk.

use super::case::{Case, FormatCase};
use super::failure::Failure;
use super::filing::UNKNOWN_CALLS;
use super::history::{Earlier, History, on_new_thread, willing};
use super::hostile::Damaged;
use super::model::Sample;
use super::route::Route;
use super::stray::stray_crashes;
use super::trial::{Blame, Lost, Trials};
use super::{Cause, Feature, FormatAudit, Harm, Loss, classify, control, reduce, reproducer};
use crate::pipeline::{Effort, Search, simplify_stored};
use crate::{Finding, Property, Shape, Source, Verdict};

/// A format that depends on the order of a hash map may need a few tries to fail again.
const TRIES_AFRESH: usize = 4;

impl FormatAudit {
    fn attack(&self, trials: &Trials, damaged: &Damaged) -> Result<(), Finding> {
        damaged.attack(trials).map_or(Ok(()), |failure| Err(self.of_damage(damaged, failure)))
    }

    pub(super) fn of_damage(&self, damaged: &Damaged, failure: Failure) -> Finding {
        let feature = if failure.ran_out_of_memory() { Feature::LengthPrefix } else { damaged.feature };
        reproducer::of_damage(self, damaged, self.file_under(failure, feature, damaged.needs(feature)))
    }

    fn check_sample(
        &self,
        trials: &Trials,
        sample: &Sample,
        routes: &[Route],
        damage: &[(u8, u8)],
        cut: u8,
    ) -> Verdict {
        let Some(sample) = sample.clone().fitted() else { return Ok(Shape::default()) };
        let is_damaged = !damage.is_empty() || cut > 0;
        if let Some(lost) =
            trials.judge(&sample, routes).filter(|lost| lost.blame != Blame::Serde || !is_damaged)
        {
            return Err(lost.unshrunk(trials));
        }
        let framed = is_damaged.then(|| trials.presentable(&sample));
        if let Some(framed) = framed
            && let Ok(mut bytes) = trials.encode(&framed)
            && !bytes.is_empty()
        {
            let len = bytes.len();
            damage.iter().for_each(|&(place, byte)| bytes[usize::from(place) % len] = byte);
            bytes.truncate(len.saturating_sub(cut.into()));
            let feature = if damage.is_empty() { Feature::Truncated } else { Feature::Altered };
            let damaged = Damaged::new(feature, &framed, bytes, false).for_each_reader(trials);
            damaged.iter().try_for_each(|damaged| self.attack(trials, damaged))?;
        }
        Ok(Shape { values: sample.value.count(), ..Shape::default() })
    }

    fn check_history(&self, trials: &Trials, history: &History) -> Result<(), Finding> {
        // What is a finding by itself is not one of the history.
        let input = history.earlier.input(trials);
        input.iter().try_for_each(|input| self.attack(trials, input))?;
        if history.earlier.sample().is_some_and(|sample| trials.encoding(&willing(sample)).is_none()) {
            return Ok(());
        }
        let Some(failure) = history.attack(trials, input.as_ref()) else { return Ok(()) };
        let (feature, detail) = history.earlier.needs();
        Err(reproducer::of_history(self, history, input.as_ref(), self.file_under(failure, feature, detail)))
    }

    fn declares_death(&self, features: &[Feature]) -> bool {
        let is_death = |loss: &&Loss| matches!(loss.harm(), Some(Harm::Aborted | Harm::Hung));
        self.known_losses.iter().filter(is_death).any(|loss| features.contains(&loss.feature()))
    }

    /// No process can go on after an abort or a hang, so what is declared to cause one is taken out of `case`.
    fn made_safe(&self, mut case: Case) -> Option<Case> {
        let is_deadly = |sample: &Sample| {
            let mut features = sample.clone().fitted().as_ref().map(classify::features).unwrap_or_default();
            // A reader that has lost its place takes anything for a length.
            features.extend(features.contains(&Feature::SkippedField).then_some(Feature::LengthPrefix));
            self.declares_death(&features)
        };
        let fears_damage =
            self.declares_death(&[Feature::Truncated, Feature::Altered, Feature::LengthPrefix]);
        match &mut case {
            Case::Sample { sample, .. } if is_deadly(sample) => return None,
            Case::Sample { routes, damage, cut, .. } => {
                routes.retain(|route| !self.declares_death(&[route.feature()]));
                if fears_damage {
                    (*damage, *cut) = Default::default();
                }
            }
            Case::History(History { earlier, sample, .. })
                if earlier.sample().into_iter().chain([&*sample]).any(is_deadly)
                    || self.declares_death(&[earlier.needs().0])
                    || fears_damage && matches!(earlier, Earlier::BadInput(..)) =>
            {
                return None;
            }
            _ => {}
        }
        Some(case)
    }

    fn simplify_sample(
        &self,
        sample: Sample,
        routes: &[Route],
        finding: &Finding,
        still_fails: &mut dyn FnMut(FormatCase) -> bool,
    ) {
        let (trials, blame) = (Trials::new(self), Blame::of(finding));
        let alone = routes
            .iter()
            .flat_map(|route| route.plainer().into_iter().chain([route.clone()]))
            .map(|route| vec![route]);
        let mut fewer = [Vec::new()].into_iter().chain(alone).take_while(|fewer| fewer != routes);
        let routes = fewer
            .find(|fewer| still_fails(FormatCase::of(sample.clone(), fewer.clone())))
            .unwrap_or(routes.to_vec());
        let is_framed = trials.habits.needs_frame && blame != Blame::TopLevel;
        reduce::simplify(if is_framed { sample.framed() } else { sample }, &mut |simpler| {
            // Framing could undo the very edit that made the candidate. And the format need not be risked on what
            // serde does not lose.
            let is_futile =
                is_framed && !simpler.is_record() || blame == Blame::Serde && control::is_fair(simpler);
            !is_futile && still_fails(FormatCase::of(simpler.clone(), routes.clone()))
        });
    }
}

impl Property for FormatAudit {
    type Case = FormatCase;

    fn generate(&self, source: &mut Source<'_>) -> FormatCase {
        let is_damaged = source.one_in(4);
        let damage =
            source.several(0, if is_damaged { 3 } else { 0 }, |source| (source.byte(), source.byte()));
        let cut = if is_damaged { source.pick(&[0, 0, 0, 1, 2, 5]) } else { 0 };
        let sample = Sample::generate(source);
        FormatCase(if !is_damaged && source.one_in(64) {
            Case::History(History::generate(source, sample))
        } else {
            Case::Sample { sample, routes: Route::generate(self.options, source), damage, cut }
        })
    }

    fn check(&self, case: &FormatCase) -> Verdict {
        let trials = &Trials::new(self);
        let found = match &case.0 {
            Case::Sample { sample, routes, damage, cut } => {
                return self.check_sample(trials, sample, routes, damage, *cut);
            }
            Case::Damaged(damaged) => {
                damaged.ty.is_sound().then(|| self.attack(trials, damaged).err()).flatten()
            }
            Case::History(history) => {
                history.is_real().then(|| self.check_history(trials, history).err()).flatten()
            }
            &Case::Nested(nest) => nest.attack(self).map(|(depth, failure)| {
                reproducer::of_nesting(
                    self,
                    nest,
                    depth,
                    self.file_under(failure, Feature::DeepNesting, [nest.feature()]).finding,
                )
            }),
            Case::Reread(reread) => reread.attack(trials).map(|failure| {
                reproducer::of_reread(self, reread, self.file_under(failure, reread.feature, reread.needs()))
            }),
            Case::Growth(growth) => growth.attack(trials).map(|mut outgrown| {
                let is_of_cost = matches!(outgrown.failure.harm(), Harm::Slow | Harm::Aborted | Harm::Hung);
                outgrown.failure = self.file_under(
                    outgrown.failure,
                    if is_of_cost { Feature::Growth } else { Feature::Long },
                    [growth.name()],
                );
                reproducer::of_growth(self, growth, outgrown)
            }),
        };
        found.map_or(Ok(Shape::default()), Err)
    }

    fn check_new(&self, case: FormatCase) -> Verdict {
        let Some(case) = self.made_safe(case.0).map(FormatCase) else { return Ok(Shape::default()) };
        let values = if let Case::Sample { sample, .. } = &case.0 { sample.value.count() } else { 0 };
        let (failed, briefly) = (self.check(&case).err(), self.briefly());
        let is_suspect = |finding: &Finding| !finding.filing().known && Blame::of(finding) != Blame::Serde;
        let excuse = |(case, finding)| Search::new(&briefly, Effort::USUAL).excuse(case, finding).map(drop);
        let excused = failed.filter(is_suspect).map(|finding| (case, finding)).map_or(Ok(()), excuse);
        excused
            .and(stray_crashes(&Trials::new(self)).try_for_each(excuse))
            .map(|()| Shape { values, ..Shape::default() })
    }

    fn simplify(
        &self,
        case: &FormatCase,
        finding: &Finding,
        still_fails: &mut dyn FnMut(FormatCase) -> bool,
    ) {
        match &case.0 {
            Case::Sample { sample, routes, .. } => {
                match sample.clone().fitted().filter(|_| finding.filing().at.is_some()) {
                    Some(sample) => self.simplify_sample(sample, routes, finding, still_fails),
                    None => simplify_stored(case, still_fails),
                }
            }
            Case::Damaged(damaged) if Harm::of(finding) == Harm::Panicked => {
                damaged.simplify(&mut |simpler| still_fails(FormatCase(Case::Damaged(simpler))));
            }
            Case::History(history) => {
                history.simplify(&mut |simpler| still_fails(FormatCase(Case::History(simpler))))
            }
            _ => {}
        }
    }

    /// What a reader says of a faulty encoding depends on what is around the fault, so an error may change with the type.
    fn fails_for_same_cause(&self, best: (&FormatCase, &Finding), simpler: (&FormatCase, &Finding)) -> bool {
        let [before, after] = [best.1, simpler.1].map(|finding| &finding.filing().symptom);
        let is_retyped = matches!((&best.0.0, &simpler.0.0), (Case::Sample { sample: one, .. }, Case::Sample { sample: other, .. }) if one.ty != other.ty);
        before == after
            || Blame::of(best.1) == Blame::Serde
            || before.is_empty()
            || after.is_empty()
            || is_retyped && Harm::of(best.1) == Harm::Unreadable
    }

    fn explain(&self, case: &FormatCase, finding: Finding) -> Option<Finding> {
        let (Case::Sample { sample, routes, .. }, Some(_)) = (&case.0, &finding.filing().at) else {
            return Some(finding);
        };
        let (trials, sample, blame) = (Trials::new(self), sample.clone().fitted()?, Blame::of(&finding));
        // A finding does not hold the value that came back, so the loss has to happen again.
        let again = || {
            trials
                .judge(&sample, routes)
                .filter(|again| (again.failure.harm(), again.blame) == (Harm::of(&finding), blame))
        };
        let filed = |lost: &Lost| self.file(finding.clone(), lost.needs(&trials), Cause::of(lost));
        if !self.shows_known && again().is_some_and(|lost| filed(&lost).filing().known) {
            return None;
        }
        let is_unspoiled = || {
            (0..2).any(|_| trials.round_trip(&Sample::byte(0).framed()).is_ok())
                >= trials.habits.keeps_a_number
        };
        match (0..TRIES_AFRESH).find_map(|_| on_new_thread(|| is_unspoiled().then(again)?)) {
            Some(lost) => {
                (!trials.may_be_the_formats(&lost)).then(|| reproducer::of_loss(self, &lost, filed(&lost)))
            }
            None if blame == Blame::Serde => None,
            None => {
                let lost = Lost {
                    sample: sample.clone(),
                    failure: Failure { finding: finding.clone(), came_back: None },
                    blame,
                    route: None,
                };
                let needs = vec![Feature::ManyCalls.to_string(), UNKNOWN_CALLS.to_owned()];
                Some(reproducer::of_loss(self, &lost, self.file(finding.clone(), needs, None)))
            }
        }
    }

    fn traits(&self, case: &FormatCase) -> Vec<String> {
        case.0.traits()
    }

    fn size(&self, case: &FormatCase, finding: &Finding) -> usize {
        case.0.size(finding)
    }

    fn describe(&self, case: &FormatCase) -> Vec<String> {
        case.0.describe()
    }
}
