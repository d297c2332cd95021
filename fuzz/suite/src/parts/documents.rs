//! The readers and writers of plain documents, as a [part](super).

use std::io::Write;

use serde::{Deserialize, Serialize};
use truecopy::{Graph, Limits, Losses, Result, View, cbor, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Format {
    Json,
    Cbor,
}

/// Takes a format, a value, limits, and where to write.
type Writer<T> = fn(Format, View<'_>, Limits, &mut dyn Write) -> Result<T>;

#[derive(Clone)]
pub(crate) struct Documents {
    pub read: fn(Format, &[u8], Limits) -> Result<Graph>,
    pub write: Writer<()>,
    pub write_lossy: Writer<Losses>,
    pub losses: fn(Format, View<'_>, Limits) -> Result<Losses>,
}

macro_rules! by_format {
    ($function:ident($($argument:ident),*)) => {
        |format, $($argument),*| match format {
            Format::Json => json::$function($($argument),*),
            Format::Cbor => cbor::$function($($argument),*),
        }
    };
}

impl Default for Documents {
    fn default() -> Self {
        Self {
            read: by_format!(read(document, limits)),
            write: by_format!(write(value, limits, out)),
            write_lossy: by_format!(write_lossy(value, limits, out)),
            losses: by_format!(losses(value, limits)),
        }
    }
}
