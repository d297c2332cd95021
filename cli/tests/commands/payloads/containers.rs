//! Snapshots, envelopes and journals, as `convert` and `diff` treat them.

use truecopy::{Codec, Key, PayloadFormat, State, Value};
use truecopy_payload::Format;

use super::{Folder, built, envelope, record};

fn sealed(json: &str) -> String {
    envelope(&truecopy::json::read(json.as_bytes(), Default::default()).unwrap(), PayloadFormat::Truecopy)
}

#[test]
fn a_snapshot_stays_one_or_is_refused() {
    let (mut state, mut stored) = (State::new(Codec::new()), Vec::new());
    state.put("visits", &Key::text("ada").unwrap(), 1_i64).unwrap();
    state.snapshot().unwrap().write_to(&mut stored).unwrap();
    let folder = Folder::new().with("snap", &stored).with("record", record(state.graph()));
    for &to in Format::ALL {
        let report = folder
            .run(&format!("convert snap --to {to} -o snap --json"))
            .exits(i32::from(to != Format::Truecopy));
        assert_eq!(
            report.json()["losses"][0]["kind"].as_str(),
            (to != Format::Truecopy).then_some("snapshot")
        );
        assert_eq!(folder.read("snap"), stored);
    }
    folder.run("convert snap --to json").exits(1).notes("cannot be restored");
    assert_eq!(folder.run("convert snap --to json --lossy").exits(0).out, "{\"visits\":{\"ada\":1}}\n");
    folder.run("diff snap record").exits(1).says("a snapshot became a bare value").says("1 difference.");
    folder.run("diff snap record --values-only").exits(0);
}

#[test]
fn an_envelope_or_a_journal_is_not_given_up_in_place() {
    for (file, to, kind) in
        [(sealed("[1]"), "json", "envelope"), ("[1]\n[2]\n".to_owned(), "kryo", "journal")]
    {
        let folder = Folder::new().with("in", &file);
        assert_eq!(
            folder.run(&format!("convert in --to {to} -o ./in --json")).exits(1).json()["losses"][0]["kind"],
            kind
        );
        assert_eq!(folder.read("in"), file.as_bytes());
        assert_eq!(
            folder.run(&format!("convert in --to {to} -o out --json")).exits(0).json()["changes"][0]["kind"],
            kind
        );
        folder.run(&format!("convert in --to {to} -o in --lossy")).exits(0);
        assert_eq!(folder.read("in"), folder.read("out"));
    }
}

#[test]
fn a_journal_keeps_which_of_its_lines_are_envelopes() {
    for file in [format!("{}\n[2]\n", sealed("[1]")), format!("[2]\n{}\n", sealed("[1]"))] {
        let folder = Folder::new().with("in", &file);
        for to in Format::ALL {
            folder.run(&format!("convert in --to {to} -o out")).exits(1).notes("line 2").notes("--from json");
        }
        assert_eq!(folder.run("convert in --from json --to json").exits(0).out, file);
    }
}

#[test]
fn an_envelope_differs_from_its_bare_value() {
    let (one, twice) = (sealed("42"), sealed(&format!("[{}]", sealed("42"))));
    for (a, b, words) in [
        (
            r#"{"v":42}"#.to_owned(),
            format!(r#"{{"v":{one}}}"#),
            "$.v: a bare value became an envelope\n\n1 d",
        ),
        (sealed(r#"{"v":42}"#), r#"{"v":42}"#.to_owned(), "$: an envelope became a bare value\n\n1 d"),
        (sealed("[42]"), twice, "$[0]: a bare value became an envelope\n\n1 d"),
        (format!("[{one},42]"), format!("[42,{one}]"), "$[0]"),
        (
            format!("[1]\n{one}\n"),
            "[1]\n42\n".to_owned(),
            "line 2, $: an envelope became a bare value\n\n1 d",
        ),
        (
            "[null]".to_owned(),
            format!("[{}]", envelope(&built(|_| Ok(Value::Null)), PayloadFormat::Kryo)),
            "$[0]: a bare",
        ),
    ] {
        let folder = Folder::new().with("a", a).with("b", b);
        folder.run("diff a b").exits(1).says(words);
        folder.run("diff a b --values-only").exits(0);
    }
    let folder = Folder::new().with("a", r#"{"v":[7]}"#).with("b", format!(r#"{{"v":{}}}"#, sealed("[8]")));
    folder
        .run("diff a b")
        .exits(1)
        .says("$.v: a bare value")
        .says("$.v[0]: i64 7 became i64 8")
        .says("2 differences");
}
