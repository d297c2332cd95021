//! A whole comparison in about a minute: choose the rows, time them in turns, and sum them up.

mod field;
mod noise;
mod options;
mod rounds;
mod summary;
mod table;
mod typed;

use serde::Serialize;

use crate::{ALLOCATOR_NAME, Contender, Dataset, Error, Operation, Outcome, Trial};
use field::Field;
pub use noise::Ratio;
pub use options::Options;
pub use summary::{Standing, Summary};
pub use typed::{TypedStanding, TypedSummary};

/// The results of one run. It prints as a table, and serializes as the `--json` document.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// `system` or `mimalloc`.
    pub allocator: &'static str,
    /// What was timed.
    pub rows: Vec<Row>,
    /// The contenders that could not hold a data set.
    pub refused: Vec<Refusal>,
    /// truecopy against the best peers.
    pub summary: Vec<Summary>,
    /// truecopy against bincode and serde_json, on the typed data sets.
    pub typed: Vec<TypedSummary>,
}

/// One operation of one contender on one data set.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The data set's name.
    pub dataset: String,
    /// The contender's name.
    pub contender: &'static str,
    /// The operation's name.
    pub operation: &'static str,
    /// The time of one run: the median over the rounds.
    pub nanos: f64,
    /// The encoded size, unless the contender only copies.
    pub bytes: Option<usize>,
    /// Whether the contender is what a user would pick instead of truecopy.
    pub peer: bool,
    /// Whether this data set came back exactly.
    pub lossless: bool,
    /// The first thing that came back changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss: Option<String>,
    /// The allocations of one warm run, where they were counted.
    pub allocations: Option<u64>,
    /// The most memory that one warm run held, beyond the buffers that it reuses.
    pub peak_bytes: Option<u64>,
    /// The interquartile range of the rounds, as a fraction of `nanos`.
    pub spread: f64,
    /// How many rounds it ran in.
    pub rounds: usize,
    /// The other contenders whose time for this data set and operation is within the noise of this one.
    pub ties: Vec<&'static str>,
}

impl Row {
    /// Whether the two do the same job on the same data.
    fn is_like(&self, other: &Row) -> bool {
        self.dataset == other.dataset && self.operation == other.operation
    }

    #[cfg(test)]
    fn example(dataset: &str, contender: &'static str, nanos: f64, spread: f64) -> Self {
        Self {
            dataset: dataset.to_owned(),
            contender,
            operation: "encode",
            nanos,
            bytes: None,
            peer: !contender.starts_with("truecopy"),
            lossless: true,
            loss: None,
            allocations: None,
            peak_bytes: None,
            spread,
            rounds: 0,
            ties: Vec::new(),
        }
    }
}

/// A contender that could not hold a data set.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The data set's name.
    pub dataset: String,
    /// The contender's name.
    pub contender: &'static str,
    /// Why.
    pub reason: String,
}

/// A contender, and the operations of it that were asked for.
type Entry = (&'static Contender, Vec<Operation>);

/// Measures what `options` selects. `progress` hears of each data set, with its number and their count.
pub fn run(options: &Options, mut progress: impl FnMut(&str, usize, usize)) -> Result<Report, Error> {
    field::settle_allocator();
    let datasets = options.datasets()?;
    let plan = options.plan(&datasets)?;
    let rows = plan.iter().flat_map(|(_, entries)| entries).map(|(_, operations)| operations.len()).sum();
    let seconds_per_row = options.seconds_per_row(rows);
    let mut report =
        Report { allocator: ALLOCATOR_NAME, rows: vec![], refused: vec![], summary: vec![], typed: vec![] };
    for (number, (dataset, entries)) in (1..).zip(&plan) {
        progress(dataset.name(), number, plan.len());
        report.measure(dataset, entries, seconds_per_row)?;
    }
    report.summary = summary::summarise(&report.rows);
    report.typed = typed::summarise(&report.rows);
    Ok(report)
}

impl Report {
    fn measure(&mut self, dataset: &Dataset, entries: &[Entry], seconds_per_row: f64) -> Result<(), Error> {
        let (mut field, first) = (Field::new(dataset), self.rows.len());
        for (contender, operations) in entries {
            match contender.prepare(dataset)? {
                Outcome::Refused(reason) => self.refused.push(Refusal {
                    dataset: dataset.name().to_owned(),
                    contender: contender.name(),
                    reason,
                }),
                Outcome::Ready(mut trial) => {
                    for &operation in operations {
                        self.rows.push(untimed_row(dataset, contender, operation, &mut trial)?);
                    }
                    field.enter(contender, trial, operations);
                }
            }
        }
        let timings = rounds::interleave(&mut field, seconds_per_row)?;
        for (row, timing) in self.rows[first..].iter_mut().zip(timings) {
            (row.nanos, row.spread, row.rounds) = (timing.nanos, timing.spread, timing.rounds);
        }
        noise::note_ties(&mut self.rows[first..]);
        Ok(())
    }
}

fn untimed_row(
    dataset: &Dataset,
    contender: &Contender,
    operation: Operation,
    trial: &mut Trial,
) -> Result<Row, Error> {
    let usage = trial.usage(operation)?;
    Ok(Row {
        dataset: dataset.name().to_owned(),
        contender: contender.name(),
        operation: operation.name(),
        nanos: 0.0,
        bytes: trial.bytes(),
        peer: contender.is_peer(),
        lossless: trial.loss().is_none(),
        loss: trial.loss().map(str::to_owned),
        allocations: usage.map(|usage| usage.allocations),
        peak_bytes: usage.map(|usage| usage.peak_bytes),
        spread: 0.0,
        rounds: 0,
        ties: Vec::new(),
    })
}
