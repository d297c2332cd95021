//! Showing a value as text, with exact types, and with shared nodes marked `&1` and then `*1`.
//!
//! Control characters in the data are always escaped, so the result is safe to send to a terminal.

use std::fmt::{self, Write};

use crate::error::excerpt;
use crate::graph::label::Names;
use crate::hash::HashMap;
use crate::{Graph, Kind, NodeId, Value, View, path};

/// Deeper levels are not indented further, which keeps the output linear in the size of the value.
const DEEPEST_INDENT: usize = 32;

impl fmt::Display for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (multiline, budget) = (f.alternate(), f.precision().unwrap_or(usize::MAX));
        let out = Clipped { out: f, budget, clipped: false };
        let mut printer =
            Printer { out, multiline, marks: repeated_nodes(*self), marked: 0, stack: Vec::new() };
        match printer.print(*self) {
            Err(_) if printer.out.clipped => f.write_char('…'),
            result => result,
        }
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.root(), f)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A value for a message: its kind, then a short form of it.
pub(crate) struct Described<'g>(pub View<'g>);

impl fmt::Display for Described<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.value() {
            Value::Null | Value::Unit => write!(f, "{}", self.0.kind()),
            Value::Node(_) => write!(f, "{} {:.60}", self.0.kind(), self.0),
            scalar => write!(f, "{} {}", self.0.kind(), Bare(scalar)),
        }
    }
}

/// A scalar without its type.
struct Bare(Value);

impl fmt::Display for Bare {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Null | Value::Node(_) => f.write_str("null"),
            Value::Unit => f.write_str("unit"),
            Value::Bool(v) => write!(f, "{v}"),
            Value::I8(v) => write!(f, "{v}"),
            Value::I16(v) => write!(f, "{v}"),
            Value::I32(v) => write!(f, "{v}"),
            Value::I64(v) => write!(f, "{v}"),
            Value::I128(v) => write!(f, "{v}"),
            Value::U8(v) => write!(f, "{v}"),
            Value::U16(v) => write!(f, "{v}"),
            Value::U32(v) => write!(f, "{v}"),
            Value::U64(v) => write!(f, "{v}"),
            Value::U128(v) => write!(f, "{v}"),
            Value::F32(v) if v.is_nan() => write!(f, "NaN({:#x})", v.to_bits()),
            Value::F64(v) if v.is_nan() => write!(f, "NaN({:#x})", v.to_bits()),
            Value::F32(v) => write!(f, "{v:?}"),
            Value::F64(v) => write!(f, "{v:?}"),
            Value::Char(v) => write!(f, "{v:?}"),
            Value::Char16(v) => write!(f, "'\\u{v:04x}'"),
        }
    }
}

/// The nodes that `root` reaches more than once, each with no mark yet.
fn repeated_nodes(root: View<'_>) -> HashMap<NodeId, Option<usize>> {
    let (mut met, mut repeated) = (HashMap::default(), HashMap::default());
    let mut pending = Vec::from_iter(root.node_id().map(|id| id.index));
    while let Some(index) = pending.pop() {
        let node = root.child(index as usize);
        let (Some(id), Some(cell)) = (node.node_id(), node.cell()) else { continue };
        if (cell.is_shared() || Some(id) == root.node_id()) && met.insert(id, ()).is_some() {
            repeated.insert(id, None);
        } else {
            pending.extend(node.children().filter_map(View::node_id).map(|child| child.index));
        }
    }
    repeated
}

/// Fails, and says so, once its budget of characters is spent.
struct Clipped<'a, 'f> {
    out: &'a mut fmt::Formatter<'f>,
    budget: usize,
    clipped: bool,
}

impl Write for Clipped<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if let Some((end, _)) = text.char_indices().nth(self.budget) {
            self.out.write_str(&text[..end])?;
            self.clipped = true;
            return Err(fmt::Error);
        }
        self.budget -= text.chars().count();
        self.out.write_str(text)
    }
}

/// A container whose children are being printed.
struct Open<'g> {
    kind: Kind,
    run: std::ops::Range<usize>,
    printed: usize,
    names: Names<'g>,
    close: char,
    breaks_lines: bool,
}

struct Printer<'a, 'f, 'g> {
    out: Clipped<'a, 'f>,
    multiline: bool,
    marks: HashMap<NodeId, Option<usize>>,
    marked: usize,
    stack: Vec<Open<'g>>,
}

