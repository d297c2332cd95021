//! The direct serializer. Each value goes to the end of its tier.

use std::any::type_name;
use std::cell::RefCell;

use serde::{Serialize, Serializer};

use super::super::ancestors::{self, Ancestor};
use super::super::claims::{self, Held};
use super::super::depth::{self, Level};
use super::super::fault::{Fault, Problem};
use super::super::identity::{Allocation, STRONG, WEAK, WRITING};
use super::super::sharing;
use super::super::write::Case;
use super::MOST_KEPT_BYTES;
use super::compound::Compound;
use super::names::{Head, Names, Place};
use super::pointers::{Pointers, Position};
use super::tier::{Assembly, Tier};
use crate::graph::tag::{self, Family};
use crate::graph::value::{self, Bits};
use crate::{Graph, Kind, Limits, Result, Value};

/// How many calls, one inside another, keep their working memory.
const MOST_KEPT_DESKS: usize = 4;

/// What one call has besides its tiers.
#[derive(Default)]
pub(super) struct Pen {
    pub names: Names,
    pub assembly: Assembly,
    /// The values that containers have told of so far, and the bytes of all text and blobs.
    values: usize,
    bytes: usize,
    /// The bytes that the tiers keep from call to call.
    kept: usize,
    /// As in the graph's writer.
    bare_arc: Option<&'static str>,
    pub pointers: Option<Box<Pointers>>,
    /// What a fault's path goes through.
    pub stand_ins: Option<Box<Graph>>,
}

#[derive(Default)]
struct Desk {
    root: Tier,
    pen: Pen,
}

thread_local! {
    /// A call takes one, and gives it back only if it succeeds, so no failure leaves anything behind.
    #[allow(clippy::vec_box, reason = "one is large, and is moved twice in each call")]
    static DESKS: RefCell<Vec<Box<Desk>>> = const { RefCell::new(Vec::new()) };
}

/// Appends the record of `value`, or leaves `out` as it was. Gives the allocations in it.
#[inline]
pub(in crate::bridge) fn write<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Result<Vec<Held>> {
    let mut desk = Desk::take();
    let Desk { root, pen } = &mut *desk;
    let write = || {
        let nest = pen.nest(false);
        write_with_room(nest.has_level(), Slot { tier: root, pen }, value)
    };
    let (written, in_fields) = claims::document(write);
    desk.finish(written, in_fields, out)
}

/// Whether a record of ours is that of `None`. Its last byte is its only tag.
pub(in crate::bridge) fn is_none(record: &[u8]) -> bool {
    matches!(record, [_, _, _, _, 0, 1, 0, 0, tag] if *tag == tag::family(Kind::Optional).first)
}

impl Desk {
    fn take() -> Box<Self> {
        DESKS.try_with(|desks| desks.borrow_mut().pop()).ok().flatten().unwrap_or_default()
    }

    fn finish(
        mut self: Box<Self>,
        written: Result<(), Fault>,
        in_fields: Vec<Held>,
        out: &mut Vec<u8>,
    ) -> Result<Vec<Held>> {
        let (Self { root, pen }, start) = (&mut *self, out.len());
        written.map_err(|fault| pen.error(fault, root))?;
        pen.stand_ins = None;
        root.assemble(&mut pen.names, &mut pen.assembly, out)?;
        let held = match pen.pointers.take() {
            Some(pointers) => pointers.link(root, in_fields, out, start)?,
            None => in_fields,
        };
        (pen.values, pen.bytes) = (0, 0);
        pen.kept += root.clear();
        if pen.kept <= MOST_KEPT_BYTES && !pen.names.is_overgrown() {
            let _ = DESKS.try_with(|desks| {
                let mut desks = desks.borrow_mut();
                if desks.len() < MOST_KEPT_DESKS {
                    desks.push(self);
                }
            });
        }
        Ok(held)
    }
}

/// The level of a container's children, or nothing if that is too deep. An empty container is never too deep.
pub(super) struct Nest(Option<Level>);

impl Nest {
    /// Whether its values need no look at the depth or the stack.
    #[inline(always)]
    pub fn is_shallow(&self) -> bool {
        self.0.as_ref().is_some_and(Level::is_shallow)
    }

    #[inline(always)]
    pub fn has_level(&self) -> bool {
        self.0.is_some()
    }
}

#[inline(never)]
pub(super) fn write_with_room<T: Serialize + ?Sized>(
    has_level: bool,
    slot: Slot<'_>,
    value: &T,
) -> Result<(), Fault> {
    if !has_level {
        return Err(Problem::TooDeep(depth::levels()).into());
    }
    if depth::is_exhausted() {
        return Err(Problem::TooDeep(depth::levels() - 1).into());
    }
    depth::with_room(0, || slot.write(value))
}

impl Pen {
    #[inline(always)]
    pub fn nest(&mut self, is_collection: bool) -> Nest {
        if self.bare_arc.is_some() {
            self.bare_arc.take().into_iter().filter(|_| is_collection).for_each(Ancestor::hide);
        }
        Nest(Level::try_enter(Limits::default().max_depth()))
    }

