//! A plan: a value described as a tree with back-references, apart from any codec.
//!
//! Cases hold plans and not graphs, because a plan can be stored, shrunk, and built in several ways.
//! Every plan builds: surplus children are ignored, and a reference is taken modulo the nodes so far.

mod build;
mod capture;
mod elements;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use build::Style;
pub use elements::Element;

use crate::finding::SHOWN;

/// A scalar, a node, or a reference to an earlier node.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant is the `Kind` of that name")]
pub enum Plan {
    Null,
    Unit,
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    /// The high and low halves, since JSON numbers stop at 64 bits.
    I128(i64, u64),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128(u64, u64),
    /// Bit patterns.
    F32(u32),
    F64(u64),
    Char(char),
    Char16(u16),
    /// The node with this number, counting nodes as they are begun. Null if there is none yet.
    Ref(u32),
    Node(Box<Node>),
}

/// A value with identity.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    /// Its type name, or empty.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Its kind and contents.
    pub body: Body,
    /// Those that its body has no place for are ignored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Plan>,
}

/// All of a node but its type name and its children.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant is the `Kind` of that name")]
pub enum Body {
    Text(String),
    Utf16(Vec<u16>),
    Bytes(Vec<u8>),
    /// Each element's bits.
    Array(Element, Vec<u64>),
    Optional,
    Newtype,
    Tuple,
    List,
    Set,
    /// The children are keys and values in turn.
    Map,
    Variant(u32, String),
    Record(Vec<String>),
}

impl Body {
    /// How many of that many children a node with this body holds.
    pub fn takes(&self, offered: usize) -> usize {
        match self {
            Body::Text(_) | Body::Utf16(_) | Body::Bytes(_) | Body::Array(..) => 0,
            Body::Optional | Body::Newtype | Body::Variant(..) => offered.min(1),
            Body::Tuple | Body::List | Body::Set => offered,
            Body::Map => offered & !1,
            Body::Record(fields) => offered.min(fields.len()),
        }
    }
}

impl Node {
    /// The children that count.
    pub fn held(&self) -> &[Plan] {
        &self.children[..self.body.takes(self.children.len())]
    }
}

impl Plan {
    /// A node with these parts.
    pub fn node(name: &str, body: Body, children: Vec<Plan>) -> Plan {
        Plan::Node(Box::new(Node { name: name.to_owned(), body, children }))
    }

    /// Text with no type name.
    pub fn text(text: impl Into<String>) -> Plan {
        Plan::node("", Body::Text(text.into()), Vec::new())
    }

    /// Calls `visit` on this plan and then on each below it, in the order that nodes are numbered.
    pub fn for_each(&mut self, visit: &mut impl FnMut(&mut Plan)) {
        visit(self);
        if let Plan::Node(node) = self {
            node.children.iter_mut().for_each(|child| child.for_each(visit));
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.SHOWN$}", self.to_graph())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use truecopy::{Graph, Kind, View};

    use super::*;
    use crate::generate::Source;

    fn plans() -> impl Iterator<Item = Plan> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..3000).map(move |_| Source::new(&std::array::from_fn::<u8, 200, _>(|_| random.u8(..))).graph())
    }

    /// The oracles compare graph with graph, so this is what shows that a graph holds what was planned.
    #[test]
    fn a_graph_reads_back_as_its_plan_however_it_was_built() {
        for plan in plans() {
            for style in [Style::Direct, Style::Edited] {
                let mut graph = Graph::new();
                let root = plan.build(&mut graph, style);
                assert_eq!(Plan::capture(graph.view(root).unwrap()), plan, "{style:?}");
            }
        }
    }

    #[test]
    fn the_generator_reaches_every_kind_as_a_child() {
        let kinds: BTreeSet<Kind> = plans()
            .flat_map(|plan| Vec::from_iter(plan.to_graph().root().children().map(View::kind)))
            .collect();
        assert_eq!(kinds.len(), Kind::Record as usize + 1, "{kinds:?}");
    }
}
