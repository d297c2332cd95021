//! The formats that `truecopy audit` and the `serde_formats` target cover. Adding one takes a file and a line here.

use super::format::Format;
use super::{Audit, AuditError};

/// Declares the file's `FORMAT`. The two expressions are both run and quoted in its tests, so those cannot drift.
macro_rules! format_of {
    ($package:literal, |$value:ident| $encode:expr, |$bytes:ident| $decode:expr, [$($loss:expr),* $(,)?] $(,)?) => {
        struct Calls;

        impl crate::SerdeFormat for Calls {
            const KNOWN_LOSSES: &[crate::Loss] = &[$($loss),*];

            fn encode<T: serde::Serialize>($value: &T) -> crate::audit::format::Attempt<Vec<u8>> {
                Ok($encode?)
            }

            fn decode<T: serde::de::DeserializeOwned>($bytes: &[u8]) -> crate::audit::format::Attempt<T> {
                Ok($decode?)
            }
        }

        pub(crate) const FORMAT: super::Format = super::Format {
            source: Some([$package, stringify!($encode), stringify!($decode)]),
            ..super::Format::of::<Calls>()
        };
    };
}

macro_rules! formats {
    ($($module:ident,)*) => {
        $(pub(crate) mod $module;)*

        pub(crate) static ALL: &[BuiltInFormat] = &[$(BuiltInFormat($module::FORMAT),)*];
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

/// A format that the command line knows by name.
pub struct BuiltInFormat(pub(crate) Format);

impl BuiltInFormat {
    /// Every one.
    pub fn all() -> &'static [BuiltInFormat] {
        ALL
    }

    /// The name of its crate.
    pub fn name(&self) -> &'static str {
        self.0.source.expect("the macro gives each a source")[0]
    }

    /// As [`try_audit`](crate::try_audit).
    pub fn audit(&self, seed: u64) -> Result<Audit, AuditError> {
        super::child::audit(&self.0, seed)
    }
}
