//! The form that a message takes.

use std::fmt;

use serde::{Deserialize, Serialize};
use truecopy::{Carrier, PayloadFormat};

/// A payload format, and the carrier of its envelope if it has one. Written `cbor` or `cbor in json`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Wire {
    /// How the value is encoded.
    pub format: PayloadFormat,
    /// `None` for a bare payload.
    pub carrier: Option<Carrier>,
}

impl Wire {
    /// A payload with no envelope.
    pub fn bare(format: PayloadFormat) -> Self {
        Self { format, carrier: None }
    }

    /// A payload in an envelope.
    pub fn enveloped(format: PayloadFormat, carrier: Carrier) -> Self {
        Self { format, carrier: Some(carrier) }
    }

    /// Whether messages may follow one another with nothing between them.
    pub fn is_stream(self) -> bool {
        self == Self::bare(PayloadFormat::Truecopy)
    }
}

impl fmt::Display for Wire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.format)?;
        self.carrier.map_or(Ok(()), |carrier| write!(f, " in {carrier}"))
    }
}

impl From<Wire> for String {
    fn from(wire: Wire) -> String {
        wire.to_string()
    }
}

impl TryFrom<String> for Wire {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let carriers = || Carrier::ALL.iter().copied().map(Some).chain([None]);
        let mut wires = PayloadFormat::ALL
            .iter()
            .flat_map(|&format| carriers().map(move |carrier| Wire { format, carrier }));
        wires.find(|wire| wire.to_string() == name).ok_or_else(|| format!("unknown wire {name:?}"))
    }
}
