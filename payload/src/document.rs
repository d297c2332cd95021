//! One value from the bytes that hold it and nothing else.

use truecopy::kryo::Classes;
use truecopy::{Codec, Envelope, Graph, PayloadFormat, cbor, json};

use super::envelopes::is_envelope;
use super::lines::Line;
use super::{Complaint, Format, Progress, Seal, Watcher};

/// A value, and how it was stored.
pub struct Document {
    pub graph: Graph,
    pub format: Format,
    /// The envelope that it came out of, if the format is one.
    pub seal: Option<Seal>,
    pub is_snapshot: bool,
}

impl Document {
    pub(crate) fn plain(format: Format, graph: Graph) -> Self {
        Self { graph, format, seal: None, is_snapshot: false }
    }
}

pub(crate) struct Parser<'a> {
    pub codec: Codec,
    pub classes: Classes,
    /// The format that the user named. Without one, a document that is an envelope is read as that.
    pub from: Option<Format>,
    pub watcher: Watcher<'a>,
}

impl Parser<'_> {
    pub fn parse(&mut self, format: Format, file: &[u8]) -> Result<Document, Complaint> {
        self.parse_at(format, file, 0)
    }

    pub fn parse_line(&mut self, line: &Line) -> Result<Document, Complaint> {
        let parsed = self.parse_at(self.from.unwrap_or(Format::Json), &line.bytes, line.start);
        parsed.map_err(|complaint| Complaint {
            start: line.start,
            lines_before: line.number - 1,
            ..complaint
        })
    }

    fn parse_at(&mut self, format: Format, bytes: &[u8], start: u64) -> Result<Document, Complaint> {
        let document = self.decode(format, bytes, start).map_err(|error| Complaint::new(format, error))?;
        let enveloped = match format {
            _ if self.from.is_some() || !is_envelope(document.graph.root()) => return Ok(document),
            Format::Json => Format::EnvelopeJson,
            Format::Cbor => Format::EnvelopeCbor,
            _ => return Ok(document),
        };
        drop(document);
        self.parse_at(enveloped, bytes, start)
    }

    fn decode(&mut self, format: Format, bytes: &[u8], start: u64) -> truecopy::Result<Document> {
        let limits = self.codec.limits();
        if let Some(carrier) = format.carrier() {
            let envelope = Envelope::unwrap(carrier, bytes)?;
            let graph = self.codec.decode_payload(&envelope)?;
            return Ok(Document { seal: Some(Seal::of(&envelope)), ..Document::plain(format, graph) });
        }
        let progress = &mut |offset| (self.watcher)(Progress::Read(start + offset as u64));
        let graph = match format {
            Format::Json => json::read_with_progress(bytes, limits, progress),
            Format::Cbor => cbor::read_with_progress(bytes, limits, progress),
            Format::Kryo => self.codec.decode_as(bytes, PayloadFormat::Kryo),
            _ => self.codec.decode(bytes),
        };
        Ok(Document::plain(format, graph?))
    }
}
