//! Types that are made up at run time, and values that serde treats as if those types were compiled.

mod carriers;
mod fit;
mod generate;
mod names;
mod read;
mod write;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub(crate) use carriers::{FLATTENED_FIELDS, Seat};
pub(crate) use generate::{GRID_LEN, grid};
pub(crate) use read::{Root, expecting};
pub(crate) use write::Typed;

/// What a type is, apart from the types inside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F32,
    F64,
    Char,
    String,
    /// Text that is written with `collect_str`.
    Displayed,
    /// Text that is read with `deserialize_str`.
    Parsed,
    Bytes,
    /// Bytes that are read with `deserialize_bytes`.
    Slice,
    /// An IPv4 address, which asks `is_human_readable`.
    Address,
    Unit,
    Option,
    Seq,
    UnsizedSeq,
    Map,
    UnsizedMap,
    Tuple,
    // These four are also the variants of an enum.
    UnitStruct,
    Newtype,
    TupleStruct,
    Struct,
    /// A struct of one plain field, and then one or two that are flattened.
    Flatten,
    Enum,
    Untagged,
    Internal,
    Adjacent,
}

impl Form {
    /// The width and signedness of an integer.
    pub fn integer(self) -> Option<(u32, bool)> {
        let signed = [Form::I8, Form::I16, Form::I32, Form::I64, Form::I128];
        let unsigned = [Form::U8, Form::U16, Form::U32, Form::U64, Form::U128];
        let width = |forms: [Form; 5]| forms.iter().position(|&form| form == self).map(|rank| 8 << rank);
        width(signed).map(|bits| (bits, true)).or(width(unsigned).map(|bits| (bits, false)))
    }

    pub fn is_text(self) -> bool {
        matches!(self, Form::String | Form::Displayed | Form::Parsed)
    }

    pub fn is_seq(self) -> bool {
        matches!(self, Form::Seq | Form::UnsizedSeq)
    }

    pub fn is_map(self) -> bool {
        matches!(self, Form::Map | Form::UnsizedMap)
    }

    pub fn is_enum(self) -> bool {
        matches!(self, Form::Enum | Form::Untagged | Form::Internal | Form::Adjacent)
    }
}

/// The serde attribute on a field of a struct or of a tuple struct.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Plain,
    /// `default`
    Defaulted,
    /// `default`, and `skip_serializing_if` it is empty
    Omitted,
    /// `skip`
    Skipped,
    /// `skip_deserializing`
    Unread,
}

impl Role {
    pub fn is_read(self) -> bool {
        !matches!(self, Role::Skipped | Role::Unread)
    }
}

/// Cheap to clone. The parts of a map are its key and its value, and those of an enum are its variants.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    pub form: Form,
    pub role: Role,
    /// Zero for an ordinary type name, or else which odd one.
    pub title: u8,
    /// Zero for ordinary names of fields or variants, or else where in the odd ones they begin.
    pub names: u8,
    #[serde(with = "counted")]
    pub parts: Rc<Vec<Type>>,
}

impl Type {
    pub fn new(form: Form, parts: Vec<Type>) -> Self {
        Self { form, role: Role::Plain, title: 0, names: 0, parts: Rc::new(parts) }
    }

    pub fn leaf(form: Form) -> Self {
        Self::new(form, Vec::new())
    }

    /// What `Default` gives, for the types whose fields may have a [`Role`].
    pub fn default_value(&self) -> Option<Value> {
        match self.form {
            Form::Option | Form::Seq | Form::Map => Some(Value::EMPTY),
            Form::String => Some(Value::Text(String::new())),
            Form::Bool => Some(Value::Uint(0)),
            form => form.integer().map(|(_, signed)| if signed { Value::Int(0) } else { Value::Uint(0) }),
        }
    }

    /// Whether `test` holds for this type or any inside it.
    pub fn any(&self, test: &dyn Fn(&Type) -> bool) -> bool {
        test(self) || self.parts.iter().any(|part| part.any(test))
    }

