//! truecopy's fuzz targets, the planted defects that prove their checks can fail, and the serializers that it audits.
//!
//! A [`Target`] names a [`Property`](truecopy_harness::Property) of our codec. A [`Defect`] is that codec with a known
//! fault. This crate serves truecopy's own tools, and its API is outside the compatibility promise.
//!
//! ```
//! use truecopy_suite::{Defect, Target, reference};
//!
//! let target = Target::named("type_fidelity").unwrap();
//! let faulty = target.runner(Defect::named("untyped-json").unwrap().maker());
//! let input = (0..=u8::MAX).map(|byte| [byte; 8]).find(|input| faulty.run(input).is_err());
//! assert!(target.runner(reference).run(&input.unwrap()).is_ok());
//! ```

mod checkpoint;
mod conventional;
mod defects;
pub mod explain;
pub mod flink;
#[allow(missing_docs, reason = "it serves the bridge to Flink, and says only what names do not")]
pub mod java;
pub mod job;
mod oracle;
mod parts;
mod scale;
pub mod subjects;
mod target;
mod targets;
mod tested;

pub use checkpoint::Totals;
pub use checkpoint::flink::{Simulation, simulate};
pub use checkpoint::scenario::{Channels, Configuration, Topology};
pub use conventional::conventional_test;
pub use defects::{Defect, Difficulty};
pub use target::Target;
pub use targets::by_name;
pub use tested::{Maker, Tested, Wire, reference};

#[cfg(test)]
#[global_allocator]
static METER: truecopy_harness::meter::Meter = truecopy_harness::meter::Meter::new(std::alloc::System);
