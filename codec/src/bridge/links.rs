//! The last step of writing a value that has pointers, by either way.

use std::collections::HashSet;

use super::claims::Held;
use super::identity::{Address, Allocation};
use crate::{ErrorKind, Graph, Kind, Result, View, path};

/// A cell that is to link to an allocation, if a strong pointer to it turns up.
pub(super) struct Weak {
    pub cell: u32,
    pub target: Allocation,
    pub may_dangle: bool,
}

/// Links the weak pointers, and refuses a pointer that would not come back as it is. `node_of` gives the cell of each
/// allocation that was written.
pub(super) fn link(
    graph: &mut Graph,
    node_of: impl Fn(&Address) -> Option<u32>,
    weak: Vec<Weak>,
    in_fields: &[Held],
) -> Result<()> {
    if let Some(node) = in_fields.iter().find_map(|held| node_of(&held.allocation.address)) {
        return Err(ErrorKind::SplitPointer {
            path: path_to(graph, |view| view.value() == graph.handle(node)),
        }
        .into());
    }
    if let Some(weak) = weak.iter().find(|weak| !weak.may_dangle && node_of(&weak.target.address).is_none()) {
        let path = path_to(graph, |view| view.run().contains(&(weak.cell as usize)));
        return Err(ErrorKind::UnownedTarget { path }.into());
    }
    for Weak { cell, target, .. } in weak {
        if let Some(node) = node_of(&target.address) {
            graph.cells[cell as usize] = graph.cell_for(graph.handle(node))?;
        }
    }
    Ok(())
}

/// The path to the first node that is `wanted`, which passes over wrappers as a fault's path does.
#[cold]
fn path_to(graph: &Graph, wanted: impl Fn(View<'_>) -> bool) -> String {
    let (mut found, mut met, mut next) = (vec![(graph.root(), 0, 0)], HashSet::new(), 0);
    while let Some(&(view, ..)) = found.get(next).filter(|(view, ..)| !wanted(*view)) {
        let children = view.children().enumerate().filter(|(_, child)| child.kind().is_container());
        let unmet = children.filter(|(_, child)| met.insert(child.node_id()));
        found.extend(unmet.map(|(offset, child)| (child, next, offset)));
        next += 1;
    }
    let mut steps = Vec::new();
    while let Some(&(_, parent, offset)) = found.get(next).filter(|_| next > 0) {
        steps.push((found[parent].0, offset));
        next = parent;
    }
    steps.retain(|(container, _)| !matches!(container.kind(), Kind::Optional | Kind::Newtype));
    path::spell(steps.into_iter().rev())
}
