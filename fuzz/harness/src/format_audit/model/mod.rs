//! Types that are made up at run time, and values that serde treats as if those types were compiled.

mod carriers;
mod fit;
mod generate;
mod holders;
mod names;
mod read;
mod write;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use carriers::{FLATTENED_FIELDS, Seat};
pub(crate) use fit::MOST_VALUES;
pub(crate) use generate::{GRID_LEN, LEAVES, grid, words};
pub(crate) use holders::HOLDERS;
pub(crate) use read::{Root, expecting};
pub(crate) use write::{REFUSAL, Typed};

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
    /// Text that is read as a `&str`.
    Borrowed,
    Bytes,
    /// Bytes that are read with `deserialize_bytes`.
    Slice,
    /// Bytes that are read as a `&[u8]`.
    BorrowedBytes,
    /// A struct of one `u8`, whose hand-written visitor reads the field's name as a `String`.
    OwnedName,
    /// The same, as a `&str`.
    BorrowedName,
    /// A list of one `u8`, whose hand-written visitor stops after the first item.
    FirstItem,
    /// The same for a map, with the key `a`.
    FirstEntry,
    /// Its `Serialize` gives an error.
    Refusing,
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
        matches!(self, Form::String | Form::Displayed | Form::Parsed | Form::Borrowed)
    }

    /// Whether it stands for a type around one `u8`, with a visitor of its own.
    pub fn is_hand_written(self) -> bool {
        matches!(self, Form::OwnedName | Form::BorrowedName | Form::FirstItem | Form::FirstEntry)
    }

    pub fn is_bytes(self) -> bool {
        matches!(self, Form::Bytes | Form::Slice | Form::BorrowedBytes)
    }

    /// The same, but for not borrowing from the input.
    pub fn owned(self) -> Form {
        match self {
            Form::Borrowed => Form::Parsed,
            Form::BorrowedBytes => Form::Slice,
            Form::BorrowedName => Form::OwnedName,
            form => form,
        }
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
    /// Zero for ordinary names of fields or variants, [`Type::OTHER_NAMES`], or else where in the odd ones they begin.
    pub names: u8,
    #[serde(with = "counted")]
    pub parts: Arc<Vec<Type>>,
}

impl Type {
    pub fn new(form: Form, parts: Vec<Type>) -> Self {
        Self { form, role: Role::Plain, title: 0, names: 0, parts: Arc::new(parts) }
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

    /// The same, with what `other` gives for each form in it.
    pub fn with_forms(&self, other: fn(Form) -> Form) -> Type {
        if !self.any(&|ty| ty.form != other(ty.form)) {
            return self.clone();
        }
        let parts = Arc::new(self.parts.iter().map(|part| part.with_forms(other)).collect());
        Type { form: other(self.form), parts, ..*self }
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

    pub fn text(text: impl Into<String>) -> Self {
        Self::leaf(Form::String, Value::Text(text.into()))
    }

    pub fn byte(number: u8) -> Self {
        Self::leaf(Form::U8, Value::Uint(number.into()))
    }

    pub fn record(fields: Vec<Sample>) -> Self {
        Self::of_fields(Form::Struct, fields)
    }

    /// A `Vec` that holds it so many times.
    pub fn listed(self, len: usize) -> Self {
        Self { ty: Type::new(Form::Seq, vec![self.ty]), value: Value::items(vec![self.value; len]) }
    }

    /// A map of one entry, in which it is the key.
    pub fn mapped_to(self, value: Sample) -> Self {
        Self::of_fields(Form::Map, vec![self, value])
    }

    /// An enum of this `form`, whose one variant it is.
    pub fn variant_of(self, form: Form) -> Self {
        Self::of_fields(form, vec![self])
    }

    /// One that has a value for each part of its type.
    pub fn of_fields(form: Form, fields: Vec<Sample>) -> Self {
        let (types, values): (Vec<_>, Vec<_>) =
            fields.into_iter().map(|field| (field.ty, field.value)).unzip();
        Self { ty: Type::new(form, types), value: Value::fields(values) }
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
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serializer};

    use super::Type;

    pub fn serialize<S: Serializer>(parts: &[Type], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(parts)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<Vec<Type>>, D::Error> {
        Vec::deserialize(from).map(Arc::new)
    }
}
