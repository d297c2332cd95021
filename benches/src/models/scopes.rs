//! Nested scopes as plain Rust structs. `Rc` cannot free a cycle, so the edge to the parent is weak.

use std::rc::{Rc, Weak};

use truecopy::{Graph, Value, View};

use super::{Model, field, i64_field, text_field};
use crate::error::Fallible;

pub(crate) struct Scope {
    pub name: String,
    pub started: i64,
    pub parent: Weak<Scope>,
    pub children: Vec<Rc<Scope>>,
}

/// A new scope as a record, which becomes the last child of `parent` unless that is null.
pub(crate) fn add(graph: &mut Graph, name: &str, started: i64, parent: Value) -> Fallible<Value> {
    let (name, children) = (graph.text(name)?, graph.list([Value::Null; 0])?);
    let fields = [("name", name), ("started", started.into()), ("parent", parent), ("children", children)];
    let scope = graph.record("Scope", fields)?;
    if parent != Value::Null {
        graph.push(field(graph.view(parent)?, "children")?.value(), scope)?;
    }
    Ok(scope)
}

impl Model for Rc<Scope> {
    fn from_graph(graph: &Graph) -> Fallible<Self> {
        read(graph.root(), Weak::new())
    }

    fn add_to(&self, graph: &mut Graph) -> Fallible<Value> {
        write(self, graph, Value::Null)
    }
}

fn read(view: View<'_>, parent: Weak<Scope>) -> Fallible<Rc<Scope>> {
    let (name, started) = (text_field(view, "name")?, i64_field(view, "started")?);
    let (children, mut outcome) = (field(view, "children")?.children(), Ok(()));
    let scope = Rc::new_cyclic(|this| {
        let children: Fallible<_> = children.map(|child| read(child, this.clone())).collect();
        let children = children.map_err(|error| outcome = Err(error)).unwrap_or_default();
        Scope { name, started, parent, children }
    });
    outcome.map(|()| scope)
}

fn write(scope: &Rc<Scope>, graph: &mut Graph, parent: Value) -> Fallible<Value> {
    let written = add(graph, &scope.name, scope.started, parent)?;
    for child in &scope.children {
        if child.parent.as_ptr() != Rc::as_ptr(scope) {
            return Err("a scope does not point to its parent".into());
        }
        write(child, graph, written)?;
    }
    Ok(written)
}
