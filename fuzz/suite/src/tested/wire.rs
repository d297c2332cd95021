//! The form that a message takes.

use std::fmt;

use serde::{Deserialize, Serialize};
use truecopy::{Carrier, PayloadFormat};
use truecopy_harness::Source;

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

    /// Any format, bare half the time.
    pub(crate) fn generate(source: &mut Source<'_>) -> Self {
        let bare = Self::generate_bare(source);
        let carrier = source.below(2 * Carrier::ALL.len()).checked_sub(Carrier::ALL.len());
        Self { carrier: carrier.map(|carrier| Carrier::ALL[carrier]), ..bare }
    }

    /// The native format half the time, since it has the most code.
    pub(crate) fn generate_bare(source: &mut Source<'_>) -> Self {
        let formats = PayloadFormat::UNIVERSAL;
        Self::bare(formats.get(source.below(2 * formats.len() - 2)).copied().unwrap_or_default())
    }

    pub(crate) fn generate_enveloped(source: &mut Source<'_>) -> Self {
        Self::enveloped(source.pick(PayloadFormat::UNIVERSAL), source.pick(Carrier::ALL))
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
