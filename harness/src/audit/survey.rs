//! The audit as the child runs it: a fixed list of steps, which can be taken up again after any of them.

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::hostile::{self, Attack};
use super::model::{GRID_LEN, Sample, grid};
use super::trial::{Blame, Failure, Lost, Trials};
use super::{Feature, FormatExample, FormatFinding, FormatReport, Harm, Loss, reproducer};
use crate::generate::Source;

const RANDOM_SAMPLES: usize = 12_000;
const SAMPLES: usize = GRID_LEN + RANDOM_SAMPLES;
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
const WORDING_LEN: usize = 48;
/// An example with nothing in it says less than a slightly larger one.
const COST_OF_EMPTINESS: usize = 3;
/// How many samples lend their encodings to the attacks.
const VICTIMS: usize = 150;

/// What tells one example from another.
#[derive(PartialEq, Serialize, Deserialize)]
struct Kind {
    harm: Harm,
    features: Vec<Feature>,
    wording: String,
    is_caveat: bool,
}

impl Kind {
    fn new(failure: &Failure, features: Vec<Feature>, is_caveat: bool) -> Self {
        // A message's numbers and quotations come from the sample, and its other words from the fault.
        let unquoted = failure.message.as_deref().unwrap_or_default().split('`').step_by(2);
        let wording =
            unquoted.flat_map(str::chars).filter(char::is_ascii_alphabetic).take(WORDING_LEN).collect();
        Self { harm: failure.harm, features, wording, is_caveat }
    }

    /// Whether a sample with `features` holds all that this example needs.
    fn is_within(&self, features: &[Feature]) -> bool {
        let is_implied = |feature| match feature {
            Feature::LengthPrefix => true,
            Feature::Plain => self.features.len() > 1,
            _ => false,
        };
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
pub(super) struct Survey {
    seed: u64,
    steps_done: usize,
    samples_run: usize,
    kept: Vec<Kept>,
}

impl Survey {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    pub fn is_done(&self) -> bool {
        self.steps_done == ROUND_TRIP_STEPS + hostile::PROBES.len()
    }

    pub fn step(&mut self, trials: &Trials<'_>) {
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
        if index < GRID_LEN { grid(index, source) } else { Sample::generate(source) }
    }

    /// A death costs a process and a hang costs seconds, so they are not repeated without end.
    fn is_safe(&self, trials: &Trials<'_>, sample: &Sample) -> bool {
        let mut feared = self.kept.iter().filter(|kept| kept.is_feared());
        !trials.guard.is_some_and(|guard| guard.is_spent())
            && !feared.any(|kept| kept.kind.is_within(&super::classify::features(sample)))
    }

    fn try_sample(&mut self, trials: &Trials<'_>, index: usize) {
        let sample = self.sample(index);
        if !self.is_safe(trials, &sample) {
            return;
        }
        self.samples_run += 1;
        let Some(lost) = trials.judge(&sample) else { return };
        let features = lost.features(trials.format);
        let explains = |kept: &Kept| {
            kept.kind.harm == lost.failure.harm && kept.arrivals >= FAMILIAR && kept.kind.is_within(&features)
        };
        if index.is_multiple_of(FAMILIAR) || !self.kept.iter().any(explains) {
            self.keep_loss(trials.format, &trials.shrink(lost));
        }
    }

    fn keep_loss(&mut self, format: &Format, lost: &Lost) {
        let kind = Kind::new(&lost.failure, lost.features(format), lost.blame == Blame::Serde);
        let size =
            lost.sample.size() + COST_OF_EMPTINESS * usize::from(kind.features.contains(&Feature::Empty));
        self.keep(kind, size, &|| reproducer::of_loss(format, lost));
    }

    fn keep_attack(&mut self, format: &Format, attack: &Attack) {
        let kind = Kind::new(&attack.failure, vec![attack.feature], false);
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

    pub fn into_audit(mut self, format: &Format) -> FormatReport {
        let group = |kept: &Kept| (kept.kind.is_caveat, kept.kind.harm, kept.kind.features[0]);
        // The plain attack on a length comes before a round trip that stumbles on one.
        let is_roundabout =
            |kind: &Kind| kind.features[0] == Feature::LengthPrefix && kind.features.len() > 1;
        self.kept.sort_by_key(|kept| {
            (group(kept), is_roundabout(&kept.kind), kept.size, kept.kind.features.len())
        });
        let (mut findings, mut caveats) = (Vec::new(), Vec::new());
        for alike in self.kept.chunk_by(|one, other| group(one) == group(other)) {
            let (is_caveat, harm, feature) = group(&alike[0]);
            let declared = format.declares(Loss::new(harm, feature));
            let list = if is_caveat { &mut caveats } else { &mut findings };
            list.push(FormatFinding { harm, feature, declared, examples: varied(alike) });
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
