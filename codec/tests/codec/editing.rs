use truecopy::{Codec, ErrorKind, Graph, Kind, Value};

use crate::fixtures::{build, every_kind, from_json};

#[test]
fn records_gain_change_and_lose_fields() {
    let mut graph = build(|graph| graph.record("User", [("id", Value::I32(1)), ("age", Value::U8(2))]));
    let user = graph.root().value();
    graph.set_field(user, "age", 3_u8).unwrap();
    graph.set_field(user, "me", user).unwrap();
    graph.remove(user, 0).unwrap();
    graph.set_type_name(user, "Admin").unwrap();
    assert_eq!(graph.to_string(), "&1 Admin{age: 3u8, me: *1}");
}

#[test]
fn every_holder_sees_new_contents() {
    let mut graph = Graph::new();
    let [text, bytes, array] =
        [graph.text("a"), graph.bytes(b"a"), graph.array(&[1_i32])].map(Result::unwrap);
    let root = graph.list([text, text, bytes, array]).unwrap();
    graph.set_text(text, "longer").unwrap();
    graph.set_bytes(bytes, b"").unwrap();
    graph.set_array(array, &[2_i32, 3]).unwrap();
    assert_eq!(graph.view(root).unwrap().to_string(), r#"[&1 "longer", *1, b"", i32[2, 3]]"#);
    assert_eq!(graph.view(array).unwrap().to_array::<i32>(), Some(vec![2, 3]));
    assert_eq!(graph.view(array).unwrap().to_array::<u32>(), None);
}

#[test]
fn utf16_is_text_unless_it_holds_a_lone_surrogate() {
    for (units, kind) in [([0xd83d, 0xde00], Kind::Text), ([0xde00, 0xd83d], Kind::Text16)] {
        let graph = build(|graph| graph.utf16(&units));
        assert_eq!((graph.root().kind(), graph.root().to_utf16()), (kind, Some(units.to_vec())));
    }
}

#[test]
fn a_refused_edit_changes_nothing() {
    let mut graph = from_json(r#"{"a": [1]}"#);
    let before = graph.clone();
    let (map, list) = (graph.root().value(), graph.root().field("a").unwrap().value());
    refused!(graph.push(map, 1_u8), ErrorKind::WrongKind { found: Kind::Map, .. });
    refused!(graph.set_text(list, ""), ErrorKind::WrongKind { found: Kind::List, .. });
    refused!(graph.set_type_name(Value::Unit, "T"), ErrorKind::WrongKind { found: Kind::Unit, .. });
    refused!(graph.set(list, 1, 1_u8), ErrorKind::IndexOutOfRange { index: 1, len: 1, .. });
    refused!(graph.insert(list, usize::MAX, 1_u8), ErrorKind::IndexOutOfRange { .. });
    refused!(graph.remove(map, 1), ErrorKind::IndexOutOfRange { .. });
    assert_eq!(graph, before);
}

#[test]
fn a_foreign_handle_is_refused_everywhere_even_from_a_clone() {
    let mut graph = build(|graph| {
        let map = graph.map([(Value::Null, Value::Null)])?;
        let list = graph.list([map])?;
        graph.record("", [("map", map), ("list", list)])
    });
    let before = graph.clone();
    let (foreign, record) = (before.root().value(), graph.root().value());
    let [map, list] = [0, 1].map(|index| graph.root().get(index).unwrap().value());
    for result in [
        graph.view(foreign).map(drop),
        graph.set_root(foreign),
        graph.list([foreign]).map(drop),
        graph.variant("E", 0, "A", Some(foreign)).map(drop),
        graph.push(list, foreign),
        graph.push(foreign, list),
        graph.set(list, 0, foreign),
        graph.set_key(map, 0, foreign),
        graph.push_entry(map, list, foreign),
        graph.set_field(record, "new", foreign),
        graph.compact(&mut [foreign]),
        Codec::new().copy_within(&mut graph, foreign).map(drop),
    ] {
        refused!(result, ErrorKind::ForeignHandle);
    }
    assert_eq!(graph, before);
}

#[test]
fn compaction_frees_garbage_and_moves_kept_handles() {
    let mut graph = every_kind();
    let (stale, loose) = (graph.root().value(), graph.text("kept").unwrap());
    graph.bytes(&[0; 100_000]).unwrap();
    let mut keep = [loose, stale, Value::U128(u128::MAX)];
    graph.compact(&mut keep).unwrap();
    assert!(graph.footprint() < 100_000);
    assert_eq!(graph, every_kind());
    assert_eq!(graph.view(keep[0]).unwrap().as_str(), Some("kept"));
    assert_eq!(keep[1..], [graph.root().value(), Value::U128(u128::MAX)]);
    refused!(graph.view(stale), ErrorKind::ForeignHandle);
    assert_eq!(Codec::new().copy(&graph).unwrap(), every_kind());
}
