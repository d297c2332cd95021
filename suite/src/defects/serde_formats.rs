//! Faults in a serde format, each of which has declared losses that the fault must not hide among.

use truecopy_harness::internals::audit::{Attempt, Decode, Value};

use super::Defect;
use super::wrappers::replacing;
use crate::targets::serde_formats::Readers;

pub(super) const DEFECTS: &[Defect] = &[
    Defect::new(
        "utf8-by-the-buffer",
        "C14",
        "serde_formats",
        "JSON is decoded as UTF-8 one buffer at a time",
        || replacing(Readers(|name| (name == "serde_json").then_some(utf8_by_the_buffer))),
    ),
    Defect::new(
        "text-ends-at-nul",
        "C11",
        "serde_formats",
        "MessagePack's text is read as a C string",
        || replacing(Readers(|name| (name == "rmp-serde").then_some(text_ends_at_nul))),
    ),
    Defect::new(
        "short-text-fast-path",
        "C16",
        "serde_formats",
        "CBOR's short text is sliced at its announced length",
        || replacing(Readers(|name| (name == "ciborium").then_some(short_text_fast_path))),
    ),
];

fn utf8_by_the_buffer(bytes: &[u8], decode: Decode) -> Attempt<Value> {
    decode(String::from_iter(bytes.chunks(4096).map(String::from_utf8_lossy)).as_bytes())
}

fn text_ends_at_nul(bytes: &[u8], decode: Decode) -> Attempt<Value> {
    decode(bytes).map(as_c_strings)
}

fn as_c_strings(value: Value) -> Value {
    match value {
        Value::Text(text) => Value::Text(text.chars().take_while(|&character| character != '\0').collect()),
        Value::Parts(children) => {
            Value::Parts(children.into_iter().map(|(part, child)| (part, as_c_strings(child))).collect())
        }
        other => other,
    }
}

fn short_text_fast_path(bytes: &[u8], decode: Decode) -> Attempt<Value> {
    match bytes.first() {
        Some(&head @ 0x60..0x78) => decode(&bytes[..=usize::from(head - 0x60)]),
        _ => decode(bytes),
    }
}
