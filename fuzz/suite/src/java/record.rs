//! A second writer of Kryo records: slow, recursive, and sharing nothing with the codec's.
//!
//! It knows the classes of the [catalogue](super::catalogue), and trusts that the value is sound.

use std::collections::HashMap;

use truecopy::kryo::FlinkVersion;
use truecopy::{Kind, NodeId, Value, View};
use truecopy_harness::plan::{Body, Plan};

use super::catalogue::{self, Class, Declared, Family, Making, OBJECT, STRING, Shape};
use super::notation;

const TAGS: [(&str, u8); 14] = [
    ("java.lang.Integer", 2),
    ("java.lang.String", 3),
    ("java.lang.Float", 4),
    ("java.lang.Boolean", 5),
    ("java.lang.Byte", 6),
    ("java.lang.Character", 7),
    ("java.lang.Short", 8),
    ("java.lang.Long", 9),
    ("java.lang.Double", 10),
    ("java.util.Arrays$ArrayList", 0x4b),
    ("java.sql.Date", 0x4f),
    ("java.sql.Timestamp", 0x51),
    ("java.util.UUID", 0x54),
    (OBJECT, 0x57),
];

/// Whether Kryo 5 gives this value an object id. Kryo 2.24 gives one to enum constants too.
pub(crate) fn is_tracked(value: View<'_>) -> bool {
    value.kind().is_node() && value.kind() != Kind::Variant
}

