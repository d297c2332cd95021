//! The values that are measured. To add one, write a file with a `build` function and list it in `SEEDED`.

mod agent_memory;
mod cyclic_graph;
mod dependency_graph;
mod documents;
mod operator_keyed;
mod operator_list;
mod record;
mod shared_graph;
mod text;
pub(crate) mod typed;

use fastrand::Rng;
use truecopy::{Graph, Value};

use crate::Error;
use crate::error::Fallible;
pub use documents::{FOLDER_VARIABLE, add_documents};
use typed::Typed;

/// What a data set asks of a contender.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// No node is held twice.
    Tree,
    /// Packages that share their dependencies.
    Shared,
    /// Scopes that point back to their parents.
    Cyclic,
    /// Opaque bytes, for carriers.
    Payload,
    /// Structs and enums with derives, which are never made into a graph.
    Typed,
}

impl Shape {
    /// Whether the data is a value for the contenders that take any graph.
    pub fn is_dynamic(self) -> bool {
        matches!(self, Self::Tree | Self::Shared | Self::Cyclic)
    }
}

/// A named value to measure.
#[derive(Debug)]
pub struct Dataset {
    name: String,
    shape: Shape,
    graph: Graph,
    typed: Option<Typed>,
}

impl Dataset {
    /// The name in reports and filters.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the data asks of a contender.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The value itself, unless the shape is [`Shape::Typed`], whose graph is empty.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub(crate) fn typed(&self) -> Option<&Typed> {
        self.typed.as_ref()
    }
}

/// Adds a value of that many items to the graph.
type Build = fn(&mut Graph, &mut Rng, usize) -> Fallible<Value>;

const SEEDED: &[(&str, Shape, usize, Build)] = &[
    ("record", Shape::Tree, 1, record::build),
    ("agent-memory", Shape::Tree, 300, agent_memory::build),
    ("operator-list", Shape::Tree, 5_000, operator_list::build),
    ("operator-keyed", Shape::Tree, 2_000, operator_keyed::build),
    ("shared-graph", Shape::Shared, 5_000, shared_graph::build),
    ("cyclic-graph", Shape::Cyclic, 5_000, cyclic_graph::build),
    ("dependency-graph", Shape::Shared, 1, dependency_graph::build),
    ("bytes-100B", Shape::Payload, 100, payload),
    ("bytes-10KB", Shape::Payload, 10_000, payload),
    ("bytes-1MB", Shape::Payload, 1_000_000, payload),
];

const SEED: u64 = 0x7472_7565_636f_7079;

fn payload(graph: &mut Graph, rng: &mut Rng, len: usize) -> Fallible<Value> {
    Ok(graph.bytes(&text::noise(rng, len))?)
}

fn generate(name: &'static str, shape: Shape, items: usize, build: Build) -> Result<Dataset, Error> {
    let mut graph = Graph::new();
    build(&mut graph, &mut Rng::with_seed(SEED), items)
        .and_then(|root| Ok(graph.set_root(root)?))
        .map_err(|cause| Error::Dataset { name, cause })?;
    Ok(Dataset { name: name.to_owned(), shape, graph, typed: None })
}

/// The built-in data sets, which are the same on every run.
pub fn built_in() -> Result<Vec<Dataset>, Error> {
    let graphs = SEEDED.iter().map(|&(name, shape, items, build)| generate(name, shape, items, build));
    let typed = typed::SEEDED.iter().map(|&(name, build)| {
        let typed = Some(build(&mut Rng::with_seed(SEED)));
        Ok(Dataset { name: name.to_owned(), shape: Shape::Typed, graph: Graph::new(), typed })
    });
    graphs.chain(typed).collect()
}

/// A tree and a graph with sharing, each of about `nodes` nodes, for measuring how costs grow.
pub fn scaled(nodes: usize) -> impl Iterator<Item = Result<Dataset, Error>> {
    let recipes: [(_, _, _, Build); 2] = [
        ("operator-list", Shape::Tree, operator_list::NODES_PER_ITEM, operator_list::build),
        ("shared-graph", Shape::Shared, shared_graph::NODES_PER_ITEM, shared_graph::build),
    ];
    recipes.into_iter().map(move |(name, shape, each, build)| generate(name, shape, nodes / each, build))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_data_sets_repeat_and_follow_their_seed() {
        for (name, build) in typed::SEEDED {
            let [first, again, other] = [1, 1, 2].map(|seed| build(&mut Rng::with_seed(seed)));
            assert!(first == again && first != other, "{name}");
        }
    }
}
