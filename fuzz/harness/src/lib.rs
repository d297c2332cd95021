//! Finds what a serializer changes, refuses or crashes on.
//!
//! To check that a type of your own survives a format, or a release, call [`audit_type`], [`audit_upgrade`] or
//! [`audit_stored`] with one of the [`formats`]. To check a serializer:
//!
//! | Your codec | Implement | As a report or a test | As a cargo-fuzz target |
//! |---|---|---|---|
//! | A serde format | [`SerdeFormat`] | [`audit()`] | [`fuzz_format`] |
//! | One that keeps shared references and cycles | [`Subject`] | [`audit_subject`] | [`fuzz_subject`] |
//!
//! Each trait has a whole example. The reference codec is a subject too:
//!
//! ```
//! use truecopy_harness::{Check, SubjectAudit, reference};
//!
//! let report = SubjectAudit::new().cases(50).run(reference);
//! assert!(report.is_clean() && report.cases(Check::Cycles) > 0);
//! ```
//!
//! For checks or cases of your own, implement [`Property`], as the audits and all of truecopy's fuzz targets do.
//! The modules below are its parts.

// So that a test's formats can be compiled in an outside crate too.
#[cfg(test)]
extern crate self as truecopy_harness;

pub mod checks;
mod finding;
mod format_audit;
pub mod formats;
mod generate;
mod graph_audit;
pub mod meter;
pub mod panics;
pub mod pipeline;
pub mod plan;
pub mod schedule;
pub mod streams;
mod subject;
pub mod supervisor;
pub mod text;
mod type_audit;

pub use finding::{Filing, Finding, FindingKind, Oracle};
pub use format_audit::{
    Cause, DEFAULT_AUDIT_SEED, Feature, FormatAudit, FormatCase, FormatExample, FormatFinding, FormatReport,
    Harm, Loss, SerdeFormat, audit, fuzz_format, try_audit,
};
pub use generate::Source;
pub use graph_audit::{
    Check, GraphCase, GraphChecks, GraphExample, GraphFinding, GraphLoss, GraphReport, Reach, SubjectAudit,
    Values, audit_subject, fuzz_subject,
};
pub use pipeline::{Property, Shape, Verdict};
pub use schedule::{Step, Timeline};
pub use subject::{Abilities, Failure, Outcome, Subject, reference, scheduling_point};
pub use supervisor::AuditError;
pub use truecopy;
pub use type_audit::{
    TypeAudit, TypeCause, TypeFinding, TypePart, TypeReport, ValueError, audit_stored, audit_type,
    audit_upgrade, value,
};
