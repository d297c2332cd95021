//! The kinds of loss: what happens, and to what.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::finding::vocabulary;
use crate::{Finding, FindingKind};

vocabulary! {
    /// What a format does wrong, worst first.
    Harm {
        Changed "changed" "Another value came back, and no error.",
        Panicked "panicked" "The format panicked.",
        Aborted "aborted" "The process died, as it does when the stack or the memory runs out.",
        Hung "hung" "The format did not finish in time.",
        Slow "slow" "The work for each byte grew with the size of the value.",
        Unreadable "unreadable" "The format could not read what it had written.",
        Refused "refused" "The format would not write the value.",
        Accepted "accepted" "The format gave no error for what is not one whole value of the type, or for a stream that broke.",
    }
}

vocabulary! {
    /// What a loss happens to. A shrunk example that has several of these is filed under a serde
    /// attribute that the format declares with [`Loss::any`], or else under its outermost attribute, or else
    /// under the first of them in this list.
    Feature {
        Options "options" "A value that is lost only when it is written with one of the format's options.",
        Writer "writer" "A value that is lost only when it is written to a stream.",
        Reader "reader" "A value that is lost only when it is read from a stream.",
        Remainder "remainder" "A value that is read from the start of longer input, and what is left of that.",
        Ignored "ignored" "A value in a field that the reader does not know.",
        TopLevel "top-level" "A value at the top level that survives inside a struct.",
        Untagged "untagged" "An enum with `untagged`.",
        InternallyTagged "internally-tagged" "An enum with `tag`.",
        AdjacentlyTagged "adjacently-tagged" "An enum with `tag` and `content`.",
        Flatten "flatten" "A field with `flatten`.",
        SkippedField "skipped-field" "A field with `skip_serializing_if`, `skip`, `skip_deserializing` or `default`.",
        OddName "odd-name" "A type, field or variant whose name needs quoting or escaping.",
        UnknownLength "unknown-length" "A sequence or map whose length is not told in advance.",
        OptionalKey "optional-key" "A map whose keys are options.",
        CompoundKey "compound-key" "A map whose keys are tuples, structs, enums or collections.",
        ScalarKey "scalar-key" "A map whose keys are numbers, bools, chars, bytes or units.",
        Long "long" "Long text, bytes or collections, or a type with many fields or variants.",
        TextKey "text-key" "A map with a key that is empty or has unusual characters.",
        Borrowed "borrowed" "Text, bytes or a name that is borrowed from the input, in a format that lends some.",
        NameAsText "name-as-text" "A field's name that a hand-written visitor reads as text.",
        CollectStr "collect-str" "Text that is written with `collect_str`.",
        Unowned "unowned" "Text or bytes that are read with `deserialize_str` or `deserialize_bytes`.",
        HumanReadable "human-readable" "A type that asks `is_human_readable`.",
        NanBits "nan-bits" "The sign and payload of a NaN.",
        NonFinite "non-finite" "An infinity or a NaN.",
        Float "float" "A finite float.",
        Integer128 "integer-128" "An `i128` or a `u128`.",
        NestedOption "nested-option" "An option of an option or of a unit.",
        Char "char" "A `char`.",
        Bytes "bytes" "A byte string.",
        Text "text" "Text that is empty or has unusual characters.",
        Integer "integer" "An integer of up to 64 bits.",
        Unit "unit" "A unit or a unit struct.",
        Option "option" "An option.",
        Empty "empty" "An empty collection, tuple or struct.",
        Enum "enum" "An enum with no attribute.",
        Newtype "newtype" "A newtype struct.",
        Tuple "tuple" "A tuple or a tuple struct.",
        Sequence "sequence" "A sequence.",
        Map "map" "A map with plain text keys.",
        Plain "plain" "A plain struct, bool, small number or word.",
        FewerItems "fewer-items" "A reader that wants fewer items or fields than were written.",
        OtherType "other-type" "A value that is read as a type which cannot hold it.",
        AfterFailure "after-failure" "A call after one that failed.",
        ManyCalls "many-calls" "A call after others on the same thread.",
        ThreadExit "thread-exit" "A call from the destructor of a thread-local.",
        Growth "growth" "A value that is made ever larger.",
        TrailingBytes "trailing-bytes" "An encoding with more bytes after it.",
        Truncated "truncated" "An encoding that is cut short.",
        Altered "altered" "An encoding with a byte changed or lost, or a few put in.",
        LengthPrefix "length-prefix" "An encoding that announces far more data than it holds.",
        DeepNesting "deep-nesting" "An encoding that is nested up to a million levels deep.",
    }
}

