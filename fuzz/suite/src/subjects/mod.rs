//! The serializers that `truecopy audit` knows by name. A new one takes a file here, and a line in the list below.
//!
//! A subject has an id for each of its configurations. Saved findings hold the id, and the first is its name.

mod results;
#[cfg(test)]
mod tests;

use std::io;
use std::path::Path;

use truecopy_harness::pipeline::Runner;
use truecopy_harness::{FormatAudit, GraphChecks, SubjectAudit};

pub use self::results::{AuditedFormat, Audits, GraphAudit};
use crate::flink::FlinkError;
use crate::job;
pub use crate::job::CheckpointCrash;

/// Declares the file's `SUBJECT`, a serde format. Its expressions are both run and quoted in its tests, so those cannot
/// drift. The functions of a `SerdeFormat` that have a default may follow by name. A loss may be followed by `=>` and
/// what mends it.
macro_rules! serde_format {
    (
        $name:literal, $version:expr, |$value:ident| $encode:expr, |$bytes:ident| $decode:expr,
        $(encode_to: |$streamed:ident, $out:ident| $encode_to:expr,)?
        $(decode_from: |$input:ident| $decode_from:expr,)?
        $(decode_prefix: |$longer:ident| $decode_prefix:expr,)?
        [$($loss:expr $(=> $remedy:literal)?),* $(,)?] $(,)?
    ) => {
        struct Format;

        type Attempt<T> = Result<T, Box<dyn std::error::Error>>;

        impl truecopy_harness::SerdeFormat for Format {
            const KNOWN_LOSSES: &[truecopy_harness::Loss] = &[$($loss),*];

            fn encode<T: serde::Serialize>($value: &T) -> Attempt<Vec<u8>> {
                Ok($encode?)
            }

            fn decode<T: serde::de::DeserializeOwned>($bytes: &[u8]) -> Attempt<T> {
                Ok($decode?)
            }

            $(fn encode_to<T: serde::Serialize>($streamed: &T, $out: &mut dyn std::io::Write) -> Option<Attempt<()>> {
                Some($encode_to.map_err(Into::into))
            })?

            $(fn decode_from<T: serde::de::DeserializeOwned>($input: &mut dyn std::io::Read) -> Option<Attempt<T>> {
                Some($decode_from.map_err(Into::into))
            })?

            $(fn decode_prefix<T: serde::de::DeserializeOwned>($longer: &[u8]) -> Option<Attempt<(T, usize)>> {
                Some($decode_prefix.map_err(Into::into))
            })?
        }

        pub(super) const SUBJECT: super::BuiltIn = super::BuiltIn {
            ids: &[$name],
            family: super::Family::Format {
                version: $version,
                checks: truecopy_harness::FormatAudit::of::<Format>()
                    .spelled($name, &[
                        ("encode", stringify!($encode)),
                        ("decode", stringify!($decode)),
                        $(("encode_to", stringify!($encode_to)),)?
                        $(("decode_from", stringify!($decode_from)),)?
                        $(("decode_prefix", stringify!($decode_prefix)),)?
                    ])
                    .with_remedies(&[$($(($loss, $remedy),)?)*]),
            },
        };
    };
}

