//! Numbers, text, moments and sizes: the edges of each sort, random ones, and what is special about any of them.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use truecopy_harness::Source;
use truecopy_harness::text::is_hidden;

use crate::language::Syntax;

/// A sort of scalar, which a form names in a hole.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sort {
    Integer,
    Real,
    Text,
    Octets,
    Date,
    Clock,
    Millis,
    /// Of text or bytes.
    Length,
    /// Of items, which cost more.
    Count,
    /// Of items that cost more still.
    Few,
    Depth,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scalar {
    /// `±(2^exponent + offset)`, or just the offset.
    Integer {
        negative: bool,
        exponent: Option<u32>,
        offset: i128,
    },
    /// By its bits.
    Real(u64),
    /// Code points, and lone surrogates.
    Text(Vec<u32>),
    /// Text that the format itself writes.
    Marker(String),
    Octets(Vec<u8>),
    Date([u32; 3]),
    Clock([u32; 4]),
    Millis(i64),
    Size(u32),
}

/// A value with a greater size is run alone, and has more time.
pub(crate) const HEAVY: u32 = 300;

const TEXTS: &[&str] = &[
    "a",
    "",
    "1",
    "b",
    "xy",
    "xyz",
    "word",
    "A",
    " ",
    "é",
    "ñü",
    "日",
    "日本語",
    "😀",
    "\0",
    "\n",
    "\r",
    "\t",
    "\u{1b}",
    "\u{7f}",
    "\u{85}",
    "\u{2028}",
    "\u{feff}",
    "\u{fffd}",
    "\u{ffff}",
    "\u{10ffff}",
    "e\u{301}",
    "\"",
    "'",
    "\\",
    ".",
    ",",
    ":",
    "/",
    "~",
    "$",
    "@",
    "#",
    "<",
    "&",
    "%",
    "=",
    "[",
    "{",
    "*",
    "!",
    "-",
    "_",
    "x.y",
    "x\\",
    "x\\.y",
    "x y ",
    "x\r\ny",
    "x\0y",
    "\u{feff}x",
    "$x",
    "_x",
    "~0",
    "%41",
    "\\u0041",
    "</script>",
    "0",
];

