use std::fs;

use serde_json::Value;

use super::{Folder, agent, in_utf16, record};
use crate::checkout;

#[test]
fn a_bad_file_gets_one_line_that_says_what_to_do() {
    let native = record(&agent());
    for (contents, options, words) in [
        (&b""[..], "", "it is empty"),
        (b" \r\n", "", "only white space"),
        (&native[..20], "", "ends too early (at byte 20); check that"),
        (&native, "--from json", "try --from truecopy"),
        (b"{\"a\": [1, ", "", "ends too early (at byte 10)"),
        (b"\n{\n\"a\" 1}\n", "", "it is not valid as json: malformed input: expected ':' on line 3"),
        (b"\n{\n\"a\" 1}\n", "", "(at byte 7)"),
        (b"a few words\nand more\n", "", "line 1: it is not valid as json"),
        (b"\x58\x01\x02", "--from kryo", "--register 86=CLASS"),
        (b"\x59\x01\x02", "--from kryo", "--register CLASS"),
        (b"7", "", "valid as json and as cbor; choose with --from"),
        (b"\x1f\x8b\x08\x00\x00", "", "compressed"),
        (b"fc5401050001000014\n", "", "--hex"),
        (br#"{"serde":"avro","version":1,"payload":""}"#, "", "--from json reads it as a plain document"),
    ] {
        let folder = Folder::new().with("bad", contents);
        for command in ["inspect bad", "diff bad bad", "convert bad --to truecopy -o out"] {
            let run = folder.run(&format!("{command} {options}")).exits(1).notes(words);
            assert_eq!(run.err.lines().count(), 1, "{}", run.err);
        }
        assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);
    }
}

#[test]
fn utf16_with_no_mark_is_refused_as_that() {
    let long = "{\"n\":1}\n".repeat(10_000);
    for file in ["{\"n\":1}\n[2]\n", "12", "\r\n", &long].into_iter().flat_map(in_utf16) {
        let folder = Folder::new().with("in", &file).with("in.jsonl", &file);
        for command in
            ["inspect in", "inspect in --from json", "diff in in", "convert in.jsonl --to cbor -o out"]
        {
            let run = folder.run(command).exits(1).notes("no byte-order mark");
            assert_eq!((run.out.as_str(), run.err.lines().count()), ("", 1), "{}", run.err);
        }
    }
    for paste in in_utf16("fc5401050001000014") {
        Folder::new().feed("inspect --hex -", paste).exits(1).notes("no byte-order mark");
    }
    for paste in in_utf16("\u{feff}fc5401050001000014") {
        Folder::new().feed("inspect --hex -", paste).exits(0).says("i64 -2\n");
    }
}

#[test]
fn a_binary_file_that_begins_as_utf16_does_is_read() {
    for (file, options, json) in [
        (&b"\x82\x00\x01"[..], "", "[0,1]\n"),
        (b"\x79\x00\x03abc", "", "\"abc\"\n"),
        (b"\x09\x00", "", "0\n"),
        (b"\x00\x61a", "--from cbor", "0\n\"a\"\n"),
    ] {
        assert_eq!(Folder::new().feed(&format!("convert - --to json {options}"), file).exits(0).out, json);
    }
}

#[test]
fn a_name_or_an_option_settles_an_ambiguous_file() {
    let folder = Folder::new().with("n.json", "7").with("n.cbor", "7");
    folder.run("diff n.json n.cbor").exits(1).says("i64 7 became i64 -24");
    folder.run("diff n.json n.cbor --from json").exits(0);
}

#[test]
fn a_folder_or_a_missing_file_stops_the_command() {
    let folder = Folder::new().with("in", "{}");
    for (arguments, words) in [
        ("inspect .", "cannot read ."),
        ("diff in missing", "cannot read missing"),
        ("diff - -", "only one"),
        ("convert in --to json -o .", "cannot write ."),
        ("convert in --to json -o missing/out", "cannot write missing/out"),
        ("convert in --to json --json", "-o"),
    ] {
        assert_eq!(folder.run(arguments).exits(2).notes(words).err.lines().count(), 1);
    }
}

/// These are not one JSON value each, but they are journals of two values or of none.
const JOURNALS: [&str; 4] = [
    "n_single_space",
    "n_structure_UTF8_BOM_no_data",
    "n_structure_double_array",
    "n_structure_object_with_trailing_garbage",
];

/// Nor are these JSON, but Python writes them, so they are read.
const NON_FINITE: [&str; 3] = ["n_number_NaN", "n_number_infinity", "n_number_minus_infinity"];

#[test]
#[ignore = "needs ../shared/conformance"]
fn public_data_for_conformance_is_read_or_refused_with_its_position() {
    let folder = Folder::new();
    for format in ["json", "cbor"] {
        let cases =
            fs::read_to_string(checkout().join(format!("../shared/conformance/{format}.jsonl"))).unwrap();
        assert!(cases.lines().count() > 200);
        for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            let run = folder.feed(&format!("inspect --hex - --from {format}"), case["hex"].as_str().unwrap());
            let is_placed = run.err.lines().count() == 1
                && ["at byte ", "(0 bytes)"].iter().any(|at| run.err.contains(at));
            let is_read =
                case["valid"] == true || JOURNALS.iter().chain(&NON_FINITE).any(|&name| case["name"] == name);
            let expected = if is_read { (0, false) } else { (1, true) };
            assert_eq!((run.code, is_placed), expected, "{}: {}", case["name"], run.err);
        }
    }
}
