//! A datum as one line of text, much as Rust would spell it. [`parse`](super::parse) reads it back.
//!
//! Stored samples and saved findings hold this text, so it may gain forms and must lose none.

use std::fmt::{self, Write};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Datum;

/// What follows a value that was cut short.
const CUT: &str = "...";

/// The words that mean a value, and so are quoted where they are names.
const KEYWORDS: [&str; 9] = ["None", "Some", "true", "false", "skipped", "inf", "NaN", "inf_f32", "NaN_f32"];

pub(super) fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn name(out: &mut String, name: &str) -> fmt::Result {
    let is_word = name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_in_word);
    if is_word && !KEYWORDS.contains(&name) { out.write_str(name) } else { write!(out, "@{name:?}") }
}

struct Writer {
    out: String,
    /// Whether variants have their indexes, which matter only to a format that writes them.
    shows_indexes: bool,
}

impl Writer {
    fn list<T>(
        &mut self,
        open: &str,
        all: &[T],
        close: &str,
        one: fn(&mut Self, &T) -> fmt::Result,
    ) -> fmt::Result {
        self.out += open;
        for (at, item) in all.iter().enumerate() {
            self.out += if at == 0 { "" } else { ", " };
            one(self, item)?;
        }
        self.out.write_str(close)
    }

    fn entries(&mut self, entries: &[(Datum, Datum)]) -> fmt::Result {
        let (open, close) = if entries.is_empty() { ("{", "}") } else { ("{ ", " }") };
        self.list(open, entries, close, |writer, (key, value)| {
            writer.datum(key)?;
            writer.out += ": ";
            writer.datum(value)
        })
    }

    fn around(&mut self, open: &str, inner: &Datum) -> fmt::Result {
        self.list(open, std::slice::from_ref(inner), ")", Self::datum)
    }

    fn datum(&mut self, datum: &Datum) -> fmt::Result {
        let out = &mut self.out;
        match datum {
            Datum::Unit => out.write_str("()"),
            Datum::Bool(value) => write!(out, "{value}"),
            Datum::Int(number) => write!(out, "{}{}", number.digits(), number.width),
            Datum::F32(bits) if f32::from_bits(*bits).is_finite() => {
                write!(out, "{:?}f32", f32::from_bits(*bits))
            }
            Datum::F32(bits) => write!(out, "{:?}_f32", f32::from_bits(*bits)),
            Datum::F64(bits) => write!(out, "{:?}", f64::from_bits(*bits)),
            Datum::Char(character) => write!(out, "{character:?}"),
            Datum::Text(text) => write!(out, "{text:?}"),
            Datum::Bytes(bytes) => write!(out, "b\"{}\"", bytes.escape_ascii()),
            Datum::Name(text) => name(out, text),
            Datum::None => out.write_str("None"),
            Datum::Some(inner) => self.around("Some(", inner),
            Datum::Skipped(None) => out.write_str("skipped"),
            Datum::Skipped(Some(inner)) => self.around("skipped(", inner),
            Datum::List(items) => self.list("[", items, "]", Self::datum),
            Datum::Set(items) => self.list("set[", items, "]", Self::datum),
            Datum::Tuple(items) if items.is_empty() => out.write_str("(,)"),
            Datum::Tuple(items) => {
                self.list("(", items, if items.len() == 1 { ",)" } else { ")" }, Self::datum)
            }
            Datum::Map(owner, entries) => {
                if !owner.is_empty() {
                    name(out, owner)?;
                    out.push(' ');
                }
                self.entries(entries)
            }
            Datum::Variant(variant) => {
                if !variant.of.is_empty() {
                    name(out, &variant.of)?;
                }
                out.push_str("::");
                name(out, &variant.name)?;
                if self.shows_indexes {
                    write!(out, "#{}", variant.index)?;
                }
                match &variant.payload {
                    None => Ok(()),
                    Some(Datum::Map(owner, entries)) if *owner == variant.title() => {
                        out.push(' ');
                        self.entries(entries)
                    }
                    Some(Datum::Tuple(items)) if items.len() > 1 => self.list("(", items, ")", Self::datum),
                    Some(payload) => self.around("(", payload),
                }
            }
        }
    }
}

/// The alternate form has the index of each variant, and a precision cuts it after so many bytes.
impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut writer = Writer { out: String::new(), shows_indexes: f.alternate() };
        writer.datum(self)?;
        if let Some(longest) = f.precision().filter(|&longest| writer.out.len() > longest) {
            writer.out.replace_range(writer.out.floor_char_boundary(longest).., CUT);
        }
        f.write_str(&writer.out)
    }
}

/// As text, which is as deep in JSON as any other however deep the value is.
impl Serialize for Datum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self:#}"))
    }
}

impl<'de> Deserialize<'de> for Datum {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map_err(de::Error::custom)
    }
}
