//! A model of how values print, which recurses and knows only the public accessors.

use std::collections::BTreeMap;

use truecopy::{Kind, NodeId, Value, View, json};

use crate::targets::documents::decimal_model::Decimal;

const DEEPEST_INDENT: usize = 32;
const LONGEST_NAME: usize = 120;
const LONGEST_DECIMAL: usize = 256;

/// What `{}` prints, or `{:#}` if `multiline`, with that precision.
pub(super) fn print(root: View<'_>, multiline: bool, precision: Option<usize>) -> String {
    let mut mentions = BTreeMap::new();
    count_mentions(root, &mut precision.map_or(usize::MAX, |most| most + 1), &mut mentions);
    cut(Notation { mentions, labelled: Vec::new(), multiline }.value(root, 0), precision)
}

/// How a message names a value.
pub(super) fn described(view: View<'_>, precision: Option<usize>) -> String {
    let is_shortest = |bytes: &[u8]| !matches!(bytes, [] | [0, 0..=0x7f, ..] | [0xff, 0x80..=0xff, ..]);
    let is_number = view.as_bytes().is_some_and(|bytes| is_shortest(bytes) && bytes.len() <= LONGEST_DECIMAL);
    let mut digits = Vec::new();
    match view.value() {
        Value::Null | Value::Unit => view.kind().to_string(),
        _ if is_number && view.type_name() == Some(truecopy::BIG_INTEGER) => {
            json::write_lossy(view, Default::default(), &mut digits).expect("JSON holds such a number");
            format!("big integer {}", cut(String::from_utf8_lossy(&digits).into_owned(), precision))
        }
        _ if let Some(decimal) = Decimal::short(view) => {
            format!("decimal {}", cut(decimal.literal(), precision))
        }
        Value::Node(_) => format!("{} {}", view.kind(), print(view, false, precision)),
        scalar => format!("{} {}", view.kind(), bare(scalar)),
    }
}

fn cut(text: String, most: Option<usize>) -> String {
    match most.filter(|&most| text.chars().count() > most) {
        Some(most) => text.chars().take(most).chain(['…']).collect(),
        None => text,
    }
}

pub(super) fn shortened(name: &str) -> String {
    cut(name.to_owned(), Some(LONGEST_NAME))
}

pub(super) fn is_identifier(word: &str) -> bool {
    let allowed =
        |(at, c): (usize, char)| c == '_' || c.is_ascii_alphabetic() || at > 0 && c.is_ascii_digit();
    !word.is_empty() && word.char_indices().all(allowed)
}

fn name(name: &str) -> String {
    let name = shortened(name);
    if name.replace('$', ".").split('.').all(is_identifier) { name } else { format!("{name:?}") }
}

pub(super) fn count_mentions(view: View<'_>, left: &mut usize, mentions: &mut BTreeMap<NodeId, usize>) {
    let Some(fewer) = left.checked_sub(1) else { return };
    *left = fewer;
    let Some(count) = view.node_id().map(|id| mentions.entry(id).or_default()) else { return };
    *count += 1;
    if *count == 1 {
        view.children().for_each(|child| count_mentions(child, left, mentions));
    }
}

fn bare(scalar: Value) -> String {
    match scalar {
        Value::Null => "null".to_owned(),
        Value::Unit => "unit".to_owned(),
        Value::F32(float) if float.is_nan() => format!("NaN(0x{:x})", float.to_bits()),
        Value::F64(float) if float.is_nan() => format!("NaN(0x{:x})", float.to_bits()),
        Value::Char16(unit) => format!("'\\u{unit:04x}'"),
        _ => {
            let derived = format!("{scalar:?}");
            derived[derived.find('(').map_or(0, |at| at + 1)..derived.len() - 1].to_owned()
        }
    }
}

