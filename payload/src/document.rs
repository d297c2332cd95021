//! One value from the bytes that hold it and nothing else.

use truecopy::kryo::Classes;
use truecopy::{Codec, Envelope, Graph, PayloadFormat, State, cbor, json};

use super::envelopes::is_envelope;
use super::{Complaint, Format, Progress, Seal, Watcher};

/// A value, and how it was stored.
pub struct Document {
    pub graph: Graph,
    pub format: Format,
    /// The envelope that it came out of, if the format is one.
    pub seal: Option<Seal>,
    /// The snapshot that it came out of, as it was stored.
    pub snapshot: Option<Vec<u8>>,
}

impl Document {
    pub(crate) fn plain(format: Format, graph: Graph) -> Self {
        Self { graph, format, seal: None, snapshot: None }
    }
}

pub(crate) struct Parser<'a> {
    pub codec: Codec,
    pub classes: Classes,
    /// The format that the user named. Without one, a document that is an envelope is read as that.
    pub from: Option<Format>,
    pub watcher: Watcher<'a>,
}

/// In each method, `start` is where `bytes` begin in their file.
impl Parser<'_> {
    pub fn parse(&mut self, format: Format, bytes: &[u8], start: u64) -> Result<Document, Complaint> {
        let document = self.decode(format, bytes, start)?;
        self.unsealed(document, bytes, start)
    }

    /// What `document` holds, if it was read as plain JSON or CBOR and is to be taken as an envelope.
    pub fn unsealed(&mut self, document: Document, bytes: &[u8], start: u64) -> Result<Document, Complaint> {
        let enveloped = match document.format {
            Format::Json => Format::EnvelopeJson,
            Format::Cbor => Format::EnvelopeCbor,
            _ => return Ok(document),
        };
        if !self.from.map_or_else(|| is_envelope(document.graph.root()), |from| from == enveloped) {
            return Ok(document);
        }
        drop(document);
        self.decode(enveloped, bytes, start)
    }

    pub fn decode(&mut self, format: Format, bytes: &[u8], start: u64) -> Result<Document, Complaint> {
        let limits = self.codec.limits();
        let progress = &mut |offset| (self.watcher)(Progress::Read(start + offset as u64));
        let plain = |graph| Document::plain(format, graph);
        let document = match (format, format.carrier()) {
            (_, Some(carrier)) => Envelope::unwrap(carrier, bytes).and_then(|envelope| {
                Ok(Document {
                    seal: Some(Seal::of(&envelope)),
                    ..plain(self.codec.decode_payload(&envelope)?)
                })
            }),
            (Format::Json, _) => json::read_with_progress(bytes, limits, progress).map(plain),
            (Format::Cbor, _) => cbor::read_with_progress(bytes, limits, progress).map(plain),
            (Format::Kryo, _) => self.codec.decode_as(bytes, PayloadFormat::Kryo).map(plain),
            _ => self.codec.decode(bytes).map(plain),
        };
        document.map_err(|error| Complaint { start, ..Complaint::new(format, error) })
    }

    pub fn restore(&self, snapshot: &[u8]) -> Result<Document, Complaint> {
        let state = State::restore(self.codec.duplicate(), snapshot);
        let graph =
            std::mem::take(state.map_err(|error| Complaint::new(Format::Truecopy, error))?.graph_mut());
        Ok(Document { snapshot: Some(snapshot.to_vec()), ..Document::plain(Format::Truecopy, graph) })
    }
}
