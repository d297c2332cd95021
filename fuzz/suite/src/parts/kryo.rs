//! The Kryo format, as a [part](super).

use truecopy::{Codec, Graph, PayloadFormat, Result, View};

/// The codec that is passed in has the classes and the limits.
#[derive(Clone, Copy)]
pub(crate) struct KryoFormat {
    pub encode: fn(&mut Codec, View<'_>) -> Result<Vec<u8>>,
    pub decode: fn(&mut Codec, &[u8]) -> Result<Graph>,
}

impl Default for KryoFormat {
    fn default() -> Self {
        Self {
            encode: |codec, value| codec.encode_as(value, PayloadFormat::Kryo),
            decode: |codec, record| codec.decode_as(record, PayloadFormat::Kryo),
        }
    }
}
