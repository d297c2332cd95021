use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use truecopy::{Codec, ErrorKind, Graph, Limits, Result, Value, cbor, compare};

use crate::fixtures::{build, from_hex, from_json};
use crate::json::{conformance_cases, shared};

fn read(document: &[u8]) -> Result<Graph> {
    cbor::read(document, Limits::default())
}

fn written(graph: &Graph) -> Vec<u8> {
    let mut document = Vec::new();
    cbor::write(graph, Limits::default(), &mut document).unwrap();
    document
}

#[test]
fn preferred_spellings_are_read_and_written() {
    for (hex, value) in [
        ("83 00 20 f93e00", "[0i64, -1i64, 1.5f64]"),
        ("82 fa47c35000 fb3fb999999999999a", "[100000.0f64, 0.1f64]"),
        ("1b ffffffffffffffff", "18446744073709551615u64"),
        ("3b ffffffffffffffff", "-18446744073709551616i128"),
        ("c3 49 010000000000000000", "-18446744073709551617i128"),
        ("c2 50 80000000000000000000000000000000", "170141183460469231731687303715884105728u128"),
        ("84 f4 f5 f6 f7", "[false, true, null, unit]"),
        ("a2 01 6161 01 6162", r#"{1i64: "a", 1i64: "b"}"#),
        ("d820 6161", r#"cbor.tag32("a")"#),
        ("c4 82 21 196ab3", "java.math.BigDecimal{unscaled: 27315i64, scale: 2i32}"),
        ("82 f0 f8ff", "[cbor.simple16, cbor.simple255]"),
        ("d81c 83 d81c 6161 d81d01 d81d00", r#"&1 [&2 "a", *2, *1]"#),
        ("d81c c6 d81d00", "&1 cbor.tag6(*1)"),
    ] {
        let graph = read(&from_hex(hex)).expect(hex);
        assert_eq!(graph.to_string(), value);
        assert_eq!(written(&graph), from_hex(hex), "{value}");
    }
}

#[test]
fn other_spellings_give_the_same_value() {
    for (other, preferred) in [
        ("1b 0000000000000001", "01"),
        ("c2 43 000001", "01"),
        ("c3 40", "20"),
        ("fb 3ff8000000000000", "f9 3e00"),
        ("f9 7c01", "fb 7ff0040000000000"),
        ("fa ff800001", "fb fff0000020000000"),
        ("bf 7f 6161 60 6162 ff 9f 5f 4101 ff ff ff", "a1 626162 81 4101"),
        ("d9d9f7 81 d9d9f7 00", "81 00"),
        ("c4 9f c2 41 01 c3 41 00 ff", "c4 82 01 20"),
        ("83 d81c c4 d81c 82 01 02 d81d01 d81d00", "83 d81c c4 82 01 02 82 01 02 d81d00"),
        ("d81c 82 d81c 07 d81d01", "82 07 07"),
        ("d81c d81c 82 d81d00 d81d01", "d81c 82 d81d00 d81d00"),
    ] {
        assert_eq!(written(&read(&from_hex(other)).expect(other)), from_hex(preferred), "{other}");
    }
}

#[test]
fn references_are_resolved_in_their_namespaces() {
    for (hex, value) in [
        ("d90100 82 63616263 d81900", r#"["abc", "abc"]"#),
        // Too short, in chunks, bytes, and text whose length counts in bytes.
        (
            "d90100 86 626162 7f 63616263 ff 43616263 63c3a961 d81901 d81900",
            r#"["ab", "abc", b"abc", "éa", "éa", b"abc"]"#,
        ),
        (
            "d90100 85 63616161 d90100 82 63626262 d81900 63636363 d81901 d81900",
            r#"["aaa", ["bbb", "bbb"], "ccc", "ccc", "aaa"]"#,
        ),
        (
            "d90100 84 c2 43010000 c2 d81900 c3 d81900 d81900",
            r#"[65536i64, 65536i64, -65537i64, b"\x01\x00\x00"]"#,
        ),
        (
            "d90100 85 d81c 63616263 d81d00 d81900 d81c d81900 d81d01",
            r#"[&1 "abc", *1, "abc", &2 "abc", *2]"#,
        ),
        ("d90100 a1 63616263 c0 d81900", r#"{"abc": cbor.tag0("abc")}"#),
        ("82 d90128 82 d81c 8101 d81d00 d90128 82 d81c 8102 d81d00", "[[&1 [1i64], *1], [&2 [2i64], *2]]"),
        ("84 d81c d90128 d81c 82 d81c 01 d81d00 d81c 02 d81d01 d81d00", "[&1 [1i64, *1], 2i64, 2i64, *1]"),
    ] {
        let graph = read(&from_hex(hex)).expect(hex);
        assert_eq!(graph.to_string(), value);
        assert_eq!(compare(&graph, &read(&written(&graph)).unwrap()), None, "{value}");
        assert_eq!(compare(&graph, &Codec::new().copy(&graph).unwrap()), None, "{value}");
    }
    for hex in ["d90100 82 63616263 d90100 d81900", "82 d81c 00 d90128 d81d00", "82 d90128 d81c 00 d81d00"] {
        refused!(read(&from_hex(hex)), ErrorKind::BadReference(0));
    }
}

#[test]
fn a_later_string_must_be_longer_to_get_a_number() {
    for (earlier, least) in [(23_u32, 3), (24, 4), (255, 4), (256, 5), (65_535, 5), (65_536, 7)] {
        let text = |len: u8| format!("{:02x}{}", 0x60 + len, "61".repeat(len.into()));
        let strings = [text(8).repeat(earlier as usize), text(least - 1), text(least)].concat();
        let graph = read(&from_hex(&format!("d90100 9f {strings} d819 1a{earlier:08x} ff"))).unwrap();
        assert_eq!(graph.root().children().next_back().unwrap().len(), usize::from(least));
    }
}

#[test]
fn editing_a_repeated_string_changes_only_that_one() {
    let mut graph = read(&from_hex("d90100 82 63616263 d81900")).unwrap();
    graph.set_text(graph.root().get(0).unwrap().value(), "xyz").unwrap();
    assert_eq!(graph.to_string(), r#"["xyz", "abc"]"#);
}

#[test]
fn what_references_repeat_takes_no_memory_and_is_held_to_the_limit() {
    let long = format!("5a00010000 {}", "77".repeat(1 << 16));
    for (first, again) in [
        (long.clone(), "d81900"),
        (long.clone(), "c2 d81900"),
        (format!("d81c 82 00 c2 {long}"), "c4 d81d00"),
    ] {
        let document = |times| from_hex(&format!("d90100 9f {first} {} ff", again.repeat(times)));
        assert!(read(&document(1 << 14)).unwrap().footprint() < 1 << 20);
        refused!(read(&document((1 << 14) + 1)), ErrorKind::TooManyBytes { .. });
    }
}

#[test]
fn refusals_have_a_kind_and_a_place() {
    let malformed =
        [("81 1c", 1), ("81 ff", 1), ("bf 00 ff", 2), ("f8 14", 0), ("5f 5f ff ff", 1), ("7f 40 ff", 1)];
    for (hex, offset) in malformed.into_iter().chain([
        ("c0 00", 1),
        ("c1 80", 1),
        ("c2 00", 1),
        ("d81d 20", 2),
        ("d819 00", 2),
        ("d90100 82 63616263 c2 d81900", 9),
        ("81 c4 82 00 f6", 1),
        ("c4 82 1a80000001 01", 0),
    ]) {
        assert_eq!(refused!(read(&from_hex(hex)), ErrorKind::Malformed(_)).offset(), Some(offset), "{hex}");
    }
    for document in ["", "18", "9f", "c6", "5b ffffffffffffffff", "bb ffffffffffffffff 00"].map(from_hex) {
        assert_eq!(refused!(read(&document), ErrorKind::Truncated).offset(), Some(document.len()));
    }
    assert_eq!(refused!(read(&from_hex("7f 61c3 61a9 ff")), ErrorKind::InvalidText).offset(), Some(2));
    assert_eq!(refused!(read(&from_hex("d81c d81d00")), ErrorKind::BadReference(0)).offset(), Some(4));
    assert_eq!(refused!(read(&[0, 0]), ErrorKind::TrailingBytes).offset(), Some(1));
}

#[test]
#[ignore = "needs ../shared/conformance"]
fn public_data_cbor_test_vectors_pass() {
    for (name, document, is_valid) in conformance_cases("cbor") {
        match read(&document) {
            Ok(graph) => {
                assert!(is_valid, "{name} was read as {graph}");
                assert_eq!(compare(&graph, &read(&written(&graph)).unwrap()), None, "{name}");
            }
            Err(error) => assert!(!is_valid && error.offset().is_some(), "{name}: {error}"),
        }
    }
}

/// Runs `cbor2_peer.py`, which must succeed.
fn cbor2(command: &str, input: &[u8]) -> Vec<u8> {
    let codec = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut python = Command::new(codec.join("../target/tools/python/bin/python"));
    python.arg(codec.join("tests/cbor2_peer.py")).arg(command).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut peer = python.spawn().expect("ci/install-tools installs cbor2");
    peer.stdin.take().unwrap().write_all(input).unwrap();
    let output = peer.wait_with_output().unwrap();
    assert!(output.status.success());
    output.stdout
}

#[test]
#[ignore = "needs Python's cbor2"]
fn cyclic_data_passes_both_ways_with_cbor2() {
    let family = build(|graph| {
        let (parent, ball) = (graph.map([])?, graph.text("ball")?);
        let (children, toys) = (graph.list([Value::Null; 0])?, graph.list([ball])?);
        for _ in 0..2 {
            let entries = [(graph.text("parent")?, parent), (graph.text("toys")?, toys)];
            let child = graph.map(entries)?;
            graph.push(children, child)?;
        }
        let (byte, simple) = (graph.bytes(&[0])?, graph.newtype("cbor.simple99", None)?);
        let rest = graph.list([1.5.into(), Value::I128(-1 << 70), byte, Value::Unit, simple])?;
        for (name, value) in [("children", children), ("rest", rest)] {
            let key = graph.text(name)?;
            graph.push_entry(parent, key, value)?;
        }
        Ok(parent)
    });
    assert_eq!(compare(&family, &read(&cbor2("write", &[])).unwrap()), None);
    cbor2("check", &written(&family));
}

#[test]
#[ignore = "needs Python's cbor2"]
fn string_references_and_decimals_pass_both_ways_with_cbor2() {
    let rows = (0..600)
        .map(|row| format!(r#"{{"key": "{0}", "{0}": [1{1:040}, 1.{1:030}1, 1e-400]}}"#, row * 41, row % 7));
    let graph = from_json(&format!("[{}]", Vec::from_iter(rows).join(",")));
    let packed = cbor2("pack", &written(&graph));
    assert!(packed.len() < written(&graph).len());
    assert_eq!(compare(&graph, &read(&packed).unwrap()), None);
}

#[test]
#[ignore = "needs Python's cbor2 and ../shared/data"]
fn public_data_and_shared_leaves_are_read_by_cbor2() {
    // Python does not share text or bytes when it writes.
    let leaves = read(&from_hex("86 d81c 6161 d81d00 d81c 4101 d81d01 d81c d90fa0 00 d81d02")).unwrap();
    let echoed = read(&cbor2("echo", &written(&leaves))).unwrap();
    assert_eq!(echoed, read(&from_hex("86 6161 6161 4101 4101 d81c d90fa0 00 d81d00")).unwrap());
    for name in ["citm_catalog", "agent_small"] {
        let graph = from_json(&std::fs::read_to_string(shared(&format!("data/{name}.json"))).unwrap());
        assert_eq!(compare(&graph, &read(&cbor2("echo", &written(&graph))).unwrap()), None, "{name}");
    }
}
