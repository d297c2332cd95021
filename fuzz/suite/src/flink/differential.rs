//! Our Kryo format against Flink's. Values reach Java in the notation, so neither writer depends on the other.
//!
//! `TRUECOPY_KRYO_GRAPHS` and `TRUECOPY_KRYO_SEED` choose how many graphs are tried, and which.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value as Json, json};
use truecopy::kryo::FlinkVersion;
use truecopy::{Codec, ErrorKind, Graph, Limits, PayloadFormat, compare};

use truecopy_harness::plan::{Body, Element, Plan};
use truecopy_harness::{Shape, Source};

use super::{Bridge, Descriptor, tools};
use crate::java::{self, JavaValue, notation};

const VECTORS: &str = include_str!("../../../../codec/tests/data/kryo/vectors.jsonl");

/// Flink 2.x never reads past an array of this many elements.
const SAFE_LEN: usize = 4;

pub(super) fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

pub(super) fn start(version: FlinkVersion) -> Bridge {
    let variable = if version == FlinkVersion::V1 { "FLINK1_HOME" } else { "FLINK_HOME" };
    let home = std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set"));
    let started =
        tools::dist_jar_in(&Path::new(&home).join("lib")).and_then(|jar| Bridge::with_samples(Some(&jar)));
    let bridge = started.unwrap_or_else(|error| panic!("{error}"));
    reopen(&bridge);
    bridge
}

/// A failure may leave a serializer wrong, and Kryo 2.24's keeps type arguments from one record to the next.
fn reopen(bridge: &Bridge) {
    call(bridge, "open", "codec", &"kryo".into()).unwrap();
}

fn call(bridge: &Bridge, op: &str, key: &str, argument: &Json) -> Result<Json, String> {
    bridge.demand(&json!({"op": op, "instance": 0, key: argument})).map_err(|error| format!("{op}: {error}"))
}

fn values(default: u64) -> (u64, impl Iterator<Item = (u64, bool, Plan)>) {
    let (graphs, seed) = (setting("TRUECOPY_KRYO_GRAPHS", default), setting("TRUECOPY_KRYO_SEED", 1));
    let mut random = fastrand::Rng::with_seed(seed);
    // The graphs with hazards come on top of those asked for.
    let each = (0..graphs + graphs / 4).map(move |number| {
        let (hazards, mut input) = (number >= graphs, [0; 300]);
        random.fill(&mut input);
        (number, hazards, JavaValue::generate(&mut Source::new(&input), hazards).to_plan())
    });
    (graphs, each)
}

fn holds(plan: &Plan, is_wanted: impl Fn(&str) -> bool) -> bool {
    let mut holds = false;
    plan.clone().for_each(&mut |part| holds |= matches!(part, Plan::Node(node) if is_wanted(&node.name)));
    holds
}

/// The same value with longer arrays in place of those that Flink 2.x reads past, if it has any.
fn without_tiny_arrays(plan: &Plan) -> Option<Plan> {
    let mut lengthened = plan.clone();
    lengthened.for_each(&mut |part| {
        if let Plan::Node(node) = part
            && let Body::Array(element, bits) = &mut node.body
            && matches!((*element, bits.len()), (Element::I16 | Element::U16, 1..=3) | (Element::F32, 1))
        {
            bits.resize(SAFE_LEN, 0);
        }
    });
    Some(lengthened).filter(|lengthened| lengthened != plan)
}

pub(super) fn assert_none(mut failures: Vec<String>) {
    failures.sort_by_key(String::len);
    let shortest = failures[..failures.len().min(8)].join("\n");
    assert!(failures.is_empty(), "{} failed; the shortest:\n{shortest}", failures.len());
}

enum Agreed {
    Record(Vec<u8>),
    /// Neither side can write it.
    Refusal,
    /// On the bytes, which Java then misreads only because of a tiny array.
    OverRead,
}

struct Pair {
    bridge: Bridge,
    codec: Codec,
    version: FlinkVersion,
}

impl Pair {
    /// With `hazards`, Java is known to misread its own bytes, so it is only asked to write.
    fn agree(&mut self, plan: &Plan, hazards: bool) -> Result<Agreed, String> {
        let is_old = self.version == FlinkVersion::V1;
        if is_old {
            reopen(&self.bridge);
        }
        let graph = plan.to_graph();
        let stated = notation::from_graph(graph.root())?;
        let theirs = call(&self.bridge, "write", "value", &stated);
        let (ours, theirs) = match (self.codec.encode_as(&graph, PayloadFormat::Kryo), theirs) {
            (Err(_), Err(_)) if is_old => return Ok(Agreed::Refusal),
            (ours, theirs) => (ours.map_err(|error| format!("we cannot write it: {error}"))?, theirs?),
        };
        let our_hex = Json::from(hex::encode(&ours));
        if theirs["hex"] != our_hex {
            let held = call(&self.bridge, "hold", "value", &stated)?["value"] == stated;
            return Err(format!(
                "Java wrote {}\n  we wrote {our_hex}\nJava built the stated value: {held}",
                theirs["hex"]
            ));
        }
        let read = self
            .codec
            .decode_as(&ours, PayloadFormat::Kryo)
            .map_err(|error| format!("we cannot read it: {error}"))?;
        compare(&graph, &read).map_or(Ok(()), |difference| Err(format!("in what we read, {difference}")))?;
        // Flink 1.20 reads no `List.of`, and does not follow its own writer's hint from one `Box` to the next.
        let is_unreadable = is_old && holds(plan, |class| class.contains("ImmutableCollections"))
            || is_old
                && holds(plan, |class| class == "demo.BoxUser")
                && stated.to_string().matches("demo.Box\"").count() > 1;
        if hazards || is_unreadable {
            return Ok(Agreed::Record(ours));
        } else if is_old {
            reopen(&self.bridge);
        }
        let Some(failure) = misreading(&self.bridge, &our_hex, &graph) else {
            return Ok(Agreed::Record(ours));
        };
        reopen(&self.bridge);
        match without_tiny_arrays(plan).filter(|_| !is_old) {
            Some(lengthened) => self.agree(&lengthened, false).map(|_| Agreed::OverRead),
            None => Err(format!("in what Java read, {}", failure.unwrap_or_else(|thrown| thrown))),
        }
    }
}