macro_rules! subjects {
    ($($(#[$attribute:meta])* $visibility:vis $module:ident,)*) => {
        $($(#[$attribute])* $visibility mod $module;)*

        /// Every one, in the order of a report.
        pub static SUBJECTS: &[BuiltIn] = &[$($module::SUBJECT,)*];
    };
}

subjects! {
    serde_json,
    ciborium,
    bincode,
    postcard,
    rmp_serde,
    truecopy,
    #[cfg_attr(not(feature = "peers"), path = "fory_absent.rs")]
    pub fory,
    kryo,
    jackson,
}

/// Whether this build has the subjects that are slow to build.
pub const HAS_PEERS: bool = cfg!(feature = "peers");

/// Why a subject could not be run. What it does wrong is a finding, and never one of these.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its message")]
pub enum SubjectError {
    #[error("there is no subject {0:?}; the built-in ones are: {known}", known = Vec::from_iter(ids()).join(", "))]
    Unknown(String),
    #[error("this build has no {title}\nRun `cargo run --release --features peers -- audit {name}`.")]
    NotBuilt { title: &'static str, name: &'static str },
    #[error("the audit could not start its thread: {0}")]
    NoThread(#[source] io::Error),
    #[error(transparent)]
    Flink(#[from] FlinkError),
}

/// A serializer that is known by name.
pub struct BuiltIn {
    ids: &'static [&'static str],
    family: Family,
}

enum Family {
    /// `version` is the one that the manifest pins. A test holds it to the lock file.
    Format { version: &'static str, checks: FormatAudit },
    /// `open` is given an id, and the jar that the user named.
    Graph { is_remote: bool, open: fn(&'static str, Option<&Path>) -> Result<GraphCodec, SubjectError> },
}

/// One configuration of a graph codec, ready to be audited.
struct GraphCodec {
    /// Versions and settings.
    about: String,
    checks: GraphChecks<'static>,
    /// Whether to run the checkpoint crash too.
    has_crash: bool,
}

impl BuiltIn {
    /// As the command line spells it.
    pub fn name(&self) -> &'static str {
        self.ids[0]
    }

    /// One for each of its configurations.
    pub fn ids(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.ids.iter().copied()
    }

    /// Whether it is a serde format, and not a graph codec.
    pub fn is_format(&self) -> bool {
        matches!(self.family, Family::Format { .. })
    }

    /// Whether it starts a process of its own, which would not survive a supervised child's cap on memory.
    pub fn is_remote(&self) -> bool {
        matches!(self.family, Family::Graph { is_remote: true, .. })
    }
}

/// Those of every subject.
pub fn ids() -> impl Iterator<Item = &'static str> {
    SUBJECTS.iter().flat_map(BuiltIn::ids)
}

fn find(id: &str) -> Result<(&'static str, &'static BuiltIn), SubjectError> {
    let mut all = SUBJECTS.iter().flat_map(|subject| subject.ids().map(move |id| (id, subject)));
    all.find(|(known, _)| *known == id).ok_or_else(|| SubjectError::Unknown(id.to_owned()))
}

/// As [`BuiltIn::is_remote`]. It is false for an unknown id.
pub fn is_remote(id: &str) -> bool {
    find(id).is_ok_and(|(_, subject)| subject.is_remote())
}

/// The serde formats, with their names.
pub fn formats() -> impl Iterator<Item = (&'static str, FormatAudit)> {
    SUBJECTS.iter().filter_map(|subject| match subject.family {
        Family::Format { checks, .. } => Some((subject.name(), checks)),
        Family::Graph { .. } => None,
    })
}

/// For replaying or fuzzing one configuration. Those of Java need Flink's `jar`, or `FLINK_HOME`.
pub fn runner(id: &str, jar: Option<&Path>) -> Result<Runner<'static>, SubjectError> {
    let (id, subject) = find(id)?;
    Ok(match subject.family {
        Family::Format { checks, .. } => Runner::of_subject(id, checks),
        Family::Graph { open, .. } => Runner::of_subject(id, open(id, jar)?.checks),
    })
}

/// Audits one configuration in this process, and saves its examples under `findings`. Unless the subject
/// [is remote](is_remote), the process should be supervised and do nothing else.
pub fn audit(id: &str, seed: u64, jar: Option<&Path>, findings: &Path) -> Result<Audits, SubjectError> {
    let ((id, subject), mut audits) = (find(id)?, Audits::default());
    let name = subject.name().to_owned();
    match subject.family {
        Family::Format { version, checks } => {
            let report = checks.run_here(seed, findings).map_err(SubjectError::NoThread)?;
            audits.formats.push(AuditedFormat { name, version: version.to_owned(), report });
        }
        Family::Graph { open, .. } => {
            let GraphCodec { about, checks, has_crash } = open(id, jar)?;
            let report = SubjectAudit::new().seed(seed).run_here(&checks, id, findings);
            let checkpoint_crash =
                has_crash.then(|| job::checkpoint_crash(jar, seed, findings)).transpose()?;
            audits.graph_codecs.push(GraphAudit { name, about, report, checkpoint_crash });
        }
    }
    Ok(audits)
}
