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

/// Where the two digits of each of a UUID's bytes are in its text.
const DIGIT_PAIRS: [usize; 16] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
const DIGITS: &[u8; 16] = b"0123456789abcdef";

/// What `UUID.toString` gives for the high half and the low half.
#[inline]
pub(super) fn uuid_text(halves: [u64; 2]) -> [u8; 36] {
    let mut text = [b'-'; 36];
    for (at, &byte) in DIGIT_PAIRS.into_iter().zip(halves.map(u64::to_be_bytes).as_flattened()) {
        (text[at], text[at + 1]) = (DIGITS[usize::from(byte / 16)], DIGITS[usize::from(byte % 16)]);
    }
    text
}

/// The inverse of [`uuid_text`], for exactly the texts that it gives.
#[inline]
pub(super) fn uuid_halves(text: &[u8]) -> Option<[u64; 2]> {
    let text: &[u8; 36] = text.try_into().ok()?;
    // Right for a digit. Anything else fails the comparison below.
    let digit = |at: usize| ((text[at] & 15) + 9 * (text[at] >> 6)) & 15;
    let bits = u128::from_be_bytes(DIGIT_PAIRS.map(|at| digit(at) * 16 + digit(at + 1)));
    Some([(bits >> 64) as u64, bits as u64]).filter(|&halves| uuid_text(halves) == *text)
}
