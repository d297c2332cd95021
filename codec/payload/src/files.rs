//! From what the user typed to bytes that can be read.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use truecopy::kryo::Classes;

use super::error::Fault;
use super::limits::limits;
use super::{Decoded, Input, Pasted, PayloadError, Refusal, Result};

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

    /// The bytes that `words` spell, or that the file spells which they name; and any other way to read them.
    pub fn pasted(words: &[OsString], spelling: Pasted) -> Result<(Self, Option<&'static str>)> {
        // A dump has dots too, but a plain word with one is a file's name, even if it was mistyped.
        let is_pasted = |c: char| c.is_whitespace() || "'\"[{(,\\".contains(c);
        let is_named =
            |path: &Path| path.extension().is_some() && !path.to_string_lossy().contains(is_pasted);
        let is_file = |path: &Path| path == Path::new(STANDARD_STREAM) || path.exists() || is_named(path);
        let (name, text) = match words {
            [word] if is_file(word.as_ref()) => read_all(word.as_ref())?,
            _ => ("the pasted text".to_owned(), words.join(" ".as_ref()).into_encoded_bytes()),
        };
        let Decoded { bytes, doubt } =
            spelling.decode(&text).map_err(|refusal| Fault::from(refusal).in_file(&name))?;
        if bytes.is_empty() {
            let flaw = "it has none (0 bytes)".to_owned();
            return Err(
                Fault::from(Refusal::BadPaste { encoding: "a spelling of bytes", flaw }).in_file(&name)
            );
        }
        Ok((Self::new(name, Cursor::new(bytes)), doubt))
    }
}

fn read_all(path: &Path) -> Result<(String, Vec<u8>)> {
    let (Input { name, bytes }, _) = Input::open(path)?;
    let (mut all, limit) = (Vec::new(), limits().max_bytes());
    match bytes.take(limit as u64 + 1).read_to_end(&mut all) {
        Ok(len) if len <= limit => Ok((name, all)),
        Ok(_) => Err(Fault::from(Refusal::TooLong { start: 0, limit }).in_file(&name)),
        Err(error) => Err(Fault::Io(error).in_file(&name)),
    }
}

/// The Java classes that the file at `path` describes, or only those that are built in.
pub fn classes_in(path: Option<&Path>) -> Result<Classes> {
    let Some((name, descriptor)) = path.map(read_all).transpose()? else { return Ok(Classes::default()) };
    Classes::from_json(&descriptor).map_err(|source| PayloadError::Classes { name, source })
}
