//! A plan with its references resolved: the plainest model of a graph, sharing no code with the codec.

use truecopy::{Kind, Value};

use truecopy_harness::plan::{Body, Plan};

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
