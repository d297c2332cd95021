//! Documents in every legal spelling, then perhaps damaged; and graphs with the names that the writers interpret.

use num_bigint::BigInt;
use truecopy::BIG_INTEGER;
use truecopy_harness::internals::generate::Source;
use truecopy_harness::internals::plan::{Body, Plan};

use crate::oracle::hostile::Damage;
use crate::parts::documents::Format;

const LONGEST_RAW: usize = 512;
const MAX_DEPTH: usize = 6;

/// Names that stand for a tag or a simple value, and names that nearly do.
const CBOR_NAMES: &str = "tag0 tag1 tag2 tag3 tag6 tag28 tag29 tag55799 tag18446744073709551615 tag07 tag+7 tag \
    simple0 simple19 simple20 simple31 simple32 simple255 simple256 simple00";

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
            _ => {}
        }
    });
    plan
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
        let mut text = String::from(if encoding % 3 == 2 { "\u{feff}" } else { "" });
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
        80..128 => json_string(source, out),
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
        choice @ 96..116 if depth > 0 => {
            head(source, 6, 29, out);
            head(source, 0, u64::from(choice % 4 / 3), out);
        }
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

fn cbor_string(source: &mut Source<'_>, major: u8, chunks: &[Vec<u8>], out: &mut Vec<u8>) {
    let is_chunked = chunks.len() > 1 || source.one_in(8);
    out.extend(is_chunked.then_some(major << 5 | 31));
    for chunk in chunks {
        head(source, major, chunk.len() as u64, out);
        out.extend(chunk);
    }
    out.extend(is_chunked.then_some(0xff));
}
