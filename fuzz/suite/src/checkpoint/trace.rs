//! The clock, and what happened at each tick.

use super::layout::Layout;
use super::scenario::Fault;
use super::verdict::Totals;

/// Keeps a job that never ends from filling memory. It is far more than any of Flink's runs has.
const MAX_EVENTS: usize = 2_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Starts {
        checkpoint: Option<u32>,
    },
    Replays {
        channel: usize,
        input: usize,
        output: usize,
    },
    /// `None` is a crash.
    Fails(Option<Fault>),
    Closes,
    Writes {
        channel: usize,
        value: i64,
        split_after: Option<usize>,
    },
    Reads {
        channel: usize,
        value: i64,
    },
    Backpressure {
        channel: usize,
    },
    Triggered {
        checkpoint: u32,
    },
    Completed {
        checkpoint: u32,
    },
    Expired {
        checkpoint: u32,
    },
    Aborted {
        task: usize,
        checkpoint: u32,
    },
    ReadsBarrier {
        channel: usize,
        checkpoint: u32,
        blocks: bool,
    },
    AlignmentTimesOut {
        task: usize,
        checkpoint: u32,
    },
    Snapshots {
        task: usize,
        checkpoint: u32,
    },
    Overtakes {
        channel: usize,
        checkpoint: u32,
        buffers: usize,
    },
    /// `partial` bytes of a record were in the reader, and `recovered` buffers were still queued.
    SavesInput {
        channel: usize,
        checkpoint: u32,
        bytes: usize,
        partial: usize,
        recovered: usize,
    },
    ArrivesLate {
        channel: usize,
    },
    Acknowledges {
        task: usize,
        checkpoint: u32,
        bytes: usize,
    },
    Abandons {
        task: usize,
        checkpoint: u32,
    },
    LateBarrier {
        channel: usize,
        checkpoint: u32,
    },
    LateNotice {
        task: usize,
        checkpoint: u32,
    },
    LateReply {
        task: usize,
        checkpoint: u32,
    },
}

pub(super) struct Trace {
    pub now: u32,
    /// The figures that follow from events alone.
    pub totals: Totals,
    pub events: Vec<(u32, Event)>,
    room: usize,
}

impl Trace {
    pub fn new(is_kept: bool) -> Self {
        let room = if is_kept { MAX_EVENTS } else { 0 };
        Self { now: 0, totals: Totals::default(), events: Vec::new(), room }
    }

    pub fn note(&mut self, event: Event) {
        match event {
            Event::Fails(_) => self.totals.failures += 1,
            Event::Acknowledges { bytes, .. } => self.totals.saved_bytes += bytes as u64,
            Event::Replays { input, output, .. } => self.totals.replayed_bytes += (input + output) as u64,
            _ => {}
        }
        if self.events.len() < self.room {
            self.events.push((self.now, event));
        }
    }

    pub fn lines(&self, layout: &Layout) -> Vec<String> {
        let lines = self.events.iter().map(|(tick, event)| format!("{tick:>4}  {}", event.words(layout)));
        let cut =
            (self.events.len() == MAX_EVENTS).then(|| format!("(no more than {MAX_EVENTS} events are kept)"));
        lines.chain(cut).collect()
    }
}

impl Event {
    fn words(self, layout: &Layout) -> String {
        use Event::*;
        let who = match self {
            Starts { .. } | Fails(_) | Closes => "job".to_owned(),
            Triggered { .. } | Completed { .. } | Expired { .. } | Aborted { .. } | LateReply { .. } => {
                "coordinator".to_owned()
            }
            AlignmentTimesOut { task, .. }
            | Snapshots { task, .. }
            | Acknowledges { task, .. }
            | Abandons { task, .. }
            | LateNotice { task, .. } => layout.task_name(task),
            Replays { channel, .. }
            | Writes { channel, .. }
            | Reads { channel, .. }
            | Backpressure { channel }
            | ReadsBarrier { channel, .. }
            | Overtakes { channel, .. }
            | SavesInput { channel, .. }
            | ArrivesLate { channel }
            | LateBarrier { channel, .. } => layout.channel_name(channel),
        };
        format!("{who:<27} {}", self.action(layout))
    }

    fn action(self, layout: &Layout) -> String {
        use Event::*;
        match self {
            Starts { checkpoint: None } => "starts afresh".to_owned(),
            Starts { checkpoint: Some(checkpoint) } => format!("restores checkpoint {checkpoint}"),
            Replays { input, output, .. } => {
                format!("replays {input} bytes of input state and {output} of output state")
            }
            Fails(Some(fault)) => format!("FAILS {fault}"),
            Fails(None) => "FAILS by losing a worker".to_owned(),
            Closes => "ends".to_owned(),
            Writes { value, split_after: None, .. } => format!("record {value} is written"),
            Writes { value, split_after: Some(byte), .. } => {
                format!("record {value} is written, split after byte {byte}")
            }
            Reads { value, .. } => format!("record {value} is read"),
            Backpressure { .. } => "is full, and holds up its sender".to_owned(),
            Triggered { checkpoint } => format!("triggers checkpoint {checkpoint}"),
            Completed { checkpoint } => format!("completes checkpoint {checkpoint}"),
            Expired { checkpoint } => format!("lets checkpoint {checkpoint} expire"),
            Aborted { task, checkpoint } => {
                format!("aborts checkpoint {checkpoint}, which {} declined", layout.task_name(task))
            }
            ReadsBarrier { checkpoint, blocks: true, .. } => {
                format!("barrier {checkpoint} is read, and blocks it")
            }
            ReadsBarrier { checkpoint, .. } => format!("barrier {checkpoint} is read unaligned"),
            AlignmentTimesOut { checkpoint, .. } => format!("times out aligning checkpoint {checkpoint}"),
            Snapshots { checkpoint, .. } => format!("takes its snapshot for checkpoint {checkpoint}"),
            Overtakes { checkpoint, buffers, .. } => {
                format!("barrier {checkpoint} overtakes buffers at the sender: {buffers}")
            }
            SavesInput { checkpoint, bytes, partial, recovered, .. } => format!(
                "saves {bytes} bytes of input for checkpoint {checkpoint} \
                (bytes of a partial record: {partial}, recovered buffers: {recovered})"
            ),
            ArrivesLate { .. } => "a buffer arrives between the snapshot and the barrier".to_owned(),
            Acknowledges { checkpoint, bytes, .. } => {
                format!("acknowledges checkpoint {checkpoint}, with {bytes} bytes in flight")
            }
            Abandons { checkpoint, .. } => format!("abandons checkpoint {checkpoint}"),
            LateBarrier { checkpoint, .. } => format!("barrier {checkpoint} is stale, and is ignored"),
            LateNotice { checkpoint, .. } => format!("ignores the late abort of checkpoint {checkpoint}"),
            LateReply { task, checkpoint } => {
                format!("ignores the late reply of {} for checkpoint {checkpoint}", layout.task_name(task))
            }
        }
    }
}
