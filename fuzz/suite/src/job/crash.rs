//! The checkpoint crash, in the real Kryo: one thread copies list state while another writes it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use truecopy_harness::pipeline::{Archive, Search};
use truecopy_harness::{Finding, FindingKind};

use super::case::{Job, Subject};
use super::report::{JobFinding, Tally};
use super::rounds::{EFFORT, Rounds, Settings};
use super::{Result, SUBJECT, Session, races};
use crate::flink::FlinkError;

/// One thread copies list state while another writes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckpointCrash {
    /// Through one serializer.
    pub shared: Race,
    /// Each through its own.
    pub duplicated: Race,
}

/// What became of a task that copies its state while a checkpoint is being written. Saved results hold this.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Race {
    /// Each stops the copy at another place, for the whole of the write.
    pub trials: u64,
    /// Copies and writes, in all trials.
    pub calls: u64,
    /// Trials that ended in an exception, or in the death of the JVM.
    pub crashes: u64,
    /// The crashes that were an index of -1.
    pub index_minus_one: u64,
    /// Trials that gave a wrong copy, or bytes that do not restore.
    pub wrong_values: u64,
    /// Whether a thread never came back, which ends the trials.
    pub hung: bool,
    /// The root cause of one crash.
    pub example: Option<String>,
    /// That crash, shrunk and saved, or else a wrong value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<JobFinding>,
}

impl Race {
    /// Whether nothing went wrong.
    pub fn is_clean(&self) -> bool {
        self.crashes == 0 && self.wrong_values == 0 && !self.hung
    }

    /// Counts the finding of one trial.
    fn count(&mut self, finding: &Finding) -> Failure {
        let failure = match finding.kind() {
            FindingKind::Timeout | FindingKind::Deadlock => Failure::Hang,
            FindingKind::ValueChanged => Failure::WrongValue,
            _ if finding.message().contains("Index -1 ") => Failure::IndexMinusOne,
            _ => Failure::OtherCrash,
        };
        self.crashes += u64::from(matches!(failure, Failure::IndexMinusOne | Failure::OtherCrash));
        self.index_minus_one += u64::from(failure == Failure::IndexMinusOne);
        self.wrong_values += u64::from(failure == Failure::WrongValue);
        self.hung |= failure == Failure::Hang;
        failure
    }
}

/// How a trial went wrong. The one that makes the best example comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Failure {
    IndexMinusOne,
    OtherCrash,
    Hang,
    WrongValue,
}

pub(crate) fn checkpoint_crash(jar: Option<&Path>, seed: u64, findings: &Path) -> Result<CheckpointCrash> {
    let session = Session::start(Job { flink_jar: jar.map(Path::to_owned), ..Job::default() })?;
    let race = |is_shared| race(&session, Settings { seed, is_shared, findings });
    Ok(CheckpointCrash { shared: race(true)?, duplicated: race(false)? })
}

fn race(session: &Session, settings: Settings<'_>) -> Result<Race> {
    let checks = &session.open(&Subject::Own { name: "list-state".to_owned() }, &mut Tally::default());
    let failed = || {
        FlinkError::failed(
            "the checkpoint crash",
            checks.obstacle().unwrap_or("a call fails alone".to_owned()),
        )
    };
    let values = Rounds::new(&checks, settings, Tally::default()).find_values().ok_or_else(failed)?;
    let unswitched = races::checkpoint(settings.is_shared);
    let forks =
        checks.run(&checks.race(&values, unswitched.clone())).forks.into_iter().next().ok_or_else(failed)?;
    let (mut race, mut failures) = (Race::default(), Vec::new());
    for fork in races::chosen(&forks, races::MOST_SINGLES, &mut fastrand::Rng::with_seed(settings.seed)) {
        let case = checks.race(&values, unswitched.scheduled(vec![fork]));
        (race.trials, race.calls) = (race.trials + 1, race.calls + 2);
        let Some(finding) = checks.run(&case).finding else { continue };
        failures.push((race.count(&finding), case, finding));
        if race.hung {
            break;
        }
    }
    if let Some((_, case, finding)) = failures.into_iter().min_by_key(|(failure, ..)| *failure) {
        let mut search = Search::new(&checks, EFFORT);
        search.report(case, finding);
        let mut archive = Archive::in_folder(settings.findings, SUBJECT);
        race.finding = search.finish().groups.first().map(|group| JobFinding::saved(group, &mut archive));
        race.example =
            race.finding.as_ref().filter(|_| race.crashes > 0).map(|it| it.finding.message().to_owned());
    }
    checks.obstacle().map_or(Ok(race), |_| Err(failed()))
}

