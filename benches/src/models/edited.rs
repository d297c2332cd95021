//! The same value as a long-running program would hold it: built node by node, then edited.
//!
//! One node in [`EDIT_EVERY`] is edited. A text is rewritten; a list grows and shrinks, which moves it;
//! any other container has a value replaced. What the edits replace stays behind as garbage.

use std::collections::hash_map::{Entry, HashMap};

use truecopy::{Codec, Graph, Kind, NodeId, Value, View};

use crate::error::Fallible;

/// Prime, so that the edits do not fall on the same field of every record.
const EDIT_EVERY: usize = 7;

/// `original`, rebuilt children first. Documents may be of any depth, so this does not recurse.
pub(crate) fn rebuild(original: &Graph) -> Fallible<Graph> {
    let mut rebuilder = Rebuilder::default();
    let mut stack = vec![(original.root(), false)];
    while let Some((view, children_done)) = stack.pop() {
        let Some(node) = view.node_id() else { continue };
        if children_done {
            let built = rebuilder.build(view)?;
            rebuilder.built.insert(node, Some(built));
        } else if let Entry::Vacant(unseen) = rebuilder.built.entry(node) {
            unseen.insert(None);
            stack.push((view, true));
            stack.extend(view.children().rev().map(|child| (child, false)));
        }
    }
    rebuilder.finish(original.root())
}

#[derive(Default)]
struct Rebuilder<'g> {
    graph: Graph,
    codec: Codec,
    /// `None` while a node's children are being built.
    built: HashMap<NodeId, Option<Value>>,
    count: usize,
    edits: Vec<Edit<'g>>,
}

enum Edit<'g> {
    Rewrite(Value, &'g str),
    GrowAndShrink(Value, usize),
    Set(Value, usize, View<'g>),
}

impl<'g> Rebuilder<'g> {
    fn counterpart(&self, view: View<'_>) -> Option<Value> {
        view.node_id().map_or(Some(view.value()), |node| self.built[&node])
    }

    fn build(&mut self, view: View<'g>) -> Fallible<Value> {
        let is_edited = self.count.is_multiple_of(EDIT_EVERY);
        self.count += 1;
        if view.kind().is_container() {
            return self.container(view, is_edited);
        }
        let Some(text) = view.as_str() else { return Ok(self.codec.copy_into(view, &mut self.graph)?) };
        let node = self.graph.text(text)?;
        self.edits.extend(is_edited.then_some(Edit::Rewrite(node, text)));
        Ok(node)
    }

    fn container(&mut self, view: View<'g>, is_edited: bool) -> Fallible<Value> {
        let mut children: Vec<Option<Value>> = view.children().map(|child| self.counterpart(child)).collect();
        if is_edited && view.kind() != Kind::List {
            children.last_mut().map(Option::take);
        }
        // A draft stands in for a value that an edit will bring, or for an ancestor on a cycle.
        let values = children.iter().map(|child| child.map_or_else(|| self.graph.text("draft"), Ok));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        let node = match view.kind() {
            Kind::List => self.graph.list(values)?,
            Kind::Tuple => self.graph.tuple(values)?,
            Kind::Map => self.graph.map(values.chunks_exact(2).map(|entry| (entry[0], entry[1])))?,
            Kind::Record => self.graph.record("", view.fields().map(|(name, _)| name).zip(values))?,
            other => return Err(format!("cannot rebuild a {other}").into()),
        };
        if let Some(name) = view.type_name() {
            self.graph.set_type_name(node, name)?;
        }
        let per_element = if view.kind() == Kind::Map { 2 } else { 1 };
        let drafted = view.children().enumerate().filter(|(at, _)| children[*at].is_none());
        self.edits.extend(drafted.map(|(at, child)| Edit::Set(node, at / per_element, child)));
        if is_edited && view.kind() == Kind::List {
            self.edits.push(Edit::GrowAndShrink(node, view.len()));
        }
        Ok(node)
    }

    fn finish(mut self, root: View<'_>) -> Fallible<Graph> {
        const UNBUILT: &str = "a node was never built";
        for edit in std::mem::take(&mut self.edits) {
            match edit {
                Edit::Rewrite(node, text) => self.graph.set_text(node, text)?,
                Edit::GrowAndShrink(list, len) => {
                    self.graph.push(list, Value::Null)?;
                    self.graph.remove(list, len)?;
                }
                Edit::Set(node, at, child) => {
                    self.graph.set(node, at, self.counterpart(child).ok_or(UNBUILT)?)?
                }
            }
        }
        self.graph.set_root(self.counterpart(root).ok_or(UNBUILT)?)?;
        Ok(self.graph)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::datasets;
    use crate::models::Model;

    #[test]
    fn the_value_is_the_same_and_garbage_is_left() {
        for dataset in datasets::built_in().unwrap().iter().filter(|dataset| dataset.shape().is_dynamic()) {
            let (edited, fresh) =
                (rebuild(dataset.graph()).unwrap(), Graph::from_graph(dataset.graph()).unwrap());
            assert_eq!(truecopy::compare(&fresh, &edited), None, "{}", dataset.name());
            assert!(edited.footprint() > fresh.footprint(), "{}", dataset.name());
        }
    }
}
