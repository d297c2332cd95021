//! The file of losses that a project has accepted. A line is a loss's title, then each thing that it needs after a `|`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use truecopy_payload::Destination;

use crate::{AdapterError, AdapterReport, Result};

const HEADING: &str = "\
# Losses that `truecopy audit` accepts: what happens | what it needs | ...
# Delete a line to make its loss fail the audit again. A line that begins with # is a comment.
";

/// The losses that do not fail an audit.
#[derive(Debug, Clone, Default)]
pub struct KnownLosses {
    path: PathBuf,
    text: String,
}

fn parts(line: &str) -> (String, BTreeSet<String>) {
    let mut parts = line.split('|').map(|part| Vec::from_iter(part.split_whitespace()).join(" "));
    (parts.next().unwrap_or_default(), parts.filter(|part| !part.is_empty()).collect())
}

impl KnownLosses {
    /// Where they are kept unless the user names a file: `mine.py.known` for `mine.py`.
    pub fn beside(adapter: &Path) -> PathBuf {
        adapter.with_added_extension("known")
    }

    /// With `may_be_absent`, no file is an empty one.
    pub fn read(path: &Path, may_be_absent: bool) -> Result<Self> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && may_be_absent => Vec::new(),
            read => read.map_err(AdapterError::io("read", path))?,
        };
        let unusable = |reason: String| AdapterError::Known { path: path.to_owned(), reason };
        let text = truecopy::json::text(&bytes).map_err(|error| unusable(error.to_string()))?.into_owned();
        let is_conflict = |line: &str| ["<<<<<<<", ">>>>>>>"].iter().any(|mark| line.starts_with(mark));
        match text.lines().position(is_conflict) {
            Some(at) => Err(unusable(format!("line {} is the mark of a merge conflict", at + 1))),
            None => Ok(Self { path: path.to_owned(), text }),
        }
    }

    /// Their file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
    }

    /// Whether `line` accepts a loss with this title, whose case has these traits.
    pub(crate) fn covers(line: &str, title: &str, traits: &[String]) -> bool {
        let (theirs, needs) = parts(line);
        theirs == parts(title).0 && needs.iter().all(|need| traits.contains(need))
    }

    /// Adds a line for each new loss, and marks it as known. What the file held stays as it is.
    pub fn accept(&mut self, report: &mut AdapterReport) -> Result<usize> {
        let examples = report.findings.iter().flat_map(|finding| &finding.examples);
        let new = BTreeSet::from_iter(examples.filter(|it| !it.known).map(|it| it.loss.clone()));
        let (mut text, end) = (self.text.clone(), if self.text.contains("\r\n") { "\r\n" } else { "\n" });
        match text.chars().last() {
            None => text += HEADING,
            Some(last) => text += if last == '\n' { "" } else { end },
        }
        text.extend(new.iter().flat_map(|line| [line, end]));
        if text != self.text {
            Destination::write_whole(&self.path, text.as_bytes())
                .map_err(AdapterError::io("write", &self.path))?;
        }
        self.text = text;
        for finding in &mut report.findings {
            finding.known = true;
            finding.examples.iter_mut().for_each(|example| example.known = true);
        }
        Ok(new.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<String>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        Ok(KnownLosses::read(file.path(), false)?.lines().map(str::to_owned).collect())
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let text = "\u{feff}# why\r\n\r\n  tuple becomes list | tuple \r\n";
        let wide = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in [text.as_bytes(), &wide] {
            assert_eq!(read(bytes).unwrap(), ["tuple becomes list | tuple"]);
        }
        assert!(read(b"a\n<<<<<<< HEAD\n").unwrap_err().to_string().contains("line 2"));
    }

    #[test]
    fn a_line_covers_only_its_own_title_with_all_that_it_needs() {
        let covers = |title, traits: &[&str]| {
            KnownLosses::covers(
                "int  becomes str|int as a key",
                title,
                &Vec::from_iter(traits.iter().map(|&it| it.into())),
            )
        };
        assert!(covers("int becomes str", &["dict", "int as a key"]));
        assert!(!covers("int becomes str", &["int"]) && !covers("int becomes float", &["int as a key"]));
    }
}