/// Text that a reader may take for something else.
const LOOKALIKES: &[(&str, &[&str])] = &[
    ("like a number", &["-1", "01", "1.5", "1e3", "0x1f", "1_000", "4294967295", "NaN", "Infinity"]),
    ("like a constant", &["null", "true", "no"]),
    ("like a date", &["2020-01-02", "2020-01-02T03:04:05.000Z", "12:30:45"]),
    ("like JSON", &["[]", "{}", r#"{"a":1}"#]),
    ("like a UUID", &["6f1c2b9e-8d3a-4e57-9b0c-a1d2e3f40516"]),
    ("like base64", &["AQI="]),
];

const REALS: &[f64] = &[
    1.0,
    0.0,
    -0.0,
    1.5,
    -1.5,
    0.1,
    1.0 / 3.0,
    f64::NAN,
    f64::INFINITY,
    f64::NEG_INFINITY,
    65504.0,
    65520.0,
    16_777_217.0,
    4_294_967_296.5,
    9_007_199_254_740_992.0,
    1e16,
    1e21,
    1e-7,
    f32::MAX as f64,
    1e300,
    f64::MAX,
    f64::MIN,
    f32::MIN_POSITIVE as f64,
    f64::MIN_POSITIVE,
    5e-324,
];

/// No float holds an integer beyond the last.
const BIT_EDGES: [u32; 9] = [7, 15, 31, 32, 53, 63, 64, 128, 1024];

impl Sort {
    pub const ALL: [(&str, Self); 11] = [
        ("integer", Self::Integer),
        ("real", Self::Real),
        ("text", Self::Text),
        ("octets", Self::Octets),
        ("date", Self::Date),
        ("clock", Self::Clock),
        ("millis", Self::Millis),
        ("length", Self::Length),
        ("count", Self::Count),
        ("few", Self::Few),
        ("depth", Self::Depth),
    ];

    pub fn is_size(self) -> bool {
        self >= Self::Length
    }

    /// The simplest first. `words` are those that the language gives a meaning.
    pub fn edges(self, words: &[String]) -> Vec<Scalar> {
        let around = |sizes: &[u32], below: u32| {
            Vec::from_iter(sizes.iter().flat_map(|&size| size - below..=size + 1).map(Scalar::Size))
        };
        match self {
            Self::Integer => {
                let small =
                    [1, 0, -1, 2, 24, -25, 32, -33, 64, 128, -129, 255, 256, 32768, -32769, 65535, 65536];
                let powers = [31, 32, 53, 63, 64, 72, 128, 200, 1100].into_iter().flat_map(|exponent| {
                    let signs = [false, true].map(|negative| [-1, 0, 1].map(|offset| (negative, offset)));
                    let near = move |(negative, offset)| Scalar::Integer {
                        negative,
                        exponent: Some(exponent),
                        offset,
                    };
                    signs.into_iter().flatten().map(near)
                });
                small.map(Scalar::integer).into_iter().chain(powers).collect()
            }
            Self::Real => REALS.iter().map(|real| Scalar::Real(real.to_bits())).collect(),
            Self::Text => {
                let lookalikes = LOOKALIKES.iter().flat_map(|(_, texts)| *texts);
                let texts = TEXTS.iter().chain(lookalikes).copied().chain(words.iter().map(String::as_str));
                let broken = [&[0xd800][..], &[0xdc00], &[0x78, 0xdc00, 0xd800, 0x79]];
                texts.map(Scalar::text).chain(broken.map(|units| Scalar::Text(units.to_vec()))).collect()
            }
            Self::Octets => [&b"a"[..], b"", b"1", b"word", b"\0", b"\xff", b"\xc3\xa9", b"\x80\0\xfe\n"]
                .map(|octets| Scalar::Octets(octets.to_vec()))
                .into(),
            Self::Date => {
                let years = [1970, 2039, 2107, 2263, 1900, 999, 1].map(|year| [year, 1, 1]);
                let others = [[2020, 1, 2], [2024, 2, 29], [1969, 12, 31], [9999, 12, 31]];
                [&others[..3], &years, &others[3..]].concat().into_iter().map(Scalar::Date).collect()
            }
            Self::Clock => [[3, 4, 5, 0], [0; 4], [3, 4, 5, 60_000], [3, 4, 5, 6], [23, 59, 59, 999_999]]
                .map(Scalar::Clock)
                .into(),
            Self::Millis => {
                let seconds = [0, 1_600_000_000, -1, -(1 << 31), 1 << 31, 1 << 32, 1 << 34, -62_200_000_000];
                let usual =
                    seconds.into_iter().flat_map(|seconds| [0, 1, 123, 999].map(|odd| seconds * 1000 + odd));
                usual
                    .chain([253_402_300_800_000, 864e13 as i64, -864e13 as i64])
                    .map(Scalar::Millis)
                    .collect()
            }
            // A header comes before the contents, so a buffer fills a few bytes short of its size.
            Self::Length => {
                let small = around(&[16, 24, 32, 64, 128, 256], 2);
                let large = [(10, 0), (12, 3), (13, 0), (14, 0), (15, 0), (16, 3)];
                small
                    .into_iter()
                    .chain(large.into_iter().flat_map(|(power, below)| around(&[1 << power], below)))
                    .collect()
            }
            Self::Count => [Self::Few.edges(words), vec![Scalar::Size(1 << 16)]].concat(),
            Self::Few => [around(&[16, 24, 32, 64, 128, 256], 1), around(&[1 << 10, 1 << 12], 1)].concat(),
            // Far from where Python's limit of 1,000 frames ends a writer that takes one to four for each level.
            Self::Depth => [12, 70, 140, 290, 600, 2000, 100_000].map(Scalar::Size).into(),
        }
    }

    /// For a sort that is no size.
    pub fn random(self, source: &mut Source<'_>, edges: &[Scalar]) -> Scalar {
        let mut number = |bound: u32| source.bits(32) as u32 % bound;
        match self {
            Self::Date => Scalar::Date([
                if number(4) == 3 { 1 + number(9999) } else { 1850 + number(300) },
                1 + number(12),
                1 + number(28),
            ]),
            Self::Clock => Scalar::Clock([number(24), number(60), number(60), number(1_000_000)]),
            Self::Integer if source.one_in(4) => Scalar::Integer {
                negative: source.one_in(2),
                exponent: Some(64 + u32::from(source.byte())),
                offset: (source.bits(64) as i64).into(),
            },
            Self::Integer => Scalar::integer((source.bits(64) as i64).into()),
            Self::Real if source.one_in(2) => {
                Scalar::Real((source.bits(32) as i32 as f64 / 10_f64.powi(source.below(8) as i32)).to_bits())
            }
            // No language spells a NaN's payload.
            Self::Real => match f64::from_bits(source.float(64)) {
                real if real.is_nan() => Scalar::Real(f64::NAN.to_bits()),
                real => Scalar::Real(real.to_bits()),
            },
            Self::Text => {
                let piece = |source: &mut Source<'_>| match &edges[source.below(edges.len().min(256))] {
                    Scalar::Text(units) => units.clone(),
                    _ => Vec::new(),
                };
                let mut units = source.several(1, 4, piece).concat();
                // Two halves in a row would be one character in some languages, and not in others.
                units.dedup_by(|low, high| (0xd800..0xdc00).contains(high) && (0xdc00..0xe000).contains(low));
                Scalar::Text(units)
            }
            Self::Octets => Scalar::Octets(source.several(0, 9, Source::byte)),
            Self::Millis => {
                let seconds = (source.bits(36) << 28) as i64 >> 28;
                Scalar::Millis(
                    seconds * 1000 + i64::from(source.byte()) * 4 % 997 + i64::from(source.byte() % 4),
                )
            }
            _ => edges[source.below(4)].clone(),
        }
    }
}

impl Scalar {
    pub fn integer(value: i128) -> Self {
        Self::Integer { negative: value < 0, exponent: None, offset: value.abs() }
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.chars().map(u32::from).collect())
    }

    /// Its source. `suffix` follows each number of an integer.
    pub fn spell(&self, syntax: &Syntax, suffix: &str) -> String {
        let list = |numbers: &[u32]| Vec::from_iter(numbers.iter().map(u32::to_string)).join(", ");
        match *self {
            Self::Integer { negative, exponent: None, offset } => {
                format!("{}{offset}{suffix}", if negative { "-" } else { "" })
            }
            Self::Integer { negative, exponent: Some(exponent), offset } => {
                let power = syntax.power.fill(&[("exponent", &exponent.to_string()), ("suffix", suffix)]);
                let magnitude = match offset {
                    0 => power,
                    _ => format!("{power} {} {}{suffix}", if offset < 0 { '-' } else { '+' }, offset.abs()),
                };
                if negative { format!("-({magnitude})") } else { magnitude }
            }
            Self::Real(bits) => match f64::from_bits(bits) {
                real if real.is_nan() => syntax.nan.clone(),
                f64::INFINITY => syntax.infinity.clone(),
                f64::NEG_INFINITY => format!("-{}", syntax.infinity),
                real => format!("{real:?}"),
            },
            Self::Text(ref units) => quoted(units.iter().copied(), syntax, false),
            Self::Marker(ref text) => quoted(text.chars().map(u32::from), syntax, false),
            Self::Octets(ref octets) => quoted(octets.iter().map(|&octet| octet.into()), syntax, true),
            Self::Date(ref numbers) => list(numbers),
            Self::Clock(ref numbers) => list(&numbers[..if numbers[3] == 0 { 3 } else { 4 }]),
            Self::Millis(millis) => millis.to_string(),
            Self::Size(size) => size.to_string(),
        }
    }

    /// What is special about it. With `implied`, also the lesser things that follow from those.
    pub fn details(&self, words: &[String], implied: bool) -> Vec<String> {
        let chosen = |details: &[(bool, &str)]| {
            Vec::from_iter(
                details.iter().filter(|(applies, _)| *applies).map(|(_, detail)| (*detail).to_owned()),
            )
        };
        // Each rung implies those before it.
        let ladder =
            |rungs: Vec<String>| rungs[if implied { 0 } else { rungs.len().saturating_sub(1) }..].to_vec();
        let moment = |year: i64, fraction: u32| {
            let early = chosen(&[(year < 1970, "before 1970"), (year < 1000, "before the year 1000")]);
            let late = chosen(&[(year >= 2038, "after 2037"), (year > 9999, "after the year 9999")]);
            let fine = chosen(&[
                (fraction > 0, "with milliseconds"),
                (!fraction.is_multiple_of(1000), "with microseconds"),
            ]);
            [early, late, fine].map(ladder).concat()
        };
        match *self {
            Self::Integer { negative, exponent, offset } => {
                let bits = exponent.map_or(128 - offset.leading_zeros(), |it| it + u32::from(offset >= 0));
                let beyond = BIT_EDGES.into_iter().filter(|&edge| bits > edge);
                let sign = chosen(&[(negative, "that is negative"), (bits == 0, "that is 0")]);
                [sign, ladder(beyond.map(|edge| format!("beyond {edge} bits")).collect())].concat()
            }
            Self::Real(bits) => {
                let (real, size) = (f64::from_bits(bits), f64::from_bits(bits).abs());
                let (is_finite, is_minus_zero) = (real.is_finite(), bits == 1 << 63);
                chosen(&[
                    (real.is_nan(), "that is NaN"),
                    (real.is_infinite(), "that is infinite"),
                    (is_minus_zero, "that is -0"),
                    (size == 0.0 && (implied || !is_minus_zero), "that is 0"),
                    (real.is_sign_negative() && (implied || !is_minus_zero), "that is negative"),
                    (is_finite && real.fract() != 0.0, "with a fraction"),
                    (is_finite && f64::from(real as f32) != real, "beyond single precision"),
                    (is_finite && size >= 1e15, "that is huge"),
                    (size > 0.0 && size < 1e-6, "that is tiny"),
                ])
            }
            Self::Text(ref units) => text_details(units, words, implied),
            Self::Marker(_) => vec![MARKER.to_owned()],
            Self::Octets(ref octets) => chosen(&[
                (octets.is_empty(), "that is empty"),
                (octets.len() > 1, "of several bytes"),
                (octets.contains(&0), "with a zero"),
                (!octets.is_ascii(), "that is not ASCII"),
            ]),
            Self::Date([year, ..]) => moment(year.into(), 0),
            Self::Clock([0, 0, 0, 0]) => vec!["at midnight".to_owned()],
            Self::Clock([.., micros]) => moment(2000, micros),
            Self::Millis(millis) => {
                moment(1970 + millis.div_euclid(31_556_952_000), millis.rem_euclid(1000) as u32 * 1000)
            }
            Self::Size(_) => Vec::new(),
        }
    }
}

