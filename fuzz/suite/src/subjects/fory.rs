//! Apache Fory as a [`Subject`]: native mode, with reference tracking on.
//!
//! Fory serializes static types, so a graph is translated into one: lists are `Rc`s, which have identity.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{Read, Write};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use fory::{Fory, ForyStruct, RcWeak};
use truecopy::{Graph, Kind, NodeId, Value, View};
use truecopy_harness::{Abilities, GraphChecks, Outcome, Subject};

use super::{BuiltIn, Family, GraphCodec, SubjectError};

/// The version that the manifest pins.
const VERSION: &str = "1.7.7";

pub(super) const SUBJECT: BuiltIn =
    BuiltIn { ids: &["fory", "fory-rc"], family: Family::Graph { is_remote: false, open } };

fn open(id: &str, _: Option<&Path>) -> Result<GraphCodec, SubjectError> {
    let (back_edge, pointer) =
        if id == "fory" { (BackEdge::Weak, "RcWeak") } else { (BackEdge::Strong, "Rc") };
    let checks = GraphChecks::new(move || Box::new(ForySubject::new(back_edge)));
    Ok(GraphCodec {
        about: format!("{VERSION}, with cycles closed by an {pointer}"),
        checks,
        has_crash: false,
    })
}

type List = RefCell<Vec<Item>>;

/// At most one field is set. With none, the item is null.
#[derive(ForyStruct, Default)]
struct Item {
    number: Option<i64>,
    text: Option<String>,
    list: Option<Rc<RefCell<Vec<Item>>>>,
    ancestor: Option<RcWeak<RefCell<Vec<Item>>>>,
}

/// The pointer that closes a cycle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BackEdge {
    /// An `RcWeak`, as Fory's manual advises.
    Weak,
    /// An `Rc`, like any other edge. Such a cycle is never freed.
    Strong,
}

/// A handle to one `Fory`, which is made to be shared between threads.
#[derive(Clone)]
pub struct ForySubject {
    fory: Arc<Fory>,
    back_edge: BackEdge,
}

impl ForySubject {
    /// A new `Fory` that knows the type above.
    pub fn new(back_edge: BackEdge) -> Self {
        let mut fory = Fory::builder().xlang(false).track_ref(true).max_dyn_depth(64).build();
        fory.register::<Item>(1).expect("no other type has the id");
        Self { fory: Arc::new(fory), back_edge }
    }
}

impl Subject for ForySubject {
    fn abilities(&self) -> Abilities {
        Abilities::holding(&[Kind::Null, Kind::I64, Kind::Text, Kind::List]).sharing(&[Kind::List]).cycles()
    }

    fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
        let item = to_item(value, self.back_edge, &mut HashMap::new());
        Ok(out.write_all(&self.fory.serialize(&item)?)?)
    }

    fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        let mut message = Vec::new();
        input.read_to_end(&mut message)?;
        let mut graph = Graph::new();
        let root = to_value(&self.fory.deserialize(&message)?, &mut graph, &mut HashMap::new())?;
        graph.set_root(root)?;
        Ok(graph)
    }

    fn duplicate(&self) -> Option<Box<dyn Subject>> {
        Some(Box::new(self.clone()))
    }
}

/// Each node becomes one `Rc`, however often it is met.
fn to_item(view: View<'_>, back_edge: BackEdge, lists: &mut HashMap<NodeId, Rc<List>>) -> Item {
    let id = match view.value() {
        Value::I64(number) => return Item { number: Some(number), ..Item::default() },
        Value::Node(id) if view.kind() == Kind::List => id,
        _ => return Item { text: view.as_str().map(str::to_owned), ..Item::default() },
    };
    let list = match lists.get(&id) {
        // A list is borrowed for as long as its items are being made.
        Some(list) if back_edge == BackEdge::Weak && list.try_borrow().is_err() => {
            return Item { ancestor: Some(RcWeak::from(list)), ..Item::default() };
        }
        Some(list) => Rc::clone(list),
        None => {
            let list = Rc::<List>::default();
            lists.insert(id, Rc::clone(&list));
            list.borrow_mut().extend(view.children().map(|child| to_item(child, back_edge, lists)));
            list
        }
    };
    Item { list: Some(list), ..Item::default() }
}

/// Each `Rc` becomes one node, by its address.
fn to_value(item: &Item, graph: &mut Graph, nodes: &mut HashMap<*const List, Value>) -> Outcome<Value> {
    let Some(list) = item.list.clone().or_else(|| item.ancestor.as_ref()?.upgrade()) else {
        return Ok(match &item.text {
            Some(text) => graph.text(text)?,
            None => item.number.map_or(Value::Null, Value::I64),
        });
    };
    if let Some(&node) = nodes.get(&Rc::as_ptr(&list)) {
        return Ok(node);
    }
    let node = graph.list([Value::Null; 0])?;
    nodes.insert(Rc::as_ptr(&list), node);
    for item in list.borrow().iter() {
        let child = to_value(item, graph, nodes)?;
        graph.push(node, child)?;
    }
    Ok(node)
}
