//! A model of `compare`: the first difference, with its path and its words.

use truecopy::{DifferenceKind, Kind, NodeId, View};
use truecopy_harness::plan::Body;

use super::Line;
use super::notation::{self, is_identifier, print, shortened};
use crate::targets::documents::decimal_model::Decimal;

const STEPS_AT_EACH_END: usize = 24;

pub(super) fn described(view: View<'_>) -> String {
    notation::described(view, Some(60))
}

pub(super) fn became(before: View<'_>, after: View<'_>) -> String {
    let (ours, theirs) = (described(before), described(after));
    match (before.len(), after.len()) {
        (was, is) if was != is && before.kind() == after.kind() => {
            format!("{ours} became {theirs} (length {was} became {is})")
        }
        _ => format!("{ours} became {theirs}"),
    }
}

/// The part of a path that leads to child number `offset`.
pub(super) fn step(container: View<'_>, offset: usize) -> String {
    let key = container.entries().nth(offset / 2).map(|(key, _)| key);
    let field = container.fields().nth(offset).map(|(name, _)| name);
    match (key, field.or(container.variant().map(|(_, name)| name)).or(key.and_then(View::as_str))) {
        (Some(_), _) if offset.is_multiple_of(2) => format!(".keys()[{}]", offset / 2),
        (_, Some(name)) if is_identifier(name) => format!(".{}", shortened(name)),
        (_, Some(name)) => format!("[{:?}]", shortened(name)),
        (Some(key), None) => format!("[{}]", print(key, false, Some(40))),
        (None, None) => format!("[{offset}]"),
    }
}

/// Nodes that have been paired, and the way to the pair in hand.
#[derive(Default)]
pub(super) struct Model {
    pairs: Vec<(NodeId, NodeId)>,
    steps: Vec<String>,
}

impl Model {
    /// The first difference between child `offsets.0` of one container and `offsets.1` of the other.
    pub fn below(&mut self, before: View<'_>, after: View<'_>, offsets: (usize, usize)) -> Option<Line> {
        self.steps.push(step(before, offsets.0));
        let found = self.first(before.children().nth(offsets.0)?, after.children().nth(offsets.1)?);
        self.steps.pop();
        found
    }

    pub fn first(&mut self, before: View<'_>, after: View<'_>) -> Option<Line> {
        let kinds = [before.kind(), after.kind()];
        let are = |family: &[Kind]| kinds.iter().all(|kind| family.contains(kind));
        if !(are(&kinds[..1])
            || are(&[Kind::List, Kind::Tuple, Kind::Set])
            || are(&[Kind::Map, Kind::Record]))
        {
            return self.here(DifferenceKind::Type, became(before, after));
        }
        let Some(pair) = before.node_id().zip(after.node_id()) else {
            return self
                .here(DifferenceKind::Value, became(before, after))
                .filter(|_| before.value() != after.value());
        };
        if self.pairs.contains(&pair) {
            return None;
        } else if let Some(words) = self.sharing(pair, before, after) {
            return self.here(DifferenceKind::Sharing, words);
        }
        self.pairs.push(pair);
        if let Some((kind, words)) = own_difference(before, after) {
            return self.here(kind, words);
        }
        let both = before.children().len().min(after.children().len());
        (0..both).find_map(|offset| self.below(before, after, (offset, offset))).or_else(|| {
            self.here(DifferenceKind::Value, became(before, after)).filter(|_| before.len() != after.len())
        })
    }

    fn sharing(&self, pair: (NodeId, NodeId), before: View<'_>, after: View<'_>) -> Option<String> {
        let was_met = self.pairs.iter().any(|earlier| earlier.0 == pair.0);
        let change = match (was_met, self.pairs.iter().any(|earlier| earlier.1 == pair.1)) {
            (false, false) => return None,
            (true, false) => "was shared with an earlier place, and became a separate node",
            (false, true) => "was a separate node, and became shared with an earlier place",
            (true, true) => "was shared with one earlier place, and became shared with another",
        };
        let (ours, theirs) = (described(before), described(after));
        let other = if ours == theirs { String::new() } else { format!(": {theirs}") };
        Some(format!("{ours} {change}{other}"))
    }

    fn here(&self, kind: DifferenceKind, words: String) -> Option<Line> {
        let mut steps = self.steps.clone();
        if let Some(hidden @ 1..) = steps.len().checked_sub(2 * STEPS_AT_EACH_END) {
            steps.splice(STEPS_AT_EACH_END..STEPS_AT_EACH_END + hidden, [format!("…({hidden} more)…")]);
        }
        Some((kind, format!("${}: {words}", steps.concat())))
    }
}

/// How two nodes differ, apart from their children.
fn own_difference(before: View<'_>, after: View<'_>) -> Option<Line> {
    let renamed =
        |ours: &str, theirs: &str| format!(" (name {:?} became {:?})", shortened(ours), shortened(theirs));
    let parting = |offset: usize| format!(", differing from offset {offset}");
    let type_names = (before.type_name().unwrap_or_default(), after.type_name().unwrap_or_default());
    let parted = |ours: &str, theirs: &str| {
        let offset = alike(ours.as_bytes(), theirs.as_bytes());
        let whole = ours.chars().zip(theirs.chars()).take_while(|(ours, theirs)| ours == theirs).count();
        let rest = |text: &str| String::from_iter(text.chars().skip(whole).take(20));
        let context = format!(", where {:?} became {:?}", rest(ours), rest(theirs));
        (offset, if offset < 40 { String::new() } else { context })
    };
    let (kind, detail) = match (Body::capture(before), Body::capture(after)) {
        _ if before.kind() != after.kind() => (DifferenceKind::Type, String::new()),
        _ if type_names.0 != type_names.1 => (DifferenceKind::Type, renamed(type_names.0, type_names.1)),
        (Body::Variant(was, ours), Body::Variant(is, theirs)) if was != is && ours == theirs => {
            let words = format!("{} was case {was}, and became case {is}", described(before));
            return Some((DifferenceKind::Value, words));
        }
        _ if let Some((ours, theirs)) = Decimal::short(before).zip(Decimal::short(after))
            && ours != theirs =>
        {
            (DifferenceKind::Value, parted(&ours.literal(), &theirs.literal()).1)
        }
        (ours, theirs) if ours == theirs => return None,
        (Body::Record(ours), Body::Record(theirs)) => {
            let first = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs);
            (DifferenceKind::Type, first.map(|(ours, theirs)| renamed(ours, theirs)).unwrap_or_default())
        }
        (Body::Text(ours), Body::Text(theirs)) => {
            let (offset, context) = parted(&ours, &theirs);
            (DifferenceKind::Value, parting(offset) + &context)
        }
        (Body::Utf16(ours), Body::Utf16(theirs)) => (DifferenceKind::Value, parting(alike(&ours, &theirs))),
        (Body::Bytes(ours), Body::Bytes(theirs)) => (DifferenceKind::Value, parting(alike(&ours, &theirs))),
        (Body::Array(_, ours), Body::Array(_, theirs)) => {
            (DifferenceKind::Value, parting(alike(&ours, &theirs)))
        }
        _ => (DifferenceKind::Value, String::new()),
    };
    Some((kind, became(before, after) + &detail))
}

fn alike<T: PartialEq>(ours: &[T], theirs: &[T]) -> usize {
    (0..).find(|&at| ours.get(at).is_none() || ours.get(at) != theirs.get(at)).unwrap_or_default()
}
