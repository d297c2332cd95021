//! Whole envelopes: a native payload in each carrier.

use truecopy::{Carrier, Codec, Envelope, Graph, PayloadFormat};

use super::{Contender, prove};
use crate::error::Fallible;
use crate::trial::Serializer;

pub(super) const BINCODE: Contender =
    Contender::ours("envelope-bincode", |dataset| prove(dataset, Sealed::new(Carrier::Bincode)));
pub(super) const CBOR: Contender =
    Contender::ours("envelope-cbor", |dataset| prove(dataset, Sealed::new(Carrier::Cbor)));
pub(super) const JSON: Contender =
    Contender::ours("envelope-json", |dataset| prove(dataset, Sealed::new(Carrier::Json)));

struct Sealed {
    carrier: Carrier,
    codec: Codec,
    payload: Vec<u8>,
    sealed: Vec<u8>,
}

impl Sealed {
    fn new(carrier: Carrier) -> Self {
        Self { carrier, codec: Codec::new(), payload: Vec::new(), sealed: Vec::new() }
    }
}

impl Serializer<Graph> for Sealed {
    fn encode(&mut self, graph: &Graph) -> Fallible<usize> {
        self.payload.clear();
        self.sealed.clear();
        self.codec.encode_into(graph, &mut self.payload)?;
        Envelope::new(PayloadFormat::Truecopy, &self.payload).wrap(self.carrier, &mut self.sealed);
        Ok(self.sealed.len())
    }

    fn decode(&mut self) -> Fallible<Graph> {
        Ok(self.codec.open(&self.sealed, self.carrier)?)
    }
}
