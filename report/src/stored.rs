//! The two fields that open every JSON file that truecopy saves, and say how to read the rest.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A format's name and version.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Stored {
    /// Such as `truecopy-finding`.
    pub format: &'static str,
    /// The one that this release writes.
    pub version: u32,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

impl Stored {
    /// A finding, with all that is needed to replay it.
    pub const FINDING: Self = Self { format: "truecopy-finding", version: 1 };
    pub(crate) const RESULTS: Self = Self { format: "truecopy-results", version: 1 };

    /// `contents`, with the header before its fields.
    pub fn around(self, contents: &impl Serialize) -> impl Serialize {
        #[derive(Serialize)]
        struct Document<T> {
            #[serde(flatten)]
            header: Stored,
            #[serde(flatten)]
            contents: T,
        }
        Document { header: self, contents }
    }

    /// Reads UTF-8 or, after a byte-order mark, UTF-16. The error is a reason, for the caller to give a file.
    ///
    /// The header is read first, so that a later version is refused for its version and not for its fields.
    pub fn read<T: DeserializeOwned>(self, file: &[u8]) -> Result<T, String> {
        let (json, encoding, is_malformed) = encoding_rs::UTF_8.decode(file);
        if is_malformed {
            return Err(format!("it is not valid {}", encoding.name()));
        }
        let damaged = |error: &dyn std::error::Error| format!("it is damaged: {error}");
        let Header { format, version } = serde_json::from_str(&json).map_err(|error| damaged(&error))?;
        if format != self.format {
            Err(format!("its format is {format:?}, not {:?}", self.format))
        } else if version != self.version {
            Err(format!("it has version {version}, and this program reads version {}", self.version))
        } else {
            // serde_json has checked the syntax, but would change the last digit of some floats.
            serde_json_lenient::from_str(&json).map_err(|error| damaged(&error))
        }
    }
}
