//! Faults in a serde format, each of which has declared losses that the fault must not hide among.

use super::Defect;
use super::parts::replacing;
use crate::audit::formats::{ciborium, rmp_serde, serde_json};
use crate::audit::{Format, Value};
use crate::targets::serde_formats::Formats;

pub(super) const DEFECTS: &[Defect] = &[
    Defect::new(
        "utf8-by-the-buffer",
        "C14",
        "serde_formats",
        "JSON is decoded as UTF-8 one buffer at a time",
        || replacing(Formats(|name| instead_of(name, UTF8_BY_THE_BUFFER))),
    ),
    Defect::new(
        "text-ends-at-nul",
        "C11",
        "serde_formats",
        "MessagePack's text is read as a C string",
        || replacing(Formats(|name| instead_of(name, TEXT_ENDS_AT_NUL))),
    ),
    Defect::new(
        "short-text-fast-path",
        "C16",
        "serde_formats",
        "CBOR's short text is sliced at its announced length",
        || replacing(Formats(|name| instead_of(name, SHORT_TEXT_FAST_PATH))),
    ),
];

fn instead_of(name: &str, faulty: Format) -> Option<Format> {
    if faulty.name() == name { Some(faulty) } else { Formats::default().0(name) }
}

const UTF8_BY_THE_BUFFER: Format = Format {
    decode: |bytes| {
        let text: String = bytes.chunks(4096).map(String::from_utf8_lossy).collect();
        (serde_json::FORMAT.decode)(text.as_bytes())
    },
    ..serde_json::FORMAT
};

const TEXT_ENDS_AT_NUL: Format =
    Format { decode: |bytes| (rmp_serde::FORMAT.decode)(bytes).map(as_c_strings), ..rmp_serde::FORMAT };

fn as_c_strings(value: Value) -> Value {
    match value {
        Value::Text(text) => Value::Text(text.chars().take_while(|&character| character != '\0').collect()),
        Value::Parts(children) => {
            Value::Parts(children.into_iter().map(|(part, child)| (part, as_c_strings(child))).collect())
        }
        other => other,
    }
}

const SHORT_TEXT_FAST_PATH: Format = Format {
    decode: |bytes| match bytes.first() {
        Some(&head @ 0x60..0x78) => (ciborium::FORMAT.decode)(&bytes[..=usize::from(head - 0x60)]),
        _ => (ciborium::FORMAT.decode)(bytes),
    },
    ..ciborium::FORMAT
};
