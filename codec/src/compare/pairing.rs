//! Comparing two values apart from their children, and keeping nodes paired off one to one.

use super::change::{Change, Sharing};
use crate::document::decimal::Decimal;
use crate::graph::cell::{Cell, LabelId, NO_LABEL};
use crate::hash::HashMap;
use crate::{Kind, NodeId, View};

pub(super) struct Pairing<'g> {
    pub roots: (View<'g>, View<'g>),
    /// The partners so far. Only nodes that can be met twice are remembered.
    forward: HashMap<NodeId, NodeId>,
    backward: HashMap<NodeId, NodeId>,
    /// So that long names are compared once, and not once for each node.
    labels: HashMap<(LabelId, LabelId), Option<Change>>,
}

pub(super) struct Verdict {
    pub change: Option<Change>,
    /// The cells of both values, if their children are worth comparing. No node is given twice.
    pub containers: Option<(u32, u32)>,
}

impl Verdict {
    fn closed(change: Option<Change>) -> Self {
        Self { change, containers: None }
    }
}

impl<'g> Pairing<'g> {
    pub fn new(before: View<'g>, after: View<'g>) -> Self {
        let (forward, backward, labels) = Default::default();
        Self { roots: (before, after), forward, backward, labels }
    }

    pub fn views(&self, cells: (u32, u32)) -> (View<'g>, View<'g>) {
        (self.roots.0.child(cells.0 as usize), self.roots.1.child(cells.1 as usize))
    }

    #[inline]
    pub fn pair(&mut self, before: View<'g>, after: View<'g>) -> Verdict {
        let kind = before.kind();
        if family(kind) != family(after.kind()) {
            return Verdict::closed(Some(Change::Kind));
        }
        let (Some(ours), Some(theirs)) = (before.node_id(), after.node_id()) else {
            return Verdict::closed((before.value() != after.value()).then_some(Change::Value));
        };
        if before.may_repeat_below(self.roots.0) || after.may_repeat_below(self.roots.1) {
            let sharing = |how| Verdict::closed(Some(Change::Sharing(how)));
            match (self.forward.get(&ours), self.backward.get(&theirs)) {
                (None, None) => {}
                (Some(&partner), _) if partner == theirs => return Verdict::closed(None),
                (Some(_), None) => return sharing(Sharing::Lost),
                (None, Some(_)) => return sharing(Sharing::Gained),
                (Some(_), Some(_)) => return sharing(Sharing::Moved),
            }
            self.forward.insert(ours, theirs);
            self.backward.insert(theirs, ours);
        }
        if (kind == Kind::Record || after.kind() == Kind::Record)
            && let Some(change) = decimals(before, after)
        {
            return Verdict::closed(Some(change));
        }
        let change = if kind == after.kind() { self.labels(before, after) } else { Some(Change::Kind) };
        let holds_one = matches!(kind, Kind::Optional | Kind::Newtype | Kind::Variant);
        if !kind.is_container() {
            Verdict::closed(
                change.or_else(|| (before.contents() != after.contents()).then_some(Change::Contents)),
            )
        } else if change == Some(Change::Value) || holds_one && before.len() != after.len() {
            Verdict::closed(change.or(Some(Change::Value)))
        } else {
            Verdict { change, containers: Some((ours.index, theirs.index)) }
        }
    }

    fn labels(&mut self, before: View<'g>, after: View<'g>) -> Option<Change> {
        let id = |view: View<'_>| view.cell().map_or(NO_LABEL, Cell::label);
        let ids = Some((id(before), id(after))).filter(|&ids| ids != (NO_LABEL, NO_LABEL))?;
        *self.labels.entry(ids).or_insert_with(|| match (before.variant(), after.variant()) {
            _ if before.label() == after.label() => None,
            _ if before.type_name() != after.type_name() => Some(Change::TypeName),
            (Some((_, ours)), Some((_, theirs))) if ours == theirs => Some(Change::CaseNumber),
            (Some(_), _) => Some(Change::Value),
            _ => Some(Change::FieldNames),
        })
    }
}

/// A decimal is one number, whose fields are not for listing.
fn decimals(before: View<'_>, after: View<'_>) -> Option<Change> {
    match (Decimal::printable(before), Decimal::printable(after)) {
        (Some(ours), Some(theirs)) => (ours != theirs).then_some(Change::Digits),
        (None, None) => None,
        _ => (before.kind() != after.kind()).then_some(Change::Kind),
    }
}

/// Formats turn the kinds of one family into each other, and their children still correspond.
fn family(kind: Kind) -> Kind {
    match kind {
        Kind::Tuple | Kind::Set => Kind::List,
        Kind::Record => Kind::Map,
        other => other,
    }
}
