use serde_json::json;
use truecopy::{PayloadFormat, Value};
use truecopy_payload::Format;

use super::{Folder, agent, built, envelope, in_utf16, record};

#[test]
fn any_format_converts_to_any_other_and_is_detected() {
    let folder = Folder::new().with("start", r#""a text that every format holds""#);
    for from in Format::ALL {
        folder.run(&format!("convert start --to {from} -o a")).exits(0);
        for to in Format::ALL {
            let report = folder.run(&format!("convert a --to {to} -o b --json")).exits(0).json();
            assert_eq!(report["from"], from.name());
            folder.run("diff start b --values-only").exits(0);
        }
    }
}

#[test]
fn losses_are_listed_and_nothing_is_written_unless_they_are_accepted() {
    let folder = Folder::new().with("in", record(&agent())).with("out", "old");
    let refused = folder.run("convert in --to json -o out").exits(1);
    refused
        .notes("a number comes back as another type (1 place): $.visits")
        .notes("$.memory[2]")
        .notes("--lossy");
    assert_eq!(folder.read("out"), b"old");
    assert_eq!(folder.run("convert in --to json").exits(1).out, "");
    let lossy = folder.run("convert in --to json --lossy").exits(0).notes("$.visits");
    assert_eq!(lossy.json(), json!({"visits": 7, "memory": ["remember me", "remember me", null]}));
}

#[test]
fn what_java_cannot_hold_is_refused_with_its_path() {
    let folder = Folder::new().with("in", record(&built(|graph| graph.list([200_u8]))));
    folder.run("convert in --to kryo -o out").exits(1).notes("$[0]");
    folder.run("convert in --to envelope-json --payload kryo").exits(1).notes("--payload truecopy");
    folder.run("convert in --to kryo --lossy -o out").exits(0);
    folder.run("inspect out").exits(0).says("i16 200");
}

#[test]
fn a_java_class_needs_its_description() {
    let classes = r#"{"demo.P": {"kind": "pojo", "final": false, "params": [],
        "fields": [{"name": "x", "type": {"class": "long", "final": true}}]}}"#;
    let point = built(|graph| graph.record("demo.P", [("x", Value::I64(5))]));
    let folder = Folder::new().with("in", record(&point)).with("classes", classes);
    folder.run("convert in --to kryo --classes classes -o out").exits(0);
    folder.run("inspect out").exits(1).notes("the class demo.P is not described");
    folder.run("diff in out --classes classes").exits(0);
    folder.run("inspect out --classes in").exits(2).notes("cannot use the classes in in");
}

#[test]
fn an_envelope_keeps_its_payload_format_unless_another_is_named() {
    let folder = Folder::new().with("in", envelope(&agent(), PayloadFormat::Cbor));
    assert_eq!(folder.run("convert in --to envelope-json").exits(0).json()["serde"], "cbor");
    assert_eq!(
        folder.run("convert in --to envelope-json --payload bincode").exits(0).json()["serde"],
        "bincode"
    );
    folder.run("convert in --to json --payload cbor").exits(2).notes("--payload is for envelopes");
}

#[test]
fn shared_nodes_are_never_expanded_past_the_limit() {
    let bomb = built(|graph| (0..60).try_fold(Value::Null, |inner, _| graph.list([inner, inner])));
    let folder = Folder::new().with("in", record(&bomb));
    folder.run("convert in --to json --lossy -o out").exits(1).notes("more than the limit");
    assert!(!folder.path("out").exists());
    folder.run("convert in --to cbor -o out").exits(0);
    folder.run("diff in out").exits(0);
}

#[test]
fn repeated_keys_and_wide_integers_are_kept() {
    let document = "{\"a\":1,\"a\":123456789012345678901234567890123456789012345}\n";
    let folder = Folder::new().with("in", document);
    folder.run("convert in --to cbor -o in").exits(0);
    assert_eq!(folder.run("convert in --to json").exits(0).out, document);
}

#[test]
fn several_values_stay_several_or_become_one_list() {
    let shared = built(|graph| graph.text("a").and_then(|text| graph.list([text, text])));
    let folder = Folder::new().with("in", record(&shared).repeat(3));
    assert_eq!(folder.run("convert in --to envelope-json").exits(0).out.lines().count(), 3);
    folder
        .run("convert in --to json")
        .exits(1)
        .notes("(3 places): record 1, $[1]; record 2, $[1]; record 3, $[1]");
    for to in ["cbor", "envelope-bincode"] {
        folder.run(&format!("convert in --to {to} -o out")).exits(0).notes("the 3 values became one list");
        folder.run("diff in out").exits(0).notes("compared as one list");
    }
}

#[test]
fn a_journal_as_windows_saves_it_gives_the_same_records() {
    let clean = "{\"a\":\"\u{10a}\"}\n[1]\n";
    let saved = format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n \r\n"));
    let [little, big] = in_utf16(&saved);
    for file in [saved.into_bytes(), little, big] {
        assert_eq!(Folder::new().feed("convert - --to json", file).exits(0).out, clean);
    }
}
