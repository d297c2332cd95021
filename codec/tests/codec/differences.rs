use truecopy::{DifferenceKind, Graph, Value, compare, differences};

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

fn listed(before: &Graph, after: &Graph) -> Vec<String> {
    differences(before, after).map(|difference| difference.to_string()).collect()
}

#[test]
fn an_edit_to_a_container_does_not_cascade() {
    for (before, after, expected) in [
        (r#"{"a": 1, "b": 2}"#, r#"{"new": 0, "a": 1, "b": 2}"#, &["$.new: added i64 0"][..]),
        (r#"{"a": 1, "b": 2}"#, r#"{"b": 2, "a": 1}"#, &["$: the keys are in another order"]),
        (r#"{"a": 1, "b": 2}"#, r#"{"b": 3}"#, &["$.a: removed i64 1", "$.b: i64 2 became i64 3"]),
        (r#"{"a": 1, "a": 2}"#, r#"{"x": 0, "a": 1, "a": 2}"#, &["$.x: added i64 0"]),
        ("[1, 2, 3, 4, 5]", "[0, 1, 2, 4, 5]", &["$[0]: added i64 0", "$[2]: removed i64 3"]),
        (
            "[[1], [2], [3]]",
            "[[0], [1], [2], [4]]",
            &["$[0]: added list [0i64]", "$[2][0]: i64 3 became i64 4"],
        ),
        ("[1, 0, 0, 0, 2]", "[2, 0, 0, 0, 1]", &["$[0]: i64 1 became i64 2", "$[4]: i64 2 became i64 1"]),
    ] {
        assert_eq!(listed(&from_json(before), &from_json(after)), expected);
    }
}

fn count(before: &[i64], after: &[i64]) -> usize {
    let list = |items: &[i64]| build(|graph| graph.list(items.iter().copied()));
    differences(&list(before), &list(after)).count()
}

/// Levenshtein's distance.
fn fewest_edits(before: &[i64], after: &[i64]) -> usize {
    let mut row = Vec::from_iter(0..=after.len());
    for ours in before {
        let mut next = vec![row[0] + 1];
        for (at, theirs) in after.iter().enumerate() {
            next.push((row[at] + usize::from(ours != theirs)).min(row[at + 1] + 1).min(next[at] + 1));
        }
        row = next;
    }
    row[after.len()]
}

#[test]
fn a_list_gets_the_fewest_differences_that_there_are() {
    let mut random = fastrand::Rng::with_seed(1);
    for (rounds, len, most_edits) in [(2000, 12, 8), (100, 200, 150), (3, 1500, 900)] {
        for _ in 0..rounds {
            let alphabet = random.choice([2, 3, 10, 1000]).unwrap();
            let before = Vec::from_iter((0..len).map(|_| random.i64(0..alphabet)));
            let mut after = before.clone();
            for _ in 0..random.usize(..most_edits) {
                let (at, item) = (random.usize(..after.len()), random.i64(0..alphabet));
                match random.u8(..3) {
                    0 => after.insert(at, item),
                    1 => after[at] = item,
                    _ => drop(after.remove(at)),
                }
            }
            assert_eq!(count(&before, &after), fewest_edits(&before, &after), "{before:?} {after:?}");
        }
    }
}

#[test]
fn long_lists_of_few_values_do_not_cascade() {
    let mut random = fastrand::Rng::with_seed(2);
    let bits = Vec::from_iter((0..100_000).map(|_| random.i64(0..2)));
    assert_eq!(count(&bits[..10_000], &[&[1], &bits[..9_999]].concat()), 2);
    let thinned = Vec::from_iter(bits.iter().copied().filter(|_| random.bool()));
    assert_eq!(count(&bits, &thinned), bits.len() - thinned.len());
    let cut = [&[7], &bits[..20_000], &bits[50_000..], &[7]].concat();
    assert_eq!(count(&bits, &cut), 30_002);
}

#[test]
fn an_edited_item_is_told_from_one_that_was_added_or_removed() {
    let rows = |ids: std::ops::Range<i32>, time: i32| {
        let rows =
            ids.map(|id| format!(r#"{{"time": {time}, "id": {id}, "name": "n{id}", "x": {}}}"#, id * id));
        from_json(&format!("[{}]", Vec::from_iter(rows).join(",")))
    };
    let expected = [
        r#"$[0]: removed map {"time": 1i64, "id": 0i64, "name": "n0", "x": 0i64}"#,
        "$[1].time: i64 1 became i64 2",
    ];
    assert_eq!(listed(&rows(0..2, 1), &rows(1..2, 2)), expected);
    assert_eq!(differences(&rows(0..500, 1), &rows(1..500, 2)).count(), 500);
    assert_eq!(differences(&rows(0..100, 1), &rows(80..180, 1)).count(), 160);
}

#[test]
fn a_record_that_became_a_map_is_still_compared_field_by_field() {
    let record = build(|graph| graph.record("P", [("x", Value::I32(1)), ("y", Value::I64(2))]));
    let expected =
        [r#"$: record P{x: 1i32, y: 2i64} became map {"x": 1i64, "y": 2i64}"#, "$.x: i32 1 became i64 1"];
    assert_eq!(listed(&record, &from_json(r#"{"x": 1, "y": 2}"#)), expected);
}

#[test]
fn a_change_to_a_shared_node_in_a_cycle_is_listed_once() {
    let ring = |number: i64| {
        build(|graph| {
            let inner = graph.list([number])?;
            let outer = graph.list([inner, inner])?;
            graph.push(inner, outer).map(|()| outer)
        })
    };
    assert_eq!(listed(&ring(1), &ring(2)), ["$[0][0]: i64 1 became i64 2"]);
    assert_eq!(differences(&ring(1), &ring(1)).count(), 0);
}

#[test]
fn long_texts_and_big_integers_show_what_changed() {
    let text = |end| from_json(&format!(r#""{}{end}""#, "x".repeat(100)));
    let found = listed(&text("é1"), &text("è2"));
    assert!(found[0].ends_with(r#"differing from offset 101, where "é1" became "è2""#), "{found:?}");
    let found = listed(&from_json(&format!("1{:040}", 0)), &from_json("null"));
    assert_eq!(found, [format!("$: big integer 1{:040} became null", 0)]);
}

/// Neither the paths nor the values in the messages may cost as much as the depth.
#[test]
fn a_difference_at_every_level_of_a_deep_value_is_worded() {
    const DEPTH: usize = 50_000;
    let chain =
        |name| build(|graph| (0..DEPTH).try_fold(Value::Null, |inner, _| graph.newtype(name, Some(inner))));
    let found = listed(&chain("Before"), &chain("After"));
    assert_eq!(found.len(), DEPTH);
    assert!(found[DEPTH - 1].contains("[0]…(49951 more)…[0]"), "{}", found[DEPTH - 1]);
}
