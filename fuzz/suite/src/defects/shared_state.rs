//! C1: two threads reach the same working state, because a duplicate is missing or stops a level short.

use std::sync::Arc;

use truecopy::seams::{Seams, Standard, Walk};
use truecopy::{BodyReader, BodyWriter, Handler, Value, View};
use truecopy_harness::Outcome;
use truecopy_harness::schedule::Lock;

use super::wrappers::{Layer, Racy, encoded, encoding, rehandling, with_stand_in};
use crate::tested::Tested;
use crate::tested::seams::StandIn;
use crate::tested::store::Store;

defects! {
    "shared-codec", C1, concurrent_duplicate: "duplicates share the stack of pending reference ids"
        => with_stand_in(PendingStack::default());
    "checkpoint-crash", C1, snapshot:
        "a snapshot's write-then-read copy uses the serializer that an earlier snapshot is still writing with"
        => StateKeepsOneCodec { state: Racy::new(with_stand_in(PendingStack::default())) }.over_reference();
    "shallow-duplicate", C1, concurrent_duplicate: "duplicates share their stateful handlers"
        => rehandling(share);
    "shared-buffer", C1, concurrent_duplicate: "duplicates share one output buffer"
        => shared_buffer();
}

/// A reader's reference table as Kryo keeps it: an id is pushed before its node is read, and popped to
/// bind the node. Starting any message resets the stack.
#[derive(Default)]
struct PendingStack {
    pending: Racy<Vec<u32>>,
    /// Each id with its node's position. This much is the duplicate's own.
    bound: Vec<(u32, u32)>,
}

impl StandIn for PendingStack {
    fn duplicate(&self) -> Box<dyn StandIn> {
        Box::new(Self { pending: self.pending.clone(), bound: Vec::new() })
    }

    fn begin_walk(&mut self, shipped: &mut Standard, walk: Walk, nodes: usize) {
        if walk == Walk::Write {
            self.pending.with(Vec::clear);
        }
        shipped.begin_walk(walk, nodes);
    }

    fn begin_read(&mut self) {
        self.pending.with(Vec::clear);
        self.bound.clear();
    }

    fn node_read(&mut self, position: u32) {
        self.pending.with(|pending| pending.push(position));
        let id = self.pending.with(|pending| {
            let top = pending.len().wrapping_sub(1);
            let id = pending[top];
            pending.truncate(top);
            id
        });
        self.bound.push((id, position));
    }

    fn resolve(&mut self, _: &mut Standard, reference: u32) -> u32 {
        self.bound.iter().rfind(|(id, _)| *id == reference).map_or(u32::MAX, |(_, position)| *position)
    }
}

/// The codec itself is sound. Only operator state is handed one whose duplicates are not its own.
#[derive(Clone)]
struct StateKeepsOneCodec {
    state: Racy<Box<dyn Tested>>,
}

impl Layer for StateKeepsOneCodec {
    fn register(
        &mut self,
        inner: &mut dyn Tested,
        id: u32,
        name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Outcome<()> {
        let spare = handler.as_ref().map(|handler| handler.duplicate());
        self.state.with(|state| state.register_type(id, name, spare))?;
        inner.register_type(id, name, handler)
    }

    fn open_state(&self, _: &dyn Tested) -> Box<dyn Store> {
        self.state.with(|state| state.open_state())
    }
}

struct SharedHandler {
    inner: Arc<Lock<Box<dyn Handler>>>,
    can_copy: bool,
}

impl Handler for SharedHandler {
    fn write(&mut self, node: View<'_>, body: &mut BodyWriter<'_>) -> truecopy::Result<()> {
        self.inner.lock().write(node, body)
    }

    fn read(&mut self, body: &mut BodyReader<'_>) -> truecopy::Result<Value> {
        self.inner.lock().read(body)
    }

    fn reset(&mut self) {
        self.inner.lock().reset();
    }

    fn duplicate(&self) -> Box<dyn Handler> {
        Box::new(Self { inner: Arc::clone(&self.inner), can_copy: self.can_copy })
    }

    fn can_copy(&self) -> bool {
        self.can_copy
    }
}

fn shared_buffer() -> Box<dyn Tested> {
    let shared = Racy::new(Vec::new());
    encoding(move |inner, value, wire, out| {
        let message = encoded(inner, value, wire)?;
        shared.with(|buffer| *buffer = message);
        Ok(out.write_all(&shared.with(|buffer| buffer.clone()))?)
    })
}

fn share(handler: Box<dyn Handler>) -> Box<dyn Handler> {
    Box::new(SharedHandler { can_copy: handler.can_copy(), inner: Arc::new(Lock::new(handler)) })
}