    /// Whether it has a tuple struct or variant with a field that may be left out.
    pub fn has_gapped_tuple(&self) -> bool {
        self.any(&|ty| ty.form == Form::TupleStruct && ty.parts.iter().any(|part| part.role == Role::Omitted))
    }

    fn size(&self) -> usize {
        let oddities = usize::from(self.title > 0) + usize::from(self.names > 0);
        1 + oddities + self.parts.iter().map(Type::size).sum::<usize>()
    }
}

/// Values of one type are ordered as Rust orders them, so a map's keys are written as a `BTreeMap`'s are.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Value {
    Int(#[serde(with = "decimal")] i128),
    /// Also a bool, a char or an address.
    Uint(#[serde(with = "decimal")] u128),
    /// The bits of an `f32` or an `f64`.
    Float(u64),
    Text(String),
    Bytes(Vec<u8>),
    /// Each child, with the index of its type among the type's parts. Keys and values take turns.
    Parts(Vec<(usize, Value)>),
}

impl Value {
    pub const EMPTY: Value = Value::Parts(Vec::new());

    /// The fields of a tuple or a struct.
    pub fn fields(values: impl IntoIterator<Item = Value>) -> Self {
        Value::Parts(values.into_iter().enumerate().collect())
    }

    pub fn items(values: impl IntoIterator<Item = Value>) -> Self {
        Value::Parts(values.into_iter().map(|value| (0, value)).collect())
    }

    pub fn entries(entries: impl IntoIterator<Item = (Value, Value)>) -> Self {
        Value::Parts(entries.into_iter().flat_map(|(key, value)| [(0, key), (1, value)]).collect())
    }

    pub fn variant(index: usize, body: Value) -> Self {
        Value::Parts(vec![(index, body)])
    }

    pub fn children(&self) -> &[(usize, Value)] {
        if let Value::Parts(children) = self { children } else { &[] }
    }

    /// How many values it holds, itself included.
    pub fn count(&self) -> usize {
        1 + self.children().iter().map(|(_, child)| child.count()).sum::<usize>()
    }

    fn size(&self) -> usize {
        match self {
            Value::Text(text) => 1 + text.len() / 8,
            Value::Bytes(bytes) => 1 + bytes.len() / 8,
            _ => 1 + self.children().iter().map(|(_, child)| child.size()).sum::<usize>(),
        }
    }
}

/// A type, and a value of it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sample {
    #[serde(rename = "type")]
    pub ty: Type,
    pub value: Value,
}

impl Sample {
    pub fn leaf(form: Form, value: Value) -> Self {
        Self { ty: Type::leaf(form), value }
    }

    pub fn record(fields: Vec<Sample>) -> Self {
        let (types, values): (Vec<_>, Vec<_>) =
            fields.into_iter().map(|field| (field.ty, field.value)).unzip();
        Self { ty: Type::new(Form::Struct, types), value: Value::fields(values) }
    }

    pub fn is_record(&self) -> bool {
        matches!(self.ty.form, Form::Struct | Form::Flatten)
    }

    /// As the one field of a struct, unless it is a struct already.
    pub fn framed(&self) -> Self {
        if self.is_record() { self.clone() } else { Self::record(vec![self.clone()]) }
    }

    pub fn typed(&self) -> Typed<'_> {
        Typed { ty: &self.ty, value: &self.value }
    }

    /// How long it takes to read, for choosing among examples.
    pub fn size(&self) -> usize {
        self.ty.size() + self.value.size()
    }
}

/// A stored case is JSON, whose numbers stop at 64 bits.
mod decimal {
    use std::fmt::Display;
    use std::str::FromStr;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(number: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(number)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, N: FromStr<Err: Display>>(from: D) -> Result<N, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}

/// serde's `rc` feature would do this, but would also let a user's tests compile what their crate cannot.
mod counted {
    use std::rc::Rc;

    use serde::{Deserialize, Deserializer, Serializer};

    use super::Type;

    pub fn serialize<S: Serializer>(parts: &[Type], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(parts)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Rc<Vec<Type>>, D::Error> {
        Vec::deserialize(from).map(Rc::new)
    }
}
