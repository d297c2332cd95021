//! The depth-first traversal that spells a document, with its stack on the heap.

use std::io::Write;

use super::LossKind;
use super::form::{Dialect, Form, Shape};
use crate::graph::label::{Label, Names};
use crate::{Result, View, path};

/// One use of the descent.
pub(super) trait Pass {
    fn out(&mut self) -> &mut impl Write;

    /// Called for each value, whether it is in the graph or only in the document.
    fn count(&mut self) -> Result<()> {
        Ok(())
    }

    fn lose(&mut self, _kind: LossKind, _trail: &Trail<'_>) {}

    /// Called at a node that may be met more than once. Says whether to spell it out.
    fn enter(&mut self, node: u32, trail: &Trail<'_>) -> Result<bool>;

    /// Called when such a node has been spelled out.
    fn leave(&mut self, _node: u32) {}
}

/// A container, and the offset of one of its children.
pub(super) type Edge = (u32, u32);

/// The open containers.
pub(super) struct Trail<'g> {
    root: View<'g>,
    frames: Vec<Frame>,
    /// What is left of the names of each frame that is `Named`.
    names: Vec<Names<'g>>,
    /// How many frames are not `Bare`: the depth in the document.
    pub depth: u32,
}

struct Frame {
    node: u32,
    /// How many children have been begun.
    begun: u32,
    shape: Shape,
    may_repeat: bool,
}

impl<'g> Trail<'g> {
    /// How the current value was reached, unless it is the root.
    pub fn edge(&self) -> Option<Edge> {
        self.frames.last().map(|frame| (frame.node, frame.begun - 1))
    }

    pub fn path(&self) -> String {
        path::spell(
            self.frames.iter().map(|frame| (self.root.child(frame.node as usize), frame.begun as usize - 1)),
        )
    }

    #[inline]
    fn is_at_key(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.shape == Shape::Map && frame.begun % 2 == 1)
    }

    #[inline(always)]
    fn begin<D: Dialect>(&mut self, view: View<'g>, pass: &mut impl Pass) -> Result<()> {
        pass.count()?;
        let node = view.node_id().map_or(0, |id| id.index);
        let may_repeat =
            view.cell().is_some_and(|cell| cell.is_shared() || view.node_id() == self.root.node_id());
        if may_repeat && !pass.enter(node, self)? {
            return Ok(());
        }
        match D::form(view, |kind| pass.lose(kind, self)) {
            Form::Leaf(leaf) => {
                D::leaf(leaf, self.is_at_key(), pass.out())?;
                if may_repeat {
                    pass.leave(node);
                }
            }
            Form::Container(shape) => {
                D::open(shape, view, pass.out())?;
                if shape == Shape::Named {
                    self.names.push(view.label().map(Label::members).unwrap_or_default());
                }
                self.depth += u32::from(shape != Shape::Bare);
                self.frames.push(Frame { node, begun: 0, shape, may_repeat });
            }
        }
        Ok(())
    }

    /// Closes the containers that are finished, and moves to the next child of the one that is not.
    #[inline(always)]
    fn advance<D: Dialect>(&mut self, pass: &mut impl Pass) -> Result<Option<View<'g>>> {
        while let Some(frame) = self.frames.last_mut() {
            let Frame { node, begun: offset, shape, may_repeat } = *frame;
            let cell = self.root.graph.cells[node as usize];
            let child = if cell.is_container() {
                (offset < cell.extent()).then(|| self.root.child((cell.start() + offset) as usize))
            } else {
                self.root.child(node as usize).get(offset as usize)
            };
            if child.is_some() {
                frame.begun += 1;
                let name =
                    if shape == Shape::Named { self.names.last_mut().and_then(Names::next) } else { None };
                if name.is_some() || shape == Shape::Pairs && offset % 2 == 0 {
                    pass.count()?;
                }
                D::separate(shape, offset, name, pass.out())?;
                return Ok(child);
            }
            D::close(shape, pass.out())?;
            if shape == Shape::Named {
                self.names.pop();
            }
            self.depth -= u32::from(shape != Shape::Bare);
            self.frames.pop();
            if may_repeat {
                pass.leave(node);
            }
        }
        Ok(None)
    }
}

pub(super) fn descend<D: Dialect>(root: View<'_>, pass: &mut impl Pass) -> Result<()> {
    let mut trail = Trail { root, frames: Vec::new(), names: Vec::new(), depth: 0 };
    let mut next = Some(root);
    while let Some(view) = next {
        trail.begin::<D>(view, pass)?;
        next = trail.advance::<D>(pass)?;
    }
    Ok(())
}
