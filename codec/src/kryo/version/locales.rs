//! A `Locale` in the stream of Java serialization that Flink 1.x keeps it in.

use crate::hash::HashMap;
use crate::kryo::serialized::{
    CLASS_DESCRIPTION, END, FIRST_HANDLE, HEADER, Handles, NULL, OBJECT, REFERENCE, STRING,
};

/// The fields that are strings, in the order written.
const FIELDS: [&str; 5] = ["country", "extensions", "language", "script", "variant"];
const SERIAL_VERSION: u64 = 0x7ef8_1160_9c30_f9ec;
/// Serializable, with a method of its own to write it.
const FLAGS: u8 = 3;
/// The class, the type of its strings, and the first `Locale`.
const FIRST_HANDLES: u32 = 3;

/// One record's stream.
#[derive(Default)]
pub(super) struct Locales {
    stream: Handles,
    /// Java interns these strings, so an equal one is written as a reference.
    handles: HashMap<Box<[u8]>, u32>,
}

fn put_name(out: &mut Vec<u8>, name: &str) {
    out.extend((name.len() as u16).to_be_bytes());
    out.extend(name.as_bytes());
}

fn put_reference(out: &mut Vec<u8>, handle: u32) {
    out.push(REFERENCE);
    out.extend((FIRST_HANDLE + handle).to_be_bytes());
}

impl Locales {
    /// The [`FIELDS`] of the next `Locale`, if `bytes` are one whose strings are ASCII.
    pub fn read(&mut self, bytes: &[u8]) -> Option<[String; 5]> {
        self.stream.pass(bytes, 0).ok().filter(|&end| end == bytes.len())?;
        self.handles.extend(self.stream.strings().map(|(handle, text)| (text.into(), handle)));
        let texts =
            self.stream.strings().map(|(_, text)| str::from_utf8(text).ok().filter(|text| text.is_ascii()));
        texts.map(|text| text.map(str::to_owned)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// The inverse of [`Locales::read`].
    pub fn write(&mut self, texts: [&str; 5]) -> Option<Vec<u8>> {
        let is_plain =
            |text: &&str| text.len() <= u16::MAX.into() && text.bytes().all(|byte| (1..0x80).contains(&byte));
        texts.iter().all(is_plain).then_some(())?;
        let (mut out, mut next) = (Vec::new(), self.stream.next_handle() + 1);
        if self.stream.has_begun() {
            out.push(OBJECT);
            put_reference(&mut out, 0);
        } else {
            describe(&mut out);
            next = FIRST_HANDLES;
        }
        // The hash code, which is never kept.
        out.extend((-1_i32).to_be_bytes());
        for text in texts {
            if let Some(&handle) = self.handles.get(text.as_bytes()) {
                put_reference(&mut out, handle);
            } else {
                self.handles.insert(text.as_bytes().into(), next);
                next += 1;
                out.push(STRING);
                put_name(&mut out, text);
            }
        }
        out.push(END);
        self.read(&out).map(|_| out)
    }
}

fn describe(out: &mut Vec<u8>) {
    out.extend([HEADER, &[OBJECT, CLASS_DESCRIPTION]].concat());
    put_name(out, super::classes::LOCALE);
    out.extend(SERIAL_VERSION.to_be_bytes());
    out.extend([FLAGS, 0, 1 + FIELDS.len() as u8, b'I']);
    put_name(out, "hashcode");
    for field in FIELDS {
        out.push(b'L');
        put_name(out, field);
        if field == FIELDS[0] {
            out.push(STRING);
            put_name(out, "Ljava/lang/String;");
        } else {
            put_reference(out, 1);
        }
    }
    out.extend([END, NULL]);
}
