//! ciborium over the typed data sets and the boxed tree, whose values are tagged by their kind.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Contender;
use crate::error::Fallible;
use crate::trial::Serializer;

pub(super) const CIBORIUM: Contender =
    Contender::typed_peer("ciborium", |dataset| prove_either!(dataset, Ciborium::default()));

#[derive(Default)]
struct Ciborium(Vec<u8>);

impl<T: Serialize + DeserializeOwned> Serializer<T> for Ciborium {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        self.0.clear();
        ciborium::into_writer(value, &mut self.0)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(ciborium::from_reader(&self.0[..])?)
    }
}
