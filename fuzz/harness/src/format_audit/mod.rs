//! Auditing anyone's serde format: what it changes, refuses or crashes on.
//!
//! [`model`] generates a sample, [`trial`] puts it through the format, and [`route`] through its other functions.
//! [`control`] says whether serde is to blame, [`reduce`] shrinks it, [`filing`] names it, [`declaration`] says whether
//! it is known, and [`reproducer`] writes its test. [`hostile`], [`reread`], [`history`] and [`growth`] are the other
//! kinds of case. [`property`] offers them all to the pipeline, and [`rounds`] chooses an audit's. Only [`format`] and
//! the model's `Serialize` and `Deserialize` are compiled for each format.

mod case;
mod cause;
mod classify;
mod control;
mod declaration;
mod detail;
mod failure;
mod filing;
mod format;
mod growth;
mod history;
mod hostile;
mod loss;
mod model;
mod property;
mod reduce;
mod report;
mod reproducer;
mod reread;
mod rounds;
mod route;
mod stray;
mod symptom;
#[cfg(test)]
mod tests;
mod trial;

pub use case::FormatCase;
pub use cause::Cause;
pub use format::{FormatAudit, SerdeFormat};
pub use loss::{Feature, Harm, Loss};
pub use report::{FormatExample, FormatFinding, FormatReport};

use crate::pipeline::{Archive, Runner};
use crate::supervisor::rerun;
use crate::{AuditError, Property, Source};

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
    audit_in_child(&FormatAudit::of::<F>(), seed)
}

fn audit_in_child(format: &FormatAudit, seed: u64) -> Result<FormatReport, AuditError> {
    let (name, _) = rerun::next_names(&format.name());
    rerun::replay_if_asked(&name, |trial| {
        let replay = || Runner::of_subject(&name, *format).replay(trial);
        crate::supervisor::on_stack(hostile::nesting::READING_STACK_BYTES, replay)
            .expect("a thread can be started")
    });
    let archive = Archive::of_this_test(&name);
    let audit = || format.audit(seed, archive).map_err(|error| error.to_string());
    let conclude = |outcome: Result<Result<_, String>, _>| Ok(outcome?.map_err(std::io::Error::other)?);
    rerun::in_child(format!("{:?} {seed}", (format.id)()), audit, conclude)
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
    fuzz(&FormatAudit::of::<F>(), input);
}

fn fuzz(format: &FormatAudit, input: &[u8]) {
    if let Err(found) = format.check_new(format.generate(&mut Source::new(input))) {
        let finding =
            FormatFinding::new(format, &found, false, vec![FormatExample::new(&found, &found, None)]);
        let (test, loss) = (finding.examples[0].test(), finding.examples[0].declaration());
        panic!("{finding}\n{test}\nTo accept this loss, add {loss} to KNOWN_LOSSES.");
    }
}
