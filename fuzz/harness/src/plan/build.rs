//! From a plan to a graph.

use truecopy::{Graph, Result, Value};

use super::{Body, Node, Plan};

/// The calls by which a plan is built.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Children first, and each node whole.
    Direct,
    /// Parents first, from stand-ins that are then overwritten, inserted around and removed. The value
    /// is the same, but it lies elsewhere in storage, among garbage.
    Edited,
}

/// What `Edited` leaves behind. It must never reach the wire.
const STAND_IN: &str = "stand-in";

impl Plan {
    /// A new graph that holds the value.
    pub fn to_graph(&self) -> Graph {
        self.to_graph_in(Style::Direct)
    }

    /// As [`to_graph`](Plan::to_graph), in the given style.
    pub fn to_graph_in(&self, style: Style) -> Graph {
        let mut graph = Graph::new();
        let root = self.build(&mut graph, style);
        graph.set_root(root).expect("the root was built in this graph");
        graph
    }

    /// Adds the value to `graph`.
    pub fn build(&self, graph: &mut Graph, style: Style) -> Value {
        let mut builder =
            Builder { graph, style, nodes: Vec::new(), stack: Vec::new(), back_edges: Vec::new() };
        builder.all(self).expect("a plan makes only sound calls")
    }

    /// The value of a scalar, and null for any other plan.
    pub fn scalar(&self) -> Value {
        match *self {
            Plan::Null | Plan::Ref(_) | Plan::Node(_) => Value::Null,
            Plan::Unit => Value::Unit,
            Plan::Bool(v) => v.into(),
            Plan::I8(v) => v.into(),
            Plan::I16(v) => v.into(),
            Plan::I32(v) => v.into(),
            Plan::I64(v) => v.into(),
            Plan::I128(high, low) => (i128::from(high) << 64 | i128::from(low)).into(),
            Plan::U8(v) => v.into(),
            Plan::U16(v) => v.into(),
            Plan::U32(v) => v.into(),
            Plan::U64(v) => v.into(),
            Plan::U128(high, low) => (u128::from(high) << 64 | u128::from(low)).into(),
            Plan::F32(bits) => f32::from_bits(bits).into(),
            Plan::F64(bits) => f64::from_bits(bits).into(),
            Plan::Char(v) => v.into(),
            Plan::Char16(v) => Value::Char16(v),
        }
    }
}

impl Body {
    /// A node with this body that holds as many of `children` as it can.
    pub fn build(&self, name: &str, children: &[Value], graph: &mut Graph) -> Result<Value> {
        let (all, first) = (children.iter().copied(), children.first().copied());
        let node = match self {
            Body::Newtype => return graph.newtype(name, first),
            Body::Variant(index, case) => return graph.variant(name, *index, case, first),
            Body::Record(fields) => return graph.record(name, fields.iter().map(String::as_str).zip(all)),
            Body::Text(text) => graph.text(text),
            Body::Utf16(units) => graph.utf16(units),
            Body::Bytes(bytes) => graph.bytes(bytes),
            Body::Array(element, bits) => element.build(bits, graph),
            Body::Optional => graph.optional(first),
            Body::Tuple => graph.tuple(all),
            Body::List => graph.list(all),
            Body::Set => graph.set_of(all),
            Body::Map => graph.map(children.chunks_exact(2).map(|entry| (entry[0], entry[1]))),
        }?;
        if !name.is_empty() {
            graph.set_type_name(node, name)?;
        }
        Ok(node)
    }

    /// Replaces child number `offset` of `node`, which has this body.
    pub fn set_child(&self, node: Value, offset: usize, child: Value, graph: &mut Graph) -> Result<()> {
        match self {
            Body::Map if offset.is_multiple_of(2) => graph.set_key(node, offset / 2, child),
            Body::Map => graph.set(node, offset / 2, child),
            _ => graph.set(node, offset, child),
        }
    }
}

