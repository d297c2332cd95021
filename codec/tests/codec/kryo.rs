//! The Kryo format, against records that Flink 2.3.0 wrote. The suite checks their values.

use truecopy::kryo::{self, Classes, FlinkVersion, MAX_IMPLIED_NULLS};
use truecopy::{Carrier, Codec, ErrorKind, Graph, Limits, PayloadFormat, SharedCodec, Value, compare, json};

const KRYO: PayloadFormat = PayloadFormat::Kryo;
const DESCRIPTOR: &str = include_str!("../data/kryo/classes.json");

fn classes() -> Classes {
    let mut classes = Classes::from_json(DESCRIPTOR.as_bytes()).unwrap();
    classes.set_flink_version(FlinkVersion::V2);
    classes
}

fn codec_with(classes: Classes) -> Codec {
    let mut codec = Codec::new();
    codec.set_classes(classes);
    codec
}

pub fn unhex(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn vectors() -> impl Iterator<Item = (String, Vec<u8>)> {
    include_str!("../data/kryo/vectors.jsonl").lines().map(|line| {
        let vector = json::read(line.as_bytes(), Limits::default()).unwrap();
        let text = |key| vector.root().field(key).unwrap().as_str().unwrap();
        (text("name").to_owned(), unhex(text("hex")))
    })
}

fn vector(name: &str) -> Vec<u8> {
    vectors().find(|(known, _)| known == name).unwrap().1
}

fn document(text: &str) -> Graph {
    json::read(text.as_bytes(), Limits::default()).unwrap()
}

fn built(build: impl FnOnce(&mut Graph) -> truecopy::Result<Value>) -> Graph {
    let mut graph = Graph::new();
    let root = build(&mut graph).unwrap();
    graph.set_root(root).unwrap();
    graph
}

fn refused_at(graph: &Graph) -> String {
    match codec_with(classes()).encode_as(graph, KRYO).unwrap_err().kind() {
        ErrorKind::Unrepresentable { path, .. } => path.clone(),
        other => panic!("{other}"),
    }
}

#[test]
fn every_vector_is_written_back_byte_for_byte_after_any_detour() {
    let mut codec = codec_with(classes());
    assert_eq!(vectors().count(), 251);
    for (name, record) in vectors() {
        let graph = codec.decode_as(&record, KRYO).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(codec.encode_as(&graph, KRYO).unwrap(), record, "{name}");
        for (&format, &carrier) in
            PayloadFormat::ALL.iter().flat_map(|it| Carrier::ALL.iter().map(move |by| (it, by)))
        {
            let sealed = codec.seal(&graph, format, carrier).unwrap();
            let back = codec.open(&sealed, carrier).unwrap();
            assert_eq!(compare(&graph, &back), None, "{name} as {format}");
            assert_eq!(codec.encode_as(&back, KRYO).unwrap(), record, "{name} as {format}");
        }
    }
}

#[test]
fn a_record_that_is_cut_short_or_runs_on_is_refused_at_its_end() {
    let mut codec = codec_with(classes());
    for (name, record) in vectors().filter(|(_, record)| record.len() < 300) {
        for len in 0..record.len() {
            let error = codec.decode_as(&record[..len], KRYO).unwrap_err();
            assert_eq!((error.kind(), error.offset()), (&ErrorKind::Truncated, Some(len)), "{name}");
        }
        let error = codec.decode_as(&[&record[..], &[0]].concat(), KRYO).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (&ErrorKind::TrailingBytes, Some(record.len())), "{name}");
    }
}

#[test]
fn a_changed_byte_is_refused_or_else_written_back() {
    let mut codec = codec_with(classes());
    for (name, record) in vectors().filter(|(_, record)| record.len() < 300) {
        for (at, change) in (0..record.len()).flat_map(|at| [1, 255, 128].map(|change| (at, change))) {
            let mut changed = record.clone();
            changed[at] = changed[at].wrapping_add(change);
            match codec.decode_as(&changed, KRYO) {
                Ok(graph) => assert_eq!(codec.encode_as(&graph, KRYO).unwrap(), changed, "{name} at {at}"),
                Err(error) => assert!(error.offset().is_some_and(|at| at <= record.len()), "{name}: {error}"),
            }
        }
    }
}

