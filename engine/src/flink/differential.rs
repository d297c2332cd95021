//! Our Kryo format against Flink's. Values reach Java in the notation, so neither writer depends on the other.
//!
//! `TRUECOPY_KRYO_GRAPHS` and `TRUECOPY_KRYO_SEED` choose how many graphs are tried, and which.

use std::collections::HashSet;

use serde_json::{Value as Json, json};
use truecopy::{Codec, Graph, Limits, PayloadFormat, compare};
use truecopy_harness::internals::generate::Source;
use truecopy_harness::internals::graph_audit::nodes_of;
use truecopy_harness::internals::plan::Plan;
use truecopy_suite::Shape;
use truecopy_suite::java::{self, JavaValue, notation};

use super::bridge::{Bridge, Tuning};
use super::{Descriptor, tools};

const VECTORS: &str = include_str!("../../../codec/tests/data/kryo/vectors.jsonl");

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

fn start() -> Bridge {
    let mut bridge = Bridge::start(None, tools::SAMPLES, &[], Tuning::QuickStart)
        .unwrap_or_else(|error| panic!("{error}"));
    bridge.demand::<Json>(&json!({"op": "open", "instance": 0, "codec": "kryo"})).unwrap();
    bridge
}

fn call(bridge: &mut Bridge, op: &str, key: &str, argument: &Json) -> Result<Json, String> {
    bridge.demand(&json!({"op": op, "instance": 0, key: argument})).map_err(|error| format!("{op}: {error}"))
}

/// Flink 2.3 can misread its own record in what follows a primitive array.
fn flink_may_misread(graph: &Graph) -> bool {
    nodes_of(graph.root()).values().any(|node| node.kind().is_array())
}

/// With `hazards`, Java is known to misread its own bytes, so it is only asked to write. Gives the record, or
/// `None` if Java wrote it too and then [misread](flink_may_misread) it.
fn agree(
    bridge: &mut Bridge,
    codec: &mut Codec,
    plan: &Plan,
    hazards: bool,
) -> Result<Option<Vec<u8>>, String> {
    let graph = plan.to_graph();
    let stated = notation::from_graph(graph.root())?;
    let ours = codec
        .encode_as(&graph, PayloadFormat::Kryo)
        .map_err(|error| format!("we cannot write it: {error}"))?;
    let (our_hex, theirs) = (Json::from(notation::hex(&ours)), call(bridge, "write", "value", &stated)?);
    if theirs["hex"] != our_hex {
        let held = call(bridge, "hold", "value", &stated)?["value"] == stated;
        return Err(format!(
            "Java wrote {}\n  we wrote {our_hex}\nJava built the stated value: {held}",
            theirs["hex"]
        ));
    }
    let read =
        codec.decode_as(&ours, PayloadFormat::Kryo).map_err(|error| format!("we cannot read it: {error}"))?;
    compare(&graph, &read).map_or(Ok(()), |difference| Err(format!("in what we read, {difference}")))?;
    if !hazards {
        let read = call(bridge, "read", "hex", &our_hex).and_then(|read| notation::to_graph(&read["value"]));
        let failure =
            read.map_or_else(Some, |read| compare(&graph, &read).map(|difference| difference.to_string()));
        match failure {
            Some(_) if flink_may_misread(&graph) => return Ok(None),
            Some(failure) => return Err(format!("in what Java read, {failure}")),
            None => {}
        }
    }
    Ok(Some(ours))
}

#[test]
#[ignore = "needs a JDK and FLINK_HOME"]
fn java_writes_our_bytes_and_each_reads_the_others() {
    let (mut bridge, mut codec) = (start(), java::codec(Limits::default()));
    let (graphs, seed) = (setting("TRUECOPY_KRYO_GRAPHS", 2000), setting("TRUECOPY_KRYO_SEED", 1));
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut records, mut shared, mut cyclic, mut failures) = (HashSet::new(), 0, 0, Vec::new());
    let mut misread = 0;
    // The graphs with hazards come on top of those asked for.
    for number in 0..graphs + graphs / 4 {
        let (hazards, mut input) = (number >= graphs, [0; 300]);
        random.fill(&mut input);
        let plan = JavaValue::generate(&mut Source::new(&input), hazards).to_plan();
        let shape = Shape::of([&plan]);
        (shared, cyclic) = (shared + u64::from(shape.shared), cyclic + u64::from(shape.cyclic));
        match agree(&mut bridge, &mut codec, &plan, hazards) {
            Ok(Some(record)) => drop(records.insert(record)),
            Ok(None) => {
                misread += 1;
                call(&mut bridge, "open", "codec", &"kryo".into()).unwrap();
            }
            Err(failure) => {
                failures.push(format!("graph {number} of seed {seed}: {plan}\n{failure}\n"));
                // A failure may leave the serializer wrong.
                call(&mut bridge, "open", "codec", &"kryo".into()).unwrap();
            }
        }
    }
    println!("Java misread {misread} of its own records, each with a primitive array");
    assert!(misread <= 1 + graphs / 500, "that is too many to be the known fault");
    failures.sort_by_key(String::len);
    assert!(
        failures.is_empty(),
        "{} failed; the shortest:\n{}",
        failures.len(),
        failures[..failures.len().min(8)].join("\n")
    );
    println!(
        "{graphs} graphs and {} with hazards: {} distinct, {shared} with sharing, {cyclic} with cycles",
        graphs / 4,
        records.len()
    );
    assert!(records.len() as u64 > graphs / 2 && cyclic > graphs / 50, "the graphs are too simple");
}

#[test]
#[ignore = "needs a JDK and FLINK_HOME"]
fn the_bridge_gives_the_committed_vectors_and_their_descriptor() {
    let mut bridge = start();
    let mut not_buildable = Vec::new();
    for line in VECTORS.lines() {
        let vector: Json = serde_json::from_str(line).unwrap();
        let (name, value) = (vector["name"].as_str().unwrap().to_owned(), &vector["value"]);
        call(&mut bridge, "open", "codec", &"kryo".into()).unwrap();
        if call(&mut bridge, "hold", "value", value).unwrap()["value"] != *value {
            not_buildable.push(name);
            continue;
        }
        assert_eq!(call(&mut bridge, "write", "value", value).unwrap()["hex"], vector["hex"], "{name}");
        let read = call(&mut bridge, "read", "hex", &vector["hex"]);
        assert_eq!(read.is_ok_and(|read| read["value"] == *value), vector["java_read"] == "same", "{name}");
    }
    assert_eq!(not_buildable, ["map_presized"], "the notation has no place for a capacity");

    let committed: serde_json::Map<String, Json> = serde_json::from_str(java::DESCRIPTOR).unwrap();
    let described = Descriptor::of(&mut bridge, &Vec::from_iter(committed.keys())).unwrap();
    assert_eq!(json!(described), Json::from(committed));
}
