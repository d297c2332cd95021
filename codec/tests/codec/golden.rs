//! What each release wrote, in `tests/golden/<release>/`, must open whole for ever. Those files are never changed.
//!
//! `TRUECOPY_GOLDEN_OUT=FOLDER cargo test golden` writes this release's there.

use std::path::{Path, PathBuf};
use std::{env, fs};

use truecopy::kryo::{Classes, FlinkVersion};
use truecopy::{Carrier, Codec, Graph, Key, PayloadFormat, State, Value, compare};

use crate::fixtures::{build, every_kind, pair_codec, tangled_pairs};

/// The last release that changed a format.
const CURRENT: &str = "0.1";

fn golden() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden")
}

fn java_value() -> Graph {
    build(|graph| {
        let (name, zip) = (graph.text("żółw 🐢")?, graph.text("10115")?);
        let fields = [("age", Value::I32(36)), ("id", Value::I64(7)), ("name", name), ("zip", zip)];
        let person = graph.record("demo.Derived", fields)?;
        let (bytes, longs) = (graph.bytes(&[0, 255])?, graph.array(&[i64::MIN, 1])?);
        let map = graph.map([(name, bytes), (Value::I16(-1), longs)])?;
        graph.set_type_name(map, "java.util.HashMap")?;
        let root = graph.list([person, person, map, Value::F64(-0.0), Value::Null])?;
        graph.push(root, root).map(|()| root)
    })
}

fn codec() -> Codec {
    let mut codec = pair_codec(true, 0);
    codec.set_classes(Classes::from_json(include_bytes!("../data/kryo/classes.json")).unwrap());
    codec.set_flink_version(FlinkVersion::V2);
    codec
}

fn value_for(format: PayloadFormat) -> Graph {
    if format == PayloadFormat::Kryo { java_value() } else { every_kind() }
}

fn state() -> State {
    let mut state = State::new(codec());
    let value = codec().copy_into(&tangled_pairs(), state.graph_mut()).unwrap();
    let list = state.list("buffered").unwrap();
    state.graph_mut().push(list, value).unwrap();
    state.put("by-user", &Key::text("ada").unwrap(), value).unwrap();
    state.put("by-user", &Key::scalar(7_i64).unwrap(), 7_i32).unwrap();
    state
}

fn written_now() -> Vec<(String, Vec<u8>)> {
    let mut snapshot = Vec::new();
    state().snapshot().unwrap().write_to(&mut snapshot).unwrap();
    let mut files = vec![
        ("record".to_owned(), codec().encode(&every_kind()).unwrap()),
        ("record-with-handlers".to_owned(), codec().encode(&tangled_pairs()).unwrap()),
        ("snapshot".to_owned(), snapshot),
    ];
    for &format in PayloadFormat::ALL {
        for &carrier in Carrier::ALL {
            files.push((
                format!("{format}-in-{carrier}"),
                codec().seal(&value_for(format), format, carrier).unwrap(),
            ));
        }
    }
    files
}

/// What a file holds, and what it should.
fn open(name: &str, bytes: &[u8]) -> (Graph, Graph) {
    match name {
        "record" => (codec().decode(bytes).unwrap(), every_kind()),
        "record-with-handlers" => (codec().decode(bytes).unwrap(), tangled_pairs()),
        "snapshot" => {
            let restored = State::restore(codec(), bytes).unwrap();
            assert_eq!(restored.get("by-user", &Key::scalar(7_i64).unwrap()).unwrap().value(), Value::I32(7));
            (restored.graph().clone(), state().graph().clone())
        }
        envelope => {
            let (format, carrier) = envelope.split_once("-in-").unwrap();
            let carrier = *Carrier::ALL.iter().find(|known| known.name() == carrier).unwrap();
            (codec().open(bytes, carrier).unwrap(), value_for(format.parse().unwrap()))
        }
    }
}

#[test]
fn what_every_release_wrote_opens_whole() {
    let releases = fs::read_dir(golden()).unwrap().map(|release| release.unwrap().path());
    let files =
        Vec::from_iter(releases.flat_map(|release| fs::read_dir(release).unwrap()).map(Result::unwrap));
    assert!(files.len() >= written_now().len());
    for file in files {
        let (opened, expected) = open(file.file_name().to_str().unwrap(), &fs::read(file.path()).unwrap());
        assert_eq!(compare(&expected, &opened), None, "{file:?}");
    }
}

/// Other bytes would need a new version of their format, and a new folder.
#[test]
fn the_same_values_still_give_the_same_bytes() {
    let files = written_now();
    if let Some(folder) = env::var_os("TRUECOPY_GOLDEN_OUT").map(PathBuf::from) {
        fs::create_dir(&folder).unwrap();
        files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    }
    for (name, bytes) in files {
        assert!(fs::read(golden().join(CURRENT).join(&name)).unwrap() == bytes, "{name} has changed");
    }
}
