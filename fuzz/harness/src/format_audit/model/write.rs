//! A sample makes the calls on a serializer that its Rust type would make.

use std::net::Ipv4Addr;

use serde::ser::{
    SerializeStruct, SerializeStructVariant, SerializeTuple, SerializeTupleStruct, SerializeTupleVariant,
};
use serde::{Serialize, Serializer};

use super::carriers::{Adjacent, Flattened, Internal, Untagged};

use super::{Form, Role, Sample, Seat, Type, Value};

pub(crate) const REFUSAL: &str = "this value cannot be written";

/// A value that [fits](super::Sample::fitted) its type.
#[derive(Clone, Copy)]
pub struct Typed<'a> {
    pub ty: &'a Type,
    pub value: &'a Value,
}

impl<'a> Typed<'a> {
    pub fn children(self) -> impl ExactSizeIterator<Item = Typed<'a>> + Clone {
        self.value.children().iter().map(move |(part, value)| Typed { ty: &self.ty.parts[*part], value })
    }

    pub fn child(self, at: usize) -> Typed<'a> {
        let (part, value) = &self.value.children()[at];
        Typed { ty: &self.ty.parts[*part], value }
    }

    /// Which variant an enum's value is, and its body.
    pub fn variant(self) -> (usize, Typed<'a>) {
        (self.value.children()[0].0, self.child(0))
    }

    /// The number in a float.
    pub fn float(self) -> Option<f64> {
        match (self.ty.form, self.value) {
            (Form::F32, &Value::Float(bits)) => Some(f32::from_bits(bits as u32).into()),
            (_, &Value::Float(bits)) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Whether it is a NaN with other bits than Rust's constant.
    pub fn is_odd_nan(self) -> bool {
        let usual = [f32::NAN.to_bits().into(), f64::NAN.to_bits()].map(Value::Float);
        self.float().is_some_and(f64::is_nan) && !usual.contains(self.value)
    }

    /// Whether `test` holds for this value or any inside it.
    pub fn any(self, test: &dyn Fn(Typed<'_>) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// What a format is told of each field: its name, and its value unless that is left out this time.
    fn fields(self) -> Vec<(&'static str, Option<Typed<'a>>)> {
        let fields =
            self.ty.named_parts().zip(self.children()).filter(|((_, ty), _)| ty.role != Role::Skipped);
        fields.map(|((name, _), field)| (name, Some(field).filter(Typed::is_written))).collect()
    }

    fn is_written(&self) -> bool {
        self.ty.role != Role::Omitted || self.ty.default_value().as_ref() != Some(self.value)
    }

    /// The variant of a carrier, and its two fields. The body stands in for any that it lacks.
    fn seated(self) -> (Seat, Typed<'a>, Typed<'a>) {
        let (index, body) = self.variant();
        let mut fields = body.children();
        let seat = self.ty.seats().expect("the sample fits")[index];
        (seat, fields.next().unwrap_or(body), fields.next().unwrap_or(body))
    }
}

/// Where serde wraps the format's serializer in one of its own. Wrappers nest without limit, and so would
/// the compiler's work if their types were not erased.
struct Wrapped<'a>(Option<Typed<'a>>);

impl Serialize for Wrapped<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Some(typed) => erased_serde::serialize(typed as &dyn erased_serde::Serialize, serializer),
            None => serializer.serialize_unit(),
        }
    }
}

macro_rules! write_positional {
    (|$len:ident| $start:expr, $method:ident, $typed:expr) => {{
        let written = $typed.children().filter(Typed::is_written);
        let $len = written.clone().count();
        let mut fields = $start?;
        for field in written {
            fields.$method(&field)?;
        }
        fields.end()
    }};
}

macro_rules! write_named {
    (|$len:ident| $start:expr, $typed:expr) => {{
        let all = $typed.fields();
        let $len = written_len(&all);
        let mut fields = $start?;
        for (name, field) in all {
            match field {
                Some(field) => fields.serialize_field(name, &field)?,
                None => fields.skip_field(name)?,
            }
        }
        fields.end()
    }};
}

fn written_len(fields: &[(&str, Option<Typed<'_>>)]) -> usize {
    fields.iter().filter(|(_, field)| field.is_some()).count()
}

/// One iterator type for every collection. It hides its length if asked to, as a filter does.
struct Items<'a, T> {
    of: Typed<'a>,
    at: std::ops::Range<usize>,
    item: fn(Typed<'a>, usize) -> T,
}

impl<T> Iterator for Items<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.at.next().map(|at| (self.item)(self.of, at))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let is_sized = matches!(self.of.ty.form, Form::Seq | Form::Map);
        (if is_sized { self.at.len() } else { 0 }, Some(self.at.len()))
    }
}