/// The record, if every value that `takes_id` uses one up. `None` if some class is not in the catalogue, or if that
/// version of Flink fails on the value.
pub(crate) fn write(
    version: FlinkVersion,
    value: View<'_>,
    takes_id: fn(View<'_>) -> bool,
) -> Option<Vec<u8>> {
    let (out, ids, constants, names) = Default::default();
    let is_old = version == FlinkVersion::V1;
    let mut writer =
        Writer { is_old, out, ids, constants, next_id: 0, takes_id, names, box_hints: Vec::new() };
    writer.any(value, None).map(|()| writer.out)
}

struct Writer {
    is_old: bool,
    out: Vec<u8>,
    ids: HashMap<NodeId, u64>,
    constants: HashMap<(&'static str, u32), u64>,
    next_id: u64,
    takes_id: fn(View<'_>) -> bool,
    names: Vec<&'static str>,
    /// What Kryo 2.24 was last told of the one generic class.
    box_hints: Vec<Declared>,
}

/// The type arguments that a field or an array gives, which may be none. A collection's items are given nothing.
type Hints<'a> = Option<&'a [Declared]>;

const BOX: &str = "demo.Box";

fn class_of(value: View<'_>) -> Option<Class> {
    match value.type_name() {
        Some(name) => catalogue::named(name),
        None if value.kind().is_node() => catalogue::named(catalogue::natural_class(&Body::capture(value))?),
        None => catalogue::named(catalogue::class_of(&Plan::capture(value))?),
    }
}

/// What `getClass` gives, which for an enum constant may be a class of its own.
fn runtime_class(value: View<'_>) -> Option<&'static str> {
    Some(match class_of(value)? {
        Class { shape: Shape::Enum(described), .. } => {
            &described.constants.get(value.variant()?.0 as usize)?.class
        }
        class => class.name,
    })
}

fn is_null(value: &View<'_>) -> bool {
    value.kind() == Kind::Null
}

impl Writer {
    fn number(&mut self, number: u64) {
        let groups = (1..9).find(|groups| number >> (7 * groups) == 0).unwrap_or(9);
        self.out.extend((0..groups - 1).map(|group| (number >> (7 * group)) as u8 | 0x80));
        self.out.push((number >> (7 * (groups - 1))) as u8);
    }

    fn signed(&mut self, number: i64) {
        self.number(if number < 0 { 2 * !number as u64 + 1 } else { 2 * number as u64 });
    }

    fn fixed(&mut self, little_endian: &[u8]) {
        if self.is_old { self.out.extend(little_endian.iter().rev()) } else { self.out.extend(little_endian) }
    }

    fn count(&mut self, count: usize) {
        self.number(count as u64 + 1);
    }

    fn flagged_count(&mut self, flag: bool, count: usize) {
        let (high, low) = ((count + 1) / 64, (count + 1) % 64);
        self.out.push(low as u8 + if flag { 0x80 } else { 0 } + if high > 0 { 0x40 } else { 0 });
        if high > 0 {
            self.number(high as u64);
        }
    }

    fn ascii(&mut self, text: &[u8]) {
        self.out.extend(
            text.iter().zip(1..).map(|(byte, nth)| if nth == text.len() { byte + 0x80 } else { *byte }),
        );
    }

    fn string(&mut self, units: &[u16]) {
        if (2..=if self.is_old { 63 } else { 32 }).contains(&units.len())
            && units.iter().all(|&unit| unit < 0x80)
        {
            return self.ascii(&Vec::from_iter(units.iter().map(|&unit| unit as u8)));
        }
        self.flagged_count(true, units.len());
        for &unit in units {
            match char::from_u32(unit.into()) {
                Some(character) => self.out.extend(character.to_string().bytes()),
                None => self.out.extend([0xed, 0x80 | (unit / 64 % 64) as u8, 0x80 | (unit % 64) as u8]),
            }
        }
    }

    fn class(&mut self, name: &'static str) {
        if let Some(&(_, tag)) = TAGS.iter().find(|(known, _)| *known == name) {
            return self.out.push(tag);
        }
        self.out.push(1);
        let earlier = self.names.iter().position(|known| *known == name);
        self.number(earlier.unwrap_or(self.names.len()) as u64);
        if earlier.is_none() {
            self.names.push(name);
            if self.is_old {
                self.string(&Vec::from_iter(name.encode_utf16()))
            } else {
                self.ascii(name.as_bytes())
            }
        }
    }

    fn any(&mut self, value: View<'_>, hints: Hints<'_>) -> Option<()> {
        if !is_null(&value) {
            self.class(runtime_class(value)?);
        }
        self.slot(value, false, hints)
    }

    fn declared(&mut self, value: View<'_>, declared: &Declared) -> Option<()> {
        if !declared.is_final {
            return self.any(value, Some(&declared.args));
        }
        let fits = is_null(&value) || declared.class != STRING || class_of(value)?.name == STRING;
        self.slot(value, !declared.is_primitive(), Some(&declared.args)).filter(|()| fits)
    }

    fn slot(&mut self, value: View<'_>, is_nullable: bool, hints: Hints<'_>) -> Option<()> {
        let node = value.node_id().filter(|_| is_tracked(value));
        let constant = value
            .variant()
            .filter(|_| self.is_old)
            .and_then(|(ordinal, _)| Some((class_of(value)?.name, ordinal)));
        let earlier = node
            .and_then(|node| self.ids.get(&node))
            .or(constant.and_then(|it| self.constants.get(&it)))
            .copied();
        let mut arguments = hints.unwrap_or_default().to_vec();
        if self.is_old && value.type_name() == Some(BOX) {
            if let Some(told) = hints.or(earlier.map(|_| &[][..])) {
                self.box_hints = if earlier.is_some() { Vec::new() } else { told.to_vec() };
            }
            arguments.clone_from(&self.box_hints);
        }
        if let Some(marker) = earlier.map(|id| id + 2).or(is_null(&value).then_some(0)) {
            self.number(marker);
            return Some(());
        }
        self.ids.extend(node.map(|node| (node, self.next_id)));
        self.constants.extend(constant.map(|constant| (constant, self.next_id)));
        self.next_id += u64::from((self.takes_id)(value) || constant.is_some());
        self.out.extend((is_nullable || node.is_some() || constant.is_some()).then_some(1));
        self.body(value, &arguments)
    }

    fn body(&mut self, value: View<'_>, hints: &[Declared]) -> Option<()> {
        let class = class_of(value)?;
        match class.shape {
            Shape::Boxed(_) => self.primitive(value.value())?,
            Shape::Text => self.string(&value.to_utf16()?),
            Shape::Bytes | Shape::BigInteger => self.bytes(value.as_bytes()?),
            Shape::Packed(_) => {
                self.count(value.len());
                (0..value.len()).try_for_each(|index| self.primitive(value.get(index)?.value()))?;
            }
            Shape::BigDecimal => {
                self.bytes(&notation::integer(value.get(0)?)?.to_signed_bytes_be());
                self.primitive(value.get(1)?.value())?;
            }
            Shape::Uuid => {
                let bytes = hex::decode(value.as_str()?.replace('-', "")).ok()?;
                for half in bytes.as_chunks().0.iter().map(|&half| i64::from_be_bytes(half)) {
                    if self.is_old { self.signed(half) } else { self.fixed(&half.to_le_bytes()) }
                }
            }
            Shape::Moment(_) => {
                self.moment(class.name, &value.children().map(notation::whole).collect::<Option<Vec<_>>>()?)
            }
            Shape::Enum(_) => self.count(value.variant()?.0 as usize),
            Shape::Object(described) if self.is_old && described.kind == "record" => return None,
            Shape::Object(described) => {
                let own = Declared { args: hints.to_vec(), ..Declared::default() };
                for (field, value) in described.fields.iter().zip(value.children()) {
                    let mut declared = own.field(field);
                    declared.args.retain(|_| described.kind == "pojo");
                    self.declared(value, &declared)?;
                }
            }
            Shape::Array => {
                let mut element = Declared::element_of(class.name);
                element.is_final |= element.class.starts_with('[');
                self.count(value.len());
                value.children().try_for_each(|item| self.declared(item, &element))?;
            }
            Shape::Collection(_, Making::Fixed(_)) => {
                value.children().try_for_each(|item| self.any(item, None))?
            }
            Shape::Collection(family, making) if self.is_old => {
                self.old_container(value, family, making, hints)?
            }
            Shape::Collection(Family::Map, making) => self.map(value, making, hints)?,
            Shape::Collection(_, making) => self.collection(value, making, hints.first())?,
        }
        Some(())
    }

    fn primitive(&mut self, value: Value) -> Option<()> {
        match value {
            Value::Bool(flag) => self.out.push(flag.into()),
            Value::I8(byte) => self.out.push(byte as u8),
            Value::I16(short) => self.fixed(&short.to_le_bytes()),
            Value::Char16(unit) | Value::U16(unit) => self.fixed(&unit.to_le_bytes()),
            Value::I32(int) => self.signed(int.into()),
            Value::I64(long) => self.signed(long),
            Value::F32(float) => self.fixed(&float.to_le_bytes()),
            Value::F64(double) => self.fixed(&double.to_le_bytes()),
            _ => return None,
        }
        Some(())
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.out.extend(bytes);
    }

    fn moment(&mut self, class: &str, parts: &[i64]) {
        match class {
            "java.time.LocalDate" if self.is_old => {
                [parts[2], parts[1]].into_iter().for_each(|part| self.fixed(&(part as i16).to_le_bytes()));
                return self.signed(parts[0]);
            }
            "java.time.Duration" | "java.time.Instant" if self.is_old => {
                return parts.iter().rev().for_each(|&part| self.signed(part));
            }
            "java.sql.Timestamp" if self.is_old => {
                self.number((parts[0] * 1000 + parts[1] / 1_000_000) as u64)
            }
            "java.time.LocalDate" => self.number((parts[0] as u32).into()),
            "java.time.Duration" => self.out.extend(parts[0].to_le_bytes()),
            "java.sql.Timestamp" => self.number(parts[0].wrapping_mul(1000) as u64),
            _ => self.number(parts[0] as u64),
        }
        // A month and a day are each a byte, as a number that small is.
        parts[1..].iter().for_each(|&part| self.number(part as u64));
    }

    fn comparator(&mut self, value: View<'_>, making: Making) -> Option<()> {
        match value.field("comparator").filter(|_| value.kind() == Kind::Record) {
            Some(comparator) => self.any(comparator, None)?,
            None => self.out.extend((making == Making::Sorted).then_some(0)),
        }
        Some(())
    }

    fn old_container(
        &mut self,
        value: View<'_>,
        family: Family,
        making: Making,
        mut hints: &[Declared],
    ) -> Option<()> {
        let contents = contents(value)?;
        self.comparator(value, making)?;
        self.number(contents.len() as u64);
        if making == Making::AsList {
            let present = contents.children().filter(|item| !is_null(item));
            let mut classes = present.map(|item| Some(class_of(item)?.name)).collect::<Option<Vec<_>>>()?;
            classes.dedup();
            self.class(if let [only] = classes[..] { only } else { OBJECT });
            hints = &[];
        }
        contents.children().enumerate().try_for_each(|(position, child)| {
            match hints.get(position % family.stride()) {
                Some(hint) if hint.is_final => self.slot(child, true, None),
                _ => self.any(child, None),
            }
        })
    }

    fn map(&mut self, value: View<'_>, making: Making, hints: &[Declared]) -> Option<()> {
        let contents = contents(value)?;
        self.count(contents.len());
        self.comparator(value, making)?;
        contents.children().enumerate().try_for_each(|(position, child)| match hints.get(position % 2) {
            Some(hint) if hint.is_final => {
                self.slot(child, !matches!(making, Making::Of(..)), Some(&hint.args))
            }
            hint => self.any(child, hint.map(|hint| &hint.args[..])),
        })
    }

    fn collection(&mut self, value: View<'_>, making: Making, hint: Option<&Declared>) -> Option<()> {
        let items = Vec::from_iter(contents(value)?.children());
        let present = items.iter().copied().filter(|item| !is_null(item));
        let mut classes = present.map(runtime_class).collect::<Option<Vec<_>>>()?;
        classes.dedup();
        let (has_null, is_immutable) = (items.iter().any(is_null), matches!(making, Making::Of(..)));
        let (is_hinted, hints) = hint.map_or((false, &[][..]), |hint| (hint.is_final, &hint.args));
        if items.is_empty() || (is_hinted && is_immutable) {
            self.count(items.len());
        } else {
            self.flagged_count(if is_hinted { has_null } else { classes.len() < 2 }, items.len());
        }
        self.comparator(value, making)?;
        match classes[..] {
            _ if is_hinted || items.is_empty() => {}
            [] => {
                self.out.push(0);
                return Some(());
            }
            [class] => {
                self.class(class);
                self.out.extend((!is_immutable).then_some(u8::from(has_null)));
            }
            _ => return items.into_iter().try_for_each(|item| self.any(item, Some(hints))),
        }
        items.into_iter().try_for_each(|item| self.slot(item, has_null, Some(hints)))
    }
}

/// A collection's own node, which is inside a record if it has a comparator.
fn contents(collection: View<'_>) -> Option<View<'_>> {
    if collection.kind() == Kind::Record { collection.get(1) } else { Some(collection) }
}
