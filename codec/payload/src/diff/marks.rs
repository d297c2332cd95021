//! Keeping in a value the fact that a part of it came out of an envelope.
//!
//! Each such part is wrapped in a variant, so the codec's comparison lines up envelopes as it does anything else.

use truecopy::{Difference, DifferenceKind, Graph, View, show};

use crate::envelopes::put;
use crate::walk::{Meeting, Slot, Walk};

/// The name of the variant: a code point that Unicode keeps for the inner use of programs.
const MARK: &str = "\u{fdd0}";

pub(super) fn mark(graph: &mut Graph, slot: Slot) -> truecopy::Result<()> {
    let held = match slot {
        Some((container, offset)) => show::child(graph.view(container.into())?, offset),
        None => Some(graph.root()),
    };
    let held = held.map(View::value);
    let marked = graph.variant("", 0, MARK, held)?;
    put(graph, slot, marked)
}

fn inside_mark(view: View<'_>) -> Option<View<'_>> {
    view.get(0).filter(|_| view.variant() == Some((0, MARK)))
}

pub(super) fn unmark(graph: &mut Graph) -> truecopy::Result<()> {
    let (mut walk, mut marked) = (Walk::new(graph.root()), Vec::new());
    while let Some((view, meeting)) = walk.next() {
        if !matches!(meeting, Meeting::Only | Meeting::First(_)) {
            continue;
        }
        let is_outermost = || walk.holder().is_none_or(|(holder, _)| inside_mark(holder).is_none());
        if meeting == Meeting::Only && inside_mark(view).is_some() && is_outermost() {
            // Only a value that imitates a mark can hold itself, and the bound is for that.
            let layers = std::iter::successors(Some(view), |&layer| inside_mark(layer))
                .take(show::stored(graph).0 + 1);
            marked.extend(layers.last().map(|value| (walk.slot(), value.value())));
        }
        walk.enter(view);
    }
    marked.into_iter().try_for_each(|(slot, value)| put(graph, slot, value))
}

/// The path of a difference between marked values, as it is without the marks.
pub(super) fn path(difference: &Difference) -> String {
    difference.path().replace(&format!("[{MARK:?}]"), "")
}

/// The words for a difference between marked values, if it is that only one of them has an envelope there.
pub(super) fn words(difference: &Difference) -> Option<&'static str> {
    if difference.kind() != DifferenceKind::Type {
        return None;
    }
    let (line, mark) = (difference.to_string(), format!("variant ::{}(", show::Name(MARK)));
    let description = &line[difference.path().len() + ": ".len()..];
    if description.starts_with(&mark) {
        Some("an envelope became a bare value")
    } else {
        description.contains(&format!(" became {mark}")).then_some("a bare value became an envelope")
    }
}
