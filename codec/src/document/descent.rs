//! The depth-first traversal that spells a document, with its stack on the heap.

use std::io::Write;

use super::LossKind;
use super::decimal::Decimal;
use super::form::{Dialect, Form, Leaf, Shape};
use crate::graph::cell::{Cell, NO_LABEL};
use crate::graph::label::{Label, Names};
use crate::{Kind, Result, Value, View, path};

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

    /// Called at such a node that is written as part of a leaf, where nothing can refer to it.
    fn absorb(&mut self, _node: u32, _trail: &Trail<'_>) {}

    /// Called when a node that was entered has been spelled out.
    fn leave(&mut self, _node: u32) {}
}

/// A container, and the offset of one of its children.
pub(super) type Edge = (u32, u32);

/// The open containers.
pub(super) struct Trail<'g> {
    root: View<'g>,
    root_node: Option<u32>,
    frames: Vec<Frame>,
    /// What is left of the names of each frame that is `Named`.
    names: Vec<Names<'g>>,
    /// How many frames are not `Bare`: the depth in the document.
    pub depth: u32,
}

#[derive(Clone, Copy)]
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
        self.frames.last().map(|frame| (frame.node, frame.begun))
    }

    pub fn path(&self) -> String {
        path::spell(
            self.frames.iter().map(|frame| (self.root.child(frame.node as usize), frame.begun as usize - 1)),
        )
    }

    #[inline(always)]
    fn leaf<D: Dialect>(&self, leaf: Leaf<'_>, pass: &mut impl Pass) -> Result<()> {
        let is_key =
            self.frames.last().is_some_and(|frame| frame.shape == Shape::Map && frame.begun % 2 == 1);
        Ok(D::leaf(leaf, is_key, pass.out())?)
    }

    #[inline(always)]
    fn open<D: Dialect>(&mut self, frame: Frame, argument: u64, pass: &mut impl Pass) -> Result<()> {
        D::open(frame.shape, argument, pass.out())?;
        self.depth += u32::from(frame.shape != Shape::Bare);
        self.frames.push(frame);
        Ok(())
    }

    /// Writes a leaf, or opens a container.
    #[inline(never)]
    fn begin<D: Dialect>(&mut self, view: View<'g>, pass: &mut impl Pass) -> Result<()> {
        let node = view.node_id().map_or(0, |id| id.index);
        let may_repeat =
            view.cell().is_some_and(|cell| cell.is_shared() || view.node_id() == self.root.node_id());
        if may_repeat && !pass.enter(node, self)? {
            return Ok(());
        }
        let (shape, argument) = match D::form(view, |kind| pass.lose(kind, self)) {
            Form::Container(shape) => (shape, view.len() as u64),
            Form::Tagged(tag) => (Shape::Tagged, tag),
            Form::Leaf(leaf) => {
                if let Leaf::Decimal(Decimal { unscaled, .. }) = leaf {
                    (0..D::DECIMAL_PARTS).try_for_each(|_| pass.count())?;
                    if let Some(id) = unscaled.node_id().filter(|_| unscaled.may_repeat_below(self.root)) {
                        pass.absorb(id.index, self);
                    }
                }
                self.leaf::<D>(leaf, pass)?;
                if may_repeat {
                    pass.leave(node);
                }
                return Ok(());
            }
        };
        if shape == Shape::Named {
            self.names.push(view.label().map(Label::members).unwrap_or_default());
        }
        self.open::<D>(Frame { node, begun: 0, shape, may_repeat }, argument, pass)
    }

    /// As [`Trail::begin`], with a shortcut past views and forms for the values that fill ordinary documents.
    #[inline(always)]
    fn begin_cell<D: Dialect>(&mut self, index: u32, pass: &mut impl Pass) -> Result<()> {
        let graph = self.root.graph;
        let (node, cell) = follow(&graph.cells, index);
        let is_plain = cell.label() == NO_LABEL && !cell.is_shared() && Some(node) != self.root_node;
        let frame = |shape| Frame { node, begun: 0, shape, may_repeat: false };
        let has_text_keys =
            || cell.range().step_by(2).all(|key| follow(&graph.cells, key as u32).1.kind() == Kind::Text);
        match (is_plain.then(|| cell.kind()), f64::from_bits(cell.word)) {
            (Some(Kind::Null), _) => self.leaf::<D>(Leaf::Null, pass),
            (Some(Kind::Bool), _) => self.leaf::<D>(Leaf::Bool(cell.word == 1), pass),
            (Some(Kind::I64), _)
                if let Value::I64(number) = Value::from_bits(Kind::I64, cell.word.into()) =>
            {
                self.leaf::<D>(Leaf::Integer(number.into()), pass)
            }
            (Some(Kind::F64), number) if number.is_finite() => self.leaf::<D>(Leaf::F64(number), pass),
            (Some(Kind::Text), _) => self.leaf::<D>(Leaf::Text(&graph.text[cell.range()]), pass),
            (Some(Kind::List), _) => self.open::<D>(frame(Shape::List), cell.extent().into(), pass),
            (Some(Kind::Map), _) if has_text_keys() => {
                self.open::<D>(frame(Shape::Map), (cell.extent() / 2).into(), pass)
            }
            _ => self.begin::<D>(self.root.child(index as usize), pass),
        }
    }

    /// Writes what goes before the next child of the innermost container, which is `frame`.
    #[inline(always)]
    fn separate<D: Dialect>(&mut self, frame: Frame, pass: &mut impl Pass) -> Result<()> {
        let name =
            if frame.shape == Shape::Named { self.names.last_mut().and_then(Names::next) } else { None };
        if name.is_some() || frame.shape == Shape::Pairs && frame.begun.is_multiple_of(2) {
            pass.count()?;
        }
        D::separate(frame.shape, frame.begun, name, pass.out())?;
        pass.count()
    }

    #[inline(always)]
    fn close<D: Dialect>(&mut self, frame: Frame, pass: &mut impl Pass) -> Result<()> {
        D::close(frame.shape, pass.out())?;
        if frame.shape == Shape::Named {
            self.names.pop();
        }
        self.depth -= u32::from(frame.shape != Shape::Bare);
        self.frames.pop();
        if frame.may_repeat {
            pass.leave(frame.node);
        }
        Ok(())
    }
}

/// The cell at `index` and its place, through any link.
#[inline(always)]
fn follow(cells: &[Cell], index: u32) -> (u32, Cell) {
    let cell = cells[index as usize];
    if cell.is_link() { (cell.target(), cells[cell.target() as usize]) } else { (index, cell) }
}

pub(super) fn descend<D: Dialect>(root: View<'_>, pass: &mut impl Pass) -> Result<()> {
    let root_node = root.node_id().map(|id| id.index);
    let mut trail = Trail { root, root_node, frames: Vec::new(), names: Vec::new(), depth: 0 };
    pass.count()?;
    trail.begin::<D>(root, pass)?;
    while let Some(innermost) = trail.frames.last_mut() {
        let (frame, cell) = (*innermost, root.graph.cells[innermost.node as usize]);
        innermost.begun += 1;
        if cell.is_container() && frame.begun < cell.extent() {
            trail.separate::<D>(frame, pass)?;
            trail.begin_cell::<D>(cell.start() + frame.begun, pass)?;
        } else if !cell.is_container()
            && let Some(element) = root.child(frame.node as usize).get(frame.begun as usize)
        {
            trail.separate::<D>(frame, pass)?;
            trail.begin::<D>(element, pass)?;
        } else {
            trail.close::<D>(frame, pass)?;
        }
    }
    Ok(())
}
