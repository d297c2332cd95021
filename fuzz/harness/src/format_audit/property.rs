//! A format as a [`Property`]: its kinds of case, and how a failure of each is filed.

use serde::{Deserialize, Serialize};

use super::hostile::Damaged;
use super::hostile::nesting::Nest;
use super::model::{Sample, Value};
use super::trial::{Blame, Failure, Lost, Trials};
use super::{Cause, Feature, FormatAudit, Harm, Loss, classify, control, reduce, reproducer};
use crate::pipeline::{Effort, Search, simplify_stored};
use crate::{Finding, Property, Shape, Source, Verdict};

/// How many letters of a message tell one fault from another.
const WORDING_LEN: usize = 48;
/// An example with nothing in it says less than a slightly larger one.
const COST_OF_EMPTINESS: usize = 3;

/// A case of a [`FormatAudit`].
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FormatCase(pub(super) Case);

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "a sample, damaged bytes or a recursive type")]
pub(super) enum Case {
    /// A round trip. Then the encoding is read once more, with bytes overwritten at these places, and so many cut.
    Sample {
        sample: Sample,
        damage: Vec<(u8, u8)>,
        cut: u8,
    },
    Damaged(Damaged),
    Nested(Nest),
}

impl From<Sample> for FormatCase {
    fn from(sample: Sample) -> Self {
        Self(Case::Sample { sample, damage: Vec::new(), cut: 0 })
    }
}

/// What does not keep a finding from explaining a case is left out.
fn names(mut features: Vec<Feature>) -> Vec<String> {
    // What goes wrong with finite floats does not account for one that is not.
    let (is_non_finite, has_others) = (features.contains(&Feature::NonFinite), features.len() > 1);
    features.retain(|&feature| {
        !(feature == Feature::Float && is_non_finite || feature == Feature::Plain && has_others)
    });
    features.iter().map(Feature::to_string).collect()
}

/// A message's numbers and quotations come from the sample, and its other words from the fault.
pub(super) fn wording(finding: &Finding) -> String {
    let unquoted = finding.message().split('`').step_by(2);
    unquoted.flat_map(str::chars).filter(char::is_ascii_alphabetic).take(WORDING_LEN).collect()
}

/// Why serde loses it, if serde is to blame.
pub(super) fn cause_of(finding: &Finding) -> Option<Cause> {
    Cause::named(finding.filing().cause.split_once(' ')?.0)
}

impl FormatAudit {
    fn file(&self, finding: Finding, features: Vec<Feature>, cause: Option<Cause>) -> Finding {
        let known = cause.is_some() || self.declares(Loss::new(Harm::of(&finding), features[0]));
        let cause = format!("{} {}", cause.map_or("", Cause::name), wording(&finding));
        finding.filed(|filing| (filing.needs, filing.cause, filing.known) = (names(features), cause, known))
    }

    fn attack(&self, trials: &Trials<'_>, damaged: &Damaged) -> Result<(), Finding> {
        let Some(failure) = damaged.attack(trials) else { return Ok(()) };
        let feature = if failure.ran_out_of_memory() { Feature::LengthPrefix } else { damaged.feature };
        let finding = self.file(failure.finding, vec![feature], None);
        Err(reproducer::of_damage(self, damaged, Failure { finding, ..failure }))
    }

    fn check_sample(&self, sample: &Sample, damage: &[(u8, u8)], cut: u8) -> Verdict {
        let Some(sample) = sample.clone().fitted() else { return Ok(Shape::default()) };
        let (trials, is_damaged) = (Trials::new(self), !damage.is_empty() || cut > 0);
        if let Some(lost) = trials.judge(&sample).filter(|lost| lost.blame != Blame::Serde || !is_damaged) {
            return Err(lost.failure.finding.filed(|filing| filing.at = Some(lost.blame.to_string())));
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
            self.attack(&trials, &Damaged::new(feature, &framed, bytes, false))?;
        }
        Ok(Shape { values: sample.value.count(), ..Shape::default() })
    }

    fn declares_death(&self, features: &[Feature]) -> bool {
        let is_death = |loss: &&Loss| matches!(loss.harm(), Some(Harm::Aborted | Harm::Hung));
        self.known_losses.iter().filter(is_death).any(|loss| features.contains(&loss.feature()))
    }
}

impl Property for FormatAudit {
    type Case = FormatCase;

    fn generate(&self, source: &mut Source<'_>) -> FormatCase {
        let is_damaged = source.one_in(4);
        let damage =
            source.several(0, if is_damaged { 3 } else { 0 }, |source| (source.byte(), source.byte()));
        let cut = if is_damaged { source.pick(&[0, 0, 0, 1, 2, 5]) } else { 0 };
        FormatCase(Case::Sample { sample: Sample::generate(source), damage, cut })
    }

