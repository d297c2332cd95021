//! The error of a [`Player`](super::Player). It keeps what the type said in the form in which it was said.
//!
//! serde's buffers hide the types inside them from a deserializer, but still report in its error type. Even the errors
//! that an untagged enum throws away are made here first, so [`listening`] hears what each variant wanted.

use std::cell::RefCell;
use std::fmt;

use serde::de::{self, Expected, Unexpected};

/// Bytes that are not text, so that nearly every type refuses them and says what it wants.
pub(in crate::type_audit) const POISON: &[u8] = b"\xffpoison";

const NO_VARIANT_MATCHED: &str = "data did not match any variant of untagged enum ";

thread_local! {
    static HEARD: RefCell<Option<Vec<Complaint>>> = const { RefCell::new(None) };
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(in crate::type_audit) enum Complaint {
    MissingField(&'static str),
    DuplicateField(&'static str),
    UnknownField(String, &'static [&'static str]),
    UnknownVariant(String, &'static [&'static str]),
    /// [`POISON`] was refused, for want of this.
    Poisoned(String),
    /// What was found, and what was expected.
    Type(String, String),
    Value(String, String),
    Length(usize, String),
    /// No variant of the untagged enum of this name matched.
    Unmatched(String),
    Other(String),
}

/// Gives every complaint that `work` made, in order.
pub(in crate::type_audit) fn listening<T>(work: impl FnOnce() -> T) -> (T, Vec<Complaint>) {
    HEARD.set(Some(Vec::new()));
    (work(), HEARD.take().unwrap_or_default())
}

/// How many complaints have been heard so far.
pub(super) fn count() -> usize {
    HEARD.with_borrow(|heard| heard.as_ref().map_or(0, Vec::len))
}

impl Complaint {
    fn heard(self) -> Self {
        HEARD.with_borrow_mut(|heard| heard.iter_mut().for_each(|heard| heard.push(self.clone())));
        self
    }

    fn unexpected(kind: fn(String, String) -> Self, found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        match found {
            Unexpected::Bytes(POISON) => Self::Poisoned(expected.to_string()),
            _ => kind(found.to_string(), expected.to_string()),
        }
        .heard()
    }

    /// Whether it can only be about [`POISON`].
    pub fn is_of_poison(&self) -> bool {
        match self {
            Self::Poisoned(_) => true,
            Self::UnknownVariant(found, _) => *found == String::from_utf8_lossy(POISON),
            _ => false,
        }
    }

    pub fn is_unmatched(&self) -> bool {
        matches!(self, Self::Unmatched(_))
    }

    /// The flattened enum, if it says that no entry is a variant of it.
    pub fn lacking_enum(&self) -> Option<&str> {
        let Self::Other(message) = self else { return None };
        message.strip_prefix("no variant of enum ")?.strip_suffix(" found in flattened data")
    }

    /// Whether input of the right kind was refused.
    pub fn is_of_value(&self) -> bool {
        matches!(self, Self::Value(..) | Self::Length(..) | Self::UnknownVariant(..) | Self::Other(_))
    }

    /// What the type wanted in place of [`POISON`], in its own words.
    pub fn wanted(&self) -> &str {
        if let Self::Poisoned(wanted) = self { wanted } else { "" }
    }
}

impl de::Error for Complaint {
    fn custom<T: fmt::Display>(message: T) -> Self {
        let message = message.to_string();
        match message.strip_prefix(NO_VARIANT_MATCHED) {
            Some(name) => Self::Unmatched(name.to_owned()),
            None => Self::Other(message),
        }
        .heard()
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::unexpected(Self::Type, found, expected)
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::unexpected(Self::Value, found, expected)
    }

    fn invalid_length(len: usize, expected: &dyn Expected) -> Self {
        Self::Length(len, expected.to_string()).heard()
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::UnknownVariant(variant.to_owned(), expected).heard()
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::UnknownField(field.to_owned(), expected).heard()
    }

    fn missing_field(field: &'static str) -> Self {
        Self::MissingField(field).heard()
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::DuplicateField(field).heard()
    }
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingField(field) => write!(f, "missing field `{field}`"),
            Self::DuplicateField(field) => write!(f, "duplicate field `{field}`"),
            Self::UnknownField(field, _) => write!(f, "unknown field `{field}`"),
            Self::UnknownVariant(variant, _) => write!(f, "unknown variant `{variant}`"),
            Self::Poisoned(expected) => write!(f, "expected {expected}"),
            Self::Type(found, expected) => write!(f, "invalid type: {found}, expected {expected}"),
            Self::Value(found, expected) => write!(f, "invalid value: {found}, expected {expected}"),
            Self::Length(len, expected) => write!(f, "invalid length {len}, expected {expected}"),
            Self::Unmatched(name) => write!(f, "{NO_VARIANT_MATCHED}{name}"),
            Self::Other(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Complaint {}
