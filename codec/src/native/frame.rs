//! The outside of a record: magic, version, length, and the sizes of its sections.

use std::io::Read;

use super::cursor::{Cursor, put_varint, varint_len};
use crate::{Error, ErrorKind, Limits, Result};

/// `FC` starts no valid CBOR item and no UTF-8 text, so a record is never mistaken for either.
const MAGIC: [u8; 2] = [0xfc, b'T'];
const VERSION: u8 = 1;

/// The byte length of each section. There is one tag for each value.
pub(crate) struct Sizes {
    pub labels: usize,
    pub tags: usize,
    pub numbers: usize,
    pub text: usize,
    pub blobs: usize,
}

/// Writes everything before the sections, and reserves room for them.
#[inline]
pub(crate) fn write_header(sizes: &Sizes, limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
    let stated = [sizes.labels, sizes.tags, sizes.numbers, sizes.text].map(|size| size as u64);
    let sections = stated.iter().sum::<u64>() + sizes.blobs as u64;
    if sections + 4 < 1 << 14 && stated.iter().all(|&size| size < 0x80) {
        // The header of a small record is a good part of its time, and fits one or two words.
        let (body, stated) = (sections + 4, u32::from_le_bytes(stated.map(|size| size as u8)));
        let (length, len) = if body < 0x80 { (body, 1) } else { (body & 0x7f | 0x80 | body >> 7 << 8, 2) };
        out.reserve(limits.check_bytes(3 + len + body)?);
        let header = u128::from(stated) << (8 * (3 + len)) | u128::from(length) << 24;
        let header =
            (header | u128::from(u32::from_le_bytes([MAGIC[0], MAGIC[1], VERSION, 0]))).to_le_bytes();
        let end = out.len() + 7 + len as usize;
        out.extend_from_slice(&header[..9]);
        out.truncate(end);
        return Ok(());
    }
    let body = stated.iter().map(|&size| size + varint_len(size) as u64).sum::<u64>() + sizes.blobs as u64;
    out.reserve(limits.check_bytes(body + (MAGIC.len() + 1 + varint_len(body)) as u64)?);
    out.extend_from_slice(&[MAGIC[0], MAGIC[1], VERSION]);
    put_varint(out, body);
    stated.into_iter().for_each(|size| put_varint(out, size));
    Ok(())
}

pub(crate) struct Sections<'a> {
    pub labels: Cursor<'a>,
    pub tags: Cursor<'a>,
    pub numbers: Cursor<'a>,
    pub text: Cursor<'a>,
    pub blobs: Cursor<'a>,
}

/// Reads up to the end of the length, and returns the length of the whole record.
fn read_length(cursor: &mut Cursor<'_>, limits: &Limits) -> Result<usize> {
    for expected in MAGIC {
        if cursor.byte()? != expected {
            return Err(ErrorKind::NotARecord.at(0));
        }
    }
    match cursor.byte()? {
        VERSION => {}
        version => return Err(ErrorKind::UnknownVersion(version.into()).at(MAGIC.len())),
    }
    let at = cursor.offset();
    let body = cursor.varint()?;
    limits.check_bytes(body.saturating_add(cursor.offset() as u64)).map_err(|error| error.at(at))
}

/// Splits `record`, which must be exactly one record.
pub(crate) fn split<'a>(record: &'a [u8], limits: &Limits) -> Result<Sections<'a>> {
    let mut cursor = Cursor::new(record, 0);
    let length = read_length(&mut cursor, limits)?;
    if record.len() != length {
        let kind = if record.len() < length { ErrorKind::Truncated } else { ErrorKind::TrailingBytes };
        return Err(kind.at(length.min(record.len())));
    }
    let labels = cursor.varint()?;
    let at = cursor.offset();
    let (tags, numbers, text) = (cursor.varint()?, cursor.varint()?, cursor.varint()?);
    if limits.check_values(tags).map_err(|error| error.at(at))? == 0 {
        return Err(Error::malformed("the record holds no value").at(at));
    }
    Ok(Sections {
        labels: cursor.section(labels)?,
        tags: cursor.section(tags)?,
        numbers: cursor.section(numbers)?,
        text: cursor.section(text)?,
        blobs: cursor,
    })
}

/// How many bytes of `record` spell names.
pub(crate) fn labels_len(record: &[u8], limits: &Limits) -> Result<usize> {
    Ok(split(record, limits)?.labels.rest().len())
}

/// Fills `buffer` with the next record of a stream and not a byte more. False means that the stream
/// ended before it began.
pub(crate) fn read_record(mut input: impl Read, limits: &Limits, buffer: &mut Vec<u8>) -> Result<bool> {
    buffer.clear();
    let mut wanted = MAGIC.len() + 2;
    let mut length = None;
    while buffer.len() < wanted {
        let ended = !read_up_to(&mut input, wanted, buffer)?;
        if buffer.is_empty() {
            return Ok(false);
        }
        if length.is_none() {
            match read_length(&mut Cursor::new(buffer, 0), limits) {
                Ok(total) => (wanted, length) = (total, Some(total)),
                Err(error) if *error.kind() == ErrorKind::Truncated => wanted += 1,
                Err(error) => return Err(error),
            }
        }
        if ended {
            return Err(ErrorKind::Truncated.at(buffer.len()));
        }
    }
    Ok(true)
}

/// Reads until `buffer` holds `len` bytes; false if the input ends first. Memory grows with the bytes
/// that arrive, never with the length that was claimed.
pub(crate) fn read_up_to(input: impl Read, len: usize, buffer: &mut Vec<u8>) -> Result<bool> {
    let missing = len.saturating_sub(buffer.len());
    match input.take(missing as u64).read_to_end(buffer) {
        Ok(read) => Ok(read == missing),
        Err(error) => Err(Error::from(error).at(buffer.len())),
    }
}