    #[inline(always)]
    pub fn count(&mut self, values: usize) -> Result<(), Fault> {
        self.values += values;
        Ok(Limits::default().check_values(self.values as u64).map(drop)?)
    }

    #[inline(always)]
    fn count_bytes(&mut self, more: usize) -> Result<(), Fault> {
        self.bytes = Limits::default().check_bytes(self.bytes as u64 + more as u64)?;
        Ok(())
    }

    /// Removes all but the first so many values of `tier`, and all that those do not hold.
    #[cold]
    pub fn roll_back(&mut self, tier: &mut Tier, values: usize) {
        // A tier that this empties is not counted, so the tiers are not kept.
        self.kept = MOST_KEPT_BYTES + 1;
        let lengths = tier.keep(values, &self.names.definitions);
        self.pointers.iter_mut().for_each(|pointers| pointers.keep(tier.depth, &lengths));
    }
}

/// Where one value is to go.
pub(super) struct Slot<'w> {
    pub tier: &'w mut Tier,
    pub pen: &'w mut Pen,
}

/// Whether a value must count as an [`Ancestor`]. The commonest that need not are told by tests that the compiler makes.
#[inline(always)]
fn may_own_pointer<T: ?Sized>() -> bool {
    let name = type_name::<T>();
    let is_primitive = matches!(name.as_bytes(), [b'&', _, _] | [b'&', _, _, _] | b"&bool" | b"&usize");
    let is_text = name == type_name::<String>() || name == type_name::<&String>();
    (std::mem::needs_drop::<T>() || name.starts_with('&')) && !is_primitive && !is_text
}

type Written = Result<(), Fault>;