#[cfg(test)]
fn counted(findings: &[(FindingKind, &str)]) -> (Race, Vec<Failure>) {
    let finding = |&(kind, message)| Finding::new(truecopy_harness::Oracle::Survives, kind, message);
    let mut race = Race::default();
    let failures = findings.iter().map(finding).map(|finding| race.count(&finding)).collect();
    (race, failures)
}

#[test]
fn a_race_that_kills_the_jvm_counts_as_a_crash() {
    for death in [FindingKind::Crash, FindingKind::StackOverflow, FindingKind::OutOfMemory] {
        let (race, _) = counted(&[(death, "it ended with status 3")]);
        assert_eq!((race.crashes, race.index_minus_one, race.wrong_values, race.hung), (1, 0, 0, false));
        assert!(!race.is_clean());
    }
}

#[test]
fn neither_a_hang_nor_a_wrong_value_counts_as_a_crash() {
    for (kind, wrong_values, hung) in [
        (FindingKind::Timeout, 0, true),
        (FindingKind::Deadlock, 0, true),
        (FindingKind::ValueChanged, 1, false),
    ] {
        let (race, _) = counted(&[(kind, "it went wrong")]);
        assert_eq!((race.crashes, race.wrong_values, race.hung), (0, wrong_values, hung), "{kind}");
        assert!(!race.is_clean());
    }
}

#[test]
fn index_minus_one_counts_as_a_crash_too_and_is_the_best_example() {
    let (race, failures) = counted(&[
        (FindingKind::Threw, "Index -1 out of bounds for length 16"),
        (FindingKind::Threw, "Index -12 out of bounds for length 16"),
        (FindingKind::ValueChanged, "the copy differs"),
    ]);
    assert_eq!((race.crashes, race.index_minus_one, race.wrong_values), (2, 1, 1));
    assert!(failures.is_sorted_by(|better, worse| better < worse), "{failures:?}");
}

#[test]
#[ignore = "needs a JDK, FLINK_HOME and FLINK1_HOME"]
fn index_minus_one_replays_100_times_on_both_flinks_and_a_duplicate_passes() {
    for home in ["FLINK_HOME", "FLINK1_HOME"] {
        let jar =
            crate::flink::dist_jar_in(&Path::new(&std::env::var_os(home).unwrap()).join("lib")).unwrap();
        let findings = tempfile::tempdir().unwrap();
        let session = Session::start(Job { flink_jar: Some(jar), ..Job::default() }).unwrap();
        let run =
            |is_shared| race(&session, Settings { seed: 1, is_shared, findings: findings.path() }).unwrap();
        let (shared, duplicated) = (run(true), run(false));
        assert!(duplicated.is_clean() && duplicated.trials > 20, "{duplicated:?}");
        let JobFinding { finding, path, .. } = shared.finding.unwrap();
        assert!(
            shared.index_minus_one > 0 && finding.filing().at.as_deref() == Some("IntArray.pop"),
            "{finding}"
        );

        let saved =
            truecopy_harness::pipeline::SavedFinding::read(&std::fs::read(path.unwrap()).unwrap()).unwrap();
        let case = super::case::Case::deserialize(saved.case.body()).unwrap();
        for round in 0..100 {
            if round % 50 == 0 {
                session.stop();
            }
            assert_eq!(super::JobChecks::replaying(&session).run(&case).finding.as_ref(), Some(&finding));
        }
    }
}