impl Harm {
    pub(crate) fn of(finding: &Finding) -> Self {
        Self::named(&finding.filing().check).unwrap_or(match finding.kind() {
            FindingKind::Panic => Self::Panicked,
            FindingKind::Timeout => Self::Hung,
            _ => Self::Aborted,
        })
    }

    pub(super) fn is_crash(self) -> bool {
        matches!(self, Self::Panicked | Self::Aborted | Self::Hung)
    }
}

/// A kind of loss, by which a format [declares](crate::SerdeFormat::KNOWN_LOSSES) it.
///
/// ```
/// use truecopy_harness::{Feature, Harm, Loss};
///
/// let found = Loss::new(Harm::Refused, Feature::Flatten);
/// assert!(Loss::any(Feature::Flatten).covers(found));
/// assert!(!Loss::new(Harm::Changed, Feature::Flatten).covers(found));
/// ```
///
/// A failing audit prints the narrowest declaration of each loss, which names its cause:
///
/// ```
/// # use truecopy_harness::{Feature, Harm, Loss};
/// const LONG_BYTES: Loss =
///     Loss::new(Harm::Unreadable, Feature::Long).needing("unowned bytes over-3000").showing("invalid type");
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Loss {
    harm: Option<Harm>,
    feature: Feature,
    #[serde(default, skip_serializing_if = "Words::is_empty")]
    pub(super) needs: Words,
    #[serde(default, skip_serializing_if = "Words::is_empty")]
    pub(super) symptom: Words,
}

/// Part of a declaration, which has to be a constant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub(super) struct Words(pub &'static str);

impl Words {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Only a report's stale declarations are ever read, so little is leaked.
impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(String::deserialize(from)?.leak()))
    }
}

impl Loss {
    /// That of a finding of a [`FormatAudit`](crate::FormatAudit).
    pub fn of(finding: &Finding) -> Self {
        let feature = finding.filing().needs.first().and_then(|name| Feature::named(name));
        Self::new(Harm::of(finding), feature.unwrap_or(Feature::Plain))
    }

    /// One harm to one feature, from one cause. Unless the cause is named, an audit takes it to be the usual one or
    /// the only one, and a fuzz target, which sees one case at a time, takes it to be any.
    pub const fn new(harm: Harm, feature: Feature) -> Self {
        Self { harm: Some(harm), ..Self::any(feature) }
    }

    /// Every harm to a feature that the format does not support, short of a panic, an abort or a hang. A loss that
    /// also needs a long or unusual value has another cause, and so has a number, a text or a list that changes
    /// in its place inside an attribute.
    pub const fn any(feature: Feature) -> Self {
        Self { harm: None, feature, needs: Words(""), symptom: Words("") }
    }

    /// Only where the smallest example has all of these too. They are set apart by spaces, and spelled as an audit
    /// prints them.
    pub const fn needing(self, needs: &'static str) -> Self {
        Self { needs: Words(needs), ..self }
    }

    /// Only where it shows so: the first words of the error, or how the value changed, as an audit prints it.
    pub const fn showing(self, symptom: &'static str) -> Self {
        Self { symptom: Words(symptom), ..self }
    }

    /// What happens. `None` if it was made by [`any`](Loss::any).
    pub fn harm(self) -> Option<Harm> {
        self.harm
    }

    /// What it happens to.
    pub fn feature(self) -> Feature {
        self.feature
    }

    /// Whether `found` has its feature and a harm that it allows. Their causes may still differ.
    pub fn covers(self, found: Loss) -> bool {
        let allows = |harm| self.harm.map_or(!Harm::is_crash(harm), |own| own == harm);
        self.feature == found.feature && found.harm.map_or(self.harm.is_none(), allows)
    }

    /// The Rust that declares it with this cause.
    pub(super) fn spelled(self, needs: &str, symptom: &str) -> String {
        let mut rust = match self.harm {
            Some(harm) => format!("Loss::new(Harm::{harm:?}, Feature::{:?})", self.feature),
            None => format!("Loss::any(Feature::{:?})", self.feature),
        };
        let calls =
            [("needing", needs), ("showing", symptom)].into_iter().filter(|(_, words)| !words.is_empty());
        rust.extend(calls.map(|(call, words)| format!(".{call}({words:?})")));
        rust
    }
}

/// The Rust that declares it.
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(self.needs.0, self.symptom.0))
    }
}
