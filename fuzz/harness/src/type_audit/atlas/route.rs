//! Putting one input in one place of a type, and telling what became of it there.
//!
//! A place that the format's deserializer reaches is watched directly. One inside a buffer is judged from outside: by the
//! nearest place above it that is watched, its *anchor*, and by the complaints that are made on the way.

use crate::type_audit::binding::Binding;
use crate::type_audit::datum::{Complaint, Datum, Name, POISON, Path, Seen, Watch, listening};
use crate::{Finding, panics};

pub(super) type Entries = Vec<(Datum, Datum)>;

/// A value with a hole in it. It holds what is read before the hole, and nothing after.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Frame {
    Some,
    Item(Vec<Datum>),
    Key(Entries),
    Value(Entries, Datum),
    Payload(Name, Name),
}

/// The frames from the top of a value down to one place.
#[derive(Debug, Clone, Default)]
pub(super) struct Route {
    pub frames: Vec<Frame>,
    /// How many of them are above the anchor.
    pub anchor: usize,
}

/// What came of one input.
#[derive(Default)]
pub(super) struct Reply {
    /// At the anchor.
    pub seen: Seen,
    /// Those that were made while the anchor was read.
    pub complaints: Vec<Complaint>,
    pub has_crashed: bool,
}

pub(super) fn poison() -> Datum {
    Datum::Bytes(POISON.to_vec())
}

pub(super) fn extended(entries: &Entries, key: Datum, value: Datum) -> Entries {
    entries.iter().cloned().chain([(key, value)]).collect()
}

/// Those of `all` that are left when each of `known` has cancelled one.
pub(super) fn besides(all: &[Complaint], known: &[Complaint]) -> Vec<Complaint> {
    let mut left = all.to_vec();
    for known in known {
        // An enum gives up, and tries its last variant, only after those inside it have.
        let is_late = known.is_unmatched() || known.is_of_poison();
        let at = if is_late {
            left.iter().rposition(|it| it == known)
        } else {
            left.iter().position(|it| it == known)
        };
        at.map(|at| left.remove(at));
    }
    left
}

impl Frame {
    fn is_field(&self) -> bool {
        matches!(self, Frame::Value(_, Datum::Name(_)))
    }

    fn hole(&self) -> usize {
        match self {
            Frame::Some | Frame::Payload(..) => 0,
            Frame::Item(before) => before.len(),
            Frame::Key(before) => 2 * before.len(),
            Frame::Value(before, _) => 2 * before.len() + 1,
        }
    }

    fn around(&self, part: Datum, is_doubled: bool) -> Datum {
        match self {
            Frame::Some => part.some(),
            Frame::Item(before) => Datum::List(before.iter().cloned().chain([part]).collect()),
            Frame::Key(before) => Datum::map(extended(before, part, poison())),
            Frame::Value(before, key) => {
                let mut entries = extended(before, key.clone(), part);
                if is_doubled {
                    entries.extend_from_within(before.len()..);
                }
                Datum::map(entries)
            }
            Frame::Payload(of, name) => Datum::variant(of, name, 0, Some(part)),
        }
    }
}

impl Route {
    /// One step further down. Unless this is already inside a buffer, the new place is its own anchor.
    pub fn then(&self, frame: Frame) -> Self {
        let anchor = self.anchor + usize::from(!self.is_buffered());
        Self { frames: self.frames.iter().cloned().chain([frame]).collect(), anchor }
    }

    pub fn is_buffered(&self) -> bool {
        self.anchor < self.frames.len()
    }

    /// The innermost field inside the buffer. It is given twice: a derive complains of the second only once it has
    /// taken the first, which tells that the input was good though other fields are missing.
    fn doubled(&self) -> Option<usize> {
        self.frames.iter().rposition(Frame::is_field).filter(|&at| at >= self.anchor)
    }

    pub fn around(&self, part: Datum) -> Datum {
        let doubled = self.doubled();
        self.frames
            .iter()
            .enumerate()
            .rev()
            .fold(part, |part, (at, frame)| frame.around(part, doubled == Some(at)))
    }

    /// A panic or a death comes back with the whole input. What was said before a panic still counts.
    pub fn probe(&self, binding: &Binding<'_>, part: Datum) -> (Reply, Option<(Datum, Finding)>) {
        let input = self.around(part);
        let watch = Watch::on(input.at(&Path::from_iter(self.frames[..self.anchor].iter().map(Frame::hole))));
        let (built, complaints) = listening(|| panics::catch(|| binding.build(&input, &watch).map(drop)));
        let seen = watch.seen();
        let end = if seen.is_taken.is_some() { seen.complaints.end } else { complaints.len() };
        let complaints = complaints
            .get(seen.complaints.start..end)
            .filter(|_| seen.ask.is_some() || seen.is_taken.is_some())
            .unwrap_or_default()
            .to_vec();
        let crash = built.flatten().err();
        (Reply { seen, complaints, has_crashed: crash.is_some() }, crash.map(|crash| (input.clone(), crash)))
    }

    /// Whether the `new` complaints show that reading went on past the hole.
    pub fn is_passed(&self, new: &[Complaint]) -> bool {
        let inside = &self.frames[self.doubled().unwrap_or(self.anchor)..];
        let shows = |frame: &Frame, complaint: &Complaint| match (frame, complaint) {
            (Frame::Value(_, Datum::Name(_)), Complaint::DuplicateField(_)) => true,
            // Not that of a shorter variant, for which there are too many.
            (Frame::Item(before), Complaint::Length(len, wanted)) => {
                *len == before.len() + 1 && !wanted.ends_with(" in sequence")
            }
            (Frame::Key(_), complaint) => complaint.is_of_poison(),
            _ => false,
        };
        inside.iter().any(|frame| new.iter().any(|complaint| shows(frame, complaint)))
    }
}
