//! What the first bytes of a file say about its format.
//!
//! Native records and bincode envelopes announce themselves. JSON, CBOR and Kryo do not, and a short
//! input can be valid as more than one of them, so those are settled by reading it as each.

use std::borrow::Cow;
use std::path::Path;

use truecopy::{ErrorKind, PayloadFormat, json};

use super::Format;
use super::encoding::{Encoding, RECORD_SEPARATOR, is_space};

pub(crate) const RECORD_MAGIC: &[u8] = b"\xfcT";
pub(crate) const SNAPSHOT_MAGIC: &[u8] = b"\xfcS";

/// How many characters, after any white space, have to be those of a text.
const SAMPLED: usize = 16;

pub(crate) fn announced(head: &[u8]) -> Option<Format> {
    // A version and a length follow the name. Without them, these bytes could be a float in Kryo.
    let names = |format: &PayloadFormat| {
        let name = format.name().as_bytes();
        matches!(head, [len, rest @ .., _, _] if usize::from(*len) == name.len() && rest.starts_with(name))
    };
    if head.starts_with(RECORD_MAGIC) || head.starts_with(SNAPSHOT_MAGIC) {
        Some(Format::Truecopy)
    } else {
        PayloadFormat::ALL.iter().any(names).then_some(Format::EnvelopeBincode)
    }
}

/// What a file's name suggests. It only ever chooses among formats that the contents leave open.
pub(crate) fn suggested(name: &str) -> Option<Format> {
    extension(name).map(|(format, _)| format)
}

/// Whether the name is that of a journal, which may have no values.
pub(crate) fn names_a_journal(name: &str) -> bool {
    extension(name).is_some_and(|(_, is_journal)| is_journal)
}

fn extension(name: &str) -> Option<(Format, bool)> {
    match Path::new(name).extension()?.to_ascii_lowercase().to_str()? {
        "json" => Some((Format::Json, false)),
        "jsonl" | "ndjson" => Some((Format::Json, true)),
        "cbor" => Some((Format::Cbor, false)),
        "cborseq" => Some((Format::Cbor, true)),
        "kryo" => Some((Format::Kryo, false)),
        _ => None,
    }
}

fn sample(head: &[u8]) -> impl Iterator<Item = u16> {
    sample_in(Encoding::of(head), head)
}

fn sample_in(encoding: Encoding, head: &[u8]) -> impl Iterator<Item = u16> {
    let units = encoding.units(head).filter(|&unit| unit != RECORD_SEPARATOR);
    units.skip_while(|&unit| is_space(unit)).take(SAMPLED)
}

/// Whether it begins with an ASCII character, and has no control character near its start.
pub(crate) fn looks_like_text(head: &[u8]) -> bool {
    is_text_in(Encoding::of(head), head)
}

fn is_text_in(encoding: Encoding, head: &[u8]) -> bool {
    sample_in(encoding, head).next().is_none_or(|first| first < 0x7f)
        && sample_in(encoding, head).all(|unit| unit >= 0x20 || is_space(unit))
}

/// The byte order of what looks like a text in UTF-16 with no mark, and the codec's refusal of it.
pub(crate) fn unmarked_utf16(head: &[u8]) -> Option<(Encoding, truecopy::Error)> {
    // The codec tells by the first two units.
    let error = json::text(&head[..head.len().min(4)]).err()?;
    let encoding = if head[0] == 0 { Encoding::Utf16Be } else { Encoding::Utf16Le };
    (*error.kind() == ErrorKind::UnmarkedUtf16 && is_text_in(encoding, head)).then_some((encoding, error))
}

/// `head` with the mark that it lacks, if it does. It serves to tell such a text from a binary format, never to read it.
pub(crate) fn as_text(head: &[u8]) -> Cow<'_, [u8]> {
    unmarked_utf16(head).map_or(head.into(), |(encoding, _)| encoding.marked(head))
}

/// True of every JSON text, and of no CBOR item or Kryo record of more than 64 KiB that people write.
pub(crate) fn looks_like_json(head: &[u8]) -> bool {
    let begins_value = |first| br#"{["-0123456789tfnNI"#.iter().any(|&byte| u16::from(byte) == first);
    looks_like_text(head) && sample(head).next().is_none_or(begins_value)
}

/// What to do with a file that could not be read, if its start shows that it is something else.
pub(crate) fn advice(head: &[u8], tried: Option<Format>) -> Option<String> {
    const COMPRESSED: &[&[u8]] = &[b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh", b"PK\x03\x04"];
    let visible = || Encoding::of(head).units(head).filter(|&unit| !is_space(unit));
    let only = |allowed: fn(&u8) -> bool| {
        visible().nth(7).is_some()
            && visible().all(|unit| u8::try_from(unit).is_ok_and(|byte| allowed(&byte)))
    };
    let is_document = matches!(sample(head).next().map(u8::try_from), Some(Ok(b'{' | b'[')));
    let seems = announced(head).or((is_document && looks_like_json(head)).then_some(Format::Json));
    if let Some(format) = seems {
        let was_tried = tried.is_some_and(|tried| tried == format || tried.is_text() && format.is_text());
        return (!was_tried).then(|| format!("it looks like {format}, so try --from {format}"));
    }
    let advice = if COMPRESSED.iter().any(|magic| head.starts_with(magic)) {
        "it looks compressed, so unpack it first"
    } else if only(u8::is_ascii_hexdigit) {
        "it looks like hex, which `truecopy inspect --hex` reads"
    } else if only(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)) && !head.contains(&b' ') {
        "it looks like base64, which `truecopy inspect --base64` reads"
    } else {
        return None;
    };
    Some(advice.to_owned())
}
