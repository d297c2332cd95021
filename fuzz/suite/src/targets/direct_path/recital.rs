//! Any series of calls that a `Serialize` could make, also one that fails, or goes on after a failure.

use std::rc::Rc;

use serde::ser::{
    Error, SerializeMap, SerializeSeq, SerializeStruct, SerializeStructVariant, SerializeTuple,
    SerializeTupleStruct, SerializeTupleVariant,
};
use serde::{Deserialize, Serialize, Serializer};
use truecopy::Value;
use truecopy::sharing::{Shared, WeakRef};
use truecopy_harness::Source;
use truecopy_harness::plan::Plan;

/// Names are windows on this, so that one name has several addresses, and one address several names.
const LETTERS: &str = "abab éa";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Calls {
    Scalar(Plan),
    Text(String),
    Bytes(Vec<u8>),
    /// With no child, it is `None` or a unit.
    Wrapper(Wrapper, u8, Option<Box<Calls>>),
    /// Each child has the name that it takes as a field.
    Compound {
        kind: Compound,
        name: u8,
        children: Vec<(u8, Calls)>,
        goes_on: bool,
    },
    /// So many unit variants, each with a label of its own.
    Labels(u16),
    /// So many options around it.
    Deep(u16, Box<Calls>),
    Strong(u8),
    Weak(u8),
    /// It writes this, if anything, and then returns an error.
    Failure(Option<Box<Calls>>),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Wrapper {
    Option,
    Newtype,
    Variant,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Compound {
    Seq,
    Tuple,
    TupleStruct,
    TupleVariant,
    Map,
    Struct,
    StructVariant,
}

pub(super) fn name(number: u8) -> &'static str {
    let (start, len) = (usize::from(number % 6), usize::from(number / 6 % 3));
    LETTERS.get(start..start + len).unwrap_or("é")
}

impl Calls {
    /// Only an unruly one fails or has pointers, since the direct reader leaves those records to the graph's.
    pub fn generate(source: &mut Source<'_>, depth: u32, is_unruly: bool) -> Self {
        let child = |source: &mut Source<'_>| Self::generate(source, depth - 1, is_unruly);
        let boxed =
            |source: &mut Source<'_>| (depth > 0 && !source.one_in(4)).then(|| Box::new(child(source)));
        match source.below(if is_unruly { 20 } else { 16 }) {
            choice @ 6..13 if depth > 0 => {
                use Compound::*;
                let kind = [Seq, Tuple, TupleStruct, TupleVariant, Map, Struct, StructVariant][choice - 6];
                let (name, goes_on) = (source.byte(), is_unruly && source.one_in(2));
                let mut children = source.several(0, 4, |source| (source.byte(), child(source)));
                children.truncate(if kind == Map && !is_unruly { children.len() / 2 * 2 } else { 4 });
                Self::Compound { kind, name, children, goes_on }
            }
            3 => Self::Text(source.word()),
            4 => Self::Bytes(source.several(0, 3, Source::byte)),
            5 | 13 | 14 => Self::Wrapper(
                source.pick(&[Wrapper::Option, Wrapper::Newtype, Wrapper::Variant]),
                source.byte(),
                boxed(source),
            ),
            15 if depth > 0 && source.one_in(8) => {
                Self::Deep(source.pick(&[14, 17, 40, 997, 1997]), Box::new(child(source)))
            }
            15 => Self::Labels(source.pick(&[3, 15, 16, 17, 17, 20, 130, 258])),
            16 | 17 => Self::Strong(source.byte()),
            18 if source.one_in(3) => Self::Weak(source.byte()),
            18 | 19 => Self::Failure(boxed(source)),
            _ => {
                let choice = source.byte();
                Self::Scalar(source.scalar(choice))
            }
        }
    }

    pub fn count(&self) -> usize {
        1 + match self {
            Self::Wrapper(.., Some(child)) | Self::Failure(Some(child)) | Self::Deep(_, child) => {
                child.count()
            }
            Self::Compound { children, .. } => children.iter().map(|(_, child)| child.count()).sum(),
            _ => 0,
        }
    }
}

/// What a pointer holds. It may hold the pointers before it.
pub(super) struct Target(Calls, Vec<Rc<Target>>);

pub(super) fn pointers(shared: &[Calls]) -> Vec<Rc<Target>> {
    shared.iter().fold(Vec::new(), |earlier, calls| {
        [earlier.clone(), vec![Rc::new(Target(calls.clone(), earlier))]].concat()
    })
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Recital { calls: &self.0, pointers: &self.1 }.serialize(serializer)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Recital<'r> {
    pub(super) calls: &'r Calls,
    pub(super) pointers: &'r [Rc<Target>],
}

struct Deep<'r>(u16, Recital<'r>);