struct Builder<'a> {
    graph: &'a mut Graph,
    style: Style,
    /// By number. Null while a node waits for its children.
    nodes: Vec<Value>,
    stack: Vec<Value>,
    back_edges: Vec<BackEdge<'a>>,
}

/// A reference to a node that did not exist yet when its holder was built.
struct BackEdge<'a> {
    holder: usize,
    body: &'a Body,
    offset: usize,
    target: usize,
}

impl<'a> Builder<'a> {
    fn all(&mut self, plan: &'a Plan) -> Result<Value> {
        let root = self.value(plan)?;
        for edge in &self.back_edges {
            edge.body.set_child(self.nodes[edge.holder], edge.offset, self.nodes[edge.target], self.graph)?;
        }
        Ok(root)
    }

    fn target(&self, plan: &Plan) -> Option<usize> {
        if let Plan::Ref(number) = plan { (*number as usize).checked_rem(self.nodes.len()) } else { None }
    }

    fn value(&mut self, plan: &'a Plan) -> Result<Value> {
        match (plan, self.style) {
            (Plan::Node(node), Style::Direct) => self.direct(node),
            (Plan::Node(node), Style::Edited) => self.edited(node),
            _ => Ok(self.target(plan).map_or_else(|| plan.scalar(), |target| self.nodes[target])),
        }
    }

    fn direct(&mut self, node: &'a Node) -> Result<Value> {
        let (holder, first_child) = (self.nodes.len(), self.stack.len());
        self.nodes.push(Value::Null);
        for (offset, child) in node.held().iter().enumerate() {
            if let Some(target) = self.target(child).filter(|&target| self.nodes[target].node_id().is_none())
            {
                self.back_edges.push(BackEdge { holder, body: &node.body, offset, target });
            }
            let child = self.value(child)?;
            self.stack.push(child);
        }
        self.nodes[holder] = node.body.build(&node.name, &self.stack[first_child..], self.graph)?;
        self.stack.truncate(first_child);
        Ok(self.nodes[holder])
    }

    fn edited(&mut self, node: &'a Node) -> Result<Value> {
        let (children, built) = (node.held(), self.stand_in_for(node)?);
        self.nodes.push(built);
        match &node.body {
            Body::Tuple | Body::List | Body::Set => {
                for (offset, child) in children.iter().enumerate() {
                    let child = self.value(child)?;
                    self.graph.insert(built, offset, child)?;
                }
                self.graph.remove(built, children.len())?;
            }
            Body::Map => {
                for entry in children.chunks_exact(2) {
                    let (key, value) = (self.value(&entry[0])?, self.value(&entry[1])?);
                    self.graph.push_entry(built, key, value)?;
                }
                self.graph.remove(built, 0)?;
            }
            body => {
                for (offset, child) in children.iter().enumerate() {
                    let child = self.value(child)?;
                    body.set_child(built, offset, child, self.graph)?;
                }
            }
        }
        Ok(built)
    }

    /// The node with its own contents and name in place, but with stand-ins for children.
    fn stand_in_for(&mut self, node: &Node) -> Result<Value> {
        let graph = &mut *self.graph;
        let stand_in = graph.text(STAND_IN)?;
        let built = match &node.body {
            Body::Text(text) => graph.set_text(stand_in, text).map(|()| stand_in)?,
            Body::Bytes(bytes) => {
                graph.bytes(STAND_IN.as_bytes()).and_then(|new| graph.set_bytes(new, bytes).map(|()| new))?
            }
            Body::Array(element, bits) => {
                element.build(&[1], graph).and_then(|new| element.refill(new, bits, graph).map(|()| new))?
            }
            body @ (Body::Tuple | Body::List | Body::Set) => body.build("", &[stand_in], graph)?,
            body @ Body::Map => body.build("", &[stand_in; 2], graph)?,
            body => body.build("", &vec![stand_in; node.held().len()], graph)?,
        };
        if !node.name.is_empty() {
            graph.set_type_name(built, &node.name)?;
        }
        Ok(built)
    }
}
