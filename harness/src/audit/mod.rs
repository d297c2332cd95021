//! Auditing anyone's serde format: what it changes, refuses or crashes on.
//!
//! A sample travels one way: [`model`] generates it, [`trial`] puts it through the format, [`control`] says
//! whether serde is to blame, [`reduce`] shrinks it, [`classify`] or [`cause`] names it, and [`reproducer`] writes its test.
//! Only [`format`] and the model's `Serialize` and `Deserialize` are compiled for each format.

mod cause;
mod classify;
mod control;
#[allow(missing_docs)]
pub(crate) mod format;
#[allow(missing_docs)]
pub mod fuzz;
#[allow(missing_docs)]
mod hostile;
mod loss;
#[allow(missing_docs)]
pub(crate) mod model;
mod reduce;
mod report;
mod reproducer;
#[allow(missing_docs)]
pub(crate) mod survey;
mod trial;

pub use cause::Cause;
pub use format::SerdeFormat;
pub use loss::{Feature, Harm, Loss};
pub use report::{FormatExample, FormatFinding, FormatReport};

use crate::AuditError;

/// The seed of [`audit`].
pub const DEFAULT_AUDIT_SEED: u64 = 1;

/// Finds what the format `F` loses. [`SerdeFormat`] has an example.
///
/// The format runs in a child process, so that a crash or a hang is a finding. The child is this program, or
/// this test, started again: whatever comes before the call runs there too, with no input and its output discarded.
///
/// # Panics
///
/// If the child cannot be run. [`try_audit`] returns that as an error.
pub fn audit<F: SerdeFormat>() -> FormatReport {
    try_audit::<F>(DEFAULT_AUDIT_SEED).unwrap_or_else(|error| panic!("{error}"))
}

/// As [`audit`], with a seed of your choice. The same seed gives the same samples.
pub fn try_audit<F: SerdeFormat>(seed: u64) -> Result<FormatReport, AuditError> {
    survey::run(&format::Format::of::<F>(), seed)
}

/// The body of a cargo-fuzz target for the format `F`. It runs in this process.
///
/// ```text
/// fuzz_target!(|input: &[u8]| truecopy_harness::fuzz_format::<Mine>(input));
/// ```
///
/// # Panics
///
/// On a loss that is not among [`SerdeFormat::KNOWN_LOSSES`], with the shrunk example and its test.
pub fn fuzz_format<F: SerdeFormat>(input: &[u8]) {
    fuzz::run(&format::Format::of::<F>(), input);
}
