//! The direct deserializer. It gives a visitor what the graph's reader would on its first attempt, or gives up.

use std::any::type_name;
use std::cell::Cell;

use serde::de::{Deserialize, Deserializer, Visitor};

use super::super::buffer::is_buffer;
use super::super::call::stack_for_replay;
use super::super::depth::{self, Level};
use super::super::fault::{Fault, Problem};
use super::super::identity::{STRONG, WEAK};
use super::super::number;
use super::super::read::{makes_it_null, visit_scalar};
use super::access::{Case, Children};
use super::definitions::Definitions;
use super::survey::{Head, Offsets, Source, advance};
use crate::graph::tag;
use crate::native::split;
use crate::{Kind, Limits, Value};

/// Half of the limit on depth, which the graph's reader then need not be asked about.
const MOST_TIERS: usize = 1000;

#[derive(Default)]
struct Desk {
    tiers: Vec<Offsets>,
    definitions: Vec<Definitions>,
}

thread_local! {
    static DESK: Cell<Option<Box<Desk>>> = const { Cell::new(None) };
}

/// `None` if the record is damaged or unusual, or does not fit.
#[inline]
pub(in crate::bridge) fn read<'de, T: Deserialize<'de>>(record: &'de [u8]) -> Option<T> {
    let mut value = None;
    let is_read = with_root(record, &mut |root| {
        value = T::deserialize(root).ok();
    });
    value.filter(|_| is_read.is_some())
}

/// Has `read` read the root, and says whether all of the record was read and sound.
fn with_root<'de>(record: &'de [u8], read: &mut dyn FnMut(Reader<'_, 'de>)) -> Option<()> {
    // If every call inside another tried both ways, one error would cost time exponential in their depth.
    (depth::levels() == 0).then_some(())?;
    let sections = split(record, &Limits::default()).ok()?;
    let text = simdutf8::basic::from_utf8(sections.text.rest()).ok()?;
    let mut desk = DESK.try_with(Cell::take).ok()?.unwrap_or_default();
    let Desk { tiers, definitions: kept } = &mut *desk;
    let (labels, blobs) = (sections.labels.rest(), sections.blobs.rest());
    let is_read = Definitions::of(labels, kept).and_then(|definitions| {
        let (used, has_given_up) = Default::default();
        let source = Source {
            record,
            labels,
            text,
            blobs,
            definitions: &definitions.all,
            tiers: &[],
            used,
            has_given_up,
        };
        let is_read = source.survey(&sections, tiers, MOST_TIERS).and_then(|()| {
            let (count, ends) =
                (tiers.len(), [sections.numbers.offset(), sections.text.offset(), text.len(), blobs.len()]);
            tiers.push(Offsets::new(ends, count));
            let (source, _levels) = (Source { tiers, ..source }, Level::enter_many(count));
            depth::with_room(stack_for_replay(count), || {
                read(Reader { offsets: &tiers[0], source: &source })
            });
            let is_whole = tiers[0].tag.get() == sections.tags.offset() + 1
                && tiers[count - 1] == Offsets::new(ends, count - 1)
                && source.used.get() == definitions.all.len();
            (is_whole && !source.has_given_up.get()).then_some(())
        });
        definitions.keep(kept);
        is_read
    });
    let _ = DESK.try_with(|kept| kept.set(Some(desk)));
    is_read
}

/// Reads the next value of one tier. It is two words, so that it travels in registers.
#[derive(Clone, Copy)]
pub(super) struct Reader<'r, 'de> {
    pub offsets: &'r Offsets,
    pub source: &'r Source<'r, 'de>,
}

#[cold]
fn give_up(source: &Source<'_, '_>) -> Fault {
    source.has_given_up.set(true);
    Problem::Custom(String::new()).into()
}

impl<'r, 'de> Reader<'r, 'de> {
    #[inline(always)]
    pub fn give_up(&self) -> Fault {
        give_up(self.source)
    }

    #[inline(always)]
    fn or_give_up<T>(&self, read: Option<T>) -> Result<T, Fault> {
        read.ok_or_else(|| self.give_up())
    }

    /// The reader of so many children.
    #[inline(always)]
    pub fn below(self, children: u64) -> Result<Self, Fault> {
        let depth = self.offsets.depth + 1;
        match self.source.tiers.get(depth..) {
            // The cursor may have slipped, so the count may be one that the survey never saw.
            _ if self.source.has_given_up.get() => Err(self.give_up()),
            Some([_]) if children > 0 => Err(self.give_up()),
            Some([offsets, ..]) if depth < depth::UNMEASURED_LEVELS || depth::has_room(0) => {
                Ok(Self { offsets, ..self })
            }
            _ => Err(self.give_up()),
        }
    }

