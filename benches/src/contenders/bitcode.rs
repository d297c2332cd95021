//! bitcode over the boxed tree.
//!
//! It goes through serde, because its own derive cannot express a recursive type. Only that derive can
//! use a `bitcode::Buffer`, so the output is allocated on each call.

use super::{Contender, prove_tree};
use crate::error::Fallible;
use crate::models::tree::Tree;
use crate::trial::Serializer;

pub(super) const BITCODE: Contender =
    Contender::peer("bitcode", |dataset| prove_tree(dataset, Bitcode::default()));

#[derive(Default)]
struct Bitcode(Vec<u8>);

impl Serializer<Tree> for Bitcode {
    fn encode(&mut self, tree: &Tree) -> Fallible<usize> {
        self.0 = bitcode::serialize(tree)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<Tree> {
        Ok(bitcode::deserialize(&self.0)?)
    }
}
