//! Putting one sample through a format, and deciding whether a failure is the format's fault or serde's.

use std::any::TypeId;
use std::cell::RefCell;
use std::hash::Hash;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use super::failure::{Failure, call, offered};
use super::format::FormatAudit;
use super::hostile::Damaged;
use super::model::{Form, MOST_VALUES, Role, Sample, Type, Typed, Value, expecting};
use super::reread::Reread;
use super::route::{Route, Taken};
use super::stray::Stray;
use super::{Feature, Harm, cause, control, reduce};
use crate::Finding;
use crate::finding::vocabulary;

/// Where a format wants a frame, a larger sample is not tried without one too. It would only shrink to a smaller.
const LARGEST_BARE: usize = 8;

thread_local! {
    /// Those of each format, and of whether it reads through a filter.
    static HABITS: RefCell<Vec<((TypeId, bool), Habits)>> = const { RefCell::new(Vec::new()) };

}

/// A sample that the format fails on.
pub(super) struct Lost {
    pub sample: Sample,
    pub failure: Failure,
    pub blame: Blame,
    /// `None` if the plain round trip loses it.
    pub route: Option<Taken>,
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

/// What a few plain calls tell of a format.
#[derive(Clone, Copy, Default)]
pub(super) struct Habits {
    /// It wants a struct at the top, as TOML does. Without a frame, every failure would shrink to that one.
    pub needs_frame: bool,
    pub keeps_a_number: bool,
    /// It passes over a field that the reader does not know.
    pub skips_fields: bool,
    pub has_writer: bool,
    pub has_reader: bool,
    pub has_prefix: bool,
}

/// A format, and what has been learned of it.
#[derive(Clone, Copy)]
pub(super) struct Trials {
    pub format: FormatAudit,
    pub habits: Habits,
}

impl Trials {
    pub fn new(format: &FormatAudit) -> Self {
        let (key, format) = (((format.id)().0, format.filter.is_some()), *format);
        let known =
            HABITS.with_borrow(|all| all.iter().find(|(id, _)| *id == key).map(|&(_, habits)| habits));
        let habits = known.unwrap_or_else(|| Self { format, habits: Habits::default() }.learn());
        HABITS.with_borrow_mut(|all| all.extend(known.is_none().then_some((key, habits))));
        Self { format, habits }
    }

    fn learn(&self) -> Habits {
        // A call that failed may spoil the next.
        let survives = |sample: &Sample| (0..2).any(|_| self.encoding(sample).is_some());
        let (format, record) = (&self.format, Sample::byte(0).framed());
        let bytes = self.encoding(&record).unwrap_or_default();
        let has = |name: &str, tries: &dyn Fn() -> bool| {
            call(name, Harm::Refused, || Ok(expecting(&record.ty, MOST_VALUES, tries))).unwrap_or(true)
        };
        Habits {
            has_writer: has("writer", &|| (format.encode_to)(record.typed(), &mut io::sink()).is_some()),
            has_reader: has("reader", &|| (format.decode_from)(&mut &bytes[..]).is_some()),
            has_prefix: has("prefix", &|| (format.decode_prefix)(&bytes).is_some()),
            skips_fields: Reread::ignoring(Sample::byte(0)).attempt(self).is_ok(),
            needs_frame: [Form::U8, Form::String]
                .map(reduce::simplest)
                .iter()
                .any(|bare| !survives(bare) && survives(&bare.framed())),
            keeps_a_number: survives(&record),
        }
    }

    pub fn encode(&self, sample: &Sample) -> Result<Vec<u8>, Failure> {
        call(sample, Harm::Refused, || (self.format.encode)(sample.typed()))
    }

    pub fn decode(&self, key: impl Hash, ty: &Type, bytes: &[u8]) -> Result<Value, Failure> {
        call(key, Harm::Unreadable, || {
            let filtered = self.format.filter.map(|filter| filter(bytes));
            expecting(ty, MOST_VALUES, || (self.format.decode)(filtered.as_deref().unwrap_or(bytes)))
        })
    }

    pub fn decode_from(&self, key: impl Hash, ty: &Type, input: &mut dyn Read) -> Result<Value, Failure> {
        call(key, Harm::Unreadable, || {
            expecting(ty, MOST_VALUES, || offered((self.format.decode_from)(input)))
        })
    }

    pub fn decode_prefix(&self, key: impl Hash, ty: &Type, bytes: &[u8]) -> Result<(Value, usize), Failure> {
        call(key, Harm::Unreadable, || {
            expecting(ty, MOST_VALUES, || offered((self.format.decode_prefix)(bytes)))
        })
    }

    /// An error unless `sample` comes back from `bytes`.
    pub fn read_back(&self, key: impl Hash, sample: &Sample, bytes: &[u8]) -> Result<(), Failure> {
        Failure::unless_same(sample.typed(), self.decode(key, &sample.ty, bytes)?)
    }

