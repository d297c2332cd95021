//! truecopy over the typed data sets, through serde.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Contender, prove_typed};
use crate::Operation::{Decode, Encode};
use crate::error::Fallible;
use crate::trial::Serializer;

/// `to_record`, which allocates its output on each call. Its decoding is the other row's, if that is built.
pub(super) const ALLOCATING: Contender = Contender {
    operations: if cfg!(feature = "record-into") { &[Encode] } else { &[Encode, Decode] },
    ..Contender::typed("truecopy-to_record", |dataset| prove_typed(dataset, Allocating::default()))
};

#[derive(Default)]
struct Allocating(Vec<u8>);

impl<T: Serialize + DeserializeOwned> Serializer<T> for Allocating {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        self.0 = truecopy::to_record(value)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(truecopy::from_record(&self.0)?)
    }
}
