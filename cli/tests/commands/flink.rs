//! The commands that run the real Flink.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::{Run, command, read_json, truecopy};

const JOB: &str = r#"package com.acme;
import java.util.*;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;

public class Order extends Listed<String> {
    enum State { OPEN, PAID { }; static { System.out.println("{ noise"); } }
    record Line(String sku, long cents) {}
    sealed interface Payment permits Card {}
    static final class Card implements Payment { int digits = 4242; }
    static class Tags extends ArrayList<Tag> {}
    static class Tag { String name = "gift"; }
    static class Labelled<A, B> extends Keyed<B> { A label; }
    static class Opaque implements com.esotericsoftware.kryo.KryoSerializable {
        public void write(com.esotericsoftware.kryo.Kryo k, com.esotericsoftware.kryo.io.Output o) {}
        public void read(com.esotericsoftware.kryo.Kryo k, com.esotericsoftware.kryo.io.Input i) {}
    }

    List<Line> lines = new ArrayList<>(List.of(new Line("tea", 450)));
    List<? extends String> notes = new ArrayList<>(List.of("fragile"));
    List<String>[] shelves = new List[] {new ArrayList<>(List.of("top"))};
    Labelled<Integer, String> labelled = new Labelled<>();
    State state = State.PAID;
    java.time.DayOfWeek day = java.time.DayOfWeek.FRIDAY;
    Payment payment = new Card();
    Tags tags = new Tags();
    Opaque opaque;
    Listed<String> listed;
    transient int cached = 1;

    public static void main(String[] arguments) throws Exception {
        Order order = new Order();
        order.key = "A-17";
        order.keys = new String[] {"old"};
        order.labelled.label = 3;
        order.labelled.key = "inner";
        order.tags.add(new Tag());
        SerializerConfigImpl config = new SerializerConfigImpl();
        config.registerKryoType(Line.class);
        config.registerKryoType(Card.class);
        DataOutputSerializer out = new DataOutputSerializer(64);
        new KryoSerializer<>(Object.class, config).serialize(order, out);
        java.nio.file.Files.write(java.nio.file.Path.of("order.kryo"), out.getCopyOfBuffer());
    }
}

class Keyed<K> { K key; }
class Listed<K> extends Keyed<K> { K[] keys; }
"#;

/// Compiles the job into `job/`, and has it write `order.kryo`.
fn run_job(folder: &Path) {
    let flink = Path::new(&std::env::var_os("FLINK_HOME").expect("FLINK_HOME is not set")).join("lib/*");
    let class_path = std::env::join_paths([&*flink, Path::new("job")]).unwrap();
    fs::write(folder.join("Order.java"), JOB).unwrap();
    let opens = "--add-opens=java.base/java.util=ALL-UNNAMED";
    for (tool, arguments) in
        [("javac", &["-proc:none", "-d", "job", "Order.java"][..]), ("java", &[opens, "com.acme.Order"])]
    {
        Run::of(Command::new(tool).current_dir(folder).arg("-cp").arg(&class_path).args(arguments)).exits(0);
    }
}

#[test]
fn a_missing_jar_or_jdk_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("flink.jar"), "").unwrap();
    for start in ["classes com.acme.Order", "audit kryo", "audit jackson", "audit java"] {
        let run = |more: &str| {
            let mut command = command(&folder, &format!("{start} {more}"));
            Run::of(command.env_remove("FLINK_HOME").env("JAVA_HOME", folder.path())).exits(2)
        };
        run("").notes("Set FLINK_HOME").notes("pip download");
        run("--flink-jar absent.jar").notes("cannot read absent.jar");
        run("--flink-jar flink.jar").notes("Install a JDK of version 17");
    }
    truecopy(&folder, "classes --classpath absent.jar com.acme.Order")
        .exits(2)
        .notes("cannot read absent.jar");
    truecopy(&folder, "classes --register x=com.acme.Order").exits(2).notes("86=com.acme.Order");
}

#[test]
#[ignore = "needs a JDK, FLINK_HOME and FLINK1_HOME"]
fn either_jar_gives_its_version_and_flinks_own_order_of_ids() {
    let folder = tempfile::tempdir().unwrap();
    let registrations = "--register-serializer-instance java.util.Stack --register-serializer java.util.UUID \
        --register java.lang.String --register java.util.HashMap --register java.util.TreeMap --register java.util.HashMap \
        --default-serializer java.util.LinkedList";
    for (home, version) in [("FLINK1_HOME", "1.20.5"), ("FLINK_HOME", "2.3.0")] {
        let mut classes = command(&folder, &format!("classes {registrations} -o classes.json"));
        Run::of(classes.env("FLINK_HOME", std::env::var_os(home).unwrap())).exits(0);
        let descriptor = read_json(&folder.path().join("classes.json"));
        assert_eq!(descriptor["flink_version"], version);
        let id = |class: &str| descriptor[format!("java.{class}")]["id"].as_u64();
        let ids =
            ["lang.Object", "util.HashMap", "util.TreeMap", "util.UUID", "util.Stack", "lang.String"].map(id);
        assert_eq!(ids, [Some(85), Some(86), Some(87), Some(88), Some(89), None]);

        let inspect =
            |hex| truecopy(&folder, &format!("inspect --from kryo --classes classes.json --hex {hex}"));
        inspect("080001").exits(0).says(if version == "2.3.0" { "i16 256" } else { "i16 1\n" });
        inspect("5a010000").exits(1).notes("\"java.util.UUID\" has a Kryo serializer of its own");
        inspect("01006a6176612e7574696c2e4c696e6b65644c6973f40100").exits(1).notes("serializer of its own");
    }
}

