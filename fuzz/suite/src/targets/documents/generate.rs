//! Documents in every legal spelling, then perhaps damaged; and graphs with the names that the writers interpret.

use num_bigint::BigInt;
use truecopy::{BIG_DECIMAL, BIG_INTEGER};
use truecopy_harness::Source;
use truecopy_harness::plan::{Body, Node, Plan};

use crate::oracle::hostile::Damage;
use crate::parts::documents::Format;

const LONGEST_RAW: usize = 512;
const MAX_DEPTH: usize = 6;

/// Names that stand for a tag or a simple value, and names that nearly do.
const CBOR_NAMES: &str = "tag0 tag1 tag2 tag3 tag6 tag28 tag29 tag55799 tag18446744073709551615 tag07 tag+7 tag \
    simple0 simple19 simple20 simple31 simple32 simple255 simple256 simple00 tag4 tag25 tag256 tag296";

const JSON_WORDS: &str =
    "null true false 0 -0 -0.0 1.5 0.1 1E+2 2e-324 5e-324 1e308 1e309 1.7976931348623157e308";
const STRING_PIECES: &str =
    r#"a id é 😀 \" \\ \/ \b \f \n \r \t \u0000 \u001f \u0020 \u00E9 \ud83d \ude00 \ud83d\ude00 _"#;
const TAGS: &[u64] = &[28, 28, 28, 55_799, 0, 1, 6, 32, 4000, u64::MAX];

fn one_of(source: &mut Source<'_>, words: &'static str) -> &'static str {
    source.pick(&Vec::from_iter(words.split_whitespace()))
}

pub(super) fn value(source: &mut Source<'_>) -> Plan {
    let mut choices = source.bytes(4).iter().cycle();
    let mut plan = source.graph();
    plan.for_each(&mut |plan| {
        let (Plan::Node(node), Some(&choice @ 64..)) = (plan, choices.next()) else { return };
        match &mut node.body {
            Body::Newtype => node.name = format!("cbor.{}", one_of(&mut Source::new(&[choice]), CBOR_NAMES)),
            Body::Bytes(bytes) => {
                node.name = BIG_INTEGER.to_owned();
                bytes.resize(bytes.len() + usize::from(choice % 2) * 14, choice);
            }
            Body::Record(_) if choice >= 160 => **node = decimal(choice, std::mem::take(&mut node.children)),
            _ => {}
        }
    });
    plan
}

/// A decimal, or nearly one if it keeps a child of the wrong kind. A child that it keeps may be shared.
pub(crate) fn decimal(choice: u8, children: Vec<Plan>) -> Node {
    let unscaled = match children.into_iter().next() {
        Some(child) if choice % 4 < 2 => child,
        _ if choice % 4 == 2 => {
            Plan::node(BIG_INTEGER, Body::Bytes(vec![choice; 8 + usize::from(choice % 3)]), vec![])
        }
        _ => Plan::I64(i64::from(choice as i8).pow(u32::from(choice) % 9)),
    };
    let scale = [0, 2, 9, 25, -3, 400, i32::MIN][usize::from(choice % 7)];
    Node {
        name: BIG_DECIMAL.to_owned(),
        body: Body::Record(vec!["unscaled".to_owned(), "scale".to_owned()]),
        children: vec![unscaled, Plan::I32(scale)],
    }
}

pub(super) fn document(source: &mut Source<'_>, format: Format) -> Vec<u8> {
    if source.one_in(6) {
        return source.bytes(LONGEST_RAW).to_vec();
    }
    let damage = if source.one_in(2) { source.several(1, 2, Damage::generate) } else { Vec::new() };
    let mut document = Vec::new();
    if format == Format::Cbor {
        cbor(source, 0, &mut document);
    } else {
        let encoding = source.below(12);
        let mut text = String::from(if encoding % 3 == 2 || encoding == 7 { "\u{feff}" } else { "" });
        json(source, 0, &mut text);
        document = match encoding {
            7 | 8 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            10 | 11 => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        };
    }
    damage.iter().for_each(|change| change.apply(&mut document));
    document
}

/// How many children to generate, and how many small numbers to add so that the container is long.
fn lengths(source: &mut Source<'_>, depth: usize) -> (usize, usize) {
    let choice = usize::from(source.byte());
    (
        if depth < MAX_DEPTH { choice % 4 } else { 0 },
        if choice >= 248 { source.pick(&[24, 64, 65, 140]) } else { 0 },
    )
}

