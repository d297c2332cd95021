//! Keeps each file that is about to leave a corpus, under the name that it had there.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::{EngineError, Result};

/// Puts `names` in a new, numbered folder of `home`, and gives that folder.
pub(super) fn keep(corpus: &Path, names: &BTreeSet<PathBuf>, home: &Path) -> Result<PathBuf> {
    let folder = new_folder(home).map_err(EngineError::io("create a folder in", home))?;
    for name in names {
        let (from, to) = (corpus.join(name), folder.join(name));
        let keep = || {
            fs::create_dir_all(to.parent().unwrap_or(&folder))?;
            // A hard link keeps the file's times too, but cannot cross to another file system.
            fs::hard_link(&from, &to)
                .or_else(|_| fs::copy(&from, &to).and_then(|_| File::open(&to)?.sync_all()))
        };
        keep().map_err(EngineError::io("keep a copy of", &from))?;
    }
    Ok(folder)
}

fn new_folder(home: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(home)?;
    let mut number = 1_u64;
    loop {
        let folder = home.join(number.to_string());
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            made => return made.map(|()| folder),
        }
    }
}
