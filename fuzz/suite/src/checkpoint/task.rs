//! One task's steps: moving records, and taking its part of a checkpoint.

use std::collections::VecDeque;
use std::mem;

use super::channel::{Barrier, Next};
use super::coordinator::{Notice, Reply};
use super::job::{Job, Stop, Turn};
use super::operator::{Operator, Role};
use super::protocol::{self, Saved};
use super::record::{Record, partial_frame};
use super::scenario::Fault;
use super::storage::{self, Files};
use super::trace::Event;
use crate::tested::store::Pending;

/// What a task's remote inputs may borrow between them.
const POOL_BUFFERS: usize = 2;

pub(super) struct Task {
    pub operator: Operator,
    pub mailbox: VecDeque<Notice>,
    /// The newest checkpoint that it has heard of.
    newest: u32,
    taking: Option<Taking>,
    is_held_up: bool,
    /// The input after the one that it last read, so that none is starved of turns or of the pool.
    pub next_input: usize,
}

/// A checkpoint that a task has begun, and has neither acknowledged nor abandoned.
struct Taking {
    barrier: Barrier,
    barriers_to_come: usize,
    is_aligning: bool,
    /// Written only once the task has settled, while its state goes on changing.
    snapshot: Option<Box<dyn Pending>>,
}

impl Task {
    pub fn new(operator: Operator) -> Self {
        Self { operator, mailbox: VecDeque::new(), newest: 0, taking: None, is_held_up: false, next_input: 0 }
    }
}

/// Moving records.
impl Job<'_> {
    /// The buffers in the task's pool that no input has borrowed.
    pub(super) fn free_buffers(&self, task: usize) -> usize {
        let own = usize::from(self.scenario.configuration.buffers_per_channel);
        let remote =
            self.channels[self.layout.tasks[task].inputs.clone()].iter().filter(|input| !input.link.is_local);
        POOL_BUFFERS.saturating_sub(remote.map(|input| input.queued().saturating_sub(own)).sum())
    }

    /// Moves one barrier, or one buffer if the channel has room of its own or can borrow from `free`.
    pub(super) fn send(&mut self, index: usize, free: &mut usize) -> bool {
        let channel = &self.channels[index];
        if !channel.has_barrier_to_send() {
            if channel.link.is_local || !channel.has_buffer_to_send(self.trace.now) {
                return false;
            }
            if channel.queued() >= self.scenario.configuration.buffers_per_channel.into() {
                let Some(left) = free.checked_sub(1) else { return false };
                *free = left;
            }
        }
        self.deliver(index);
        true
    }

    fn deliver(&mut self, channel: usize) {
        if self.channels[channel].send() {
            self.trace.note(Event::ArrivesLate { channel });
        }
    }

    /// Handles the barriers that need not wait, and then one record or barrier unless there is backpressure.
    pub(super) fn work(&mut self, task: usize, skipped_inputs: usize) -> Turn {
        self.hurry(task)?;
        let place = &self.layout.tasks[task];
        let backlog = usize::from(self.scenario.backlog);
        let full = place.outputs.iter().copied().find(|&output| self.channels[output].backlog() > backlog);
        let was_held_up = mem::replace(&mut self.tasks[task].is_held_up, full.is_some());
        match (full, place.role) {
            (Some(_), _) if was_held_up => {}
            (Some(channel), _) => self.trace.note(Event::Backpressure { channel }),
            (None, Role::Source(source)) if self.has_more(task) => self.emit(task, source)?,
            (None, _) => {
                for channel in rotated(&place.inputs, self.tasks[task].next_input + skipped_inputs) {
                    let Some(next) = self.next_on(channel) else { continue };
                    self.tasks[task].next_input = channel + 1 - place.inputs.start;
                    return match next {
                        Next::Frame(length) => self.read_record(task, channel, length),
                        Next::Barrier(barrier) => self.read_barrier(task, channel, barrier),
                    };
                }
            }
        }
        Ok(())
    }

    /// A local channel has no receiver's queue: its reader takes buffers straight from the sender.
    fn next_on(&mut self, index: usize) -> Option<Next> {
        while !self.channels[index].is_blocked {
            let channel = &mut self.channels[index];
            let next = channel.next();
            if next.is_some() || !channel.link.is_local || channel.backlog() == 0 {
                return next;
            }
            self.deliver(index);
        }
        None
    }

    fn emit(&mut self, task: usize, source: u8) -> Turn {
        let count = self.tasks[task].operator.count();
        let counted = self.tasks[task].operator.count_one();
        self.sound(task, "changing its state", counted)?;
        let value = count * self.layout.parallelism as i64 + self.layout.tasks[task].subtask as i64;
        self.write_record(task, Record { source, value })
    }

    fn write_record(&mut self, task: usize, record: Record) -> Turn {
        let written = record.write(&mut *self.subject, &mut self.frame);
        self.sound(task, "encoding a record", written)?;
        let channel = self.layout.route(task, record.value);
        let first_part = self.channels[channel].write(&self.frame, self.scenario.buffer_bytes.into());
        let split_after = (first_part < self.frame.len()).then_some(first_part);
        self.trace.note(Event::Writes { channel, value: record.value, split_after });
        self.ledger.written(channel, record);
        Ok(())
    }

    fn read_record(&mut self, task: usize, channel: usize, length: usize) -> Turn {
        let unread = &mut self.channels[channel].unread;
        let record = Record::read(&mut *self.subject, &unread[..length]);
        unread.drain(..length);
        let record = record.map_err(|reason| self.ledger.garbled(channel, reason))?;
        self.trace.note(Event::Reads { channel, value: record.value });
        self.ledger.read(channel, record);
        if let Some(fault @ Fault::Map(_)) = self.ripe_fault().filter(|_| task == self.failing_task) {
            return Err(Stop::Fault(fault));
        }
        let processed = self.tasks[task].operator.process(record);
        self.sound(task, "changing its state", processed)?.map_or(Ok(()), |out| self.write_record(task, out))
    }
}