fn json(source: &mut Source<'_>, depth: usize, out: &mut String) {
    let space = source.pick(&["", "", "", " ", "\r\n\t"]);
    out.push_str(space);
    match source.byte() {
        ..24 => out.push_str(one_of(source, JSON_WORDS)),
        24..40 => out.push_str(&(source.bits(64) as i64).to_string()),
        40..52 => out.push_str(&format!("{}e{}", source.bits(64), source.bits(9) as i64 - 340)),
        52..80 => {
            let edge = BigInt::from(source.pick(&[1, -1])) << source.pick(&[63_u8, 64, 127, 128, 200]);
            out.push_str(&(edge + source.pick(&[0_i8, -1, 1])).to_string());
        }
        80 if depth == 0 => out.push_str(&format!("{}{}", source.pick(&["9", "-9", "10"]), "0".repeat(9999))),
        80..116 => json_string(source, out),
        116 => out.push_str(source.pick(&["NaN", "Infinity", "-Infinity", "-NaN", "Inf"])),
        117..128 => out.push_str(&json_fraction(source)),
        choice => {
            let (is_map, (children, padding)) = (choice % 2 == 1, lengths(source, depth));
            out.push(if is_map { '{' } else { '[' });
            for index in 0..children + padding {
                out.push_str(if index > 0 { "," } else { space });
                match (is_map, index < children) {
                    (true, true) => {
                        json_string(source, out);
                        out.extend([space, ":"]);
                        json(source, depth + 1, out);
                    }
                    (false, true) => json(source, depth + 1, out),
                    (true, false) => out.push_str(&format!("\"\":{index}")),
                    (false, false) => out.push_str(&index.to_string()),
                }
            }
            out.push(if is_map { '}' } else { ']' });
        }
    }
    out.push_str(space);
}

/// A float to some number of digits, perhaps with its end changed so that it is no longer one.
fn json_fraction(source: &mut Source<'_>) -> String {
    let (style, digits) = (source.byte(), source.pick(&[16, 15, 17, 14, 18, 19, 0, 2, 6, 60, 800]));
    let float = match style % 3 {
        0 => f64::from_bits(source.bits(64).reverse_bits()),
        1 => source.bits(64) as f64 / f64::from(1 << source.below(24)),
        _ => source.bits(64) as f64 * 10_f64.powi(-(source.below(36) as i32)),
    };
    let float = if float.is_finite() { float } else { f64::MAX };
    let mut text = match style / 3 % 4 {
        0 => format!("{float:?}"),
        1 => format!("{float:.*}", digits + 1),
        _ => format!("{float:.digits$e}"),
    };
    let end = text.find('e').unwrap_or(text.len());
    match source.below(8) {
        4 => text.replace_range(end - 1..end, &source.below(10).to_string()),
        5 => text.insert_str(end, &"0".repeat(source.pick(&[1, 2, 20, 9984, 10_000]))),
        6 => {
            let edge: i64 = source.pick(&[300, 1 << 31, i64::MAX - 64]);
            text.replace_range(
                end..,
                &format!("E{}{}", source.pick(&["", "-", "+0"]), edge - 20 + source.below(64) as i64),
            );
        }
        _ => {}
    }
    text
}

fn json_string(source: &mut Source<'_>, out: &mut String) {
    out.push('"');
    out.extend(source.several(0, 3, |source| one_of(source, STRING_PIECES)));
    out.push('"');
}

/// Usually the shortest spelling of `argument`, and sometimes a wider one.
fn head(source: &mut Source<'_>, major: u8, argument: u64, out: &mut Vec<u8>) {
    let shortest = [24, 1 << 8, 1 << 16, 1 << 32].iter().filter(|&&bound| argument >= bound).count();
    match shortest.max(source.below(32).saturating_sub(27)) {
        0 => out.push(major << 5 | argument as u8),
        rank => {
            out.push(major << 5 | (23 + rank as u8));
            out.extend(&argument.to_be_bytes()[8 - (1 << (rank - 1))..]);
        }
    }
}

