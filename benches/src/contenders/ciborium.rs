//! ciborium over the boxed tree, with every value tagged by its kind.

use super::{Contender, prove_tree};
use crate::error::Fallible;
use crate::models::tree::Tree;
use crate::trial::Serializer;

pub(super) const CIBORIUM: Contender =
    Contender::peer("ciborium", |dataset| prove_tree(dataset, Ciborium::default()));

#[derive(Default)]
struct Ciborium(Vec<u8>);

impl Serializer<Tree> for Ciborium {
    fn encode(&mut self, tree: &Tree) -> Fallible<usize> {
        self.0.clear();
        ciborium::into_writer(tree, &mut self.0)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<Tree> {
        Ok(ciborium::from_reader(&self.0[..])?)
    }
}