impl Serialize for Typed<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match (self.ty.form, self.value) {
            (Form::I8, &Value::Int(number)) => to.serialize_i8(number as i8),
            (Form::I16, &Value::Int(number)) => to.serialize_i16(number as i16),
            (Form::I32, &Value::Int(number)) => to.serialize_i32(number as i32),
            (Form::I64, &Value::Int(number)) => to.serialize_i64(number as i64),
            (_, &Value::Int(number)) => to.serialize_i128(number),
            (Form::Bool, &Value::Uint(number)) => to.serialize_bool(number == 1),
            (Form::Char, &Value::Uint(number)) => {
                to.serialize_char(char::from_u32(number as u32).unwrap_or('?'))
            }
            (Form::Address, &Value::Uint(number)) => Ipv4Addr::from(number as u32).serialize(to),
            (form, number) if form.is_hand_written() => written_as(form, number).typed().serialize(to),
            (Form::Refusing, _) => Err(serde::ser::Error::custom(REFUSAL)),
            (Form::U8, &Value::Uint(number)) => to.serialize_u8(number as u8),
            (Form::U16, &Value::Uint(number)) => to.serialize_u16(number as u16),
            (Form::U32, &Value::Uint(number)) => to.serialize_u32(number as u32),
            (Form::U64, &Value::Uint(number)) => to.serialize_u64(number as u64),
            (_, &Value::Uint(number)) => to.serialize_u128(number),
            (Form::F32, &Value::Float(bits)) => to.serialize_f32(f32::from_bits(bits as u32)),
            (_, &Value::Float(bits)) => to.serialize_f64(f64::from_bits(bits)),
            (Form::Displayed, Value::Text(text)) => {
                let (head, tail) = text.split_at(text.floor_char_boundary(text.len() / 2));
                to.collect_str(&format_args!("{head}{tail}"))
            }
            (_, Value::Text(text)) => to.serialize_str(text),
            (_, Value::Bytes(bytes)) => to.serialize_bytes(bytes),
            (_, Value::Parts(children)) => write_parts(*self, children.len(), to),
        }
    }
}

/// The ordinary value that is written as a [hand-written](Form::is_hand_written) one is.
fn written_as(form: Form, number: &Value) -> Sample {
    let number = Sample::leaf(Form::U8, number.clone());
    match form {
        Form::FirstItem => number.listed(1),
        Form::FirstEntry => Sample::text("a").mapped_to(number),
        _ => number.framed(),
    }
}

fn write_parts<S: Serializer>(typed: Typed<'_>, len: usize, to: S) -> Result<S::Ok, S::Error> {
    let title = typed.ty.wire_title();
    match typed.ty.form {
        Form::Option if len == 0 => to.serialize_none(),
        Form::Option => to.serialize_some(&typed.child(0)),
        Form::Seq | Form::UnsizedSeq => to.collect_seq(Items { of: typed, at: 0..len, item: Typed::child }),
        Form::Map | Form::UnsizedMap => to.collect_map(Items {
            of: typed,
            at: 0..len / 2,
            item: |map, at| (map.child(2 * at), map.child(2 * at + 1)),
        }),
        Form::Tuple => write_positional!(|len| to.serialize_tuple(len), serialize_element, typed),
        Form::UnitStruct => to.serialize_unit_struct(title),
        Form::Newtype => to.serialize_newtype_struct(title, &typed.child(0)),
        Form::TupleStruct => {
            write_positional!(|len| to.serialize_tuple_struct(title, len), serialize_field, typed)
        }
        Form::Struct => write_named!(|len| to.serialize_struct(title, len), typed),
        Form::Enum => write_variant(typed, to),
        Form::Flatten => {
            let (inner, rest) = (Wrapped(Some(typed.child(1))), Wrapped((len > 2).then(|| typed.child(2))));
            Flattened { id: typed.child(0), inner, rest }.serialize(to)
        }
        Form::Untagged | Form::Internal | Form::Adjacent => write_carrier(typed, to),
        _ => to.serialize_unit(),
    }
}

fn write_variant<S: Serializer>(typed: Typed<'_>, to: S) -> Result<S::Ok, S::Error> {
    let (index, body) = typed.variant();
    let name = typed.ty.window().expect("the sample fits")[index];
    let (title, index) = (typed.ty.wire_title(), index as u32);
    match body.ty.form {
        Form::UnitStruct => to.serialize_unit_variant(title, index, name),
        Form::Newtype => to.serialize_newtype_variant(title, index, name, &body.child(0)),
        Form::Struct => write_named!(|len| to.serialize_struct_variant(title, index, name, len), body),
        _ => write_positional!(
            |len| to.serialize_tuple_variant(title, index, name, len),
            serialize_field,
            body
        ),
    }
}

fn write_carrier<S: Serializer>(typed: Typed<'_>, to: S) -> Result<S::Ok, S::Error> {
    let (seat, a, b) = typed.seated();
    match typed.ty.form {
        Form::Untagged => match seat {
            Seat::Newtype => Untagged::Newtype(a),
            Seat::Other => Untagged::Other(a),
            Seat::Struct => Untagged::Struct { a },
            Seat::Tuple => Untagged::Tuple(a, b),
            Seat::Unit => Untagged::Unit,
        }
        .serialize(to),
        Form::Internal => match seat {
            Seat::Unit => Internal::Unit,
            Seat::Struct => Internal::Struct { a },
            _ => Internal::Newtype(Wrapped(Some(a))),
        }
        .serialize(to),
        _ => match seat {
            Seat::Unit => Adjacent::Unit,
            Seat::Struct => Adjacent::Struct { a },
            Seat::Tuple => Adjacent::Tuple(a, b),
            _ => Adjacent::Newtype(a),
        }
        .serialize(to),
    }
}