    fn check(&self, case: &FormatCase) -> Verdict {
        match &case.0 {
            Case::Sample { sample, damage, cut } => return self.check_sample(sample, damage, *cut),
            Case::Damaged(damaged) if damaged.ty.is_sound() => {
                self.attack(&Trials { format: self, needs_frame: false }, damaged)?
            }
            Case::Damaged(_) => {}
            &Case::Nested(nest) => {
                if let Some((depth, failure)) = nest.attack(self) {
                    let finding = self.file(failure.finding, vec![Feature::DeepNesting], None);
                    return Err(reproducer::of_nesting(self, nest, depth, finding));
                }
            }
        }
        Ok(Shape::default())
    }

    /// No process can go on after an abort or a hang, so what is declared to cause one is not tried.
    fn check_new(&self, mut case: FormatCase) -> Verdict {
        if let Case::Sample { sample, damage, cut } = &mut case.0 {
            let mut features = sample.clone().fitted().as_ref().map(classify::features).unwrap_or_default();
            // A reader that has lost its place takes anything for a length.
            features.extend(features.contains(&Feature::SkippedField).then_some(Feature::LengthPrefix));
            if self.declares_death(&features) {
                return Ok(Shape::default());
            } else if self.declares_death(&[Feature::Truncated, Feature::Altered, Feature::LengthPrefix]) {
                (*damage, *cut) = Default::default();
            }
        }
        let values = if let Case::Sample { sample, .. } = &case.0 { sample.value.count() } else { 0 };
        match self.check(&case) {
            Err(finding) if !finding.filing().known && Blame::of(&finding) != Blame::Serde => {
                Search::new(self, Effort::USUAL).excuse(case, finding)?;
            }
            _ => {}
        }
        Ok(Shape { values, ..Shape::default() })
    }

    fn simplify(
        &self,
        case: &FormatCase,
        finding: &Finding,
        still_fails: &mut dyn FnMut(FormatCase) -> bool,
    ) {
        let Case::Sample { sample, .. } = &case.0 else { return };
        let (Some(sample), Some(_)) = (sample.clone().fitted(), &finding.filing().at) else {
            return simplify_stored(case, still_fails);
        };
        let (trials, blame) = (Trials::new(self), Blame::of(finding));
        let is_framed = trials.needs_frame && blame != Blame::TopLevel;
        reduce::simplify(if is_framed { sample.framed() } else { sample }, &mut |simpler| {
            // Framing could undo the very edit that made the candidate. And the format need not be risked on what
            // serde does not lose.
            let is_futile =
                is_framed && !simpler.is_record() || blame == Blame::Serde && control::is_fair(simpler);
            !is_futile && still_fails(simpler.clone().into())
        });
    }

    fn explain(&self, case: &FormatCase, finding: Finding) -> Option<Finding> {
        let (Case::Sample { sample, .. }, Some(_)) = (&case.0, &finding.filing().at) else {
            return Some(finding);
        };
        let (trials, sample, blame) = (Trials::new(self), sample.clone().fitted()?, Blame::of(&finding));
        // A finding does not hold the value that came back. What does not happen again is reported without it.
        let again = trials
            .judge(&sample)
            .filter(|again| (again.failure.harm(), again.blame) == (Harm::of(&finding), blame));
        let lost = again.unwrap_or(Lost {
            sample,
            failure: Failure { finding: finding.clone(), came_back: None },
            blame,
        });
        let filed = || self.file(finding, lost.features(self), Cause::of(&lost));
        (!trials.may_be_the_formats(&lost)).then(|| reproducer::of_loss(self, &lost, filed()))
    }

    fn traits(&self, case: &FormatCase) -> Vec<String> {
        let Case::Sample { sample, .. } = &case.0 else { return Vec::new() };
        // Whether a sample has these two shows only when it fails.
        [names(classify::features(sample)), names(vec![Feature::LengthPrefix, Feature::TopLevel])].concat()
    }

    fn size(&self, case: &FormatCase, finding: &Finding) -> usize {
        let is_empty = finding.filing().needs.iter().any(|need| need == Feature::Empty.name());
        match &case.0 {
            Case::Sample { sample, .. } => sample.size() + COST_OF_EMPTINESS * usize::from(is_empty),
            Case::Damaged(Damaged { ty, bytes, .. }) => {
                bytes.len() + Sample { ty: ty.clone(), value: Value::EMPTY }.size()
            }
            Case::Nested(_) => 0,
        }
    }

    fn describe(&self, case: &FormatCase) -> Vec<String> {
        match &case.0 {
            Case::Sample { sample, damage, cut } => {
                let declaration = sample.clone().fitted().as_ref().map(reproducer::declaration);
                let mut lines = vec![declaration.unwrap_or("no Rust type is like this one".to_owned())];
                lines.extend(
                    damage.iter().map(|(place, byte)| format!("then byte {place} becomes {byte:#04x}")),
                );
                lines.extend((*cut > 0).then(|| format!("then the last {cut} bytes are cut")));
                lines
            }
            Case::Damaged(Damaged { feature, bytes, .. }) => {
                vec![format!("{feature}: b\"{}\"", bytes.escape_ascii())]
            }
            Case::Nested(nest) => vec![format!("ever deeper values of {}", nest.source()[0])],
        }
    }
}
