//! The audit of a serializer in another language, from an *adapter*: a file with `encode` and `decode`.
//!
//! A value is a `term` of the `vocabulary` that its `language` lists, and is made by running its source text, so an
//! audit and a finding's `script` make the very same one. A driver, behind a `session`, runs a `case` and gives a
//! `description` of what went in and what came back. `compare` lists every difference, and `symptom` names each.
//! `rounds` has the harness's search shrink those that no earlier loss explains, with `reduce`. `cause` then joins the
//! losses into findings, for the `report`.
//!
//! This crate serves truecopy's own tools, and its API is outside the compatibility promise.

mod case;
mod cause;
mod compare;
mod description;
mod driver;
mod error;
mod known;
mod language;
mod property;
mod reduce;
mod report;
mod rounds;
mod scalar;
mod script;
mod session;
mod sources;
mod sweep;
mod symptom;
mod template;
mod term;
mod vocabulary;

pub use driver::Driver;
pub use error::AdapterError;
pub use known::KnownLosses;
pub use report::{AdapterFinding, AdapterReport, Example, Harm};
pub use rounds::Audit;

type Result<T, E = AdapterError> = std::result::Result<T, E>;
