//! Spelling the way from a root to a value: `$.memory[2]`.

use std::fmt::Write;

use crate::error::excerpt;
use crate::{Kind, View};

/// A path longer than twice this many steps shows only its two ends.
const SHOWN_AT_EACH_END: usize = 24;

/// Spells the path that takes, in each container in turn, the child at that offset.
pub(crate) fn spell<'g>(steps: impl ExactSizeIterator<Item = (View<'g>, usize)>) -> String {
    let hidden = SHOWN_AT_EACH_END..steps.len().saturating_sub(SHOWN_AT_EACH_END);
    let mut path = "$".to_owned();
    for (depth, (container, offset)) in steps.enumerate() {
        if !hidden.contains(&depth) {
            push_step(&mut path, container, offset);
        } else if depth == hidden.start {
            let _ = write!(path, "…({} more)…", hidden.len());
        }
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