impl Serialize for Deep<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            0 => self.1.serialize(serializer),
            levels => serializer.serialize_some(&Deep(levels - 1, self.1)),
        }
    }
}

struct UnitVariant(u32);

impl Serialize for UnitVariant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit_variant("Many", self.0, "a")
    }
}

impl Serialize for Recital<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let of = |calls| Recital { calls, ..*self };
        let pointer = |number: u8| self.pointers.get(usize::from(number).checked_rem(self.pointers.len())?);
        match self.calls {
            Calls::Scalar(plan) => {
                macro_rules! scalars {
                    ($($kind:ident)*) => {
                        match plan.to_graph().root().value() {
                            $(Value::$kind(value) => value.serialize(serializer),)*
                            _ => serializer.serialize_unit(),
                        }
                    };
                }
                scalars!(Bool Char F32 F64 I8 I16 I32 I64 I128 U8 U16 U32 U64 U128)
            }
            Calls::Text(text) => serializer.serialize_str(text),
            Calls::Bytes(bytes) => serializer.serialize_bytes(bytes),
            &Calls::Wrapper(kind, number, ref child) => {
                match (kind, child.as_deref().map(of), name(number)) {
                    (Wrapper::Option, child, _) => child.serialize(serializer),
                    (Wrapper::Newtype, None, name) => serializer.serialize_unit_struct(name),
                    (Wrapper::Newtype, Some(child), name) => {
                        serializer.serialize_newtype_struct(name, &child)
                    }
                    (Wrapper::Variant, None, name) => {
                        serializer.serialize_unit_variant("E", (number % 2).into(), name)
                    }
                    (Wrapper::Variant, Some(child), name) => {
                        serializer.serialize_newtype_variant("E", 200, name, &child)
                    }
                }
            }
            &Calls::Compound { kind, name: number, ref children, goes_on } => {
                let (own, len) = (name(number), children.len());
                macro_rules! filled {
                    ($opened:expr, |$open:ident, $field:pat_param, $child:ident| $add:expr) => {{
                        let mut $open = $opened?;
                        for ($field, $child) in
                            children.iter().map(|(field, child)| (name(*field), of(child)))
                        {
                            $add.or_else(|error| if goes_on { Ok(()) } else { Err(error) })?;
                        }
                        $open.end()
                    }};
                }
                let mut is_key = false;
                match kind {
                    Compound::Seq => {
                        filled!(serializer.serialize_seq(None), |open, _, it| open.serialize_element(&it))
                    }
                    Compound::Tuple => {
                        filled!(serializer.serialize_tuple(len), |open, _, it| open.serialize_element(&it))
                    }
                    Compound::TupleStruct => {
                        filled!(serializer.serialize_tuple_struct(own, len), |open, _, it| open
                            .serialize_field(&it))
                    }
                    Compound::TupleVariant => {
                        filled!(serializer.serialize_tuple_variant("E", 0, own, len), |open, _, it| open
                            .serialize_field(&it))
                    }
                    Compound::Struct => {
                        filled!(serializer.serialize_struct(own, len), |open, field, it| open
                            .serialize_field(field, &it))
                    }
                    Compound::StructVariant => {
                        filled!(serializer.serialize_struct_variant("E", 1, own, len), |open, field, it| open
                            .serialize_field(field, &it))
                    }
                    Compound::Map => filled!(serializer.serialize_map(None), |open, _, it| {
                        is_key = !is_key;
                        if is_key { open.serialize_key(&it) } else { open.serialize_value(&it) }
                    }),
                }
            }
            Calls::Labels(count) => serializer.collect_seq((0..u32::from(*count).min(300)).map(UnitVariant)),
            Calls::Deep(levels, inner) => Deep(*levels, of(inner)).serialize(serializer),
            Calls::Strong(number) => pointer(*number).cloned().map(Shared).serialize(serializer),
            Calls::Weak(number) => {
                pointer(*number).map(WeakRef::to).unwrap_or_default().serialize(serializer)
            }
            Calls::Failure(child) => {
                child.as_deref().map_or(Ok(()), |child| of(child).serialize(serializer).map(drop))?;
                Err(S::Error::custom("it failed"))
            }
        }
    }
}
