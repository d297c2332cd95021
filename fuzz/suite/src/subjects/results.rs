//! The document of `truecopy audit --json`. Saved results hold it, so a new field needs a default.

use serde::{Deserialize, Serialize};
use truecopy_harness::{FormatReport, GraphReport};

use super::CheckpointCrash;

/// What some subjects lose.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Audits {
    /// One for each serde format.
    pub formats: Vec<AuditedFormat>,
    /// One for each configuration of a graph codec.
    pub graph_codecs: Vec<GraphAudit>,
}

/// What a serde format loses.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "SavedFormat")]
pub struct AuditedFormat {
    /// That of its crate. In JSON it is the report's `format`.
    #[serde(skip)]
    pub name: String,
    /// That of its crate.
    pub version: String,
    /// Its findings.
    #[serde(flatten)]
    pub report: FormatReport,
}

#[derive(Deserialize)]
struct SavedFormat {
    version: String,
    #[serde(flatten)]
    report: FormatReport,
}

impl From<SavedFormat> for AuditedFormat {
    fn from(SavedFormat { version, report }: SavedFormat) -> Self {
        Self { name: report.format().to_owned(), version, report }
    }
}

/// What one configuration of a graph codec loses.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GraphAudit {
    /// The codec.
    pub name: String,
    /// Versions and settings.
    pub about: String,
    /// Its checks and findings.
    #[serde(flatten)]
    pub report: GraphReport,
    /// Only for Kryo.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint_crash: Option<CheckpointCrash>,
}

impl Audits {
    /// Whether every audit is.
    pub fn is_clean(&self) -> bool {
        self.formats.iter().all(AuditedFormat::is_clean) && self.graph_codecs.iter().all(GraphAudit::is_clean)
    }

    /// Puts the audits of `other` after these.
    pub fn extend(&mut self, other: Self) {
        self.formats.extend(other.formats);
        self.graph_codecs.extend(other.graph_codecs);
    }
}

impl AuditedFormat {
    /// A declared loss counts too, since the user asked what the format loses.
    pub fn is_clean(&self) -> bool {
        self.report.findings().is_empty()
    }
}

impl GraphAudit {
    /// Sharing one serializer is the caller's fault, so only the run with a duplicate counts.
    pub fn is_clean(&self) -> bool {
        self.report.is_clean()
            && self.checkpoint_crash.as_ref().is_none_or(|crash| crash.duplicated.is_clean())
    }
}
