//! What each kind of task does with a record, and what it keeps in its state.

use truecopy_harness::Outcome;

use super::record::Record;
use super::storage::{Contents, Memory};
use crate::tested::Tested;

/// Below every value.
const NONE_YET: i64 = -1;

/// The only cell of a source, which counts its records, and of a map, which counts complete checkpoints.
const COUNT: usize = 0;

// A sink's cells: three counters, the last value of each source subtask, then all that it has received.
const OUT_OF_ORDER: usize = 0;
const DUPLICATES: usize = 1;
const GAPS: usize = 2;
const COUNTERS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Subtask i emits i, i + p, i + 2p and so on, tagged with this number.
    Source(u8),
    /// Only passes records on. Their header is checked wherever they are read.
    Check,
    /// Keeps the last value of each key.
    Keyed,
    /// Emits a value once each of this many inputs has reached it.
    Minimum(usize),
    Map,
    Sink,
}

fn key(value: i64, parallelism: i64) -> i64 {
    value % parallelism * parallelism
}

impl Role {
    /// The partitioner in front of this operator: which of its `choices` subtasks gets `value`.
    pub fn subtask_for(self, value: i64, choices: usize) -> usize {
        let choices = choices as i64;
        let spread = match self {
            // Any fixed hash will do. This one is uneven, as real ones are.
            Role::Keyed => (key(value, choices) * 0x9E37_79B1) >> 16,
            Role::Map => value + 1,
            Role::Sink => value / choices,
            Role::Source(_) | Role::Check | Role::Minimum(_) => 0,
        };
        (spread % choices) as usize
    }

    /// `None` if it keeps no state.
    pub fn initial_state(self, parallelism: usize) -> Option<Contents> {
        let cells = match self {
            Role::Check => return None,
            Role::Keyed => Vec::new(),
            Role::Source(_) | Role::Map => vec![0],
            Role::Minimum(inputs) => vec![NONE_YET; inputs * parallelism],
            Role::Sink => [vec![0; COUNTERS], vec![NONE_YET; parallelism]].concat(),
        };
        Some(Contents { cells, ..Contents::default() })
    }
}

pub(super) struct Operator {
    role: Role,
    parallelism: usize,
    pub memory: Memory,
}

/// What one sink has seen. The counters are those of Flink's test.
pub(super) struct Seen<'a> {
    pub out_of_order: u64,
    pub duplicates: u64,
    pub gaps: u64,
    pub values: &'a [i64],
}

impl Operator {
    pub fn new(
        subject: &dyn Tested,
        role: Role,
        parallelism: usize,
        state: Option<Contents>,
    ) -> Outcome<Self> {
        let memory = state.map(|contents| Memory::holding(subject, contents)).transpose()?;
        Ok(Self { role, parallelism, memory: memory.unwrap_or_default() })
    }

    fn cells(&self) -> &[i64] {
        &self.memory.contents().cells
    }

    /// Of a source's records, or of the complete checkpoints that a map knows of.
    pub fn count(&self) -> i64 {
        self.cells()[COUNT]
    }

    pub fn count_one(&mut self) -> Outcome<()> {
        self.memory.set(COUNT, self.count() + 1)
    }

    /// Gives the record to send on, if any.
    pub fn process(&mut self, record: Record) -> Outcome<Option<Record>> {
        let (value, parallelism) = (record.value, self.parallelism);
        let partition = value as usize % parallelism;
        match self.role {
            Role::Source(_) | Role::Check | Role::Map => {}
            Role::Keyed => self.memory.put(key(value, parallelism as i64), value)?,
            Role::Minimum(inputs) => {
                // What it emits counts as the first source's, so the third is the next emitter's second.
                let input = usize::from(record.source).min(inputs - 1);
                self.memory.set(input * parallelism + partition, value)?;
                let mut latest = self.cells()[partition..].iter().step_by(parallelism);
                return Ok(latest.all(|&latest| latest >= value).then_some(Record { source: 0, value }));
            }
            Role::Sink => return self.verify(value, COUNTERS + partition).map(|()| None),
        }
        Ok(Some(record))
    }

    fn verify(&mut self, value: i64, last_cell: usize) -> Outcome<()> {
        let (last, step) = (self.cells()[last_cell], self.parallelism.pow(2) as i64);
        let counter = match value - last {
            ..0 => Some(OUT_OF_ORDER),
            0 => Some(DUPLICATES),
            distance => (last != NONE_YET && distance != step).then_some(GAPS),
        };
        if let Some(counter) = counter {
            self.memory.set(counter, self.cells()[counter] + 1)?;
        }
        self.memory.set(last_cell, value)?;
        self.memory.push(value)
    }

    pub fn seen(&self) -> Option<Seen<'_>> {
        let cells = self.cells();
        let values = cells.get(COUNTERS + self.parallelism..).filter(|_| self.role == Role::Sink)?;
        let [out_of_order, duplicates, gaps] =
            [OUT_OF_ORDER, DUPLICATES, GAPS].map(|cell| cells[cell] as u64);
        Some(Seen { out_of_order, duplicates, gaps, values })
    }
}
