//! Why a job could not be done. A failing subject is never one of these: that is a finding.

use std::io;
use std::path::{Path, PathBuf};

use truecopy_adapters::AdapterError;
use truecopy_harness::AuditError;
use truecopy_suite::flink::FlinkError;
use truecopy_suite::{Defect, explain};

/// Why a job could not be done.
#[derive(Debug, thiserror::Error)]

pub enum EngineError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("libFuzzer needs a truecopy checkout, and this folder is not in one; use --engine random")]
    NoCheckout,
    #[error("{0} needs libFuzzer, and the engine is random")]
    NeedsLibFuzzer(&'static str),
    #[error("there is no corpus in {}; use --empty-corpus to start without one", .0.display())]
    NoCorpus(PathBuf),
    #[error("there is no cargo-fuzz project at {}; name its folder with --fuzz-dir", .0.display())]
    NoProject(PathBuf),
    #[error("there is no target {name:?}; the project has: {}", known.join(", "))]
    NoTarget { name: String, known: Vec<String> },
    #[error("{} cannot be used: {reason}", path.display())]
    Unusable { path: PathBuf, reason: String },
    #[error("{program} failed: {reason}")]
    Program { program: &'static str, reason: String },
    /// Something that the user has to install or name is missing.
    #[error("{problem}\n{advice}")]
    Lacks { problem: String, advice: &'static str },
    /// A defect was on in other targets than its own, and nothing was found.
    #[error("{}", explain::unseen(place, defect))]
    Unseen { place: String, defect: &'static Defect },
    #[error(transparent)]
    Supervisor(#[from] AuditError),
    #[error(transparent)]
    Flink(#[from] FlinkError),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    /// A worker could not do its task, and says why.
    #[error("{0}")]
    Worker(String),
    #[error("cannot hear a child process: {0}")]
    Listening(#[source] io::Error),
    /// A saved result, whose loss does not keep the rest from the page.
    #[error("{} is left out: {reason}", path.display())]
    Unreadable { path: PathBuf, reason: String },
    /// A file was read, and is not something that can be replayed.
    #[error("{} is refused: {reason}", path.display())]
    Refused { path: PathBuf, reason: String },
}

impl EngineError {
    pub(crate) fn io(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.as_ref().to_owned(), source }
    }

    pub(crate) fn unusable(path: &Path, reason: impl ToString) -> Self {
        Self::Unusable { path: path.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn program(program: &'static str, reason: impl ToString) -> Self {
        Self::Program { program, reason: reason.to_string() }
    }
}
