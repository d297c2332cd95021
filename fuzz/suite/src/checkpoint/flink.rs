//! The runs of Flink's `UnalignedCheckpointITCase`: its configurations, and its five failures.

use serde::Serialize;
use truecopy_harness::{Finding, meter};

use super::Totals;
use super::scenario::{Channels, Configuration, Fault, Scenario, Topology};
use crate::Defect;

const SETUPS: [(Topology, u8, Channels, u8); 11] = [
    (Topology::Pipeline, 1, Channels::Local, 0),
    (Topology::Pipeline, 1, Channels::Remote, 0),
    (Topology::Pipeline, 5, Channels::Local, 0),
    (Topology::Pipeline, 5, Channels::Remote, 0),
    (Topology::Pipeline, 20, Channels::Mixed, 0),
    (Topology::Pipeline, 20, Channels::Mixed, 1),
    (Topology::Pipeline, 20, Channels::Mixed, 5),
    (Topology::MultiInput, 5, Channels::Mixed, 0),
    (Topology::MultiInput, 10, Channels::Mixed, 0),
    (Topology::Union, 5, Channels::Mixed, 0),
    (Topology::Union, 10, Channels::Mixed, 0),
];

const FAULTS: [Fault; 5] = [Fault::Map(2), Fault::Snapshot(5), Fault::Map(7), Fault::Restore, Fault::Close];
const CHECKPOINTS: u8 = 10;

/// Flink's buffers take 4 KiB. These hold two records and a bit, so that a short run fills and splits many.
const BUFFER_BYTES: u8 = 48;

impl Configuration {
    /// Flink's 22: eleven setups, each with 0 and 1 buffers per channel.
    pub fn of_flink() -> Vec<Self> {
        let both = |(topology, parallelism, channels, timeout)| {
            let alignment_timeout = Some(timeout);
            [0, 1].map(|buffers_per_channel| Self {
                topology,
                parallelism,
                channels,
                alignment_timeout,
                buffers_per_channel,
            })
        };
        SETUPS.into_iter().flat_map(both).collect()
    }

    pub(super) fn under_five_failures(self, seed: u64) -> Scenario {
        Scenario {
            configuration: self,
            buffer_bytes: BUFFER_BYTES,
            backlog: 1,
            sink_ticks: 4,
            records: None,
            interval: self.parallelism.saturating_mul(2).max(20),
            checkpoints: CHECKPOINTS,
            faults: FAULTS.to_vec(),
            steps: Vec::new(),
            seed,
        }
    }
}

/// One configuration, run under Flink's five failures.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Simulation {
    /// What was run.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// What was counted.
    #[serde(flatten)]
    pub totals: Totals,
    /// `None` if every check passed.
    pub finding: Option<Finding>,
    /// A line for each event, if that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<String>,
}

/// Runs in the calling process: the job is bounded, and feeds the codec nothing that a defect could die of.
pub fn simulate(
    configuration: Configuration,
    seed: u64,
    defect: Option<&Defect>,
    traced: bool,
) -> Simulation {
    let make = Defect::maker_of(defect);
    let ending = meter::capped(|| super::run(&configuration.under_five_failures(seed), make, traced));
    Simulation { configuration, totals: ending.totals, trace: ending.trace(), finding: ending.finding }
}
