//! Numbers, text and names, leaning to the edges where codecs go wrong.

use super::Source;
use crate::plan::{Body, Element, Plan};

/// Words that some codec treats as its own, or that a careless one mangles.
const WORDS: &[&str] = &[
    "",
    "a",
    "b",
    "id",
    "value",
    "memory",
    "1",
    "null",
    "$ref",
    "serde",
    "payload",
    "a.b",
    "AQI=",
    "é",
    "日本語",
    "😀",
    "\0",
    "\"\\\n",
    "\u{1b}[2J",
    "\u{feff}",
];

/// Lengths on each side of the points where a length takes another byte, or a buffer fills.
const EDGE_LENGTHS: &[usize] = &[23, 24, 31, 32, 33, 127, 128, 250, 251, 255, 256, 257];
const BUFFER_LENGTHS: &[usize] = &[1023, 4095, 4096, 4097];

const EDGE_F64: &[f64] = &[
    0.0,
    -0.0,
    1.0,
    1.5,
    0.1,
    1.5777777777770001,
    f64::MIN_POSITIVE,
    f64::MAX,
    f64::INFINITY,
    f64::NEG_INFINITY,
];

impl Source<'_> {
    /// A pattern of `width` bits, at most 64: small, beside a power of two, or arbitrary.
    pub fn bits(&mut self, width: u32) -> u64 {
        let choice = self.byte();
        let bits = match choice % 4 {
            0 => u64::from(choice / 4),
            1 => u64::from(choice / 4).wrapping_neg(),
            2 => {
                let near =
                    (1_u64 << (u32::from(self.byte()) % width)).wrapping_add(u64::from(choice / 4 % 3)) - 1;
                if choice < 0x80 { near } else { near.wrapping_neg() }
            }
            _ => {
                let len = 1 + usize::from(choice / 4) % width.div_ceil(8) as usize;
                self.bytes(len).iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
            }
        };
        bits & u64::MAX >> (64 - width)
    }

    /// The bits of a float of `width` bits: an edge, a NaN of either sign with any payload, or arbitrary.
    pub fn float(&mut self, width: u32) -> u64 {
        let narrowed =
            |value: f64| if width == 32 { u64::from((value as f32).to_bits()) } else { value.to_bits() };
        match self.below(4) {
            0 | 1 => narrowed(self.pick(EDGE_F64)),
            2 => narrowed(f64::INFINITY) | self.bits(width),
            _ => self.bits(width).reverse_bits() >> (64 - width),
        }
    }

    /// A high half that is usually just the low half's sign.
    fn halves(&mut self) -> (u64, u64) {
        let low = self.bits(64);
        (if self.one_in(2) { self.bits(64) } else { (low as i64 >> 63) as u64 }, low)
    }

    /// One of the scalar kinds; `choice` may be any number.
    pub fn scalar(&mut self, choice: u8) -> Plan {
        match choice % 20 {
            0 => Plan::Null,
            1 => Plan::Unit,
            2 => Plan::Bool(self.one_in(2)),
            3 => Plan::I8(self.bits(8) as i8),
            4 => Plan::I16(self.bits(16) as i16),
            5 => Plan::I32(self.bits(32) as i32),
            6 => Plan::U8(self.bits(8) as u8),
            7 => Plan::U16(self.bits(16) as u16),
            8 => Plan::U32(self.bits(32) as u32),
            9 => Plan::U64(self.bits(64)),
            10 => Plan::F32(self.float(32) as u32),
            11 | 12 => Plan::F64(self.float(64)),
            13 => Plan::Char(char::from_u32(self.bits(21) as u32).unwrap_or(char::MAX)),
            14 => Plan::Char16(self.unit()),
            15 => {
                let (high, low) = self.halves();
                Plan::I128(high as i64, low)
            }
            16 => {
                let (high, low) = self.halves();
                Plan::U128(high, low)
            }
            _ => Plan::I64(self.bits(64) as i64),
        }
    }

    fn unit(&mut self) -> u16 {
        self.pick(&[0, 0xd800, 0xdc00, 0xff00]) | u16::from(self.byte())
    }

    /// Usually `None`. Long contents repeat a short seed, so they cost the input only a few bytes.
    fn long_length(&mut self) -> Option<usize> {
        match self.byte() {
            ..240 => None,
            255 => Some(self.pick(BUFFER_LENGTHS)),
            _ => Some(self.pick(EDGE_LENGTHS)),
        }
    }

    /// A word that is often used twice, so that equal names and equal texts meet.
    pub fn word(&mut self) -> String {
        match usize::from(self.byte()) {
            choice @ ..200 => WORDS[choice % WORDS.len()].to_owned(),
            choice => String::from_utf8_lossy(self.bytes(1 + choice % 12)).into_owned(),
        }
    }

    pub(super) fn type_name(&mut self) -> String {
        match self.below(8) {
            0 => "java.util.LinkedList".to_owned(),
            1 => self.word(),
            _ => self.pick(&["Point", "Delta", "Tuple2"]).to_owned(),
        }
    }

    /// Text, now and then of a length at which a buffer fills.
    pub fn text(&mut self) -> Body {
        let word = self.word();
        Body::Text(match self.long_length().filter(|_| !word.is_empty()) {
            // Padded in front, so that a multi-byte character may straddle any boundary.
            Some(len) => "x".repeat(len % word.len()) + &word.repeat(len / word.len()),
            None => word,
        })
    }

    /// Text that is not valid Unicode, or is by chance.
    pub fn utf16(&mut self) -> Body {
        let units = self.several(1, 4, Self::unit);
        String::from_utf16(&units).map_or(Body::Utf16(units), Body::Text)
    }

    /// Bytes, now and then of such a length.
    pub fn blob(&mut self) -> Body {
        let len = self.below(9);
        let seed = self.bytes(len);
        Body::Bytes(match self.long_length().filter(|_| !seed.is_empty()) {
            Some(len) => {
                let mut bytes = seed.repeat(len.div_ceil(seed.len()));
                bytes.truncate(len);
                bytes
            }
            None => seed.to_vec(),
        })
    }

    /// A packed array.
    pub fn array(&mut self) -> Body {
        let element = self.pick(Element::ALL);
        let is_float = matches!(element, Element::F32 | Element::F64);
        let width = element.width();
        let mut bits =
            self.several(0, 4, |source| if is_float { source.float(width) } else { source.bits(width) });
        if let Some(len) = self.long_length() {
            bits.resize(len.min(257).div_ceil(width.div_ceil(8) as usize), 1);
        }
        Body::Array(element, bits)
    }
}
