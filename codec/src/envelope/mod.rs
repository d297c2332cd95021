//! The envelope `{serde, version, payload}`: a payload that says how to read it.

mod carriers;
mod fields;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use crate::error::excerpt;
use crate::{Error, ErrorKind, Limits, Result};

const VERSION: u32 = 1;

/// How the value inside an envelope is encoded: its `serde` field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum PayloadFormat {
    /// The native format: the fastest and smallest, and the only one that uses registered types.
    #[default]
    Truecopy,
    /// A flat table of values, through bincode.
    Bincode,
    /// A flat table of values, through ciborium.
    Cbor,
    /// A flat table of values, through serde_json.
    Json,
    /// What Flink writes with Kryo. It holds only what Java can: see [`kryo`](crate::kryo).
    Kryo,
}

impl PayloadFormat {
    /// Every payload format. Later releases may add more at the end.
    pub const ALL: &[PayloadFormat] = &[Self::Truecopy, Self::Bincode, Self::Cbor, Self::Json, Self::Kryo];

    /// The formats that hold every graph.
    pub const UNIVERSAL: &[PayloadFormat] = &[Self::Truecopy, Self::Bincode, Self::Cbor, Self::Json];

    /// The name that an envelope's `serde` field gives it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Truecopy => "truecopy",
            Self::Bincode => "bincode",
            Self::Cbor => "cbor",
            Self::Json => "json",
            Self::Kryo => "kryo",
        }
    }

    /// What `test` gives for the first format that it takes.
    #[inline(always)]
    fn find<T>(test: impl Fn(Self) -> Option<T>) -> Option<T> {
        // Apart from the loop, the usual name is a constant, and is compared in one instruction.
        test(Self::Truecopy).or_else(|| Self::ALL.iter().copied().find_map(test))
    }
}

impl FromStr for PayloadFormat {
    type Err = Error;

    #[inline]
    fn from_str(name: &str) -> Result<Self> {
        let known = Self::find(|format| (format.name() == name).then_some(format));
        known.ok_or_else(|| ErrorKind::UnknownSerde(excerpt(name)).into())
    }
}

impl fmt::Display for PayloadFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How the envelope itself is encoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Carrier {
    /// The three fields in order, in bincode 2's standard configuration.
    Bincode,
    /// A CBOR map.
    Cbor,
    /// A JSON object, with the payload in base64.
    Json,
}

impl Carrier {
    /// Every carrier. Later releases may add more at the end.
    pub const ALL: &[Carrier] = &[Self::Bincode, Self::Cbor, Self::Json];

    /// The carrier's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bincode => "bincode",
            Self::Cbor => "cbor",
            Self::Json => "json",
        }
    }
}

impl fmt::Display for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A payload, and the name of its format.
///
/// [`Codec::seal`](crate::Codec::seal) and [`Codec::open`](crate::Codec::open) go from a graph to a
/// wrapped envelope and back in one step. An envelope is also `Serialize` and `Deserialize`, so it
/// can be a field of your own types in any serde format.
///
/// ```
/// use truecopy::{Carrier, Envelope, PayloadFormat};
///
/// let mut wrapped = Vec::new();
/// Envelope::new(PayloadFormat::Kryo, vec![9, 84]).wrap(Carrier::Json, &mut wrapped);
/// assert_eq!(wrapped, br#"{"serde":"kryo","version":1,"payload":"CVQ="}"#);
/// assert_eq!(Envelope::unwrap(Carrier::Json, &wrapped)?.payload(), [9, 84]);
/// # Ok::<(), truecopy::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Envelope<'a> {
    format: PayloadFormat,
    payload: Cow<'a, [u8]>,
}

impl<'a> Envelope<'a> {
    /// An envelope for `payload`, which is not checked.
    pub fn new(format: PayloadFormat, payload: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { format, payload: payload.into() }
    }

    /// The payload's format.
    pub fn format(&self) -> PayloadFormat {
        self.format
    }

    /// The encoded value.
    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    /// Appends the envelope to `out`.
    pub fn wrap(&self, carrier: Carrier, out: &mut Vec<u8>) {
        match carrier {
            Carrier::Bincode => carriers::wrap_bincode(self, out),
            Carrier::Cbor => carriers::wrap_cbor(self, out),
            Carrier::Json => carriers::wrap_json(self, out),
        }
    }

    pub(crate) fn wrap_within(&self, carrier: Carrier, limits: &Limits) -> Result<Vec<u8>> {
        let mut wrapped = Vec::new();
        self.wrap(carrier, &mut wrapped);
        limits.check_bytes(wrapped.len() as u64).map(|_| wrapped)
    }

    pub(crate) fn unwrap_within(carrier: Carrier, wrapped: &'a [u8], limits: &Limits) -> Result<Self> {
        limits.check_bytes(wrapped.len() as u64).map_err(|error| error.at(limits.max_bytes()))?;
        Self::unwrap(carrier, wrapped)
    }

    /// Reads `wrapped`, which must be exactly one envelope. The payload is borrowed where it can be.
    pub fn unwrap(carrier: Carrier, wrapped: &'a [u8]) -> Result<Self> {
        match carrier {
            Carrier::Bincode => carriers::unwrap_bincode(wrapped),
            Carrier::Cbor => carriers::unwrap_cbor(wrapped),
            Carrier::Json => carriers::unwrap_json(wrapped),
        }
    }
}

fn check_version(version: u64) -> Result<()> {
    if version == u64::from(VERSION) { Ok(()) } else { Err(ErrorKind::UnknownVersion(version).into()) }
}
