//! Why a job could not be done. A failing subject is never one of these: that is a finding.

use std::io;
use std::path::{Path, PathBuf};

use truecopy_suite::{Defect, explain};

/// Why a job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// The operating system refused something.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// The file, folder or program.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// libFuzzer was asked for, and there is nothing to build.
    #[error("libFuzzer needs a truecopy checkout, and this folder is not in one; use --engine random")]
    NoCheckout,
    /// An option that only libFuzzer can honour was given to the random engine.
    #[error("{0} needs libFuzzer, and the engine is random")]
    NeedsLibFuzzer(&'static str),
    /// A target has no committed inputs.
    #[error("there is no corpus in {}; use --empty-corpus to start without one", .0.display())]
    NoCorpus(PathBuf),
    /// There is no cargo-fuzz package at or above a folder.
    #[error("there is no cargo-fuzz project at {}; name its folder with --fuzz-dir", .0.display())]
    NoProject(PathBuf),
    /// A name is not one of the project's targets.
    #[error("there is no target {name:?}; the project has: {}", known.join(", "))]
    NoTarget {
        /// What was asked for.
        name: String,
        /// What there is.
        known: Vec<String>,
    },
    /// A file or folder is not fit for the job that it was given to.
    #[error("{} cannot be used: {reason}", path.display())]
    Unusable {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A program that the engine relies on went wrong.
    #[error("{program} failed: {reason}")]
    Program {
        /// Which one.
        program: &'static str,
        /// What it did or said.
        reason: String,
    },
    /// Something that the user has to install or name is missing.
    #[error("{problem}\n{advice}")]
    Lacks {
        /// What is missing or wrong.
        problem: String,
        /// How to get it.
        advice: &'static str,
    },
    /// A defect was on in other targets than its own, and nothing was found.
    #[error("{}", explain::unseen(place, defect))]
    Unseen {
        /// What was run.
        place: String,
        /// The defect.
        defect: &'static Defect,
    },
    /// Results could not be saved or listed.
    #[error(transparent)]
    Results(#[from] truecopy_report::ResultsError),
    /// A file was read, and is not something that can be replayed.
    #[error("{} is refused: {reason}", path.display())]
    Refused {
        /// The file.
        path: PathBuf,
        /// What is wrong with it, and where.
        reason: String,
    },
}

impl EngineError {
    /// For `map_err`.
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
