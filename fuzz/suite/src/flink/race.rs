//! The checkpoint crash, in the real Kryo. Its threads run freely, so the counts vary.

use serde::{Deserialize, Serialize};
use serde_json::json;
use truecopy_harness::FindingKind;

use super::{Bridge, FlinkError, Result};

const TRIALS: u32 = 60;

/// One thread copies list state while another writes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckpointCrash {
    /// Through one serializer.
    pub shared: Race,
    /// Each through its own.
    pub duplicated: Race,
}

/// What became of a task that copies its state while a checkpoint is being written.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Race {
    /// Each ends at its first exception.
    pub trials: u64,
    /// Copies and writes, in all trials.
    pub calls: u64,
    /// Trials that ended in an exception, or in the death of the JVM.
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

impl Bridge {
    pub fn checkpoint_crash(&self) -> Result<CheckpointCrash> {
        self.allow_slow_requests();
        Ok(CheckpointCrash { shared: self.race(true, TRIALS)?, duplicated: self.race(false, TRIALS)? })
    }

    fn race(&self, shared: bool, trials: u32) -> Result<Race> {
        match self.ask::<Race>(&json!({"op": "race", "trials": trials, "shared": shared}))? {
            Ok(race) => {
                if race.hung {
                    self.connection().stop();
                }
                Ok(race)
            }
            // Kryo reads fields through `Unsafe`, so a race can kill the JVM, and the counts so far with it.
            Err(death) if death.kind() == FindingKind::Crash && trials > 0 => {
                let rest = self.race(shared, trials - 1)?;
                let example = Some(format!("the JVM itself died: {}", death.message()));
                Ok(Race { trials: rest.trials + 1, crashes: rest.crashes + 1, example, ..rest })
            }
            Err(failure) => Err(FlinkError::failed("Java", failure.message())),
        }
    }
}

#[test]
#[ignore = "needs a JDK and FLINK_HOME"]
fn a_race_that_kills_the_jvm_counts_as_a_crash() {
    let source = include_str!("../../java/bridge/Race.java");
    let deadly =
        source.replace("int done = 0;", "int done = 0; if (trials == 2) Runtime.getRuntime().halt(3);");
    let bridge = Bridge::start(None, &[("Race.java", deadly.leak())], &[], &[]).unwrap();
    let race = bridge.race(false, 2).unwrap();
    assert_eq!((race.trials, race.crashes), (2, 1));
    assert!(race.example.unwrap().ends_with("3), and last said: nothing"));
}
