//! The audit as the child runs it: a fixed list of steps, which can be taken up again after any of them.

use std::{io, thread};

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::hostile::nesting::READING_STACK_BYTES;
use super::hostile::{self, Attack};
use super::model::{GRID_LEN, Sample, grid};
use super::trial::{Blame, Failure, Lost, Trials};
use super::{Cause, Feature, FormatExample, FormatFinding, FormatReport, Harm, Loss, reproducer};
use crate::child::{self, Guard};
use crate::generate::Source;
use crate::{AuditError, Finding, FindingKind};

const RANDOM_SAMPLES: usize = 12_000;
const GAPPED_TUPLES: usize = 50;
const SAMPLES: usize = GRID_LEN + RANDOM_SAMPLES + GAPPED_TUPLES;
const SAMPLES_IN_A_STEP: usize = 100;
const ROUND_TRIP_STEPS: usize = SAMPLES.div_ceil(SAMPLES_IN_A_STEP);
const INPUT_LEN: usize = 160;

/// How many examples a finding shows, and how many if their messages all differ.
const EXAMPLES: usize = 3;
const DISTINCT_EXAMPLES: usize = 5;
/// After an example has been arrived at this often, only one in so many of the failures that look like it is shrunk.
const FAMILIAR: usize = 12;
/// After so many, samples that look like the example are no longer run.
const ABORTS_OF_A_KIND: usize = 5;
const HANGS_OF_A_KIND: usize = 2;
/// What the round trips may spend on deaths, which bounds how long an audit takes. An abort costs one.
const DEATH_BUDGET: usize = 150;
const COST_OF_A_HANG: usize = 12;
const WORDING_LEN: usize = 48;
/// An example with nothing in it says less than a slightly larger one.
const COST_OF_EMPTINESS: usize = 3;
/// How many samples lend their encodings to the attacks.
const VICTIMS: usize = 150;

pub fn run(format: &Format, seed: u64) -> Result<FormatReport, AuditError> {
    let work = |guard: &Guard, survey: Survey| {
        thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(READING_STACK_BYTES);
            let worker = worker.spawn_scoped(scope, || survey.finish(format, guard))?;
            worker.join().map_err(|_| io::Error::other("the audit panicked"))?
        })
    };
    let key = format!("{:?} {seed}", (format.id)());
    child::supervised(key, &Survey { seed, ..Survey::default() }, work, |survey| {
        Ok(survey?.into_audit(format))
    })
}

/// What tells one example from another.
#[derive(PartialEq, Serialize, Deserialize)]
struct Kind {
    harm: Harm,
    features: Vec<Feature>,
    wording: String,
    /// Only if serde is to blame.
    cause: Option<Cause>,
}

impl Kind {
    fn new(failure: &Failure, features: Vec<Feature>, cause: Option<Cause>) -> Self {
        // A message's numbers and quotations come from the sample, and its other words from the fault.
        let unquoted = failure.message.as_deref().unwrap_or_default().split('`').step_by(2);
        let wording =
            unquoted.flat_map(str::chars).filter(char::is_ascii_alphabetic).take(WORDING_LEN).collect();
        Self { harm: failure.harm, features, wording, cause }
    }

    /// Whether a sample with `features` holds all that this example needs.
    fn is_within(&self, features: &[Feature]) -> bool {
        let is_implied = |feature| match feature {
            Feature::LengthPrefix => true,
            Feature::Plain => self.features.len() > 1,
            _ => false,
        };
        // What goes wrong with finite floats does not account for one that is not.
        if self.features.first() == Some(&Feature::Float) && features.contains(&Feature::NonFinite) {
            return false;
        }
        self.features.iter().all(|&feature| is_implied(feature) || features.contains(&feature))
    }
}

/// The smallest example so far of one kind.
#[derive(Serialize, Deserialize)]
struct Kept {
    kind: Kind,
    size: usize,
    arrivals: usize,
    example: FormatExample,
}

