use truecopy::{DifferenceKind, Graph, Value, compare};

use crate::fixtures::{build, from_json};

#[track_caller]
fn assert_differs(before: &Graph, after: &Graph, kind: DifferenceKind, message: &str) {
    let difference = compare(before, after).unwrap();
    assert_eq!((difference.kind(), difference.to_string().as_str()), (kind, message));
}

#[test]
fn a_difference_gives_its_path_and_both_values() {
    let (kind, value) = (DifferenceKind::Type, DifferenceKind::Value);
    for (before, after, kind, message) in [
        (r#"{"memory": [0, 7]}"#, r#"{"memory": [0, 7.0]}"#, kind, "$.memory[1]: i64 7 became f64 7.0"),
        ("0.0", "-0.0", value, "$: f64 0.0 became f64 -0.0"),
        ("[[1]]", "[[]]", value, "$[0]: list [1i64] became list [] (length 1 became 0)"),
        (r#"{"a\n": 1}"#, r#"{"a\n": null}"#, kind, r#"$["a\n"]: i64 1 became null"#),
        (
            r#"{"ab": 1}"#,
            r#"{"ac": 1}"#,
            value,
            r#"$.keys()[0]: text "ab" became text "ac", differing from offset 1"#,
        ),
    ] {
        assert_differs(&from_json(before), &from_json(after), kind, message);
    }
}

#[test]
fn nans_compare_by_their_bits() {
    let nan = |bits| build(|_| Ok(f32::from_bits(bits).into()));
    assert_eq!(compare(&nan(0x7fc0_0000), &nan(0x7fc0_0000)), None);
    let message = "$: f32 NaN(0x7fc00000) became f32 NaN(0x7fc00001)";
    assert_differs(&nan(0x7fc0_0000), &nan(0x7fc0_0001), DifferenceKind::Value, message);
}

#[test]
fn lost_and_gained_sharing_are_differences() {
    let separate = from_json(r#"["a", "a"]"#);
    let shared = build(|graph| graph.text("a").and_then(|text| graph.list([text, text])));
    let lost = r#"$[1]: text "a" was shared with an earlier place, and became a separate node"#;
    let gained = r#"$[1]: text "a" was a separate node, and became shared with an earlier place"#;
    assert_differs(&shared, &separate, DifferenceKind::Sharing, lost);
    assert_differs(&separate, &shared, DifferenceKind::Sharing, gained);
}

#[test]
fn a_changed_name_is_given_even_where_the_value_is_cut_short() {
    let record = |last| {
        build(|graph| {
            graph.record("R", ["padding"; 20].into_iter().chain([last]).map(|name| (name, Value::Null)))
        })
    };
    let difference = compare(&record("old"), &record("new")).unwrap();
    assert_eq!(difference.kind(), DifferenceKind::Type);
    assert!(difference.to_string().ends_with(r#"(name "old" became "new")"#), "{difference}");
}
