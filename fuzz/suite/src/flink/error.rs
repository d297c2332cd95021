//! Why Flink could not be run.

use std::io;
use std::path::{Path, PathBuf};

/// Why Flink could not be run. What a serializer does wrong is a finding, and never one of these.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its message")]
pub enum FlinkError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{step} failed: {reason}")]
    Failed { step: &'static str, reason: String },
    #[error("{problem}\n{advice}")]
    Lacks { problem: String, advice: &'static str },
}

impl FlinkError {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.as_ref().to_owned(), source }
    }

    pub(crate) fn failed(step: &'static str, reason: impl ToString) -> Self {
        Self::Failed { step, reason: reason.to_string() }
    }
}
