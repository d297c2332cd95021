//! Which folders a job reads and changes. All that can be refused is refused here, before anything is built.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use super::Minimise;
use super::foreign::{Foreign, link_destinations};
use crate::inputs::{self, REGRESSIONS};
use crate::{EngineError, Event, Observer, Result};

pub(super) struct Folders {
    pub target: String,
    /// With links resolved, so that a swap replaces the folder and not a link to it.
    pub corpus: PathBuf,
    pub foreign: Foreign,
    pub added: Vec<PathBuf>,
}

/// `known` is every target of the project.
pub(super) fn find(job: &Minimise, known: &[String]) -> Result<Vec<Folders>> {
    if let Some(name) = job.targets.iter().find(|&name| !known.contains(name)) {
        return Err(EngineError::NoTarget { name: name.clone(), known: known.to_vec() });
    }
    if known.is_empty() {
        return Err(EngineError::unusable(&job.project.folder, "it has no targets"));
    }
    let corpora = resolved(&job.project.corpora());
    let corpus_of = |target: &str| resolved(&corpora.join(target));
    let chosen: Vec<_> =
        known.iter().filter(|name| job.targets.is_empty() || job.targets.contains(name)).collect();
    let elsewhere =
        known.iter().map(|target| corpus_of(target)).filter(|corpus| !corpus.starts_with(&corpora));
    let destinations = link_destinations(elsewhere.chain([corpora.clone()]));
    let mut all = Vec::new();
    for &target in &chosen {
        let corpus = corpus_of(target);
        if corpus.starts_with(corpus_of(REGRESSIONS)) {
            return Err(EngineError::unusable(&corpus, "regressions are never minimised"));
        }
        if [&job.project.folder, &resolved(&job.project.removed())].iter().any(|own| own.starts_with(&corpus))
        {
            return Err(EngineError::unusable(&corpus, "it holds the project's own files"));
        }
        if let Some(other) =
            known.iter().find(|&other| other != target && corpus_of(other).starts_with(&corpus))
        {
            let reason = format!("{target} and {other} share it, and each would remove what the other needs");
            return Err(EngineError::unusable(&corpus, reason));
        }
        let added =
            job.add.iter().filter_map(|folder| part_for(folder, target, chosen.len(), known).transpose());
        let added = added.collect::<Result<Vec<_>>>()?;
        let has_inputs =
            |folder: &PathBuf| folder.exists() && !inputs::list(folder).is_ok_and(|all| all.is_empty());
        if !has_inputs(&corpus) && !added.iter().any(has_inputs) {
            return Err(EngineError::unusable(
                &corpus,
                "it holds no inputs; name the targets that have some",
            ));
        }
        let foreign = Foreign::of(&corpus, &corpora, &destinations);
        all.push(Folders { target: target.clone(), corpus, foreign, added });
    }
    Ok(all)
}

fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// An added folder has a folder for each target or, if only one is being minimised, may hold the inputs itself.
fn part_for(folder: &Path, target: &str, chosen: usize, known: &[String]) -> Result<Option<PathBuf>> {
    if known.iter().any(|name| folder.join(name).is_dir()) {
        Ok(Some(folder.join(target)).filter(|part| part.is_dir()))
    } else if inputs::list(folder)?.is_empty() {
        Ok(None)
    } else if chosen == 1 {
        Ok(Some(folder.to_owned()))
    } else {
        Err(EngineError::unusable(folder, "it has no folder named for a target; name the one that it is for"))
    }
}

/// Keeps other runs out until the files are dropped or the process dies.
///
/// The lock is on the folder above each corpus, which no swap replaces, so it leaves no file behind.
pub(super) fn lock(all: &[Folders], observer: Observer<'_>) -> Result<Vec<File>> {
    // In one order for every run, so that no two wait for each other.
    let parents: BTreeSet<&Path> = all.iter().filter_map(|folders| folders.corpus.parent()).collect();
    let lock = |parent| {
        fs::create_dir_all(parent)?;
        let folder = File::open(parent)?;
        match folder.try_lock() {
            Err(TryLockError::WouldBlock) => {
                observer(Event::Notice("waiting for another run on this corpus"));
                folder.lock()?;
            }
            tried => tried?,
        }
        Ok(folder)
    };
    parents.into_iter().map(|parent| lock(parent).map_err(EngineError::io("lock", parent))).collect()
}