fn cbor(source: &mut Source<'_>, depth: usize, out: &mut Vec<u8>) {
    match source.byte() {
        choice @ ..24 => {
            let argument = source.bits(64);
            head(source, choice % 2, argument, out);
        }
        24..36 => out.extend(source.pick::<&[u8]>(&[
            b"\xf4",
            b"\xf5",
            b"\xf6",
            b"\xf7",
            b"\xf3",
            b"\xf8\x20",
            b"\xf8\x1f",
        ])),
        choice @ 36..54 => {
            let width = 2 << (choice % 3);
            // Reversed, so that the sign and the exponent get the simple patterns.
            out.push(0xf9 + choice % 3);
            out.extend(&source.bits(64).reverse_bits().to_be_bytes()[..width]);
        }
        choice @ 54..80 => {
            let chunks = source.several(1, 2, |source| source.word().into_bytes());
            cbor_string(source, 2 + choice % 2, &chunks, out);
        }
        choice @ 80..96 => {
            head(source, 6, 2 + u64::from(choice % 2), out);
            let (first, rest) = (source.byte(), source.pick(&[0, 0xff, 7]));
            // 10^10,000 lies between two numbers of 4,153 bytes.
            let len = if depth == 0 && first < 32 && choice < 82 {
                4152
            } else {
                source.pick(&[0, 7, 8, 15, 16, 30])
            };
            cbor_string(source, 2, &[[vec![first], vec![rest; len]].concat()], out);
        }
        110..116 if depth > 0 => string_reference(source, out),
        choice @ 96..116 if depth > 0 => {
            head(source, 6, 29, out);
            head(source, 0, u64::from(choice % 4 / 3), out);
        }
        152..158 if depth < MAX_DEPTH => cbor_decimal(source, depth, out),
        158..170 if depth < MAX_DEPTH => namespace(source, depth, out),
        96..170 if depth < MAX_DEPTH => {
            let tag = source.pick(TAGS);
            head(source, 6, tag, out);
            cbor(source, depth + 1, out);
        }
        choice => {
            let (is_map, is_definite, (children, padding)) =
                (choice % 2, choice % 6 < 4, lengths(source, depth));
            match is_definite {
                true => head(source, 4 + is_map, (children + padding) as u64, out),
                false => out.push((4 + is_map) << 5 | 31),
            }
            (0..children << is_map).for_each(|_| cbor(source, depth + 1, out));
            out.extend((0..padding << is_map).map(|index| (index % 23) as u8));
            out.extend((!is_definite).then_some(0xff));
        }
    }
}

fn cbor_decimal(source: &mut Source<'_>, depth: usize, out: &mut Vec<u8>) {
    let choice = source.byte();
    head(source, 6, 4, out);
    if choice >= 240 {
        return cbor(source, depth + 1, out);
    }
    if choice % 8 == 7 {
        head(source, 6, 28, out);
    }
    head(source, 4, 2, out);
    let exponent = source.pick(&[1, 0, 8, 20, 399, (1 << 31) - 2, (1 << 31) - 1, 1 << 31, (1 << 31) + 1]);
    head(source, choice % 2, exponent, out);
    match choice % 3 {
        0 => cbor(source, depth + 1, out),
        _ => {
            head(source, 6, 2 + u64::from(choice % 3 / 2), out);
            let magnitude = source.bytes(20).to_vec();
            cbor_string(source, 2, &[magnitude], out);
        }
    }
}

/// A list under tag 256 or 296 whose items are often what such a namespace numbers, or references to them.
fn namespace(source: &mut Source<'_>, depth: usize, out: &mut Vec<u8>) {
    let is_for_strings = !source.one_in(3);
    // Enough, at times, to reach a number that needs a longer string.
    let (filler, items) =
        (if is_for_strings { source.pick(&[2, 2, 2, 0, 23, 255]) } else { 0 }, source.below(7));
    head(source, 6, if is_for_strings { 256 } else { 296 }, out);
    head(source, 4, (filler + items) as u64, out);
    (0..filler).for_each(|number| {
        out.extend([&[0x44 + 0x20 * (number % 2) as u8], format!("{number:04}").as_bytes()].concat())
    });
    for item in 0..items {
        match (source.below(4), is_for_strings) {
            (0, _) => cbor(source, depth + 1, out),
            (1, true) => {
                let len = source.pick(&[3, 2, 4, 5, 30]);
                cbor_string(source, 2 + item as u8 % 2, &[vec![b'a' + item as u8; len]], out);
            }
            (_, true) => string_reference(source, out),
            (choice, false) if choice == 1 || item == 0 => {
                head(source, 6, 28, out);
                cbor(source, depth + 1, out);
            }
            (choice, false) => {
                head(source, 6, 29, out);
                head(source, 0, choice as u64 - 2, out);
            }
        }
    }
}

fn string_reference(source: &mut Source<'_>, out: &mut Vec<u8>) {
    if source.one_in(6) {
        head(source, 6, 3, out);
    }
    head(source, 6, 25, out);
    let number = source.pick(&[0, 1, 0, 2, 0, 3, 23, 24, 255, 256]);
    head(source, 0, number, out);
}

fn cbor_string(source: &mut Source<'_>, major: u8, chunks: &[Vec<u8>], out: &mut Vec<u8>) {
    let is_chunked = chunks.len() > 1 || source.one_in(8);
    out.extend(is_chunked.then_some(major << 5 | 31));
    for chunk in chunks {
        head(source, major, chunk.len() as u64, out);
        out.extend(chunk);
    }
    out.extend(is_chunked.then_some(0xff));
}
