//! Users' own files: reading them in any format, and showing, comparing and converting what they hold.
//!
//! It serves `truecopy inspect`, `diff`, `convert`, `upgrade` and `bench`, and the `readers` target, and its API is outside the
//! compatibility promise.
#![allow(missing_docs, reason = "the crate is internal, and says only what names do not")]

mod census;
mod container;
mod convert;
mod destination;
mod detect;
mod diff;
mod document;
mod dot;
mod encoding;
mod envelopes;
mod error;
mod figures;
mod files;
mod flink;
mod format;
mod inspect;
mod label;
mod limits;
mod losses;
mod paste;
mod read;
mod settle;
mod split;
mod tree;
mod upgrade;
mod walk;
mod window;

pub use census::Census;
pub use convert::{Convert, ConvertReport};
pub use destination::Destination;
pub use diff::{Change, Diff, DiffReport};
pub use document::Document;
pub use dot::Drawing;
pub use envelopes::{Envelopes, Found, Opening, Seal};
pub use error::{Complaint, PayloadError, Refusal};
pub use figures::{counted, number, scaled, size};
pub use files::{STANDARD_STREAM, classes_in};
pub use flink::Flink;
pub use format::{Format, Place};
pub use inspect::{Inspected, Inspection, Summary};
pub use limits::ReportSize;
pub use losses::Lost;
pub use paste::{Decoded, Pasted};
pub use read::{Damage, Entry, Input, Item, Reader};
pub use tree::write_tree;
pub use upgrade::{Upgrade, UpgradeReport};

pub type Result<T, E = PayloadError> = std::result::Result<T, E>;

/// How far a job has come, in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Read(u64),
    Written(u64),
}

pub type Watcher<'a> = &'a dyn Fn(Progress);
