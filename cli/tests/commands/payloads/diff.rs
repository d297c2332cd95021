use serde_json::json;
use truecopy::{PayloadFormat, Value};

use super::{Folder, agent, built, envelope, record};

#[test]
fn type_value_and_sharing_are_listed_across_formats() {
    let plain = r#"{"visits": 7, "memory": ["remember me", "remember me"]}"#;
    let folder = Folder::new().with("a", record(&agent())).with("b", plain);
    folder
        .run("diff a b")
        .exits(1)
        .says("type     $.visits: i32 7 became i64 7\n")
        .says("sharing  $.memory[1]: text \"remember me\" was shared")
        .says("value    $.memory[2]: removed record")
        .says("4 differences.");
    let report = folder.run("diff a b --json --from truecopy --from json").exits(1).json();
    assert_eq!(
        report["differences"][1],
        json!({"kind": "type", "path": "$.visits", "message": "i32 7 became i64 7"})
    );
}

#[test]
fn a_line_added_to_a_journal_is_one_difference() {
    let lines = |numbers: &[u32]| String::from_iter(numbers.iter().map(|n| format!("{{\"n\":{n}}}\n")));
    let folder = Folder::new().with("a", lines(&[1, 2, 3, 4, 5])).with("b", lines(&[1, 9, 2, 3, 8, 5, 6]));
    folder
        .run("diff a b")
        .exits(1)
        .says("line 2 of B, $: added map")
        .says("line 4 of A and line 5 of B, $.n: i64 4 became i64 8")
        .says("line 7 of B, $: added map")
        .says("3 differences.");
}

#[test]
fn envelopes_in_a_document_are_compared_by_what_they_hold() {
    let holding = |value, format| format!("{{\"v\":{}}}", envelope(&built(|_| Ok(value)), format));
    let folder = Folder::new()
        .with("a", holding(Value::I64(1), PayloadFormat::Kryo))
        .with("b", holding(Value::I64(1), PayloadFormat::Truecopy))
        .with("c", holding(Value::I32(1), PayloadFormat::Kryo));
    folder.run("diff a b").exits(0).says("No differences");
    folder.run("diff a b --sealed").exits(1).says("$.v.serde");
    folder.run("diff a c").exits(1).says("$.v: i64 1 became i32 1");
}

#[test]
fn a_long_list_is_cut_short_and_still_counted() {
    let folder =
        Folder::new().with("a", json!(vec![1; 300]).to_string()).with("b", json!(vec![2; 300]).to_string());
    folder.run("diff a b").exits(1).says("the first 100 of 300 differences");
    folder.run("diff a b --all").exits(1).says("$[299]");
}
