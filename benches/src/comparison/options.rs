//! Which rows to measure, and for how long.

use std::env;
use std::path::{Path, PathBuf};

use super::Entry;
use crate::datasets::{self, FOLDER_VARIABLE};
use crate::{Contender, Dataset, Error, Operation};

/// Leaves time for the proofs within a minute.
const DEFAULT_SECONDS: f64 = 50.0;
/// More than this buys no precision, so a short list of rows ends early.
const DEFAULT_SECONDS_PER_ROW: f64 = 0.3;
const MAX_SECONDS: f64 = 86_400.0;
/// As a contender's name, this stands for every peer.
const PEERS: &str = "peers";

/// Which rows to measure, and for how long.
#[derive(Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Options {
    /// JSON documents or JSON Lines, or folders of them, to measure in place of the built-in data sets; `-` is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Only these data sets; a final `*` matches any ending
    #[arg(long = "dataset", value_name = "NAME,...", value_delimiter = ',')]
    pub datasets: Vec<String>,
    /// Only these contenders; `peers` stands for every peer
    #[arg(long = "contender", value_name = "NAME,...", value_delimiter = ',')]
    pub contenders: Vec<String>,
    /// Only these operations: encode, decode, copy, wrap, unwrap, access, roundtrip
    #[arg(long = "operation", value_name = "NAME,...", value_delimiter = ',')]
    pub operations: Vec<String>,
    /// Seconds of timing to share among the rows [default: 0.3 a row, up to 50]
    #[arg(long = "time", value_name = "SECONDS", value_parser = seconds)]
    pub seconds: Option<f64>,
}

fn seconds(text: &str) -> Result<f64, String> {
    let parsed = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= MAX_SECONDS);
    parsed.ok_or_else(|| format!("expected a number above 0, up to {MAX_SECONDS}"))
}

impl Options {
    pub(super) fn datasets(&self) -> Result<Vec<Dataset>, Error> {
        let mut all = Vec::new();
        if self.files.is_empty() {
            all = datasets::built_in()?;
            if let Some(folder) = env::var_os(FOLDER_VARIABLE) {
                datasets::add_documents(&mut all, Path::new(&folder))?;
            }
        }
        self.files.iter().try_for_each(|file| datasets::add_documents(&mut all, file))?;
        Ok(all)
    }

    pub(super) fn plan<'d>(&self, datasets: &'d [Dataset]) -> Result<Vec<(&'d Dataset, Vec<Entry>)>, Error> {
        check("data set", &self.datasets, datasets.iter().map(Dataset::name))?;
        check("contender", &self.contenders, Contender::all().map(Contender::name).chain([PEERS]))?;
        check("operation", &self.operations, Operation::ALL.iter().map(|operation| operation.name()))?;
        let chosen = datasets.iter().filter(|dataset| selects(&self.datasets, dataset.name()));
        let plan = chosen.map(|dataset| (dataset, self.entries(dataset)));
        let plan: Vec<_> = plan.filter(|(_, entries)| !entries.is_empty()).collect();
        if plan.is_empty() { Err(Error::NothingSelected) } else { Ok(plan) }
    }

    fn entries(&self, dataset: &Dataset) -> Vec<Entry> {
        let all_peers = self.contenders.iter().any(|pattern| pattern == PEERS);
        let mut entries = Vec::new();
        for contender in Contender::all() {
            let mut operations = contender.operations(dataset).to_vec();
            operations.retain(|operation| selects(&self.operations, operation.name()));
            let is_chosen = selects(&self.contenders, contender.name()) || (all_peers && contender.is_peer());
            if is_chosen && !operations.is_empty() {
                entries.push((contender, operations));
            }
        }
        entries
    }

    pub(super) fn seconds_per_row(&self, rows: usize) -> f64 {
        let default = DEFAULT_SECONDS.min(DEFAULT_SECONDS_PER_ROW * rows as f64);
        self.seconds.unwrap_or(default) / rows as f64
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

fn selects(patterns: &[String], name: &str) -> bool {
    patterns.is_empty() || patterns.iter().any(|pattern| matches(pattern, name))
}

/// A misspelt name must not quietly shrink the comparison.
fn check<'a>(
    what: &'static str,
    patterns: &[String],
    names: impl Iterator<Item = &'a str>,
) -> Result<(), Error> {
    let names: Vec<&str> = names.collect();
    match patterns.iter().find(|pattern| !names.iter().any(|name| matches(pattern, name))) {
        Some(name) => Err(Error::UnknownName { what, name: name.clone(), known: names.join(", ") }),
        None => Ok(()),
    }
}
