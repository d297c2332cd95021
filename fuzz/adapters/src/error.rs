//! Why an audit could not be run. What the serializer does wrong is a finding, and never one of these.

use std::io;
use std::path::{Path, PathBuf};

/// Why an audit could not be run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant is documented by its message")]
pub enum AdapterError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("cannot start {}: {reason}", program.display())]
    Interpreter { program: PathBuf, reason: String },
    #[error("cannot load {}:\n{reason}", adapter.display())]
    Load { adapter: PathBuf, reason: String },
    #[error("the driver does not follow the protocol: {0}")]
    Protocol(String),
    #[error("nothing was tested: {0}")]
    NothingTested(String),
    #[error("cannot use the known losses in {}: {reason}", path.display())]
    Known { path: PathBuf, reason: String },
}

impl AdapterError {
    pub(crate) fn io(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.as_ref().to_owned(), source }
    }

    pub(crate) fn protocol(reason: impl ToString) -> Self {
        Self::Protocol(reason.to_string())
    }
}
