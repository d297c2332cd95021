use serde_json::json;
use truecopy::{Codec, Key, PayloadFormat, State, Value};

use super::{Folder, HOSTILE, agent, assert_harmless, built, envelope, record};

#[test]
fn the_tree_has_types_and_labels_and_is_followed_by_counts() {
    let file = record(&agent());
    let expected = format!(
        r#"&1 record Agent, 2 fields
├─ visits: i32 7
└─ memory: list, 3 items
   ├─ [0] &2 text "remember me"
   ├─ [1] *2 (shared: text "remember me")
   └─ [2] *1 (cycle: record Agent, 2 fields)

format     truecopy, {} bytes
values     4: 1 i32, 1 text, 1 list, 1 record
contents   11 bytes of text, 0 bytes of binary
depth      2
sharing    2 shared nodes, 2 references, 1 cycle
"#,
        file.len()
    );
    assert_eq!(Folder::new().feed("inspect -", file).exits(0).out, expected);
}

#[test]
fn envelopes_are_opened_wherever_they_are_and_a_damaged_one_is_named() {
    let long = envelope(&built(|_| Ok(Value::I64(42))), PayloadFormat::Kryo);
    let journal = format!("{{\"a\":[0,{long}]}}\n\n{{\"b\":{}}}\n", long.replace(":1,", ":2,"));
    let folder = Folder::new().with("journal", journal);
    folder
        .run("inspect journal")
        .exits(1)
        .says("[1] envelope (kryo, 2 bytes) → i64 42")
        .says("envelope at line 1, $.a[1]: kryo, 2 bytes")
        .says("envelope at line 3, $.b: not opened: unknown version 2");
    let report = folder.run("inspect journal --json").exits(1).json();
    assert_eq!(
        report["envelopes"][0],
        json!({"line": 1, "path": "$.a[1]", "serde": "kryo", "payload_bytes": 2, "flink_version": "both"})
    );
    assert_eq!(report["values"][0], json!({"line": 1, "value": r#"{"a": [0i64, 42i64]}"#}));
    folder.run("inspect journal --sealed").exits(0).says(r#""payload": text "CVQ=""#);
}

#[test]
fn an_envelope_inside_an_envelope_is_opened_too() {
    let inner = format!("[{}]", envelope(&agent(), PayloadFormat::Cbor));
    let outer =
        envelope(&truecopy::json::read(inner.as_bytes(), Default::default()).unwrap(), PayloadFormat::Json);
    Folder::new()
        .feed("inspect -", format!("{{\"k\":{outer}}}"))
        .exits(0)
        .says("envelope at $.k[0]: cbor")
        .says("i32 7");
}

#[test]
fn pasted_bytes_are_read_as_people_paste_them() {
    let folder = Folder::new();
    for pasted in [
        "--hex fc5401050001000014",
        "--hex FC 54 01 05 00 01 00 00 14",
        "--hex [0xfc, 0x54, 0x1, 0x5, 0x0, 0x1, 0x0, 0x0, 0x14]",
        "--base64 \"/FQBBQABAAAU\",",
        "--base64 _FQBBQ ABAAAU",
    ] {
        folder.run(&format!("inspect {pasted}")).exits(0).says("i64 -2\n");
    }
    for dump in [
        "00000000: fc54 0105 0001 0000 14                   .T.......\r\n",
        "00000000  fc 54 01 05 00 01 00 00  14                       |.T.......|\n00000009\n",
        "\u{feff}fc540\n1050001000014\n",
    ] {
        folder.feed("inspect --hex -", dump).exits(0).says("i64 -2\n");
    }
    folder.run("inspect --hex fc5").exits(1).notes("an odd number of digits");
    folder.run("inspect --base64 CVQ=CVQ=").exits(1).notes("one payload at a time");
}

#[test]
fn large_values_are_elided_unless_all_is_asked_for() {
    let folder = Folder::new().with("big", json!({"a": vec![1; 500], "b": "x".repeat(500)}).to_string());
    folder
        .run("inspect big")
        .exits(0)
        .says("… 480 more items")
        .says("… (500 bytes)")
        .says("--all shows everything");
    let all = folder.run("inspect big --all").exits(0).says("[499] i64 1").says(&"x".repeat(500));
    assert!(!all.out.contains('…'));
}

#[test]
fn a_deep_value_takes_a_bounded_line_for_each_level() {
    const DEPTH: usize = 20_000;
    let folder = Folder::new().with("deep", "[".repeat(DEPTH) + &"]".repeat(DEPTH));
    assert!(
        folder.run("inspect deep --all").exits(0).says("(depth 19999) [0] list, 0 items").out.len()
            < 120 * DEPTH
    );
    assert!(folder.run("inspect deep").exits(0).out.lines().count() < 250);
}

#[test]
fn records_in_a_row_and_snapshots_are_read() {
    let folder = Folder::new();
    folder
        .feed("inspect -", record(&agent()).repeat(2))
        .exits(0)
        .says("record 2: &1 record Agent")
        .says("2 records");
    let (mut state, mut stored) = (State::new(Codec::new()), Vec::new());
    state.put("visits", &Key::text("ada").unwrap(), 1_u8).unwrap();
    state.snapshot().unwrap().write_to(&mut stored).unwrap();
    folder.feed("inspect -", stored).exits(0).says("\"ada\": u8 1").says("truecopy snapshot");
}

#[test]
fn the_drawing_has_one_box_for_a_shared_node() {
    let drawing = Folder::new().feed("inspect - --dot", record(&agent())).exits(0);
    drawing
        .says("n1 -> n2 [label=\"[0]\"]")
        .says("n1 -> n2 [label=\"[1]\"]")
        .says("n1 -> n0 [label=\"[2]\"]");
}

#[test]
fn hidden_characters_in_data_and_file_names_are_escaped() {
    let graph = built(|graph| {
        let text = graph.text(HOSTILE)?;
        let map = graph.map([(text, Value::U8(1))])?;
        graph.record(HOSTILE, [(HOSTILE, map)])
    });
    let folder = Folder::new().with("in", record(&graph)).with("other", "{}").with("\u{1b}\u{202e}", "");
    for arguments in
        ["inspect in", "inspect in --dot", "inspect in --json", "diff in other", "convert in --to json"]
    {
        let run = folder.run(arguments);
        assert!(format!("{}{}", run.out, run.err).contains("[2J"), "{arguments}");
        assert_harmless(&(run.out + &run.err));
    }
    folder.run("inspect in --dot").says(r#"\\\"] x [y=\\\"\\\\N&amp;lt;"#);
    assert_harmless(&folder.run("inspect \u{1b}\u{202e}").exits(1).err);
}
