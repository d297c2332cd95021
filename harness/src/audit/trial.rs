//! Putting one sample through a format, and deciding whether a failure is the format's fault or serde's.

use std::hash::Hash;

use super::format::{Attempt, Format};
use super::model::{Form, Sample, Type, Value, expecting};
use super::{Feature, Harm, cause, classify, control, reduce};
use crate::child::Guard;
use crate::printable::printable;
use crate::{Finding, FindingKind, panics};

/// Errors can quote their whole input.
const LONGEST_MESSAGE: usize = 300;

#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub harm: Harm,
    /// The format's own error or panic message, or the process's last words.
    pub message: Option<String>,
    pub came_back: Option<Value>,
}

impl Failure {
    pub fn saying(harm: Harm, message: &str) -> Self {
        let cut = message.floor_char_boundary(LONGEST_MESSAGE);
        let message = printable(message[..cut].trim_end()) + if cut < message.len() { "..." } else { "" };
        Self { harm, message: Some(message), came_back: None }
    }

    pub fn giving(harm: Harm, came_back: Value) -> Self {
        Self { harm, message: None, came_back: Some(came_back) }
    }

    fn of_death(death: &Finding) -> Self {
        let harm = if death.kind() == FindingKind::Timeout { Harm::Hung } else { Harm::Aborted };
        Self::saying(harm, death.message())
    }

    pub fn is_fatal(&self) -> bool {
        matches!(self.harm, Harm::Aborted | Harm::Hung)
    }

    /// Whatever the damage to its input, a format runs out of memory because it believed a length.
    pub fn believed_a_length(&self) -> bool {
        let message = self.message.as_deref().filter(|_| self.is_crash()).unwrap_or_default();
        ["memory allocation of", "capacity overflow"].iter().any(|words| message.contains(words))
    }

    pub fn is_crash(&self) -> bool {
        self.is_fatal() || self.harm == Harm::Panicked
    }
}

/// A sample that the format fails on.
pub(crate) struct Lost {
    pub sample: Sample,
    pub failure: Failure,
    pub blame: Blame,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blame {
    Format,
    /// The format, but only because the value is not inside a struct.
    TopLevel,
    /// serde, which does the same to a format that loses nothing.
    Serde,
}

impl Lost {
    /// What it is filed under, and then the rest of what it needs in order to fail.
    pub fn features(&self, format: &Format) -> Vec<Feature> {
        let mut features = classify::features(&self.sample);
        classify::prefer_unsupported(&mut features, format.known_losses);
        if self.blame == Blame::TopLevel {
            features.insert(0, Feature::TopLevel);
        }
        if self.failure.believed_a_length() {
            features.insert(0, Feature::LengthPrefix);
        }
        features
    }
}

pub(crate) struct Trials<'a> {
    pub format: &'a Format,
    pub guard: Option<&'a Guard>,
    /// The format wants a struct at the top, as TOML does. Without a frame, every failure would shrink to that one.
    pub needs_frame: bool,
}

impl<'a> Trials<'a> {
    pub fn new(format: &'a Format, guard: Option<&'a Guard>) -> Self {
        let mut trials = Self { format, guard, needs_frame: false };
        let scalars = [Form::U8, Form::String].map(reduce::simplest);
        trials.needs_frame = scalars
            .iter()
            .any(|bare| trials.round_trip(bare).is_err() && trials.round_trip(&bare.framed()).is_ok());
        trials
    }

    /// The one way into the format's code. `key` tells this call from all others, in every run of the child.
    pub fn call<T>(
        &self,
        key: impl Hash,
        on_error: Harm,
        work: impl FnOnce() -> Attempt<T>,
    ) -> Result<T, Failure> {
        if let Some(guard) = self.guard {
            guard.announce((key, on_error)).map_err(|death| Failure::of_death(&death))?;
        }
        match panics::catch(|| work().map_err(|error| error.to_string())) {
            Ok(result) => result.map_err(|message| Failure::saying(on_error, &message)),
            Err(panic) => Err(Failure::saying(Harm::Panicked, panic.message())),
        }
    }

    pub fn encode(&self, sample: &Sample) -> Result<Vec<u8>, Failure> {
        self.call(sample, Harm::Refused, || (self.format.encode)(sample.typed()))
    }

    pub fn decode(&self, key: impl Hash, ty: &Type, bytes: &[u8]) -> Result<Value, Failure> {
        self.call(key, Harm::Unreadable, || {
            expecting(ty, || (self.format.reading)(bytes, self.format.decode))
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
        if failure.is_crash() || control::is_fair(&sample) {
            return Some(Lost { sample, failure, blame });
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
        if lost.blame == Blame::Serde && lost.failure.harm != Harm::Changed {
            reduce::reduce(lost.sample.clone(), &mut |simpler| {
                let is_own = |own: Lost| (own.failure.harm, own.blame) == (lost.failure.harm, Blame::Format);
                is_near = is_near || self.judge(simpler).is_some_and(is_own);
                false
            });
        }
        is_near
    }

    /// The smallest sample found that suffers the same harm, with the same blame.
    pub fn shrink(&self, mut lost: Lost) -> Lost {
        let (harm, blame) = (lost.failure.harm, lost.blame);
        reduce::reduce(lost.sample.clone(), &mut |candidate| {
            // Framing could undo the very edit that made the candidate.
            if blame != Blame::TopLevel && self.needs_frame && !candidate.is_record() {
                return false;
            }
            // The format need not be risked on what serde does not lose.
            if blame == Blame::Serde && control::is_fair(candidate) {
                return false;
            }
            let again =
                self.judge(candidate).filter(|again| (again.failure.harm, again.blame) == (harm, blame));
            again.map(|again| lost = again).is_some()
        });
        lost
    }
}
