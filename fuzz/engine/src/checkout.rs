//! Where things are in a checkout of this project. All that a job writes goes under `target/`.

use std::fs;
use std::path::{Path, PathBuf};

use super::{EngineError, Project, Result};

/// A checkout that holds the cargo-fuzz package.
#[derive(Debug, Clone)]
pub struct Checkout {
    root: PathBuf,
}

impl Checkout {
    /// The checkout that `folder` is in. Another project's `fuzz/` does not count: its targets are not ours.
    pub fn around(folder: &Path) -> Option<Self> {
        let is_ours = |root: &&Path| {
            fs::read_to_string(root.join("fuzz/Cargo.toml"))
                .is_ok_and(|manifest| manifest.contains(r#"name = "truecopy-fuzz""#))
        };
        folder.ancestors().find(is_ours).map(|root| Self { root: root.to_owned() })
    }

    /// The checkout that the command runs in.
    pub fn here() -> Option<Self> {
        Self::around(&std::env::current_dir().ok()?)
    }

    /// Where findings are saved unless the user says otherwise.
    pub fn findings(&self) -> PathBuf {
        self.output().join("findings")
    }

    /// Where results are saved unless the user says otherwise.
    pub fn results(&self) -> PathBuf {
        self.output().join("results")
    }

    pub(crate) fn project(&self) -> Project {
        Project { folder: self.root.join("fuzz"), root: self.root.clone(), is_ours: true }
    }

    /// The top of the working tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn output(&self) -> PathBuf {
        self.root.join("target")
    }

    pub(crate) fn corpus(&self, target: &str) -> Result<PathBuf> {
        let folder = self.root.join("corpus").join(target);
        let has_inputs = fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some());
        if has_inputs { Ok(folder) } else { Err(EngineError::NoCorpus(folder)) }
    }

    pub(crate) fn dictionary(&self, target: &str) -> Option<PathBuf> {
        Some(self.root.join(format!("fuzz/dictionaries/{target}.dict"))).filter(|path| path.exists())
    }
}
