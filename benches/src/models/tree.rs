//! The boxed value tree that a program without truecopy would keep dynamic data in.
//!
//! It is made to suit the peers: 24 bytes a value, no spare capacity, no hashing, one-byte tags,
//! no tag on a text key, and only the kinds that the data sets use.

use serde::{Deserialize, Serialize};
use truecopy::{Graph, Kind, Value, View};

use super::Model;
use crate::error::{Fallible, Unfit};

/// Every peer recurses over the tree, so a deeper document could overflow the stack.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Serialize, Deserialize, bincode::Encode, bincode::Decode)]
#[cfg_attr(
    feature = "peers",
    derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize),
    rkyv(serialize_bounds(__S: rkyv::ser::Writer + rkyv::ser::Allocator, __S::Error: rkyv::rancor::Source)),
    rkyv(deserialize_bounds(__D::Error: rkyv::rancor::Source)),
    rkyv(bytecheck(bounds(__C: rkyv::validation::ArchiveContext, __C::Error: rkyv::rancor::Source)))
)]
pub(crate) enum Tree {
    Null,
    Bool(bool),
    I32(i32),
    I64(i64),
    U64(u64),
    F64(f64),
    Text(Box<str>),
    Bytes(#[serde(with = "serde_bytes")] Box<[u8]>),
    Floats(Box<[f32]>),
    List(#[cfg_attr(feature = "peers", rkyv(omit_bounds))] Box<[Tree]>),
    Tuple(#[cfg_attr(feature = "peers", rkyv(omit_bounds))] Box<[Tree]>),
    Object(#[cfg_attr(feature = "peers", rkyv(omit_bounds))] Fields),
    Map(#[cfg_attr(feature = "peers", rkyv(omit_bounds))] Box<[(Tree, Tree)]>),
    NamedTuple(#[cfg_attr(feature = "peers", rkyv(omit_bounds))] Named<Box<[Tree]>>),
    Record(#[cfg_attr(feature = "peers", rkyv(omit_bounds))] Named<Fields>),
}

type Fields = Box<[(Box<str>, Tree)]>;
type Named<T> = Box<(Box<str>, T)>;

const _: () = assert!(size_of::<Tree>() <= 24);

impl Model for Tree {
    fn from_graph(graph: &Graph) -> Fallible<Self> {
        grow(graph.root(), MAX_DEPTH)
    }

    fn add_to(&self, graph: &mut Graph) -> Fallible<Value> {
        Ok(Builder { graph, pending: Vec::new() }.add(self)?)
    }
}

fn grow(view: View<'_>, depth_left: usize) -> Fallible<Tree> {
    let Some(below) = depth_left.checked_sub(1) else {
        return Err(Unfit(format!("a boxed tree recurses, so it is held to {MAX_DEPTH} levels")).into());
    };
    let items = || exactly(view.children(), |child| grow(child, below));
    let unfit = || Unfit(format!("the boxed tree has no kind for {view:.40}"));
    Ok(match view.value() {
        Value::Null => Tree::Null,
        Value::Bool(value) => Tree::Bool(value),
        Value::I32(value) => Tree::I32(value),
        Value::I64(value) => Tree::I64(value),
        Value::U64(value) => Tree::U64(value),
        Value::F64(value) => Tree::F64(value),
        _ => match (view.kind(), view.type_name()) {
            (Kind::Text, None) => Tree::Text(view.as_str().ok_or_else(unfit)?.into()),
            (Kind::Bytes, None) => Tree::Bytes(view.as_bytes().ok_or_else(unfit)?.into()),
            (Kind::F32Array, None) => Tree::Floats(view.to_array().ok_or_else(unfit)?.into()),
            (Kind::List, None) => Tree::List(items()?),
            (Kind::Tuple, None) => Tree::Tuple(items()?),
            (Kind::Tuple, Some(name)) => Tree::NamedTuple(Box::new((name.into(), items()?))),
            (Kind::Record, name) => {
                let fields = exactly(view.fields(), |(name, value)| Ok((name.into(), grow(value, below)?)))?;
                Tree::Record(Box::new((name.unwrap_or_default().into(), fields)))
            }
            (Kind::Map, None) if view.entries().all(|(key, _)| key.kind() == Kind::Text) => {
                Tree::Object(exactly(view.entries(), |(key, value)| {
                    Ok((key.as_str().ok_or_else(unfit)?.into(), grow(value, below)?))
                })?)
            }
            (Kind::Map, None) => Tree::Map(exactly(view.entries(), |(key, value)| {
                Ok((grow(key, below)?, grow(value, below)?))
            })?),
            _ => return Err(unfit().into()),
        },
    })
}

/// Collecting results would lose the length, and allocate more than once.
fn exactly<I: ExactSizeIterator, T>(
    items: I,
    convert: impl Fn(I::Item) -> Fallible<T>,
) -> Fallible<Box<[T]>> {
    let mut converted = Vec::with_capacity(items.len());
    for item in items {
        converted.push(convert(item)?);
    }
    Ok(converted.into())
}

struct Builder<'g> {
    graph: &'g mut Graph,
    /// The finished children of every container that is still being built.
    pending: Vec<Value>,
}

impl Builder<'_> {
    fn add(&mut self, tree: &Tree) -> truecopy::Result<Value> {
        let first = self.pending.len();
        match tree {
            Tree::Null => Ok(Value::Null),
            Tree::Bool(value) => Ok((*value).into()),
            Tree::I32(value) => Ok((*value).into()),
            Tree::I64(value) => Ok((*value).into()),
            Tree::U64(value) => Ok((*value).into()),
            Tree::F64(value) => Ok((*value).into()),
            Tree::Text(text) => self.graph.text(text),
            Tree::Bytes(bytes) => self.graph.bytes(bytes),
            Tree::Floats(floats) => self.graph.array(floats),
            Tree::List(items) => {
                self.hold(items)?;
                self.graph.list(self.pending.drain(first..))
            }
            Tree::Tuple(items) => self.tuple(items),
            Tree::NamedTuple(named) => {
                let tuple = self.tuple(&named.1)?;
                self.graph.set_type_name(tuple, &named.0).map(|()| tuple)
            }
            Tree::Object(fields) => {
                for (key, value) in fields {
                    self.pending.push(self.graph.text(key)?);
                    self.hold([value])?;
                }
                self.map(first)
            }
            Tree::Map(entries) => {
                self.hold(entries.iter().flat_map(|(key, value)| [key, value]))?;
                self.map(first)
            }
            Tree::Record(named) => {
                self.hold(named.1.iter().map(|(_, value)| value))?;
                let names = named.1.iter().map(|(name, _)| &**name);
                self.graph.record(&named.0, names.zip(self.pending.drain(first..)))
            }
        }
    }

    fn hold<'t>(&mut self, children: impl IntoIterator<Item = &'t Tree>) -> truecopy::Result<()> {
        for child in children {
            let value = self.add(child)?;
            self.pending.push(value);
        }
        Ok(())
    }

    fn tuple(&mut self, items: &[Tree]) -> truecopy::Result<Value> {
        let first = self.pending.len();
        self.hold(items)?;
        self.graph.tuple(self.pending.drain(first..))
    }

    fn map(&mut self, first: usize) -> truecopy::Result<Value> {
        let map = self.graph.map(self.pending[first..].chunks_exact(2).map(|entry| (entry[0], entry[1])));
        self.pending.truncate(first);
        map
    }
}
