//! One value from the bytes that hold it and nothing else.

use truecopy::kryo::Classes;
use truecopy::{Codec, Envelope, Graph, PayloadFormat, State, cbor, json};

use super::envelopes::is_envelope;
use super::flink::{Evidence, needs_version};
use super::{Complaint, Flink, Format, Progress, Seal, Watcher};

/// A value, and how it was stored.
pub struct Document {
    pub graph: Graph,
    pub format: Format,
    /// The envelope that it came out of, if the format is one.
    pub seal: Option<Seal>,
    /// The snapshot that it came out of, as it was stored.
    pub snapshot: Option<Vec<u8>>,
    /// The version of the Kryo record that it came out of.
    pub flink: Option<Flink>,
    /// A Kryo record that the versions read differently, and the refusal for it. The graph is then empty.
    pub(crate) undecided: Option<(Vec<u8>, Complaint)>,
}

impl Document {
    pub(crate) fn plain(format: Format, graph: Graph) -> Self {
        Self { graph, format, seal: None, snapshot: None, flink: None, undecided: None }
    }
}

pub(crate) struct Parser<'a> {
    pub codec: Codec,
    pub classes: Classes,
    /// The format that the user named. Without one, a document that is an envelope is read as that.
    pub from: Option<Format>,
    /// Whether an envelope in JSON or CBOR is ever read as anything but a map.
    pub unseals: bool,
    /// From the envelopes that have been opened.
    pub evidence: Evidence,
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
        if !self.unseals
            || !self.from.map_or_else(|| is_envelope(document.graph.root()), |from| from == enveloped)
        {
            return Ok(document);
        }
        drop(document);
        self.decode(enveloped, bytes, start)
    }

    pub fn decode(&mut self, format: Format, bytes: &[u8], start: u64) -> Result<Document, Complaint> {
        let limits = self.codec.limits();
        let watcher = self.watcher;
        let progress = &mut |offset| watcher(Progress::Read(start + offset as u64));
        let plain = |graph| Document::plain(format, graph);
        let blame = |error| Complaint { start, ..Complaint::new(format, error) };
        let undecided = |record: &[u8], error, seal| match error {
            error if needs_version(&error) => {
                Ok(Document { seal, undecided: Some((record.to_vec(), blame(error))), ..plain(Graph::new()) })
            }
            error => Err(error),
        };
        let document = match (format, format.carrier()) {
            (_, Some(carrier)) => {
                Envelope::unwrap(carrier, bytes).and_then(|envelope| match self.open(&envelope) {
                    Ok((graph, seal)) => {
                        Ok(Document { seal: Some(seal), flink: seal.flink_version, ..plain(graph) })
                    }
                    Err(error) => undecided(envelope.payload(), error, Some(Seal::of(&envelope))),
                })
            }
            (Format::Json, _) => json::read_with_progress(bytes, limits, progress).map(plain),
            (Format::Cbor, _) => cbor::read_with_progress(bytes, limits, progress).map(plain),
            (Format::Kryo, _) => match self.codec.decode_kryo(bytes) {
                Ok((graph, version)) => Ok(Document { flink: Some(Flink::of(version)), ..plain(graph) }),
                Err(error) => undecided(bytes, error, None),
            },
            _ => self.codec.decode(bytes).map(plain),
        };
        document.map_err(blame)
    }

    pub fn open(&mut self, envelope: &Envelope<'_>) -> truecopy::Result<(Graph, Seal)> {
        let seal = Seal::of(envelope);
        if envelope.format() == PayloadFormat::Kryo
            && let Ok((graph, version)) = self.codec.decode_kryo(envelope.payload())
        {
            self.evidence.add(Flink::of(version));
            return Ok((graph, Seal { flink_version: Some(Flink::of(version)), ..seal }));
        }
        // Only this marks an error as one inside the payload.
        self.codec.decode_payload(envelope).map(|graph| (graph, seal))
    }

    /// Reads an undecided record again, now that the version may be known.
    pub fn decide(&mut self, mut document: Document) -> Result<Document, Complaint> {
        let Some((record, refusal)) = document.undecided.take() else { return Ok(document) };
        let (graph, version) = self.codec.decode_kryo(&record).map_err(|_| refusal)?;
        let flink = Some(Flink::of(version));
        Ok(Document {
            graph,
            flink,
            seal: document.seal.map(|seal| Seal { flink_version: flink, ..seal }),
            ..document
        })
    }

    pub fn restore(&self, snapshot: &[u8]) -> Result<Document, Complaint> {
        let state = State::restore(self.codec.duplicate(), snapshot);
        let graph =
            std::mem::take(state.map_err(|error| Complaint::new(Format::Truecopy, error))?.graph_mut());
        Ok(Document { snapshot: Some(snapshot.to_vec()), ..Document::plain(Format::Truecopy, graph) })
    }
}
