//! Appending Kryo's numbers and strings.

use crate::kryo::read::LONGEST_UNCOUNTED;

/// Serves for 32 bits too. As LEB128, but the ninth byte is the last and has eight bits.
#[inline(always)]
pub(super) fn put_number(out: &mut Vec<u8>, number: impl Into<u64>) {
    let number = number.into();
    if number < 0x80 { out.push(number as u8) } else { put_long_number(out, number) }
}

#[inline]
fn put_long_number(out: &mut Vec<u8>, mut number: u64) {
    let (mut bytes, mut len) = ([0; 9], 0);
    while number >= 0x80 && len < 8 {
        bytes[len] = number as u8 | 0x80;
        (number, len) = (number >> 7, len + 1);
    }
    bytes[len] = number as u8;
    let end = out.len() + len + 1;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

#[inline(always)]
pub(super) fn put_length(out: &mut Vec<u8>, len: usize) {
    put_number(out, len as u64 + 1);
}

#[inline(always)]
pub(super) fn put_flagged_length(out: &mut Vec<u8>, flag: bool, len: usize) {
    let number = len as u64 + 1;
    out.push(u8::from(flag) << 7 | u8::from(number > 63) << 6 | (number % 64) as u8);
    if number > 63 {
        put_number(out, number >> 6);
    }
}

pub(in crate::kryo) fn put_class_name(out: &mut Vec<u8>, name: &str) {
    put_string(out, name, usize::MAX);
}

#[inline(always)]
pub(super) fn put_text(out: &mut Vec<u8>, text: &str) {
    put_string(out, text, LONGEST_UNCOUNTED);
}

#[inline(always)]
fn put_string(out: &mut Vec<u8>, text: &str, longest_uncounted: usize) {
    if !text.is_ascii() {
        put_beyond_ascii(out, text);
    } else if (2..=longest_uncounted).contains(&text.len()) {
        out.extend_from_slice(text.as_bytes());
        let last = out.len() - 1;
        out[last] |= 0x80;
    } else {
        put_flagged_length(out, true, text.len());
        out.extend_from_slice(text.as_bytes());
    }
}

/// UTF-8 is what Kryo writes, but for a supplementary character, which it writes as two surrogates.
#[inline(never)]
fn put_beyond_ascii(out: &mut Vec<u8>, text: &str) {
    let supplementary = text.bytes().filter(|&byte| byte >= 0xf0).count();
    let len = text.chars().count() + supplementary;
    if supplementary != 0 {
        return put_units(out, len, text.encode_utf16());
    }
    put_flagged_length(out, true, len);
    out.extend_from_slice(text.as_bytes());
}

pub(super) fn put_units(out: &mut Vec<u8>, len: usize, units: impl Iterator<Item = u16>) {
    put_flagged_length(out, true, len);
    for unit in units {
        let following = |shift: u16| 0x80 + (unit >> shift) as u8 % 64;
        match unit {
            ..0x80 => out.push(unit as u8),
            0x80..0x800 => out.extend([0xc0 + (unit >> 6) as u8, following(0)]),
            _ => out.extend([0xe0 + (unit >> 12) as u8, following(6), following(0)]),
        }
    }
}