#[test]
fn values_are_readable() {
    let mut codec = codec_with(classes());
    for (name, shown) in [
        ("list_ints_null", "[1i32, null, 3i32]"),
        ("pojo_point", "demo.Point{x: 1i32, y: -2i32}"),
        ("enum_body", "demo.Op::NEG"),
        ("bigdec_1.10", "java.math.BigDecimal{unscaled: 110i64, scale: 2i32}"),
        ("treeset_comparator", r#"java.util.TreeSet{comparator: demo.Desc{}, items: set{"bb", "aa"}}"#),
    ] {
        assert_eq!(codec.decode_as(&vector(name), KRYO).unwrap().to_string(), shown);
    }
}

#[test]
fn plain_json_comes_back_alike() {
    let huge = "9".repeat(50);
    let graph =
        document(&format!(r#"{{"a": [1, 2.5, null, true, "\ud800", "😀"], "b": {{}}, "c": -{huge}}}"#));
    let mut codec = Codec::new();
    let record = codec.encode_as(&graph, KRYO).unwrap();
    assert!(record.starts_with(b"\x01\x00java.util.LinkedHashMa\xf0"));
    assert_eq!(codec.decode_as(&record, KRYO).unwrap(), graph);
}

#[test]
fn what_java_cannot_hold_is_refused_with_its_path() {
    assert_eq!(refused_at(&document(r#"{"a": [1, 18446744073709551615]}"#)), "$.a[1]");
    assert_eq!(refused_at(&document(r#"[{"a": 1, "a": 2}]"#)), "$[0]");
    assert_eq!(refused_at(&built(|graph| graph.list([f64::from_bits(0x7ff8_0000_0000_0001)]))), "$[0]");
    assert_eq!(
        refused_at(&built(|graph| graph.record("demo.Point", [("y", 1.into()), ("x", 2.into())]))),
        "$"
    );
    assert_eq!(
        refused_at(&built(|graph| graph.record("demo.Point", [("x", 1.into()), ("y", Value::Null)]))),
        "$.y"
    );
    let shared_constant = built(|graph| {
        let red = graph.variant("demo.Color", 0, "RED", None)?;
        graph.list([red, red])
    });
    assert_eq!(refused_at(&shared_constant), "$[1]");
}

#[test]
fn a_refused_value_leaves_the_buffer_as_it_was() {
    let (mut codec, mut buffer) = (Codec::new(), Vec::new());
    codec.encode_as_into(&document("42"), PayloadFormat::Kryo, &mut buffer).unwrap();
    assert!(
        codec
            .encode_as_into(&document("[1, 18446744073709551615]"), PayloadFormat::Kryo, &mut buffer)
            .is_err()
    );
    codec.encode_as_into(&document(r#""aa""#), PayloadFormat::Kryo, &mut buffer).unwrap();
    assert_eq!(buffer, b"\x09\x54\x03\x01a\xe1");
}

#[test]
fn an_immutable_list_that_cannot_say_null_has_a_stand_in() {
    for class in ["java.util.ImmutableCollections$ListN", "java.util.ImmutableCollections$SubList"] {
        let graph = built(|graph| {
            let list = graph.list([Value::Null, Value::I64(1), Value::I64(2)])?;
            graph.set_type_name(list, class).map(|()| list)
        });
        let mut record = Vec::new();
        let losses = kryo::write_lossy(&graph, &Classes::default(), Limits::default(), &mut record).unwrap();
        assert_eq!(Vec::from_iter(losses.iter().map(|loss| loss.kind().name())), ["type-name"]);
        let back = Codec::new().decode_as(&record, PayloadFormat::Kryo).unwrap();
        assert_eq!(back.to_string(), "[null, 1i64, 2i64]");
    }
}

#[test]
fn a_lossy_write_lists_its_losses_and_keeps_cycles() {
    let graph = built(|graph| {
        let list = graph.tuple([Value::U8(200), Value::U64(u64::MAX), Value::Unit])?;
        let next = graph.optional(Some(list))?;
        let keys = graph.map([(Value::U32(1), 'a'.into()), (Value::I64(1), Value::Null)])?;
        let user = graph.record("User", [("next", next), ("keys", keys)])?;
        graph.push(list, user)?;
        Ok(user)
    });
    let mut record = Vec::new();
    let losses = kryo::write_lossy(&graph, &Classes::default(), Limits::default(), &mut record).unwrap();
    assert_eq!(kryo::losses(&graph, &Classes::default(), Limits::default()).unwrap(), losses);
    let listed = Vec::from_iter(
        losses.iter().map(|loss| format!("{} {}", loss.kind().name(), loss.paths().join(" "))),
    );
    let numbers = "number-type $.next[0][0] $.next[0][1] $.keys.keys()[0]";
    let rest =
        ["char $.keys[1u32]", "unit $.next[0][2]", "collection $.next[0]", "wrapper $.next", "record $"];
    assert_eq!(listed, [&["map-key $.keys", numbers][..], &rest].concat());
    let back = Codec::new().decode_as(&record, KRYO).unwrap();
    let next = back.root().field("next").unwrap();
    assert_eq!(
        (next.get(0).unwrap().value(), next.get(3).unwrap().value()),
        (Value::I16(200), back.root().value())
    );
    assert_eq!(next.get(1).unwrap().as_bytes().unwrap(), b"\0\xff\xff\xff\xff\xff\xff\xff\xff");
    assert_eq!(back.root().field("keys").unwrap().to_string(), r#"[[1i64, "a"], [1i64, null]]"#);
}

#[test]
fn a_missing_descriptor_is_named_with_the_offset_and_the_command() {
    let error = Codec::new().decode_as(&vector("treeset_comparator"), KRYO).unwrap_err();
    assert_eq!((error.kind(), error.offset()), (&ErrorKind::UnknownClass("demo.Desc".into()), Some(21)));
    assert!(error.to_string().contains("truecopy classes --classpath JOB.jar 'demo.Desc'"), "{error}");
    let hostile = Codec::new().decode_as(b"\x01\x00a'; rm \x1b\xdb", KRYO).unwrap_err();
    assert!(matches!(hostile.kind(), ErrorKind::Malformed(reason) if !reason.contains('\x1b')));
    let avro = Codec::new().decode_as(b"\x58\x01", KRYO).unwrap_err();
    assert_eq!(avro.kind(), &ErrorKind::UnsupportedClass("org.apache.avro.generic.GenericData$Array".into()));
}

#[test]
fn a_descriptor_may_be_saved_in_any_usual_way() {
    let windows = format!("\u{feff}{}", DESCRIPTOR.replace('\n', "\r\n"));
    for file in [windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes()] {
        let mut codec = codec_with(Classes::from_json(&file).unwrap());
        assert_eq!(codec.decode_as(&vector("pojo_point"), KRYO).unwrap().root().len(), 2);
    }
    let error = Classes::from_json(br#"{"a.B": {"kind": "pojo", "final": true, "fields": [{"name": "x"}]}}"#);
    assert_eq!(
        error.unwrap_err().kind(),
        &ErrorKind::BadDescriptor(r#""a.B": field "x": "type" is missing"#.into())
    );
}

#[test]
fn a_job_s_ids_displace_the_defaults_and_reach_duplicates() {
    let mut classes = classes();
    classes.register(85, "demo.Op").unwrap();
    assert!(classes.register(85, "demo.Point").is_err() && classes.register(87, "demo.Op").is_err());
    let shared = SharedCodec::default();
    assert_eq!(
        shared.with(|codec| codec.decode_as(b"\x57\x01", KRYO)).unwrap().to_string(),
        "java.lang.Object{}"
    );
    shared.set_classes(classes);
    assert_eq!(shared.with(|codec| codec.decode_as(b"\x57\x01", KRYO)).unwrap().to_string(), "demo.Op::ADD");
    let object = built(|graph| graph.record("java.lang.Object", []));
    assert_eq!(shared.duplicate().encode_as(&object, KRYO).unwrap(), b"\x01\x00java.lang.Objec\xf4\x01");
}

#[test]
fn depth_is_bounded_by_size_alone() {
    let graph = built(|graph| (0..200_000).try_fold(Value::Null, |inner, _| graph.list([inner])));
    let mut codec = Codec::new();
    let record = codec.encode_as(&graph, KRYO).unwrap();
    assert_eq!(codec.decode_as(&record, KRYO).unwrap(), graph);
}

#[test]
fn limits_hold_both_ways_and_lengths_are_not_believed() {
    let (record, graph) = (vector("list_ints"), Codec::new().decode_as(&vector("list_ints"), KRYO).unwrap());
    let exact = Limits::default().with_max_values(4).with_max_bytes(record.len());
    for (limits, fits) in
        [(exact, true), (exact.with_max_values(3), false), (exact.with_max_bytes(record.len() - 1), false)]
    {
        let mut codec = Codec::with_limits(limits);
        assert_eq!(
            (codec.decode_as(&record, KRYO).is_ok(), codec.encode_as(&graph, KRYO).is_ok()),
            (fits, fits)
        );
    }
    let refusal = |record: &[u8]| Codec::new().decode_as(record, KRYO).unwrap_err().kind().clone();
    assert_eq!(refusal(b"\x4b\x01\x7f\xff\xff\x7f"), ErrorKind::Truncated);
    assert!(matches!(
        refusal(b"\x4b\x01\xff\xff\xff\x7f\x00"),
        ErrorKind::TooManyValues { limit: MAX_IMPLIED_NULLS, .. }
    ));
}

/// Comparing the texts again for each set would take minutes, with few members or with many.
#[test]
fn long_keys_are_looked_at_once_however_many_sets_hold_them() {
    for (members, text16) in [(32, false), (33, false), (3, true)] {
        let mut graph = Graph::new();
        let mut long = |number: usize| {
            let text = format!("{}{number:03}.", "x".repeat(100_000));
            graph.utf16(&Vec::from_iter(text.encode_utf16().chain(text16.then_some(0xd800)))).unwrap()
        };
        let (texts, twin) = (Vec::from_iter((0..members).map(&mut long)), long(1));
        let sets = Vec::from_iter((0..20_000).map(|_| graph.set_of(texts.iter().copied()).unwrap()));
        let root = graph.list(sets.iter().copied()).unwrap();
        graph.set_root(root).unwrap();
        let mut codec = Codec::new();
        let record = codec.encode_as(&graph, KRYO).unwrap();
        assert_eq!(codec.decode_as(&record, KRYO).unwrap().root().len(), sets.len());

        graph.set(sets[9], 0, twin).unwrap();
        let error = refused!(codec.encode_as(&graph, KRYO), ErrorKind::Unrepresentable { .. });
        assert!(error.to_string().contains("$[9]") && error.to_string().contains("twice"), "{error}");
    }
}

/// The writer's quick loop checks for room once for each value, and a collection may spell two class names.
#[test]
fn the_longest_header_fits_wherever_a_piece_of_the_record_ends() {
    for name_len in [200, 201] {
        let [bag, item] = ["b", "i"].map(|letter| letter.repeat(name_len));
        let descriptor = format!(
            r#"{{"{bag}": {{"kind": "collection", "final": false}}, "{item}": {{"kind": "pojo", "final": false, "fields": []}}}}"#
        );
        let mut codec = codec_with(Classes::from_json(descriptor.as_bytes()).unwrap());
        for padding in 3700..4200 {
            let mut graph = Graph::new();
            let items = [graph.record(&item, []).unwrap(), graph.record(&item, []).unwrap()];
            let inner = graph.list(items).unwrap();
            graph.set_type_name(inner, &bag).unwrap();
            // Classifying the items of these lists makes both classes known to the quick loop, with neither spelled yet.
            let mut padded = graph.list([Value::I32(1)].repeat(padding).into_iter().chain([inner])).unwrap();
            for later in [inner, items[0]] {
                padded = graph.list([padded, later]).unwrap();
            }
            graph.set_root(padded).unwrap();
            let record = codec.encode_as(&graph, KRYO).unwrap();
            assert_eq!(compare(&graph, &codec.decode_as(&record, KRYO).unwrap()), None, "{padding}");
        }
    }
}
