//! A folder of saved results.
//!
//! A file is named for its job and for what that covered. Running the same thing again replaces it, and running
//! something else does not, so the folder stays small and two commands at once need no lock. Findings
//! outlive the results that hold them: see [`ledger`].

mod ledger;
mod origin;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use truecopy_harness::pipeline::Stored;
use truecopy_payload::Destination;

pub use self::ledger::KeptFinding;
pub use self::origin::{Machine, Origin};
use crate::{EngineError, Result};

const STORED: Stored = Stored { format: "truecopy-results", version: 1 };

/// The largest, an audit of every format, is under 1 MiB.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// A kind of run whose result is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Bench,
    Score,
    Audit,
    Hunt,
    Minimise,
    Coverage,
}

impl Job {
    fn name(self) -> &'static str {
        match self {
            Self::Bench => "bench",
            Self::Score => "score",
            Self::Audit => "audit",
            Self::Hunt => "hunt",
            Self::Minimise => "minimise",
            Self::Coverage => "coverage",
        }
    }

    /// The names of what `result` covers.
    fn subjects(self, result: &Value) -> BTreeSet<String> {
        let lists: &[_] = match self {
            Self::Bench => &[("rows", "dataset"), ("rows", "contender"), ("rows", "operation")],
            Self::Score => &[("defects", "name")],
            Self::Audit => &[("formats", "format"), ("graph_codecs", "name")],
            Self::Hunt => &[("targets", "target"), ("targets", "subject")],
            Self::Minimise => &[("targets", "target")],
            Self::Coverage => &[],
        };
        let names = |&(list, name): &(&str, &'static str)| {
            result[list].as_array().into_iter().flatten().filter_map(move |item| item.get(name))
        };
        lists.iter().flat_map(names).chain([&result["defect"]]).map(Value::to_string).collect()
    }
}

#[derive(Serialize)]
struct Document<'a> {
    job: &'static str,
    origin: &'a Origin,
    result: &'a Value,
}

#[derive(Deserialize)]
pub(crate) struct Run<T> {
    pub origin: Origin,
    pub result: T,
}

/// A folder of saved results, which need not exist yet.
#[derive(Debug, Clone)]
pub struct Results {
    folder: PathBuf,
}

impl Results {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Saves `result`, whole or not at all, in place of any earlier one that covered the same.
    pub fn save(&self, job: Job, origin: &Origin, result: &impl Serialize) -> Result<()> {
        self.save_share(job, (0, 0), origin, result)
    }

    /// As [`save`](Results::save), for one of several results that belong together and have one date.
    pub fn save_share(
        &self,
        job: Job,
        share: (usize, usize),
        origin: &Origin,
        result: &impl Serialize,
    ) -> Result<()> {
        let result = self.to_value(result)?;
        let path = self.path(job.name(), json!([share, job.subjects(&result)]).to_string().as_bytes());
        if let Ok(earlier) = read(STORED, &path) {
            self.keep_findings_of(&earlier)?;
        }
        self.write_result(&path, job.name(), origin, &result)
    }

    pub(crate) fn path(&self, kind: &str, covered: &[u8]) -> PathBuf {
        self.folder.join(format!("{kind}-{:08x}.json", crc32fast::hash(covered)))
    }

    pub(crate) fn to_value(&self, contents: &impl Serialize) -> Result<Value> {
        serde_json::to_value(contents).map_err(|error| self.cannot_save(error.into()))
    }

    pub(crate) fn write_result(
        &self,
        path: &Path,
        job: &'static str,
        origin: &Origin,
        result: &Value,
    ) -> Result<()> {
        self.write(path, &STORED.around(&Document { job, origin, result }))
    }

    pub(crate) fn write(&self, path: &Path, document: &impl Serialize) -> Result<()> {
        let write = || -> io::Result<()> {
            if !self.folder.exists() {
                // The folder may be in someone's repository, where they did not ask for it.
                Destination::write_whole(&self.folder.join(".gitignore"), b"*\n")?;
            }
            Destination::write_whole(path, &serde_json::to_vec(document)?)
        };
        write().map_err(|error| self.cannot_save(error))
    }

    fn cannot_save(&self, error: io::Error) -> EngineError {
        EngineError::io("save the results in", &self.folder)(error)
    }

    pub(crate) fn open(&self) -> Result<Listing> {
        let listed = fs::read_dir(&self.folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>());
        let files = match listed {
            Err(error) if error.kind() == io::ErrorKind::NotFound => BTreeSet::new(),
            listed => listed.map_err(EngineError::io("list", &self.folder))?,
        };
        Ok(Listing { files, unreadable: Vec::new() })
    }
}

/// The files of a folder. One that cannot be read is noted, and does not keep the rest from the page.
pub(crate) struct Listing {
    files: BTreeSet<PathBuf>,
    pub unreadable: Vec<EngineError>,
}

impl Listing {
    /// Oldest first.
    pub fn runs<T: DeserializeOwned>(&mut self, job: Job) -> Vec<Run<T>> {
        let mut runs = self.all::<Run<T>>(job.name(), STORED);
        runs.sort_by(|one, other| one.origin.date.cmp(&other.origin.date));
        runs
    }

    /// The files whose names begin with `kind`.
    pub fn all<T: DeserializeOwned>(&mut self, kind: &str, stored: Stored) -> Vec<T> {
        let is_of_kind = |path: &&PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(kind) && name.ends_with(".json")
        };
        let mut all = Vec::new();
        for path in self.files.iter().filter(is_of_kind) {
            match read(stored, path) {
                Ok(contents) => all.push(contents),
                Err(reason) => self.unreadable.push(EngineError::Unreadable { path: path.clone(), reason }),
            }
        }
        all
    }
}

pub(crate) fn read<T: DeserializeOwned>(stored: Stored, path: &Path) -> Result<T, String> {
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err("it is not a regular file".to_owned());
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > MAX_FILE_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    parse(stored, &bytes)
}

/// The error is a reason, for the caller to give the file.
pub(crate) fn parse<T: DeserializeOwned>(stored: Stored, file: &[u8]) -> Result<T, String> {
    // This parser reads every time and share back to the same bits.
    serde_json_lenient::from_str(&stored.open(file)?).map_err(|error| format!("it is damaged: {error}"))
}
