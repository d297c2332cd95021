//! rmp-serde over the typed data sets, with structs as arrays, as `to_vec` writes them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Contender, prove_typed};
use crate::error::Fallible;
use crate::trial::Serializer;

pub(super) const ARRAYS: Contender = Contender {
    peer: true,
    ..Contender::typed("rmp-serde", |dataset| prove_typed(dataset, Arrays::default()))
};

#[derive(Default)]
struct Arrays(Vec<u8>);

impl<T: Serialize + DeserializeOwned> Serializer<T> for Arrays {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        self.0.clear();
        rmp_serde::encode::write(&mut self.0, value)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(rmp_serde::from_slice(&self.0)?)
    }
}
