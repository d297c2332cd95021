//! The one error type: what went wrong, and at which byte.

use std::{fmt, io};

use crate::Kind;

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) const SPLIT: &str = "a Shared would come back as two allocations, since a typed field is an envelope \
    of its own; put all its holders in one typed field or, if they are in separate documents, write each as \
    Standalone(&document)";

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A refusal, with its [kind](Error::kind) and, when input was being read, its [offset](Error::offset).
///
/// ```
/// let record = truecopy::to_record("cut short")?;
/// let error = truecopy::Codec::new().decode(&record[..5]).unwrap_err();
/// assert_eq!((error.kind(), error.offset()), (&truecopy::ErrorKind::Truncated, Some(5)));
/// # Ok::<(), truecopy::Error>(())
/// ```
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    offset: Option<usize>,
    in_payload: bool,
    cause: Option<Cause>,
}

/// Why a call was refused. Match on this; the wording of messages may change.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its message")]
pub enum ErrorKind {
    #[error("the handle belongs to another graph, or to this one before it was compacted")]
    ForeignHandle,
    #[error("expected {expected}, found {found}")]
    #[non_exhaustive]
    WrongKind { expected: &'static str, found: Kind },
    #[error("index {index} is out of range for a length of {len}")]
    #[non_exhaustive]
    IndexOutOfRange { index: usize, len: usize },
    #[error("the graph is full: compact it, or split the data")]
    GraphFull,

    #[error("more than the limit of {limit} bytes")]
    #[non_exhaustive]
    TooManyBytes { limit: usize },
    #[error("more than the limit of {limit} values")]
    #[non_exhaustive]
    TooManyValues { limit: usize },
    #[error("handlers re-entered the codec more than {limit} calls deep")]
    #[non_exhaustive]
    TooDeep { limit: usize },

    #[error("the format cannot hold this value exactly: {0}")]
    WouldLose(crate::Losses),

    #[error("the input ends too early")]
    Truncated,
    #[error("trailing bytes after the value")]
    TrailingBytes,
    #[error("not a truecopy record")]
    NotARecord,
    #[error("not a truecopy snapshot")]
    NotASnapshot,
    #[error("not an envelope: {0}")]
    NotAnEnvelope(String),
    #[error("unknown version {0}; this release reads version 1")]
    UnknownVersion(u64),
    #[error("the version must be a whole number, but is {0}")]
    MisspelledVersion(String),
    #[error("unknown serde {0:?}")]
    UnknownSerde(String),
    #[error("the checksum does not match: the data is damaged")]
    ChecksumMismatch,
    #[error("reference {0} does not point at an earlier node")]
    BadReference(u64),
    #[error("the text is not valid Unicode")]
    InvalidText,
    #[error(
        "the text looks like UTF-16 but has no byte-order mark: save it as UTF-8, or as UTF-16 with the mark"
    )]
    UnmarkedUtf16,
    #[error("malformed input: {0}")]
    Malformed(String),

    #[error("cannot register {name:?} as id {id}: {reason}")]
    #[non_exhaustive]
    RegistrationRefused { id: u32, name: String, reason: String },
    #[error("the writer used type id {0}, which is not registered here")]
    UnregisteredType(u32),
    #[error("type id {id} is {name:?} here, but was another type for the writer")]
    #[non_exhaustive]
    TypeMismatch { id: u32, name: String },
    #[error("{0:?} was written by a handler, but is registered here without one")]
    MissingHandler(String),
    #[error("a handler failed")]
    Handler,

    #[error("{path}: expected {expected}, found {found}")]
    #[non_exhaustive]
    DoesNotFit { path: String, expected: String, found: String },
    #[error("{path}: {message}")]
    #[non_exhaustive]
    RefusedByType { path: String, message: String },
    #[error(
        "{path}: nested more than {levels} levels deep; raise Limits::with_max_depth, unless there is a cycle with no WeakRef in it"
    )]
    #[non_exhaustive]
    NestedTooDeep { path: String, levels: usize },
    #[error(
        "{path}: a cycle of strong pointers could not be read back, and under an Arc with no wrapper one cannot be \
         ruled out; wrap the root in Shared, and make one pointer of each cycle a WeakRef"
    )]
    #[non_exhaustive]
    StrongCycle { path: String },
    #[error(
        "{path}: this WeakRef would come back dangling, since no Shared in the value owns its target; wrap the \
         owner, as in to_record(&Shared(root)), or write Standalone(&value) to leave the target out"
    )]
    #[non_exhaustive]
    UnownedTarget { path: String },
    #[error("{path}: {SPLIT}")]
    #[non_exhaustive]
    SplitPointer { path: String },
    #[error("copies of shared nodes would add more than the limit of {limit} bytes; read them as Shared")]
    #[non_exhaustive]
    ExpandsTooFar { limit: usize },

    #[error(
        "the class {0} is not described: run `truecopy classes --classpath JOB.jar '{0}'`, and give its \
         output to --classes"
    )]
    UnknownClass(String),
    #[error("the class {0:?} has a Kryo serializer of its own, which is not supported")]
    UnsupportedClass(String),
    #[error("not a descriptor of classes: {0}")]
    BadDescriptor(String),
    #[error("Kryo cannot hold the value at {path}: {reason}")]
    #[non_exhaustive]
    Unrepresentable { path: String, reason: String },
    #[error(
        "Flink 1.x reads this Kryo record as {flink1}, and Flink 2.x as {flink2}{place}; state the version with \
         --flink-version, or with Codec::set_flink_version"
    )]
    #[non_exhaustive]
    FlinkVersionNeeded { flink1: String, flink2: String, place: String },
    #[error("{0:?} is no version of Flink whose records are known; give 1 or 2, or a release such as 1.20")]
    UnknownFlinkVersion(String),

    #[error("{0:?} is already the name of another kind of state")]
    StateKindConflict(String),
    #[error("input or output failed")]
    Io(io::ErrorKind),
}

