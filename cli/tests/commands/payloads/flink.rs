//! Kryo records of the two versions of Flink: telling them apart, and `upgrade`.

use truecopy::{Carrier, Envelope, PayloadFormat};

use super::{Folder, in_utf16};

const OLD_DOUBLE: &[u8] = b"\x0a\x3f\xf8\0\0\0\0\0\0";
const NEW_DOUBLE: &[u8] = b"\x0a\0\0\0\0\0\0\xf8\x3f";
/// `Arrays.asList(1, 2)`, backed in Flink 1.x by an `Object[]`.
const OLD_LIST: &[u8] = b"\x4b\x01\x02\x57\x02\x02\x02\x04";
const NEW_LIST: &[u8] = b"\x4b\x01\x83\x02\x00\x02\x04";
const LONG: &[u8] = b"\x09\x54";

fn wrapped(record: &[u8], carrier: Carrier) -> Vec<u8> {
    let mut wrapped = Vec::new();
    Envelope::new(PayloadFormat::Kryo, record).wrap(carrier, &mut wrapped);
    wrapped
}

fn sealed(record: &[u8]) -> String {
    String::from_utf8(wrapped(record, Carrier::Json)).unwrap()
}

fn journal(records: &[&[u8]], layout: fn(String) -> String) -> String {
    records.iter().map(|record| layout(sealed(record)) + "\n").collect()
}

