//! What `#[derive(Deserialize)]` generates for a plain struct or enum, for any names and number of fields.
//!
//! It accepts what the derived code accepts and words its errors alike. Compiling the reproducers checks that.

use std::fmt;

use serde::Deserializer;
use serde::de::{
    DeserializeSeed, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess, Unexpected, VariantAccess, Visitor,
};

use super::Seed;
use crate::format_audit::model::names::NAMED;
use crate::format_audit::model::{Form, Role, Type, Value};

pub(super) fn names(ty: &Type) -> &'static [&'static str] {
    ty.window().expect("the sample fits")
}

#[derive(Clone, Copy)]
pub(super) struct Derived<'t> {
    ty: &'t Type,
    /// The enum and the variant, if `ty` is a variant's body.
    variant: Option<(&'t Type, usize)>,

    by_hand: Option<Form>,
}

impl<'t> Derived<'t> {
    pub fn of(ty: &'t Type) -> Self {
        Self { ty, variant: None, by_hand: None }
    }

    /// The visitor of a [hand-written](Form::is_hand_written) form. One of its own would be compiled for every format.
    pub fn by_hand(form: Form) -> Self {
        Self { by_hand: Some(form), ..Self::of(&NAMED) }
    }

    fn with_length(self) -> String {
        let (name, len) = (&self as &dyn serde::de::Expected, names(self.ty).len());
        match self.ty.form {
            Form::Tuple => name.to_string(),
            _ => format!("{name} with {len} element{}", if len == 1 { "" } else { "s" }),
        }
    }

    /// The index among all fields of the one that the format knows as number `read`.
    fn field(self, read: usize) -> usize {
        let mut fields = self.ty.parts.iter().enumerate().filter(|(_, part)| part.role.is_read());
        fields.nth(read).expect("it has a name").0
    }

    /// The struct, or the name of a field that it cannot do without.
    fn completed(self, found: Vec<Option<Value>>) -> Result<Value, &'static str> {
        let fields = self.ty.named_parts().zip(found).map(|((name, part), value)| {
            let may_be_absent = part.role != Role::Plain || part.form == Form::Option;
            value.or_else(|| part.default_value().filter(|_| may_be_absent)).ok_or(name)
        });
        fields.collect::<Result<Vec<_>, _>>().map(Value::fields)
    }

    fn blanks(self) -> Vec<Option<Value>> {
        vec![None; self.ty.parts.len()]
    }
}

fn record(fields: Vec<Value>) -> Value {
    Value::fields(fields)
}

