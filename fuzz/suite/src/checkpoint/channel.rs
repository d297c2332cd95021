//! An ordered byte stream: the sender's queue, the receiver's queue, then the reader's unconsumed bytes.

use std::collections::VecDeque;

use super::layout::Link;
use super::protocol::{Buffer, InFlight, Protocol, Saved};
use super::record::frame_len;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Barrier {
    pub checkpoint: u32,
    /// The tick from which it overtakes buffers. An unaligned checkpoint's is its start.
    pub deadline: Option<u32>,
}

enum Item {
    Buffer(Buffer),
    Barrier(Barrier),
}

/// What a reader meets next.
pub(super) enum Next {
    /// A whole record, which takes up this many of the unread bytes.
    Frame(usize),
    Barrier(Barrier),
}

pub(super) struct Channel {
    pub link: Link,
    protocol: Protocol,
    sending: VecDeque<Item>,
    received: VecDeque<Item>,
    pub unread: Vec<u8>,
    /// Its barrier has been read, and the task waits for the others.
    pub is_blocked: bool,
    /// The checkpoint whose barrier has yet to arrive, though the receiver has taken its snapshot.
    awaited: Option<u32>,
    /// For the checkpoints that its two tasks are taking.
    pub saved: InFlight,
}

/// The buffers ahead of the checkpoint's barrier, and where that is. With no barrier, all the buffers.
fn ahead_of(checkpoint: u32, queue: &VecDeque<Item>) -> (Vec<&Buffer>, Option<usize>) {
    let position = position_of(checkpoint, queue);
    (queue.range(..position.unwrap_or(queue.len())).filter_map(Item::buffer).collect(), position)
}

fn position_of(checkpoint: u32, queue: &VecDeque<Item>) -> Option<usize> {
    queue.iter().position(|item| item.barrier().is_some_and(|barrier| barrier.checkpoint == checkpoint))
}

impl Item {
    fn buffer(&self) -> Option<&Buffer> {
        if let Item::Buffer(buffer) = self { Some(buffer) } else { None }
    }

    fn barrier(&self) -> Option<Barrier> {
        if let Item::Barrier(barrier) = self { Some(*barrier) } else { None }
    }
}

impl Channel {
    pub fn new(link: Link, protocol: Protocol, in_flight: InFlight) -> Self {
        let queue = |saved: Saved| {
            saved.into_iter().map(|bytes| Item::Buffer(Buffer { bytes, is_recovered: true })).collect()
        };
        let InFlight { input, output } = (protocol.replay)(in_flight);
        Self {
            link,
            protocol,
            sending: queue(output),
            received: queue(input),
            unread: Vec::new(),
            is_blocked: false,
            awaited: None,
            saved: InFlight::default(),
        }
    }

    pub fn is_overtaking(&self, barrier: Barrier, now: u32) -> bool {
        !self.link.is_forward && barrier.deadline.is_some_and(|deadline| deadline <= now)
    }

    /// Fills the last buffer, then new ones. Gives how much of `frame` went into the first that it touched.
    pub fn write(&mut self, frame: &[u8], buffer_bytes: usize) -> usize {
        let mut fitted = 0;
        if let Some(Item::Buffer(Buffer { bytes, is_recovered: false })) = self.sending.back_mut() {
            fitted = frame.len().min(buffer_bytes - bytes.len());
            bytes.extend(&frame[..fitted]);
        }
        for chunk in frame[fitted..].chunks(buffer_bytes) {
            self.sending.push_back(Item::Buffer(Buffer { bytes: chunk.to_vec(), is_recovered: false }));
        }
        if fitted > 0 { fitted } else { frame.len().min(buffer_bytes) }
    }

    pub fn write_barrier(&mut self, barrier: Barrier) {
        self.sending.push_back(Item::Barrier(barrier));
    }

    pub fn backlog(&self) -> usize {
        self.sending.len()
    }

