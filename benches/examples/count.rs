//! The program that `ci/bench-gate` and `ci/bench-scaling` run under callgrind.
//!
//! It calls [`counted`] once for each line that it prints, and callgrind writes one profile for each call.
//! A line is `dataset/contender/operation`, the runs in that call, the encoded size, and the peak memory
//! if this build can count it, separated by tabs.
//!
//! `count [PATH...]` runs the built-in data sets and these documents; `count --nodes N` the scaled ones.

use std::env;
use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::process::ExitCode;

use truecopy::kryo::{self, Classes};
use truecopy::{Codec, Graph, Limits, PayloadFormat, Value};
use truecopy_benches::{Allocator, Contender, Dataset, Operation, Outcome, Trial, datasets};

#[global_allocator]
static ALLOCATOR: Allocator = truecopy_benches::allocator();

type Fallible = Result<(), Box<dyn Error>>;

/// Small values are run often enough to drown the cost of the timing loop.
const SMALL_BYTES: usize = 1_000;
const SMALL_TIMES: u64 = 200;

fn main() -> ExitCode {
    let Err(error) = run(&env::args().skip(1).collect::<Vec<_>>()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::from(2)
}

fn run(arguments: &[String]) -> Fallible {
    if let [flag, nodes] = arguments
        && flag == "--nodes"
    {
        let is_native = |contender: &Contender| matches!(contender.name(), "truecopy" | "truecopy-cold");
        return datasets::scaled(nodes.parse()?).try_for_each(|dataset| count(&dataset?, is_native));
    }
    let mut all = datasets::built_in()?;
    arguments.iter().try_for_each(|path| datasets::add_documents(&mut all, Path::new(path)))?;
    all.iter().try_for_each(|dataset| count(dataset, is_gated))?;
    let mut values = all.iter().filter(|dataset| dataset.shape().is_dynamic());
    values.try_for_each(|dataset| count_kryo(dataset.name(), dataset.graph()))?;
    count_kryo("java-values", &java_values()?)
}

/// Our own code on this thread, which is the only one that callgrind is told to count.
fn is_gated(contender: &Contender) -> bool {
    !contender.is_peer() && contender.name() != "memcpy" && !contender.name().contains("-thread")
}

fn count(dataset: &Dataset, is_chosen: fn(&Contender) -> bool) -> Fallible {
    for contender in Contender::all().filter(|contender| is_chosen(contender)) {
        let operations = contender.operations(dataset);
        if operations.is_empty() {
            continue;
        }
        let Outcome::Ready(mut trial) = contender.prepare(dataset)? else { continue };
        let bytes = trial.bytes().ok_or("a gated contender must have a size")?;
        let times = if bytes < SMALL_BYTES { SMALL_TIMES } else { 1 };
        for &operation in operations {
            let peak = warm_peak(&mut trial, operation)?;
            counted(&mut || Ok(trial.time(operation, times).map(drop)?))?;
            println!("{}/{}/{operation}\t{times}\t{bytes}\t{peak}", dataset.name(), contender.name());
        }
    }
    Ok(())
}

/// The record of Flink 2.x, with stand-ins for what Java cannot hold.
fn count_kryo(name: &str, graph: &Graph) -> Fallible {
    // The gate builds this on the codec of any revision, and one that knows a single version takes no such key.
    let classes = Classes::from_json(br#"{"flink_version": "2"}"#).unwrap_or_default();
    let (mut codec, mut record) = (Codec::new(), Vec::new());
    kryo::write_lossy(graph, &classes, Limits::default(), &mut record)?;
    codec.set_classes(classes);
    let value = codec.decode_as(&record, PayloadFormat::Kryo)?;
    let mut buffer = codec.encode_as(&value, PayloadFormat::Kryo)?;
    if buffer != record {
        return Err(format!("{name} does not come back from Kryo").into());
    }
    let times = if record.len() < SMALL_BYTES { SMALL_TIMES } else { 1 };
    for operation in [Operation::Encode, Operation::Decode] {
        let mut once = |_| match operation {
            Operation::Encode => {
                buffer.clear();
                codec.encode_as_into(&value, PayloadFormat::Kryo, black_box(&mut buffer))
            }
            _ => codec.decode_as(&record, PayloadFormat::Kryo).map(|read| drop(black_box(read))),
        };
        counted(&mut || Ok((0..times).try_for_each(&mut once)?))?;
        println!("{name}/kryo/{operation}\t{times}\t{}\t-", record.len());
    }
    Ok(())
}

/// What only Java's classes hold: times, a UUID and a constant.
fn java_values() -> truecopy::Result<Graph> {
    let mut graph = Graph::new();
    let mut rows = Vec::new();
    for number in 0..1000 {
        let time =
            [("seconds", Value::I64(1_700_000_000 + i64::from(number))), ("nanos", Value::I32(number))];
        let date = [("year", 2018), ("month", 8), ("day", number % 31 + 1)]
            .map(|(name, part)| (name, Value::I32(part)));
        let id = graph.text(&format!("{number:08x}-0000-4000-8000-000000000000"))?;
        graph.set_type_name(id, "java.util.UUID")?;
        let order = graph.variant("java.util.Comparators$NaturalOrderComparator", 0, "INSTANCE", None)?;
        let row =
            [graph.record("java.time.Instant", time)?, graph.record("java.time.LocalDate", date)?, id, order];
        rows.push(graph.list(row)?);
    }
    let root = graph.list(rows)?;
    graph.set_root(root).map(|()| graph)
}

#[cfg(feature = "comparison")]
fn warm_peak(trial: &mut Trial, operation: Operation) -> Result<String, truecopy_benches::Error> {
    Ok(trial.usage(operation)?.map_or("-".into(), |usage| usage.peak_bytes.to_string()))
}

#[cfg(not(feature = "comparison"))]
fn warm_peak(trial: &mut Trial, operation: Operation) -> Result<String, truecopy_benches::Error> {
    trial.time(operation, 1).map(|_| "-".into())
}

/// The scripts know this function by name.
#[inline(never)]
fn counted(work: &mut dyn FnMut() -> Fallible) -> Fallible {
    black_box(work())
}
