//! Users' own files: reading them in any format, and showing, comparing and converting what they hold.
//!
//! It serves `truecopy inspect`, `diff` and `convert` and the `readers` target, and is outside the
//! compatibility promise. Only what touches the file system needs the `engine` feature.
#![allow(missing_docs, reason = "the module is hidden, and says only what names do not")]

mod census;
mod convert;
#[cfg(feature = "engine")]
mod destination;
mod detect;
mod diff;
mod document;
mod dot;
mod envelopes;
mod error;
#[cfg(feature = "engine")]
mod files;
mod format;
mod inspect;
mod label;
mod lines;
mod paste;
mod read;
mod tree;
mod walk;

pub use census::Census;
pub use convert::{Convert, ConvertReport, Lost};
#[cfg(feature = "engine")]
pub use destination::Destination;
pub use diff::{Change, Diff, DiffReport};
pub use document::Document;
pub use dot::Drawing;
pub use envelopes::{Envelopes, Found, Opening, Seal};
pub use error::{Complaint, PayloadError, Refusal};
#[cfg(feature = "engine")]
pub use files::{STANDARD_STREAM, classes_in};
pub use format::{Format, Place};
pub use inspect::{Inspected, Inspection, Summary};
pub use paste::Pasted;
pub use read::{Input, Item, Reader};
pub use tree::write_tree;

pub type Result<T, E = PayloadError> = std::result::Result<T, E>;

/// How far a job has come, in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Read(u64),
    Written(u64),
}

pub type Watcher<'a> = &'a dyn Fn(Progress);

/// Such as `1 entry` or `1,200 entries`.
pub fn counted(count: u64, noun: &str) -> String {
    let digits = count.to_string();
    let groups = Vec::from_iter(digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy)).join(",");
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{groups} {stem}ies"),
        None => format!("{groups} {noun}s"),
    }
}
