//! Ordinary Rust types through the serde bridge.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::net::IpAddr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use truecopy::{
    Carrier, ErrorKind, Graph, from_envelope, from_graph, from_record, to_envelope, to_graph, to_record,
};

#[track_caller]
fn comes_back<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    assert_eq!(from_graph::<T>(&to_graph(&value).unwrap()).unwrap(), value);
    assert_eq!(from_record::<T>(&to_record(&value).unwrap()).unwrap(), value);
}

fn json(document: &str) -> Graph {
    truecopy::json::read(document.as_bytes(), Default::default()).unwrap()
}

#[track_caller]
fn refusal<T: DeserializeOwned + Debug>(graph: &Graph) -> String {
    from_graph::<T>(graph).unwrap_err().to_string()
}

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord, Debug, Clone)]
struct Id(u32);

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord, Debug, Clone)]
struct Marker;

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord, Debug, Clone)]
enum Shape {
    Dot,
    Unit(()),
    Line(u8, u8),
    Empty(),
    Box { side: Option<Option<()>> },
}

type Awkward = (Vec<Shape>, Id, Marker, Option<Option<()>>, IpAddr, char, ByteBuf, BTreeMap<Shape, i8>);

fn awkward() -> Awkward {
    let shapes =
        [Shape::Dot, Shape::Unit(()), Shape::Line(1, 2), Shape::Empty(), Shape::Box { side: Some(None) }];
    let keyed = shapes.iter().cloned().zip(0..).collect();
    (shapes.into(), Id(7), Marker, Some(Some(())), [10, 0, 0, 1].into(), 'é', ByteBuf::from([255]), keyed)
}

#[test]
fn the_data_model_has_exact_kinds() {
    let value = (Id(7), Marker, Shape::Line(1, 2), Shape::Box { side: Some(None) }, vec![()], i128::MIN + 1);
    assert_eq!(
        to_graph(&value).unwrap().to_string(),
        format!(
            "(Id(7u32), Marker, Shape::Line((1u8, 2u8)), Shape::Box(record{{side: Some(None)}}), [unit], {}i128)",
            value.5
        )
    );
    comes_back(value);
    comes_back(awkward());
    comes_back(u128::MAX);
}

