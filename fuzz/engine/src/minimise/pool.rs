//! The candidates for one target's corpus: each distinct content once, under its best name.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::folders::Folders;
use super::foreign::is_paper;
use crate::{Result, inputs};

pub(super) struct Input {
    pub digest: String,
    pub bytes: u64,
    /// Where it is or would go, relative to the corpus.
    pub name: PathBuf,
    /// The file that it was read from.
    pub source: PathBuf,
    /// It is in the corpus now.
    pub is_present: bool,
}

impl Input {
    /// A person chose its name, and not libFuzzer.
    fn is_named(&self) -> bool {
        self.name.file_name() != Some(self.digest.as_ref())
    }

    /// Of inputs that are worth the same, the one with the least of these stays.
    fn rank(&self) -> (bool, bool, u64) {
        (!self.is_present, !self.is_named(), self.bytes)
    }
}

pub(super) struct Pool {
    /// The most welcome first.
    pub inputs: Vec<Input>,
    /// Every input of the corpus and its size, copies included.
    pub files: Vec<(PathBuf, u64)>,
    /// The corpus's other files. They stay, and as they may change or go, no coverage is left to them.
    pub foreign: Vec<PathBuf>,
    /// A digest of the contents of the added folders.
    pub added: String,
}

impl Pool {
    /// Also copies each input to `scratch`, so what is measured cannot change meanwhile.
    pub fn gather(folders: &Folders, scratch: &Path) -> Result<Self> {
        let (corpus, added, mut foreign) = (folders.corpus.as_path(), &folders.added, Vec::new());
        let (mut distinct, mut files, mut offered) = (BTreeMap::new(), Vec::new(), String::new());
        let own = corpus.exists().then_some((corpus, true));
        for (folder, is_present) in
            own.into_iter().chain(added.iter().map(|folder| (folder.as_path(), false)))
        {
            for name in inputs::list(folder)? {
                let source = folder.join(&name);
                if is_present && folders.foreign.includes(&source) {
                    foreign.push(source);
                    continue;
                } else if is_paper(&source) {
                    continue;
                }
                let content = inputs::read(&source)?;
                let (digest, bytes) = (inputs::copy_to(scratch, &content)?, content.len() as u64);
                let name = if is_present {
                    files.push((name.clone(), bytes));
                    name
                } else {
                    offered += &digest;
                    name.file_name().unwrap_or_default().into()
                };
                let input = Input { digest: digest.clone(), bytes, name, source, is_present };
                match distinct.entry(digest) {
                    Entry::Vacant(place) => drop(place.insert(input)),
                    Entry::Occupied(mut twin) if input.rank() < twin.get().rank() => drop(twin.insert(input)),
                    Entry::Occupied(_) => {}
                }
            }
        }
        let mut inputs: Vec<Input> = distinct.into_values().collect();
        inputs.sort_by_key(Input::rank);
        settle_names(&mut inputs, corpus);
        Ok(Self { inputs, files, foreign, added: inputs::digest(offered.as_bytes()) })
    }
}

/// A newcomer whose name is taken gets its digest instead.
fn settle_names(inputs: &mut [Input], corpus: &Path) {
    let mut given = BTreeSet::new();
    for input in inputs.iter_mut().filter(|input| !input.is_present) {
        let mut spare = input.digest.clone();
        while corpus.join(&input.name).symlink_metadata().is_ok() || !given.insert(input.name.clone()) {
            input.name = PathBuf::from(&spare);
            spare.push('+');
        }
    }
}
