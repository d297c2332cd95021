//! bincode over the boxed tree, through its own derive and through serde.

use bincode::config::{self, Configuration, Limit, LittleEndian, Varint};
use bincode::error::EncodeError;

use super::slab::Slab;
use super::{Contender, prove_tree};
use crate::error::Fallible;
use crate::models::tree::Tree;
use crate::trial::Serializer;

pub(super) const DERIVE: Contender =
    Contender::peer("bincode", |dataset| prove_tree(dataset, Derived::default()));
pub(super) const SERDE: Contender =
    Contender::peer("bincode-serde", |dataset| prove_tree(dataset, Serde::default()));

/// Without a limit, a few bytes of bad input abort the process.
pub(super) const CONFIG: Configuration<LittleEndian, Varint, Limit<{ 1 << 30 }>> =
    config::standard().with_limit();

fn unless_full(written: Result<usize, EncodeError>) -> Fallible<Option<usize>> {
    match written {
        Err(EncodeError::UnexpectedEnd) => Ok(None),
        other => Ok(Some(other?)),
    }
}

#[derive(Default)]
struct Derived(Slab);

impl Serializer<Tree> for Derived {
    fn encode(&mut self, tree: &Tree) -> Fallible<usize> {
        self.0.fill(|room| unless_full(bincode::encode_into_slice(tree, room, CONFIG)))
    }

    fn decode(&mut self) -> Fallible<Tree> {
        Ok(bincode::decode_from_slice(self.0.bytes(), CONFIG)?.0)
    }
}

#[derive(Default)]
struct Serde(Slab);

impl Serializer<Tree> for Serde {
    fn encode(&mut self, tree: &Tree) -> Fallible<usize> {
        self.0.fill(|room| unless_full(bincode::serde::encode_into_slice(tree, room, CONFIG)))
    }

    fn decode(&mut self) -> Fallible<Tree> {
        Ok(bincode::serde::decode_from_slice(self.0.bytes(), CONFIG)?.0)
    }
}
