//! Apache Fory over static structs, in its fastest mode: native, one schema, types registered by number.

use std::cell::RefCell;
use std::rc::Rc;

use fory::{Fory, ForyStruct, RcWeak};
use truecopy::{Graph, Value};

use super::{Contender, has_sharing, prove};
use crate::Shape;
use crate::error::Fallible;
use crate::models::packages::{Package, Packages};
use crate::models::{Model, scopes};
use crate::trial::Serializer;

pub(super) const FORY: Contender = Contender {
    enters: has_sharing,
    ..Contender::peer("fory", |dataset| match dataset.shape() {
        Shape::Cyclic => prove::<SharedScope>(dataset, Registered::new()?),
        _ => prove::<Packages>(dataset, Registered::new()?),
    })
};

const MAX_DEPTH: u32 = 200;

struct Registered {
    fory: Fory,
    bytes: Vec<u8>,
}

impl Registered {
    fn new() -> Fallible<Self> {
        let builder = Fory::builder().xlang(false).compatible(false).check_struct_version(false);
        let mut fory = builder.track_ref(true).max_dyn_depth(MAX_DEPTH).build();
        fory.register::<Package>(1)?;
        fory.register::<Scope>(2)?;
        Ok(Self { fory, bytes: Vec::new() })
    }
}

impl<M: fory::Serializer<Target = M>> Serializer<M> for Registered {
    fn encode(&mut self, value: &M) -> Fallible<usize> {
        self.bytes.clear();
        self.fory.serialize_to(&mut self.bytes, value)?;
        Ok(self.bytes.len())
    }

    fn decode(&mut self) -> Fallible<M> {
        Ok(self.fory.deserialize(&self.bytes)?)
    }
}

/// [`scopes::Scope`] with the pointer types that Fory asks for on a cycle.
#[derive(ForyStruct)]
struct Scope {
    name: String,
    started: i64,
    parent: RcWeak<RefCell<Scope>>,
    children: Vec<Rc<RefCell<Scope>>>,
}

type SharedScope = Rc<RefCell<Scope>>;

impl Model for SharedScope {
    fn from_graph(graph: &Graph) -> Fallible<Self> {
        Ok(convert(&*Rc::<scopes::Scope>::from_graph(graph)?, RcWeak::new()))
    }

    fn add_to(&self, graph: &mut Graph) -> Fallible<Value> {
        write(self, graph, Value::Null)
    }
}

fn convert(plain: &scopes::Scope, parent: RcWeak<RefCell<Scope>>) -> SharedScope {
    let scope = Scope { name: plain.name.clone(), started: plain.started, parent, children: Vec::new() };
    let scope = Rc::new(RefCell::new(scope));
    let children = plain.children.iter().map(|child| convert(child, RcWeak::from(&scope))).collect();
    scope.borrow_mut().children = children;
    scope
}

fn write(shared: &SharedScope, graph: &mut Graph, parent: Value) -> Fallible<Value> {
    let scope = shared.borrow();
    let written = scopes::add(graph, &scope.name, scope.started, parent)?;
    for child in &scope.children {
        if !child.borrow().parent.upgrade().is_some_and(|parent| Rc::ptr_eq(&parent, shared)) {
            return Err("a scope does not point to its parent".into());
        }
        write(child, graph, written)?;
    }
    Ok(written)
}
