//! A depth-first walk that knows its path, and numbers the nodes that it could meet again.

use std::collections::BTreeMap;

use truecopy::{NodeId, View, show};

/// How a value stands to those before it. The number is a shared node's label.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Meeting {
    Only,
    /// It is shared, and has not been entered yet.
    First(usize),
    Again(usize),
    /// It holds, at some depth, the place where it is met.
    Cycle(usize),
}

/// A place that holds a value: a container and an offset among its children, or else the root.
pub(crate) type Slot = Option<(NodeId, usize)>;

pub(crate) struct Walk<'g> {
    /// What the next meeting with each shared node will be, once it has had one.
    shared: BTreeMap<NodeId, Option<Meeting>>,
    labels: usize,
    /// Each open container, and how many of its children have been given.
    open: Vec<(View<'g>, usize)>,
    root: Option<View<'g>>,
}

impl<'g> Walk<'g> {
    pub fn new(root: View<'g>) -> Self {
        let shared = show::repeated_nodes(root, usize::MAX).map(|id| (id, None)).collect();
        Self { shared, labels: 0, open: Vec::new(), root: Some(root) }
    }

    /// The next value. Its children follow only if it is [entered](Walk::enter).
    pub fn next(&mut self) -> Option<(View<'g>, Meeting)> {
        let view = self.root.take().or_else(|| self.next_child())?;
        let Some(meeting) = view.node_id().and_then(|id| self.shared.get_mut(&id)) else {
            return Some((view, Meeting::Only));
        };
        let first = || {
            self.labels += 1;
            Meeting::First(self.labels)
        };
        Some((view, *meeting.get_or_insert_with(first)))
    }

    fn next_child(&mut self) -> Option<View<'g>> {
        loop {
            let (container, given) = self.open.last_mut()?;
            if let Some(child) = show::child(*container, *given) {
                *given += 1;
                return Some(child);
            }
            self.leave();
        }
    }

    /// Goes into the value that was just given, which must not have been entered before.
    pub fn enter(&mut self, view: View<'g>) {
        self.mark(view, Meeting::Cycle);
        self.open.push((view, 0));
    }

    /// Skips what is left of the innermost container.
    pub fn leave(&mut self) {
        if let Some((container, _)) = self.open.pop() {
            self.mark(container, Meeting::Again);
        }
    }

    fn mark(&mut self, view: View<'_>, next: fn(usize) -> Meeting) {
        if let Some(Some(meeting)) = view.node_id().and_then(|id| self.shared.get_mut(&id))
            && let Meeting::First(label) | Meeting::Cycle(label) = *meeting
        {
            *meeting = next(label);
        }
    }

    /// How many containers hold the value that was just given.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// The container of the value that was just given, and its offset there.
    pub fn holder(&self) -> Option<(View<'g>, usize)> {
        self.open.last().map(|&(container, given)| (container, given - 1))
    }

    pub fn slot(&self) -> Slot {
        self.holder().and_then(|(container, offset)| Some((container.node_id()?, offset)))
    }

    pub fn path(&self) -> String {
        show::path(self.open.len(), |depth| (self.open[depth].0, self.open[depth].1 - 1))
    }
}
