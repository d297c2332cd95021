//! The three carriers.
//!
//! Each writes the same bytes as its stock library does for [`Envelope`]'s `Serialize`. Reading first
//! tries that one spelling, which needs no parser, and leaves every other spelling to the library.

use ciborium_ll::{Decoder, Header};
use serde::de::{Deserialize, DeserializeSeed, Deserializer};

use super::fields::Fields;
use super::{Envelope, VERSION, check_version};
use crate::syntax::{self, Refusal};
use crate::{ErrorKind, PayloadFormat, Result, json};

/// More than the three names and their punctuation take in any carrier.
const OVERHEAD: usize = 64;

pub(super) fn wrap_bincode(envelope: &Envelope<'_>, out: &mut Vec<u8>) {
    out.reserve(envelope.payload.len() + OVERHEAD);
    syntax::write_bincode((envelope.format.name(), VERSION, envelope.payload()), out);
}

pub(super) fn unwrap_bincode(wrapped: &[u8]) -> Result<Envelope<'_>> {
    let mut offset = 0;
    let name: &str = syntax::read_bincode(wrapped, &mut offset, ErrorKind::NotAnEnvelope)?;
    let format: PayloadFormat = name.parse().map_err(|error: crate::Error| error.at(0))?;
    let at = offset;
    check_version(syntax::read_bincode(wrapped, &mut offset, ErrorKind::NotAnEnvelope)?)
        .map_err(|error| error.at(at))?;
    let payload: &[u8] = syntax::read_bincode(wrapped, &mut offset, ErrorKind::NotAnEnvelope)?;
    syntax::end(wrapped, offset)?;
    Ok(Envelope::new(format, payload))
}

/// A map of three and the key `serde`; and all that lies between the format's name and the payload.
const CBOR_START: &[u8] = b"\xa3\x65serde";
const CBOR_MIDDLE: &[u8] = b"\x67version\x01\x67payload";
/// The head of a short text is this plus its length.
const CBOR_TEXT: u8 = 0x60;

pub(super) fn wrap_cbor(envelope: &Envelope<'_>, out: &mut Vec<u8>) {
    let name = envelope.format.name().as_bytes();
    out.reserve(envelope.payload.len() + OVERHEAD);
    [CBOR_START, &[CBOR_TEXT + name.len() as u8], name, CBOR_MIDDLE]
        .iter()
        .for_each(|part| out.extend_from_slice(part));
    syntax::with_cbor_head(Header::Bytes(Some(envelope.payload.len())), |head| out.extend_from_slice(head));
    out.extend_from_slice(envelope.payload());
}

fn cbor_as_we_write_it(wrapped: &[u8]) -> Option<Envelope<'_>> {
    let (&head, rest) = wrapped.strip_prefix(CBOR_START)?.split_first()?;
    let (format, rest) =
        strip_format(rest).filter(|(format, _)| head == CBOR_TEXT + format.name().len() as u8)?;
    let rest = rest.strip_prefix(CBOR_MIDDLE)?;
    let mut decoder = Decoder::from(rest);
    let header = decoder.pull().ok()?;
    let payload = &rest[decoder.offset()..];
    (header == Header::Bytes(Some(payload.len()))).then(|| Envelope::new(format, payload))
}

/// ciborium takes no seed, so a refusal travels inside the value.
struct Verdict(Result<Envelope<'static>>);

impl<'de> Deserialize<'de> for Verdict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut refusal = Refusal::default();
        match (Fields(&mut refusal).deserialize(deserializer), refusal.0) {
            (_, Some(refusal)) => Ok(Verdict(Err(refusal))),
            (envelope, None) => Ok(Verdict(Ok(envelope?))),
        }
    }
}

pub(super) fn unwrap_cbor(wrapped: &[u8]) -> Result<Envelope<'_>> {
    if let Some(envelope) = cbor_as_we_write_it(wrapped) {
        return Ok(envelope);
    }
    let mut offset = 0;
    let Verdict(envelope) = syntax::read_cbor(wrapped, &mut offset, ErrorKind::NotAnEnvelope)?;
    let envelope = envelope.map_err(|error| error.at(offset - 1))?;
    syntax::end(wrapped, offset)?;
    Ok(envelope)
}

const JSON_START: &[u8] = br#"{"serde":""#;
const JSON_MIDDLE: &[u8] = br#"","version":1,"payload":""#;
const JSON_END: &[u8] = br#""}"#;

/// Base64 holds nothing that JSON must escape, so no scan for escapes is needed either way.
pub(super) fn wrap_json(envelope: &Envelope<'_>, out: &mut Vec<u8>) {
    out.reserve(base64_simd::STANDARD.encoded_length(envelope.payload.len()) + OVERHEAD);
    [JSON_START, envelope.format.name().as_bytes(), JSON_MIDDLE]
        .iter()
        .for_each(|part| out.extend_from_slice(part));
    base64_simd::STANDARD.encode_append(envelope.payload(), out);
    out.extend_from_slice(JSON_END);
}

fn json_as_we_write_it(wrapped: &[u8]) -> Option<Envelope<'static>> {
    let (format, rest) = strip_format(wrapped.strip_prefix(JSON_START)?)?;
    let rest = rest.strip_prefix(JSON_MIDDLE)?;
    // Not `trim_ascii_end`, which takes a form feed for white space as JSON does not.
    let last = rest.iter().rposition(|byte| !matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))?;
    let base64 = rest[..=last].strip_suffix(JSON_END)?;
    Some(Envelope::new(format, base64_simd::STANDARD.decode_to_vec(base64).ok()?))
}

pub(super) fn unwrap_json(wrapped: &[u8]) -> Result<Envelope<'static>> {
    if let Some(envelope) = json_as_we_write_it(wrapped) {
        return Ok(envelope);
    }
    json::with_utf8(wrapped, |text| {
        let text = text.as_bytes();
        let (mut json, mut refusal) = (serde_json::Deserializer::from_slice(text), Refusal::default());
        let envelope = Fields(&mut refusal).deserialize(&mut json);
        let envelope = envelope
            .map_err(|error| syntax::json_error(&error, refusal.0, text, ErrorKind::NotAnEnvelope))?;
        syntax::end_json(json, text)?;
        Ok(envelope)
    })
}

fn strip_format(bytes: &[u8]) -> Option<(PayloadFormat, &[u8])> {
    PayloadFormat::find(|format| Some((format, bytes.strip_prefix(format.name().as_bytes())?)))
}
