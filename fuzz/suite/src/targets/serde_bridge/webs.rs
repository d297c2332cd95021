//! Nodes that own earlier ones and point weakly at any, held where serde may buffer them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use truecopy::ErrorKind::{RefusedByType, StrongCycle, UnownedTarget};
use truecopy::sharing::{Shared, Standalone, WeakRef};
use truecopy::{Graph, from_graph, to_graph};
use truecopy_harness::{FindingKind, Shape, Source, Verdict};

use super::{Bridge, edges, holds, succeeds};
use crate::oracle::Checked;

/// Another format copies each shared node, so a web must stay small enough to expand.
const MAX_NODES: usize = 6;
const MAX_OWNED: usize = 2;

#[derive(Serialize, Deserialize, Debug)]
pub(crate) struct Case {
    /// For each node, those that it owns and the one that it watches. Numbers wrap around.
    nodes: Vec<(Vec<usize>, Option<usize>)>,
    /// Held by a field that the reader no longer has, by a plain field, and by a buffered one.
    roots: [usize; 3],
}

type Link = Shared<Rc<RefCell<Node>>>;

#[derive(Serialize, Deserialize, Default)]
struct Node {
    number: usize,
    /// One allocation for the whole web.
    family: Shared<Arc<str>>,
    watched: WeakRef<Rc<RefCell<Node>>>,
    owned: Vec<Link>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Buffered {
    /// Reads the pointer, then fails.
    Abandoned(Link, bool),
    Kept(Link, ()),
}

#[derive(Serialize)]
pub(crate) struct Web {
    removed: Link,
    before: Buffered,
    plain: Link,
    after: Buffered,
}

#[derive(Deserialize)]
struct NewWeb {
    before: Buffered,
    plain: Link,
    after: Buffered,
}

/// The same data for a reader that tracks nothing.
#[derive(Deserialize)]
struct Tree {
    number: usize,
    family: String,
    owned: Vec<Tree>,
}

#[derive(Serialize)]
struct Dissolved {
    #[serde(flatten)]
    node: Link,
}

const FAMILY: &str = "family";

impl Case {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let number = |source: &mut Source<'_>| source.below(MAX_NODES);
        let roots = std::array::from_fn(|_| number(source));
        let node = |source: &mut Source<'_>| {
            (source.several(0, MAX_OWNED, number), source.below(MAX_NODES + 1).checked_sub(1))
        };
        Self { roots, nodes: source.several(1, MAX_NODES, node) }
    }

    fn len(&self) -> usize {
        self.nodes.len().clamp(1, MAX_NODES)
    }

    fn owned_by(&self, node: usize) -> Vec<usize> {
        let owned = self.nodes.get(node).into_iter().flat_map(|(owned, _)| owned).take(MAX_OWNED);
        owned.filter_map(|number| number.checked_rem(node)).collect()
    }

    fn watched_by(&self, node: usize) -> Option<usize> {
        self.nodes.get(node)?.1.map(|number| number % self.len())
    }

    fn build(&self) -> Vec<Link> {
        let (nodes, family) =
            (Vec::from_iter((0..self.len()).map(|_| Link::default())), Shared(Arc::<str>::from(FAMILY)));
        for (number, node) in nodes.iter().enumerate() {
            *node.borrow_mut() = Node {
                number,
                family: family.clone(),
                watched: self
                    .watched_by(number)
                    .map(|target| WeakRef::to(&nodes[target].0))
                    .unwrap_or_default(),
                owned: self.owned_by(number).into_iter().map(|owned| nodes[owned].clone()).collect(),
            };
        }
        nodes
    }

    pub fn check(&self, bridge: &Bridge) -> Verdict {
        let nodes = self.build();
        let [removed, plain, buffered] = self.roots.map(|root| root % self.len());
        let kept = || Buffered::Kept(nodes[buffered].clone(), ());
        let web = Web {
            removed: nodes[removed].clone(),
            before: kept(),
            plain: nodes[plain].clone(),
            after: kept(),
        };
        let graph = succeeds("writing", (bridge.write_web)(&Standalone(&web)))?;
        let is_closed = self.owns_all_that_it_watches(vec![removed, plain, buffered]);
        let tracked = to_graph(&web);
        refused_as!(is_closed, "writing weak pointers", tracked,
            UnownedTarget { path, .. } if path.ends_with(".watched"))?;
        let decoded = succeeds("encoding", truecopy::Codec::new().encode(&graph))?;
        for back in [from_graph::<NewWeb>(&graph), truecopy::from_record(&decoded)] {
            let NewWeb { before, plain: link, after } = succeeds("reading", back)?;
            let [before, after] =
                [before, after].map(|(Buffered::Abandoned(link, _) | Buffered::Kept(link, ()))| link);
            self.is_web(vec![(buffered, before), (plain, link), (buffered, after)])?;
        }
        self.check_untracked(&graph, plain, &nodes[plain])?;
        check_refusals(&nodes[plain])?;
        edges::check_typed_fields(self.roots)?;
        edges::check_locks(self.len(), self.roots[0])?;
        Ok(Shape {
            values: nodes.len(),
            shared: true,
            cyclic: self.watched_by(plain) == Some(plain),
            ..Shape::default()
        })
    }

    fn owns_all_that_it_watches(&self, mut pending: Vec<usize>) -> bool {
        let mut owned = BTreeSet::new();
        while let Some(node) = pending.pop() {
            if owned.insert(node) {
                pending.extend(self.owned_by(node));
            }
        }
        owned.iter().filter_map(|&node| self.watched_by(node)).all(|target| owned.contains(&target))
    }

    /// Checks that each link is the node of that number, and that there is one allocation for each number.
    fn is_web(&self, mut pending: Vec<(usize, Link)>) -> Checked {
        let mut met = BTreeMap::new();
        while let Some((number, link)) = pending.pop() {
            let (node, owned) = (link.borrow(), self.owned_by(number));
            let alike = node.number == number && node.owned.len() == owned.len() && &**node.family == FAMILY;
            holds(alike, FindingKind::ValueChanged, format_args!("node {number} changed"))?;
            match met.insert(number, link.0.clone()) {
                Some(earlier) => holds(
                    Rc::ptr_eq(&earlier, &link),
                    FindingKind::SharingChanged,
                    format_args!("node {number} was split"),
                )?,
                None => pending.extend(owned.into_iter().zip(node.owned.iter().cloned())),
            }
        }
        for (&number, node) in &met {
            let expected = self.watched_by(number).and_then(|target| met.get(&target)).map(Rc::as_ptr);
            let actual = node.borrow().watched.clone().upgrade().as_ref().map(Rc::as_ptr);
            holds(
                actual == expected,
                FindingKind::SharingChanged,
                format_args!("the weak pointer of node {number} changed"),
            )?;
        }
        let families = BTreeSet::from_iter(met.values().map(|node| node.borrow().family.as_ptr()));
        holds(families.len() == 1, FindingKind::SharingChanged, "a shared text was split")
    }

    fn is_tree(&self, number: usize, tree: &Tree) -> bool {
        let owned = self.owned_by(number);
        (tree.number, &*tree.family, tree.owned.len()) == (number, FAMILY, owned.len())
            && owned.into_iter().zip(&tree.owned).all(|(number, tree)| self.is_tree(number, tree))
    }

    /// A type with no pointers, and a format with none, each get copies.
    fn check_untracked(&self, graph: &Graph, number: usize, link: &Link) -> Checked {
        let plain = graph.root().field("plain").unwrap_or(graph.root());
        let json = succeeds("writing JSON", serde_json::to_vec(link))?;
        let copy: Link = succeeds("reading JSON", serde_json::from_slice(&json))?;
        holds(copy.borrow().watched.upgrade().is_none(), FindingKind::SharingChanged, "JSON kept a pointer")?;
        let printed = format!("{:?}", link.borrow().watched);
        holds(printed == "(Weak)", FindingKind::ValueChanged, "printing followed a weak pointer")?;
        let document = succeeds("parsing JSON", truecopy::json::read(&json, Default::default()))?;
        let copy: Link = succeeds("reading a plain document", from_graph(&document))?;
        let copy = succeeds("writing a copy", to_graph(&copy))?;
        for view in [plain, copy.root()] {
            let tree = succeeds("reading a tree", from_graph(view))?;
            holds(self.is_tree(number, &tree), FindingKind::ValueChanged, "an untracked copy changed")?;
        }
        Ok(())
    }
}

fn check_refusals(link: &Link) -> Checked {
    let flattened = to_graph(&Dissolved { node: link.clone() });
    refused_as!(false, "flattening a pointer", flattened, RefusedByType { path, .. } if path == "$")?;
    let place = format!("$.owned[{}]", link.borrow().owned.len());
    link.borrow_mut().owned.push(link.clone());
    let cyclic = to_graph(link);
    link.borrow_mut().owned.pop();
    refused_as!(false, "writing a strong cycle", cyclic, StrongCycle { path, .. } if *path == place)
}
