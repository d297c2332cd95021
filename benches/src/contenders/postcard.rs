//! postcard over the boxed tree.

use super::slab::Slab;
use super::{Contender, prove_tree};
use crate::error::Fallible;
use crate::models::tree::Tree;
use crate::trial::Serializer;

pub(super) const POSTCARD: Contender =
    Contender::peer("postcard", |dataset| prove_tree(dataset, Postcard::default()));

#[derive(Default)]
struct Postcard(Slab);

impl Serializer<Tree> for Postcard {
    fn encode(&mut self, tree: &Tree) -> Fallible<usize> {
        self.0.fill(|room| match postcard::to_slice(tree, room) {
            Err(postcard::Error::SerializeBufferFull) => Ok(None),
            other => Ok(Some(other?.len())),
        })
    }

    fn decode(&mut self) -> Fallible<Tree> {
        Ok(postcard::from_bytes(self.0.bytes())?)
    }
}
