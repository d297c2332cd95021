//! The model really reaches the situations that it exists for, and each of its checks can fail.

use std::sync::LazyLock;

use truecopy::Graph;
use truecopy_harness::{FindingKind, Property, Source};

use super::channel::Channel;
use super::job::Job;
use super::layout::Layout;
use super::operator::{Operator, Role};
use super::protocol::{InFlight, Protocol};
use super::record::{PREFIX_BYTES, Record};
use super::scenario::{Channels, Configuration, Fault, Scenario, Step, Topology};
use super::trace::Event::{self, *};
use super::{Totals, run, verdict};
use crate::targets::checkpoint::Checkpoint;
use crate::tested::{Wire, reference};

const SMALLEST: Configuration = Configuration {
    topology: Topology::Pipeline,
    parallelism: 1,
    channels: Channels::Local,
    alignment_timeout: Some(0),
    buffers_per_channel: 1,
};

/// The events of a scenario that has to pass.
fn events(scenario: &Scenario) -> Vec<Event> {
    let ending = run(scenario, reference, true);
    assert_eq!(ending.finding, None, "{scenario:?}");
    ending.trace.events.iter().map(|&(_, event)| event).collect()
}

macro_rules! happens {
    ($events:expr, $($pattern:pat $(if $guard:expr)?),+ $(,)?) => {$(
        let found = $events.into_iter().any(|event| matches!(*event, $pattern $(if $guard)?));
        assert!(found, "no {}", stringify!($pattern));
    )+};
}

/// The fuzz target's cases for seeded random inputs, with their events.
static FUZZED: LazyLock<Vec<(Scenario, Vec<Event>)>> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(1);
    let case = |_| {
        let input = Vec::from_iter((0..80).map(|_| random.u8(..)));
        let scenario = Checkpoint(reference).generate(&mut Source::new(&input));
        let events = events(&scenario);
        (scenario, events)
    };
    (0..1000).map(case).collect()
});

#[test]
fn fuzzed_cases_reach_every_part_of_the_protocol() {
    happens!(
        FUZZED.iter().flat_map(|(_, events)| events),
        Backpressure { .. },
        Writes { split_after: Some(1..PREFIX_BYTES), .. },
        SavesInput { partial: 1..PREFIX_BYTES, .. },
        SavesInput { partial: PREFIX_BYTES.., .. },
        SavesInput { recovered: 1.., .. },
        Overtakes { buffers: 2.., .. },
        ArrivesLate { .. },
        Replays { input: 1.., output: 1.., .. },
        ReadsBarrier { blocks: true, .. },
        AlignmentTimesOut { .. },
        Expired { .. },
        Aborted { .. },
        Abandons { .. },
        LateBarrier { .. },
        LateReply { .. },
        Fails(None),
        Fails(Some(Fault::Map(_))),
        Fails(Some(Fault::Snapshot(_))),
        Fails(Some(Fault::Restore)),
        Fails(Some(Fault::Close)),
    );
}

#[test]
fn a_checkpoint_that_expired_or_was_aborted_never_completes_though_its_replies_arrive() {
    let (mut late_for_expired, mut late_for_aborted) = (0, 0);
    for (_, events) in FUZZED.iter() {
        for event in events {
            let (dropped, late) = match *event {
                Expired { checkpoint } => (checkpoint, &mut late_for_expired),
                Aborted { checkpoint, .. } => (checkpoint, &mut late_for_aborted),
                _ => continue,
            };
            assert!(!events.contains(&Completed { checkpoint: dropped }));
            let is_late =
                |event: &&Event| matches!(event, LateReply { checkpoint, .. } if *checkpoint == dropped);
            *late += events.iter().filter(is_late).count();
        }
    }
    assert!(late_for_expired > 0 && late_for_aborted > 0, "{late_for_expired}, {late_for_aborted}");
}

#[test]
fn aligned_checkpoints_save_no_channel_bytes() {
    let aligned = FUZZED.iter().filter(|(scenario, _)| scenario.configuration.alignment_timeout.is_none());
    let events = Vec::from_iter(aligned.flat_map(|(_, events)| events.iter().copied()));
    happens!(&events, Backpressure { .. }, Starts { checkpoint: Some(_) });
    assert!(!events.iter().any(|event| matches!(event, Acknowledges { bytes: 1.., .. })));
}

#[test]
fn a_scenario_always_gives_the_same_trace() {
    FUZZED.iter().take(200).for_each(|(scenario, first)| assert_eq!(events(scenario), *first));
}

#[test]
fn the_five_failures_come_in_turn_and_one_restores_a_checkpoint_taken_during_recovery() {
    for topology in [Topology::Pipeline, Topology::MultiInput, Topology::Union] {
        let configuration = Configuration { topology, parallelism: 5, channels: Channels::Mixed, ..SMALLEST };
        let events = events(&configuration.under_five_failures(1));
        let failures = events.iter().filter_map(|event| if let Fails(fault) = event { *fault } else { None });
        let expected = [Fault::Map(2), Fault::Snapshot(5), Fault::Map(7), Fault::Restore, Fault::Close];
        assert_eq!(Vec::from_iter(failures), expected);
        happens!(&events, Backpressure { .. }, Overtakes { .. }, ArrivesLate { .. });
        let is_restored = |checkpoint| events.contains(&Starts { checkpoint: Some(checkpoint) });
        happens!(&events, SavesInput { checkpoint, recovered: 1.., .. } if is_restored(checkpoint));
    }
}