    /// Whether the checkpoint's barrier is still in the sender's queue, with something that it might pass.
    pub fn holds_back(&self, checkpoint: u32) -> bool {
        position_of(checkpoint, &self.sending).is_some_and(|position| position > 0)
    }

    /// Moves the barrier to the front of the sender's queue, and saves what it passes. Gives how many buffers.
    pub fn overtake(&mut self, checkpoint: u32) -> usize {
        let (passed, Some(position @ 1..)) = ahead_of(checkpoint, &self.sending) else { return 0 };
        let count = passed.len();
        self.saved.output = (self.protocol.output_state)(&passed);
        self.sending.make_contiguous()[..=position].rotate_right(1);
        count
    }

    /// Buffers in the receiver's queue, which take up its room.
    pub fn queued(&self) -> usize {
        self.received.iter().filter_map(Item::buffer).count()
    }

    pub fn has_barrier_to_send(&self) -> bool {
        matches!(self.sending.front(), Some(Item::Barrier(_)))
    }

    /// A sender stops after an aligned barrier. Otherwise a blocked channel could take all of the pool.
    pub fn has_buffer_to_send(&self, now: u32) -> bool {
        matches!(self.sending.front(), Some(Item::Buffer(_)))
            && !self.is_blocked
            && self.received.iter().filter_map(Item::barrier).all(|barrier| self.is_overtaking(barrier, now))
    }

    /// Moves the first item from the sender to the receiver. Gives whether it was a late arrival.
    pub fn send(&mut self) -> bool {
        let Some(item) = self.sending.pop_front() else { return false };
        let is_late = self.awaited.is_some() && item.buffer().is_some();
        match &item {
            Item::Buffer(buffer) if is_late => (self.protocol.late_arrival)(&mut self.saved.input, buffer),
            Item::Barrier(barrier) if self.awaited == Some(barrier.checkpoint) => self.awaited = None,
            _ => {}
        }
        self.received.push_back(item);
        is_late
    }

    /// A barrier that has arrived, and that need not wait its turn.
    pub fn overtaking_barrier(&self, now: u32) -> Option<Barrier> {
        self.received.iter().filter_map(Item::barrier).find(|&barrier| self.is_overtaking(barrier, now))
    }

    pub fn remove_barrier(&mut self, checkpoint: u32) {
        position_of(checkpoint, &self.received).map(|position| self.received.remove(position));
    }

    /// Takes buffers until it has a whole record. A barrier stays in the queue until it is removed.
    pub fn next(&mut self) -> Option<Next> {
        loop {
            if let Some(length) = frame_len(&self.unread) {
                return Some(Next::Frame(length));
            }
            match self.received.front()? {
                Item::Barrier(barrier) => return Some(Next::Barrier(*barrier)),
                Item::Buffer(buffer) => self.unread.extend(&buffer.bytes),
            }
            self.received.pop_front();
        }
    }

    /// The receiver's snapshot. Gives how many of the buffers that it met came out of a checkpoint.
    pub fn begin_input_state(&mut self, checkpoint: u32) -> usize {
        // All that came before a blocked channel's barrier has been processed.
        if std::mem::take(&mut self.is_blocked) {
            return 0;
        }
        let (queued, position) = ahead_of(checkpoint, &self.received);
        self.saved.input = (self.protocol.input_state)(&self.unread, &queued);
        self.awaited = position.is_none().then_some(checkpoint);
        queued.iter().filter(|buffer| buffer.is_recovered).count()
    }

    pub fn abandon_input_state(&mut self) {
        (self.is_blocked, self.awaited, self.saved.input) = (false, None, Saved::new());
    }

    /// Whether nothing more can be read from it. Part of a record may be left.
    pub fn is_drained(&self) -> bool {
        self.sending.iter().chain(&self.received).all(|item| item.buffer().is_none())
            && frame_len(&self.unread).is_none()
    }
}
