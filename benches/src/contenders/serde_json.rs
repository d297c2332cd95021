//! serde_json over the typed data sets and the boxed tree, whose tags let its types survive.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Contender;
use crate::error::Fallible;
use crate::trial::Serializer;

pub(super) const TAGGED: Contender =
    Contender::typed_peer("serde_json", |dataset| prove_either!(dataset, Tagged::default()));

#[derive(Default)]
struct Tagged(Vec<u8>);

impl<T: Serialize + DeserializeOwned> Serializer<T> for Tagged {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        self.0.clear();
        serde_json::to_writer(&mut self.0, value)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(serde_json::from_slice(&self.0)?)
    }
}
