//! Every contender on every built-in data set, and on awkward documents. Nothing here is timed.

use std::fs;
use std::path::Path;

use truecopy::Codec;
use truecopy_benches::datasets::{add_documents, built_in};
use truecopy_benches::{Allocator, Contender, Dataset, Error, Operation, Outcome, Shape, Trial};

#[global_allocator]
static ALLOCATOR: Allocator = truecopy_benches::allocator();

fn prepare(name: &str, dataset: &Dataset) -> Outcome {
    Contender::all().find(|contender| contender.name() == name).unwrap().prepare(dataset).unwrap()
}

fn ready(name: &str, dataset: &Dataset) -> Trial {
    match prepare(name, dataset) {
        Outcome::Ready(trial) => trial,
        Outcome::Refused(reason) => panic!("{name} refused {}: {reason}", dataset.name()),
    }
}

fn document(text: &str) -> Dataset {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("document.json"), text).unwrap();
    let mut datasets = Vec::new();
    add_documents(&mut datasets, folder.path()).unwrap();
    datasets.remove(0)
}

fn should_hold(contender: &str, shape: Shape) -> bool {
    let keeps_cycles = ["truecopy", "truecopy-edited", "truecopy-cold", "fory", "rc-copy"]
        .contains(&contender)
        || ["envelope-", "payload-"].iter().any(|start| contender.starts_with(start));
    match shape {
        Shape::Cyclic => keeps_cycles,
        Shape::Shared => keeps_cycles || contender == "rkyv",
        _ => true,
    }
}

#[test]
fn every_contender_returns_what_it_can_hold() {
    let datasets = built_in().unwrap();
    for contender in Contender::all() {
        let (name, mut proved) = (contender.name(), 0);
        for dataset in datasets.iter().filter(|dataset| !contender.operations(dataset).is_empty()) {
            if !should_hold(name, dataset.shape()) {
                assert!(matches!(prepare(name, dataset), Outcome::Refused(_)), "{name}, {}", dataset.name());
                continue;
            }
            let mut trial = ready(name, dataset);
            match (name, trial.loss()) {
                // Its default build reads some floats one bit off.
                ("serde_json", Some(loss)) if dataset.shape() != Shape::Typed => {
                    assert!(loss.contains("f64"), "{}: {loss}", dataset.name())
                }
                (_, loss) => {
                    assert_eq!(loss.is_some(), name == "serde_json-plain", "{name}, {}", dataset.name())
                }
            }
            for &operation in contender.operations(dataset) {
                trial.time(operation, 1).unwrap();
            }
            proved += 1;
        }
        assert!(proved > 0, "{name} enters no data set");
    }
}

#[test]
fn data_sets_repeat_and_the_record_is_about_100_bytes() {
    let (first, second) = (built_in().unwrap(), built_in().unwrap());
    assert!(first.iter().zip(&second).all(|(first, second)| first.graph() == second.graph()));
    assert!((80..=125).contains(&Codec::new().encode(first[0].graph()).unwrap().len()));
}

#[test]
fn typed_data_sets_have_their_sizes_and_every_serde_peer() {
    let typed = Vec::from_iter(built_in().unwrap().into_iter().filter(|it| it.shape() == Shape::Typed));
    assert_eq!(typed.len(), 5);
    for dataset in &typed {
        let bytes = ready("bincode-serde", dataset).bytes().unwrap();
        let expected = if dataset.name() == "typed-message" { 80..=125 } else { 100_000..=2_000_000 };
        assert!(expected.contains(&bytes), "{}: {bytes} B", dataset.name());
        let entered = Contender::all().filter(|contender| !contender.operations(dataset).is_empty());
        let entered = Vec::from_iter(entered.map(Contender::name));
        for name in
            ["truecopy-serde", "truecopy-to_record", "postcard", "ciborium", "rmp-serde", "serde_json"]
        {
            assert!(entered.contains(&name), "{name}, {}", dataset.name());
        }
    }
}

#[test]
fn stock_and_shipped_carriers_write_as_many_bytes() {
    for dataset in built_in().unwrap().iter().filter(|dataset| dataset.shape() == Shape::Payload) {
        for carrier in ["bincode", "cbor", "json"] {
            let size = |maker: &str| ready(&format!("{maker}-{carrier}"), dataset).bytes();
            assert_eq!(size("stock"), size("carrier"), "{carrier}");
        }
    }
}

#[test]
fn allocations_are_counted_on_a_warm_run() {
    let record = &built_in().unwrap()[0];
    let allocations = |name, operation| ready(name, record).usage(operation).unwrap().unwrap().allocations;
    assert_eq!(allocations("truecopy", Operation::Encode), 0);
    assert_eq!(allocations("truecopy-edited", Operation::Encode), 0);
    assert_eq!(allocations("bincode", Operation::Encode), 0);
    assert!(allocations("clone", Operation::Copy) > 10);
}

#[test]
fn lossless_is_decided_for_each_document() {
    assert_eq!(ready("serde_json-plain", &document(r#"{"a":1,"b":[2.5]}"#)).loss(), None);
    assert!(ready("serde_json-plain", &document(r#"{"b":1,"a":2}"#)).loss().is_some());
}

#[test]
fn documents_beyond_a_boxed_tree_are_refused_by_it_and_held_by_us() {
    let deep = "[".repeat(20_000) + &"]".repeat(20_000);
    for text in [&*deep, r#"["\ud800"]"#, "[123456789012345678901234567890123456789012345]"] {
        let dataset = document(text);
        assert!(matches!(prepare("bincode", &dataset), Outcome::Refused(_)));
        assert!(matches!(prepare("truecopy-from-tree", &dataset), Outcome::Refused(_)));
        assert_eq!(ready("truecopy-edited", &dataset).loss(), None);
    }
    assert_eq!(ready("truecopy-edited", &document("7")).loss(), None);
}

#[test]
fn a_missing_or_empty_folder_or_a_bad_file_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let add = |path: &Path| add_documents(&mut Vec::new(), path);
    assert!(matches!(add(&folder.path().join("absent")), Err(Error::Unreadable { .. })));
    assert!(matches!(add(folder.path()), Err(Error::NoDocuments { .. })));
    fs::write(folder.path().join("bad.json"), "{").unwrap();
    assert!(matches!(add(folder.path()), Err(Error::NotJson { .. })));
}

#[test]
fn a_document_never_takes_the_name_of_another() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("record.json"), "\u{feff}[1]\r\n").unwrap();
    let mut datasets = built_in().unwrap();
    add_documents(&mut datasets, folder.path()).unwrap();
    assert_eq!(datasets.last().unwrap().name(), "record-2");
}
