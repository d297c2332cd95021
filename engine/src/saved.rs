//! A finding as a file. It holds the case as well as the input, so it outlives changes to a generator.

use std::path::Path;

use serde::{Deserialize, Serialize};
use truecopy_harness::Finding;
use truecopy_payload::Destination;
use truecopy_report::Stored;
use truecopy_suite::Case;

use super::{EngineError, Result};

pub(crate) const STORED: Stored = Stored { format: "truecopy-finding", version: 1 };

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
}

impl SavedFinding {
    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_string_pretty(&STORED.around(self));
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
