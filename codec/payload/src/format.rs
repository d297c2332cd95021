//! The formats that a file can have.

use std::fmt;

use serde::{Deserialize, Serialize};
use truecopy::Carrier;

/// What `--from` and `--to` name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Json,
    Cbor,
    Truecopy,
    Kryo,
    EnvelopeJson,
    EnvelopeCbor,
    EnvelopeBincode,
}

impl Format {
    pub const ALL: &[Format] = &[
        Self::Json,
        Self::Cbor,
        Self::Truecopy,
        Self::Kryo,
        Self::EnvelopeJson,
        Self::EnvelopeCbor,
        Self::EnvelopeBincode,
    ];

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn about(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Json => ("json", "A plain JSON document, JSON Lines, or any other row of JSON values"),
            Self::Cbor => ("cbor", "A plain CBOR document, or a CBOR sequence"),
            Self::Truecopy => ("truecopy", "Native records, or a snapshot"),
            Self::Kryo => ("kryo", "A record of Flink's Kryo serializer"),
            Self::EnvelopeJson => ("envelope-json", "An envelope in JSON, or one on each line"),
            Self::EnvelopeCbor => ("envelope-cbor", "An envelope in CBOR, or a sequence of them"),
            Self::EnvelopeBincode => ("envelope-bincode", "An envelope in bincode"),
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name() == name)
    }

    /// `None` for a format that is not an envelope.
    pub fn carrier(self) -> Option<Carrier> {
        match self {
            Self::EnvelopeJson => Some(Carrier::Json),
            Self::EnvelopeCbor => Some(Carrier::Cbor),
            Self::EnvelopeBincode => Some(Carrier::Bincode),
            _ => None,
        }
    }

    /// The plain format that holds this kind of envelope, if one does.
    pub(crate) fn unsealed(self) -> Self {
        match self {
            Self::EnvelopeJson => Self::Json,
            Self::EnvelopeCbor => Self::Cbor,
            other => other,
        }
    }

    /// Whether it is lines of JSON, and so fit for a terminal.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Json | Self::EnvelopeJson)
    }

    /// Whether one file can hold several values, one after another.
    pub fn is_stream(self) -> bool {
        !matches!(self, Self::Kryo | Self::EnvelopeBincode)
    }

    pub(crate) fn is_cbor(self) -> bool {
        matches!(self, Self::Cbor | Self::EnvelopeCbor)
    }

    /// Whether the values of a journal in `source` become one list in this format. Most readers of CBOR would stop
    /// after the first item of a sequence, so only what was a sequence is written as one.
    pub(crate) fn lists(self, source: Self) -> bool {
        !self.is_stream() || self.is_cbor() && !source.is_cbor()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Where a value is in its file. Lines and records count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Line(u64),
    Record(u64),
}

impl Place {
    /// Such as `line 3, $.memory[2]`, or the path alone in a file of one value.
    pub fn before(place: Option<Self>, path: &str) -> String {
        place.map_or_else(|| path.to_owned(), |place| format!("{place}, {path}"))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Record(number) => write!(f, "record {number}"),
        }
    }
}
