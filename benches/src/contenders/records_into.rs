//! truecopy over the typed data sets, through serde and into a reused buffer.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Contender, prove_typed};
use crate::error::Fallible;
use crate::trial::Serializer;

pub(super) const REUSING: Contender =
    Contender::typed("truecopy-serde", |dataset| prove_typed(dataset, Reusing::default()));

#[derive(Default)]
struct Reusing(Vec<u8>);

impl<T: Serialize + DeserializeOwned> Serializer<T> for Reusing {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        self.0.clear();
        truecopy::to_record_into(value, &mut self.0)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(truecopy::from_record(&self.0)?)
    }
}
