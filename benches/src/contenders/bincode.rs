//! bincode over the typed data sets and the boxed tree, through its own derive and through serde.

use bincode::config::{self, Config, Configuration, Limit, LittleEndian, Varint};
use bincode::error::EncodeError;
use bincode::{Decode, Encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Contender;
use super::slab::Slab;
use crate::error::Fallible;
use crate::trial::Serializer;

pub(super) const DERIVE: Contender = Contender::typed_peer("bincode", |dataset| {
    prove_either!(dataset, Derived(Slab::default(), config::standard()), Derived(Slab::default(), CONFIG))
});
pub(super) const SERDE: Contender = Contender::typed_peer("bincode-serde", |dataset| {
    prove_either!(dataset, Serde(Slab::default(), config::standard()), Serde(Slab::default(), CONFIG))
});

/// Without a limit, a few bytes of bad input abort the process. The typed rows go without one, because
/// the standard configuration is their reference.
pub(super) const CONFIG: Configuration<LittleEndian, Varint, Limit<{ 1 << 30 }>> =
    config::standard().with_limit();

fn unless_full(written: Result<usize, EncodeError>) -> Fallible<Option<usize>> {
    match written {
        Err(EncodeError::UnexpectedEnd) => Ok(None),
        other => Ok(Some(other?)),
    }
}

struct Derived<C>(Slab, C);

impl<T: Encode + Decode<()>, C: Config> Serializer<T> for Derived<C> {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        self.0.fill(|room| unless_full(bincode::encode_into_slice(value, room, self.1)))
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(bincode::decode_from_slice(self.0.bytes(), self.1)?.0)
    }
}

struct Serde<C>(Slab, C);

impl<T: Serialize + DeserializeOwned, C: Config> Serializer<T> for Serde<C> {
    fn encode(&mut self, value: &T) -> Fallible<usize> {
        self.0.fill(|room| unless_full(bincode::serde::encode_into_slice(value, room, self.1)))
    }

    fn decode(&mut self) -> Fallible<T> {
        Ok(bincode::serde::decode_from_slice(self.0.bytes(), self.1)?.0)
    }
}
