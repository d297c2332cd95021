//! A plan with its references resolved: the plainest model of a graph, sharing no code with the codec.

use truecopy::{Graph, Kind, Result, Value};
use truecopy_harness::plan::{Body, Plan, Style};

/// What a container or the root holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Scalar(Value),
    /// An index into [`Table::rows`].
    Node(usize),
}

/// One node. Its body and children are exactly what a graph would hold, with no surplus.
#[derive(Debug, Clone)]
pub struct Row {
    pub name: String,
    pub body: Body,
    pub children: Vec<Slot>,
}

#[derive(Debug, Clone, Default)]
pub struct Table {
    pub rows: Vec<Row>,
}

impl Table {
    /// A table that holds `plan`, and the slot of its root.
    pub fn of(plan: &Plan) -> (Table, Slot) {
        let mut table = Table::default();
        let root = table.add(plan);
        (table, root)
    }

    pub fn add(&mut self, plan: &Plan) -> Slot {
        self.add_from(self.rows.len(), plan)
    }

    /// Adds a row with no name, and gives its index.
    pub fn push(&mut self, body: Body, children: Vec<Slot>) -> usize {
        self.rows.push(Row { name: String::new(), body, children });
        self.rows.len() - 1
    }

    /// A graph of every row. It does not recurse, so a table may be of any depth.
    pub fn to_graph(&self, root: Slot, style: Style) -> Graph {
        self.build(root, style).expect("a table makes only sound calls")
    }

    /// Rows are built last first. A child that does not exist yet is put in afterwards, and if edited, every child is.
    fn build(&self, root: Slot, style: Style) -> Result<Graph> {
        let (mut graph, mut nodes, mut held) = (Graph::new(), vec![Value::Null; self.rows.len()], Vec::new());
        let value = |slot, nodes: &[Value]| match slot {
            Slot::Scalar(scalar) => scalar,
            Slot::Node(index) => nodes[index],
        };
        let is_pushed = |body: &Body| {
            style == Style::Edited && matches!(body, Body::List | Body::Set | Body::Tuple | Body::Map)
        };
        for (index, Row { name, body, children }) in self.rows.iter().enumerate().rev() {
            held.clear();
            if !is_pushed(body) {
                held.extend(children.iter().map(|&child| value(child, &nodes)));
            }
            nodes[index] = body.build(name, &held, &mut graph)?;
        }
        for (index, Row { body, children, .. }) in self.rows.iter().enumerate() {
            for (offset, &slot) in children.iter().enumerate() {
                let (node, child) = (nodes[index], value(slot, &nodes));
                match (is_pushed(body), body) {
                    (true, Body::Map) if offset % 2 == 0 => {}
                    (true, Body::Map) => {
                        graph.push_entry(node, value(children[offset - 1], &nodes), child)?
                    }
                    (true, _) => graph.push(node, child)?,
                    _ if matches!(slot, Slot::Node(earlier) if earlier <= index) => {
                        body.set_child(node, offset, child, &mut graph)?
                    }
                    _ => {}
                }
            }
        }
        graph.set_root(value(root, &nodes)).map(|()| graph)
    }

    /// The plan's references count from row `first`.
    fn add_from(&mut self, first: usize, plan: &Plan) -> Slot {
        let index = self.rows.len();
        match plan {
            Plan::Ref(number) if index > first => Slot::Node(first + *number as usize % (index - first)),
            Plan::Node(node) => {
                let body = normalised(&node.body, node.held().len());
                self.rows.push(Row { name: node.name.clone(), body, children: Vec::new() });
                self.rows[index].children =
                    node.held().iter().map(|child| self.add_from(first, child)).collect();
                Slot::Node(index)
            }
            scalar => Slot::Scalar(scalar.scalar()),
        }
    }

    /// Each mention of a value below `root`, breadth first, and for a node that was met before, where that was.
    pub fn positions(&self, root: Slot, children: impl Fn(&Row) -> Vec<Slot>) -> Vec<(Slot, Option<usize>)> {
        let mut first_met = vec![None; self.rows.len()];
        let mut positions = vec![(root, None)];
        let mut next = 0;
        while let Some(&(slot, _)) = positions.get(next) {
            if let Slot::Node(index) = slot {
                positions[next].1 = first_met[index];
                if first_met[index].is_none() {
                    first_met[index] = Some(next);
                    positions.extend(children(&self.rows[index]).into_iter().map(|child| (child, None)));
                }
            }
            next += 1;
        }
        positions
    }
}

/// The body as a graph holds it, for a node with that many children.
pub fn normalised(body: &Body, children: usize) -> Body {
    match body {
        Body::Utf16(units) => String::from_utf16(units).map_or_else(|_| body.clone(), Body::Text),
        Body::Array(element, bits) => {
            Body::Array(*element, bits.iter().map(|bits| bits & u64::MAX >> (64 - element.width())).collect())
        }
        Body::Record(fields) => Body::Record(fields[..children].to_vec()),
        _ => body.clone(),
    }
}

pub fn kind_of(body: &Body) -> Kind {
    match body {
        Body::Text(_) => Kind::Text,
        Body::Utf16(_) => Kind::Text16,
        Body::Bytes(_) => Kind::Bytes,
        Body::Array(element, _) => element.array_kind(),
        Body::Optional => Kind::Optional,
        Body::Newtype => Kind::Newtype,
        Body::Tuple => Kind::Tuple,
        Body::List => Kind::List,
        Body::Set => Kind::Set,
        Body::Map => Kind::Map,
        Body::Variant(..) => Kind::Variant,
        Body::Record(_) => Kind::Record,
    }
}