#[test]
fn a_timeout_turns_an_aligned_checkpoint_into_an_unaligned_one() {
    let configuration = Configuration { parallelism: 5, alignment_timeout: Some(5), ..SMALLEST };
    let events = events(&configuration.under_five_failures(1));
    happens!(&events, AlignmentTimesOut { .. }, Overtakes { .. }, Replays { .. });
}

/// Three records, and no checkpoint or failure.
fn quiet() -> Scenario {
    Scenario {
        configuration: SMALLEST,
        buffer_bytes: 64,
        backlog: 4,
        sink_ticks: 1,
        records: Some(3),
        interval: 0,
        checkpoints: 0,
        faults: Vec::new(),
        steps: Vec::new(),
        seed: 0,
    }
}

#[test]
fn a_newer_barrier_aborts_a_checkpoint_before_the_notice_does() {
    let source =
        [Step::Trigger, Step::Notice(0), Step::Expire, Step::Trigger, Step::Notice(0), Step::Notice(0)];
    let check = [Step::Work(1, 0), Step::Work(1, 0), Step::Notice(1)];
    let events = events(&Scenario { checkpoints: 1, steps: [&source[..], &check].concat(), ..quiet() });
    happens!(&events, Abandons { task: 1, checkpoint: 1 }, LateNotice { task: 1, checkpoint: 1 });
    happens!(&events, Completed { checkpoint: 2 });
}

#[test]
fn a_lost_first_or_last_record_is_caught_though_flinks_counters_stay_at_zero() {
    for (stolen, gaps) in [(0, 0), (1, 1), (2, 0)] {
        let (scenario, layout) = (quiet(), Layout::of(&SMALLEST));
        let mut job = Job::new(&scenario, &layout, reference(), false);
        job.play().unwrap();
        for value in 0..3 {
            assert!((0..4).all(|task| job.work(task, 0).is_ok()));
            if value == stolen {
                job.channels[3] = Channel::new(layout.channels[3], Protocol::default(), InFlight::default());
            }
            assert!(job.work(4, 0).is_ok());
        }
        job.drain().unwrap();

        let seen = job.tasks[4].operator.seen().unwrap();
        assert_eq!((seen.out_of_order, seen.duplicates, seen.gaps), (0, 0, gaps));
        let (totals, at_the_sinks) = verdict::judge(&job);
        assert_eq!((totals.records, totals.lost), (3, 1));
        assert_eq!(at_the_sinks.unwrap().message(), format!("sink[0] never received record {stolen}"));
        let blamed = format!("record {stolen} was lost on channel map[0] -> sink[0]");
        assert!(job.ledger.finding.unwrap().message().starts_with(&blamed));
    }
}

#[test]
fn a_sink_counts_what_is_repeated_or_out_of_order() {
    for (values, kind, expected) in
        [(&[0, 1, 1, 2][..], FindingKind::Duplicated, (1, 0)), (&[0, 2, 1], FindingKind::Reordered, (0, 1))]
    {
        let mut sink = Operator::new(&*reference(), Role::Sink, 1, Role::Sink.initial_state(1)).unwrap();
        values.iter().for_each(|&value| assert_eq!(sink.process(Record { source: 0, value }).unwrap(), None));
        let mut totals = Totals::default();
        let finding = verdict::check_sinks(&[3], &[sink.seen().unwrap()], &mut totals);
        assert_eq!(finding.unwrap().kind(), kind);
        assert_eq!((totals.duplicates, totals.out_of_order), expected);
    }
}

#[test]
fn the_failure_count_is_exact_and_the_checkpoint_count_a_minimum() {
    let passes = |failures, checkpoints| {
        verdict::check_counts(&Totals { failures, checkpoints, ..Totals::default() }, 5, 10).is_none()
    };
    assert!(passes(5, 10) && passes(5, 11));
    assert!(!passes(4, 10) && !passes(6, 10) && !passes(5, 9));
}

#[test]
fn a_value_without_the_header_is_refused() {
    let (mut graph, mut frame) = (Graph::new(), vec![0; PREFIX_BYTES]);
    let bare = graph.tuple([0_i64, 7]).unwrap();
    reference().write_on(graph.view(bare).unwrap(), Wire::default(), &mut frame).unwrap();
    let refusal = Record::read(&mut *reference(), &frame).unwrap_err();
    assert_eq!(refusal.to_string(), "0x0000000000000007 lacks the header");
}

#[test]
fn a_job_that_cannot_finish_is_a_finding() {
    let (scenario, layout) = (quiet(), Layout::of(&SMALLEST));
    let mut job = Job::new(&scenario, &layout, reference(), false);
    job.play().unwrap();
    job.channels[3].is_blocked = true;
    let finding = job.drain().unwrap_err();
    assert_eq!(finding.kind(), FindingKind::Stalled);
    assert!(finding.message().contains("map[0] -> sink[0]"), "{finding}");
}
