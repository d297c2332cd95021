//! Why a benchmark could not run.

use std::io;
use std::path::PathBuf;

/// What a contender's library, or a conversion for it, reported.
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Fallible<T> = Result<T, Cause>;

/// A contender's own statement that the data is beyond it, which is a result and not a fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unfit(pub String);

/// Why a benchmark could not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the variant and its fields are")]
pub enum Error {
    #[error("cannot read {path:?}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{cause}")]
    NotJson { cause: Cause },
    #[error("{path:?} holds no .json, .jsonl or .ndjson file")]
    NoDocuments { path: PathBuf },
    #[error("cannot build the data set {name}: {cause}")]
    Dataset { name: &'static str, cause: Cause },
    #[error("{contender} failed on {dataset:?}: {cause}")]
    Contender { contender: &'static str, dataset: String, cause: Cause },
    #[error("no {what} is called {name:?}; there are {known}")]
    UnknownName { what: &'static str, name: String, known: String },
    #[error("no benchmark has that data set, contender and operation together")]
    NothingSelected,
}
