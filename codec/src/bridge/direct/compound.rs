//! A container being written. Nothing else reaches its tier while it is open, so its own tag can wait for its end.

use std::mem;

use serde::{Serialize, ser};

use super::super::fault::Fault;
use super::names::Place;
use super::tier::{Columns, Tier};
use super::write::{Nest, Pen, Slot, write_with_room};
use crate::Kind;
use crate::graph::tag;

/// How many children a container takes between two looks at the limits.
const QUIET_CHILDREN: usize = 1 << 16;

pub(super) struct Compound<'w> {
    own: &'w mut Columns,
    below: &'w mut Tier,
    pen: &'w mut Pen,
    nest: Nest,
    kind: Kind,
    /// Its label so far, if it has one.
    place: Option<Place>,
    /// The variant whose payload this is.
    case: Option<Place>,
    /// The index of its first child, in the tier below.
    first: usize,
    children: usize,
    /// How many of them the pen has counted.
    counted: usize,
    /// From so many children on, the next needs care.
    quiet_until: usize,
    /// A child failed, and may have left a part of itself. A `Serialize` may go on after that.
    is_spoiled: bool,
}

impl<'w> Compound<'w> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(Slot { tier, pen }: Slot<'w>, kind: Kind, place: Option<Place>, case: Option<Place>) -> Self {
        let (nest, (own, below)) = (pen.nest(matches!(kind, Kind::List | Kind::Map)), tier.split());
        let (first, quiet_until) = (below.columns.len(), if nest.is_shallow() { QUIET_CHILDREN } else { 0 });
        Self {
            own,
            below,
            pen,
            nest,
            kind,
            place,
            case,
            first,
            children: 0,
            counted: 0,
            quiet_until,
            is_spoiled: false,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<T: Serialize + ?Sized>(&mut self, name: Option<&'static str>, value: &T) -> Result<(), Fault> {
        // Until the child is whole, since a panic too may be caught.
        let (was_spoiled, mut quiet_until) =
            (mem::replace(&mut self.is_spoiled, true), mem::take(&mut self.quiet_until));
        let written = if self.children < quiet_until {
            Slot { tier: self.below, pen: self.pen }.write(value)
        } else {
            let care = Care {
                keep: was_spoiled.then_some(self.first + self.children),
                uncounted: self.children - self.counted,
                has_level: self.nest.has_level(),
            };
            self.counted = self.children;
            quiet_until = if self.nest.is_shallow() { self.children + QUIET_CHILDREN } else { 0 };
            care.write(Slot { tier: self.below, pen: self.pen }, value)
        };
        if let Err(fault) = written {
            return Err(blame(
                self.pen,
                self.below,
                fault,
                (self.kind, self.case, name),
                (self.first, self.children),
            ));
        }
        (self.is_spoiled, self.quiet_until, self.children) = (false, quiet_until, self.children + 1);
        if let (Some(place), Some(name)) = (&mut self.place, name) {
            *place = self.pen.names.step(*place, name);
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn close(self) -> Result<(), Fault> {
        if self.is_spoiled {
            self.pen.roll_back(self.below, self.first + self.children);
        }
        if self.kind == Kind::Map {
            self.kind.check_children(self.children as u32)?;
        }
        self.pen.count(self.children - self.counted)?;
        let extent = self.children as u64;
        match self.place {
            Some(place) => self
                .own
                .put_labelled(self.pen.names.label(place)?, (self.kind != Kind::Record).then_some(extent)),
            None => self.own.put(tag::family(self.kind), extent),
        }
        Ok(())
    }
}

/// What is seldom needed before a child.
struct Care {
    /// How many values of its tier are whole, if others are not.
    keep: Option<usize>,
    uncounted: usize,
    has_level: bool,
}

impl Care {
    #[cold]
    #[inline(never)]
    fn write<T: Serialize + ?Sized>(self, slot: Slot<'_>, value: &T) -> Result<(), Fault> {
        self.keep.into_iter().for_each(|values| slot.pen.roll_back(slot.tier, values));
        slot.pen.count(self.uncounted)?;
        write_with_room(self.has_level, slot, value)
    }
}

/// It takes the container's parts and not the container, which can then stay in registers.
#[cold]
#[inline(never)]
fn blame(
    pen: &mut Pen,
    below: &mut Tier,
    fault: Fault,
    (kind, case, name): (Kind, Option<Place>, Option<&'static str>),
    (first, offset): (usize, usize),
) -> Fault {
    let fault = match name {
        Some(name) => pen.blame_field(fault, name),
        None if kind == Kind::Map => pen.blame_entry(fault, below, first, offset),
        None => pen.blame_item(fault, offset),
    };
    match case {
        Some(case) => pen.blame_variant(fault, case),
        None => fault,
    }
}

macro_rules! compounds {
    ($($trait:ident { $($method:ident($($name:ident)?))* })*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = Fault;

            $(#[cfg_attr(not(debug_assertions), inline(always))]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Fault> {
                self.add(None$(.or(Some($name)))?, value)
            })*

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn end(self) -> Result<(), Fault> {
                self.close()
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(name) }
    SerializeStructVariant { serialize_field(name) }
}