#[test]
#[ignore = "needs a JDK and FLINK_HOME"]
fn a_jobs_record_is_read_and_written_back_with_its_descriptor() {
    let folder = tempfile::tempdir().unwrap();
    run_job(folder.path());
    truecopy(&folder, "inspect order.kryo --from kryo")
        .exits(1)
        .notes("truecopy classes")
        .notes("com.acme.Order");
    let ids = "--register 86=com.acme.Order.Line --register 87=com.acme.Order$Card";
    truecopy(&folder, &format!("classes --classpath job com.acme.Order {ids} -o classes.json"))
        .exits(0)
        .notes("any kind of com.acme.Order$Payment")
        .notes("com.acme.Listed, com.acme.Order$Opaque");
    assert_eq!(read_json(&folder.path().join("classes.json"))["com.acme.Order$Line"]["kind"], "record");

    let mut shown = truecopy(&folder, "inspect order.kryo --from kryo --classes classes.json").exits(0);
    for words in ["A-17", "old", "tea", "450", "fragile", "top", "inner", "PAID", "FRIDAY", "4242", "gift"] {
        shown = shown.says(words);
    }
    truecopy(&folder, "convert order.kryo --from kryo --to kryo --classes classes.json -o again.kryo")
        .exits(0);
    let bytes = |name| fs::read(folder.path().join(name)).unwrap();
    assert_eq!(bytes("again.kryo"), bytes("order.kryo"));

    truecopy(&folder, "classes --classpath job com.acme.Absent -o none.json")
        .exits(2)
        .notes("com.acme.Absent is not on");
    assert!(!folder.path().join("none.json").exists());
    truecopy(&folder, "classes com.acme.Order --flink-jar Order.java").exits(2).notes("is not the dist jar");
}

/// The examples of a codec's findings, each as `check: message`.
fn audit(codec: &str) -> (Vec<String>, Value) {
    let report = truecopy(".", &format!("audit {codec} --json")).exits(1).json()["graph_codecs"][0].take();
    let examples = |found: &Value| {
        let line = |example: &Value| {
            format!("{} at {}: {}", found["check"], example["at"], example["finding"]["message"])
        };
        Vec::from_iter(
            found["examples"].as_array().unwrap().iter().map(|example| line(example).replace('"', "")),
        )
    };
    (report["findings"].as_array().unwrap().iter().flat_map(examples).collect(), report)
}

#[track_caller]
fn assert_found(examples: &[String], start: &str, words: &str) {
    let is_it = |example: &String| example.starts_with(start) && example.contains(words);
    assert!(examples.iter().any(is_it), "no {start:?} with {words:?} in {examples:#?}");
}

#[test]
#[ignore = "needs a JDK and FLINK_HOME"]
fn the_audit_of_kryo_finds_its_known_faults_and_the_checkpoint_crash() {
    let (examples, report) = audit("kryo");
    assert_found(&examples, "sharing at list java.util.ImmutableCollections$List12", "separate node");
    assert_found(&examples, "copy at map", "became a separate node");
    assert_found(&examples, "cycles at record demo.Rec", "became null");
    assert_found(&examples, "reuse", "");
    assert!(!examples.iter().any(|example| example.starts_with("values at i")), "{examples:#?}");

    let (shared, duplicated) =
        (&report["checkpoint_crash"]["shared"], &report["checkpoint_crash"]["duplicated"]);
    assert!(shared["example"].as_str().unwrap().contains("Index -1 ") && shared["index_minus_one"] != 0);
    let faults = |race: &Value| race["crashes"].as_u64().unwrap() + race["wrong_values"].as_u64().unwrap();
    assert!(
        faults(shared) > 0 && faults(duplicated) == 0 && duplicated["calls"] != 0,
        "{shared}\n{duplicated}"
    );
}

#[test]
#[ignore = "needs a JDK and FLINK_HOME"]
fn the_audit_of_jackson_finds_the_types_that_a_replay_changes() {
    let (examples, _) = audit("jackson");
    assert_found(&examples, "values at bytes:", "became text");
    assert_found(&examples, "values at i64", "became i32");
    assert_found(&examples, "values at record demo.", "became map");
}
