//! truecopy's fuzz targets, and the planted defects that prove their oracles can fail.
//!
//! A finding travels one way: bytes, generator, case, subject, oracle, finding, shrinker. A [`Target`] ties one
//! generator to its oracles, and serves every engine. A [`Defect`] is a subject with a known fault.
//!
//! This crate serves truecopy's own tools, and its API is outside the compatibility promise.
//!
//! ```
//! use truecopy_harness::reference;
//! use truecopy_suite::{Defect, Target};
//!
//! let target = Target::named("type_fidelity").unwrap();
//! let faulty = Defect::named("untyped-json").unwrap().maker();
//! let input = (0..=u8::MAX).map(|byte| [byte; 8]).find(|input| target.run(input, faulty).is_err());
//! assert!(target.run(&input.unwrap(), reference).is_ok());
//! ```

mod checkpoint;
mod conventional;
mod defects;
pub mod explain;
#[allow(missing_docs, reason = "it serves the bridge to Flink, and says only what names do not")]
pub mod java;
mod oracle;
mod parts;
mod target;
mod targets;

pub use checkpoint::Totals;
pub use checkpoint::flink::{Simulation, simulate};
pub use checkpoint::scenario::{Channels, Configuration, Topology};
pub use conventional::conventional_test;
pub use defects::Defect;
pub use target::{Case, CaseError, Target};
pub use targets::by_name;
pub use truecopy_harness::internals::plan::Shape;

#[cfg(test)]
#[global_allocator]
static METER: truecopy_harness::internals::meter::Meter =
    truecopy_harness::internals::meter::Meter::new(std::alloc::System);
