//! The file of samples that is kept in the user's repository.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use super::datum::Datum;
use crate::AuditError;
use crate::pipeline::write_making_folder;
use crate::text::{is_hidden, printable};

const HEADER: &str = "truecopy-samples";
const VERSION: &str = "1";
pub(super) const UPDATE: &str = "TRUECOPY_SAMPLES";

/// What a type once wrote.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Sample {
    pub meant: Datum,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
    /// Where it starts in its file, if it is in one.
    pub line: usize,
}

/// A file of samples, as it is before an audit.
pub(super) struct Shelf {
    path: PathBuf,
    /// `None` if there is no file yet.
    text: Option<String>,
    pub samples: Vec<Sample>,
}

fn is_in_ci() -> bool {
    let is_set =
        |name| env::var(name).is_ok_and(|value| !["", "0", "false"].contains(&&*value.to_ascii_lowercase()));
    ["CI", "TF_BUILD", "JENKINS_URL"].into_iter().any(is_set)
}

fn parse(text: &str) -> Result<Vec<Sample>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = (1..).zip(text.lines().map(str::trim));
    let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    match lines.next().and_then(|(_, line)| line.split_once(' ')) {
        Some((HEADER, VERSION)) => {}
        Some((HEADER, other)) => {
            return Err(format!("it has version {other}, and this program reads version {VERSION}"));
        }
        _ => return Err(format!("it does not start with `{HEADER} {VERSION}`")),
    }
    let mut samples = Vec::new();
    while let Some((line, first)) = lines.next() {
        let meant = first.strip_prefix("meant:").ok_or_else(|| format!("line {line}: expected `meant:`"))?;
        let meant = meant.trim_start().parse().map_err(|error| format!("line {line}: {error}"))?;
        let (next, second) = lines.next().unwrap_or((line + 1, ""));
        let bytes = match second.split_once(':') {
            Some(("text", text)) => text.trim_start().as_bytes().to_vec(),
            Some(("hex", digits)) => {
                hex::decode(digits.replace(' ', "")).map_err(|error| format!("line {next}: {error}"))?
            }
            _ => return Err(format!("line {next}: expected `text:` or `hex:`")),
        };
        samples.push(Sample { meant, bytes, line });
    }
    if samples.is_empty() { Err("it has no samples".to_owned()) } else { Ok(samples) }
}

impl Shelf {
    /// A path that is not absolute starts at the package's folder.
    pub fn open(path: &Path) -> Result<Self, AuditError> {
        let path = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).unwrap_or_default().join(path);
        let mut shelf = Self { path, text: None, samples: Vec::new() };
        match fs::read(&shelf.path) {
            Ok(file) => {
                let text = truecopy::json::text(&file).map_err(|error| shelf.error(error))?.into_owned();
                (shelf.samples, shelf.text) =
                    (parse(&text).map_err(|reason| shelf.error(reason))?, Some(text));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(shelf.error(error)),
            Err(_) if is_in_ci() => {
                return Err(shelf.error("there is no such file, and none is written in CI: run the test on your own machine, and commit it"));
            }
            Err(_) => {}
        }
        match env::var(UPDATE).ok().filter(|value| !["", "add"].contains(&&**value)) {
            Some(other) => Err(shelf.error(format_args!("{UPDATE} is {other:?}, and can only be \"add\""))),
            None => Ok(shelf),
        }
    }

    fn error(&self, reason: impl ToString) -> AuditError {
        AuditError::Samples { path: self.name(), reason: printable(&reason.to_string()) }
    }

    pub fn name(&self) -> String {
        printable(&self.path.display().to_string())
    }

    /// Whether new samples are to be written.
    pub fn takes_more(&self) -> bool {
        self.text.is_none() || !is_in_ci() && env::var(UPDATE).is_ok_and(|value| value == "add")
    }

    pub fn variants(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for sample in &self.samples {
            sample.meant.each(&mut |_, part| {
                names.extend(if let Datum::Variant(it) = part { Some(it.name.to_string()) } else { None })
            });
        }
        names
    }

    /// What is there stays as it is. `shows_indexes` is for a format that numbers its variants.
    pub fn add(&self, title: &str, samples: &[Sample], shows_indexes: bool) -> Result<(), AuditError> {
        let about = format!(
            "# What {} has written, and what it meant.\n# Commit this file. Each sample must go on reading as it was meant.\n",
            printable(title)
        );
        let mut text = self.text.clone().unwrap_or_else(|| format!("{HEADER} {VERSION}\n{about}"));
        let start = text.len();
        for Sample { meant, bytes, .. } in samples {
            let meant = if shows_indexes { format!("{meant:#}") } else { meant.to_string() };
            // Text must come through an editor, and git's handling of line ends, unchanged.
            let plain = str::from_utf8(bytes)
                .ok()
                .filter(|text| text.trim() == *text && !text.is_empty() && !text.contains(is_hidden));
            let written =
                plain.map_or_else(|| format!("hex: {}", hex::encode(bytes)), |text| format!("text: {text}"));
            let _ = write!(text, "\nmeant: {meant}\n{}\n", written.trim_end());
        }
        if text[..start].contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        write_making_folder(&self.path, text.as_bytes()).map_err(|error| self.error(error))
    }
}
