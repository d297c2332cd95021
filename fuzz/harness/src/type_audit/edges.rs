//! The leaves that are tried in every field, and the guesses for a field that refuses them.

use super::datum::{Ask, Datum, Width};

/// Text of the kinds that types parse, each with its edges.
#[rustfmt::skip]
const FORMATTED: &[&str] = &[
    "00000000-0000-0000-0000-000000000000", "67e55044-10b1-426f-9247-bb680e5fe0c8", "01ARZ3NDEKTSV4RRFFQ69G5FAV",
    "0.0.0.0", "192.0.2.1", "::", "2001:db8::1", "::ffff:192.0.2.1", "192.0.2.1:80", "[2001:db8::1]:65535", "[fe80::1%7]:80",
    "192.0.2.0/24", "2001:db8::/32", "00:1b:44:11:3a:b7",
    "1970-01-01", "2024-02-29", "0001-01-01", "9999-12-31", "-0001-01-01", "00:00:00", "00:00:00.0", "23:59:59.999999999",
    "23:59:60", "1970-01-01T00:00:00", "2024-02-29T12:34:56.123456789", "1970-01-01T00:00:00Z", "1969-12-31T23:59:59.5Z",
    "2024-02-29T12:34:56.123456789+05:30", "9999-12-31T23:59:59Z", "2016-12-31T23:59:60Z", "1970-01-01 00:00:00",
    "1970-01-01 00:00:00.0", "2024-02-29 12:34:56.123456789", "1970-01-01 00:00:00.0 +00:00:00",
    "2024-02-29 12:34:56.123456789 +05:30:00", "+00:00:00", "+05:30", "2024-02-29T12:34:56+01:00[Europe/Paris]",
    "Thu, 29 Feb 2024 12:34:56 +0000", "UTC", "Europe/Paris", "Monday", "January", "1s", "1h 30m", "PT1H30M", "P1D",
    "https://example.com/", "https://user@example.com:8080/a%20b?c=d#e", "file:///a/b", "urn:a:b", "example.com",
    "a@example.com", "/a/b", "a/b", "a.txt", "text/plain", "GET",
    "0", "1", "-1", "200", "1.5", "0.10", "-0.000000001", "1e3", "12345678901234567890.123456789",
    "79228162514264337593543950335", "1.0.0", "1.2.3-rc.1+b5", "^1.2", "*", "true", "{}", "[]", "null",
    "US", "USD", "en", "en-US", "+12025550123", "#a0b1c2", "A", "AB", "ABCD", "abc", "abcdefgh", "a-b", "a_b", "A-1",
    "a:b", "a=b", "1234", "123456", "00", "0x00", "0x1", "0xff", "AA==", "AQID",
    "0123456789abcdef", "0123456789abcdef01234567", "0123456789abcdef0123456789abcdef",
    "0123456789abcdef0123456789abcdef01234567", "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
];

/// Numbers that a range of years, ports, codes or shares may hold.
const ROUND: [u128; 12] = [7, 12, 18, 50, 100, 200, 404, 1000, 2000, 8080, 50_000, 1_700_000_000];

/// A kind of value that has no parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Unit,
    Bool,
    Int(Width),
    F32,
    F64,
    Char,
    Text,
    Bytes,
}

impl Kind {
    pub fn asked(ask: Ask) -> Option<Self> {
        Some(match ask {
            Ask::Unit => Self::Unit,
            Ask::Bool => Self::Bool,
            Ask::Int(width) => Self::Int(width),
            Ask::F32 => Self::F32,
            Ask::F64 => Self::F64,
            Ask::Char => Self::Char,
            Ask::Text => Self::Text,
            Ask::Bytes => Self::Bytes,
            _ => return None,
        })
    }

    pub fn of(datum: &Datum) -> Option<Self> {
        Some(match datum {
            Datum::Unit => Self::Unit,
            Datum::Bool(_) => Self::Bool,
            Datum::Int(number) => Self::Int(number.width),
            Datum::F32(_) => Self::F32,
            Datum::F64(_) => Self::F64,
            Datum::Char(_) => Self::Char,
            Datum::Text(_) => Self::Text,
            Datum::Bytes(_) => Self::Bytes,
            _ => return None,
        })
    }

