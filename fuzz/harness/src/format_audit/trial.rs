//! Putting one sample through a format, and deciding whether a failure is the format's fault or serde's.

use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::format::{Attempt, FormatAudit};
use super::model::{Form, Sample, Type, Value, expecting};
use super::{Feature, Harm, cause, classify, control, reduce};
use crate::finding::vocabulary;
use crate::{Finding, FindingKind, Oracle, supervisor};

/// Errors can quote their whole input.
const LONGEST_MESSAGE: usize = 300;

/// A finding under its harm, and any value that was read.
pub(super) struct Failure {
    pub finding: Finding,
    pub came_back: Option<Value>,
}

impl Failure {
    pub fn giving(harm: Harm, came_back: Value) -> Self {
        let (oracle, kind) = match harm {
            Harm::Accepted => (Oracle::Intact, FindingKind::Accepted),
            _ => (Oracle::RoundTrip, FindingKind::ValueChanged),
        };
        Self { came_back: Some(came_back), ..Self::new(harm, Finding::new(oracle, kind, "")) }
    }

    fn new(harm: Harm, finding: Finding) -> Self {
        let finding = finding.abridged(LONGEST_MESSAGE).filed(|filing| filing.check = harm.to_string());
        Self { finding, came_back: None }
    }

    pub fn harm(&self) -> Harm {
        Harm::of(&self.finding)
    }

    /// Whatever the damage to its input, a format runs out of memory because it trusted a length.
    pub fn ran_out_of_memory(&self) -> bool {
        let says = |words: &&str| self.finding.message().contains(words);
        self.harm().is_crash() && ["memory allocation of", "capacity overflow"].iter().any(says)
    }
}

/// A sample that the format fails on.
pub(super) struct Lost {
    pub sample: Sample,
    pub failure: Failure,
    pub blame: Blame,
}

vocabulary! {
    /// Whose fault a failure is.
    Blame {
        Format "the format" "The format's.",
        TopLevel "the format, at the top level" "The format's, but only because the value is not inside a struct.",
        Serde "serde" "serde's, which does the same to a format that loses nothing.",
    }
}

impl Blame {
    pub(super) fn of(finding: &Finding) -> Self {
        finding.filing().at.as_deref().and_then(Self::named).unwrap_or(Self::Format)
    }
}

impl Lost {
    /// What it is filed under, and then the rest of what it needs in order to fail.
    pub fn features(&self, format: &FormatAudit) -> Vec<Feature> {
        let mut features = classify::features(&self.sample);
        classify::prefer_unsupported(&mut features, format.known_losses);
        let causes = [
            (self.failure.ran_out_of_memory(), Feature::LengthPrefix),
            (self.blame == Blame::TopLevel, Feature::TopLevel),
        ];
        causes
            .into_iter()
            .filter_map(|(applies, feature)| applies.then_some(feature))
            .chain(features)
            .collect()
    }
}

/// The one way into the format's code. `key` tells this call from all others.
pub(super) fn call<T>(
    key: impl Hash,
    on_error: Harm,
    work: impl FnOnce() -> Attempt<T>,
) -> Result<T, Failure> {
    match supervisor::guarded((key, on_error), || work().map_err(|error| error.to_string())) {
        Ok(result) => result.map_err(|error| {
            Failure::new(on_error, Finding::new(Oracle::RoundTrip, FindingKind::Refused, error.trim_end()))
        }),
        Err(crash) => Err(Failure::new(Harm::of(&crash), crash)),
    }
}

/// A format, and what has been learned of it.
pub(super) struct Trials<'a> {
    pub format: &'a FormatAudit,
    /// The format wants a struct at the top, as TOML does. Without a frame, every failure would shrink to that one.
    pub needs_frame: bool,
}

impl<'a> Trials<'a> {
    pub fn new(format: &'a FormatAudit) -> Self {
        let trials = Self { format, needs_frame: false };
        let needs_frame =
            |bare: &Sample| trials.round_trip(bare).is_err() && trials.round_trip(&bare.framed()).is_ok();
        Self { format, needs_frame: [Form::U8, Form::String].map(reduce::simplest).iter().any(needs_frame) }
    }

    pub fn encode(&self, sample: &Sample) -> Result<Vec<u8>, Failure> {
        call(sample, Harm::Refused, || (self.format.encode)(sample.typed()))
    }

    pub fn decode(&self, key: impl Hash, ty: &Type, bytes: &[u8]) -> Result<Value, Failure> {
        call(key, Harm::Unreadable, || {
            let filtered = self.format.filter.map(|filter| filter(bytes));
            expecting(ty, || (self.format.decode)(filtered.as_deref().unwrap_or(bytes)))
        })
    }

    /// The encoding, if `sample` comes back from it.
    pub fn round_trip(&self, sample: &Sample) -> Result<Vec<u8>, Failure> {
        let bytes = self.encode(sample)?;
        let back = self.decode(sample, &sample.ty, &bytes)?;
        if back == sample.value { Ok(bytes) } else { Err(Failure::giving(Harm::Changed, back)) }
    }

    /// `sample` in a shape that the format takes at the top level.
    pub fn presentable(&self, sample: &Sample) -> Sample {
        if self.needs_frame { sample.framed() } else { sample.clone() }
    }

    /// What is lost of `sample`, and who is to blame.
    pub fn judge(&self, sample: &Sample) -> Option<Lost> {
        let framed = self.presentable(sample);
        let (sample, failure, blame) = match self.round_trip(&framed) {
            Err(failure) => (framed, failure, Blame::Format),
            Ok(_) if self.needs_frame && !sample.is_record() => {
                (sample.clone(), self.round_trip(sample).err()?, Blame::TopLevel)
            }
            Ok(_) => return None,
        };
        // No type is an excuse for a crash.
        if failure.harm().is_crash() || control::is_fair(&sample) {
            // serde gives a format no way to tell of a gap in a tuple, so whatever follows from one is serde's doing.
            return (!sample.ty.has_gapped_tuple()).then_some(Lost { sample, failure, blame });
        }
        let is_serdes = blame == Blame::Format
            && control::fails_alike(&sample, &failure)
            && !cause::has_twin_variants(&sample.ty)
            && self.reaches_serde(&sample.ty);
        is_serdes.then_some(Lost { sample, failure, blame: Blame::Serde })
    }

    /// Whether the format supports the attributes in `ty` at all. If not, it fails before serde can.
    fn reaches_serde(&self, ty: &Type) -> bool {
        let mut used = cause::plainest_buffered().filter(|plain| ty.any(&|part| part.form == plain.ty.form));
        used.all(|plain| self.round_trip(&self.presentable(&plain)).is_ok())
    }

    /// Whether an error that is laid to serde may be the format's own, which gives one for a simpler sample too.
    pub fn may_be_the_formats(&self, lost: &Lost) -> bool {
        let mut is_near = false;
        if lost.blame == Blame::Serde && lost.failure.harm() != Harm::Changed {
            reduce::simplify(lost.sample.clone(), &mut |simpler| {
                let is_own =
                    |own: Lost| (own.failure.harm(), own.blame) == (lost.failure.harm(), Blame::Format);
                is_near = is_near || self.judge(simpler).is_some_and(is_own);
                false
            });
        }
        is_near
    }
}
