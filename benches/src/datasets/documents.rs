//! The user's own JSON documents.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use truecopy::Limits;

use super::{Dataset, Shape};
use crate::Error;

/// The environment variable that names a folder of documents to measure beside the built-in data sets.
pub const FOLDER_VARIABLE: &str = "TRUECOPY_BENCH_DATA";

/// Adds the document at `path`, or every `.json` file in that folder. `-` is standard input.
///
/// A data set is named after its file, with a number added if that name is taken.
pub fn add_documents(datasets: &mut Vec<Dataset>, path: &Path) -> Result<(), Error> {
    let files = if path.is_dir() { documents_in(path)? } else { vec![path.to_owned()] };
    for path in files {
        let limits = Limits::default();
        let document =
            read(&path, limits).map_err(|cause| Error::Unreadable { path: path.clone(), cause })?;
        let name = unused_name(datasets, &path);
        let graph =
            truecopy::json::read(&document, limits).map_err(|cause| Error::NotJson { path, cause })?;
        datasets.push(Dataset { name, shape: Shape::Tree, graph });
    }
    Ok(())
}

fn documents_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let listed: io::Result<Vec<PathBuf>> =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files = listed.map_err(|cause| Error::Unreadable { path: folder.to_owned(), cause })?;
    files.retain(|file| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")));
    files.sort();
    if files.is_empty() { Err(Error::NoDocuments { path: folder.to_owned() }) } else { Ok(files) }
}

/// Stops one byte past the limit, which is enough for the reader to refuse an endless input.
fn read(path: &Path, limits: Limits) -> io::Result<Vec<u8>> {
    let input: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut document = Vec::new();
    input.take(limits.max_bytes() as u64 + 1).read_to_end(&mut document)?;
    Ok(document)
}

/// Names go to terminals, so control characters are escaped here, once.
fn unused_name(datasets: &[Dataset], path: &Path) -> String {
    let stem =
        if path == "-" { "stdin".into() } else { path.file_stem().unwrap_or_default().to_string_lossy() };
    let stem = stem.escape_debug().to_string().replace("\\'", "'");
    let mut name = stem.clone();
    for number in 2.. {
        if datasets.iter().all(|dataset| dataset.name != name) {
            break;
        }
        name = format!("{stem}-{number}");
    }
    name
}
