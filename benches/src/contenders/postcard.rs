//! postcard over the typed data sets and the boxed tree.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Contender;
use super::slab::Slab;
use crate::error::Fallible;
use crate::trial::Serializer;

pub(super) const POSTCARD: Contender =
    Contender::typed_peer("postcard", |dataset| prove_either!(dataset, Postcard::default()));

#[derive(Default)]
struct Postcard(Slab);

impl<T: Serialize + DeserializeOwned> Serializer<T> for Postcard {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        self.0.fill(|room| match postcard::to_slice(value, room) {
            Err(postcard::Error::SerializeBufferFull) => Ok(None),
            other => Ok(Some(other?.len())),
        })
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(postcard::from_bytes(self.0.bytes())?)
    }
}
