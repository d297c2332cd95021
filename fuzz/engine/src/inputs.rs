//! A folder of inputs, as every job sees it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use truecopy_payload::Destination;

use super::{EngineError, Result};

/// A folder with this name holds inputs that are kept for their own sake.
pub(crate) const REGRESSIONS: &str = "regressions";

/// The inputs in `folder` and below, relative to it. They are in order of name, so that a seed means the
/// same on every file system.
///
/// Hidden files such as `.gitkeep` are not inputs, and nor are regressions or what a link to a folder leads to.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut names, mut waiting) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(below) = waiting.pop() {
        let place = folder.join(&below);
        for entry in fs::read_dir(&place).map_err(EngineError::io("list", &place))? {
            let entry = entry.map_err(EngineError::io("list", &place))?;
            let name = entry.file_name();
            if name.as_encoded_bytes().starts_with(b".") || name == REGRESSIONS {
                continue;
            }
            if entry.file_type().map_err(EngineError::io("read", entry.path()))?.is_dir() {
                waiting.push(below.join(name));
            } else if entry.path().is_file() {
                names.push(below.join(name));
            }
        }
    }
    names.sort();
    Ok(names)
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(EngineError::io("read", path))
}

pub(crate) fn read_all(folder: &Path) -> Result<Vec<Vec<u8>>> {
    list(folder)?.iter().map(|name| read(&folder.join(name))).collect()
}

/// The name that libFuzzer gives an input: its SHA-1.
pub(crate) fn digest(input: &[u8]) -> String {
    sha1_smol::Sha1::from(input).digest().to_string()
}

/// Writes a scratch copy of `input` to `folder`, and gives its name there.
pub(crate) fn copy_to(folder: &Path, input: &[u8]) -> Result<String> {
    let name = digest(input);
    fs::write(folder.join(&name), input).map_err(EngineError::io("write to", folder))?;
    Ok(name)
}

/// A file that has already gone is no error.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(EngineError::io("remove", path)(error)),
        _ => Ok(()),
    }
}

/// Afterwards `path` holds either all of `bytes` or what it held before.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    Destination::write_whole(path, bytes).map_err(EngineError::io("write", path))
}
