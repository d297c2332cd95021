//! The engine's tasks for the harness's supervisor. A worker is this program, started again.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use truecopy_harness::Finding;
use truecopy_harness::pipeline::{Case, CaseError, Effort, Pace, Replayed, Trial};
use truecopy_harness::supervisor;
use truecopy_suite::{conventional_test, subjects};

use crate::setup::Setup;
use crate::{EngineError, Result, inputs};

/// The only argument of a process that is to call [`serve`].
pub const WORKER_ARGUMENT: &str = "worker";

/// A target gets a spawned thread's usual stack, and a subject that of a main thread, as in its audit.
const TARGET_STACK_BYTES: usize = 2 << 20;
const SUBJECT_STACK_BYTES: usize = 8 << 20;

const SHRINKING: Effort = Effort {
    candidates: usize::MAX,
    deaths_in_a_shrink: 900,
    time: Duration::from_secs(20),
    ..Effort::USUAL
};

/// Each says what its outcome is.
#[derive(Serialize, Deserialize)]
pub(crate) enum Task {
    /// A `Result<Replayed, CaseError>`.
    Replay(Trial),
    /// A `Case`, which the clean codec passes if a defect is on.
    Shrink(Case, Finding),
    /// A `Found<Vec<u8>>`.
    Fuzz { corpus: Option<OsString>, pace: Pace, time: Duration },
    /// An `Option<Finding>`.
    Conventional,
    /// An `Audits`.
    Audit { seed: u64, findings: OsString },
}

impl Task {
    /// Has a worker do it. `watch` is shown its progress.
    pub fn watched<T: DeserializeOwned>(
        &self,
        setup: &Setup,
        timeout: Duration,
        watch: &mut dyn FnMut(&[u8]),
    ) -> Result<T> {
        // Remembered, because Linux reports a path that does not exist once a rebuild has replaced the file.
        static PROGRAM: LazyLock<io::Result<PathBuf>> = LazyLock::new(env::current_exe);
        let program =
            PROGRAM.as_ref().map_err(|error| EngineError::program("finding this program", error))?;
        let command = || {
            let mut command = Command::new(program);
            command.arg(WORKER_ARGUMENT);
            command
        };
        let limits = setup.limits(timeout);
        supervisor::supervise::<Result<T, String>>(&command, &(setup, self), limits, watch)?
            .map_err(EngineError::Worker)
    }

    pub fn run<T: DeserializeOwned>(&self, setup: &Setup, timeout: Duration) -> Result<T> {
        self.watched(setup, timeout, &mut |_| {})
    }

    fn perform(self, setup: &Setup) -> Result<Value, String> {
        Ok(match self {
            Self::Replay(trial) => json!(setup.runner()?.replay(trial)),
            Self::Shrink(case, finding) => {
                let clean = setup.clean().map(|clean| clean.runner()).transpose()?;
                json!(setup.runner()?.shrink(&case, finding, clean.as_ref(), SHRINKING))
            }
            Self::Fuzz { corpus, pace, time } => {
                let corpus = corpus
                    .map(|folder| inputs::read_all(folder.as_ref()))
                    .transpose()
                    .map_err(|error| error.to_string())?;
                json!(setup.runner()?.paced(pace).fuzz(&corpus.unwrap_or_default(), pace.seed, time))
            }
            Self::Conventional => {
                json!(supervisor::guarded((), || conventional_test(setup.maker())).flatten().err())
            }
            Self::Audit { seed, findings } => {
                let Setup::Subject { name, jar } = setup else {
                    return Err("only a subject is audited".to_owned());
                };
                let audits = subjects::audit(name, seed, jar.as_deref().map(Path::new), findings.as_ref());
                json!(audits.map_err(|error| error.to_string())?)
            }
        })
    }
}

/// Runs `trial` alone in a new process.
pub(crate) fn replay(setup: &Setup, trial: Trial, timeout: Duration) -> Result<Result<Replayed, CaseError>> {
    Task::Replay(trial).run(setup, timeout)
}

/// Does the task of the process that started this one, and exits. It returns only if there is none.
pub fn serve() -> EngineError {
    let Some((setup, task)) = supervisor::task::<(Setup, Task)>() else {
        return EngineError::program("the worker", "only truecopy itself starts one");
    };
    let stack = if setup.subject().is_some() { SUBJECT_STACK_BYTES } else { TARGET_STACK_BYTES };
    supervisor::serve(|| {
        supervisor::on_stack(stack, || task.perform(&setup)).map_err(|error| error.to_string()).flatten()
    })
}