impl<'w> Slot<'w> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write<T: Serialize + ?Sized>(self, value: &T) -> Written {
        let Self { tier, pen } = self;
        let arc = ancestors::bare_arc::<T>();
        if !may_own_pointer::<T>() {
            return value.serialize(Slot { tier, pen });
        }
        let _ancestor = Ancestor::enter(value);
        match arc {
            Some(arc) if ancestors::locks_a_box(arc) => Ancestor::hide(arc),
            Some(_) => pen.bare_arc = arc,
            None => return value.serialize(Slot { tier, pen }),
        }
        let written = value.serialize(Slot { tier, pen });
        pen.bare_arc = None;
        written
    }

    fn position(&self) -> Position {
        (self.tier.depth, self.tier.columns.len())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn labelled(&mut self, head: Head, extent: u64) -> Result<Place, Fault> {
        let place = self.pen.names.begin(head);
        self.tier.columns.put_labelled(self.pen.names.label(place)?, Some(extent));
        Ok(place)
    }

    #[inline(always)]
    fn newtype(&mut self, name: &'static str, extent: u8) -> Written {
        if name.is_empty() {
            self.tier.columns.put_tag(tag::family(Kind::Newtype).first + extent);
            return Ok(());
        }
        self.labelled(Head::of(Kind::Newtype, name), extent.into()).map(drop)
    }

    #[inline(always)]
    fn variant(&mut self, (type_name, index, member): Case, extent: u64) -> Result<Place, Fault> {
        self.labelled(Head { kind: Kind::Variant, type_name, index, member }, extent)
    }

    /// That of the one child of the value that was put here last.
    #[inline(always)]
    fn inner(&mut self) -> Slot<'_> {
        Slot { tier: self.tier.split().1, pen: self.pen }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_inner<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        let nest = self.pen.nest(false);
        self.pen.values += 1;
        if nest.is_shallow() {
            self.inner().write(value)
        } else {
            write_with_room(nest.has_level(), self.inner(), value)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open(self, kind: Kind, type_name: &'static str) -> Result<Compound<'w>, Fault> {
        let place = (kind == Kind::Record || !type_name.is_empty())
            .then(|| self.pen.names.begin(Head::of(kind, type_name)));
        Ok(Compound::new(self, kind, place, None))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open_variant(mut self, kind: Kind, case: Case) -> Result<Compound<'w>, Fault> {
        let variant = self.variant(case, 1)?;
        let Self { tier, pen } = self;
        let place =
            (kind == Kind::Record).then(|| pen.names.begin(Head { member: case.2, ..Head::of(kind, "") }));
        Ok(Compound::new(Slot { tier: tier.split().1, pen }, kind, place, Some(variant)))
    }

    #[inline(always)]
    fn blob(self, family: Family, bytes: &[u8]) -> Written {
        self.tier.columns.blobs.extend_from_slice(bytes);
        self.tier.columns.put(family, bytes.len() as u64);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scalar(self, value: Value) -> Written {
        match value.bits() {
            Bits::Scalar(kind @ (Kind::F32 | Kind::F64), bits) => {
                self.tier.columns.put_wide(tag::family(kind), bits)
            }
            Bits::Scalar(kind, bits) => self.tier.columns.put(tag::family(kind), bits),
            Bits::Wide(kind, bits) => {
                self.pen.bytes += value::significant_len(bits);
                return self.blob(tag::family(kind), &bits.to_le_bytes()[..value::significant_len(bits)]);
            }
            Bits::Node(_) => unreachable!("serde's scalars are no nodes"),
        }
        Ok(())
    }

    fn strong<T: Serialize + ?Sized>(mut self, allocation: Allocation, contents: &T) -> Written {
        let (address, here) = (allocation.address, self.position());
        let pointers = self.pen.pointers.get_or_insert_default();
        if let Some((node, is_whole, held)) = pointers.strong.get_mut(&address) {
            held.mentions += 1;
            pointers.mentions.push((here, is_whole.then_some(*node).ok_or(Problem::StrongCycle)?));
            return self.scalar(Value::Null);
        }
        pointers.strong.insert(address, (here, false, Held { allocation, mentions: 1 }));
        // If this fails and the caller goes on, rolling back forgets the pointer.
        self.newtype(STRONG, 1)?;
        self.write_inner(contents)?;
        self.pen.pointers.get_or_insert_default().strong.entry(address).and_modify(|entry| entry.1 = true);
        Ok(())
    }

    fn weak(mut self, target: Option<Allocation>) -> Written {
        self.newtype(WEAK, 1)?;
        let null = self.inner();
        if let Some(target) = target {
            let (here, may_dangle) = (null.position(), target.owners == 0 || sharing::is_standalone());
            null.pen.pointers.get_or_insert_default().weak.push((here, target, may_dangle));
        }
        null.scalar(Value::Null)
    }
}

macro_rules! scalars {
    ($($method:ident $type:ty,)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $method(self, value: $type) -> Written {
            self.scalar(value.into())
        }
    )*};
}

type Opened<'w> = Result<Compound<'w>, Fault>;

impl<'w> Serializer for Slot<'w> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Compound<'w>;
    type SerializeTuple = Compound<'w>;
    type SerializeTupleStruct = Compound<'w>;
    type SerializeTupleVariant = Compound<'w>;
    type SerializeMap = Compound<'w>;
    type SerializeStruct = Compound<'w>;
    type SerializeStructVariant = Compound<'w>;

    scalars! {
        serialize_char char, serialize_f32 f32, serialize_f64 f64,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_bool(self, value: bool) -> Written {
        self.tier.columns.put_tag(tag::family(Kind::Bool).first + u8::from(value));
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_str(self, text: &str) -> Written {
        self.pen.count_bytes(text.len())?;
        self.tier.columns.text.extend_from_slice(text.as_bytes());
        self.tier.columns.put(tag::family(Kind::Text), text.len() as u64);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        self.pen.count_bytes(bytes.len())?;
        self.blob(tag::family(Kind::Bytes), bytes)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_none(self) -> Written {
        self.tier.columns.put_tag(tag::family(Kind::Optional).first);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Written {
        self.tier.columns.put_tag(tag::family(Kind::Optional).first + 1);
        self.write_inner(value)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_unit(self) -> Written {
        self.tier.columns.put_tag(tag::family(Kind::Unit).first);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_unit_struct(mut self, name: &'static str) -> Written {
        self.newtype(name, 0)
    }

    /// A derive's arms then become one call with its names from a table, and there is no branch to mispredict.
    #[inline(never)]
    fn serialize_unit_variant(self, type_name: &'static str, index: u32, member: &'static str) -> Written {
        let place = self.pen.names.begin_any_variant(Head { kind: Kind::Variant, type_name, index, member });
        self.tier.columns.put_labelled(self.pen.names.label(place)?, Some(0));
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(mut self, name: &'static str, value: &T) -> Written {
        if name == WEAK {
            return self.weak(WRITING.take());
        }
        if name == STRONG
            && let Some(allocation) = WRITING.take()
        {
            return self.strong(allocation, value);
        }
        self.newtype(name, 1)?;
        self.write_inner(value)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Written {
        let place = self.variant((name, index, variant), 1)?;
        self.write_inner(value).map_err(|fault| self.pen.blame_variant(fault, place))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_seq(self, _: Option<usize>) -> Opened<'w> {
        self.open(Kind::List, "")
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_tuple(self, _: usize) -> Opened<'w> {
        self.open(Kind::Tuple, "")
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Opened<'w> {
        self.open(Kind::Tuple, name)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_tuple_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        _: usize,
    ) -> Opened<'w> {
        self.open_variant(Kind::Tuple, (name, index, variant))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_map(self, _: Option<usize>) -> Opened<'w> {
        self.open(Kind::Map, "")
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_struct(self, name: &'static str, _: usize) -> Opened<'w> {
        self.open(Kind::Record, name)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_struct_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        _: usize,
    ) -> Opened<'w> {
        self.open_variant(Kind::Record, (name, index, variant))
    }
}
