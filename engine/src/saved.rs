//! A finding as a file. It holds the case as well as the input, so it outlives changes to a generator.

use std::path::Path;

use serde::{Deserialize, Serialize};
use truecopy_harness::Finding;
use truecopy_payload::Destination;
use truecopy_report::Stored;
use truecopy_suite::Case;

use super::{EngineError, Result};

/// Of the raw input that is saved beside a finding that did not happen again.
pub(crate) const RAW_EXTENSION: &str = "input";

/// A finding, and all that is needed to see it again.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedFinding {
    /// The planted defect that was on. `None` is the clean codec.
    pub defect: Option<String>,
    /// How `case` failed.
    pub finding: Finding,
    /// What the engine ran, before any shrinking.
    #[serde(with = "base64")]
    pub input: Vec<u8>,
    /// The shrunk case, which names its target.
    pub case: Case,
    /// Only a fuzz binary showed it, so a pass anywhere else says nothing.
    #[serde(default)]
    pub needs_fuzz_build: Option<bool>,
}

impl SavedFinding {
    /// Reads the contents of `path`. The error is a reason, for the caller to give the file.
    pub(crate) fn parse(path: &Path, contents: &[u8]) -> Result<Self, String> {
        let mut saved: Self = Stored::FINDING.read(contents)?;
        // In a file without the field, the raw input beside it is the sign.
        saved.needs_fuzz_build.get_or_insert_with(|| path.with_extension(RAW_EXTENSION).exists());
        Ok(saved)
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_string_pretty(&Stored::FINDING.around(self));
        let json = json.map_err(|error| EngineError::io("write", path)(error.into()))?;
        write_whole(path, (json + "\n").as_bytes())
    }
}

/// Afterwards `path` holds either all of `bytes` or what it held before.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    Destination::write_whole(path, bytes).map_err(EngineError::io("write", path))
}

mod base64 {
    use base64_simd::STANDARD;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode_to_string(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        let text = String::deserialize(deserializer)?;
        STANDARD.decode_to_vec(text).map_err(|_| D::Error::custom("the input is not base64"))
    }
}