impl Kept {
    fn is_feared(&self) -> bool {
        match self.kind.harm {
            Harm::Aborted => self.arrivals >= ABORTS_OF_A_KIND,
            Harm::Hung => self.arrivals >= HANGS_OF_A_KIND,
            _ => false,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Survey {
    seed: u64,
    steps_done: usize,
    samples_run: usize,
    kept: Vec<Kept>,
}

impl Survey {
    fn finish(mut self, format: &Format, guard: &Guard) -> io::Result<Self> {
        let trials = Trials::new(format, Some(guard));
        while self.steps_done < ROUND_TRIP_STEPS + hostile::PROBES.len() {
            self.step(&trials);
            guard.save(&self)?;
        }
        Ok(self)
    }

    fn step(&mut self, trials: &Trials<'_>) {
        match self.steps_done.checked_sub(ROUND_TRIP_STEPS) {
            None => {
                let start = self.steps_done * SAMPLES_IN_A_STEP;
                (start..SAMPLES.min(start + SAMPLES_IN_A_STEP))
                    .for_each(|index| self.try_sample(trials, index));
            }
            Some(probe) => {
                let samples = (GRID_LEN..SAMPLES).take(VICTIMS).map(|index| self.sample(index));
                let safe = samples.filter(|sample| self.is_safe(trials, sample)).collect();
                for attack in hostile::PROBES[probe](trials, safe) {
                    self.keep_attack(trials.format, &attack);
                }
            }
        }
        self.steps_done += 1;
    }

    fn sample(&self, index: usize) -> Sample {
        let mut input = [0; INPUT_LEN];
        let seed = fastrand::Rng::with_seed(self.seed)
            .u64(..)
            .wrapping_add((index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        fastrand::Rng::with_seed(seed).fill(&mut input);
        let source = &mut Source::new(&input);
        match index.checked_sub(GRID_LEN) {
            None => grid(index, source),
            Some(..RANDOM_SAMPLES) => Sample::generate(source),
            Some(_) => Sample::gapped_tuple(source),
        }
    }

    /// A death costs a process and a hang costs seconds, so they are not repeated without end.
    fn is_safe(&self, trials: &Trials<'_>, sample: &Sample) -> bool {
        let mut feared = self.kept.iter().filter(|kept| kept.is_feared());
        let cost = |death: &Finding| if death.kind() == FindingKind::Timeout { COST_OF_A_HANG } else { 1 };
        trials.guard.is_none_or(|guard| guard.deaths().map(cost).sum::<usize>() < DEATH_BUDGET)
            && !feared.any(|kept| kept.kind.is_within(&super::classify::features(sample)))
    }

    fn try_sample(&mut self, trials: &Trials<'_>, index: usize) {
        let sample = self.sample(index);
        if !self.is_safe(trials, &sample) {
            return;
        }
        self.samples_run += 1;
        let Some(lost) = trials.judge(&sample) else { return };
        // serde gives a format no way to tell of the gap, so whatever follows from one is serde's doing.
        if sample.ty.has_gapped_tuple() && lost.blame != Blame::Serde {
            return;
        }
        let features = lost.features(trials.format);
        let explains = |kept: &Kept| {
            (kept.kind.harm, kept.kind.cause.is_some()) == (lost.failure.harm, lost.blame == Blame::Serde)
                && kept.arrivals >= FAMILIAR
                && kept.kind.is_within(&features)
        };
        if index.is_multiple_of(FAMILIAR) || !self.kept.iter().any(explains) {
            let lost = trials.shrink(lost);
            if !trials.may_be_the_formats(&lost) {
                self.keep_loss(trials.format, &lost);
            }
        }
    }

    fn keep_loss(&mut self, format: &Format, lost: &Lost) {
        let kind = Kind::new(&lost.failure, lost.features(format), Cause::of(lost));
        let size =
            lost.sample.size() + COST_OF_EMPTINESS * usize::from(kind.features.contains(&Feature::Empty));
        self.keep(kind, size, &|| reproducer::of_loss(format, lost));
    }

    fn keep_attack(&mut self, format: &Format, attack: &Attack) {
        let kind = Kind::new(&attack.failure, vec![attack.feature], None);
        self.keep(kind, attack.size(), &|| reproducer::of_attack(format, attack));
    }

    fn keep(&mut self, kind: Kind, size: usize, example: &dyn Fn() -> FormatExample) {
        let Some(kept) = self.kept.iter_mut().find(|kept| kept.kind == kind) else {
            return self.kept.push(Kept { kind, size, arrivals: 1, example: example() });
        };
        kept.arrivals += 1;
        if size < kept.size {
            (kept.size, kept.example) = (size, example());
        }
    }

    fn into_audit(mut self, format: &Format) -> FormatReport {
        let group = |kept: &Kept| {
            let Kind { cause, harm, ref features, .. } = kept.kind;
            (cause, harm, cause.is_none().then_some(features[0]))
        };
        // The plain attack on a length comes before a round trip that stumbles on one.
        let is_roundabout =
            |kind: &Kind| kind.features[0] == Feature::LengthPrefix && kind.features.len() > 1;
        self.kept.sort_by_key(|kept| {
            (group(kept), is_roundabout(&kept.kind), kept.size, kept.kind.features.len())
        });
        let (mut findings, mut caveats) = (Vec::new(), Vec::new());
        for alike in self.kept.chunk_by(|one, other| group(one) == group(other)) {
            let ((cause, harm, _), feature) = (group(&alike[0]), alike[0].kind.features[0]);
            let loss = Loss::new(harm, feature);
            let (declared, remedy) = (format.declares(loss), format.remedy(loss));
            let list = if cause.is_some() { &mut caveats } else { &mut findings };
            list.push(FormatFinding { harm, feature, declared, cause, remedy, examples: varied(alike) });
        }
        let is_absent = |known: &Loss| !findings.iter().any(|finding| known.covers(finding.loss()));
        FormatReport {
            format: format.name(),
            seed: self.seed,
            samples: self.samples_run,
            samples_left_out: SAMPLES - self.samples_run,
            stale: format.known_losses.iter().copied().filter(is_absent).collect(),
            findings,
            caveats,
        }
    }
}

/// The smallest example of each wording, and then the next smallest if those are few.
fn varied(alike: &[Kept]) -> Vec<FormatExample> {
    let is_first = |at: &usize| alike[..*at].iter().all(|kept| kept.kind.wording != alike[*at].kind.wording);
    let (mut chosen, repeats): (Vec<_>, Vec<_>) = (0..alike.len()).partition(is_first);
    chosen.truncate(DISTINCT_EXAMPLES);
    chosen.extend(repeats.into_iter().take(EXAMPLES.saturating_sub(chosen.len())));
    chosen.sort_unstable();
    chosen.into_iter().map(|at| alike[at].example.clone()).collect()
}