const LAYOUTS: [fn(String) -> String; 2] =
    [|whole| whole, |field| format!(r#"{{"at": 2.50, "value": {field}}}"#)];

#[test]
fn a_record_is_read_in_the_one_version_that_fits_or_the_one_stated() {
    let folder = Folder::new().with("old", OLD_LIST).with("long", LONG).with("double", OLD_DOUBLE);
    folder.run("inspect old --from kryo").exits(0).says("kryo       Flink 1.x\n");
    folder.run("inspect long --from kryo").exits(0).says("Flink 1.x or 2.x");
    folder.run("inspect double").exits(1).notes("1.5f64").notes("3.13984e-319").notes("--flink-version");
    for version in ["1", "1.20"] {
        let report = folder.run(&format!("inspect double --json --flink-version {version}")).exits(0).json();
        assert_eq!([&report["values"][0]["value"], &report["summary"]["flink_versions"][0]], ["1.5f64", "1"]);
    }
    folder.run("inspect double --flink-version 3").exits(2).notes("give 1 or 2");
    let folder = folder.with("classes.json", r#"{"flink_version": "1.20.5"}"#).with("new", NEW_DOUBLE);
    folder.run("inspect double --classes classes.json").exits(0).says("f64 1.5");
    folder.run("inspect new --classes classes.json --flink-version 2.3.0").exits(0).says("f64 1.5");
    folder.run("diff double new --flink-version 1 --flink-version 2").exits(0);
}

#[test]
fn the_other_records_of_a_file_settle_the_version_wherever_they_stand() {
    for layout in LAYOUTS {
        let inspect = |records: &[&[u8]]| Folder::new().feed("inspect -", journal(records, layout));
        for records in
            [[OLD_DOUBLE, LONG, OLD_LIST], [OLD_LIST, OLD_DOUBLE, LONG], [NEW_DOUBLE, NEW_LIST, NEW_DOUBLE]]
        {
            inspect(&records).exits(0).says("f64 1.5");
        }
        for records in [&[OLD_DOUBLE, LONG][..], &[OLD_LIST, OLD_DOUBLE, NEW_LIST]] {
            let run = inspect(records).exits(1);
            assert!(
                format!("{}{}", run.out, run.err).contains("--flink-version") && !run.out.contains("f64 1.5")
            );
        }
    }
    let one_value = format!("[{}, {}]", sealed(OLD_DOUBLE), sealed(OLD_LIST));
    Folder::new().feed("inspect -", one_value).exits(0).says("f64 1.5");
}

#[test]
fn convert_writes_for_the_version_stated_and_keeps_a_records_own() {
    let folder = Folder::new().with("double.json", "1.5").with("old.json", sealed(OLD_LIST));
    folder.run("convert double.json --to kryo -o out").exits(1).notes("--flink-version");
    assert!(!folder.path("out").exists());
    for (version, record) in [(1, OLD_DOUBLE), (2, NEW_DOUBLE)] {
        folder.run(&format!("convert double.json --to kryo --flink-version {version} -o out")).exits(0);
        assert_eq!(folder.read("out"), record);
    }
    folder.run("convert old.json --to envelope-cbor -o out").exits(0);
    assert_eq!(folder.read("out"), wrapped(OLD_LIST, Carrier::Cbor));

    folder.run("convert old.json --flink-version 1 --to truecopy -o native").exits(0);
    for (version, record) in [(1, OLD_LIST), (2, NEW_LIST)] {
        folder.run(&format!("convert native --to kryo --flink-version {version} -o out")).exits(0);
        assert_eq!(folder.read("out"), record);
    }
}

#[test]
fn a_later_line_settles_the_version_in_utf16_too() {
    for file in in_utf16(&format!("\u{feff}{}", journal(&[OLD_DOUBLE, OLD_LIST], LAYOUTS[0]))) {
        Folder::new().feed("inspect -", file).exits(0).says("1.5");
    }
}

#[test]
fn upgrade_changes_the_payloads_and_no_other_byte() {
    let text = |double: &[u8], list: &[u8]| {
        let [double, list, long] = [double, list, LONG].map(sealed);
        let spread = list.replace(',', " ,\r\n\t").replace("payload", r"p\u0061yload");
        format!(
            "\u{feff}{{\"payload\": \"a\\\"\", \"n\": 1.50e0, \"v\": [{double}, \"payload\", {long}]}}\r\n\r\n{{\"cut\": \n{spread} "
        )
    };
    let cbor = |double: &[u8], list: &[u8]| {
        [
            b"\x9f\x18\x01\x67payload",
            &wrapped(double, Carrier::Cbor)[..],
            b"\xff",
            &wrapped(list, Carrier::Cbor),
        ]
        .concat()
    };
    let [old_little, old_big] = in_utf16(&text(OLD_DOUBLE, OLD_LIST));
    let [new_little, new_big] = in_utf16(&text(NEW_DOUBLE, NEW_LIST));
    for (name, old, new) in [
        ("a.jsonl", text(OLD_DOUBLE, OLD_LIST).into(), text(NEW_DOUBLE, NEW_LIST).into()),
        ("little.jsonl", old_little, new_little),
        ("big.jsonl", old_big, new_big),
        ("a.cborseq", cbor(OLD_DOUBLE, OLD_LIST), cbor(NEW_DOUBLE, NEW_LIST)),
        ("bincode", wrapped(OLD_LIST, Carrier::Bincode), wrapped(NEW_LIST, Carrier::Bincode)),
        ("a.kryo", OLD_DOUBLE.to_vec(), NEW_DOUBLE.to_vec()),
    ] {
        let folder = Folder::new().with(name, old);
        folder.run(&format!("upgrade {name} -o {name}")).exits(0).notes("upgraded");
        assert_eq!(folder.read(name), new, "{name}");
    }
}

#[test]
fn upgrade_writes_nothing_unless_all_of_it_is_right() {
    let row = include_str!("../../../../codec/tests/data/kryo/more-vectors.jsonl")
        .lines()
        .find(|row| ["locale_script", "1.20"].iter().all(|word| row.contains(word)));
    let row: serde_json::Value = serde_json::from_str(row.unwrap()).unwrap();
    let locale = hex::decode(row["hex"].as_str().unwrap()).unwrap();
    for (file, words) in [
        (
            journal(&[OLD_DOUBLE, NEW_LIST], LAYOUTS[1]),
            "line 2: the value at $.value cannot be upgraded: it is a record of Flink 2.x",
        ),
        (journal(&[OLD_DOUBLE, &OLD_LIST[..5]], LAYOUTS[0]), "ends too early"),
        (journal(&[&locale], LAYOUTS[0]), "--lossy"),
        ("{}".to_owned(), "holds no Kryo record"),
    ] {
        let folder = Folder::new().with("a.jsonl", file);
        folder.run("upgrade a.jsonl -o out").exits(1).notes(words);
        assert!(!folder.path("out").exists());
    }
    let folder = Folder::new().with("a.kryo", locale);
    let report = folder.run("upgrade a.kryo --lossy --json -o out").exits(0).json();
    assert_eq!(report["losses"][0]["kind"], "java-detail");
}
