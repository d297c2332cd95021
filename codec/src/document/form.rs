//! The form in which each value is written, and what that form loses.

use std::io::{self, Write};

use num_bigint::BigInt;

use super::decimal::Decimal;
use super::{LossKind, integer};
use crate::{Kind, Value, View};

pub(crate) enum Form<'g> {
    Leaf(Leaf<'g>),
    Container(Shape),
    /// A container of one child, under this CBOR tag.
    Tagged(u64),
}

/// A value with no children.
pub(crate) enum Leaf<'g> {
    Null,
    Bool(bool),
    Integer(i128),
    BigInteger(Box<BigInt>),
    Decimal(Decimal<'g>),
    F32(f32),
    F64(f64),
    Text(&'g str),
    Utf16(Vec<u16>),
    Bytes(&'g [u8]),
    /// CBOR's simple value of this number.
    Simple(u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    List,
    Map,
    /// A map whose keys are the names of a record's fields, or of a variant.
    Named,
    /// A map, as a list of `[key, value]` lists.
    Pairs,
    /// One child under a CBOR tag.
    Tagged,
    /// One child, with nothing around it.
    Bare,
}

/// One plain format. Nothing here may depend on where a node is, so that its size can be remembered.
pub(crate) trait Dialect {
    /// How a shared node is written, if the format has a way.
    const SHARING: Option<Sharing>;
    /// How many values a reader counts inside a decimal.
    const DECIMAL_PARTS: usize;

    fn form<'g>(view: View<'g>, lose: impl FnMut(LossKind)) -> Form<'g>;
    fn leaf(leaf: Leaf<'_>, is_key: bool, out: &mut impl Write) -> io::Result<()>;
    /// `argument` is the container's length, or its tag.
    fn open(shape: Shape, argument: u64, out: &mut impl Write) -> io::Result<()>;
    /// Writes what comes before the child at `offset`, which has a `name` if the shape is `Named`.
    fn separate(shape: Shape, offset: u32, name: Option<&str>, out: &mut impl Write) -> io::Result<()>;
    fn close(shape: Shape, out: &mut impl Write) -> io::Result<()>;
}

pub(crate) struct Sharing {
    /// Goes before a node's first mention. Marked nodes are numbered from 0, in the order of their marks.
    pub mark: fn(&mut dyn Write) -> io::Result<()>,
    pub refer: fn(u32, &mut dyn Write) -> io::Result<()>,
}

/// The form of a value for which a dialect has no rule of its own.
#[inline(always)]
pub(crate) fn common<'g>(view: View<'g>, mut lose: impl FnMut(LossKind)) -> Form<'g> {
    let mut lossy = |kind, leaf| {
        lose(kind);
        leaf
    };
    let integer = |number: i128| Leaf::Integer(number);
    let unsigned = |number: u128| Leaf::BigInteger(Box::new(number.into()));
    Form::Leaf(match view.value() {
        Value::Node(_) => return node(view, lose),
        Value::Null => Leaf::Null,
        Value::Bool(truth) => Leaf::Bool(truth),
        Value::I64(number) => integer(number.into()),
        Value::F64(number) => Leaf::F64(number),
        Value::U64(number) if i64::try_from(number).is_err() => integer(number.into()),
        Value::I128(number) if integer::narrowest(number) == view.value() => integer(number),
        Value::U128(number) if i128::try_from(number).is_err() => unsigned(number),
        Value::I8(number) => lossy(LossKind::NumberType, integer(number.into())),
        Value::I16(number) => lossy(LossKind::NumberType, integer(number.into())),
        Value::I32(number) => lossy(LossKind::NumberType, integer(number.into())),
        Value::I128(number) => lossy(LossKind::NumberType, integer(number)),
        Value::U8(number) => lossy(LossKind::NumberType, integer(number.into())),
        Value::U16(number) => lossy(LossKind::NumberType, integer(number.into())),
        Value::U32(number) => lossy(LossKind::NumberType, integer(number.into())),
        Value::U64(number) => lossy(LossKind::NumberType, integer(number.into())),
        Value::U128(number) => lossy(LossKind::NumberType, unsigned(number)),
        Value::F32(number) => lossy(LossKind::NumberType, Leaf::F32(number)),
        Value::Char(letter) => lossy(LossKind::Char, Leaf::Utf16(letter.encode_utf16(&mut [0; 2]).to_vec())),
        Value::Char16(unit) => lossy(LossKind::Char, Leaf::Utf16(vec![unit])),
        Value::Unit => lossy(LossKind::Unit, Leaf::Null),
    })
}

/// The form of a [`BIG_INTEGER`](crate::BIG_INTEGER) node, if this is one and the format `holds` its number.
pub(crate) fn big_integer<'g>(
    view: View<'g>,
    holds: fn(&BigInt) -> bool,
    mut lose: impl FnMut(LossKind),
) -> Option<Form<'g>> {
    let (number, reads_back) = integer::big(view).filter(|(number, _)| holds(number))?;
    if !reads_back {
        lose(LossKind::NumberType);
    }
    Some(Form::Leaf(Leaf::BigInteger(Box::new(number))))
}

#[inline]
fn node<'g>(view: View<'g>, mut lose: impl FnMut(LossKind)) -> Form<'g> {
    if view.type_name().is_some() {
        lose(LossKind::TypeName);
    }
    if let Some(text) = view.as_str() {
        return Form::Leaf(Leaf::Text(text));
    }
    let (loss, form) = match view.kind() {
        Kind::List => return Form::Container(Shape::List),
        Kind::Map => return Form::Container(Shape::Map),
        Kind::Bytes => return Form::Leaf(Leaf::Bytes(view.contents())),
        Kind::Text16 => return Form::Leaf(Leaf::Utf16(view.to_utf16().unwrap_or_default())),
        Kind::Optional | Kind::Newtype if view.is_empty() => (LossKind::Wrapper, Form::Leaf(Leaf::Null)),
        Kind::Optional | Kind::Newtype => (LossKind::Wrapper, Form::Container(Shape::Bare)),
        Kind::Record => (LossKind::Record, Form::Container(Shape::Named)),
        Kind::Variant => match view.variant() {
            Some((_, name)) if view.is_empty() => (LossKind::Variant, Form::Leaf(Leaf::Text(name))),
            _ => (LossKind::Variant, Form::Container(Shape::Named)),
        },
        _ => (LossKind::Collection, Form::Container(Shape::List)),
    };
    lose(loss);
    form
}
