//! The few types in a test that are written by hand.

use crate::format_audit::model::{Form, REFUSAL};

pub(super) const ORDERED: &str = "PartialEq, Eq, PartialOrd, Ord";

/// A type that no derive gives, because it makes another call than its field would.
pub(super) fn adapter(form: Form) -> Option<String> {
    let writing = |generics: &str, name: &str, field: &str, body: &str| {
        let bounded =
            generics.replace(", ", ": serde::Serialize + Ord, ").replace('>', ": serde::Serialize>");
        format!(
            "#[derive(Debug, Clone, {ORDERED}, serde::Deserialize)]\n#[serde(transparent)]\nstruct {name}{declared}({field});
impl{bounded} serde::Serialize for {name}{generics} {{
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {{\n        {body}\n    }}\n}}",
            declared = generics.replace(", ", ": Ord, ")
        )
    };
    let reading = |name: &str, field: &str, call: &str, expected: &str, visits: &str| {
        format!(
            "#[derive(Debug, Clone, {ORDERED}, serde::Serialize)]\n#[serde(transparent)]\nstruct {name}({field});
impl<'de> serde::Deserialize<'de> for {name} {{
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {{
        from.{call}({name}(Default::default()))\n    }}\n}}
impl<'de> serde::de::Visitor<'de> for {name} {{\n    type Value = Self;
    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {{ f.write_str({expected:?}) }}\n{visits}\n}}"
        )
    };
    const HALVES: &str = "let (head, tail) = self.0.split_at(self.0.floor_char_boundary(self.0.len() / 2));
        to.collect_str(&format_args!(\"{head}{tail}\"))";
    const VISIT_STR: &str =
        "    fn visit_str<E>(self, text: &str) -> Result<Self, E> { Ok(Self(text.into())) }";
    const VISIT_BYTES: &str =
        "    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> { Ok(Self(bytes.to_vec().into())) }
    fn visit_seq<A: serde::de::SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(byte) = items.next_element()? { self.0.push(byte) }\n        Ok(self)\n    }";
    const MAP: &str = "std::collections::BTreeMap<K, V>";
    Some(match form {
        Form::Displayed => writing("", "Displayed", "String", HALVES),
        Form::UnsizedSeq => {
            writing("<T>", "UnsizedSeq", "Vec<T>", "to.collect_seq(self.0.iter().filter(|_| true))")
        }
        Form::UnsizedMap => {
            writing("<K, V>", "UnsizedMap", MAP, "to.collect_map(self.0.iter().filter(|_| true))")
        }
        Form::Parsed => reading("Parsed", "String", "deserialize_str", "text", VISIT_STR),
        Form::Slice => reading("Slice", "serde_bytes::ByteBuf", "deserialize_bytes", "bytes", VISIT_BYTES),
        Form::Borrowed => borrowing("Borrowed", "String", "<&str>", "text.to_owned()", "text"),
        Form::BorrowedBytes => borrowing("BorrowedBytes", "serde_bytes::ByteBuf", "<&[u8]>", "bytes.to_vec().into()", "bytes"),
        Form::OwnedName => naming("OwnedName", "String"),
        Form::BorrowedName => naming("BorrowedName", "&str"),
        Form::FirstItem => stopping("FirstItem", "seq", "next_element()?"),
        Form::FirstEntry => stopping("FirstEntry", "map", "next_entry::<String, _>()?.map(|entry| entry.1)"),
        Form::Refusing => format!(
            "#[derive(Debug, Clone, serde::Deserialize)]\nstruct Refusing;\nimpl serde::Serialize for Refusing {{
    fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {{
        Err(serde::ser::Error::custom({REFUSAL:?}))\n    }}\n}}"
        ),
        _ => return None,
    })
}

/// It borrows as a field of that type would, and then keeps a copy, so that the test needs no lifetimes.
fn borrowing(name: &str, field: &str, borrowed: &str, copy: &str, variable: &str) -> String {
    format!(
        "#[derive(Debug, Clone, {ORDERED}, serde::Serialize)]\n#[serde(transparent)]\nstruct {name}({field});
impl<'de> serde::Deserialize<'de> for {name} {{
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {{
        {borrowed}::deserialize(from).map(|{variable}| Self({copy}))\n    }}\n}}"
    )
}

/// A struct whose visitor reads the name of its field as a `key`.
fn naming(name: &str, key: &str) -> String {
    format!(
        r#"#[derive(Debug, Clone, {ORDERED}, serde::Serialize)]
#[serde(rename = "Struct")]
struct {name} {{ a: u8 }}
impl<'de> serde::Deserialize<'de> for {name} {{
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {{
        from.deserialize_struct("Struct", &["a"], {name} {{ a: 0 }})
    }}
}}
impl<'de> serde::de::Visitor<'de> for {name} {{
    type Value = Self;
    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {{ f.write_str("struct Struct") }}
    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {{
        Ok(Self {{ a: items.next_element()?.unwrap_or(u8::MAX) }})
    }}
    fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {{
        while let Some((_, a)) = entries.next_entry::<{key}, u8>()? {{ self.a = a }}
        Ok(self)
    }}
}}"#
    )
}

pub(super) fn bits_adapter(float: &str) -> String {
    let name = float.to_uppercase();
    format!(
        "#[derive(Clone, serde::Serialize, serde::Deserialize)]\n#[serde(transparent)]\nstruct {name}({float});
impl std::fmt::Debug for {name} {{
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {{ write!(f, \"{{:#x}}\", self.0.to_bits()) }}\n}}"
    )
}

/// A visitor of a `collection` that takes its `first` value and stops.
fn stopping(name: &str, collection: &str, first: &str) -> String {
    let access = if collection == "seq" { "SeqAccess" } else { "MapAccess" };
    format!(
        r#"#[derive(Debug, Clone, serde::Serialize)]
struct {name} {{ a: u8 }}
impl<'de> serde::Deserialize<'de> for {name} {{
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {{
        from.deserialize_{collection}({name} {{ a: 0 }})
    }}
}}
impl<'de> serde::de::Visitor<'de> for {name} {{
    type Value = Self;
    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {{ f.write_str("a number") }}
    fn visit_{collection}<A: serde::de::{access}<'de>>(self, mut all: A) -> Result<Self, A::Error> {{
        Ok(Self {{ a: all.{first}.unwrap_or(u8::MAX) }})
    }}
}}"#
    )
}
