//! The native codec, from each of the places that a value may start.

use truecopy::{Codec, Graph};

use super::{Contender, prove_tree};
use crate::Operation::{Copy, Decode, Encode};
use crate::error::Fallible;
use crate::models::tree::Tree;
use crate::models::{Model, edited};
use crate::trial::{Proof, Serializer};

/// A graph that is fresh from decoding.
pub(super) const FRESH: Contender = Contender {
    operations: &[Encode, Decode, Copy],
    ..Contender::ours("truecopy", |dataset| {
        Proof::round_trip_and_copy(dataset.graph(), Graph::from_graph(dataset.graph())?, Native::default())
    })
};

/// A graph that was built and edited through the API. Its bytes are the same, and so is decoding them.
pub(super) const EDITED: Contender = Contender {
    operations: &[Encode, Decode, Copy],
    ..Contender::ours("truecopy-edited", |dataset| {
        Proof::round_trip_and_copy(dataset.graph(), edited::rebuild(dataset.graph())?, Native::default())
    })
};

/// The edited graph through a new codec on every call, so that its working memory is counted.
pub(super) const COLD: Contender = Contender {
    operations: &[Encode, Decode, Copy],
    ..Contender::ours("truecopy-cold", |dataset| {
        Proof::round_trip_and_copy(dataset.graph(), edited::rebuild(dataset.graph())?, Cold::default())
    })
};

/// The peers' boxed tree, converted to a graph and back on every call.
pub(super) const FROM_TREE: Contender =
    Contender::ours("truecopy-from-tree", |dataset| prove_tree(dataset, FromTree::default()));

#[derive(Default)]
struct Native {
    codec: Codec,
    record: Vec<u8>,
}

impl Serializer<Graph> for Native {
    fn encode(&mut self, graph: &Graph) -> Fallible<usize> {
        self.record.clear();
        self.codec.encode_into(graph, &mut self.record)?;
        Ok(self.record.len())
    }

    fn decode(&mut self) -> Fallible<Graph> {
        Ok(self.codec.decode(&self.record)?)
    }

    fn copy(&mut self, graph: &Graph) -> Fallible<Graph> {
        Ok(self.codec.copy(graph)?)
    }
}

#[derive(Default)]
struct Cold {
    record: Vec<u8>,
}

impl Serializer<Graph> for Cold {
    fn encode(&mut self, graph: &Graph) -> Fallible<usize> {
        self.record = Codec::new().encode(graph)?;
        Ok(self.record.len())
    }

    fn decode(&mut self) -> Fallible<Graph> {
        Ok(Codec::new().decode(&self.record)?)
    }

    fn copy(&mut self, graph: &Graph) -> Fallible<Graph> {
        Ok(Codec::new().copy(graph)?)
    }
}

#[derive(Default)]
struct FromTree(Native);

impl Serializer<Tree> for FromTree {
    fn encode(&mut self, tree: &Tree) -> Fallible<usize> {
        self.0.encode(&tree.to_graph()?)
    }

    fn decode(&mut self) -> Fallible<Tree> {
        Tree::from_graph(&self.0.decode()?)
    }
}
