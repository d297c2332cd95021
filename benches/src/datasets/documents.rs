//! The user's own JSON documents and journals.

use std::path::{Path, PathBuf};
use std::{fs, io};

use truecopy::Graph;

use super::{Dataset, Shape};
use crate::Error;

/// The environment variable that names a folder of documents to measure beside the built-in data sets.
pub const FOLDER_VARIABLE: &str = "TRUECOPY_BENCH_DATA";

const EXTENSIONS: &[&str] =
    if cfg!(feature = "comparison") { &["json", "jsonl", "ndjson"] } else { &["json"] };

/// Adds the document at `path`, or every JSON file in that folder. `-` is standard input.
///
/// A data set is named after its file, with a number added if that name is taken.
pub fn add_documents(datasets: &mut Vec<Dataset>, path: &Path) -> Result<(), Error> {
    let files = if path.is_dir() { documents_in(path)? } else { vec![path.to_owned()] };
    for path in files {
        let (name, graph) = (unused_name(datasets, &path), read(&path)?);
        datasets.push(Dataset { name, shape: Shape::Tree, graph, typed: None });
    }
    Ok(())
}

fn documents_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let listed: io::Result<Vec<PathBuf>> =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files = listed.map_err(|cause| Error::Unreadable { path: folder.to_owned(), cause })?;
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
    });
    files.sort();
    if files.is_empty() { Err(Error::NoDocuments { path: folder.to_owned() }) } else { Ok(files) }
}

/// A journal is read as one list of its values.
#[cfg(feature = "comparison")]
fn read(path: &Path) -> Result<Graph, Error> {
    use truecopy_payload::{Input, PayloadError, Reader};

    let graph = Input::open(path).and_then(|(input, _)| Reader::json(input)?.into_value());
    graph.map_err(|error| match error {
        PayloadError::Io { source, .. } => Error::Unreadable { path: path.to_owned(), cause: source },
        refusal => Error::NotJson { cause: refusal.into() },
    })
}

/// The gate builds this on the codec of any revision, and so with nothing else of ours. It takes single documents.
#[cfg(not(feature = "comparison"))]
fn read(path: &Path) -> Result<Graph, Error> {
    let document = fs::read(path).map_err(|cause| Error::Unreadable { path: path.to_owned(), cause })?;
    truecopy::json::read(&document, Default::default())
        .map_err(|cause| Error::NotJson { cause: format!("{path:?} is not a JSON document: {cause}").into() })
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
