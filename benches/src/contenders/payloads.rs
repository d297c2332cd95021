//! The other payload formats: stock libraries over truecopy's arena.
//!
//! `payload-bincode` against `bincode` shows what the layout gains; `truecopy` against `payload-bincode`
//! shows what the format gains.

use truecopy::{Codec, Graph, PayloadFormat};

use super::{Contender, prove};
use crate::error::Fallible;
use crate::trial::Serializer;

pub(super) const BINCODE: Contender =
    Contender::ours("payload-bincode", |dataset| prove(dataset, Payload::new(PayloadFormat::Bincode)));
pub(super) const CBOR: Contender =
    Contender::ours("payload-cbor", |dataset| prove(dataset, Payload::new(PayloadFormat::Cbor)));
pub(super) const JSON: Contender =
    Contender::ours("payload-json", |dataset| prove(dataset, Payload::new(PayloadFormat::Json)));

struct Payload {
    format: PayloadFormat,
    codec: Codec,
    bytes: Vec<u8>,
}

impl Payload {
    fn new(format: PayloadFormat) -> Self {
        Self { format, codec: Codec::new(), bytes: Vec::new() }
    }
}

impl Serializer<Graph> for Payload {
    fn encode(&mut self, graph: &Graph) -> Fallible<usize> {
        self.bytes = self.codec.encode_as(graph, self.format)?;
        Ok(self.bytes.len())
    }

    fn decode(&mut self) -> Fallible<Graph> {
        Ok(self.codec.decode_as(&self.bytes, self.format)?)
    }
}
