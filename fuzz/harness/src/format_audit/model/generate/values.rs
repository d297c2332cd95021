//! From a fuzzer's bytes to a value of a type, leaning to the edges where formats go wrong.

use crate::format_audit::model::{Form, Role, Type, Value};
use crate::generate::Source;

/// Text that some format reads as syntax, as another type, or as one of its own markers.
#[rustfmt::skip]
pub(super) const WORDS: &[&str] = &[
    "a", "", "b", "A", "hi", " ", " a", "a ", "a b", "\n", "a\n", "a\nb", "\r", "\r\n", "a\n\n b\n", "\t", "\0", "a\0b",
    "\u{1}", "\u{8}", "\u{c}", "\u{1b}", "\u{7f}", "\u{80}", "\u{85}", "\u{a0}", "é", "ÿ", "e\u{301}", "日本語",
    "\u{2028}", "\u{d7ff}", "\u{e000}", "\u{feff}", "\u{fffd}", "\u{fffe}", "\u{ffff}", "😀", "\u{10000}", "\u{10ffff}",
    "\"", "'", "\\", "\\n", "\\u0041", "\"\"\"", "'''", "\"'", "\"#", "`", "0", "1", "-1", "+1", "01", "1.0", "1e3", "0x1f",
    "0o7", "0b1", "1_000", "1:30", ".5", "1e999", "true", "false", "True", "yes", "no", "on", "null", "Null", "nil", "~",
    "None", "Some", "()", "NaN", "nan", "inf", ".inf", ".nan", "2001-02-03", "2001-02-03T04:05:06Z", "-", "- a", "---",
    "...", "?", ":", "a: b", "a:", "#", "a #b", "//", "/*", "*a", "&a", "!a", "|", ">", "%", "%41", "+", "@", "=", "a=b",
    "a&b", "<<", ",", ";", ".", "a.b", "[", "]", "[]", "a[0]", "{", "}", "{}", "<a>", "&amp;", "]]>", "$a", "$ref",
    "$value", "$oid", "$date", "$numberLong", "_id", "AQI=", "127.0.0.1",
];

/// On each side of the points where a length takes another byte, or a vector register or a buffer fills.
#[rustfmt::skip]
const LENGTHS: &[usize] = &[
    15, 16, 17, 23, 24, 31, 32, 33, 63, 64, 65, 81, 127, 128, 129, 250, 251, 254, 255, 256, 257, 511, 513, 1023, 1025,
    4095, 4096, 4097, 8191, 8193, 16_384, 65_535, 65_536,
];
/// Collections stop short of the longest, and fit under the cap on values.
const LONGEST_COLLECTION: usize = 4097;

/// What long texts repeat: characters of each width, and some that are escaped or folded.
const FILLERS: &[&str] = &["a", "é", "日", "😀", "a\"", "a "];

/// The last lengths are more than all the others together, and get only the first fillers.
const LONGEST: usize = 3;
const FILLED_WITH_ALL: usize = (LENGTHS.len() - LONGEST) * FILLERS.len();
pub(super) const LONG_TEXTS: usize = FILLED_WITH_ALL + 2 * LONGEST;

pub(super) fn long_text(index: usize) -> String {
    match index.checked_sub(FILLED_WITH_ALL) {
        None => stretched(FILLERS[index % FILLERS.len()], LENGTHS[index / FILLERS.len()]),
        Some(last) => stretched(FILLERS[last % 2], LENGTHS[LENGTHS.len() - LONGEST + last / 2]),
    }
}

pub(crate) fn words() -> impl Iterator<Item = &'static str> {
    WORDS.iter().copied()
}

/// `len` bytes, padded in front, so that a wide character may straddle any boundary.
fn stretched(word: &str, len: usize) -> String {
    let word = if word.is_empty() { "a" } else { word };
    "a".repeat(len % word.len()) + &word.repeat(len / word.len())
}

pub(super) fn generate(ty: &Type, source: &mut Source<'_>) -> Value {
    Values { source, may_be_long: true, values_left: 64 }.of(ty)
}

struct Values<'s, 'a> {
    source: &'s mut Source<'a>,
    /// One part of a sample at most is long, which keeps samples quick.
    may_be_long: bool,
    values_left: usize,
}

