//! How a pointer and the bridge tell each other about identity, for which serde has no words.
//!
//! A pointer poses as a newtype with one of two reserved names. Across that one call, the side that knows
//! the identity leaves an *offer* in a thread-local for the other to take. Guards restore every
//! thread-local here, so neither an error nor a panic leaves anything behind.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::sync::{Arc, OnceLock};
use std::thread::LocalKey;

use super::sharing::Pointer;
use crate::hash::HashMap;

/// Names the node that stands for one allocation. It holds the value.
pub(super) const STRONG: &str = "TruecopyShared";
/// Names a node that holds a [`STRONG`] node, or null.
pub(super) const WEAK: &str = "TruecopyWeak";

/// The type is part of it because empty `Arc`s of different types may have one address.
pub(super) type Address = (usize, TypeId);

/// An allocation that is being written.
pub(super) struct Allocation {
    pub address: Address,
    /// How many strong pointers it had when it was met.
    pub owners: usize,
    /// Holds a weak pointer. While that lasts, a temporary that is dropped cannot pass its address on.
    count_owners: Box<dyn Fn() -> usize>,
}

impl Allocation {
    pub fn of<P: Pointer>(weak: P::Weak) -> Self {
        Self {
            address: (P::address(&weak), TypeId::of::<P>()),
            owners: P::owners(&weak),
            count_owners: Box::new(move || P::owners(&weak)),
        }
    }

    pub fn owners_now(&self) -> usize {
        (self.count_owners)()
    }
}

thread_local! {
    /// From a pointer to the writer.
    pub(super) static WRITING: Cell<Option<Allocation>> = const { Cell::new(None) };
    /// From the reader to a pointer: the index of the node, unless the value is a scalar.
    pub(super) static READING: Cell<Option<Option<u32>>> = const { Cell::new(None) };
}

/// Withdraws an offer that was not taken.
pub(super) struct Offer<T: 'static>(&'static LocalKey<Cell<Option<T>>>);

impl<T> Offer<T> {
    pub fn new(channel: &'static LocalKey<Cell<Option<T>>>, offered: T) -> Self {
        channel.set(Some(offered));
        Self(channel)
    }
}

impl<T> Drop for Offer<T> {
    fn drop(&mut self) {
        self.0.take();
    }
}

/// Where the weak pointers to one node find it, once a strong one has read it.
pub(super) type Slot<P> = Arc<OnceLock<<P as Pointer>::Weak>>;

/// The pointers of one call that reads.
#[derive(Default)]
pub(super) struct Pointers {
    /// A [`Slot`] for each node and type of pointer.
    slots: HashMap<(u32, TypeId), Box<dyn Any>>,
    /// Each node that was read, with the pointers that keep it alive for later mentions.
    owners: indexmap::IndexMap<u32, Vec<Box<dyn Any>>, crate::hash::Hasher>,
}

impl Drop for Pointers {
    /// Holders go before what they hold, so that a long chain is not dropped recursively.
    fn drop(&mut self) {
        while self.owners.pop().is_some() {}
    }
}

impl Pointers {
    pub fn slot<P: Pointer>(&mut self, node: u32) -> Slot<P> {
        let slot = self.slots.entry((node, TypeId::of::<P>()));
        let slot = slot.or_insert_with(|| Box::new(Slot::<P>::default()));
        slot.downcast_ref().cloned().expect("slots are keyed by their type")
    }
}

/// The pointer that `node` became earlier in this call, or else the one that `read` makes of it now.
pub(super) fn once<P: Pointer, E>(
    pointers: &RefCell<Pointers>,
    node: u32,
    read: impl FnOnce() -> Result<P, E>,
) -> Result<P, E> {
    let slot = pointers.borrow_mut().slot::<P>(node);
    if let Some(pointer) = slot.get().and_then(P::upgrade) {
        return Ok(pointer);
    }
    let pointer = read()?;
    slot.get_or_init(|| pointer.downgrade());
    pointers.borrow_mut().owners.entry(node).or_default().push(Box::new(pointer.clone()));
    Ok(pointer)
}
