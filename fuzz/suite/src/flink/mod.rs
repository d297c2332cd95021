//! The real Flink, behind a Java program that runs as a child process. `docs/kryo.md` has its requests.

mod bridge;
mod classes;
#[cfg(test)]
mod differential;
mod error;
mod serializers;
mod stopwatch;
mod tools;
#[cfg(test)]
mod upgrades;
mod values;

pub(crate) use self::bridge::Bridge;
pub use self::classes::{Descriptor, Registrations, describe};
pub use self::error::FlinkError;
pub use self::stopwatch::{Pass, Stopwatch};
pub(crate) use self::tools::CONTRACT;
#[cfg(test)]
pub(crate) use self::tools::dist_jar_in;

type Result<T, E = FlinkError> = std::result::Result<T, E>;