impl<'g> Printer<'_, '_, 'g> {
    fn print(&mut self, root: View<'g>) -> fmt::Result {
        self.begin(root)?;
        while let Some(open) = self.stack.last_mut() {
            let Some(cell) = open.run.next() else {
                let (close, breaks_lines) = (open.close, open.breaks_lines);
                self.stack.pop();
                if breaks_lines {
                    self.new_line()?;
                }
                self.out.write_char(close)?;
                continue;
            };
            let (position, name, breaks_lines) = (open.printed, open.names.next(), open.breaks_lines);
            open.printed += 1;
            if open.kind == Kind::Map && position % 2 == 1 {
                self.out.write_str(": ")?;
            } else if breaks_lines {
                self.out.write_str(if position == 0 { "" } else { "," })?;
                self.new_line()?;
            } else if position > 0 {
                self.out.write_str(", ")?;
            }
            if let Some(name) = name {
                self.name(name)?;
                self.out.write_str(": ")?;
            }
            self.begin(root.child(cell))?;
        }
        Ok(())
    }

    fn new_line(&mut self) -> fmt::Result {
        write!(self.out, "\n{:1$}", "", 2 * self.stack.len().min(DEEPEST_INDENT))
    }

    /// A name is stored once but shown for every node, so a long one is cut to keep the output linear.
    fn name(&mut self, name: &str) -> fmt::Result {
        let name = &excerpt(name);
        if name.split(['.', '$']).all(path::is_identifier) {
            self.out.write_str(name)
        } else {
            write!(self.out, "{name:?}")
        }
    }

    /// Prints a value up to its first child.
    fn begin(&mut self, view: View<'g>) -> fmt::Result {
        let Some(id) = view.node_id() else {
            return match view.kind() {
                Kind::Null | Kind::Unit | Kind::Bool | Kind::Char => {
                    write!(self.out, "{}", Bare(view.value()))
                }
                kind => write!(self.out, "{}{kind}", Bare(view.value())),
            };
        };
        match self.marks.get_mut(&id) {
            Some(Some(mark)) => return write!(self.out, "*{mark}"),
            Some(unmarked) => {
                self.marked += 1;
                write!(self.out, "&{} ", unmarked.insert(self.marked))?;
            }
            None => {}
        }
        let kind = view.kind();
        if let Some(type_name) = view.type_name() {
            self.name(type_name)?;
            if !matches!(kind, Kind::Record | Kind::Variant | Kind::Newtype) {
                self.out.write_char(' ')?;
            }
        }
        if let Some((_, name)) = view.variant() {
            self.out.write_str("::")?;
            self.name(name)?;
        }
        let (open, close) = match kind {
            _ if !kind.is_container() => return self.leaf(view),
            Kind::Optional if view.is_empty() => return self.out.write_str("None"),
            Kind::Optional => ("Some(", ')'),
            Kind::Newtype if view.type_name().is_none() => ("newtype(", ')'),
            Kind::Newtype | Kind::Variant if view.is_empty() => return Ok(()),
            Kind::List => ("[", ']'),
            Kind::Set => ("set{", '}'),
            Kind::Record if view.type_name().is_none() => ("record{", '}'),
            Kind::Map | Kind::Record => ("{", '}'),
            _ => ("(", ')'),
        };
        let breaks_lines = self.multiline && view.children().any(|child| child.node_id().is_some());
        self.stack.push(Open {
            kind,
            run: view.run(),
            printed: 0,
            names: view.field_names(),
            close,
            breaks_lines,
        });
        self.out.write_str(open)
    }

    fn leaf(&mut self, view: View<'g>) -> fmt::Result {
        if let Some(text) = view.as_str() {
            return write!(self.out, "{text:?}");
        }
        if let Some(bytes) = view.as_bytes() {
            return write!(self.out, "b\"{}\"", bytes.escape_ascii());
        }
        if let Some(units) = view.to_utf16() {
            self.out.write_str("u\"")?;
            for decoded in char::decode_utf16(units) {
                match decoded {
                    Ok(character) => write!(self.out, "{}", character.escape_debug())?,
                    Err(lone) => write!(self.out, "\\u{:04x}", lone.unpaired_surrogate())?,
                }
            }
            return self.out.write_char('"');
        }
        self.out.write_str(view.kind().name().trim_end_matches(']'))?;
        for (index, element) in (0..).map_while(|index| view.get(index)).enumerate() {
            write!(self.out, "{}{}", if index == 0 { "" } else { ", " }, Bare(element.value()))?;
        }
        self.out.write_char(']')
    }
}
