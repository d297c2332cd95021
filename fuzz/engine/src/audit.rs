//! Audits the subjects that are known by name, each in a worker, so that its abort or hang is a finding.

use std::path::Path;

use truecopy_harness::supervisor::Limits;
use truecopy_suite::subjects::{self, Audits, BuiltIn};

use crate::Result;
use crate::setup::Setup;
use crate::worker::Task;

/// Audits each configuration of `subject`, and saves every example under `findings`.
pub fn audit(subject: &BuiltIn, seed: u64, jar: Option<&Path>, findings: &Path) -> Result<Audits> {
    let mut audits = Audits::default();
    for name in subject.ids() {
        audits.extend(if subject.is_remote() {
            // It is in a process of its own already, which its connection supervises.
            subjects::audit(name, seed, jar, findings)
                .map_err(|error| crate::EngineError::Worker(error.to_string()))?
        } else {
            Task::Audit { seed, findings: findings.into() }
                .run(&Setup::of_subject(name, jar), Limits::RUST.processor)?
        });
    }
    Ok(audits)
}
