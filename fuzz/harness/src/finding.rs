//! What a check reports.

use std::fmt;

use serde::{Deserialize, Serialize};
use truecopy::View;

use crate::Timeline;
use crate::text::printable;

/// Declares an enum whose variants each have a stored name and a sentence.
macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $word:literal $about:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $about] #[serde(rename = $word)] $variant,)*
        }

        #[allow(dead_code, reason = "a private vocabulary uses only some of these")]
        impl $name {
            /// Every variant.
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            /// What it means, in a sentence.
            pub fn about(self) -> &'static str {
                match self { $($name::$variant => $about,)* }
            }

            /// As reports and saved files spell it.
            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $word,)* }
            }

            /// The variant that has this [`name`](Self::name).
            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

pub(crate) use vocabulary;

vocabulary! {
    /// A property that every subject must have.
    Oracle {
        Survives "survives" "No call panics, crashes, deadlocks or runs without end.",
        Budget "budget" "Decoding takes memory in proportion to its input.",
        RoundTrip "round-trip" "What is written comes back with the same types, bits and sharing.",
        Canonical "canonical" "Equal values give equal bytes, however they were built.",
        Specified "specified" "The bytes are those of the specification, and a flaw gets its error and offset.",
        Bounded "bounded" "Writers and readers apply a limit exactly.",
        Modelled "modelled" "Edits and accessors agree with a plain model, and a refused edit changes nothing.",
        Framing "framing" "The way that reads and writes are split changes nothing.",
        Skew "skew" "Another version, format or registry gives the right value or an error.",
        TrueCopy "true-copy" "A copy has the same types, bits and sharing as its source, by either path.",
        Independent "independent" "A copy shares no node with its source.",
        SoloRun "solo-run" "Each thread gets the results that it gets when it runs alone.",
        Isolated "isolated" "A snapshot restores to the state at the moment it was taken.",
        Intact "intact" "A truncated or damaged snapshot is refused.",
        FaultSurfaces "fault-surfaces" "A reader, writer or handler that fails makes the call fail.",
        Conforms "conforms" "A plain document is read as its standard says, or refused at the right place.",
        Losses "losses" "A plain writer reports exactly what it loses, and writes the documented stand-ins.",
        Respelled "respelled" "A file reads the same however it was saved or pasted.",
        Legible "legible" "What is shown of a value is true, and holds no raw control character.",
        Listed "listed" "The differences that are listed are exactly those that were made.",
        LikeNew "like-new" "After any calls, a codec behaves like a new one.",
        SameResult "same-result" "A fast path gives the bytes, values and errors of the general one.",
        ExactlyOnce "exactly-once" "Each record arrives once and in order, whatever fails.",
    }
}

vocabulary! {
    /// The way in which a property failed.
    FindingKind {
        Panic "panic" "The subject panicked.",
        Deadlock "deadlock" "Every thread was waiting for another.",
        Timeout "timeout" "The subject did not finish in time.",
        StackOverflow "stack-overflow" "The subject overflowed its stack.",
        OutOfMemory "out-of-memory" "The subject asked for more memory than a case may use.",
        Crash "crash" "The process died.",
        Superlinear "superlinear" "The subject's work grew much faster than its input.",
        OverBudget "over-budget" "The subject reserved far more memory than its input could need.",
        TypeChanged "type-changed" "A value came back as another type.",
        ValueChanged "value-changed" "A value came back with other contents.",
        SharingChanged "sharing-changed" "One node became two, or two became one.",
        BytesChanged "bytes-changed" "The same value was written as other bytes.",
        Aliased "aliased" "A copy holds a node of its source.",
        Threw "threw" "A sound call threw an exception.",
        Raced "raced" "Two threads could be inside an object that is made for one.",
        Misread "misread" "A call took more or fewer bytes than were written for it.",
        Misdeclared "misdeclared" "The subject says something of itself that is not true.",
        Misreported "misreported" "An error named the wrong cause or place.",
        Refused "refused" "A sound call failed.",
        Accepted "accepted" "A call that had to fail succeeded.",
        Lost "lost" "A record never arrived.",
        Duplicated "duplicated" "A record arrived twice.",
        Reordered "reordered" "A record arrived after a later one.",
        Garbled "garbled" "A channel delivered bytes that were not a record with its header.",
        Miscounted "miscounted" "A job ended with the wrong number of failures, or too few checkpoints.",
        Stalled "stalled" "A job did not end, though every part of it had its turns.",
    }
}

