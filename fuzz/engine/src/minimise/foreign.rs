//! The files in a corpus folder that have another use than as inputs, and so are not ours to remove.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// How the names of a folder's own papers begin, before any extension or hyphen.
const PAPERS: [&str; 6] = ["README", "LICENSE", "LICENCE", "COPYING", "NOTICE", "AUTHORS"];

pub(super) struct Foreign {
    /// The corpus is a link to a folder elsewhere, such as a project's test fixtures.
    is_borrowed: bool,
    /// What links in any corpus lead to in this one.
    linked: Vec<PathBuf>,
}

impl Foreign {
    /// `corpus` and `corpora` have their links resolved, and `destinations` are those of [`link_destinations`].
    pub fn of(corpus: &Path, corpora: &Path, destinations: &[PathBuf]) -> Self {
        let inside = destinations.iter().filter(|path| path.starts_with(corpus) && *path != corpus);
        Self { is_borrowed: !corpus.starts_with(corpora), linked: inside.cloned().collect() }
    }

    pub fn includes(&self, file: &Path) -> bool {
        is_paper(file)
            || file.is_symlink()
            || self.linked.iter().any(|destination| file.starts_with(destination))
            || (self.is_borrowed && !file.file_name().is_some_and(is_libfuzzers_name))
    }
}

pub(super) fn is_paper(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    PAPERS
        .iter()
        .any(|paper| name.split(['.', '-']).next().is_some_and(|stem| stem.eq_ignore_ascii_case(paper)))
}

fn is_libfuzzers_name(name: &OsStr) -> bool {
    name.len() == 40 && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
}

/// Where the links in and below `folders` lead. A folder that cannot be read is reported when it is minimised.
pub(super) fn link_destinations(folders: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let links = folders.flat_map(WalkDir::new).flatten().filter(|entry| entry.path_is_symlink());
    links.filter_map(|link| fs::canonicalize(link.path()).ok()).collect()
}
