//! A deterministic model of a stream job that takes checkpoints, fails and recovers.
//!
//! It is the scenario of Flink's `UnalignedCheckpointITCase` on one thread and in virtual time. A
//! [`Scenario`] makes every choice, so it always gives the same trace. Records cross channels only as
//! bytes that the subject wrote, and all that survives a failure is in the subject's snapshots.
//!
//! The job never reads the [`ledger`], which watches it in order to say where a record went wrong.

mod channel;
mod coordinator;
pub(crate) mod flink;
mod job;
mod layout;
mod ledger;
mod operator;
pub(crate) mod protocol;
pub(crate) mod record;
pub(crate) mod scenario;
mod storage;
mod task;
#[cfg(test)]
mod tests;
mod trace;
mod verdict;

use truecopy_harness::{Finding, panics};

use crate::tested::Maker;
use job::Job;
use layout::Layout;
use scenario::Scenario;
use trace::Trace;

pub use verdict::Totals;

/// How a scenario ended.
pub(crate) struct Ending {
    pub totals: Totals,
    pub finding: Option<Finding>,
    layout: Layout,
    trace: Trace,
}

impl Ending {
    /// A line for each event, if the run was traced.
    pub fn trace(&self) -> Vec<String> {
        self.trace.lines(&self.layout)
    }
}

/// Plays the scenario's steps, drains the job fairly, and judges it.
pub(crate) fn run(scenario: &Scenario, make: Maker, traced: bool) -> Ending {
    let layout = Layout::of(&scenario.configuration);
    let mut job = Job::new(scenario, &layout, make(), traced);
    let stopped = panics::catch(|| job.play().and_then(|()| job.drain())).flatten().err();
    let (totals, at_the_end) = verdict::judge(&job);
    // The ledger knows the channel and the checkpoint, so it speaks first.
    let (finding, trace) = (job.ledger.finding.or(stopped).or(at_the_end), job.trace);
    Ending { totals, finding, layout, trace }
}
