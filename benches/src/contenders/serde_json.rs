//! serde_json over the boxed tree, with every value tagged by its kind so that types survive.

use super::{Contender, prove_tree};
use crate::error::Fallible;
use crate::models::tree::Tree;
use crate::trial::Serializer;

pub(super) const TAGGED: Contender =
    Contender::peer("serde_json", |dataset| prove_tree(dataset, Tagged::default()));

#[derive(Default)]
struct Tagged(Vec<u8>);

impl Serializer<Tree> for Tagged {
    fn encode(&mut self, tree: &Tree) -> Fallible<usize> {
        self.0.clear();
        serde_json::to_writer(&mut self.0, tree)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<Tree> {
        Ok(serde_json::from_slice(&self.0)?)
    }
}
