//! Which version of Flink a file's Kryo records have, when the user has not said.

use std::fmt;

use serde::Serialize;
use truecopy::kryo::FlinkVersion;
use truecopy::{Error, ErrorKind};

/// The version that a record was read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Flink {
    #[serde(rename = "1")]
    One,
    #[serde(rename = "2")]
    Two,
    /// Both read it alike.
    #[serde(rename = "both")]
    Both,
}

impl Flink {
    pub(crate) fn of(version: Option<FlinkVersion>) -> Self {
        match version {
            Some(FlinkVersion::V1) => Self::One,
            Some(_) => Self::Two,
            None => Self::Both,
        }
    }

    /// A version in which the value is written as it was read.
    pub(crate) fn version(self) -> FlinkVersion {
        if self == Self::One { FlinkVersion::V1 } else { FlinkVersion::V2 }
    }
}

impl fmt::Display for Flink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Both => f.write_str("Flink 1.x or 2.x"),
            one => write!(f, "Flink {}", one.version()),
        }
    }
}

/// Whether any record so far could be only 1.x, and any only 2.x.
#[derive(Clone, Copy, Default)]
pub(crate) struct Evidence([bool; 2]);

impl Evidence {
    pub fn add(&mut self, flink: Flink) {
        if let Some(seen) = self.0.get_mut(flink as usize) {
            *seen = true;
        }
    }

    pub fn is_mixed(self) -> bool {
        self.0 == [true; 2]
    }

    /// The one version that all the records can have.
    pub fn settled(self) -> Option<FlinkVersion> {
        match self.0 {
            [true, false] => Some(FlinkVersion::V1),
            [false, true] => Some(FlinkVersion::V2),
            _ => None,
        }
    }
}

pub(crate) fn needs_version(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::FlinkVersionNeeded { .. })
}
