//! How values are spelled in CBOR: the preferred serialization of RFC 8949, with map entries left in order.

use std::io::{self, Write};

use ciborium_ll::{Header, simple};
use num_bigint::{BigInt, Sign};

use super::tags;
use crate::document::decimal::Decimal;
use crate::document::form::{self, Dialect, Form, Leaf, Shape, Sharing};
use crate::{Kind, LossKind, View, syntax};

pub(super) struct Cbor;

/// Most heads are one byte, which is far quicker to write here than through the encoder.
#[inline(always)]
fn push(header: Header, mut out: impl Write) -> io::Result<()> {
    match header {
        Header::Positive(number @ ..24) => out.write_all(&[number as u8]),
        Header::Text(Some(len @ ..24)) => out.write_all(&[0x60 + len as u8]),
        Header::Array(Some(len @ ..24)) => out.write_all(&[0x80 + len as u8]),
        Header::Map(Some(len @ ..24)) => out.write_all(&[0xa0 + len as u8]),
        _ => syntax::with_cbor_head(header, |head| out.write_all(head)),
    }
}

fn push_bytes(bytes: &[u8], out: &mut impl Write) -> io::Result<()> {
    push(Header::Bytes(Some(bytes.len())), &mut *out)?;
    out.write_all(bytes)
}

#[inline(always)]
fn push_text(text: &str, out: &mut impl Write) -> io::Result<()> {
    push(Header::Text(Some(text.len())), &mut *out)?;
    out.write_all(text.as_bytes())
}

impl Dialect for Cbor {
    const SHARING: Option<Sharing> = Some(Sharing {
        mark: |out| push(Header::Tag(tags::SHAREABLE), out),
        refer: |number, out| {
            push(Header::Tag(tags::REFERENCE), &mut *out)?;
            push(Header::Positive(number.into()), out)
        },
    });
    /// An array, and its exponent and mantissa.
    const DECIMAL_PARTS: usize = 3;

    #[inline(always)]
    fn form<'g>(view: View<'g>, mut lose: impl FnMut(LossKind)) -> Form<'g> {
        let own = match view.kind() {
            Kind::Unit => Some(Form::Leaf(Leaf::Simple(simple::UNDEFINED))),
            Kind::Bytes => form::big_integer(view, |_| true, &mut lose),
            Kind::Record => Decimal::of(view).map(|decimal| Form::Leaf(Leaf::Decimal(decimal))),
            Kind::Newtype => tag_or_simple(view),
            _ => None,
        };
        if let Some(form) = own {
            return form;
        }
        let form = form::common(view, &mut lose);
        if matches!(&form, Form::Leaf(Leaf::Utf16(units)) if String::from_utf16(units).is_err()) {
            lose(LossKind::LoneSurrogate);
        }
        form
    }

    #[inline(always)]
    fn leaf(leaf: Leaf<'_>, _: bool, out: &mut impl Write) -> io::Result<()> {
        match leaf {
            Leaf::Null => push(Header::Simple(simple::NULL), out),
            Leaf::Bool(truth) => push(Header::Simple(if truth { simple::TRUE } else { simple::FALSE }), out),
            Leaf::Simple(number) => push(Header::Simple(number), out),
            Leaf::Integer(number) => match (u64::try_from(number), u64::try_from(!number)) {
                (Ok(argument), _) => push(Header::Positive(argument), out),
                (_, Ok(argument)) => push(Header::Negative(argument), out),
                _ => big_integer(number.into(), out),
            },
            Leaf::BigInteger(number) => big_integer(*number, out),
            Leaf::Decimal(decimal) => {
                push(Header::Tag(tags::DECIMAL), &mut *out)?;
                push(Header::Array(Some(2)), &mut *out)?;
                big_integer(-BigInt::from(decimal.scale), out)?;
                big_integer(decimal.mantissa(), out)
            }
            // The encoder takes the shortest width that gives back the same bits.
            Leaf::F32(number) => push(Header::Float(number.into()), out),
            Leaf::F64(number) => push(Header::Float(number), out),
            Leaf::Text(text) => push_text(text, out),
            Leaf::Utf16(units) => push_text(&String::from_utf16_lossy(&units), out),
            Leaf::Bytes(bytes) => push_bytes(bytes, out),
        }
    }

    #[inline(always)]
    fn open(shape: Shape, argument: u64, out: &mut impl Write) -> io::Result<()> {
        match shape {
            Shape::List => push(Header::Array(Some(argument as usize)), out),
            Shape::Map | Shape::Named | Shape::Pairs => push(Header::Map(Some(argument as usize)), out),
            Shape::Tagged => push(Header::Tag(argument), out),
            Shape::Bare => Ok(()),
        }
    }

    #[inline(always)]
    fn separate(_: Shape, _: u32, name: Option<&str>, out: &mut impl Write) -> io::Result<()> {
        name.map_or(Ok(()), |name| push_text(name, out))
    }

    #[inline]
    fn close(_: Shape, _: &mut impl Write) -> io::Result<()> {
        Ok(())
    }
}

fn tag_or_simple(newtype: View<'_>) -> Option<Form<'_>> {
    let name = newtype.type_name()?;
    match newtype.get(0) {
        None => Some(Form::Leaf(Leaf::Simple(tags::simple_named(name)?))),
        Some(content) => {
            tags::tag_named(name).filter(|&tag| tags::admits(tag, content.kind())).map(Form::Tagged)
        }
    }
}

fn big_integer(number: BigInt, out: &mut impl Write) -> io::Result<()> {
    let (tag, header, argument): (_, fn(u64) -> Header, _) = match number.sign() {
        Sign::Minus => (tags::NEGATIVE_BIGNUM, Header::Negative, !number),
        _ => (tags::BIGNUM, Header::Positive, number),
    };
    if let Ok(argument) = u64::try_from(&argument) {
        return push(header(argument), out);
    }
    push(Header::Tag(tag), &mut *out)?;
    push_bytes(&argument.magnitude().to_bytes_be(), out)
}
