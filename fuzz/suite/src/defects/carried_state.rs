//! C6: tables or buffers outlive their message, or a nested call reuses them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use truecopy::seams::{Seams, Standard, Walk};
use truecopy::{BodyReader, BodyWriter, Handler, Value, View};
use truecopy_harness::Outcome;
use truecopy_harness::plan::Plan;

use super::wrappers::{each_node, encoding, first_met, rehandling, with_stand_in};
use crate::tested::seams::StandIn;
use crate::tested::{Tested, Wire};

defects! {
    "references-outlive-record", C6, reuse: "the writer's reference table is not reset between records"
        => with_stand_in(KeptTable::default());
    "buffer-not-recycled", C6, reuse: "the record buffer still holds the last record that was read or written"
        => with_stand_in(KeptBuffer);
    "handler-never-reset", C6, reuse: "a handler's state carries over from one record to the next"
        => rehandling(|handler| Box::new(NeverReset(handler)));
    "nested-call-scratch", C6, reuse:
        "a nested call leaves its bytes in the per-thread buffer of the outer one"
        => encoding(thread_scratch);
    "ids-on-first-use", C6, roundtrip:
        "a type gets an id once it has been written, known to that instance alone"
        => ids_on_first_use();
}

#[derive(Default)]
struct KeptTable(BTreeMap<u32, u32>);

impl StandIn for KeptTable {
    shares_nothing!();

    fn meet(&mut self, shipped: &mut Standard, walk: Walk, node: u32, position: u32) -> Option<u32> {
        if walk == Walk::Copy {
            return shipped.meet(walk, node, position);
        }
        first_met(&mut self.0, node, position)
    }
}

struct KeptBuffer;

impl StandIn for KeptBuffer {
    fn duplicate(&self) -> Box<dyn StandIn> {
        Box::new(Self)
    }

    fn recycle(&mut self, _: &mut Standard, _: &mut Vec<u8>) {}
}

struct NeverReset(Box<dyn Handler>);

impl Handler for NeverReset {
    fn reset(&mut self) {}

    fn duplicate(&self) -> Box<dyn Handler> {
        Box::new(Self(self.0.duplicate()))
    }

    fn can_copy(&self) -> bool {
        self.0.can_copy()
    }

    fn read(&mut self, body: &mut BodyReader<'_>) -> truecopy::Result<Value> {
        self.0.read(body)
    }

    fn write(&mut self, node: View<'_>, body: &mut BodyWriter<'_>) -> truecopy::Result<()> {
        self.0.write(node, body)
    }
}

struct ThreadScratch;

thread_local!(static SCRATCH: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

impl Write for ThreadScratch {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        SCRATCH.with_borrow_mut(|scratch| scratch.write(bytes))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn thread_scratch(inner: &mut dyn Tested, value: View<'_>, wire: Wire, out: &mut dyn Write) -> Outcome<()> {
    SCRATCH.with_borrow_mut(Vec::clear);
    inner.write_on(value, wire, &mut ThreadScratch)?;
    Ok(out.write_all(&SCRATCH.with_borrow(Vec::clone))?)
}

fn ids_on_first_use() -> Box<dyn Tested> {
    let mut seen = BTreeSet::new();
    encoding(move |inner, value, wire, out| {
        const FIRST_ID: u32 = 1000;
        inner.write_on(value, wire, out)?;
        each_node(&mut Plan::capture(value), |node| {
            if seen.insert(node.name.clone()) {
                // A name that is empty, or has an id already, is refused and stays as it is.
                let _ = inner.register_type(FIRST_ID + seen.len() as u32, &node.name, None);
            }
        });
        Ok(())
    })
}