pub(crate) const SEVERAL: &str = "of several characters";
const MARKER: &str = "that the format itself writes";

fn text_details(units: &[u32], words: &[String], implied: bool) -> Vec<String> {
    let text = String::from_iter(units.iter().map(|&unit| char::from_u32(unit).unwrap_or('\u{fffd}')));
    let mut details =
        Vec::from_iter(words.iter().filter(|word| **word == text).map(|it| format!("that is \"{it}\"")));
    details.extend(LOOKALIKES.iter().filter(|(_, texts)| texts.contains(&&*text)).map(|it| it.0.to_owned()));
    if !details.is_empty() && !implied {
        return details;
    }
    for &unit in units {
        let (detail, is_wide) = match char::from_u32(unit) {
            None => ("with a lone surrogate".to_owned(), true),
            Some('0'..='9') => ("with a digit".to_owned(), false),
            Some('a'..='z') => continue,
            Some('A'..='Z') => ("with a capital".to_owned(), false),
            Some(' ') => ("with a space".to_owned(), false),
            Some('|') => ("with a bar".to_owned(), false),
            Some('\n' | '\r') => ("with a line break".to_owned(), false),
            Some('\0') => ("with a zero".to_owned(), false),
            Some(other) if other.is_ascii_control() => ("with a control character".to_owned(), false),
            Some(other) if other.is_ascii() => (format!("with `{other}`"), false),
            Some(other) if is_hidden(other) || other == '\u{fffd}' => (format!("with U+{unit:04X}"), true),
            Some('\u{10000}'..) => ("with an astral character".to_owned(), true),
            Some(_) => ("that is not ASCII".to_owned(), false),
        };
        details.push(detail);
        details.extend((is_wide && implied).then(|| "that is not ASCII".to_owned()));
    }
    match units.len() {
        0 => details.push("that is empty".to_owned()),
        1 => {}
        _ => details.push(SEVERAL.to_owned()),
    }
    details
}

fn quoted(units: impl Iterator<Item = u32>, syntax: &Syntax, is_bytes: bool) -> String {
    let mut source = String::from('"');
    for unit in units {
        match char::from_u32(unit).filter(|it| it.is_ascii() || !is_bytes) {
            Some(it) if "\"\\".contains(it) || syntax.escaped.contains(it) => source.extend(['\\', it]),
            Some(it @ ('\n' | '\r' | '\t')) => source.extend(it.escape_default()),
            Some(it) if !is_hidden(it) && !['\u{301}', '\u{fffd}'].contains(&it) => source.push(it),
            _ if unit > 0xffff => source += &syntax.astral.fill(&[("hex", &format!("{unit:08x}"))]),
            _ if unit > 0xff => drop(write!(source, "\\u{unit:04x}")),
            _ => drop(write!(source, "\\x{unit:02x}")),
        }
    }
    source + "\""
}
