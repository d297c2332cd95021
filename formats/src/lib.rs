//! The serializers that `truecopy audit` and the `serde_formats` target know by name.
//!
//! Adding a serde format takes a file and a line here. This crate serves truecopy's own tools, and its API is
//! outside the compatibility promise.

#[cfg(feature = "peers")]
pub mod fory;

use truecopy_harness::internals::audit::{self, Format};
use truecopy_harness::{AuditError, FormatReport};

/// Declares the file's `FORMAT`. The two expressions are both run and quoted in its tests, so those cannot drift.
/// A loss may be followed by `=>` and what mends it.
macro_rules! format_of {
    ($name:literal, $version:expr, |$value:ident| $encode:expr, |$bytes:ident| $decode:expr, [$($loss:expr $(=> $remedy:literal)?),* $(,)?] $(,)?) => {
        use truecopy_harness::internals::audit::{Attempt, Format};

        struct Calls;

        impl truecopy_harness::SerdeFormat for Calls {
            const KNOWN_LOSSES: &[truecopy_harness::Loss] = &[$($loss),*];

            fn encode<T: serde::Serialize>($value: &T) -> Attempt<Vec<u8>> {
                Ok($encode?)
            }

            fn decode<T: serde::de::DeserializeOwned>($bytes: &[u8]) -> Attempt<T> {
                Ok($decode?)
            }
        }

        pub(crate) const FORMAT: crate::BuiltInFormat = crate::BuiltInFormat {
            name: $name,
            version: $version,
            format: Format {
                source: Some([$name, stringify!($encode), stringify!($decode)]),
                remedies: &[$($(($loss, $remedy),)?)*],
                ..Format::of::<Calls>()
            },
        };
    };
}

macro_rules! formats {
    ($($module:ident,)*) => {
        $(mod $module;)*

        /// Every serde format.
        pub static FORMATS: &[BuiltInFormat] = &[$($module::FORMAT,)*];
    };
}

formats! {
    serde_json,
    ciborium,
    bincode,
    postcard,
    rmp_serde,
    truecopy,
}

/// A serde format, and the losses that it declares.
pub struct BuiltInFormat {
    /// The name of its crate.
    pub name: &'static str,
    /// The version that the manifest pins. A test holds it to the lock file.
    pub version: &'static str,
    /// Its calls.
    pub format: Format,
}

impl BuiltInFormat {
    /// As [`truecopy_harness::try_audit`].
    pub fn audit(&self, seed: u64) -> Result<FormatReport, AuditError> {
        audit::run(&self.format, seed)
    }
}
