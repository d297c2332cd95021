//! One fuzzer's input against one format, in this process, with the format's declared losses excused.

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::model::Sample;
use super::trial::{Blame, Trials};
use super::{Feature, FormatFinding, Harm, Loss, classify, hostile, reproducer};
use crate::generate::Source;

#[derive(Serialize, Deserialize)]
pub struct Case {
    pub sample: Sample,
    /// Bytes of the encoding to overwrite, as places and values, before it is read once more.
    pub damage: Vec<(u8, u8)>,
    /// How many bytes to cut from its end as well.
    pub cut: u8,
}

impl Case {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let is_damaged = source.one_in(4);
        let damage =
            source.several(0, if is_damaged { 3 } else { 0 }, |source| (source.byte(), source.byte()));
        let cut = if is_damaged { source.pick(&[0, 0, 0, 1, 2, 5]) } else { 0 };
        Self { sample: Sample::generate(source), damage, cut }
    }

    /// A loss that `format` does not declare.
    pub fn new_loss(&self, format: &Format) -> Option<FormatFinding> {
        let (sample, trials) = (self.sample.clone().fitted()?, Trials::new(format, None));
        let mut features = classify::features(&sample);
        // A reader that has lost its place takes anything for a length.
        features.extend(features.contains(&Feature::SkippedField).then_some(Feature::LengthPrefix));
        if declares_death(format, &features) {
            return None;
        }
        let lost = trials.judge(&sample).filter(|lost| lost.blame != Blame::Serde);
        let (harm, feature, example): (_, _, Box<dyn FnOnce() -> _>) = match lost {
            Some(lost) => {
                let lost = trials.shrink(lost);
                (
                    lost.failure.harm,
                    lost.features(format)[0],
                    Box::new(move || reproducer::of_loss(format, &lost)),
                )
            }
            None => {
                let attack = self.attack(&trials, &trials.presentable(&sample))?;
                (
                    attack.failure.harm,
                    attack.feature,
                    Box::new(move || reproducer::of_attack(format, &attack)),
                )
            }
        };
        let is_new = !format.declares(Loss::new(harm, feature));
        is_new.then(|| FormatFinding {
            harm,
            feature,
            declared: false,
            cause: None,
            remedy: None,
            examples: vec![example()],
        })
    }

    fn attack(&self, trials: &Trials<'_>, sample: &Sample) -> Option<hostile::Attack> {
        let features = [Feature::Truncated, Feature::Altered, Feature::LengthPrefix];
        if (self.damage.is_empty() && self.cut == 0) || declares_death(trials.format, &features) {
            return None;
        }
        let mut bytes = trials.encode(sample).ok()?;
        for &(place, byte) in &self.damage {
            let at = usize::from(place).checked_rem(bytes.len())?;
            bytes[at] = byte;
        }
        bytes.truncate(bytes.len().saturating_sub(self.cut.into()));
        let feature = if self.damage.is_empty() { Feature::Truncated } else { Feature::Altered };
        hostile::attack(trials, feature, (&sample.ty, bytes), &|_| false)
    }

    /// The sample in Rust.
    pub fn describe(&self) -> Vec<String> {
        let Some(sample) = self.sample.clone().fitted() else {
            return vec!["no Rust type is like this one".to_owned()];
        };
        let mut lines: Vec<_> = reproducer::declaration(&sample).lines().map(str::to_owned).collect();
        lines
            .extend(self.damage.iter().map(|(place, byte)| format!("then byte {place} becomes {byte:#04x}")));
        lines.extend((self.cut > 0).then(|| format!("then the last {} bytes are cut", self.cut)));
        lines
    }
}

/// No process can go on after an abort or a hang, so what is declared to cause one is not tried.
fn declares_death(format: &Format, features: &[Feature]) -> bool {
    let mut deaths =
        format.known_losses.iter().filter(|loss| matches!(loss.harm(), Some(Harm::Aborted | Harm::Hung)));
    deaths.any(|loss| features.contains(&loss.feature()))
}

pub(super) fn run(format: &Format, input: &[u8]) {
    if let Some(finding) = Case::generate(&mut Source::new(input)).new_loss(format) {
        let (test, loss) = (finding.examples[0].test(), finding.loss());
        panic!("{finding}\n{test}\nTo accept this loss, add {loss} to KNOWN_LOSSES.");
    }
}
