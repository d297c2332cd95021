//! From the bytes of a JSON file to its text.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::{ErrorKind, Result};

/// The text of a file: UTF-8, or UTF-16 after a byte-order mark. The mark is left out.
///
/// ```
/// assert_eq!(truecopy::json::text(b"\xff\xfe[\0]\0")?, "[]");
/// assert!(truecopy::json::text(b"[\0]\0").unwrap_err().to_string().contains("no byte-order mark"));
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn text(file: &[u8]) -> Result<Cow<'_, str>> {
    decode(file).map(|(text, ..)| text)
}

/// The text, its encoding, and the length of its mark.
fn decode(file: &[u8]) -> Result<(Cow<'_, str>, &'static Encoding, usize)> {
    // No text that we read has a zero beside its first character. A run of zeros is damage, not UTF-16.
    if let [1..0xfe, 0, ..] | [0, 1..=0xff, ..] = file
        && !file[1..].starts_with(&[0; 3])
    {
        return Err(ErrorKind::UnmarkedUtf16.at(0));
    }
    let (encoding, mark) = Encoding::for_bom(file).unwrap_or((UTF_8, 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&file[mark..]);
    text.map(|text| (text, encoding, mark)).ok_or_else(|| first_flaw(encoding, file, mark))
}

#[cold]
fn first_flaw(encoding: &'static Encoding, file: &[u8], mut at: usize) -> crate::Error {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    loop {
        let (result, read, _) = decoder.decode_to_utf8_without_replacement(&file[at..], &mut [0; 1024], true);
        at += read;
        match result {
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(1, 0) if encoding != UTF_8 => {
                return ErrorKind::Truncated.at(file.len());
            }
            DecoderResult::Malformed(len, after) => {
                return ErrorKind::InvalidText.at(at - usize::from(len + after));
            }
            DecoderResult::InputEmpty => return ErrorKind::InvalidText.at(at),
        }
    }
}

/// Calls `read` on the text of `file`, and turns any offset in its error back into one in the file.
pub(crate) fn with_utf8<T>(file: &[u8], read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let (text, encoding, mark) = decode(file)?;
    read(&text).map_err(|error| {
        let offset = error.offset().unwrap_or(0);
        let in_utf16 = || 2 * text[..text.floor_char_boundary(offset)].encode_utf16().count();
        error.moved_to(mark + if encoding == UTF_8 { offset } else { in_utf16() })
    })
}
