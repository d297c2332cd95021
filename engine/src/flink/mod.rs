//! The real Flink, behind a Java program that runs as a child process. `docs/bridge-protocol.md` has its requests.

mod bridge;
mod classes;
#[cfg(test)]
mod differential;
mod stopwatch;
mod subject;
mod tools;
#[cfg(test)]
mod upgrades;
mod values;

use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::json;

use self::bridge::{Bridge, Tuning};
pub use self::classes::{Descriptor, Registrations, describe};
pub use self::stopwatch::{Pass, Stopwatch};
pub use self::subject::JavaCodec;
use truecopy_harness::internals::schedule::locked;
use truecopy_harness::{GraphReport, SubjectAudit};

use self::subject::Remote;
use self::values::JavaValues;
use super::Result;

const RACE_TRIALS: u32 = 60;

/// A running JVM that knows the sample classes.
pub struct Flink(Arc<Mutex<Bridge>>);

/// What became of a task that copies its state while a checkpoint is being written.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Race {
    /// Each ends at its first exception.
    pub trials: u64,
    /// Copies and writes, in all trials.
    pub calls: u64,
    /// Trials that ended in an exception.
    pub crashes: u64,
    /// The crashes that were an index of -1.
    pub index_minus_one: u64,
    /// Calls that succeeded with a wrong copy, or with bytes that do not restore.
    pub wrong_values: u64,
    /// Whether a thread never came back, which ends the trials.
    pub hung: bool,
    /// The root cause of one crash.
    pub example: Option<String>,
}

impl Race {
    /// Whether nothing went wrong.
    pub fn is_clean(&self) -> bool {
        self.crashes == 0 && self.wrong_values == 0 && !self.hung
    }
}

impl Flink {
    /// Without a `jar`, it takes the one in `FLINK_HOME`.
    pub fn start(jar: Option<&Path>) -> Result<Self> {
        Bridge::start(jar, tools::SAMPLES, &[], Tuning::QuickStart)
            .map(|bridge| Self(Arc::new(Mutex::new(bridge))))
    }

    /// The versions of Flink, Jackson and Java.
    pub fn about(&self) -> String {
        locked(&self.0).about.clone()
    }

    /// Puts generated Java values through `codec`.
    pub fn audit(&self, codec: JavaCodec, settings: SubjectAudit) -> GraphReport {
        settings.run_with(&|| Box::new(Remote::new(&self.0, codec)), &JavaValues(&self.0))
    }

    /// Runs the checkpoint crash, with one serializer for both threads if `shared`, and else with a duplicate.
    /// The threads run freely, so the counts vary.
    pub fn race(&self, shared: bool) -> Result<Race> {
        let mut bridge = locked(&self.0);
        let race: Race =
            bridge.demand_slowly(&json!({"op": "race", "trials": RACE_TRIALS, "shared": shared}))?;
        if race.hung {
            bridge.stop();
        }
        Ok(race)
    }
}
