//! The words for one value and for its place in a container, as the tree and the drawing show them.
//!
//! Data is only ever written through the codec's printer, which escapes what a terminal would act on.

use std::fmt::Write;

use truecopy::show::{self, Described, Name};
use truecopy::{Kind, View};

use super::{Opening, counted};

/// A value without its children, cut to that many characters of contents if it has more.
pub(crate) fn heading(view: View<'_>, characters: Option<usize>) -> String {
    let kind = view.kind();
    if !kind.is_container() {
        let Some(characters) = characters else { return format!("{:#}", Described(view)) };
        let shown = format!("{:.characters$}", Described(view));
        let unit = if kind.is_array() {
            "element"
        } else if kind == Kind::Text16 {
            "unit"
        } else {
            "byte"
        };
        return if shown.ends_with('…') {
            format!("{shown} ({})", counted(view.len() as u64, unit))
        } else {
            shown
        };
    }
    if show::is_decimal(view) {
        return format!("{:.*}", characters.unwrap_or(u16::MAX.into()), Described(view));
    }
    let mut heading = kind.to_string();
    if let Some(name) = view.type_name() {
        let _ = write!(heading, " {}", Name(name));
    }
    let _ = match (kind, view.variant()) {
        (_, Some((case, name))) => {
            let space = if view.type_name().is_some() { "" } else { " " };
            write!(heading, "{space}::{} (case {case})", Name(name))
        }
        (Kind::Optional, _) => heading.write_str(if view.is_empty() { " None" } else { " Some" }),
        (Kind::Newtype, _) => Ok(()),
        _ => write!(heading, ", {}", counted(view.len() as u64, child_noun(kind))),
    };
    heading
}

pub(crate) fn child_noun(container: Kind) -> &'static str {
    match container {
        Kind::Map => "entry",
        Kind::Record => "field",
        Kind::Set => "member",
        _ => "item",
    }
}

/// What stands before a value that came out of an envelope, or that is one and could not be opened.
pub(crate) fn opening(opening: Option<&Opening>) -> String {
    match opening {
        Some(Opening::Opened(seal)) => {
            format!("envelope ({}, {}) → ", seal.serde, counted(seal.payload_bytes as u64, "byte"))
        }
        Some(Opening::Failed { .. }) => "envelope (not opened) ".to_owned(),
        None => String::new(),
    }
}

/// Names for a container's children, in order. A record's are found in one pass, however many there are.
pub(crate) struct Steps<'g> {
    container: View<'g>,
    fields: Vec<&'g str>,
}

impl<'g> Steps<'g> {
    pub fn new(container: View<'g>, most: usize) -> Self {
        Self { container, fields: container.fields().take(most).map(|(name, _)| name).collect() }
    }

    /// The name of the child at `offset`, or nothing for the one value that a wrapper holds.
    pub fn name(&self, offset: usize) -> String {
        match self.container.kind() {
            Kind::Record => format!("{}: ", Name(self.fields[offset])),
            Kind::Map => format!("{} {}: ", ["key", "value"][offset % 2], offset / 2),
            Kind::List | Kind::Tuple | Kind::Set => format!("[{offset}] "),
            _ => String::new(),
        }
    }

    /// The key that goes with the child at `offset` of a map, which may be that child itself.
    pub fn key(&self, offset: usize) -> Option<View<'g>> {
        show::child(self.container, offset & !1).filter(|_| self.container.kind() == Kind::Map)
    }
}

/// A key that is shown on its value's line.
pub(crate) fn key(view: View<'_>, characters: Option<usize>) -> String {
    characters.map_or_else(|| view.to_string(), |characters| format!("{view:.characters$}"))
}

/// How many children make one item, field or entry.
pub(crate) fn stride(container: View<'_>) -> usize {
    if container.kind() == Kind::Map { 2 } else { 1 }
}
