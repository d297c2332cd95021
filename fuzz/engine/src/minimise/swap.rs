//! Changes a corpus so that, whenever the process dies, the folder reaches all that it did.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::inputs::write_whole;
use crate::{EngineError, Result, inputs};

/// Names are relative to the corpus. What is not named, such as a `.gitkeep`, stays as it is.
pub(super) struct Change {
    pub removed: BTreeSet<PathBuf>,
    /// Each name, and the file that has its content.
    pub added: Vec<(PathBuf, PathBuf)>,
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    /// The caller holds the lock.
    pub fn apply(&self, corpus: &Path) -> Result<()> {
        fs::create_dir_all(corpus).map_err(EngineError::io("create", corpus))?;
        // NFS, a mount point and a container image's lower layers all refuse to exchange folders.
        let applied = self.swap(corpus).or_else(|_| self.edit(corpus));
        applied.and(tidy(corpus))
    }

    fn swap(&self, corpus: &Path) -> io::Result<()> {
        let result = aside(corpus).join("inputs");
        fs::create_dir(aside(corpus))?;
        // A killed run leaves this folder behind until the next, and it must not be committed.
        fs::write(aside(corpus).join(".gitignore"), "*\n")?;
        self.link_the_rest(corpus, &result)?;
        for (name, content) in &self.added {
            fs::copy(content, result.join(name))?;
            fs::File::open(result.join(name))?.sync_all()?;
        }
        exchange(&result, corpus)?;
        // A fuzzer that is running may have added to the old folder since it was listed.
        self.link_the_rest(&result, corpus)
    }

    /// Hard links keep each file's times and permissions, and a symbolic link stays one.
    fn link_the_rest(&self, from: &Path, to: &Path) -> io::Result<()> {
        let or_present = |made: io::Result<()>| match made {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            made => made,
        };
        let mut waiting = vec![PathBuf::new()];
        while let Some(below) = waiting.pop() {
            or_present(fs::create_dir(to.join(&below)))?;
            fs::set_permissions(to.join(&below), fs::metadata(from.join(&below))?.permissions())?;
            for entry in fs::read_dir(from.join(&below))? {
                let entry = entry?;
                let name = below.join(entry.file_name());
                if entry.file_type()?.is_dir() {
                    waiting.push(name);
                } else if !self.removed.contains(&name) {
                    or_present(fs::hard_link(entry.path(), to.join(name)))?;
                }
            }
        }
        Ok(())
    }

    /// Everything is added before anything is removed, so the folder always holds the old corpus or the new.
    fn edit(&self, corpus: &Path) -> Result<()> {
        for (name, content) in &self.added {
            write_whole(&corpus.join(name), &inputs::read(content)?)?;
        }
        self.removed.iter().try_for_each(|name| inputs::remove(&corpus.join(name)))
    }
}

/// Beside the corpus, because only there is it sure to be on the same file system.
fn aside(corpus: &Path) -> PathBuf {
    corpus.with_file_name(format!(".minimising-{}", corpus.file_name().unwrap_or_default().display()))
}

/// Removes what this run, or one that was killed, built aside. The caller holds the lock.
pub(super) fn tidy(corpus: &Path) -> Result<()> {
    let aside = aside(corpus);
    if aside.exists() {
        fs::remove_dir_all(&aside).map_err(EngineError::io("remove", &aside))
    } else {
        Ok(())
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn swapping_and_editing_in_place_give_the_same_folder() {
        for can_swap in [true, false] {
            let folder = tempfile::tempdir().unwrap();
            let (corpus, new) = (folder.path().join("corpus"), folder.path().join("new"));
            for name in ["kept", "gone", "below/kept", "below/gone", ".gitkeep", "../new"] {
                write_whole(&corpus.join(name), name.as_bytes()).unwrap();
            }
            if !can_swap {
                fs::create_dir(aside(&corpus)).unwrap();
            }
            let removed = ["gone".into(), "below/gone".into()].into();
            Change { removed, added: vec![("new".into(), new)] }.apply(&corpus).unwrap();
            assert_eq!(inputs::read_all(&corpus).unwrap(), [&b"below/kept"[..], b"kept", b"../new"]);
            assert!(corpus.join(".gitkeep").exists() && !aside(&corpus).exists());
        }
    }
}
