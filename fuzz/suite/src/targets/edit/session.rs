//! A graph and its model, changed in step.

use truecopy::{Codec, Graph, Value, View};
use truecopy_harness::plan::{Plan, Style};
use truecopy_harness::{Oracle, checks};

use super::model::{Edit, Editor, Refusal};
use super::{Operand, Step, reading};
use crate::oracle::table::{Slot, Table};
use crate::oracle::{Checked, finding, specified};
use crate::tested::{Tested, Wire};

pub(super) struct Session {
    subject: Box<dyn Tested>,
    graph: Graph,
    table: Table,
    root: Slot,
    /// Every node that has a live handle, whether or not the root still reaches it.
    known: Vec<(Slot, Value)>,
    /// A handle that the graph must refuse: another graph's, or its own from before it moved.
    foreign: Value,
}

fn sound<T>(what: &str, result: truecopy::Result<T>) -> Checked<T> {
    checks::succeeds(Oracle::Modelled, what, result)
}

impl Session {
    pub fn new(subject: Box<dyn Tested>, plan: &Plan) -> Checked<Self> {
        let (table, root) = Table::of(plan);
        Self::of(subject, plan.to_graph(), table, root)
    }

    /// `graph` is to hold what `root` is in `table`.
    pub fn of(subject: Box<dyn Tested>, graph: Graph, table: Table, root: Slot) -> Checked<Self> {
        let foreign = sound("building", Graph::default().list([Value::Null]))?;
        let mut session = Self { subject, graph, table, root, known: Vec::new(), foreign };
        session.read_everything().map(|()| session)
    }

