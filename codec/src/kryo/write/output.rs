//! Spelling Kryo's numbers and strings.

use crate::column::Column;
use crate::kryo::class::ClassId;
use crate::kryo::jdk::NULL;
use crate::kryo::version::{FlinkVersion, Version, reorder};

pub(super) type Out = Column<u8>;

/// Stands before an object's body, where a later mention has its id plus two.
pub(super) const MARKER_NEW: u8 = 1;

/// What stands for null, or for one of the classes that every job registers first.
#[inline(always)]
pub(super) fn basic_tag(class: ClassId) -> u8 {
    class as u8 + u8::from(class != NULL)
}

/// Gives how many bytes of `room` spell `number`. As LEB128, but the ninth byte is the last and has eight bits.
#[inline(always)]
pub(super) fn spell(number: u64, room: &mut [u8; 9]) -> usize {
    const MORE: u64 = 0x8080_8080_8080_8080;
    if number < 0x80 {
        room[0] = number as u8;
        return 1;
    }
    // Seven bits to a byte, by halves.
    let spread = number & 0xfff_ffff | (number & 0xff_ffff_f000_0000) << 4;
    let spread = spread & 0x3fff_0000_3fff | (spread & 0x0fff_c000_0fff_c000) << 2;
    let spread = spread & 0x007f_007f_007f_007f | (spread & 0x3f80_3f80_3f80_3f80) << 1;
    let before_last = if number >> 56 == 0 { spread.ilog2() as usize / 8 } else { 8 };
    room[..8].copy_from_slice(&(spread | MORE >> (64 - 8 * before_last)).to_le_bytes());
    room[8] = (number >> 56) as u8;
    before_last + 1
}

/// Serves for 32 bits too.
#[inline]
pub(super) fn put_number(out: &mut Out, number: impl Into<u64>) {
    let len = spell(number.into(), out.window());
    out.keep(len);
}

/// A number of a fixed width, given as little-endian.
#[inline(always)]
pub(super) fn put_fixed<V: Version, const WIDTH: usize>(out: &mut Out, bytes: [u8; WIDTH]) {
    out.extend(&reorder::<V, WIDTH>(bytes));
}

#[inline]
pub(super) fn put_length(out: &mut Out, len: usize) {
    put_number(out, len as u64 + 1);
}

/// The first byte of a flag and a length, and the number that follows it unless that is zero.
#[inline(always)]
pub(super) fn flagged(flag: bool, len: usize) -> (u8, u64) {
    let number = len as u64 + 1;
    (u8::from(flag) << 7 | u8::from(number > 63) << 6 | (number % 64) as u8, number / 64)
}

#[inline]
pub(super) fn put_flagged_length(out: &mut Out, flag: bool, len: usize) {
    let (first, rest) = flagged(flag, len);
    out.push(first);
    if rest != 0 {
        put_number(out, rest);
    }
}

pub(in crate::kryo) fn spell_class_name(name: &str, version: FlinkVersion) -> Box<[u8]> {
    let mut out = Out::default();
    put_string(&mut out, name, version.rules().longest_uncounted_name);
    out.as_slice().into()
}

pub(super) fn put_string(out: &mut Out, text: &str, longest_uncounted: usize) {
    match text.as_bytes() {
        _ if !text.is_ascii() => put_beyond_ascii(out, text),
        [before @ .., last] if (2..=longest_uncounted).contains(&text.len()) => {
            out.extend(before);
            out.push(last | 0x80);
        }
        bytes => {
            put_flagged_length(out, true, bytes.len());
            out.extend(bytes);
        }
    }
}

/// UTF-8 is what Kryo writes, but for a supplementary character, which it writes as two surrogates.
fn put_beyond_ascii(out: &mut Out, text: &str) {
    let is_supplementary = |byte: u8| byte >= 0xf0;
    // A byte starts one unit, or two, or none. Sums that fit a byte are vectorised well.
    let units = |byte: u8| u8::from(byte & 0xc0 != 0x80) + u8::from(is_supplementary(byte));
    let sum = |block: &[u8]| usize::from(block.iter().fold(0_u8, |sum, &byte| sum.wrapping_add(units(byte))));
    put_flagged_length(out, true, text.as_bytes().chunks(96).map(sum).sum());
    let mut rest = text;
    while let Some(at) = first_of(rest.as_bytes(), is_supplementary) {
        let (before, (character, after)) = (&rest[..at], rest[at..].split_at(4));
        out.extend(before.as_bytes());
        character.encode_utf16().for_each(|unit| put_unit(out, unit));
        rest = after;
    }
    out.extend(rest.as_bytes());
}

pub(super) fn put_units(out: &mut Out, units: impl ExactSizeIterator<Item = u16>) {
    put_flagged_length(out, true, units.len());
    units.for_each(|unit| put_unit(out, unit));
}

#[inline]
fn put_unit(out: &mut Out, unit: u16) {
    let following = |shift: u16| 0x80 + (unit >> shift) as u8 % 64;
    match unit {
        ..0x80 => out.push(unit as u8),
        0x80..0x800 => out.extend(&[0xc0 + (unit >> 6) as u8, following(0)]),
        _ => out.extend(&[0xe0 + (unit >> 12) as u8, following(6), following(0)]),
    }
}

/// As `position`, but a block at a time, which is vectorised.
#[inline(always)]
fn first_of(bytes: &[u8], test: impl Fn(u8) -> bool) -> Option<usize> {
    let has_none = |block: &&[u8; 32]| !block.iter().fold(false, |found, &byte| found | test(byte));
    let passed = 32 * bytes.as_chunks().0.iter().take_while(has_none).count();
    Some(passed + bytes[passed..].iter().position(|&byte| test(byte))?)
}
