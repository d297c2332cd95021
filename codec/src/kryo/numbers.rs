//! Java's numbers and UUIDs, as both the reader and the writer need them.

use crate::Kind;
pub(super) use crate::document::integer::is_shortest;

/// The bits of the only NaNs that Kryo writes.
pub(super) const NAN_32: u32 = 0x7fc0_0000;
pub(super) const NAN_64: u64 = 0x7ff8_0000_0000_0000;

/// The bits of a cell for the number that an empty `OptionalInt`, `OptionalLong` or `OptionalDouble` holds.
pub(super) fn absent(kind: Kind) -> u64 {
    if kind == Kind::F64 { NAN_64 } else { 0 }
}

/// Whether Kryo would keep these four or eight bytes of a float.
#[inline(always)]
pub(super) fn is_java_float<const WIDTH: usize>(bytes: &[u8; WIDTH]) -> bool {
    match bytes[..].try_into() {
        Ok(double) => !f64::from_le_bytes(double).is_nan() || double == NAN_64.to_le_bytes(),
        Err(_) => {
            let single = bytes[..].try_into().expect("a float has four bytes or eight");
            !f32::from_le_bytes(single).is_nan() || single == NAN_32.to_le_bytes()
        }
    }
}

/// The first element of a packed array that is a NaN which Kryo would change.
pub(super) fn first_odd_nan(kind: Kind, elements: &[u8]) -> Option<usize> {
    fn among<const WIDTH: usize>(floats: &[[u8; WIDTH]]) -> Option<usize> {
        // A pass with no early exit is vectorised.
        let are_sound = floats.iter().fold(true, |are_sound, float| are_sound & is_java_float(float));
        if are_sound { None } else { floats.iter().position(|float| !is_java_float(float)) }
    }
    match kind {
        Kind::F32Array => among::<4>(elements.as_chunks().0),
        Kind::F64Array => among::<8>(elements.as_chunks().0),
        _ => None,
    }
}

/// `integer` without the leading bytes that say nothing.
pub(super) fn shortest(mut integer: &[u8]) -> &[u8] {
    while !is_shortest(integer) && !integer.is_empty() {
        integer = &integer[1..];
    }
    integer
}

/// The value of shortest two's complement, if it fits.
pub(super) fn small_integer(integer: &[u8]) -> Option<i64> {
    let sign = i64::from(*integer.first()? as i8) >> 8;
    (integer.len() <= 8).then(|| integer.iter().fold(sign, |number, &byte| number << 8 | i64::from(byte)))
}

/// Where each four digits of a UUID are in its text.
const QUADS: [usize; 8] = [0, 4, 9, 14, 19, 24, 28, 32];
const EACH_BYTE: u64 = u64::MAX / 255;

/// Eight hex digits at once, with the first in the highest byte.
#[inline(always)]
fn hex_digits(bits: u32) -> u64 {
    let spread = (u64::from(bits) | u64::from(bits) << 16) & 0x0000_ffff_0000_ffff;
    let spread = (spread | spread << 8) & 0x00ff_00ff_00ff_00ff;
    let nibbles = (spread | spread << 4) & (15 * EACH_BYTE);
    let is_letter = (nibbles + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    nibbles + u64::from(b'0') * EACH_BYTE + u64::from(b'a' - b'0' - 10) * is_letter
}

/// The inverse of [`hex_digits`], for exactly what it gives.
#[inline(always)]
fn hex_value(digits: u64) -> Option<u32> {
    let nibbles = ((digits & (15 * EACH_BYTE)) + 9 * (digits >> 6 & EACH_BYTE)) & (15 * EACH_BYTE);
    let packed = (nibbles | nibbles >> 4) & 0x00ff_00ff_00ff_00ff;
    let packed = (packed | packed >> 8) & 0x0000_ffff_0000_ffff;
    Some((packed | packed >> 16) as u32).filter(|&bits| hex_digits(bits) == digits)
}

/// What `UUID.toString` gives for the high half and the low half.
#[inline]
pub(super) fn uuid_text(halves: [u64; 2]) -> [u8; 36] {
    let mut text = [b'-'; 36];
    for word in 0..4 {
        let digits = hex_digits((halves[word / 2] >> (32 - word % 2 * 32)) as u32).to_be_bytes();
        text[QUADS[2 * word]..][..4].copy_from_slice(&digits[..4]);
        text[QUADS[2 * word + 1]..][..4].copy_from_slice(&digits[4..]);
    }
    text
}

/// The inverse of [`uuid_text`], for exactly the texts that it gives.
#[inline]
pub(super) fn uuid_halves(text: &[u8]) -> Option<[u64; 2]> {
    let text: &[u8; 36] = text.try_into().ok()?;
    let quad = |number: usize| {
        text[QUADS[number]..].first_chunk().map_or(0, |&it| u64::from(u32::from_be_bytes(it)))
    };
    let word = |number: usize| hex_value(quad(2 * number) << 32 | quad(2 * number + 1)).map(u64::from);
    let halves = [word(0)? << 32 | word(1)?, word(2)? << 32 | word(3)?];
    ([text[8], text[13], text[18], text[23]] == [b'-'; 4]).then_some(halves)
}
