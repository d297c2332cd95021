//! Spelling the way from a root to a value: `$.memory[2]`.

use std::fmt::Write;

use crate::error::excerpt;
use crate::{Kind, View};

/// A path longer than twice this many steps shows only its two ends.
const SHOWN_AT_EACH_END: usize = 24;

/// Spells the path that takes, in each container in turn, the child at that offset.
pub(crate) fn spell<'g>(mut steps: impl ExactSizeIterator<Item = (View<'g>, usize)>) -> String {
    let len = steps.len();
    spell_by_depth(len, |depth| steps.nth(depth + steps.len() - len).expect("the length is exact"))
}

/// As `spell`, but asks only for the steps that are shown, in order, so the depth costs nothing.
pub fn spell_by_depth<'g>(len: usize, mut step: impl FnMut(usize) -> (View<'g>, usize)) -> String {
    let hidden = len.saturating_sub(2 * SHOWN_AT_EACH_END);
    let mut path = "$".to_owned();
    for shown in 0..len - hidden {
        if shown == SHOWN_AT_EACH_END && hidden > 0 {
            let _ = write!(path, "…({hidden} more)…");
        }
        let (container, offset) = step(if shown < SHOWN_AT_EACH_END { shown } else { shown + hidden });
        push_step(&mut path, container, offset);
    }
    path
}

fn push_step(path: &mut String, container: View<'_>, offset: usize) {
    let name = match container.kind() {
        Kind::Record => container.field_names().nth(offset),
        Kind::Variant => container.variant().map(|(_, name)| name),
        Kind::Map if offset.is_multiple_of(2) => {
            let _ = write!(path, ".keys()[{}]", offset / 2);
            return;
        }
        Kind::Map => {
            let key = container.child(container.run().start + offset - 1);
            if key.as_str().is_none() {
                let _ = write!(path, "[{key:.40}]");
                return;
            }
            key.as_str()
        }
        _ => None,
    };
    let _ = match name {
        Some(name) if is_identifier(name) => write!(path, ".{}", excerpt(name)),
        Some(name) => write!(path, "[{:?}]", excerpt(name)),
        None => write!(path, "[{offset}]"),
    };
}

/// Whether `name` can be shown without quotes and not be mistaken for anything else.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
}
