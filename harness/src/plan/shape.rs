//! The size and the features of a case.

use super::Plan;

/// How much a case that passed put to the test.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Shape {
    /// Scalars, nodes and references in all its values.
    pub values: usize,
    /// Some node was held twice.
    pub shared: bool,
    /// Some node reached itself.
    pub cyclic: bool,
    /// How often a running thread was interrupted for another.
    pub switches: usize,
}

impl Shape {
    pub fn of<'a>(plans: impl IntoIterator<Item = &'a Plan>) -> Self {
        let mut shape = Shape::default();
        plans.into_iter().for_each(|plan| shape.add(plan));
        shape
    }

    /// Counts `plan` too.
    pub fn add(&mut self, plan: &Plan) {
        self.descend(plan, &mut Vec::new());
    }

    /// `open` says of each node so far whether it is around `plan`.
    fn descend(&mut self, plan: &Plan, open: &mut Vec<bool>) {
        self.values += 1;
        match plan {
            Plan::Ref(number) if !open.is_empty() => {
                self.shared = true;
                // Any cycle has an edge back to a node that is still open.
                self.cyclic |= open[*number as usize % open.len()];
            }
            Plan::Node(node) => {
                let number = open.len();
                open.push(true);
                node.held().iter().for_each(|child| self.descend(child, open));
                open[number] = false;
            }
            _ => {}
        }
    }
}
