//! A type that asks for each part as some calls would have written it, takes whatever it is given, and tells what that was.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use serde::de::{
    DeserializeSeed, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor,
};
use serde::{Deserialize, Deserializer};
use truecopy::Kind;

use super::recital::{Calls, Compound, Wrapper};

/// Each call to its visitor.
pub(crate) struct Trace(pub(super) String);

thread_local! {
    /// `from_record` takes no seed.
    static ASKING: RefCell<Option<Rc<Calls>>> = const { RefCell::new(None) };
}

/// While `read` runs, a [`Trace`] asks as `calls` say.
pub(super) fn asking_as<T>(calls: &Calls, read: impl FnOnce() -> T) -> T {
    ASKING.set(Some(Rc::new(calls.clone())));
    let result = read();
    ASKING.take();
    result
}

impl<'de> Deserialize<'de> for Trace {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Asker(ASKING.with_borrow(Clone::clone).as_deref()).deserialize(deserializer).map(Self)
    }
}

/// With no calls, it asks for anything.
#[derive(Clone, Copy)]
struct Asker<'c>(Option<&'c Calls>);

impl<'c> Asker<'c> {
    fn child(self, index: usize) -> Self {
        Self(match self.0 {
            Some(Calls::Wrapper(.., child)) => child.as_deref(),
            Some(Calls::Compound { children, .. }) => children.get(index).map(|(_, child)| child),
            _ => None,
        })
    }

    /// The number of its name, some of which make it ask in another way.
    fn quirk(self) -> u8 {
        match self.0 {
            Some(&(Calls::Wrapper(_, name, _) | Calls::Compound { name, .. })) => name / 18,
            _ => 0,
        }
    }
}

const IGNORES: u8 = 9;
const READS_NOTHING: u8 = 10;
const STOPS_EARLY: u8 = 11;
const SWALLOWS_ERRORS: u8 = 12;
const IDENTIFIES: u8 = 13;
const ASKS_FOR_ANY: u8 = 14;

impl<'de> DeserializeSeed<'de> for Asker<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<String, D::Error> {
        let asked = match (self.quirk(), self.0) {
            (IGNORES, _) => IgnoredAny::deserialize(from).map(|_| "ignored".to_owned()),
            (READS_NOTHING, _) => Ok("unread".to_owned()),
            (IDENTIFIES, _) => from.deserialize_identifier(self),
            (ASKS_FOR_ANY, _) => from.deserialize_any(self),
            (_, Some(Calls::Scalar(plan))) => {
                macro_rules! scalars {
                    ($($kind:ident $method:ident)*) => {
                        match plan.to_graph().root().kind() {
                            $(Kind::$kind => from.$method(self),)*
                            _ => from.deserialize_unit(self),
                        }
                    };
                }
                scalars! {
                    Bool deserialize_bool Char deserialize_char F32 deserialize_f32 F64 deserialize_f64
                    I8 deserialize_i8 I16 deserialize_i16 I32 deserialize_i32 I64 deserialize_i64 I128 deserialize_i128
                    U8 deserialize_u8 U16 deserialize_u16 U32 deserialize_u32 U64 deserialize_u64 U128 deserialize_u128
                }
            }
            (_, Some(Calls::Text(_))) => from.deserialize_string(self),
            (_, Some(Calls::Bytes(_))) => from.deserialize_bytes(self),
            (_, Some(Calls::Wrapper(Wrapper::Option, ..))) => from.deserialize_option(self),
            (_, Some(Calls::Wrapper(Wrapper::Newtype, _, None))) => from.deserialize_unit_struct("", self),
            (_, Some(Calls::Wrapper(Wrapper::Newtype, ..))) => from.deserialize_newtype_struct("", self),
            (_, Some(Calls::Wrapper(..))) => from.deserialize_enum("", &["a", "ab"], self),
            (_, Some(Calls::Compound { kind, .. })) => match kind {
                Compound::Seq => from.deserialize_seq(self),
                Compound::Tuple | Compound::TupleStruct => from.deserialize_tuple(2, self),
                Compound::Map => from.deserialize_map(self),
                Compound::Struct => from.deserialize_struct("", &["a"], self),
                Compound::TupleVariant | Compound::StructVariant => from.deserialize_enum("", &["b"], self),
            },
            _ => from.deserialize_any(self),
        };
        asked
            .or_else(|error| if self.quirk() == SWALLOWS_ERRORS { Ok(error.to_string()) } else { Err(error) })
    }
}

macro_rules! leaves {
    ($($method:ident $type:ty,)*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<String, E> {
            Ok(format!("{} {value:?}", stringify!($method)))
        }
    )*};
}

impl<'de> Visitor<'de> for Asker<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("anything")
    }

    leaves! {
        visit_bool bool, visit_char char, visit_str &str, visit_borrowed_str &'de str,
        visit_bytes &[u8], visit_borrowed_bytes &'de [u8],
        visit_i8 i8, visit_i16 i16, visit_i32 i32, visit_i64 i64, visit_i128 i128,
        visit_u8 u8, visit_u16 u16, visit_u32 u32, visit_u64 u64, visit_u128 u128,
    }

    fn visit_f32<E: Error>(self, value: f32) -> Result<String, E> {
        Ok(format!("f32 {:x}", value.to_bits()))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<String, E> {
        Ok(format!("f64 {:x}", value.to_bits()))
    }

    fn visit_unit<E: Error>(self) -> Result<String, E> {
        Ok("()".to_owned())
    }

    fn visit_none<E: Error>(self) -> Result<String, E> {
        Ok("None".to_owned())
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<String, D::Error> {
        self.child(0).deserialize(inner).map(|inner| inner + "?")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<String, D::Error> {
        self.child(0).deserialize(inner).map(|inner| format!("({inner})"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<String, A::Error> {
        let mut trace = vec![format!("{:?}", items.size_hint())];
        while (self.quirk() != STOPS_EARLY || trace.len() < 2)
            && let Some(item) = items.next_element_seed(self.child(trace.len() - 1))?
        {
            trace.push(item);
        }
        Ok(format!("[{}]", trace.join(", ")))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<String, A::Error> {
        let is_map = matches!(self.0, Some(Calls::Compound { kind: Compound::Map, .. }));
        let mut trace = vec![format!("{:?}", entries.size_hint())];
        for index in 0..if self.quirk() == STOPS_EARLY { 1 } else { usize::MAX } {
            let [key, value] = if is_map {
                [2 * index, 2 * index + 1].map(|at| self.child(at))
            } else {
                [Asker(None), self.child(index)]
            };
            let Some(key) = entries.next_key_seed(key)? else { break };
            trace.push(format!("{key}: {}", entries.next_value_seed(value)?));
        }
        Ok(format!("{{{}}}", trace.join(", ")))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, case: A) -> Result<String, A::Error> {
        let (name, payload) = case.variant_seed(Asker(None))?;
        let payload = match self.0 {
            Some(Calls::Compound { kind: Compound::TupleVariant, .. }) => payload.tuple_variant(2, self)?,
            Some(Calls::Compound { .. }) => payload.struct_variant(&["a"], self)?,
            Some(Calls::Wrapper(.., Some(_))) => payload.newtype_variant_seed(self.child(0))?,
            _ => payload.unit_variant().map(|()| String::new())?,
        };
        Ok(format!("{name} of {payload}"))
    }
}
