//! The checks at the end of a run: Flink's counters, and the sinks' values against the sources'.

use serde::Serialize;
use truecopy_harness::{Finding, FindingKind, Oracle};

use super::job::Job;
use super::operator::{Role, Seen};
use crate::oracle::finding;

/// The figures of one run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// Values that the sources emitted, not counting those that a failure took back.
    pub records: u64,
    /// Of those, the ones that never reached their sink.
    pub lost: u64,
    /// Values that a sink received beyond those.
    pub duplicates: u64,
    /// Values that a sink received after a larger one from the same source subtask.
    pub out_of_order: u64,
    /// Restarts.
    pub failures: u32,
    /// Complete checkpoints.
    pub checkpoints: u32,
    /// In-flight bytes that tasks wrote to checkpoints.
    pub saved_bytes: u64,
    /// In-flight bytes that restarts put back into channels.
    pub replayed_bytes: u64,
}

pub(super) fn judge(job: &Job<'_>) -> (Totals, Option<Finding>) {
    let parallelism = job.layout.parallelism;
    // Where there are three sources, they all end at the same count, and a value is passed on once.
    let counts = Vec::from_iter(job.source_counts().take(parallelism));
    let sinks = Vec::from_iter(job.tasks.iter().filter_map(|task| task.operator.seen()));
    let mut totals = Totals { checkpoints: job.coordinator.completed, ..job.trace.totals };
    let at_the_sinks = check_sinks(&counts, &sinks, &mut totals);
    let failures = job.scenario.faults.len() as u32 + job.crashes;
    (totals, at_the_sinks.or_else(|| check_counts(&totals, failures, job.scenario.checkpoints.into())))
}

/// `counts` are the number of values that each source subtask emitted.
pub(super) fn check_sinks(counts: &[i64], sinks: &[Seen<'_>], totals: &mut Totals) -> Option<Finding> {
    let (parallelism, mut first) = (counts.len(), None);
    let mut report = |kind, sink, problem: &dyn Fn() -> String| {
        first.get_or_insert_with(|| {
            Finding::new(Oracle::ExactlyOnce, kind, format!("sink[{sink}] {}", problem()))
        });
    };
    let mut expected = vec![Vec::new(); parallelism];
    for (subtask, &count) in (0..).zip(counts) {
        for value in (0..count).map(|round| round * parallelism as i64 + subtask) {
            expected[Role::Sink.subtask_for(value, parallelism)].push(value);
            totals.records += 1;
        }
    }
    for (sink, (expected, seen)) in expected.iter_mut().zip(sinks).enumerate() {
        expected.sort_unstable();
        let mut arrived = vec![false; expected.len()];
        for value in seen.values {
            if expected.binary_search(value).map_or(true, |at| std::mem::replace(&mut arrived[at], true)) {
                totals.duplicates += 1;
                report(FindingKind::Duplicated, sink, &|| format!("received record {value} once too often"));
            }
        }
        for (value, _) in expected.iter().zip(arrived).filter(|(_, arrived)| !arrived) {
            totals.lost += 1;
            report(FindingKind::Lost, sink, &|| format!("never received record {value}"));
        }
        totals.out_of_order += seen.out_of_order;
        for (kind, what, count) in [
            (FindingKind::Reordered, "records out of order", seen.out_of_order),
            (FindingKind::Duplicated, "duplicates", seen.duplicates),
            (FindingKind::Lost, "gaps", seen.gaps),
        ] {
            if count > 0 {
                report(kind, sink, &|| format!("counted {what}: {count}"));
            }
        }
    }
    first
}

pub(super) fn check_counts(totals: &Totals, failures: u32, checkpoints: u32) -> Option<Finding> {
    let message = if totals.failures != failures {
        format!("the job failed {} times, and not {failures}", totals.failures)
    } else if totals.checkpoints < checkpoints {
        format!("{} checkpoints completed, of the {checkpoints} required", totals.checkpoints)
    } else {
        return None;
    };
    Some(finding!(ExactlyOnce, Miscounted, "{message}"))
}