/// How Java's reading differs from `graph`, or else what it threw. `None` if it is right.
fn misreading(bridge: &Bridge, hex: &Json, graph: &Graph) -> Option<Result<String, String>> {
    match call(bridge, "read", "hex", hex).map(|read| notation::to_graph(&read["value"])) {
        Ok(Ok(read)) => compare(graph, &read).map(|difference| Ok(difference.to_string())),
        Ok(Err(strange)) => Some(Ok(strange)),
        Err(thrown) => Some(Err(thrown)),
    }
}

#[test]
#[ignore = "needs a JDK, FLINK_HOME and FLINK1_HOME"]
fn java_writes_our_bytes_and_each_reads_the_others() {
    for version in [FlinkVersion::V1, FlinkVersion::V2] {
        let mut pair =
            Pair { bridge: start(version), codec: java::codec(version, Limits::default()), version };
        let (mut records, mut shared, mut cyclic, mut failures) = (HashSet::new(), 0, 0, Vec::new());
        let (mut refused, mut over_read, (graphs, values)) = (0, 0, values(2000));
        for (number, hazards, plan) in values {
            let shape = Shape::of([&plan]);
            (shared, cyclic) = (shared + u64::from(shape.shared), cyclic + u64::from(shape.cyclic));
            match pair.agree(&plan, hazards) {
                Ok(Agreed::Record(record)) => {
                    records.insert(record);
                    continue;
                }
                Ok(Agreed::Refusal) => refused += 1,
                Ok(Agreed::OverRead) => over_read += 1,
                Err(failure) => {
                    failures.push(format!("Flink {version}, graph {number}: {plan}\n{failure}\n"))
                }
            }
            reopen(&pair.bridge);
        }
        assert_none(failures);
        println!(
            "Flink {version}: {graphs} graphs and {} with hazards: {} distinct, {shared} with sharing, {cyclic} with \
             cycles; {refused} that neither side writes, and {over_read} that Java misreads after a tiny array",
            graphs / 4,
            records.len()
        );
        assert!(records.len() as u64 > graphs / 2 && cyclic > graphs / 50, "the graphs are too simple");
    }
}

#[test]
#[ignore = "needs a JDK and FLINK1_HOME"]
fn with_no_version_nothing_is_written_that_flink_1_misreads_silently() {
    let (bridge, mut unstated) = (start(FlinkVersion::V1), Codec::new());
    unstated.set_classes(java::classes());
    let mut stated = java::codec(FlinkVersion::V2, Limits::default());
    let (mut misread, mut refused, mut failures, (graphs, values)) = (0, 0, Vec::new(), values(1000));
    for (number, _, plan) in values.filter(|&(_, hazards, _)| !hazards) {
        let graph = plan.to_graph();
        let hex = hex::encode(stated.encode_as(&graph, PayloadFormat::Kryo).unwrap()).into();
        reopen(&bridge);
        let silent = misreading(&bridge, &hex, &graph).and_then(Result::ok);
        let outcome = unstated.encode_as(&graph, PayloadFormat::Kryo);
        let is_refused =
            outcome.is_err_and(|error| matches!(error.kind(), ErrorKind::FlinkVersionNeeded { .. }));
        (misread, refused) = (misread + u64::from(silent.is_some()), refused + u64::from(is_refused));
        failures.extend(
            silent.filter(|_| !is_refused).map(|how| format!("graph {number}: {plan}\n{hex}\n{how}\n")),
        );
    }
    assert_none(failures);
    println!(
        "of {graphs} records of Flink 2.x, Flink 1.x misreads {misread} silently, and {refused} are refused"
    );
    assert!(
        misread > graphs / 20 && refused - misread < graphs / 20,
        "too few are misread, or too many refused"
    );
}

#[test]
#[ignore = "needs a JDK and FLINK_HOME"]
fn the_bridge_gives_the_committed_vectors_and_their_descriptor() {
    let bridge = start(FlinkVersion::V2);
    let mut not_buildable = Vec::new();
    for line in VECTORS.lines() {
        let vector: Json = serde_json::from_str(line).unwrap();
        let (name, value) = (vector["name"].as_str().unwrap().to_owned(), &vector["value"]);
        reopen(&bridge);
        if call(&bridge, "hold", "value", value).unwrap()["value"] != *value {
            not_buildable.push(name);
            continue;
        }
        assert_eq!(call(&bridge, "write", "value", value).unwrap()["hex"], vector["hex"], "{name}");
        let read = call(&bridge, "read", "hex", &vector["hex"]);
        assert_eq!(read.is_ok_and(|read| read["value"] == *value), vector["java_read"] == "same", "{name}");
    }
    assert_eq!(not_buildable, ["map_presized"], "the notation has no place for a capacity");

    let committed: serde_json::Map<String, Json> = serde_json::from_str(java::DESCRIPTOR).unwrap();
    let names = Vec::from_iter(committed.keys());
    let mut described = json!(Descriptor::of(&bridge, &names, &Default::default()).unwrap());
    assert_eq!(described.as_object_mut().unwrap().remove("flink_version"), Some("2.3.0".into()));
    assert_eq!(described, Json::from(committed));
}