    pub fn root(&self) -> View<'_> {
        self.graph.root()
    }

    pub fn take(&mut self, step: &Step) -> Checked {
        match step {
            Step::Edit { node, edit } => self.edit(node, edit)?,
            Step::SetRoot(operand) => {
                let (slot, value) = self.resolve(operand);
                expect(
                    &Vec::from_iter(slot.is_none().then_some(Refusal::ForeignHandle)),
                    self.graph.set_root(value),
                )?;
                self.root = slot.unwrap_or(self.root);
            }
            Step::Compact { keep } => self.compact(keep)?,
            Step::Clone => self.move_to(self.graph.clone()),
            Step::Copy => {
                let copy = sound("copying", Codec::default().copy(&self.graph))?;
                self.move_to(copy);
            }
            Step::Reload => {
                let message = self.encode()?;
                let back = self.subject.read_on(Wire::default(), &mut &message[..]);
                self.move_to(checks::succeeds(Oracle::RoundTrip, "decoding", back)?);
            }
        }
        self.read_everything()
    }

    /// Whatever the history, the bytes are those of the model's value.
    pub fn encode(&mut self) -> Checked<Vec<u8>> {
        let value = self.graph.root();
        let message = checks::encode(Oracle::RoundTrip, &mut self.subject.on(Wire::default()), value)?;
        let expected = specified::Record::of(&self.table, self.root, false).bytes();
        checks::same_bytes(Oracle::Canonical, "after these edits", value, &expected, &message)
            .map(|()| message)
    }

    /// The slot is `None` for a foreign handle.
    fn resolve(&mut self, operand: &Operand) -> (Option<Slot>, Value) {
        let (slot, value) = match operand {
            Operand::Foreign => return (None, self.foreign),
            Operand::Known(_) if self.known.is_empty() => (Slot::Scalar(Value::Null), Value::Null),
            Operand::Known(number) => self.known[usize::from(*number) % self.known.len()],
            Operand::New(plan) => {
                let built = (self.table.add(plan), plan.build(&mut self.graph, Style::Direct));
                self.known.extend(built.1.node_id().map(|_| built));
                built
            }
        };
        (Some(slot), value)
    }

    /// Unlike a step, it is not followed by a reading of the whole graph.
    pub fn edit(&mut self, node: &Operand, edit: &Edit<Operand>) -> Checked {
        let (slot, node) = self.resolve(node);
        let edit = edit.map(|operand| self.resolve(operand));
        let mut refusals = Vec::new();
        let modelled = edit.map(|(slot, _)| {
            refusals.extend(slot.is_none().then_some(Refusal::ForeignHandle));
            slot.unwrap_or(Slot::Scalar(Value::Null))
        });
        match slot {
            None => refusals.push(Refusal::ForeignHandle),
            Some(Slot::Scalar(_)) => refusals.push(Refusal::WrongKind),
            Some(Slot::Node(index)) => {
                let mut row = self.table.rows[index].clone();
                refusals.extend(modelled.apply(&mut row).err());
                if refusals.is_empty() {
                    self.table.rows[index] = row;
                }
            }
        }
        let Editor(apply) = self.subject.part();
        expect(&refusals, apply(&mut self.graph, node, edit.map(|(_, value)| *value)))
    }

    fn compact(&mut self, keep: &[u8]) -> Checked {
        let (slots, mut kept): (Vec<_>, Vec<_>) =
            keep.iter().map(|&number| self.resolve(&Operand::Known(number))).unzip();
        sound("compacting", self.graph.compact(&mut kept))?;
        self.forget_handles();
        self.known
            .extend(slots.into_iter().flatten().zip(kept).filter(|(_, value)| value.node_id().is_some()));
        if keep.is_empty() {
            let record = self.encode()?;
            let mut fresh = sound("decoding", Codec::new().decode(&record))?;
            sound("compacting", fresh.compact(&mut []))?;
            let (ours, least) = (self.graph.footprint(), fresh.footprint());
            let contents = specified::Record::of(&self.table, self.root, false).contents();
            if ours != least || ours < contents {
                let message = format!(
                    "{contents} bytes of contents compact to {ours} bytes, or to {least} if unedited"
                );
                return Err(finding!(Modelled, OverBudget, "{message}"));
            }
        }
        Ok(())
    }

    fn move_to(&mut self, graph: Graph) {
        self.graph = graph;
        self.forget_handles();
    }

    fn forget_handles(&mut self) {
        self.foreign = self.known.first().map_or(self.foreign, |known| known.1);
        self.known.clear();
    }

    /// Holds all that the root and the known nodes reach to the model, and learns the handles on the way.
    fn read_everything(&mut self) -> Checked {
        let mut pending = vec![(self.root, self.graph.root().value())];
        pending.append(&mut self.known);
        let (mut rows, mut handles) = (Vec::new(), vec![None; self.table.rows.len()]);
        let mut next = 0;
        while let Some(&(slot, value)) = pending.get(next) {
            next += 1;
            let view = sound("reading", self.graph.view(value))?;
            let (index, node) = match (slot, value.node_id()) {
                (Slot::Scalar(scalar), _) if scalar == value => continue,
                (Slot::Node(index), Some(node)) => (index, node.index()),
                _ => {
                    return Err(finding!(Modelled, ValueChanged, "{view:.60} is not the model's {slot:?}"));
                }
            };
            rows.resize(rows.len().max(node + 1), None);
            match (rows[node].replace(index), handles[index].replace(value)) {
                (None, None) => self.known.push((slot, value)),
                earlier if earlier == (Some(index), Some(value)) => continue,
                _ => {
                    return Err(finding!(
                        Modelled,
                        SharingChanged,
                        "{view:.60} is shared otherwise in the model"
                    ));
                }
            }
            let row = &self.table.rows[index];
            if let Some(accessor) = reading::misread(view, row) {
                let message = format!("`{accessor}` of {view:.60} is not the model's, which is {row:?}");
                return Err(finding!(Modelled, ValueChanged, "{message}"));
            }
            pending.extend(row.children.iter().copied().zip(view.children().map(|child| child.value())));
        }
        Ok(())
    }
}

/// A call with several faults may be refused for any of them.
fn expect(refusals: &[Refusal], result: truecopy::Result<()>) -> Checked {
    match result {
        Ok(()) if refusals.is_empty() => Ok(()),
        Ok(()) => Err(finding!(Modelled, Accepted, "the call succeeded in spite of {refusals:?}")),
        Err(error) if Refusal::of(&error).is_some_and(|refusal| refusals.contains(&refusal)) => Ok(()),
        Err(error) => Err(finding!(Modelled, Refused, "{error}, where the model has {refusals:?}")),
    }
}