#[test]
fn nan_bits_survive_every_carrier() {
    for &carrier in Carrier::ALL {
        let sealed = to_envelope(&(f32::from_bits(0xff80_0001), -0.0_f64), carrier).unwrap();
        let (nan, zero): (f32, f64) = from_envelope(&sealed, carrier).unwrap();
        assert_eq!((nan.to_bits(), zero.to_bits()), (0xff80_0001, 1 << 63));
    }
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(untagged)]
enum Untagged<T> {
    Number(u32),
    Other(T),
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(tag = "type")]
enum Internal<T> {
    Fields { value: T },
    Newtype(T),
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(tag = "t", content = "c")]
enum Adjacent<T> {
    Unit,
    Newtype(T),
    Fields { value: T },
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Flat<T> {
    wide: i128,
    #[serde(skip)]
    skipped: u8,
    #[serde(flatten)]
    rest: T,
}

fn flat<T>(rest: T) -> Flat<T> {
    Flat { wide: i128::MIN, skipped: 0, rest }
}

#[test]
fn every_representation_keeps_awkward_values() {
    comes_back(Untagged::Other(awkward()));
    comes_back(Untagged::Other(Id(7)));
    comes_back(Internal::Fields { value: awkward() });
    comes_back([Adjacent::Unit, Adjacent::Newtype(awkward()), Adjacent::Fields { value: awkward() }]);
    comes_back(flat(Internal::Fields { value: Untagged::Other(Adjacent::Newtype(awkward())) }));
    for shape in awkward().0 {
        comes_back(Internal::Newtype(shape.clone()));
        comes_back(flat(shape));
    }
}

#[test]
fn a_flattened_map_keeps_odd_keys() {
    comes_back(flat(BTreeMap::from([(Id(0), 1), (Id(9), 2)])));
    comes_back(flat(BTreeMap::from([(None, 1), (Some(-3_i8), 2)])));
    comes_back(flat(BTreeMap::from([(Shape::Dot, 1)])));
    comes_back(flat(BTreeMap::from([(Marker, 1)])));
    #[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord, Debug)]
    struct Name(String);
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Extras {
        #[serde(flatten)]
        extras: BTreeMap<Name, Name>,
    }
    comes_back(Internal::Newtype(Extras { extras: [(Name("a".into()), Name("b".into()))].into() }));
    let ambiguous = to_graph(&flat(BTreeMap::from([(Some(()), 1)]))).unwrap();
    refused!(from_graph::<Flat<BTreeMap<Option<()>, i32>>>(&ambiguous), ErrorKind::DoesNotFit { .. });
}

#[test]
fn text_and_bytes_are_borrowed_from_the_graph() {
    let graph = to_graph(&Untagged::Other(("text", ByteBuf::from(*b"bytes")))).unwrap();
    let (text, bytes): (&str, &[u8]) = from_graph(&graph).unwrap();
    assert!(std::ptr::eq(text, graph.root().get(0).unwrap().as_str().unwrap()));
    assert_eq!(from_graph::<Untagged<(&str, &[u8])>>(&graph).unwrap(), Untagged::Other((text, bytes)));
}

#[derive(Deserialize, PartialEq, Debug)]
struct Settings {
    id: Id,
    ratio: f32,
    whole: f64,
    note: Option<String>,
    absent: Option<u8>,
    shapes: Vec<Shape>,
    ports: BTreeMap<u16, bool>,
}

#[test]
fn plain_json_reads_as_serde_json_reads_it() {
    let document = r#"{"id": 7, "ratio": 0.1, "whole": -3, "note": "a", "absent": null, "extra": [1],
        "shapes": ["Dot", {"Line": [1, 2]}, {"Box": {}}], "ports": {"80": true}}"#;
    assert_eq!(from_graph::<Settings>(&json(document)).unwrap(), serde_json::from_str(document).unwrap());
    let typed = to_graph(&(Id(7), Shape::Line(1, 2), Some(Shape::Dot))).unwrap();
    assert_eq!(
        from_graph::<serde_json::Value>(&typed).unwrap(),
        serde_json::json!([7, {"Line": [1, 2]}, "Dot"])
    );
}

