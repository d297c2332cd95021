//! Our Kryo format against Flink's own on a warm JVM: the same records, in turns, in one run.
//!
//! ```sh
//! FLINK_HOME=$(ci/flink) cargo run --release -p truecopy-benches --features jvm --example kryo_jvm
//! ```

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use truecopy::kryo::{self, Classes};
use truecopy::{Codec, Graph, Limits, PayloadFormat, Value};
use truecopy_benches::{ALLOCATOR_NAME, Allocator, datasets};
use truecopy_suite::flink::{Pass, Stopwatch};

#[global_allocator]
static ALLOCATOR: Allocator = truecopy_benches::allocator();

type Fallible<T> = Result<T, Box<dyn Error>>;
type Records = Vec<Vec<u8>>;

const ROUNDS: usize = 9;

#[derive(Parser)]
struct Arguments {
    /// JSON documents, or folders of them, to measure as well
    documents: Vec<PathBuf>,
    /// The dist jar of Flink 2.x [default: the one in $FLINK_HOME/lib]
    #[arg(long)]
    flink_jar: Option<PathBuf>,
    /// How long the JVM reads each data set, and writes it, before it is measured
    #[arg(long, default_value_t = 1500)]
    warm_up_millis: u64,
    /// How long each side reads, and writes, in each round
    #[arg(long, default_value_t = 50)]
    round_millis: u64,
}

fn main() -> Fallible<()> {
    let arguments = Arguments::parse();
    let mut java = Stopwatch::start(arguments.flink_jar.as_deref())?;
    let classes = java.classes(&["demo.Derived"])?;
    let mut codec = Codec::new();
    codec.set_classes(classes.clone());
    println!(
        "{}; {ALLOCATOR_NAME}. Medians of {ROUNDS} rounds, in microseconds for all records.\n",
        java.about()
    );
    println!(
        "{:24}{:>8}{:>10}{:>11}{:>11}{:>7}{:>11}{:>11}{:>7}",
        "", "records", "bytes", "JVM read", "our read", "ratio", "JVM write", "our write", "ratio"
    );
    for (name, records) in workloads(&classes, &arguments.documents)? {
        print!(
            "{:24}{:8}{:10}",
            name.escape_debug().to_string(),
            records.len(),
            records.iter().map(Vec::len).sum::<usize>()
        );
        match compare(&mut java, &mut codec, &records, &arguments) {
            Ok(figures) => {
                figures
                    .iter()
                    .for_each(|(theirs, ours)| print!("{theirs:11.2}{ours:11.2}{:6.1}x", theirs / ours));
                println!();
            }
            Err(error) => println!("  not measured: {error}"),
        }
    }
    Ok(())
}

/// Java's and our microseconds, for reading and then for writing.
fn compare(
    java: &mut Stopwatch,
    codec: &mut Codec,
    records: &Records,
    arguments: &Arguments,
) -> Fallible<[(f64, f64); 2]> {
    java.time(records, Duration::from_millis(arguments.warm_up_millis))?;
    let each = Duration::from_millis(arguments.round_millis);
    let rounds = (0..ROUNDS).map(|_| Ok([java.time(records, each)?, time_ours(codec, records, each)?]));
    let rounds = rounds.collect::<Fallible<Vec<_>>>()?;
    let median = |side: usize, figure: fn(Pass) -> f64| {
        let mut nanos = Vec::from_iter(rounds.iter().map(|round| figure(round[side])));
        nanos.sort_by(f64::total_cmp);
        nanos[ROUNDS / 2] / 1000.0
    };
    let figures: [fn(Pass) -> f64; 2] = [|pass| pass.read_nanos, |pass| pass.write_nanos];
    Ok(figures.map(|figure| (median(0, figure), median(1, figure))))
}

/// The same work as Java's: every value is kept until the next pass replaces it, and then written to one
/// buffer that is used again.
fn time_ours(codec: &mut Codec, records: &Records, each: Duration) -> Fallible<Pass> {
    let mut values = vec![Graph::new(); records.len()];
    let read_nanos = nanos_each(each, || {
        let read = |(record, value): (&Vec<u8>, &mut Graph)| {
            codec.decode_as(record, PayloadFormat::Kryo).map(|read| *value = read)
        };
        records.iter().zip(&mut values).try_for_each(read)
    })?;
    for (record, value) in records.iter().zip(&values) {
        if codec.encode_as(value, PayloadFormat::Kryo)? != *record {
            return Err("a record was not written back as it was read".into());
        }
    }
    let mut buffer = Vec::with_capacity(4096);
    let write_nanos = nanos_each(each, || {
        values.iter().try_for_each(|value| {
            buffer.clear();
            codec.encode_as_into(value, PayloadFormat::Kryo, black_box(&mut buffer))
        })
    })?;
    Ok(Pass { read_nanos, write_nanos })
}

fn nanos_each(limit: Duration, mut pass: impl FnMut() -> truecopy::Result<()>) -> Fallible<f64> {
    let (began, mut passes) = (Instant::now(), 0);
    while passes == 0 || began.elapsed() < limit {
        pass()?;
        passes += 1;
    }
    Ok(began.elapsed().as_nanos() as f64 / f64::from(passes))
}

/// The suite's data sets as maps and lists, and some user classes, on which Kryo is at its best. A small
/// record is repeated, so that reading the clock does not count.
fn workloads(classes: &Classes, documents: &[PathBuf]) -> Fallible<Vec<(String, Records)>> {
    let mut datasets = datasets::built_in()?;
    datasets.retain(|dataset| dataset.shape().is_dynamic());
    documents.iter().try_for_each(|path| datasets::add_documents(&mut datasets, path))?;
    let graphs = datasets.iter().map(|dataset| (dataset.name(), dataset.graph().clone()));
    let record = |(name, graph): (&str, Graph)| {
        let mut record = Vec::new();
        kryo::write_lossy(&graph, classes, Limits::default(), &mut record)?;
        Ok((name.to_owned(), vec![record.clone(); if record.len() < 1000 { 1000 } else { 1 }]))
    };
    graphs.chain([("pojo", people(1)?), ("pojo-list", people(5000)?)]).map(record).collect()
}

/// One object, or a list of several.
fn people(count: i32) -> truecopy::Result<Graph> {
    let mut graph = Graph::new();
    let mut people = Vec::new();
    for number in 0..count {
        let (name, zip) = (graph.text(&format!("user-{}", 48_213 + number))?, graph.text("10115")?);
        let id = Value::I64(1_700_000_000_000 + i64::from(number));
        people.push(graph.record(
            "demo.Derived",
            [("age", Value::I32(number % 90)), ("id", id), ("name", name), ("zip", zip)],
        )?);
    }
    let root = if count == 1 { people[0] } else { graph.list(people)? };
    graph.set_root(root).map(|()| graph)
}
