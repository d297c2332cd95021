use truecopy::{Codec, ErrorKind, PayloadFormat, Value};

use crate::fixtures::{build, every_kind, from_hex, from_json, pair, pair_codec, scalars};

#[test]
fn a_lone_scalar_survives_every_format() {
    let mut codec = Codec::new();
    for &format in PayloadFormat::UNIVERSAL {
        for scalar in scalars() {
            let payload = codec.encode_as(&build(|_| Ok(scalar)), format).unwrap();
            assert_eq!(codec.decode_as(&payload, format).unwrap().root().value(), scalar);
        }
    }
}

#[test]
fn sharing_and_cycles_survive_and_equal_nodes_stay_distinct() {
    let graph = build(|graph| {
        let (one, twin) = (graph.text("")?, graph.text("")?);
        let root = graph.list([one, one, twin])?;
        graph.push(root, root).map(|()| root)
    });
    let mut codec = Codec::new();
    for &format in PayloadFormat::UNIVERSAL {
        let payload = codec.encode_as(&graph, format).unwrap();
        let back = codec.decode_as(&payload, format).unwrap();
        let ids: Vec<_> = back.root().children().map(|child| child.node_id().unwrap()).collect();
        assert_eq!((ids[0], Some(ids[3])), (ids[1], back.root().node_id()));
        assert_ne!(ids[0], ids[2]);
    }
}

#[test]
fn neither_build_order_nor_overwritten_data_reaches_the_wire() {
    let direct = build(|graph| {
        let (first, second) = (graph.newtype("A", None)?, graph.text("b")?);
        graph.record("R", [("first", first), ("second", second)])
    });
    let roundabout = build(|graph| {
        let second = graph.text("secret")?;
        let secret = graph.bytes(b"secret")?;
        let root = graph.record("Secret", [("secret", secret), ("first", second)])?;
        graph.set_field(root, "second", second)?;
        graph.set_text(second, "b")?;
        let first = graph.newtype("A", None)?;
        graph.set_field(root, "first", first)?;
        graph.remove(root, 0)?;
        graph.set_type_name(root, "R").map(|()| root)
    });
    for &format in PayloadFormat::UNIVERSAL {
        let encode = |graph| Codec::new().encode_as(graph, format).unwrap();
        assert_eq!(encode(&direct), encode(&roundabout), "{format}");
    }
}

#[test]
fn part_of_a_decoded_graph_is_written_alone() {
    let mut codec = Codec::new();
    let whole = codec.copy(&from_json(r#"{"a": [1, "x"], "b": "secret"}"#)).unwrap();
    for &format in PayloadFormat::UNIVERSAL {
        let part = codec.encode_as(whole.root().field("a").unwrap(), format).unwrap();
        assert_eq!(part, codec.encode_as(&from_json(r#"[1, "x"]"#), format).unwrap());
    }
}

#[test]
fn every_truncation_is_refused_with_an_offset() {
    let mut codec = Codec::new();
    for &format in PayloadFormat::UNIVERSAL {
        let payload = codec.encode_as(&every_kind(), format).unwrap();
        for len in (0..payload.len()).filter(|len| *len < 1500 || len % 7 == 0) {
            let error = refused!(codec.decode_as(&payload[..len], format), ErrorKind::Truncated);
            assert_eq!(error.offset(), Some(len), "{format}");
        }
    }
}

/// The same value with every tag worked out anew, and changed just enough that encoding has to walk it.
/// A graph that is fresh from decoding would only echo its record.
fn rebuilt(graph: &truecopy::Graph) -> truecopy::Graph {
    let mut codec = Codec::new();
    let rows = codec.encode_as(graph, PayloadFormat::Bincode).unwrap();
    let mut graph = codec.decode_as(&rows, PayloadFormat::Bincode).unwrap();
    graph.text("").unwrap();
    graph
}

#[test]
fn wide_label_ranks_extents_and_references_are_spelled_alike_by_every_path() {
    let graph = build(|graph| {
        let mut items = Vec::new();
        for number in 0..70_000 {
            let name = format!("type{number}");
            let item = match number % 3 {
                0 => graph.record(&name, [("field", Value::I32(number))])?,
                1 => graph.text(&name.repeat(if number % 1000 == 1 { 20 } else { 0 }))?,
                _ => graph.list(0..if number % 1000 == 2 { 200 } else { 1 })?,
            };
            graph.set_type_name(item, &name)?;
            items.push(item);
        }
        let handled = pair(graph, items.iter().copied().step_by(999))?;
        graph.list(items.iter().chain(&items).copied().chain([handled]))
    });
    for mut codec in [Codec::new(), pair_codec(true, 0)] {
        let record = codec.encode(&graph).unwrap();
        let (decoded, copied) = (codec.decode(&record).unwrap(), codec.copy(&graph).unwrap());
        assert_eq!(truecopy::compare(&graph, &decoded), None);
        for same in [rebuilt(&decoded), decoded, copied] {
            assert!(codec.encode(&same).unwrap() == record);
        }
    }
}

#[test]
fn a_changed_record_is_refused_with_an_offset_or_is_itself_canonical() {
    let mut codec = Codec::new();
    let record = codec.encode(&every_kind()).unwrap();
    for at in 0..record.len() {
        for bit in 0..8 {
            let mut changed = record.clone();
            changed[at] ^= 1 << bit;
            match codec.decode(&changed) {
                Ok(graph) => assert_eq!(codec.encode(&rebuilt(&graph)).unwrap(), changed),
                Err(error) => assert!(error.offset().is_some_and(|offset| offset <= record.len()), "{error}"),
            }
        }
    }
}

#[test]
fn a_failed_encode_leaves_the_output_as_it_was() {
    let mut codec = Codec::with_limits(truecopy::Limits::default().with_max_bytes(20));
    let mut out = b"before".to_vec();
    refused!(codec.encode_into(&every_kind(), &mut out), ErrorKind::TooManyBytes { .. });
    codec.encode_into(&build(|_| Ok(Value::Null)), &mut out).unwrap();
    assert_eq!(out, [&b"before"[..], &from_hex("fc540105 00010000 00")].concat());
}