impl Error {
    /// The error for a [`Handler`](crate::Handler) to return when it cannot do its job.
    pub fn handler(cause: impl Into<Cause>) -> Self {
        Self::from(ErrorKind::Handler).caused_by(cause.into())
    }

    /// Why the call was refused.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Where the problem is, in bytes from the start of the record, document, envelope or snapshot.
    ///
    /// If [`in_payload`](Error::in_payload) is true it counts from the start of the envelope's
    /// payload instead, after any base64 is undone. It is `None` when nothing was being read.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    /// Whether an envelope was sound and the problem lies in the payload it holds.
    pub fn in_payload(&self) -> bool {
        self.0.in_payload
    }

    /// The error of the reader, writer or handler that failed. This error's message includes its own, so it is not
    /// also the [`source`](std::error::Error::source).
    pub fn get_ref(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        self.0.cause.as_deref()
    }

    #[cold]
    pub(crate) fn malformed(reason: impl Into<String>) -> Self {
        ErrorKind::Malformed(reason.into()).into()
    }

    /// Places the error, unless a more exact place is already known.
    #[cold]
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// Places the error whatever it said before, for offsets that count from some inner start.
    pub(crate) fn moved_to(mut self, offset: usize) -> Self {
        self.0.offset = Some(offset);
        self.0.in_payload = false;
        self
    }

    pub(crate) fn inside_payload(mut self) -> Self {
        self.0.in_payload = true;
        self
    }

    fn caused_by(mut self, cause: Cause) -> Self {
        self.0.cause = Some(cause);
        self
    }
}

impl ErrorKind {
    #[cold]
    pub(crate) fn at(self, offset: usize) -> Error {
        Error::from(self).at(offset)
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details { kind, offset: None, in_payload: false, cause: None }))
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        Self::from(ErrorKind::Io(cause.kind())).caused_by(cause.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kind, offset, in_payload, cause } = &*self.0;
        write!(f, "{kind}")?;
        if let Some(cause) = cause {
            write!(f, ": {cause}")?;
        }
        match offset {
            Some(offset) if *in_payload => write!(f, " (at byte {offset} of the payload)"),
            Some(offset) => write!(f, " (at byte {offset})"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// Shortens a name that came from the input. It is not escaped: show it with `{:?}`.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 120;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Shortens and escapes a library's message, which may quote the input, so that it stays one line.
pub(crate) fn one_line(message: &str) -> String {
    let mut line = String::new();
    for character in excerpt(message).chars() {
        match character {
            '"' | '\'' | '\\' => line.push(character),
            _ => line.extend(character.escape_debug()),
        }
    }
    line
}
