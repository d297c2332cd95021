//! The forms in which contenders hold a data set in memory.

pub(crate) mod edited;
pub(crate) mod packages;
pub(crate) mod scopes;
pub(crate) mod tree;

use truecopy::{Codec, Graph, Value, View};

use crate::error::Fallible;

/// A form of a data set. Converting back to a graph is how every round trip is checked.
pub(crate) trait Model: Sized + 'static {
    fn from_graph(graph: &Graph) -> Fallible<Self>;

    /// Adds the value to `graph`.
    fn add_to(&self, graph: &mut Graph) -> Fallible<Value>;

    fn to_graph(&self) -> Fallible<Graph> {
        let mut graph = Graph::new();
        let root = self.add_to(&mut graph)?;
        graph.set_root(root)?;
        Ok(graph)
    }

    fn into_graph(self) -> Fallible<Graph> {
        self.to_graph()
    }
}

impl Model for Graph {
    /// The graph as it is fresh from decoding.
    fn from_graph(graph: &Graph) -> Fallible<Self> {
        let mut codec = Codec::new();
        let record = codec.encode(graph)?;
        Ok(codec.decode(&record)?)
    }

    fn add_to(&self, graph: &mut Graph) -> Fallible<Value> {
        Ok(Codec::new().copy_into(self, graph)?)
    }

    /// Unchanged, so that no copy stands between a result and its check.
    fn into_graph(self) -> Fallible<Graph> {
        Ok(self)
    }
}

/// A carrier's payload.
impl Model for Vec<u8> {
    fn from_graph(graph: &Graph) -> Fallible<Self> {
        Ok(graph.root().as_bytes().ok_or("a payload must be bytes")?.to_vec())
    }

    fn add_to(&self, graph: &mut Graph) -> Fallible<Value> {
        Ok(graph.bytes(self)?)
    }
}

pub(crate) fn field<'g>(record: View<'g>, name: &str) -> Fallible<View<'g>> {
    Ok(record.field(name).ok_or_else(|| format!("a record lacks its {name}"))?)
}

pub(crate) fn text_field(record: View<'_>, name: &str) -> Fallible<String> {
    Ok(field(record, name)?.as_str().ok_or_else(|| format!("{name} is not text"))?.to_owned())
}

pub(crate) fn i64_field(record: View<'_>, name: &str) -> Fallible<i64> {
    match field(record, name)?.value() {
        Value::I64(number) => Ok(number),
        _ => Err(format!("{name} is not an i64").into()),
    }
}
