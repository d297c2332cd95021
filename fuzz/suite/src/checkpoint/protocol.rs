//! What an unaligned checkpoint saves of a channel, and how that is replayed.

/// A piece of a channel's byte stream. It may begin and end anywhere in a record.
pub(crate) struct Buffer {
    pub bytes: Vec<u8>,
    /// It came out of a checkpoint.
    pub is_recovered: bool,
}

pub(crate) type Saved = Vec<Vec<u8>>;

/// One channel's share of a checkpoint.
#[derive(Default)]
pub(crate) struct InFlight {
    /// Saved by the receiver, and replayed from its queue.
    pub input: Saved,
    /// Saved by the sender, and replayed from its queue: after the input, and before any new data.
    pub output: Saved,
}

/// The [part](crate::parts) that planted defects replace.
#[derive(Clone, Copy)]
pub(crate) struct Protocol {
    /// Given the buffers that a barrier passes in the sender's queue.
    pub output_state: fn(&[&Buffer]) -> Saved,
    /// Given, at the snapshot, the reader's unconsumed bytes and the buffers queued ahead of the barrier.
    pub input_state: fn(&[u8], &[&Buffer]) -> Saved,
    /// Given each buffer that arrives between the snapshot and the channel's barrier.
    pub late_arrival: fn(&mut Saved, &Buffer),
    /// From what a checkpoint holds to what the two queues start with.
    pub replay: fn(InFlight) -> InFlight,
}

impl Default for Protocol {
    fn default() -> Self {
        Self {
            output_state: copies,
            input_state,
            late_arrival: |saved, buffer| saved.push(buffer.bytes.clone()),
            replay: |in_flight| in_flight,
        }
    }
}

pub(crate) fn copies(buffers: &[&Buffer]) -> Saved {
    buffers.iter().map(|buffer| buffer.bytes.clone()).collect()
}

pub(crate) fn input_state(unread: &[u8], queued: &[&Buffer]) -> Saved {
    (!unread.is_empty()).then(|| unread.to_vec()).into_iter().chain(copies(queued)).collect()
}

pub(super) fn size(saved: &Saved) -> usize {
    saved.iter().map(Vec::len).sum()
}