    #[inline(always)]
    fn head(self) -> Result<Head<'r>, Fault> {
        let head = self.source.head(self.offsets);
        self.or_give_up(head)
    }

    /// The number of the next value, if that is of this kind and has no label.
    #[inline(always)]
    fn number_of(self, kind: Kind) -> Result<Option<u64>, Fault> {
        let tag = self.source.peek(self.offsets);
        if !tag::family(kind).has(tag) {
            return Ok(None);
        }
        let number = self.source.number(tag, self.offsets);
        self.or_give_up(number).map(Some)
    }

    /// The next value, as `convert` takes it.
    #[inline(never)]
    fn scalar<T>(self, convert: impl FnOnce(Value) -> Option<T>) -> Result<T, Fault> {
        self.or_give_up(self.source.scalar(self.head()?, self.offsets).and_then(convert))
    }

    #[inline(always)]
    fn text(self, len: u64) -> Result<&'de str, Fault> {
        let text = self.source.text(len, self.offsets);
        self.or_give_up(text)
    }

    /// Has `visit` read the one child of the value that was just passed.
    #[inline(always)]
    fn only_child<T>(self, visit: impl FnOnce(Reader<'_, 'de>) -> Result<T, Fault>) -> Result<T, Fault> {
        let mut children = Children::of(self, 1)?;
        let visited = children.next(visit);
        children.close(visited)
    }

    #[inline(always)]
    fn items<V: Visitor<'de>>(self, likeliest: Kind, visitor: V) -> Result<V::Value, Fault> {
        let count = match self.number_of(likeliest)? {
            Some(count) => count,
            None => self.other_items()?,
        };
        Children::of(self, count)?.visit_seq(visitor)
    }

    fn other_items(self) -> Result<u64, Fault> {
        match self.head()? {
            Head { kind: Kind::List | Kind::Tuple | Kind::Set, number, .. } => Ok(number),
            _ => Err(self.give_up()),
        }
    }

    /// As `deserialize_any`, if the next value is of one of these kinds.
    fn any_of<V: Visitor<'de>>(self, takes: fn(Head<'_>) -> bool, visitor: V) -> Result<V::Value, Fault> {
        let head = self.head()?;
        if takes(head) { self.any(head, visitor) } else { Err(self.give_up()) }
    }

    fn any<V: Visitor<'de>>(self, head: Head<'r>, visitor: V) -> Result<V::Value, Fault> {
        let name = |label: Option<&'r super::definitions::Definition>| {
            Some(label?.names.first()?.get(self.source.labels))
        };
        match (head.kind, head.number) {
            (Kind::Text, len) => visitor.visit_borrowed_str(self.text(len)?),
            (Kind::Bytes, len) => {
                let bytes = self.source.blob(len, self.offsets);
                visitor.visit_borrowed_bytes(self.or_give_up(bytes)?)
            }
            (Kind::Optional, 0) => visitor.visit_none(),
            (Kind::Optional, 1) => self.only_child(|child| visitor.visit_some(child)),
            (Kind::Newtype, 0) => visitor.visit_unit(),
            // How a buffer is given a key's newtype depends on what that holds.
            (Kind::Newtype, 1) if is_buffer::<V::Value>() => self.only_child(|child| match child.is_text() {
                true => Err(child.give_up()),
                false => visitor.visit_newtype_struct(child),
            }),
            (Kind::Newtype, 1) => self.only_child(|child| child.deserialize_any(visitor)),
            (Kind::Variant, 0) => visitor.visit_borrowed_str(self.or_give_up(name(head.label))?),
            (Kind::Variant, 1) | (Kind::Map | Kind::Record, _) => {
                Children::of(self, head.number)?.visit_map(head, visitor)
            }
            (Kind::List | Kind::Tuple | Kind::Set, count) => Children::of(self, count)?.visit_seq(visitor),
            _ => match self.source.scalar(head, self.offsets) {
                Some(Value::Char16(_)) | None => Err(self.give_up()),
                Some(value @ (Value::F32(_) | Value::F64(_))) if makes_it_null::<V::Value>(value) => {
                    Err(self.give_up())
                }
                Some(value) => visit_scalar(value, visitor).unwrap_or_else(|_| Err(self.give_up())),
            },
        }
    }

    /// Whether the next value is. Text with a label never gets here.
    fn is_text(&self) -> bool {
        tag::family(Kind::Text).has(self.source.peek(self.offsets))
    }
}

