//! Finds what a serializer changes, refuses or crashes on.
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

// The modules that allow missing documentation are public only through `internals`.
mod audit;
mod child;
#[allow(missing_docs)]
mod death;
mod finding;
#[allow(missing_docs)]
mod generate;
mod graph_audit;
#[doc(hidden)]
pub mod internals;
mod meter;
#[allow(missing_docs)]
mod oracle;
#[allow(missing_docs)]
mod panics;
#[allow(missing_docs)]
mod plan;
mod printable;
#[allow(missing_docs)]
mod schedule;
mod shrink;
#[allow(missing_docs)]
mod streams;
mod subject;

pub use audit::{
    Cause, DEFAULT_AUDIT_SEED, Feature, FormatExample, FormatFinding, FormatReport, Harm, Loss, SerdeFormat,
    audit, fuzz_format, try_audit,
};
pub use child::AuditError;
use finding::Oracle;
pub use finding::{Finding, FindingKind};
pub use graph_audit::{
    Check, GraphExample, GraphFinding, GraphLoss, GraphReport, SubjectAudit, audit_subject, fuzz_subject,
};
pub use schedule::{Step, Timeline};
use subject::Wire;
pub use subject::{Abilities, Failure, Outcome, Subject, reference, scheduling_point};
pub use truecopy;