pub(super) fn rotated(inputs: &std::ops::Range<usize>, by: usize) -> impl Iterator<Item = usize> + use<> {
    let first = inputs.start + by % inputs.len().max(1);
    (first..inputs.end).chain(inputs.start..first)
}

/// Taking checkpoints.
impl Job<'_> {
    /// Reads one notice. Gives whether there was one.
    pub(super) fn read_notice(&mut self, task: usize) -> Turn<bool> {
        let Some(notice) = self.tasks[task].mailbox.pop_front() else { return Ok(false) };
        match notice {
            Notice::Trigger(barrier) => {
                self.begin(task, barrier);
                self.snapshot(task)?;
            }
            Notice::Complete => {
                let counted = self.tasks[task].operator.count_one();
                self.sound(task, "changing its state", counted)?;
            }
            Notice::Abort(checkpoint) if checkpoint < self.tasks[task].newest => {
                self.trace.note(Event::LateNotice { task, checkpoint });
            }
            Notice::Abort(checkpoint) => {
                self.abandon(task);
                self.tasks[task].newest = checkpoint;
            }
        }
        Ok(true)
    }

    /// All that happens once a checkpoint's deadline has passed. None of it waits for backpressure.
    fn hurry(&mut self, task: usize) -> Turn {
        let (inputs, now) = (self.layout.tasks[task].inputs.clone(), self.trace.now);
        match &self.tasks[task].taking {
            None => {}
            Some(Taking { barrier, is_aligning: false, .. }) => self.overtake(task, *barrier),
            Some(Taking { barrier, .. }) if self.channels[inputs.start].is_overtaking(*barrier, now) => {
                self.trace.note(Event::AlignmentTimesOut { task, checkpoint: barrier.checkpoint });
                self.snapshot(task)?;
            }
            Some(_) => {}
        }
        for channel in inputs {
            while let Some(barrier) = self.channels[channel].overtaking_barrier(now) {
                self.read_barrier(task, channel, barrier)?;
            }
        }
        Ok(())
    }

    fn overtake(&mut self, task: usize, barrier: Barrier) {
        for &channel in &self.layout.tasks[task].outputs {
            if self.channels[channel].is_overtaking(barrier, self.trace.now)
                && let buffers @ 1.. = self.channels[channel].overtake(barrier.checkpoint)
            {
                self.trace.note(Event::Overtakes { channel, checkpoint: barrier.checkpoint, buffers });
            }
        }
    }

    fn read_barrier(&mut self, task: usize, channel: usize, barrier: Barrier) -> Turn {
        let checkpoint = barrier.checkpoint;
        if checkpoint > self.tasks[task].newest {
            self.begin(task, barrier);
        }
        if let Some(taking) = self.tasks[task].taking.as_mut().filter(|taking| taking.barrier == barrier) {
            taking.barriers_to_come -= 1;
            let blocks = !self.channels[channel].is_overtaking(barrier, self.trace.now);
            self.channels[channel].is_blocked = blocks;
            self.trace.note(Event::ReadsBarrier { channel, checkpoint, blocks });
            if taking.is_aligning && (!blocks || taking.barriers_to_come == 0) {
                self.snapshot(task)?;
            }
        } else {
            self.trace.note(Event::LateBarrier { channel, checkpoint });
        }
        // Only now, because the snapshot saves what is ahead of it.
        self.channels[channel].remove_barrier(checkpoint);
        Ok(())
    }

    fn begin(&mut self, task: usize, barrier: Barrier) {
        self.abandon(task);
        let barriers_to_come = self.layout.tasks[task].inputs.len();
        self.tasks[task].newest = barrier.checkpoint;
        self.tasks[task].taking =
            Some(Taking { barrier, barriers_to_come, is_aligning: true, snapshot: None });
    }

    /// One indivisible step: captures the operator's state and the inputs, and puts a barrier on every output.
    fn snapshot(&mut self, task: usize) -> Turn {
        if let Some(fault @ Fault::Snapshot(_)) = self.ripe_fault().filter(|_| task == self.failing_task) {
            return Err(Stop::Fault(fault));
        }
        let snapshot = self.tasks[task].operator.memory.snapshot();
        let snapshot = self.sound(task, "taking a snapshot", snapshot)?;
        let taking = self.tasks[task].taking.as_mut().expect("a task snapshots only what it has begun");
        (taking.is_aligning, taking.snapshot) = (false, snapshot);
        let barrier @ Barrier { checkpoint, .. } = taking.barrier;
        self.trace.note(Event::Snapshots { task, checkpoint });
        self.ledger.snapshot(task, checkpoint, self.tasks[task].operator.memory.contents());
        for channel in self.layout.tasks[task].inputs.clone() {
            let recovered = self.channels[channel].begin_input_state(checkpoint);
            if let bytes @ 1.. = protocol::size(&self.channels[channel].saved.input) {
                let partial = partial_frame(&self.channels[channel].unread).len();
                self.trace.note(Event::SavesInput { channel, checkpoint, bytes, partial, recovered });
            }
        }
        self.layout.tasks[task]
            .outputs
            .iter()
            .for_each(|&output| self.channels[output].write_barrier(barrier));
        self.overtake(task, barrier);
        Ok(())
    }

    /// Writes the task's part and acknowledges it, once all its barriers are in and its outputs are settled.
    pub(super) fn persist(&mut self, task: usize) -> Turn {
        let place = &self.layout.tasks[task];
        let is_settled = |taking: &mut Taking| {
            let holds_back = |&output: &usize| self.channels[output].holds_back(taking.barrier.checkpoint);
            taking.barriers_to_come == 0 && !place.outputs.iter().any(holds_back)
        };
        let Some(Taking { barrier, snapshot, .. }) = self.tasks[task].taking.take_if(is_settled) else {
            return Ok(());
        };
        let inputs = nonempty(place.inputs.clone(), |input| mem::take(&mut self.channels[input].saved.input));
        let outputs = nonempty(place.outputs.iter().copied(), |output| {
            mem::take(&mut self.channels[output].saved.output)
        });
        let files = snapshot.map(storage::write).transpose().and_then(|operator| {
            Ok(Files { operator, in_flight: storage::write_in_flight(&*self.subject, &inputs, &outputs)? })
        });
        let files = Some(self.sound(task, "writing a snapshot", files)?);
        let bytes = inputs.iter().chain(&outputs).map(|(_, saved)| protocol::size(saved)).sum();
        self.trace.note(Event::Acknowledges { task, checkpoint: barrier.checkpoint, bytes });
        self.coordinator.inbox.push_back(Reply { task, checkpoint: barrier.checkpoint, files });
        Ok(())
    }

    pub(super) fn decline(&mut self, task: usize) {
        if let Some(checkpoint) = self.abandon(task) {
            self.coordinator.inbox.push_back(Reply { task, checkpoint, files: None });
        }
    }

    /// Gives the checkpoint that the task was taking, if any.
    fn abandon(&mut self, task: usize) -> Option<u32> {
        let checkpoint = self.tasks[task].taking.take()?.barrier.checkpoint;
        let place = &self.layout.tasks[task];
        place.inputs.clone().for_each(|input| self.channels[input].abandon_input_state());
        place.outputs.iter().for_each(|&output| self.channels[output].saved.output.clear());
        self.trace.note(Event::Abandons { task, checkpoint });
        Some(checkpoint)
    }
}

fn nonempty(
    channels: impl Iterator<Item = usize>,
    mut saved: impl FnMut(usize) -> Saved,
) -> Vec<(usize, Saved)> {
    channels.map(|channel| (channel, saved(channel))).filter(|(_, saved)| !saved.is_empty()).collect()
}
