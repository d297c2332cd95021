//! Why a file could not be read or written. Each message is one line, and says what to try next.

use std::{fmt, io};

use truecopy::ErrorKind;

use super::flink::needs_version;
use super::{Format, Place};

/// Why a job on a file was not done.
#[derive(Debug, thiserror::Error)]
pub enum PayloadError {
    /// The operating system refused something.
    #[error("cannot {action} {name}: {source}")]
    Io { action: &'static str, name: String, source: io::Error },
    /// The file of classes is not usable, so no input can be judged.
    #[error("cannot use the classes in {name}: {source}")]
    Classes { name: String, source: truecopy::Error },
    /// The input was read, and is at fault.
    #[error("{name}{}: {reason}", .place.map(|place| format!(", {place}")).unwrap_or_default())]
    Refused { name: String, place: Option<Place>, reason: Box<Refusal> },
}

/// What is wrong with an input.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it is empty (0 bytes); if it is a journal with no values, name its format with --from")]
    Empty,
    #[error(
        "it holds only white space, and ends at byte {0}; if it is binary, or a journal with no values, name its format with --from"
    )]
    Blank(u64),
    #[error("it is valid as {}; choose with --from", joined(.0, " and as "))]
    Ambiguous(Vec<Format>),
    #[error("it is not valid as {}{}{advice}", joined(.complaints, ", nor as "), if .advice.is_empty() { "" } else { "; " })]
    Unreadable { complaints: Vec<Complaint>, advice: String },
    #[error("it is cut off (at byte {0})")]
    CutOff(u64),
    #[error("it is filled with zeros, as a crash leaves a file (at byte {0})")]
    Zeros(u64),
    /// One part of a journal, in a job that needs all of it.
    #[error("{error}; {advice}")]
    Damaged { error: Box<Refusal>, advice: &'static str },
    #[error("more than the limit of {limit} bytes follow with no end of a value or line (at byte {start})")]
    TooLong { start: u64, limit: usize },
    #[error(
        "its values come to more than the limit of {limit} {unit} for one list; json and truecopy keep them apart"
    )]
    TooLongForAList { limit: u64, unit: &'static str },
    #[error(
        "it has more than the limit of {0} values for one that Kryo cannot hold as it is, or that is so deep"
    )]
    TooLargeForKryo(usize),
    #[error("they differ, and have more than the limit of {0} values between them for listing how")]
    TooLargeToCompare(usize),
    #[error("listing all of it would take more than the limit of {0} bytes; leave out --all")]
    TooLongForAReport(usize),
    #[error("it is not {encoding}: {flaw}")]
    BadPaste { encoding: &'static str, flaw: String },
    #[error("it cannot be written as {format}: {source}{}", if needs_version(.source) { "" } else { ANY_VALUE })]
    Unwritable { format: Format, source: truecopy::Error },
    #[error("the value at {path} cannot be upgraded: {reason}")]
    NotUpgraded { path: String, reason: String },
    #[error("it holds no Kryo record, and so nothing to upgrade")]
    NoKryo,
}

const ANY_VALUE: &str = "; --to truecopy holds any value, and expands nothing";

fn joined(items: &[impl ToString], separator: &str) -> String {
    Vec::from_iter(items.iter().map(ToString::to_string)).join(separator)
}

pub(crate) const OTHER_FORMAT: &str = "if it has another format, name that with --from";

/// What the reader of one format found wrong.
#[derive(Debug)]
pub struct Complaint {
    pub format: Format,
    pub error: truecopy::Error,
    /// Where in the file the bytes that the reader was given begin.
    pub start: u64,
    pub lines_before: u64,
}

impl Complaint {
    pub(crate) fn new(format: Format, error: truecopy::Error) -> Self {
        Self { format, error, start: 0, lines_before: 0 }
    }

    /// In bytes from the start of the file, unless the fault is inside an envelope's payload.
    pub fn offset(&self) -> Option<u64> {
        self.error.offset().filter(|_| !self.error.in_payload()).map(|offset| self.start + offset as u64)
    }

