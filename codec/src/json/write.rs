//! How values are spelled in JSON. serde_json spells the numbers and the valid text.

use std::io::{self, Write};

use super::fraction::Literal;
use crate::document::decimal::Decimal;
use crate::document::form::{self, Dialect, Form, Leaf, Shape, Sharing};
use crate::document::integer;
use crate::{Kind, LossKind, View};

pub(super) struct Json;

/// A multiple of 3, so that only the last piece of base64 is padded.
const BASE64_PIECE: usize = 3072;

impl Dialect for Json {
    const SHARING: Option<Sharing> = None;
    const DECIMAL_PARTS: usize = 0;

    #[inline(always)]
    fn form<'g>(view: View<'g>, mut lose: impl FnMut(LossKind)) -> Form<'g> {
        if view.kind() == Kind::Bytes
            && let Some(form) = form::big_integer(view, integer::is_printable, &mut lose)
        {
            return form;
        }
        if let Some(decimal) = Decimal::printable(view) {
            let text = decimal.to_string();
            if Literal::split(&text).float().is_some() {
                lose(LossKind::NumberType);
            }
            return Form::Leaf(Leaf::Decimal(decimal));
        }
        let form = form::common(view, &mut lose);
        match form {
            Form::Leaf(Leaf::F64(number)) if !number.is_finite() => lose(LossKind::NonFinite),
            Form::Leaf(Leaf::F32(number)) if !number.is_finite() => lose(LossKind::NonFinite),
            Form::Leaf(Leaf::Bytes(_)) => lose(LossKind::Bytes),
            Form::Container(Shape::Map) if !view.entries().all(|(key, _)| is_text(key)) => {
                lose(LossKind::MapKey);
                if !view.entries().all(|(key, _)| can_be_quoted(key)) {
                    return Form::Container(Shape::Pairs);
                }
            }
            _ => {}
        }
        form
    }

    #[inline(always)]
    fn leaf(leaf: Leaf<'_>, is_key: bool, out: &mut impl Write) -> io::Result<()> {
        if is_key && !matches!(leaf, Leaf::Text(_) | Leaf::Utf16(_) | Leaf::Bytes(_)) {
            return quoted(out, |out| spell(leaf, out));
        }
        spell(leaf, out)
    }

    #[inline(always)]
    fn open(shape: Shape, _: u64, out: &mut impl Write) -> io::Result<()> {
        match shape {
            Shape::List => out.write_all(b"["),
            Shape::Map | Shape::Named => out.write_all(b"{"),
            Shape::Pairs => out.write_all(b"[["),
            Shape::Tagged | Shape::Bare => Ok(()),
        }
    }

    #[inline(always)]
    fn separate(shape: Shape, offset: u32, name: Option<&str>, out: &mut impl Write) -> io::Result<()> {
        match shape {
            _ if offset == 0 => {}
            Shape::Map if offset % 2 == 1 => out.write_all(b":")?,
            Shape::Pairs if offset.is_multiple_of(2) => out.write_all(b"],[")?,
            _ => out.write_all(b",")?,
        }
        if let Some(name) = name {
            serde_json::to_writer(&mut *out, name)?;
            out.write_all(b":")?;
        }
        Ok(())
    }

    #[inline]
    fn close(shape: Shape, out: &mut impl Write) -> io::Result<()> {
        match shape {
            Shape::List => out.write_all(b"]"),
            Shape::Map | Shape::Named => out.write_all(b"}"),
            Shape::Pairs => out.write_all(b"]]"),
            Shape::Tagged | Shape::Bare => Ok(()),
        }
    }
}

fn is_text(key: View<'_>) -> bool {
    matches!(key.kind(), Kind::Text | Kind::Text16)
}

/// Only scalars gain quotes as keys: a node must be spelled alike wherever it is.
fn can_be_quoted(key: View<'_>) -> bool {
    is_text(key) || key.node_id().is_none() || key.kind() == Kind::Bytes && key.type_name().is_none()
}

#[inline(always)]
fn spell(leaf: Leaf<'_>, out: &mut impl Write) -> io::Result<()> {
    Ok(match leaf {
        Leaf::Null | Leaf::Simple(_) => return out.write_all(b"null"),
        Leaf::Bool(truth) => serde_json::to_writer(out, &truth),
        Leaf::Integer(number) => match i64::try_from(number) {
            Ok(narrow) => serde_json::to_writer(out, &narrow),
            Err(_) => serde_json::to_writer(out, &number),
        },
        Leaf::BigInteger(number) => return write!(out, "{number}"),
        Leaf::Decimal(number) => return write!(out, "{number}"),
        // These give null for a float that is not finite, and otherwise always a fraction or an exponent.
        Leaf::F32(number) => serde_json::to_writer(out, &number),
        Leaf::F64(number) => serde_json::to_writer(out, &number),
        Leaf::Text(text) => serde_json::to_writer(out, text),
        Leaf::Utf16(units) => return quoted(out, |out| escape_utf16(&units, out)),
        Leaf::Bytes(bytes) => return quoted(out, |out| base64(bytes, out)),
    }?)
}

fn quoted<W: Write>(out: &mut W, contents: impl FnOnce(&mut W) -> io::Result<()>) -> io::Result<()> {
    out.write_all(b"\"")?;
    contents(out)?;
    out.write_all(b"\"")
}

fn escape_utf16(units: &[u16], out: &mut impl Write) -> io::Result<()> {
    char::decode_utf16(units.iter().copied()).try_for_each(|decoded| match decoded {
        Ok(special @ ('"' | '\\')) => write!(out, "\\{special}"),
        Ok(control @ ..' ') => write!(out, "\\u{:04x}", u32::from(control)),
        Ok(plain) => out.write_all(plain.encode_utf8(&mut [0; 4]).as_bytes()),
        Err(lone) => write!(out, "\\u{:04x}", lone.unpaired_surrogate()),
    })
}

fn base64(bytes: &[u8], out: &mut impl Write) -> io::Result<()> {
    let mut text = Vec::new();
    bytes.chunks(BASE64_PIECE).try_for_each(|piece| {
        text.clear();
        base64_simd::STANDARD.encode_append(piece, &mut text);
        out.write_all(&text)
    })
}
