//! C9: a deep copy still shares nodes with its source, or its two paths disagree.

use std::collections::BTreeMap;

use truecopy::{Graph, Handler, Kind, NodeId, Value, View};
use truecopy_harness::Outcome;
use truecopy_harness::plan::{Body, Plan, Style};

use super::wrappers::Layer;
use crate::tested::Tested;

defects! {
    "shallow-copy", C9, deep_copy: "a copy goes one level deep"
        => Copier::OneLevel.over_reference();
    "arrays-taken-as-immutable", C9, deep_copy: "a copy keeps the source's own bytes and packed arrays"
        => Copier::KeepsArrays.over_reference();
    "back-edge-to-original", C9, deep_copy: "edges back to the root point at the original root"
        => Copier::RootMapsToItself.over_reference();
    "copy-paths-disagree", C9, deep_copy:
        "a type that cannot copy is written and read alone, apart from the rest"
        => CopiesTypesApart::default().over_reference();
    "recursive-copy", C9, deep_copy, fatal:
        "a node is memoised only after its children, so a cycle overflows the stack"
        => Copier::MemoisesLate.over_reference();
}

/// A recursive copy with a memo, and one flaw.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Copier {
    OneLevel,
    KeepsArrays,
    RootMapsToItself,
    MemoisesLate,
}

impl Copier {
    fn node(
        self,
        graph: &mut Graph,
        value: Value,
        depth: usize,
        memo: &mut BTreeMap<NodeId, Value>,
    ) -> Outcome<Value> {
        let view = graph.view(value)?;
        let Some(id) = view.node_id() else { return Ok(value) };
        if let Some(&copy) = memo.get(&id) {
            return Ok(copy);
        }
        let is_array = view.kind() == Kind::Bytes || view.kind().is_array();
        if (self == Self::OneLevel && depth > 0) || (self == Self::KeepsArrays && is_array) {
            return Ok(value);
        }
        let (body, name) = (Body::capture(view), view.type_name().unwrap_or_default().to_owned());
        let children = Vec::from_iter(view.children().map(View::value));
        let copy = body.build(&name, &children, graph)?;
        if self != Self::MemoisesLate {
            memo.insert(id, if self == Self::RootMapsToItself && depth == 0 { value } else { copy });
        }
        for (offset, child) in children.into_iter().enumerate() {
            let child = self.node(graph, child, depth + 1, memo)?;
            body.set_child(copy, offset, child, graph)?;
        }
        memo.insert(id, copy);
        Ok(copy)
    }
}

impl Layer for Copier {
    fn copy(&mut self, _: &mut dyn Tested, graph: &mut Graph, value: Value) -> Outcome<Value> {
        self.node(graph, value, 0, &mut BTreeMap::new())
    }
}

/// Holds the names of the types that cannot copy.
#[derive(Clone, Default)]
struct CopiesTypesApart(Vec<String>);

impl Layer for CopiesTypesApart {
    fn register(
        &mut self,
        inner: &mut dyn Tested,
        id: u32,
        name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Outcome<()> {
        self.0.extend(handler.as_ref().filter(|handler| !handler.can_copy()).map(|_| name.to_owned()));
        inner.register_type(id, name, handler)
    }

    fn copy(&mut self, inner: &mut dyn Tested, graph: &mut Graph, value: Value) -> Outcome<Value> {
        let copy = Plan::capture(graph.view(value)?).build(graph, Style::Direct);
        let source = graph.view(value)?;
        if !source.kind().is_container() {
            return Ok(copy);
        }
        let cannot_copy = |child: View<'_>| self.0.iter().any(|name| Some(&name[..]) == child.type_name());
        let apart = source.children().enumerate().filter(|&(_, child)| cannot_copy(child));
        let (body, apart) =
            (Body::capture(source), Vec::from_iter(apart.map(|(offset, child)| (offset, child.value()))));
        for (offset, child) in apart {
            let child = inner.copy(graph, child)?;
            body.set_child(copy, offset, child, graph)?;
        }
        Ok(copy)
    }
}
