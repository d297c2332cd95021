//! Giving each Java value the layout that it has in the records of one version.
//!
//! Nearly all have one layout. Flink 1.x writes a few field by field, and so keeps what is no part of the value: the
//! class of the array in an `Arrays.asList`, a `BitSet`'s spare words, and which times share their parts. Changing that
//! is [`LossKind::JavaLayout`]. What a version does drop of a value is [`LossKind::JavaDetail`].

use std::collections::HashSet;

use super::FlinkVersion;
use super::classes::{LOCALE, URL};
use super::locales::Locales;
use super::zones::usual_offset;
use crate::graph::cell::{Cell, HELD, SHARED};
use crate::hash::Hasher;
use crate::kryo::class::{Body, Table, unqualified};
use crate::{Graph, Kind, LossKind, Losses, Result, Value, View, path};

const AS_LIST: &str = "java.util.Arrays$ArrayList";
const ZONED: &str = "java.time.ZonedDateTime";
const PATTERN: &str = "java.util.regex.Pattern";
const BIT_SET: &str = "java.util.BitSet";

/// No compound nests deeper, so a value that does is not one.
const MOST_LEVELS: usize = 3;

struct Respeller<'a> {
    table: &'a Table,
    /// A clone of the source. A node is changed in its own cell, so whatever holds it sees the change.
    target: Graph,
    locales: Locales,
}

/// A node in its new layout, and what that costs.
type Respelled = Option<(Value, LossKind)>;

