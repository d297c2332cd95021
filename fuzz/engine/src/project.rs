//! Where things are in any cargo-fuzz project, ours included.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Checkout, EngineError, Result};

/// A cargo-fuzz package.
#[derive(Debug, Clone)]
pub struct Project {
    /// The package's own folder, which is usually called `fuzz`.
    pub(crate) folder: PathBuf,
    /// Where its user runs `cargo fuzz`.
    pub(crate) root: PathBuf,
    pub(crate) is_ours: bool,
}

impl Project {
    /// The project that `folder` is in.
    pub fn around(folder: &Path) -> Result<Self> {
        let mut places = folder.ancestors().flat_map(|root| [root.to_owned(), root.join("fuzz")]);
        places
            .find_map(|place| Self::at(&place).ok())
            .ok_or_else(|| EngineError::NoProject(folder.to_owned()))
    }

    /// The project whose cargo-fuzz package is in `folder`.
    pub fn at(folder: &Path) -> Result<Self> {
        // A rough test is enough: cargo-fuzz reads the manifest properly, and says what is wrong with it.
        let is_marked = |manifest: String| {
            manifest.lines().any(|line| line.replace([' ', '"'], "").contains("cargo-fuzz=true"))
        };
        if !fs::read_to_string(folder.join("Cargo.toml")).is_ok_and(is_marked) {
            return Err(EngineError::NoProject(folder.to_owned()));
        }
        let folder = fs::canonicalize(folder).map_err(EngineError::io("find", folder))?;
        let ours = Checkout::around(&folder).map(|checkout| checkout.project());
        Ok(ours.filter(|ours| ours.folder == folder).unwrap_or_else(|| {
            let root = folder.parent().unwrap_or(&folder).to_owned();
            Self { folder, root, is_ours: false }
        }))
    }

    /// Where builds and scratch files go. `cargo fuzz init` has git ignore `fuzz/target`.
    pub(crate) fn output(&self) -> PathBuf {
        if self.is_ours { &self.root } else { &self.folder }.join("target")
    }

    /// Where what is removed from a corpus is kept. `cargo fuzz init` has git ignore `artifacts`, and `cargo clean`
    /// leaves it.
    pub(crate) fn removed(&self) -> PathBuf {
        self.folder.join("artifacts/removed")
    }

    /// The top of the truecopy checkout, if this is its own project.
    pub fn checkout(&self) -> Option<&Path> {
        self.is_ours.then_some(&self.root)
    }

    /// The folder that holds a folder of inputs for each target.
    pub(crate) fn corpora(&self) -> PathBuf {
        self.folder.join("corpus")
    }
}