impl FindingKind {
    /// Whether a process cannot go on after it.
    pub(crate) fn is_death(self) -> bool {
        matches!(self, Self::Timeout | Self::StackOverflow | Self::OutOfMemory | Self::Crash)
    }
}

/// A property that did not hold. All the text of one that an audit made is safe to print to a terminal.
///
/// ```
/// # use std::io::{Read, Write};
/// # use truecopy::{Graph, Kind, View};
/// use truecopy_harness::{Abilities, FindingKind, Outcome, Subject, SubjectAudit};
///
/// /// Claims to hold a bool, and reads null.
/// struct Forgetful;
///
/// impl Subject for Forgetful {
///     fn abilities(&self) -> Abilities {
///         Abilities::holding(&[Kind::Bool])
///     }
///     fn write_to(&mut self, _: View<'_>, _: &mut dyn Write) -> Outcome<()> {
///         Ok(())
///     }
///     fn read_from(&mut self, _: &mut dyn Read) -> Outcome<Graph> {
///         Ok(Graph::new())
///     }
/// }
///
/// let report = SubjectAudit::new().cases(10).run(|| Box::new(Forgetful));
/// let finding = report.findings()[0].examples()[0].finding();
/// assert_eq!((finding.kind(), finding.came_back()), (FindingKind::TypeChanged, Some("null")));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding(Box<Details>);

/// Saved findings and results hold this, so a new field needs a default.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Details {
    oracle: Oracle,
    kind: FindingKind,
    message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    came_back: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    timeline: Option<Timeline>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    fatal: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    filing: Filing,
}

/// What an audit adds to a finding: where it is filed, and what a person needs in order to act on it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Filing {
    /// The part of the audit that failed. Empty if the property has no parts.
    pub check: String,
    /// What is to blame.
    pub at: Option<String>,
    /// The [traits](crate::Property::traits) without which the case would not fail.
    pub needs: Vec<String>,
    /// How the failure shows, in a few words that do not depend on the value. Empty if it may show in any way.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub symptom: String,
    /// Tells apart findings that agree in all of the above.
    pub cause: String,
    /// Whether the subject declares this loss.
    pub known: bool,
    /// Definitions that the value cannot be understood without.
    pub types: Option<String>,
    /// What was done, if it was more than one round trip or copy.
    pub steps: Vec<String>,
    /// The source of a test that fails for as long as the loss occurs.
    pub test: Option<String>,
}

fn is_default(filing: &Filing) -> bool {
    *filing == Filing::default()
}

/// How many characters of a value a finding shows.
pub(crate) const SHOWN: usize = 400;

impl Finding {
    /// The way in which it failed.
    pub fn kind(&self) -> FindingKind {
        self.0.kind
    }

    /// What happened, on one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The value that went in, if one value is to blame.
    pub fn value(&self) -> Option<&str> {
        self.0.value.as_deref()
    }

    /// What came back in its place.
    pub fn came_back(&self) -> Option<&str> {
        self.0.came_back.as_deref()
    }

    /// How the threads took turns, if there were several.
    pub fn timeline(&self) -> Option<&Timeline> {
        self.0.timeline.as_ref()
    }

    /// A finding with no value or timeline. Control characters in `message` are escaped.
    pub fn new(oracle: Oracle, kind: FindingKind, message: impl fmt::Display) -> Self {
        let (value, came_back, timeline, fatal, filing) = Default::default();
        let message = printable(&message.to_string());
        Self(Box::new(Details { oracle, kind, message, value, came_back, timeline, fatal, filing }))
    }

