//! The few types in a test that are written by hand.

use crate::format_audit::model::Form;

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
        _ => return None,
    })
}

pub(super) fn bits_adapter(float: &str) -> String {
    let name = float.to_uppercase();
    format!(
        "#[derive(Clone, serde::Serialize, serde::Deserialize)]\n#[serde(transparent)]\nstruct {name}({float});
impl std::fmt::Debug for {name} {{
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {{ write!(f, \"{{:#x}}\", self.0.to_bits()) }}\n}}"
    )
}
