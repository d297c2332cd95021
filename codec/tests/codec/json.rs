use std::path::{Path, PathBuf};

use truecopy::{Codec, ErrorKind, Graph, PayloadFormat, Result};

use crate::fixtures::{from_hex, from_json};

fn read(document: &[u8]) -> Result<Graph> {
    truecopy::json::read(document, Default::default())
}

#[test]
fn numbers_and_strings_are_read_exactly() {
    for (document, expected) in [
        ("[-0, 1e2, 0.1]", "[-0.0f64, 100.0f64, 0.1f64]"),
        ("9223372036854775808", "9223372036854775808u64"),
        ("-9223372036854775809", "-9223372036854775809i128"),
        (r#"{"a": true, "a": null}"#, r#"{"a": true, "a": null}"#),
        (r#"["\ud83d\ude00\/\n", "a\ud800b", "c"]"#, r#"["😀/\n", u"a\ud800b", "c"]"#),
    ] {
        assert_eq!(from_json(document).to_string(), expected);
    }
    let big = from_json("340282366920938463463374607431768211456");
    assert_eq!(big.root().type_name(), Some(truecopy::json::BIG_INTEGER));
    assert_eq!(big.root().as_bytes().unwrap(), [&[1][..], &[0; 16]].concat());
}

#[test]
fn marks_and_utf16_change_nothing() {
    let clean = "{\"é\":\r\n[1]}";
    for text in [clean.to_owned(), format!("\u{feff}{clean}")] {
        let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
        for file in [text.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(read(&file).unwrap().to_string(), r#"{"é": [1i64]}"#);
        }
    }
}

#[test]
fn refusals_have_a_kind_and_a_place() {
    for (document, offset) in [("[1,]", 3), ("[01]", 1), ("{1:2}", 1), ("[1e999]", 1), ("\u{feff}[x]", 4)] {
        assert_eq!(refused!(read(document.as_bytes()), ErrorKind::Malformed(_)).offset(), Some(offset));
    }
    for document in ["", "[", "tru", "\"a", "1.", r#""\u12"#] {
        assert_eq!(refused!(read(document.as_bytes()), ErrorKind::Truncated).offset(), Some(document.len()));
    }
    assert_eq!(refused!(read(b"1 2"), ErrorKind::TrailingBytes).offset(), Some(2));
    assert_eq!(refused!(read(b"\"\xff\""), ErrorKind::InvalidText).offset(), Some(1));
    refused!(read(&[b'9'; 10_001]), ErrorKind::Malformed(_));
}

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(path)
}

#[test]
#[ignore = "needs ../shared/conformance"]
fn the_json_test_suite_passes() {
    let cases = std::fs::read_to_string(shared("conformance/json.jsonl")).unwrap();
    assert!(!cases.is_empty());
    for line in cases.lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let outcome = read(&from_hex(case["hex"].as_str().unwrap()));
        assert_eq!(Some(outcome.is_ok()), case["valid"].as_bool(), "{}: {outcome:?}", case["name"]);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn real_documents_survive_every_format() {
    let mut files: Vec<_> = shared("data").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    assert!(!files.is_empty());
    for file in files {
        let (graph, mut codec) = (read(&std::fs::read(&file).unwrap()).unwrap(), Codec::new());
        for &format in PayloadFormat::UNIVERSAL {
            let payload = codec.encode_as(&graph, format).unwrap();
            let back = codec.decode_as(&payload, format).unwrap();
            assert_eq!(truecopy::compare(&graph, &back), None, "{file:?} {format}");
        }
    }
}
