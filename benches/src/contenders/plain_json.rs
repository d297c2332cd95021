//! `serde_json::Value` written as plain JSON: the usual first choice, and the one that loses types.

use serde_json::Value as Json;
use truecopy::{Graph, Value};

use super::{Contender, prove, require_tree};
use crate::error::Fallible;
use crate::models::Model;
use crate::models::tree::Tree;
use crate::trial::Serializer;

pub(super) const PLAIN: Contender = Contender::peer("serde_json-plain", |dataset| {
    require_tree(dataset)?;
    prove(dataset, Plain::default())
});

#[derive(Default)]
struct Plain(Vec<u8>);

impl Serializer<Json> for Plain {
    fn encode(&mut self, json: &Json) -> Fallible<usize> {
        self.0.clear();
        serde_json::to_writer(&mut self.0, json)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<Json> {
        Ok(serde_json::from_slice(&self.0)?)
    }
}

impl Model for Json {
    fn from_graph(graph: &Graph) -> Fallible<Self> {
        Ok(untagged(&Tree::from_graph(graph)?))
    }

    fn add_to(&self, graph: &mut Graph) -> Fallible<Value> {
        truecopy::json::read(&serde_json::to_vec(self)?, Default::default())?.add_to(graph)
    }
}

fn untagged(tree: &Tree) -> Json {
    let object =
        |fields: &[(Box<str>, Tree)]| fields.iter().map(|(key, value)| (&**key, untagged(value))).collect();
    match tree {
        Tree::Null => Json::Null,
        Tree::Bool(value) => (*value).into(),
        Tree::I32(value) => (*value).into(),
        Tree::I64(value) => (*value).into(),
        Tree::U64(value) => (*value).into(),
        Tree::F64(value) => (*value).into(),
        Tree::Text(text) => Json::from(&**text),
        Tree::Bytes(bytes) => Json::from(&**bytes),
        Tree::Floats(floats) => Json::from(&**floats),
        Tree::List(items) | Tree::Tuple(items) => items.iter().map(untagged).collect(),
        Tree::NamedTuple(named) => named.1.iter().map(untagged).collect(),
        Tree::Object(fields) => object(fields),
        Tree::Record(named) => object(&named.1),
        Tree::Map(entries) => {
            entries.iter().map(|(key, value)| (untagged(key).to_string(), untagged(value))).collect()
        }
    }
}