    pub(crate) fn is_about_a_class(&self) -> bool {
        matches!(self.error.kind(), ErrorKind::UnknownClass(_) | ErrorKind::UnsupportedClass(_))
    }

    pub(crate) fn advice(&self) -> &'static str {
        match (self.error.kind(), self.format) {
            // The codec's message says what to do.
            (ErrorKind::UnknownClass(_) | ErrorKind::FlinkVersionNeeded { .. }, _) => "",
            // Flink's placeholder for Avro takes the id of a job's first registration, if the job has none.
            (ErrorKind::UnsupportedClass(name), _) if name.ends_with(".GenericData$Array") => {
                "if the job registers its types, id 86 is its first: `truecopy classes --register 86=CLASS`"
            }
            (ErrorKind::UnsupportedClass(_), _) => "only the job itself can read it",
            (ErrorKind::Truncated, _) => "check that it was written and copied to its end",
            (ErrorKind::TooManyBytes { .. } | ErrorKind::TooManyValues { .. }, _) => {
                "split it into smaller values"
            }
            (ErrorKind::UnregisteredType(_), Format::Kryo) => {
                "make a file for --classes with `truecopy classes --register CLASS`"
            }
            (ErrorKind::UnregisteredType(_) | ErrorKind::MissingHandler(_), _) => {
                "only a program that registers the writer's types can read it"
            }
            (_, Format::EnvelopeJson) => "--from json reads it as a plain document",
            (_, Format::EnvelopeCbor) => "--from cbor reads it as a plain document",
            _ => OTHER_FORMAT,
        }
    }
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut message = self.error.to_string();
        if let (Some(inner), Some(offset)) = (self.error.offset(), self.offset()) {
            // A reader counts from the line or record that it was given, and the user from the file's start.
            message = message.replace(&format!("(at byte {inner})"), &format!("(at byte {offset})"));
        } else if self.error.offset().is_none() {
            message += &format!(" (at byte {})", self.start);
        }
        if let Some((before, after)) = message.split_once(" on line ")
            && let Some((Ok(line), rest)) =
                after.split_once(',').map(|(line, rest)| (line.parse::<u64>(), rest))
        {
            message = format!("{before} on line {},{rest}", self.lines_before + line);
        }
        write!(f, "{}: {message}", self.format)
    }
}

/// A failure whose file has yet to be named.
#[derive(Debug)]
pub(crate) enum Fault {
    Io(io::Error),
    Refused(Option<Place>, Box<Refusal>),
}

impl Fault {
    pub fn at(self, place: Option<Place>) -> Self {
        match self {
            Self::Refused(_, reason) => Self::Refused(place, reason),
            io => io,
        }
    }

    /// With better advice for a file that is not valid, if there is any.
    pub fn advising(mut self, better: Option<String>) -> Self {
        if let (Self::Refused(_, reason), Some(better)) = (&mut self, better)
            && let Refusal::Unreadable { advice, .. } = &mut **reason
        {
            *advice = better;
        }
        self
    }

    pub fn in_file(self, name: &str) -> PayloadError {
        let name = name.to_owned();
        match self {
            Self::Io(source) => PayloadError::Io { action: "read", name, source },
            Self::Refused(place, reason) => PayloadError::Refused { name, place, reason },
        }
    }
}

impl From<io::Error> for Fault {
    fn from(source: io::Error) -> Self {
        Self::Io(source)
    }
}

impl From<Refusal> for Fault {
    fn from(reason: Refusal) -> Self {
        Self::Refused(None, Box::new(reason))
    }
}

impl From<Complaint> for Refusal {
    fn from(complaint: Complaint) -> Self {
        Self::Unreadable { advice: complaint.advice().to_owned(), complaints: vec![complaint] }
    }
}

impl From<Complaint> for Fault {
    fn from(complaint: Complaint) -> Self {
        Refusal::from(complaint).into()
    }
}