/// Gives no graph if nothing changes. The nodes are met in the order that they are written, which a stream of
/// `Locale`s depends on.
pub(in crate::kryo) fn respell(value: View<'_>, table: &Table) -> Result<(Option<Graph>, Losses)> {
    if !value.graph.labels.iter().any(|label| label.type_name().starts_with("java.")) {
        return Ok((None, Losses::default()));
    }
    let mut respeller = Respeller { table, target: value.graph.clone(), locales: Locales::default() };
    let (mut losses, mut met) = (Losses::default(), HashSet::with_hasher(Hasher::default()));
    let (mut stack, mut next) = (Vec::<(View<'_>, usize)>::new(), Some(value));
    loop {
        if let Some(node) = next.take()
            && let Some(id) = node.node_id().filter(|id| met.insert(id.index))
        {
            if let Some((new, loss)) = respeller.node(node)? {
                losses
                    .add(loss, || path::spell(stack.iter().map(|&(holder, visited)| (holder, visited - 1))));
                respeller.replace(id.index, new)?;
            }
            stack.extend(node.kind().is_container().then_some((node, 0)));
        }
        let Some((holder, visited)) = stack.last_mut() else { break };
        next = holder.run().nth(*visited).map(|cell| holder.child(cell));
        *visited += 1;
        if next.is_none() {
            stack.pop();
        }
    }
    let root = respeller.same(value);
    respeller.target.set_root(root)?;
    Ok(((!losses.is_empty()).then_some(respeller.target), losses))
}

fn whole(number: View<'_>) -> Option<i32> {
    if let Value::I32(number) = number.value() { Some(number) } else { None }
}

impl Respeller<'_> {
    /// The target's own value for one of the source.
    fn same(&self, value: View<'_>) -> Value {
        value.node_id().map_or(value.value(), |id| self.target.handle(id.index))
    }

    fn replace(&mut self, index: u32, new: Value) -> Result<()> {
        let new = self.target.view(new)?.cell().expect("a layout is a node");
        let old = &mut self.target.cells[index as usize];
        *old = Cell { head: new.head & !(HELD | SHARED) | old.head & (HELD | SHARED), ..new };
        Ok(())
    }

    fn node(&mut self, node: View<'_>) -> Result<Respelled> {
        let Some(name) = node.type_name() else { return Ok(None) };
        match (self.table.version, unqualified(name).0, node.kind()) {
            (FlinkVersion::V1, ZONED, Kind::Record) => self.with_offset(node),
            (FlinkVersion::V1, PATTERN, Kind::Record) => self.without_flags(node),
            (FlinkVersion::V1, LOCALE, Kind::Record) => self.locale_as_stream(node),
            (FlinkVersion::V1, LOCALE, Kind::Bytes) => {
                self.locales.read(node.contents());
                Ok(None)
            }
            (FlinkVersion::V1, ..) => Ok(None),
            (_, AS_LIST, Kind::List) if name != AS_LIST => {
                let items = Vec::from_iter(node.children().map(|item| self.same(item)));
                let list = self.target.list(items)?;
                self.named(list, AS_LIST)
            }
            (_, BIT_SET, Kind::I64Array) => self.without_spare_words(node),
            (_, LOCALE, Kind::Bytes) => self.locale_as_record(node),
            (_, URL, Kind::Record) => self.url_as_text(node),
            (_, ZONED, Kind::Record)
                if node.field("offset").is_some_and(|offset| offset.kind() != Kind::Null) =>
            {
                self.without_offset(node)
            }
            (_, _, Kind::Record) if self.is_compound(name) && shares_a_part(node, MOST_LEVELS) => {
                Ok(Some((self.unshared(node, MOST_LEVELS, None)?, LossKind::JavaLayout)))
            }
            _ => Ok(None),
        }
    }

    fn named(&mut self, node: Value, name: &str) -> Result<Respelled> {
        self.target.set_type_name(node, name).map(|()| Some((node, LossKind::JavaLayout)))
    }

    fn is_compound(&self, name: &str) -> bool {
        self.table.find(name).is_some_and(|class| matches!(self.table.class(class).body, Body::Compound(_)))
    }

    /// A copy whose parts nothing else holds, and in which one field may be given.
    fn unshared(&mut self, node: View<'_>, levels: usize, field: Option<(&str, Value)>) -> Result<Value> {
        match (node.cell(), node.type_name()) {
            (Some(_), Some(name)) if node.kind() == Kind::Record && levels > 0 && self.is_compound(name) => {
                let parts = node.fields().map(|(name, part)| match field {
                    Some((given, value)) if given == name => Ok((name, value)),
                    _ => Ok((name, self.unshared(part, levels - 1, None)?)),
                });
                let parts = parts.collect::<Result<Vec<_>>>()?;
                self.target.record(name, parts)
            }
            (Some(cell), _) if !cell.is_container() => {
                let index = self.target.add(Cell { head: cell.head & !(HELD | SHARED), ..cell })?;
                Ok(self.target.handle(index))
            }
            _ => Ok(self.same(node)),
        }
    }

    /// A record like `node`, with one field given.
    fn with_field(&mut self, node: View<'_>, given: &str, value: Value) -> Result<Value> {
        let fields =
            node.fields().map(|(name, part)| (name, if name == given { value } else { self.same(part) }));
        let fields = Vec::from_iter(fields);
        self.target.record(node.type_name().unwrap_or_default(), fields)
    }

    /// Flink 2.x works the offset out when it reads, and takes the earlier one in the hour that autumn repeats.
    fn without_offset(&mut self, node: View<'_>) -> Result<Respelled> {
        let offset = node.field("offset").and_then(|offset| whole(offset.field("seconds")?));
        let is_usual = offset.is_some() && offset == usual_offset(node);
        let loss = if is_usual { LossKind::JavaLayout } else { LossKind::JavaDetail };
        Ok(Some((self.unshared(node, MOST_LEVELS, Some(("offset", Value::Null)))?, loss)))
    }

    fn with_offset(&mut self, node: View<'_>) -> Result<Respelled> {
        let is_missing = node.field("offset").is_some_and(|offset| offset.kind() == Kind::Null);
        let (true, Some(zone), Some(seconds)) = (is_missing, node.field("zone"), usual_offset(node)) else {
            return Ok(None);
        };
        let offset = match zone.field("seconds") {
            Some(_) => self.same(zone),
            None => self.target.record("java.time.ZoneOffset", [("seconds", seconds.into())])?,
        };
        Ok(Some((self.with_field(node, "offset", offset)?, LossKind::JavaLayout)))
    }

    fn without_flags(&mut self, node: View<'_>) -> Result<Respelled> {
        if node.field("flags").and_then(whole).is_none_or(|flags| flags == 0) {
            return Ok(None);
        }
        Ok(Some((self.unshared(node, MOST_LEVELS, Some(("flags", Value::I32(0))))?, LossKind::JavaDetail)))
    }

    fn without_spare_words(&mut self, node: View<'_>) -> Result<Respelled> {
        let words = node.to_array::<i64>().unwrap_or_default();
        let used = words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        if used == words.len() {
            return Ok(None);
        }
        let trimmed = self.target.array(&words[..used])?;
        self.named(trimmed, BIT_SET)
    }

    fn locale_as_record(&mut self, node: View<'_>) -> Result<Respelled> {
        let Some([country, extensions, language, script, variant]) = self.locales.read(node.contents())
        else {
            return Ok(None);
        };
        let loss = if script.is_empty() && extensions.is_empty() {
            LossKind::JavaLayout
        } else {
            LossKind::JavaDetail
        };
        let fields = [("language", language), ("country", country), ("variant", variant)];
        let fields = fields.into_iter().map(|(name, text)| Ok((name, self.target.text(&text)?)));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        Ok(Some((self.target.record(LOCALE, fields)?, loss)))
    }

    fn locale_as_stream(&mut self, node: View<'_>) -> Result<Respelled> {
        let text = |name| node.field(name).and_then(View::as_str);
        let (3, Some(language), Some(country), Some(variant)) =
            (node.len(), text("language"), text("country"), text("variant"))
        else {
            return Ok(None);
        };
        let Some(stream) = self.locales.write([country, "", language, "", variant]) else { return Ok(None) };
        let bytes = self.target.bytes(&stream)?;
        self.named(bytes, LOCALE)
    }

    /// As `URL.toExternalForm`. The other fields follow from these.
    fn url_as_text(&mut self, node: View<'_>) -> Result<Respelled> {
        let text = |name| node.field(name).and_then(View::as_str);
        let Some(protocol) = text("protocol") else { return Ok(None) };
        let authority = text("authority").filter(|authority| !authority.is_empty());
        let parts = [(":", Some("")), ("//", authority), ("", text("file")), ("#", text("ref"))];
        let spelled = parts.into_iter().filter_map(|(mark, part)| Some([mark, part?])).flatten();
        let url = self.target.text(&String::from_iter([protocol].into_iter().chain(spelled)))?;
        self.named(url, URL)
    }
}

fn shares_a_part(node: View<'_>, levels: usize) -> bool {
    let shares = |part: View<'_>| {
        part.cell().is_some_and(Cell::is_shared)
            || part.kind() == Kind::Record && shares_a_part(part, levels - 1)
    };
    levels > 0 && node.children().any(shares)
}