    /// The encoding, if `sample` comes back from it.
    pub fn round_trip(&self, sample: &Sample) -> Result<Vec<u8>, Failure> {
        let bytes = self.encode(sample)?;
        self.read_back(sample, sample, &bytes).map(|()| bytes)
    }

    /// As [`round_trip`](Self::round_trip), for a sample that is not the case under test.
    pub fn encoding(&self, sample: &Sample) -> Option<Vec<u8>> {
        let lost = |failure| Lost { sample: sample.clone(), failure, blame: Blame::Format, route: None };
        self.round_trip(sample).map_err(|failure| Stray::RoundTrip(lost(failure)).note_if_crash()).ok()
    }

    /// What is read from a part of the encoding of `sample`, where that is not the case under test.
    pub fn decode_aside(&self, sample: &Sample, bytes: &[u8]) -> Option<Value> {
        let damaged = || Damaged::new(Feature::Truncated, sample, bytes.to_vec(), false);
        self.decode((&sample.ty, bytes), &sample.ty, bytes)
            .map_err(|failure| Stray::Input(damaged(), failure).note_if_crash())
            .ok()
    }

    /// Whether the reader of `sample` may be given a field too few or too many. It then loses its place, and what it
    /// makes of the rest depends on every byte.
    pub fn may_go_astray(&self, sample: &Sample) -> bool {
        !self.habits.skips_fields && sample.ty.any(&|ty| matches!(ty.role, Role::Omitted | Role::Unread))
    }

    /// `sample` in a shape that the format takes at the top level.
    pub fn presentable(&self, sample: &Sample) -> Sample {
        if self.habits.needs_frame { sample.framed() } else { sample.clone() }
    }

    /// What is lost of `sample`, in a round trip or else by one of `routes`, and who is to blame.
    pub fn judge(&self, sample: &Sample, routes: &[Route]) -> Option<Lost> {
        let framed = self.presentable(sample);
        let bytes = match self.round_trip(&framed) {
            Err(failure) => return self.blamed(framed, failure, Blame::Format),
            Ok(bytes) => bytes,
        };
        let is_news = |(_, failure): &(_, Failure)| failure.harm().is_crash() || !self.may_go_astray(sample);
        if let Some((route, failure)) =
            routes.iter().find_map(|route| route.take(self, &framed, &bytes)).filter(is_news)
        {
            // Options change the choices that are the format's own, and with them what serde can tell apart.
            let is_formats =
                failure.harm().is_crash() || control::is_fair(&framed) && !framed.ty.has_gapped_tuple();
            return is_formats.then_some(Lost {
                sample: framed,
                failure,
                blame: Blame::Format,
                route: Some(route),
            });
        }
        let is_framed = self.habits.needs_frame && !sample.is_record() && sample.size() <= LARGEST_BARE;
        self.blamed(sample.clone(), is_framed.then(|| self.round_trip(sample).err())??, Blame::TopLevel)
    }

    fn blamed(&self, sample: Sample, failure: Failure, blame: Blame) -> Option<Lost> {
        let blame = match () {
            // No type is an excuse for a crash.
            () if failure.harm().is_crash() => blame,
            // Text that had to be escaped cannot be lent.
            () if failure.harm() == Harm::Unreadable && sample.typed().any(&borrows_odd_text) => return None,
            // serde gives a format no way to tell of a gap in a tuple, so whatever follows from one is serde's doing.
            () if control::is_fair(&sample) => (!sample.ty.has_gapped_tuple()).then_some(blame)?,
            () => (blame == Blame::Format
                && control::fails_alike(&sample, &failure)
                && !cause::has_twin_variants(&sample.ty)
                && self.unsupported_attribute(&sample.ty).is_none())
            .then_some(Blame::Serde)?,
        };
        Some(Lost { sample, failure, blame, route: None })
    }

    /// An attribute in `ty` that the format fails on even at its plainest, and so before serde can.
    pub fn unsupported_attribute(&self, ty: &Type) -> Option<Type> {
        let mut used = cause::plainest_buffered().filter(|plain| ty.any(&|part| part.form == plain.ty.form));
        used.find(|plain| self.encoding(&self.presentable(plain)).is_none()).map(|plain| plain.ty)
    }

    /// Whether an error that is laid to serde may be the format's own, which gives one for a simpler sample too.
    pub fn may_be_the_formats(&self, lost: &Lost) -> bool {
        let mut is_near = false;
        if lost.blame == Blame::Serde && lost.failure.harm() != Harm::Changed {
            reduce::simplify(lost.sample.clone(), &mut |simpler| {
                if let Some(own) = (!is_near).then(|| self.judge(simpler, &[])).flatten() {
                    is_near = (own.failure.harm(), own.blame) == (lost.failure.harm(), Blame::Format);
                    Stray::RoundTrip(own).note_if_crash();
                }
                false
            });
        }
        is_near
    }
}

fn borrows_odd_text(typed: Typed<'_>) -> bool {
    typed.ty.form == Form::Borrowed && *typed.value != reduce::simplest(Form::Borrowed).value
}
