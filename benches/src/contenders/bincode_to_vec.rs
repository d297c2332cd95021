//! bincode over the typed data sets, allocating its output on each call as `to_record` does.

use bincode::config;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Contender, prove_typed};
use crate::Operation::Encode;
use crate::error::Fallible;
use crate::trial::Serializer;

pub(super) const ALLOCATING: Contender = Contender {
    peer: true,
    operations: &[Encode],
    ..Contender::typed("bincode-to_vec", |dataset| prove_typed(dataset, Allocating::default()))
};

#[derive(Default)]
struct Allocating(Vec<u8>);

impl<T: Serialize + DeserializeOwned> Serializer<T> for Allocating {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        self.0 = bincode::serde::encode_to_vec(value, config::standard())?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(bincode::serde::decode_from_slice(&self.0, config::standard())?.0)
    }
}
