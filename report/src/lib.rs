//! The saved results of truecopy's commands, and the page that `truecopy report` makes of them.
//!
//! A command saves its `--json` document with its [`Origin`]. The page reads only the fields that it shows, and the
//! harness's findings whole. Golden files hold both to what earlier releases saved.
//!
//! This crate serves truecopy's own tools, and its API is outside the compatibility promise.

mod ledger;
mod origin;
mod page;
mod results;
mod stored;

pub use ledger::KeptFinding;
pub use origin::{Machine, Origin};
pub use page::{Catalogue, Page};
pub use results::{Job, Results, ResultsError};
pub use stored::Stored;