    pub fn float(self, number: f64) -> Datum {
        if self == Self::F32 { Datum::f32(number as f32) } else { Datum::f64(number) }
    }

    /// The simplest comes first.
    pub fn edges(self) -> Vec<Datum> {
        match self {
            Self::Unit => vec![Datum::Unit],
            Self::Bool => vec![Datum::Bool(false), Datum::Bool(true)],
            Self::Int(width) => {
                // Past a byte's sign, a narrower type's range, and what a float holds exactly.
                let inside = [0, 1, 2, 128, 1 << (width.bits / 2), (1 << 53) + 1]
                    .map(|number| width.holding(number, false));
                let negative = [width.holding(1, true), Some(width.min()).filter(|min| min.is_negative)];
                inside
                    .into_iter()
                    .chain([Some(width.max())])
                    .chain(negative)
                    .flatten()
                    .map(Datum::Int)
                    .collect()
            }
            Self::F32 | Self::F64 => {
                let (max, least) = if self == Self::F32 {
                    (f32::MAX.into(), f32::from_bits(1).into())
                } else {
                    (f64::MAX, f64::from_bits(1))
                };
                let finite = [0.0, 1.0, -1.5, 0.1, 1.0 / 11.0, -0.0, max, least];
                finite
                    .into_iter()
                    .chain([f64::NAN, f64::INFINITY, f64::NEG_INFINITY])
                    .map(|it| self.float(it))
                    .collect()
            }
            Self::Char => ['a', '\0', '"', 'é', char::MAX].map(Datum::Char).into(),
            Self::Text => {
                let long = "a".repeat(300);
                ["", "a", "1", "null", " A\n", "\0\"\\", "é😀", &long].map(Datum::text).into()
            }
            Self::Bytes => {
                [&[][..], b"a", &[0, 0xff], &[7; 300]].map(|bytes| Datum::Bytes(bytes.to_vec())).into()
            }
        }
    }

    pub fn guesses(self) -> Vec<Datum> {
        match self {
            Self::Int(width) => {
                let numbers = ROUND.into_iter().chain(3..256).chain((3..39).map(|power| 10_u128.pow(power)));
                numbers.filter_map(|number| width.holding(number, false)).map(Datum::Int).collect()
            }
            Self::F32 | Self::F64 => [0.5, 0.25, 2.0, 45.0, 100.0, 1e6].map(|it| self.float(it)).into(),
            Self::Char => ['A', '0', ' '].map(Datum::Char).into(),
            Self::Text => FORMATTED.iter().map(|text| Datum::text(text)).collect(),
            Self::Bytes => {
                [4, 8, 12, 16, 20, 32, 33, 48, 64].map(|len| Datum::Bytes((1..=len).collect())).into()
            }
            Self::Unit | Self::Bool => Vec::new(),
        }
    }

    /// Values that a word in a complaint may stand for: a bound, a prefix, a length, or the value itself.
    pub fn suggested_by(self, hint: &str) -> Vec<Datum> {
        let number = hint.parse::<i128>().ok();
        match self {
            Self::Int(width) => {
                let near =
                    number.into_iter().flat_map(|number| [0, 1, -1].map(|step| number.saturating_add(step)));
                near.filter_map(|number| width.holding(number.unsigned_abs(), number < 0))
                    .map(Datum::Int)
                    .collect()
            }
            Self::F32 | Self::F64 => hint.parse().into_iter().map(|number| self.float(number)).collect(),
            Self::Text => {
                let long = number
                    .filter(|len| (1..=256).contains(len))
                    .map(|len| ["a", "A", "1"].map(|it| it.repeat(len as usize)));
                let around = [hint.to_owned(), format!("{hint}1"), format!("a{hint}"), format!("a{hint}b")];
                around.into_iter().chain(long.into_iter().flatten()).map(Datum::Text).collect()
            }
            _ => Vec::new(),
        }
    }

    /// `datum` as a value of this kind.
    pub fn holding(self, datum: &Datum) -> Option<Datum> {
        match (self, datum) {
            (Self::Int(width), Datum::Int(number)) => number.with_width(width).map(Datum::Int),
            (Self::Text, Datum::Name(name)) => Some(Datum::text(name)),
            _ => (Self::of(datum) == Some(self)).then(|| datum.clone()),
        }
    }
}
