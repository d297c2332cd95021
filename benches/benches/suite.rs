//! `cargo bench`: every contender on every data set, through Criterion, as `dataset/contender/operation`.

use std::env;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{Bencher, BenchmarkGroup, BenchmarkId, Criterion, SamplingMode};
use truecopy_benches::datasets::{self, FOLDER_VARIABLE};
use truecopy_benches::{Allocator, Contender, Dataset, Error, Operation, Outcome, Trial};

#[global_allocator]
static ALLOCATOR: Allocator = truecopy_benches::allocator();

fn main() {
    // There are some 500 rows, so Criterion's defaults would take over an hour.
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(350))
        .sample_size(10)
        .nresamples(5_000)
        .configure_from_args();
    for dataset in &or_exit(all_datasets()) {
        let mut group = criterion.benchmark_group(dataset.name());
        group.sampling_mode(SamplingMode::Flat);
        Contender::all().for_each(|contender| bench(&mut group, dataset, contender));
        group.finish();
    }
    criterion.final_summary();
}

fn all_datasets() -> Result<Vec<Dataset>, Error> {
    let mut all = datasets::built_in()?;
    if let Some(folder) = env::var_os(FOLDER_VARIABLE) {
        // Cargo runs a benchmark in its package, but the user wrote the path in the workspace's root.
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."));
        datasets::add_documents(&mut all, &root.join(folder))?;
    }
    Ok(all)
}

/// The contender is prepared only when Criterion calls on it, so what a filter leaves out costs nothing.
fn bench(group: &mut BenchmarkGroup<'_, WallTime>, dataset: &Dataset, contender: &Contender) {
    let mut outcome = None;
    for &operation in contender.operations(dataset) {
        let mut facts = None;
        let routine = |bencher: &mut Bencher<'_>| {
            let Outcome::Ready(trial) = outcome.get_or_insert_with(|| or_exit(contender.prepare(dataset)))
            else {
                // Criterion insists on a time for a row that it has begun; unwinding is the only way out.
                panic::resume_unwind(Box::new(()));
            };
            facts.get_or_insert_with(|| describe(trial, operation));
            bencher.iter_custom(|times| or_exit(trial.time(operation, times)));
        };
        let id = BenchmarkId::new(contender.name(), operation);
        let run = panic::catch_unwind(AssertUnwindSafe(|| _ = group.bench_function(id, routine)));
        match (run, &outcome) {
            (_, Some(Outcome::Refused(reason))) => {
                return println!("\r{}/{}: refused: {reason}", dataset.name(), contender.name());
            }
            (Err(fault), _) => panic::resume_unwind(fault),
            (Ok(()), _) => facts.iter().for_each(|facts| println!("{:24}{facts}\n", "")),
        }
    }
}

fn describe(trial: &mut Trial, operation: Operation) -> String {
    let size = trial.bytes().map(|bytes| format!("size: {bytes} B"));
    let usage = or_exit(trial.usage(operation))
        .map(|usage| format!("allocations: {}, peak: {} B", usage.allocations, usage.peak_bytes));
    let fidelity = trial.loss().map_or("lossless".to_owned(), |loss| format!("LOSSY: {loss}"));
    [size, usage, Some(fidelity)].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn or_exit<T>(result: Result<T, Error>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        process::exit(2)
    })
}
