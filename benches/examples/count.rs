//! The program that `ci/bench-gate` and `ci/bench-scaling` run under callgrind.
//!
//! It calls [`counted`] once for each line that it prints, and callgrind writes one profile for each call.
//! A line is `dataset/contender/operation`, the runs in that call, the encoded size, and the peak memory
//! if this build can count it, separated by tabs.
//!
//! `count [PATH...]` runs the built-in data sets and these documents; `count --nodes N` the scaled ones.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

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
    all.iter().try_for_each(|dataset| count(dataset, is_gated))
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
            counted(&mut trial, operation, times)?;
            println!("{}/{}/{operation}\t{times}\t{bytes}\t{peak}", dataset.name(), contender.name());
        }
    }
    Ok(())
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
fn counted(trial: &mut Trial, operation: Operation, times: u64) -> Fallible {
    trial.time(operation, times)?;
    Ok(())
}
