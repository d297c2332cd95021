//! The saved results of truecopy's commands, and the page that `truecopy report` makes of them.
//!
//! A command saves its `--json` document with its [`Origin`]. The page reads those through types of its own, which
//! name only the fields that it shows, so that what an earlier release saved stays readable.
//!
//! This crate serves truecopy's own tools, and its API is outside the compatibility promise.

mod origin;
mod page;
mod results;

pub use origin::{Machine, Origin};
pub use page::{Catalogue, Page};
pub use results::{Job, Results, ResultsError};