macro_rules! numbers {
    ($($method:ident $visit:ident $kind:ident $convert:expr;)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            let bits = match Kind::$kind {
                Kind::I128 | Kind::U128 => None,
                Kind::F32 | Kind::F64 => self.source.wide(tag::family(Kind::$kind), self.offsets),
                kind => self.number_of(kind)?,
            };
            visitor.$visit(match bits.map(|bits| Value::from_bits(Kind::$kind, bits.into())) {
                Some(Value::$kind(number)) => number,
                _ => self.scalar($convert)?,
            })
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_, 'de> {
    type Error = Fault;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let head = self.head()?;
        self.any(head, visitor)
    }

    numbers! {
        deserialize_bool visit_bool Bool |value| if let Value::Bool(value) = value { Some(value) } else { None };
        deserialize_i8 visit_i8 I8 number::integer;
        deserialize_i16 visit_i16 I16 number::integer;
        deserialize_i32 visit_i32 I32 number::integer;
        deserialize_i64 visit_i64 I64 number::integer;
        deserialize_i128 visit_i128 I128 number::integer;
        deserialize_u8 visit_u8 U8 number::integer;
        deserialize_u16 visit_u16 U16 number::integer;
        deserialize_u32 visit_u32 U32 number::integer;
        deserialize_u64 visit_u64 U64 number::integer;
        deserialize_u128 visit_u128 U128 number::integer;
        deserialize_f32 visit_f32 F32 number::single;
        deserialize_f64 visit_f64 F64 number::double;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.number_of(Kind::Text)? {
            Some(len) => visitor.visit_borrowed_str(self.text(len)?),
            None => visitor
                .visit_char(self.scalar(|value| if let Value::Char(it) = value { Some(it) } else { None })?),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.number_of(Kind::Char)? {
            Some(number) => visitor.visit_char(self.or_give_up(char::from_u32(number as u32))?),
            None => self.deserialize_str(visitor),
        }
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let Some(len) = self.number_of(Kind::Bytes)? else { return self.items(Kind::List, visitor) };
        let bytes = self.source.blob(len, self.offsets);
        visitor.visit_borrowed_bytes(self.or_give_up(bytes)?)
    }

    #[inline]
    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.head()? {
            Head { kind: Kind::Null | Kind::Unit | Kind::Newtype, number: 0, .. } => visitor.visit_unit(),
            _ => Err(self.give_up()),
        }
    }

    #[inline]
    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.items(Kind::List, visitor)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.items(Kind::Tuple, visitor)
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.items(Kind::Tuple, visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.head()? {
            head @ Head { kind: Kind::Map | Kind::Record, .. } => {
                Children::of(self, head.number)?.visit_map(head, visitor)
            }
            _ => Err(self.give_up()),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.head()? {
            Head { kind: Kind::Record, label: Some(label), .. }
                if label.is_in_order(fields, type_name::<V>(), self.source.labels) =>
            {
                Children::of(self, fields.len() as u64)?.visit_seq(visitor)
            }
            head @ Head { kind: Kind::Map | Kind::Record, .. } => by_name(self, head, visitor),
            _ => Err(self.give_up()),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let tag = self.source.peek(self.offsets);
        let is_some = match tag.wrapping_sub(tag::family(Kind::Optional).first) {
            count @ ..=1 => count == 1,
            _ if tag == tag::family(Kind::Null).first => false,
            _ => return Err(self.give_up()),
        };
        advance(&self.offsets.tag, 1);
        if is_some { self.only_child(|child| visitor.visit_some(child)) } else { visitor.visit_none() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.head()? {
            Head { kind: Kind::Newtype, number: 1, .. } if name != STRONG && name != WEAK => {
                self.only_child(|child| visitor.visit_newtype_struct(child))
            }
            _ => Err(self.give_up()),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Head { kind: Kind::Variant, number: count @ ..=1, label: Some(label) } = self.head()? else {
            return Err(self.give_up());
        };
        let name = label.names[0].among(variants, self.source.labels);
        let mut payload = Children::of(self, count)?;
        let visited = visitor.visit_enum(Case { name, payload: &mut payload });
        payload.close(visited)
    }

    /// Only a name. The graph's reader has rules of its own for other keys, and a tag that is read by position would
    /// take a number.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.any_of(|head| matches!(head.kind, Kind::Text | Kind::Variant), visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let skipped = self.source.skip(self.offsets);
        self.or_give_up(skipped).and_then(|()| visitor.visit_unit())
    }
}

/// Apart, so that the usual way to read a struct stays small.
#[inline(never)]
fn by_name<'r, 'de, V: Visitor<'de>>(
    reader: Reader<'r, 'de>,
    head: Head<'r>,
    visitor: V,
) -> Result<V::Value, Fault> {
    Children::of(reader, head.number)?.visit_map(head, visitor)
}
