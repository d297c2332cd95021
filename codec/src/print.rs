//! Showing a value as text, with exact types, and with shared nodes marked `&1` and then `*1`.
//!
//! Control characters in the data are always escaped, so the result is safe to send to a terminal.
//! With a precision, the time taken depends on that and not on the size of the value.

use std::fmt::{self, Write};

use num_bigint::BigInt;

use crate::document::{decimal, integer};
use crate::error::excerpt;
use crate::graph::label::Names;
use crate::hash::HashMap;
use crate::{Graph, Kind, NodeId, Value, View, path};

/// Deeper levels are not indented further, which keeps the output linear in the size of the value.
const DEEPEST_INDENT: usize = 32;
const DESCRIBED_CHARACTERS: usize = 60;
/// Working out decimal digits takes quadratic time, so a longer integer is shown as its bytes.
const LONGEST_DECIMAL_BYTES: usize = 256;

impl fmt::Display for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (multiline, budget) = (f.alternate(), f.precision().unwrap_or(usize::MAX));
        // Every value takes a character or more, so no more values than that can be shown.
        let marks = repeated_nodes(*self, budget).map(|id| (id, None)).collect();
        let out = Clipped { out: f, budget, clipped: false };
        let mut printer = Printer { out, multiline, marks, marked: 0, stack: Vec::new() };
        let printed = printer.print(*self);
        printer.out.finish(printed)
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

/// A value for a message: its kind, then a short form of it. A precision sets how short, and `{:#}`
/// shows all of it.
#[derive(Debug)]
pub struct Described<'g>(pub View<'g>);

impl fmt::Display for Described<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (view, budget) = (self.0, f.precision().unwrap_or(DESCRIBED_CHARACTERS));
        if let Some((kind, number)) = long_number(view) {
            write!(f, "{kind} ")?;
            let budget = if f.alternate() { usize::MAX } else { budget };
            let mut out = Clipped { out: f, budget, clipped: false };
            let printed = out.write_str(&number);
            return out.finish(printed);
        }
        match view.value() {
            Value::Null | Value::Unit => write!(f, "{}", view.kind()),
            Value::Node(_) if f.alternate() => write!(f, "{} {view}", view.kind()),
            Value::Node(_) => write!(f, "{} {view:.budget$}", view.kind()),
            scalar => write!(f, "{} {}", view.kind(), Bare(scalar)),
        }
    }
}

/// Whether [`Described`] shows this record as one number.
pub fn is_decimal(view: View<'_>) -> bool {
    decimal::Decimal::printable(view).is_some()
}

/// The word for a big integer or a decimal, and its digits.
///
/// Only the shortest spelling of a number is shown as one, so that unlike bytes never look alike.
fn long_number(view: View<'_>) -> Option<(&'static str, String)> {
    let Some(bytes) = integer::big_bytes(view) else { return Some(("decimal", decimal::spelled(view)?)) };
    (bytes.len() <= LONGEST_DECIMAL_BYTES && integer::is_shortest(bytes))
        .then(|| ("big integer", BigInt::from_signed_bytes_be(bytes).to_string()))
}

/// A type, field or variant name, in quotes if it needs them.
///
/// A name is stored once but shown for every node, so a long one is cut to keep the output linear.
#[derive(Debug)]
pub struct Name<'a>(pub &'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = excerpt(self.0);
        if name.split(['.', '$']).all(path::is_identifier) {
            f.write_str(&name)
        } else {
            write!(f, "{name:?}")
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

/// The nodes that come more than once in the first `most` values below `root`, depth first. They are
/// given in no particular order.
pub fn repeated_nodes(root: View<'_>, most: usize) -> impl Iterator<Item = NodeId> + use<> {
    let mut repeats: HashMap<NodeId, bool> = root.node_id().map(|id| (id, false)).into_iter().collect();
    let (mut run, mut outer_runs) = (root.run(), Vec::new());
    for _ in 0..most {
        while run.is_empty()
            && let Some(outer) = outer_runs.pop()
        {
            run = outer;
        }
        let Some(child) = run.next().map(|cell| root.child(cell)) else { break };
        let tracked = child.node_id().filter(|_| child.may_repeat_below(root));
        if !tracked.is_some_and(|id| *repeats.entry(id).and_modify(|again| *again = true).or_default()) {
            outer_runs.push(std::mem::replace(&mut run, child.run()));
        }
    }
    repeats.into_iter().filter_map(|(id, again)| again.then_some(id))
}

/// Fails, and says so, once its budget of characters is spent.
struct Clipped<'a, 'f> {
    out: &'a mut fmt::Formatter<'f>,
    budget: usize,
    clipped: bool,
}

impl Clipped<'_, '_> {
    fn finish(self, printed: fmt::Result) -> fmt::Result {
        if self.clipped { self.out.write_char('…') } else { printed }
    }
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
                write!(self.out, "{}: ", Name(name))?;
            }
            self.begin(root.child(cell))?;
        }
        Ok(())
    }

    fn new_line(&mut self) -> fmt::Result {
        write!(self.out, "\n{:1$}", "", 2 * self.stack.len().min(DEEPEST_INDENT))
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
            write!(self.out, "{}", Name(type_name))?;
            if !matches!(kind, Kind::Record | Kind::Variant | Kind::Newtype) {
                self.out.write_char(' ')?;
            }
        }
        if let Some((_, name)) = view.variant() {
            write!(self.out, "::{}", Name(name))?;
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
            // Escaping scans all that it is given, and a character takes at most four bytes.
            let shown = text.floor_char_boundary(self.out.budget.saturating_mul(4));
            return write!(self.out, "{:?}", &text[..shown]);
        }
        if let Some(bytes) = view.as_bytes() {
            let shown = bytes.get(..self.out.budget).unwrap_or(bytes);
            return write!(self.out, "b\"{}\"", shown.escape_ascii());
        }
        if view.kind() == Kind::Text16 {
            let units = view.contents().as_chunks().0.iter().copied().map(u16::from_le_bytes);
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
