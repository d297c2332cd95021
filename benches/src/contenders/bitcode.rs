//! bitcode over the typed data sets and the boxed tree.
//!
//! Its own derive cannot express a recursive type, so the tree goes only through serde. Only that derive can
//! use a `bitcode::Buffer`, so through serde the output is allocated on each call.

use bitcode::{Buffer, DecodeOwned, Encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Contender, prove_typed};
use crate::error::Fallible;
use crate::trial::{PROVING_ENCODES, Serializer};

pub(super) const SERDE: Contender =
    Contender::typed_peer("bitcode", |dataset| prove_either!(dataset, Bitcode::default()));
pub(super) const DERIVE: Contender = Contender {
    peer: true,
    ..Contender::typed("bitcode-derive", |dataset| prove_typed(dataset, Derived::default()))
};

#[derive(Default)]
struct Bitcode(Vec<u8>);

impl<T: Serialize + DeserializeOwned> Serializer<T> for Bitcode {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        self.0 = bitcode::serialize(value)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(bitcode::deserialize(&self.0)?)
    }
}

#[derive(Default)]
struct Derived {
    buffer: Buffer,
    kept: Vec<u8>,
    times_kept: usize,
}

impl<T: Encode + DecodeOwned> Serializer<T> for Derived {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        let bytes = self.buffer.encode(value);
        // The buffer only lends its output, and a copy in the timed calls would be unfair.
        if self.times_kept < PROVING_ENCODES {
            bytes.clone_into(&mut self.kept);
            self.times_kept += 1;
        }
        Ok(bytes.len())
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(self.buffer.decode(&self.kept)?)
    }
}
