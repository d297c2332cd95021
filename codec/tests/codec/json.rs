use std::path::{Path, PathBuf};

use truecopy::{Carrier, Codec, Envelope, ErrorKind, Graph, PayloadFormat, Result};

use crate::fixtures::{from_hex, from_json};

fn read(document: &[u8]) -> Result<Graph> {
    truecopy::json::read(document, Default::default())
}

#[test]
fn numbers_and_strings_are_read_exactly() {
    for (document, expected) in [
        ("[-0, 1e2, 0.1]", "[-0.0f64, 100.0f64, 0.1f64]"),
        ("[NaN,Infinity, -Infinity]", "[NaN(0x7ff8000000000000)f64, inff64, -inff64]"),
        ("9223372036854775808", "9223372036854775808u64"),
        ("-9223372036854775809", "-9223372036854775809i128"),
        (r#"{"a": true, "a": null}"#, r#"{"a": true, "a": null}"#),
        (r#"["\ud83d\ude00\/\n", "a\ud800b", "c"]"#, r#"["😀/\n", u"a\ud800b", "c"]"#),
    ] {
        assert_eq!(from_json(document).to_string(), expected);
    }
    let big = from_json("340282366920938463463374607431768211456");
    assert_eq!(big.root().type_name(), Some(truecopy::BIG_INTEGER));
    assert_eq!(big.root().as_bytes().unwrap(), [&[1][..], &[0; 16]].concat());
}

/// `text` in UTF-16 of each byte order.
fn in_utf16(text: &str) -> [Vec<u8>; 2] {
    [u16::to_le_bytes, u16::to_be_bytes].map(|unit| text.encode_utf16().flat_map(unit).collect())
}

/// `text` in plain UTF-8, and in each encoding with a byte-order mark.
fn as_saved(text: &str) -> impl Iterator<Item = Vec<u8>> + use<> {
    let marked = format!("\u{feff}{text}");
    in_utf16(&marked).into_iter().chain([text.into(), marked.into()])
}

#[test]
fn utf16_with_no_mark_is_refused_as_that() {
    for file in ["7", "[1]", "\"\u{100}\"", "\r\n{}"].into_iter().flat_map(in_utf16) {
        let error = refused!(read(&file), ErrorKind::UnmarkedUtf16);
        assert!(error.offset() == Some(0) && error.to_string().contains("no byte-order mark"), "{error}");
        refused!(Envelope::unwrap(Carrier::Json, &file), ErrorKind::UnmarkedUtf16);
    }
    refused!(read(b"[\0\0\0\0"), ErrorKind::Malformed(_));
}

#[test]
fn a_flaw_in_utf16_is_placed_in_the_file() {
    for file in in_utf16("\u{feff}[\"😀\",x]") {
        assert_eq!(refused!(read(&file), ErrorKind::Malformed(_)).offset(), Some(14));
    }
    // Around the end of the buffer with which a flaw is sought.
    for len in (0..4).chain(1010..1030) {
        for file in in_utf16(&format!("\u{feff}\"{}😀\"", "a".repeat(len))) {
            let pair = 4 + 2 * len;
            assert_eq!(refused!(read(&file[..pair - 1]), ErrorKind::Truncated).offset(), Some(pair - 1));
            let without = |at: usize| [&file[..at], &file[at + 2..]].concat();
            for lone in [&file[..pair + 2], &file[..pair + 3], &without(pair), &without(pair + 2)] {
                assert_eq!(refused!(read(lone), ErrorKind::InvalidText).offset(), Some(pair));
            }
        }
    }
}

#[test]
fn marks_and_utf16_change_nothing() {
    for file in as_saved("{\"é\":\r\n[1]}") {
        assert_eq!(read(&file).unwrap().to_string(), r#"{"é": [1i64]}"#);
    }
}

#[test]
fn an_envelope_is_read_however_it_was_saved() {
    let envelope = Envelope::new(PayloadFormat::Truecopy, &[0xff; 4][..]);
    for payload in ["/////w==", "/////w", r"\/\/\/\/\/w\u003d\u003d", r"////\r\n/w==\n", r"//// /w"] {
        let fields = [r#""serde":"truecopy""#, r#""version":1"#, &format!(r#""payload":"{payload}""#)];
        for (order, space) in [([0, 1, 2], ""), ([2, 1, 0], "\r\n\t"), ([1, 0, 2], "\n    ")] {
            let text = format!("{{{space}{}}}{space}", order.map(|at| fields[at]).join(&format!(",{space}")));
            for file in as_saved(&text) {
                assert_eq!(Envelope::unwrap(Carrier::Json, &file).expect(&text), envelope);
            }
        }
    }
    // Self-described, of indefinite length, reordered, and with its payload in chunks.
    let cbor = "d9d9f7 bf 677061796c6f6164 5f 41ff 43ffffff ff 6776657273696f6e 1801 657365726465 6874727565636f7079 ff";
    assert_eq!(Envelope::unwrap(Carrier::Cbor, &from_hex(cbor)).unwrap(), envelope);
}

#[test]
fn refusals_have_a_kind_and_a_place() {
    for (document, offset) in [
        ("[1,]", 3),
        ("[01]", 1),
        (r#""\u1""#, 3),
        ("{1:2}", 1),
        ("[1e9999999999]", 1),
        ("[-NaN]", 2),
        ("[-Inf]", 1),
        ("\u{feff}[x]", 4),
    ] {
        assert_eq!(refused!(read(document.as_bytes()), ErrorKind::Malformed(_)).offset(), Some(offset));
    }
    for document in ["", "[", "tru", "-Infin", "\"a", "1.", r#""\u12"#] {
        assert_eq!(refused!(read(document.as_bytes()), ErrorKind::Truncated).offset(), Some(document.len()));
    }
    assert_eq!(refused!(read(b"1 2"), ErrorKind::TrailingBytes).offset(), Some(2));
    assert_eq!(refused!(read(b"\"\xff\""), ErrorKind::InvalidText).offset(), Some(1));
    refused!(read(&[b'9'; 10_001]), ErrorKind::Malformed(_));
    refused!(read(format!("0.{}", "9".repeat(10_001)).as_bytes()), ErrorKind::Malformed(_));
}

pub fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(path)
}

/// Each case's name, its bytes, and whether it is valid.
pub fn conformance_cases(format: &str) -> Vec<(String, Vec<u8>, bool)> {
    let lines = std::fs::read_to_string(shared(&format!("conformance/{format}.jsonl"))).unwrap();
    assert!(!lines.is_empty());
    let case = |line| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        (case["name"].to_string(), from_hex(case["hex"].as_str().unwrap()), case["valid"].as_bool().unwrap())
    };
    lines.lines().map(case).collect()
}

/// The suite calls these invalid, as the standard does.
const AS_PYTHON_WRITES: [&[u8]; 3] = [b"[NaN]", b"[Infinity]", b"[-Infinity]"];

#[test]
#[ignore = "needs ../shared/conformance"]
fn public_data_json_test_suite_passes() {
    for (name, document, is_valid) in conformance_cases("json") {
        match read(&document) {
            outcome if AS_PYTHON_WRITES.contains(&&document[..]) => assert!(outcome.is_ok(), "{name}"),
            Ok(graph) => {
                assert!(is_valid, "{name} was read as {graph}");
                let mut again = Vec::new();
                truecopy::json::write(&graph, Default::default(), &mut again).unwrap();
                assert_eq!(truecopy::compare(&graph, &read(&again).unwrap()), None, "{name}");
            }
            Err(error) => assert!(!is_valid && error.offset().is_some(), "{name}: {error}"),
        }
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn public_data_survives_every_format() {
    let mut files: Vec<_> = shared("data").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    assert!(!files.is_empty());
    for file in files {
        let (graph, mut codec) = (read(&std::fs::read(&file).unwrap()).unwrap(), Codec::new());
        let (mut binary, mut text) = (Vec::new(), Vec::new());
        truecopy::cbor::write(&graph, Default::default(), &mut binary).unwrap();
        let from_cbor = truecopy::cbor::read(&binary, Default::default()).unwrap();
        truecopy::json::write(&from_cbor, Default::default(), &mut text).unwrap();
        assert_eq!(truecopy::compare(&graph, &read(&text).unwrap()), None, "{file:?}");
        for &format in PayloadFormat::UNIVERSAL {
            let payload = codec.encode_as(&graph, format).unwrap();
            let back = codec.decode_as(&payload, format).unwrap();
            assert_eq!(truecopy::compare(&graph, &back), None, "{file:?} {format}");
        }
    }
}
