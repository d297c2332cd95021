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
        Unreadable "unreadable" "The format could not read what it had written.",
        Refused "refused" "The format would not write the value.",
        Accepted "accepted" "The format read input that is not one whole value.",
    }
}

vocabulary! {
    /// What a loss happens to. A shrunk example that has several of these is filed under a serde
    /// attribute that the format declares with [`Loss::any`], or else under its outermost attribute, or else
    /// under the first of them in this list.
    Feature {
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
        TrailingBytes "trailing-bytes" "An encoding with more bytes after it.",
        Truncated "truncated" "An encoding that is cut short.",
        Altered "altered" "An encoding with a byte changed.",
        LengthPrefix "length-prefix" "An encoding that announces far more data than it holds.",
        DeepNesting "deep-nesting" "An encoding that is nested up to a million levels deep.",
    }
}

impl Harm {
    pub(super) fn of(finding: &Finding) -> Self {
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Loss {
    harm: Option<Harm>,
    feature: Feature,
}

impl Loss {
    /// That of a finding of a [`FormatAudit`](crate::FormatAudit).
    pub fn of(finding: &Finding) -> Self {
        let feature = finding.filing().needs.first().and_then(|name| Feature::named(name));
        Self::new(Harm::of(finding), feature.unwrap_or(Feature::Plain))
    }

    /// One harm to one feature.
    pub const fn new(harm: Harm, feature: Feature) -> Self {
        Self { harm: Some(harm), feature }
    }

    /// Every harm to a feature that the format does not support, short of a panic, an abort or a hang.
    pub const fn any(feature: Feature) -> Self {
        Self { harm: None, feature }
    }

    /// What happens. `None` if it was made by [`any`](Loss::any).
    pub fn harm(self) -> Option<Harm> {
        self.harm
    }

    /// What it happens to.
    pub fn feature(self) -> Feature {
        self.feature
    }

    /// Whether declaring this excuses `found`.
    pub fn covers(self, found: Loss) -> bool {
        self == found || (self == Loss::any(found.feature) && !found.harm.is_some_and(Harm::is_crash))
    }
}

/// The Rust that declares it.
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.harm {
            Some(harm) => write!(f, "Loss::new(Harm::{harm:?}, Feature::{:?})", self.feature),
            None => write!(f, "Loss::any(Feature::{:?})", self.feature),
        }
    }
}
