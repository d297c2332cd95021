//! Generators, oracles and a deterministic scheduler for finding where a serializer is not exact.
//!
//! A finding travels one way: bytes, generator, case, [`Subject`], oracle, [`Finding`], [`shrink`].
//! A [`Target`] ties one generator to its oracles, and serves every engine. A [`Defect`] is a subject
//! with a known fault, which proves that the oracles can fail.
//!
//! ```
//! use truecopy_harness::{Defect, Target, reference};
//!
//! let target = Target::named("type_fidelity").unwrap();
//! let faulty = Defect::named("untyped-json").unwrap().maker();
//! let input = (0..=u8::MAX).map(|byte| [byte; 8]).find(|input| target.run(input, faulty).is_err());
//! assert!(target.run(&input.unwrap(), reference).is_ok());
//! ```

mod audit;
mod checkpoint;
mod conventional;
mod death;
mod defects;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod explain;
mod finding;
mod generate;
mod graph_audit;
mod java;
pub mod meter;
mod oracle;
mod panics;
#[doc(hidden)]
pub mod payload;
mod plan;
mod schedule;
mod shrink;
mod streams;
mod subject;
mod target;
mod targets;

#[cfg(feature = "formats")]
#[doc(hidden)]
pub use audit::formats::BuiltInFormat;
pub use audit::{
    Audit, AuditError, AuditFinding, DEFAULT_AUDIT_SEED, Example, Feature, Harm, Loss, SerdeFormat, audit,
    fuzz_format, try_audit,
};
pub use conventional::conventional_test;
pub use defects::Defect;
pub use finding::{Finding, FindingKind, Oracle};
pub use graph_audit::{
    Check, GraphExample, GraphFinding, GraphLoss, GraphReport, SubjectAudit, audit_subject, fuzz_subject,
};
pub use schedule::Timeline;
pub use shrink::shrink;
#[cfg(feature = "peers")]
#[doc(hidden)]
pub use subject::fory;
pub use subject::{Abilities, Failure, Maker, Outcome, Subject, Wire, reference, scheduling_point};
pub use target::{Case, CaseError, Shape, Target};

#[cfg(test)]
#[global_allocator]
static METER: meter::Meter = meter::Meter::new(std::alloc::System);