#[test]
fn a_misfit_names_the_path_and_both_types() {
    let shapes = json(r#"{"shapes": ["Dot", {"Line": [1, "2"]}]}"#);
    assert_eq!(refusal::<Settings>(&shapes), r#"$.shapes[1].Line[1]: expected u8, found text "2""#);
    assert_eq!(refusal::<Settings>(&json("{}")), r#"$: expected a field "id", found none"#);
    assert_eq!(refusal::<Settings>(&json("[]")), "$: expected struct Settings, found list");
    assert_eq!(refusal::<(u8,)>(&json("[1, 2]")), "$: expected a length of 1, found a length of 2");
    assert_eq!(
        refusal::<BTreeMap<u8, u8>>(&json(r#"{"01": 1}"#)),
        r#"$.keys()[0]: expected u8, found text "01""#
    );
    assert!(!refusal::<Shape>(&json(r#""\u001b[2J""#)).contains('\u{1b}'));
}

#[test]
fn nothing_is_coerced_with_loss() {
    assert_eq!(refusal::<u8>(&json("256")), "$: expected u8, found i64 256");
    assert_eq!(refusal::<u8>(&json("1.0")), "$: expected u8, found f64 1.0");
    assert_eq!(refusal::<f64>(&json("9007199254740993")), "$: expected f64, found i64 9007199254740993");
    assert_eq!(refusal::<f32>(&json("16777217")), "$: expected f32, found i64 16777217");
    assert_eq!(refusal::<f32>(&json("1e39")), "$: expected f32, found f64 1e39");
    assert_eq!(
        refusal::<String>(&to_graph(&ByteBuf::from(*b"a")).unwrap()),
        "$: expected a string, found bytes"
    );
    assert_eq!(from_graph::<u8>(&to_graph(&255_u128).unwrap()).unwrap(), 255);
}

#[test]
fn a_float_takes_the_nearest_value_to_a_documents_number() {
    let long = "1234567890123456789012345678901234567890123";
    for number in ["3.141592653589793", "7.038531e-26", "12345678901234567.89", "1e-400", "-1e-400", "1e-60"]
    {
        assert_eq!(
            from_graph::<f32>(&json(number)).unwrap().to_bits(),
            number.parse::<f32>().unwrap().to_bits()
        );
    }
    for number in ["12345678901234567.89", "1e-400", long] {
        let (expected, tagged) =
            (number.parse().unwrap(), format!(r#"{{"type": "Fields", "value": {number}}}"#));
        assert_eq!(from_graph::<f64>(&json(number)).unwrap(), expected);
        assert_eq!(
            from_graph::<Internal<f64>>(&json(&tagged)).unwrap(),
            Internal::Fields { value: expected }
        );
    }
    assert_eq!(
        from_graph::<serde_json::Value>(&json("12345678901234567.89")).unwrap(),
        1.2345678901234568e16
    );
    assert_eq!(from_graph::<f64>(&json("123456789012345680000")).unwrap(), 1.2345678901234568e20);
    assert!(from_graph::<f32>(&to_graph(&f64::NAN).unwrap()).unwrap().is_nan());
    refused!(from_graph::<f32>(&json(long)), ErrorKind::DoesNotFit { .. });
    refused!(from_graph::<f64>(&json("1e400")), ErrorKind::DoesNotFit { .. });
}

#[test]
fn a_large_number_is_not_the_bytes_or_fields_that_hold_it() {
    #[derive(Deserialize, PartialEq, Debug)]
    struct Optional {
        absent: Option<u8>,
    }
    #[derive(Deserialize, PartialEq, Debug)]
    struct Parts {
        unscaled: i64,
        scale: i32,
    }
    for number in ["1234567890123456789012345678901234567890123", "1e-400"] {
        let (graph, tagged) = (json(number), json(&format!(r#"{{"type": "Fields", "value": {number}}}"#)));
        refused!(from_graph::<Vec<u8>>(&graph), ErrorKind::DoesNotFit { .. });
        refused!(from_graph::<&[u8]>(&graph), ErrorKind::DoesNotFit { .. });
        refused!(from_graph::<u128>(&graph), ErrorKind::DoesNotFit { .. });
        refused!(from_graph::<BTreeMap<String, i64>>(&graph), ErrorKind::DoesNotFit { .. });
        refused!(from_graph::<Optional>(&graph), ErrorKind::DoesNotFit { .. });
        refused!(from_graph::<Internal<ByteBuf>>(&tagged), ErrorKind::DoesNotFit { .. });
    }
    assert_eq!(from_graph::<Parts>(&json("1e-400")).unwrap(), Parts { unscaled: 1, scale: 400 });
}

#[test]
fn a_types_own_failure_to_write_names_the_path() {
    #[derive(Serialize)]
    enum Job {
        Run { inputs: BTreeMap<&'static str, Vec<std::cell::RefCell<u8>>> },
    }
    let job = Job::Run { inputs: BTreeMap::from([("a", vec![]), ("b", vec![0.into(), 1.into()])]) };
    let Job::Run { inputs } = &job;
    let _busy = inputs["b"][1].borrow_mut();
    assert_eq!(to_graph(&job).unwrap_err().to_string(), "$.Run.inputs.b[1]: already mutably borrowed");
}

#[test]
fn a_typed_field_is_an_envelope_or_null() {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Entry(#[serde(with = "truecopy::field::typed")] Option<Option<u128>>);
    for entry in [Entry(None), Entry(Some(None)), Entry(Some(Some(u128::MAX)))] {
        let line = serde_json::to_string(&entry).unwrap();
        assert_eq!(line == "null", entry.0.is_none());
        assert_eq!(serde_json::from_str::<Entry>(&line).unwrap(), entry);
        comes_back(entry);
    }
}

#[test]
fn a_float_that_serde_json_would_make_null_is_refused() {
    let graph = truecopy::json::read(b"[1.5, NaN]", Default::default()).unwrap();
    let refusal = truecopy::from_graph::<serde_json::Value>(&graph).unwrap_err();
    assert!(matches!(refusal.kind(), ErrorKind::DoesNotFit { path, .. } if path == "$[1]"), "{refusal}");
}
