//! A small stream job, whose input chooses its configuration, its failures and the order of its steps.

use truecopy_harness::{Property, Shape, Source, Verdict};

use crate::checkpoint;
use crate::checkpoint::scenario::{Channels, Configuration, Fault, Scenario, Step, Topology};
use crate::tested::Maker;

const MAX_PARALLELISM: u8 = 4;
const MAX_BACKLOG: u8 = 4;
const MAX_SINK_TICKS: u8 = 3;

pub(crate) struct Checkpoint(pub Maker);

fn configuration(source: &mut Source<'_>) -> Configuration {
    Configuration {
        topology: source.pick(&[
            Topology::Pipeline,
            Topology::Union,
            Topology::Pipeline,
            Topology::MultiInput,
        ]),
        // The cost of a case grows with the square of this, and two subtasks already race.
        parallelism: match source.byte() {
            0..128 => 1,
            128..250 => 2,
            _ => 3,
        },
        channels: source.pick(&[Channels::Local, Channels::Remote, Channels::Mixed, Channels::Remote]),
        alignment_timeout: source.pick(&[
            Some(0),
            Some(0),
            Some(0),
            Some(0),
            Some(2),
            Some(4),
            Some(7),
            None,
        ]),
        buffers_per_channel: source.pick(&[0, 1]),
    }
}

fn fault(source: &mut Source<'_>) -> Fault {
    let count = source.pick(&[1, 1, 0]);
    source.pick(&[Fault::Close, Fault::Map(count), Fault::Snapshot(count), Fault::Restore])
}

fn step(source: &mut Source<'_>) -> Step {
    match source.below(32) {
        0..8 => Step::Rounds(source.pick(&[1, 2, 3, 5])),
        8..16 => Step::Work(source.byte(), source.pick(&[0, 1, 2, 3])),
        16..20 => Step::Send(source.byte()),
        20..22 => Step::Notice(source.byte()),
        22 => Step::Persist(source.byte()),
        23 => Step::Decline(source.byte()),
        24 => Step::Collect,
        25..29 => Step::Trigger,
        29 => Step::Expire,
        30 => Step::Tick,
        _ => Step::Crash,
    }
}

/// The case, with any setting that the shrinker or a user has put out of range brought back into it.
fn in_range(case: &Scenario) -> Scenario {
    let mut scenario = case.clone();
    scenario.configuration.parallelism = case.configuration.parallelism.clamp(1, MAX_PARALLELISM);
    scenario.configuration.buffers_per_channel = case.configuration.buffers_per_channel.min(1);
    scenario.buffer_bytes = case.buffer_bytes.max(1);
    scenario.sink_ticks = case.sink_ticks.clamp(1, MAX_SINK_TICKS);
    scenario.backlog = case.backlog.min(MAX_BACKLOG);
    scenario
}

impl Property for Checkpoint {
    type Case = Scenario;

    fn generate(&self, source: &mut Source<'_>) -> Scenario {
        let configuration = configuration(source);
        let buffer_bytes = match source.byte() {
            tiny @ 248.. => tiny - 247,
            size => 64 - size % 56,
        };
        // A fuzzer keeps what reaches the most code, so the largest cases set its speed. A job that is
        // large in one way is therefore kept short.
        let widest = if configuration.topology == Topology::Pipeline { 2 } else { 1 };
        let is_large = configuration.parallelism > widest || buffer_bytes < 8;
        let (most_records, most_checkpoints, most_faults, most_steps) =
            if is_large { (2, 1, 1, 12) } else { (5, 2, 2, 20) };
        Scenario {
            configuration,
            buffer_bytes,
            backlog: source.pick(&[1, 2, 0, MAX_BACKLOG]),
            sink_ticks: source.pick(&[1, 2, MAX_SINK_TICKS]),
            records: Some(1 + source.below(most_records) as u8),
            interval: source.pick(&[0, 2, 4, 6]),
            checkpoints: source.pick(&[0, 1, 1, most_checkpoints]),
            seed: source.byte().into(),
            faults: source.several(0, most_faults, fault),
            steps: source.several(0, most_steps, step),
        }
    }

    fn check(&self, case: &Scenario) -> Verdict {
        let ending = checkpoint::run(&in_range(case), self.0, false);
        ending.finding.map_or(Ok(Shape { values: ending.totals.records as usize, ..Shape::default() }), Err)
    }

    fn describe(&self, case: &Scenario) -> Vec<String> {
        let case = in_range(case);
        let records = case.records.map_or("no limit".to_owned(), |count| count.to_string());
        let mut lines = vec![
            format!("job: {}", case.configuration),
            format!("bytes in a buffer: {}; backlog allowed: {}", case.buffer_bytes, case.backlog),
            format!("records for each source: {records}; ticks that a sink takes: {}", case.sink_ticks),
            format!("checkpoints required: {}; ticks between them: {}", case.checkpoints, case.interval),
        ];
        lines.extend((1..).zip(case.faults).map(|(number, fault)| format!("failure {number}: {fault}")));
        lines.extend((1..).zip(case.steps).map(|(number, step)| format!("step {number}: {step:?}")));
        lines.push(format!("then fair rounds to the end, from seed {}", case.seed));
        lines
    }

    fn trace(&self, case: &Scenario) -> Vec<String> {
        checkpoint::run(&in_range(case), self.0, true).trace()
    }
}
