//! The records of Flink 1.20 beside those of 2.3, and what is done when no version is stated.

use std::sync::LazyLock;

use serde_json::{Map, Value as Json};
use truecopy::kryo::FlinkVersion::{self, V1, V2};
use truecopy::kryo::{self, Classes};
use truecopy::{Codec, ErrorKind, Graph, Limits, LossKind, PayloadFormat, SharedCodec, Value, compare, json};

use crate::kryo::unhex;

const KRYO: PayloadFormat = PayloadFormat::Kryo;

pub struct Vector {
    pub name: String,
    pub version: FlinkVersion,
    pub record: Vec<u8>,
    pub value: Json,
}

static ALL: LazyLock<(Vec<Vector>, Classes)> = LazyLock::new(|| {
    let files = [
        (include_str!("../data/kryo/flink1-vectors.jsonl"), 271, "1"),
        (include_str!("../data/kryo/more-vectors.jsonl"), 213, ""),
        (include_str!("../data/kryo/vectors.jsonl"), 251, "2"),
    ];
    let mut descriptor: Map<_, _> = serde_json::from_str(include_str!("../data/kryo/classes.json")).unwrap();
    let mut vectors = Vec::new();
    for (file, rows, version) in files {
        assert_eq!(file.lines().count(), rows);
        for mut row in file.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()) {
            descriptor.extend(row["classes"].as_object().cloned().unwrap_or_default());
            let (name, record) =
                (row["name"].as_str().unwrap().to_owned(), unhex(row["hex"].as_str().unwrap()));
            let version = row["flink"].as_str().unwrap_or(version).parse().unwrap();
            vectors.push(Vector { name, version, record, value: row["value"].take() });
        }
    }
    (vectors, Classes::from_json(Json::from(descriptor).to_string().as_bytes()).unwrap())
});

/// A `String[]` in an `Object[][]`. Its class is not in the record, so Flink cannot read it either.
const UNREADABLE: &str = "arr_object_2d_narrow";

pub fn vectors() -> impl Iterator<Item = &'static Vector> {
    ALL.0.iter().filter(|vector| vector.name != UNREADABLE)
}

fn vector(name: &str, version: FlinkVersion) -> Option<&'static [u8]> {
    vectors().find(|it| it.name == name && it.version == version).map(|it| &it.record[..])
}

fn classes(version: Option<FlinkVersion>) -> Classes {
    let mut classes = ALL.1.clone();
    version.into_iter().for_each(|version| classes.set_flink_version(version));
    classes
}

pub fn codec(version: Option<FlinkVersion>) -> Codec {
    let mut codec = Codec::new();
    codec.set_classes(classes(version));
    codec
}

fn read(name: &str, version: FlinkVersion) -> Graph {
    codec(Some(version)).decode_as(vector(name, version).unwrap(), KRYO).unwrap()
}

/// The record, and whether more was lost than a layout.
fn translated(value: &Graph, version: FlinkVersion) -> (Vec<u8>, bool) {
    let mut record = Vec::new();
    let losses = kryo::write_lossy(value, &classes(Some(version)), Limits::default(), &mut record).unwrap();
    (record, losses.iter().any(|loss| loss.kind() != LossKind::JavaLayout))
}

fn needs_version<T>(outcome: &truecopy::Result<T>) -> bool {
    outcome.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::FlinkVersionNeeded { .. }))
}

#[test]
fn every_vector_is_written_back_byte_for_byte() {
    for Vector { name, version, record, .. } in vectors() {
        let mut codec = codec(Some(*version));
        let value =
            codec.decode_as(record, KRYO).unwrap_or_else(|error| panic!("{name} of {version}: {error}"));
        let native = codec.encode(&value).and_then(|native| codec.decode(&native)).unwrap();
        for value in [value, native] {
            assert_eq!(codec.encode_as(&value, KRYO).unwrap(), *record, "{name} of {version}");
        }
    }
}

#[test]
fn the_record_that_lacks_a_class_is_refused() {
    let Vector { record, .. } = ALL.0.iter().find(|vector| vector.name == UNREADABLE).unwrap();
    for version in [None, Some(V1), Some(V2)] {
        assert!(codec(version).decode_as(record, KRYO).unwrap_err().offset().is_some());
    }
}

#[test]
fn an_upgraded_record_is_the_one_that_flink_2_wrote() {
    let (mut lost, mut unlike, mut count) = (Vec::new(), Vec::new(), 0);
    for Vector { name, .. } in vectors().filter(|it| it.version == V1) {
        let (record, is_lost) = translated(&read(name, V1), V2);
        lost.extend(is_lost.then_some(name));
        unlike.extend(vector(name, V2).filter(|&expected| expected != record).map(|_| name));
        count += usize::from(vector(name, V2).is_some());
    }
    assert_eq!(count, 246 + 106);
    // Flink 2.x cannot write the first, and keeps less of the others.
    assert_eq!(lost, ["stream_tolist_null", "zoneddatetime_overlap_later", "locale_script"]);
    assert_eq!(unlike, ["pattern_flags"], "Flink 1.x had lost them");
}