fn leaf(view: View<'_>) -> String {
    match view.kind() {
        Kind::Text => format!("{:?}", view.as_str().unwrap_or_default()),
        Kind::Bytes => format!("b\"{}\"", view.as_bytes().unwrap_or_default().escape_ascii()),
        Kind::Text16 => {
            let pieces = char::decode_utf16(view.to_utf16().unwrap_or_default()).map(|decoded| {
                let escaped = decoded.map(|character| character.escape_debug().to_string());
                escaped.unwrap_or_else(|lone| format!("\\u{:04x}", lone.unpaired_surrogate()))
            });
            format!("u\"{}\"", String::from_iter(pieces))
        }
        array => {
            let elements = Vec::from_iter((0..view.len()).filter_map(|at| Some(bare(view.get(at)?.value()))));
            array.to_string().replace("[]", &format!("[{}]", elements.join(", ")))
        }
    }
}

struct Notation {
    mentions: BTreeMap<NodeId, usize>,
    labelled: Vec<NodeId>,
    multiline: bool,
}

impl Notation {
    fn value(&mut self, view: View<'_>, depth: usize) -> String {
        let kind = view.kind();
        let Some(id) = view.node_id() else {
            let has_suffix = !matches!(kind, Kind::Null | Kind::Unit | Kind::Bool | Kind::Char);
            return bare(view.value()) + &if has_suffix { kind.to_string() } else { String::new() };
        };
        if let Some(earlier) = self.labelled.iter().position(|&other| other == id) {
            return format!("*{}", earlier + 1);
        }
        // A node that is first mentioned past the cut is never seen, and must not be followed round a cycle.
        let Some(&mentions) = self.mentions.get(&id) else { return "?".to_owned() };
        let mut label = String::new();
        if mentions > 1 {
            self.labelled.push(id);
            label = format!("&{} ", self.labelled.len());
        } else {
            self.mentions.remove(&id);
        }
        let named = view.type_name().map(name);
        let or = |other: &str| named.clone().unwrap_or_else(|| other.to_owned());
        let spaced = named.as_ref().map(|name| format!("{name} ")).unwrap_or_default();
        let case = view.variant().map(|(_, case)| format!("{}::{}", or(""), name(case))).unwrap_or_default();
        let body = match (kind, view.is_empty()) {
            (Kind::Optional, true) => format!("{spaced}None"),
            (Kind::Optional, false) => format!("{spaced}Some({})", self.children(view, depth)),
            (Kind::Newtype, true) => or("newtype()"),
            (Kind::Newtype, false) => format!("{}({})", or("newtype"), self.children(view, depth)),
            (Kind::Variant, true) => case,
            (Kind::Variant, false) => format!("{case}({})", self.children(view, depth)),
            (Kind::Record, _) => format!("{}{{{}}}", or("record"), self.children(view, depth)),
            (Kind::Tuple, _) => format!("{spaced}({})", self.children(view, depth)),
            (Kind::List, _) => format!("{spaced}[{}]", self.children(view, depth)),
            (Kind::Set, _) => format!("{spaced}set{{{}}}", self.children(view, depth)),
            (Kind::Map, _) => format!("{spaced}{{{}}}", self.children(view, depth)),
            _ => spaced + &leaf(view),
        };
        label + &body
    }

    fn children(&mut self, view: View<'_>, depth: usize) -> String {
        let mut value = |child| self.value(child, depth + 1);
        let items: Vec<String> = match view.kind() {
            Kind::Map => {
                view.entries().map(|(key, held)| format!("{}: {}", value(key), value(held))).collect()
            }
            Kind::Record => {
                view.fields().map(|(field, held)| format!("{}: {}", name(field), value(held))).collect()
            }
            _ => view.children().map(value).collect(),
        };
        if !self.multiline || view.children().all(|child| child.node_id().is_none()) {
            return items.join(", ");
        }
        let line = |depth: usize| format!("\n{}", "  ".repeat(depth.min(DEEPEST_INDENT)));
        format!("{0}{1}{2}", line(depth + 1), items.join(&format!(",{}", line(depth + 1))), line(depth))
    }
}