    /// The property that failed.
    pub fn oracle(&self) -> Oracle {
        self.0.oracle
    }

    /// Whether it ended a process, or left threads stuck.
    pub fn is_fatal(&self) -> bool {
        self.0.fatal
    }

    /// What an audit has added.
    pub fn filing(&self) -> &Filing {
        &self.0.filing
    }

    /// Whether both are the same property failing in the same way. Shrinking keeps this.
    pub fn is_like(&self, other: &Finding) -> bool {
        self.heading() == other.heading()
            && (self.filing().check.is_empty() || self.filing().at == other.filing().at)
    }

    /// Where in the source it panicked, if it did.
    pub(crate) fn place_of_panic(&self) -> Option<&str> {
        let place = || self.message().rsplit_once(", at ").map_or("", |(_, place)| place);
        (self.kind() == FindingKind::Panic).then(place)
    }

    /// Whether both are taken for one bug.
    pub fn has_cause_of(&self, other: &Finding) -> bool {
        let [ours, theirs] = [self, other].map(Finding::filing);
        self.is_like(other)
            && ours.needs == theirs.needs
            && ours.symptom == theirs.symptom
            && self.cause() == other.cause()
    }

    pub(crate) fn heading(&self) -> (Oracle, FindingKind, &str) {
        (self.oracle(), self.kind(), &self.filing().check)
    }

    /// Most messages quote the values, which differ every time. A place in the source does not.
    fn cause(&self) -> &str {
        match self.kind() {
            _ if !self.filing().check.is_empty() => &self.filing().cause,
            FindingKind::Crash => self.message(),
            _ => self.place_of_panic().unwrap_or_default(),
        }
    }

    /// Shows `value` as what went in, unless something is shown already.
    pub fn with_value(mut self, value: View<'_>) -> Self {
        self.0.value.get_or_insert_with(|| format!("{value:.SHOWN$}"));
        self
    }

    /// Shows `value` as what came back.
    pub fn with_came_back(mut self, value: View<'_>) -> Self {
        self.0.came_back = Some(format!("{value:.SHOWN$}"));
        self
    }

    /// For values that are not graphs: what went in and what came back, in their own notation.
    pub fn showing(mut self, value: &str, came_back: Option<&str>) -> Self {
        (self.0.value, self.0.came_back) = (Some(printable(value)), came_back.map(printable));
        self
    }

    /// Says which part of the case was running.
    pub fn during(mut self, part: impl fmt::Display) -> Self {
        self.0.message = format!("{part}: {}", self.0.message);
        self
    }

    /// Edits its [`Filing`].
    pub fn filed(mut self, edit: impl FnOnce(&mut Filing)) -> Self {
        edit(&mut self.0.filing);
        self
    }

    /// Shows how the threads took turns.
    pub fn with_timeline(mut self, timeline: Timeline) -> Self {
        self.0.timeline = Some(timeline);
        self
    }

    pub(crate) fn abridged(mut self, longest: usize) -> Self {
        let kept = self
            .place_of_panic()
            .filter(|place| !place.is_empty())
            .map_or(0, |place| place.len() + ", at ".len());
        let (message, end) = (&mut self.0.message, |message: &str| message.len() - kept);
        if end(message) > longest {
            message.replace_range(message.floor_char_boundary(longest)..end(message), "...");
        }
        self
    }

    /// Marks it as having ended a process, or left threads stuck.
    pub fn fatal(mut self) -> Self {
        self.0.fatal = true;
        self
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", self.kind(), self.oracle(), self.message())
    }
}

impl std::error::Error for Finding {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panics_are_told_apart_by_their_place_and_not_by_their_values() {
        let panic = |message| Finding::new(Oracle::Survives, FindingKind::Panic, message);
        assert!(panic("the index is 3, at a.rs:1").has_cause_of(&panic("the index is 4, at a.rs:1")));
        assert!(!panic("the index is 3, at a.rs:1").has_cause_of(&panic("the index is 3, at a.rs:2")));
    }
}