#[test]
fn a_value_of_flink_2_is_written_for_flink_1() {
    let mut unlike = Vec::new();
    for Vector { name, record, .. } in
        vectors().filter(|it| it.version == V1 && vector(&it.name, V2).is_some())
    {
        unlike.extend((translated(&read(name, V2), V1).0 != *record).then_some(name));
    }
    // Flink 2.x does not keep which parts are shared, a spare word, a later offset or a script; and Flink 1.x
    // cannot read a URL.
    let expected = [
        "localdatetime_shared_date",
        "localdatetime_two_midnights",
        "zoneddatetime_overlap_later",
        "bitset_empty",
        "locale_script",
        "url",
    ];
    assert_eq!(unlike, expected);
}

#[test]
fn with_no_version_a_record_is_read_rightly_or_refused() {
    let mut counts = [0; 3];
    for (row, Vector { name, version, record, .. }) in vectors().enumerate() {
        let outcome = codec(None).decode_kryo(record);
        if needs_version(&outcome) {
            let [old, new] = [V1, V2].map(|version| codec(Some(version)).decode_as(record, KRYO).unwrap());
            assert_ne!(old, new, "{name}");
            counts[2] += usize::from(row < 270);
            continue;
        }
        let (value, found) = outcome.unwrap();
        assert_eq!(compare(&read(name, *version), &value), None, "{name}");
        assert!(found.is_none_or(|found| found == *version), "{name}");
        counts[usize::from(found.is_some())] += usize::from(row < 270);
    }
    assert_eq!(counts, [116, 127, 27]);
}

#[test]
fn a_refusal_shows_both_readings_and_how_to_choose() {
    let message = Codec::new().decode_as(&unhex("0a3ff8000000000000"), KRYO).unwrap_err().to_string();
    assert!(
        ["as 1.5f64", "as 3.13984e-319f64", "--flink-version"].iter().all(|it| message.contains(it)),
        "{message}"
    );
}

#[test]
fn with_no_version_only_what_flink_1_cannot_mistake_is_written() {
    let long = "x".repeat(40);
    for (text, is_written) in
        [("42", true), (&format!("{long:?}"), true), ("[1, 2, 3]", true), ("0.0", true), ("1.5", false)]
    {
        let (value, mut out) = (json::read(text.as_bytes(), Limits::default()).unwrap(), vec![7]);
        let outcome = Codec::new().encode_as_into(&value, KRYO, &mut out);
        assert_eq!((needs_version(&outcome), out.len() > 1), (!is_written, is_written), "{text}");
    }
    // Flink's own reader passes over what follows the two numbers that it takes for a UUID.
    let mut value = Graph::new();
    let id = value.text("00000000-0000-0001-0000-000000000002").unwrap();
    value.set_type_name(id, "java.util.UUID").and_then(|()| value.set_root(id)).unwrap();
    assert!(needs_version(&Codec::new().encode_as(&value, KRYO)));
    assert!(needs_version(&kryo::losses(&value, &Classes::default(), Limits::default())));
}

#[test]
fn a_codecs_version_goes_before_its_descriptors_and_reaches_duplicates() {
    let old = Classes::from_json(br#"{"flink_version": "1.20.5"}"#).unwrap();
    let shared = SharedCodec::default();
    let short = || shared.duplicate().decode_as(&[8, 0, 1], KRYO).unwrap().root().value();
    shared.set_classes(old.clone());
    assert_eq!(short(), Value::I16(1));
    shared.set_flink_version(V2);
    shared.set_classes(old);
    assert_eq!(short(), Value::I16(256));

    for flawed in [r#"{"flink_version": "3.0"}"#, r#"{"flink_version": 1}"#] {
        assert!(matches!(
            Classes::from_json(flawed.as_bytes()).unwrap_err().kind(),
            ErrorKind::BadDescriptor(_)
        ));
    }
    assert!(["", "0", "3", "12", "1.", "1.a", "v1"].iter().all(|text| text.parse::<FlinkVersion>().is_err()));
}

#[test]
fn damage_is_refused_at_an_offset_or_else_written_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for Vector { name, version, record, .. } in vectors().filter(|it| it.record.len() < 2000) {
        let mut codec = codec(Some(*version));
        let cut = random.usize(..record.len());
        let refusal = codec.decode_as(&record[..cut], KRYO).unwrap_err();
        assert_eq!((refusal.kind(), refusal.offset()), (&ErrorKind::Truncated, Some(cut)), "{name}");
        for _ in 0..40 {
            let mut changed = record.clone();
            // The names of classes take up most of a record.
            let tail = if random.bool() { 12 } else { 2000 };
            let at = record.len() - 1 - random.usize(..record.len().min(tail));
            changed[at] = if random.bool() { random.u8(..) } else { random.u8(..4) };
            match codec.decode_as(&changed, KRYO) {
                Ok(value) => {
                    assert_eq!(codec.encode_as(&value, KRYO).unwrap(), changed, "{name} of {version}")
                }
                Err(error) => {
                    assert!(error.offset().is_some_and(|offset| offset <= changed.len()), "{name}: {error}")
                }
            }
        }
    }
}

#[test]
fn a_later_exception_is_not_written_without_the_one_that_began_its_stream() {
    let both = read("throwable_two", V2);
    let refusal = codec(Some(V2)).encode_as(both.root().get(1).unwrap(), KRYO).unwrap_err();
    assert!(matches!(refusal.kind(), ErrorKind::Unrepresentable { .. }), "{refusal}");
}
