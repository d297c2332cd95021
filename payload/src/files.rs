//! From what the user typed to bytes that can be read.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use truecopy::Limits;
use truecopy::kryo::Classes;

use super::error::Fault;
use super::{Input, Pasted, PayloadError, Result};

/// The name that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";
const BUFFER_BYTES: usize = 1 << 16;

impl Input<'static> {
    /// The file at `path`, and its size if that is known.
    pub fn open(path: &Path) -> Result<(Self, Option<u64>)> {
        if path == Path::new(STANDARD_STREAM) {
            return Ok((
                Self::new("standard input", BufReader::with_capacity(BUFFER_BYTES, io::stdin())),
                None,
            ));
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Fault::Io(error).in_file(&name))?;
        let size = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        Ok((Self::new(name, BufReader::with_capacity(BUFFER_BYTES, file)), size))
    }

    /// The bytes that `words` spell, or that the file spells which they name.
    pub fn pasted(words: &[OsString], spelling: Pasted) -> Result<Self> {
        // A dump has dots too, but a single word with one is a file's name, even if it was mistyped.
        let is_named =
            |path: &Path| path.extension().is_some() && !path.to_string_lossy().contains(char::is_whitespace);
        let is_file = |path: &Path| path == Path::new(STANDARD_STREAM) || path.exists() || is_named(path);
        let (name, text) = match words {
            [word] if is_file(word.as_ref()) => read_all(word.as_ref())?,
            _ => ("the pasted text".to_owned(), words.join(" ".as_ref()).into_encoded_bytes()),
        };
        let bytes = spelling.decode(&text).map_err(|refusal| Fault::from(refusal).in_file(&name))?;
        Ok(Self::new(name, Cursor::new(bytes)))
    }
}

fn read_all(path: &Path) -> Result<(String, Vec<u8>)> {
    let (Input { name, bytes }, _) = Input::open(path)?;
    let (mut all, limit) = (Vec::new(), Limits::default().max_bytes());
    match bytes.take(limit as u64 + 1).read_to_end(&mut all) {
        Ok(len) if len <= limit => Ok((name, all)),
        read => Err(Fault::Io(read.err().unwrap_or(io::ErrorKind::FileTooLarge.into())).in_file(&name)),
    }
}

/// The Java classes that the file at `path` describes, or only those that are built in.
pub fn classes_in(path: Option<&Path>) -> Result<Classes> {
    let Some((name, descriptor)) = path.map(read_all).transpose()? else { return Ok(Classes::default()) };
    Classes::from_json(&descriptor).map_err(|source| PayloadError::Classes { name, source })
}