impl Values<'_, '_> {
    fn of(&mut self, ty: &Type) -> Value {
        self.values_left = self.values_left.saturating_sub(1);
        if let Some(default) =
            ty.default_value().filter(|_| ty.role == Role::Omitted && !self.source.one_in(3))
        {
            return default;
        }
        if let Some((width, signed)) = ty.form.integer() {
            return self.integer(width, signed);
        }
        match ty.form {
            Form::Bool => Value::Uint(self.source.one_in(2).into()),
            Form::F32 => Value::Float(self.float(32)),
            Form::F64 => Value::Float(self.float(64)),
            Form::Char => Value::Uint(self.character().into()),
            Form::Address => Value::Uint(self.source.bits(32).into()),
            Form::String | Form::Displayed | Form::Parsed => Value::Text(self.text()),
            Form::Bytes | Form::Slice => Value::Bytes(self.bytes()),
            Form::Option if self.source.one_in(3) => Value::EMPTY,
            form if form.is_seq() || form.is_map() => self.collection(ty),
            form if form.is_enum() => {
                let from_the_end = self.source.below(ty.parts.len().min(3));
                let index = ty.parts.len() - 1 - from_the_end;
                Value::variant(index, self.of(&ty.parts[index]))
            }
            _ => Value::fields(ty.parts.iter().map(|part| self.of(part))),
        }
    }

    fn integer(&mut self, width: u32, signed: bool) -> Value {
        let spare = 128 - width;
        let bits = match self.source.below(8) {
            5 => self.source.pick(&[u128::MAX, u128::MAX >> 1, 1 << 127]) >> spare,
            6 => 10_u128.pow(self.source.below(39) as u32).wrapping_sub(self.source.below(2) as u128),
            7 if width > 64 => u128::from(self.source.bits(64)) << 64 | u128::from(self.source.bits(64)),
            _ if signed => self.source.bits(width.min(64)) as i64 as u128,
            _ => self.source.bits(width.min(64)).into(),
        } << spare;
        if signed { Value::Int(bits as i128 >> spare) } else { Value::Uint(bits >> spare) }
    }

    fn float(&mut self, width: u32) -> u64 {
        let number = match self.source.below(8) {
            0 => 1.5,
            1 => self.source.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0]),
            // Whole numbers and powers of ten, which printers spell in other ways.
            2 => self.source.bits(64) as i64 as f64,
            3 => format!("1e{}", self.source.below(90) as i32 - 45).parse().expect("it is a number"),
            4 => {
                let bits = self.source.bytes(8).iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                return bits >> (64 - width);
            }
            5 if self.source.one_in(2) => return self.source.bits(width),
            _ => return self.source.float(width),
        };
        if width == 32 { (number as f32).to_bits().into() } else { number.to_bits() }
    }

    fn character(&mut self) -> char {
        match self.source.below(3) {
            0 | 1 => self.source.pick(WORDS).chars().next().unwrap_or('\0'),
            _ => char::from_u32(self.source.bits(21) as u32).unwrap_or(char::MAX),
        }
    }

    fn long_length(&mut self, times: usize) -> Option<usize> {
        let is_long = self.may_be_long && self.source.one_in(times);
        self.may_be_long &= !is_long;
        is_long.then(|| self.source.pick(LENGTHS))
    }

    fn text(&mut self) -> String {
        let word = match self.source.below(8) {
            0..3 => self.source.pick(&WORDS[..5]).to_owned(),
            3..6 => self.source.pick(WORDS).to_owned(),
            6 => [self.source.pick(WORDS), self.source.pick(WORDS)].concat(),
            _ => (0..=self.source.below(4)).map(|_| self.character()).collect(),
        };
        self.long_length(24).map(|len| stretched(&word, len)).unwrap_or(word)
    }

    fn bytes(&mut self) -> Vec<u8> {
        let len = self.source.below(6);
        let seed = if len == 0 { self.source.pick(WORDS).as_bytes() } else { self.source.bytes(len - 1) };
        match self.long_length(6) {
            Some(len) => seed.iter().copied().cycle().take(len).collect(),
            None => seed.to_vec(),
        }
    }

    fn collection(&mut self, ty: &Type) -> Value {
        let is_flat = ty.parts.iter().all(|part| part.parts.is_empty());
        if let Some(len) =
            is_flat.then(|| self.long_length(24)).flatten().filter(|&len| len <= LONGEST_COLLECTION)
        {
            let item = self.of(&ty.parts[ty.parts.len() - 1]);
            let key = |index: usize| match ty.parts[0].form {
                Form::String => Some(Value::Text(format!("k{index}"))),
                Form::U16 | Form::U32 | Form::U64 => Some(Value::Uint(index as u128)),
                _ => None,
            };
            return match ty.form.is_seq() {
                true => Value::items(vec![item; len]),
                false => {
                    Value::entries((0..len.min(257)).filter_map(|index| Some((key(index)?, item.clone()))))
                }
            };
        }
        let len = self.source.pick(&[1, 1, 1, 0, 2, 2, 3]).min(self.values_left);
        let parts = ty.parts.iter().enumerate().cycle().take(len * ty.parts.len());
        Value::Parts(parts.map(|(index, part)| (index, self.of(part))).collect())
    }
}