impl<'de> Visitor<'de> for Derived<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = self.ty.ordinary_title();
        match (self.ty.form, self.variant) {
            (Form::Struct, Some((of, index))) => {
                write!(f, "struct variant Enum::{}", of.ordinary_names()[index])
            }
            (_, Some((of, index))) => write!(f, "tuple variant Enum::{}", of.ordinary_names()[index]),
            (Form::Tuple, _) if self.ty.parts.is_empty() => f.write_str("an empty array"),
            (Form::Tuple, _) => write!(f, "a tuple of size {}", self.ty.parts.len()),
            (Form::UnitStruct, _) => write!(f, "unit struct {title}"),
            (Form::Struct, _) => write!(f, "struct {title}"),
            (Form::Enum, _) => write!(f, "enum {title}"),
            _ => write!(f, "tuple struct {title}"),
        }
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        if self.ty.form == Form::UnitStruct {
            Ok(Value::EMPTY)
        } else {
            Err(E::invalid_type(Unexpected::Unit, &self))
        }
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        if self.ty.form != Form::Newtype {
            return Err(Error::invalid_type(Unexpected::NewtypeStruct, &self));
        }
        Ok(record(vec![Seed(&self.ty.parts[0]).deserialize(from)?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        if matches!(self.ty.form, Form::UnitStruct | Form::Enum) {
            return Err(Error::invalid_type(Unexpected::Seq, &self));
        }
        let (mut fields, mut read) = (Vec::new(), 0);
        for part in self.ty.parts.iter() {
            let found = if part.role.is_read() { items.next_element_seed(Seed(part))? } else { None };
            match (found, part.default_value()) {
                (Some(value), _) => fields.push(value),
                (None, Some(default)) if part.role != Role::Plain => fields.push(default),
                (None, _) => return Err(Error::invalid_length(read, &self.with_length().as_str())),
            }
            read += usize::from(part.role.is_read());
        }
        Ok(record(fields))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        if self.ty.form != Form::Struct {
            return Err(Error::invalid_type(Unexpected::Map, &self));
        }
        let mut found = self.blanks();
        while let Some(known) = entries.next_key_seed(Identifier(self.ty, self.by_hand))? {
            let Some(read) = known else {
                entries.next_value::<IgnoredAny>()?;
                continue;
            };
            let at = self.field(read);
            if found[at].is_some() {
                return Err(Error::duplicate_field(names(self.ty)[read]));
            }
            found[at] = Some(entries.next_value_seed(Seed(&self.ty.parts[at]))?);
            if self.by_hand == Some(Form::FirstEntry) {
                break;
            }
        }
        self.completed(found).map_err(Error::missing_field)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Value, A::Error> {
        if self.ty.form != Form::Enum {
            return Err(Error::invalid_type(Unexpected::Enum, &self));
        }
        let (index, access) = access.variant_seed(Identifier(self.ty, self.by_hand))?;
        let index = index.expect("an unknown variant is an error");
        let ty = &self.ty.parts[index];
        let visitor = Derived { variant: Some((self.ty, index)), ..Derived::of(ty) };
        let body = match ty.form {
            Form::UnitStruct => access.unit_variant().and(Ok(Value::EMPTY))?,
            Form::Newtype => record(vec![access.newtype_variant_seed(Seed(&ty.parts[0]))?]),
            Form::Struct => access.struct_variant(names(ty), visitor)?,
            _ => access.tuple_variant(ty.parts.len(), visitor)?,
        };
        Ok(Value::variant(index, body))
    }
}

/// Reads the name or number of one of a type's fields or variants. An unknown field is `None`.
struct Identifier<'t>(&'t Type, Option<Form>);

impl Identifier<'_> {
    fn position(&self, name: &[u8]) -> Option<usize> {
        names(self.0).iter().position(|known| known.as_bytes() == name)
    }
}

impl<'de> DeserializeSeed<'de> for Identifier<'_> {
    type Value = Option<usize>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        match self.1 {
            None => from.deserialize_identifier(self),
            Some(Form::OwnedName | Form::FirstEntry) => from.deserialize_string(self),
            Some(_) => from.deserialize_str(self),
        }
    }
}

impl<'de> Visitor<'de> for Identifier<'_> {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.1 {
            None if self.0.form == Form::Enum => "variant identifier",
            None => "field identifier",
            Some(Form::OwnedName | Form::FirstEntry) => "a string",
            Some(_) => "a borrowed string",
        })
    }

    fn visit_u64<E: Error>(self, index: u64) -> Result<Self::Value, E> {
        let len = names(self.0).len();
        if index < len as u64 {
            Ok(Some(index as usize))
        } else if self.0.form == Form::Enum {
            let expected = format!("variant index 0 <= i < {len}");
            Err(E::invalid_value(Unexpected::Unsigned(index), &expected.as_str()))
        } else {
            Ok(None)
        }
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self::Value, E> {
        match self.1 {
            Some(Form::BorrowedName) => Err(E::invalid_type(Unexpected::Str(name), &self)),
            _ => self.visit_bytes(name.as_bytes()),
        }
    }

    fn visit_borrowed_str<E: Error>(self, name: &'de str) -> Result<Self::Value, E> {
        self.visit_bytes(name.as_bytes())
    }

    fn visit_bytes<E: Error>(self, name: &[u8]) -> Result<Self::Value, E> {
        match self.position(name) {
            None if self.0.form == Form::Enum => {
                Err(E::unknown_variant(&String::from_utf8_lossy(name), names(self.0)))
            }
            position => Ok(position),
        }
    }
}
