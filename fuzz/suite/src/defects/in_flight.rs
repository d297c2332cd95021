//! C15: a checkpoint captures the wrong buffers or the wrong moment, or replays them in the wrong order.

use std::io::Write;
use std::sync::Arc;

use truecopy_harness::Outcome;
use truecopy_harness::schedule::Lock;

use super::wrappers::{Layer, replacing};
use crate::checkpoint::protocol::{self, Buffer, InFlight, Protocol, Saved};
use crate::checkpoint::record::partial_frame;
use crate::tested::Tested;
use crate::tested::store::{Datum, Edit, Pending, Slot, Store};

defects! {
    "output-state-dropped", C15, checkpoint:
        "the buffers that a barrier overtakes at the sender are not saved"
        => replacing(Protocol { output_state: |_| Saved::new(), ..Protocol::default() });
    "partial-record-dropped", C15, checkpoint:
        "of the reader's unconsumed bytes, only whole records are saved"
        => replacing(Protocol { input_state: whole_records_only, ..Protocol::default() });
    "late-arrivals-missed", C15, checkpoint:
        "buffers that arrive between a snapshot and their channel's barrier are not saved"
        => replacing(Protocol { late_arrival: |_, _| {}, ..Protocol::default() });
    "replay-order-swapped", C15, checkpoint: "output state is replayed before input state"
        => replacing(Protocol { replay: swapped, ..Protocol::default() });
    "recovered-buffers-saved-twice", C15, checkpoint:
        "a checkpoint during recovery saves a buffer once as queued and again as recovered"
        => replacing(Protocol { input_state: recovered_again, ..Protocol::default() });
    "snapshot-aliases-state", C15, checkpoint:
        "a task's snapshot is its live state, which is read only when the task acknowledges"
        => Aliasing.over_reference();
}

fn whole_records_only(unread: &[u8], queued: &[&Buffer]) -> Saved {
    protocol::input_state(&unread[..unread.len() - partial_frame(unread).len()], queued)
}

fn swapped(InFlight { input, output }: InFlight) -> InFlight {
    InFlight { input: output, output: input }
}

fn recovered_again(unread: &[u8], queued: &[&Buffer]) -> Saved {
    let recovered = Vec::from_iter(queued.iter().copied().filter(|buffer| buffer.is_recovered));
    [protocol::input_state(unread, queued), protocol::copies(&recovered)].concat()
}

#[derive(Clone)]
struct Aliasing;

impl Layer for Aliasing {
    fn open_state(&self, inner: &dyn Tested) -> Box<dyn Store> {
        Box::new(Live(Arc::new(Lock::new(inner.open_state()))))
    }
}

#[derive(Clone)]
struct Live(Arc<Lock<Box<dyn Store>>>);

impl Store for Live {
    fn apply(&mut self, edit: &Edit) -> Outcome<()> {
        self.0.lock().apply(edit)
    }

    fn set(&mut self, name: &str, slot: Slot, datum: Datum<'_>) -> Outcome<()> {
        self.0.lock().set(name, slot, datum)
    }

    fn snapshot(&mut self) -> Outcome<Box<dyn Pending>> {
        Ok(Box::new(self.clone()))
    }
}

impl Pending for Live {
    fn write(&mut self, out: &mut dyn Write) -> Outcome<()> {
        self.0.lock().snapshot()?.write(out)
    }
}
