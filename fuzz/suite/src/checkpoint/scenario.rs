//! Everything that decides a run: the job, its failures, and the order of its steps.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What lies between the sources and the failing map.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topology {
    /// One source, a header check, and an operator with keyed state.
    Pipeline,
    /// Three sources, through two chained minimum emitters.
    MultiInput,
    /// Three sources, into one minimum emitter.
    Union,
}

/// Where the two ends of a channel run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Channels {
    /// On one worker.
    Local,
    /// Each task has a worker of its own.
    Remote,
    /// Subtasks are dealt out to three workers.
    Mixed,
}

/// The settings that Flink's test varies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Configuration {
    /// The shape of the job.
    pub topology: Topology,
    /// Subtasks of each operator, from 1.
    pub parallelism: u8,
    /// Local, remote or mixed.
    pub channels: Channels,
    /// Ticks until a checkpoint's barriers start to overtake. With `None` they never do.
    pub alignment_timeout: Option<u8>,
    /// The room that a remote channel has without borrowing from its task's pool.
    pub buffers_per_channel: u8,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Scenario {
    pub configuration: Configuration,
    pub buffer_bytes: u8,
    /// A task pauses while one of its outputs queues more buffers than this.
    pub backlog: u8,
    /// A sink works on one tick in this many, which makes the backpressure. From 1.
    pub sink_ticks: u8,
    /// How many records each source has, unless a failure needs more. With `None` there is no end to them.
    pub records: Option<u8>,
    /// Ticks from one checkpoint's start to the next.
    pub interval: u8,
    /// How many must complete before the job may end.
    pub checkpoints: u8,
    /// What the failing map does, in turn.
    pub faults: Vec<Fault>,
    pub steps: Vec<Step>,
    /// Orders the turns within each fair round.
    pub seed: u64,
}

/// One failure of the map's subtask 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fault {
    /// On a record, once the subtask knows of this many complete checkpoints.
    Map(u8),
    /// On taking a snapshot, likewise.
    Snapshot(u8),
    Restore,
    Close,
}

/// Tasks and channels are numbered modulo their count. A step that is not enabled does nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    /// This many ticks, in each of which everything has a turn.
    Rounds(u8),
    /// A task emits or reads, passing over this many inputs first.
    Work(u8, u8),
    /// A channel moves one buffer or barrier.
    Send(u8),
    /// A task reads one notice from the coordinator.
    Notice(u8),
    /// A task writes its part of a checkpoint, and acknowledges it.
    Persist(u8),
    /// A task refuses the checkpoint that it is taking.
    Decline(u8),
    /// The coordinator reads one reply.
    Collect,
    Trigger,
    /// The coordinator gives up on the checkpoint in progress.
    Expire,
    /// Time passes, and nothing else happens.
    Tick,
    /// A worker is lost.
    Crash,
}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["pipeline", "multi-input", "union"][*self as usize])
    }
}

impl fmt::Display for Channels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["local", "remote", "mixed"][*self as usize])
    }
}

impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { topology, parallelism, channels, alignment_timeout, buffers_per_channel } = self;
        write!(f, "{topology}, parallelism {parallelism}, {channels} channels, ")?;
        match alignment_timeout {
            Some(ticks) => write!(f, "alignment timeout {ticks}")?,
            None => f.write_str("aligned")?,
        }
        write!(f, ", buffers per channel {buffers_per_channel}")
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Map(count) => write!(f, "in map at a checkpoint count of {count}"),
            Fault::Snapshot(count) => write!(f, "in snapshot at a checkpoint count of {count}"),
            Fault::Restore => f.write_str("during restore"),
            Fault::Close => f.write_str("on close"),
        }
    }
}
