//! Which typed field holds each allocation. Each is an envelope of its own, so two cannot share one.

use std::cell::RefCell;

use scoped_tls::scoped_thread_local;

use super::fault::{Fault, Problem};
use super::identity::{Address, Allocation};
use crate::hash::HashMap;

/// An allocation that was written, and how many strong pointers to it were.
pub(super) struct Held {
    pub allocation: Allocation,
    pub mentions: usize,
}

impl Held {
    fn has_other_owners(&self) -> bool {
        self.allocation.owners_now() > self.mentions
    }
}

/// For each allocation, the address of the field that holds it.
type Claims = HashMap<Address, (usize, Held)>;

scoped_thread_local!(static DOCUMENT: RefCell<Claims>);

thread_local! {
    /// Another format does not say where its documents end, so its claims are kept here from call to call,
    /// with how many there were when they were last swept.
    static RECENT: RefCell<(Claims, usize)> = RefCell::default();
}

/// Up to this many claims, they are swept for every field.
const FEW: usize = 64;

/// Runs `write` as one whole document, and returns what its typed fields hold.
pub(super) fn document<R>(write: impl FnOnce() -> R) -> (R, Vec<Held>) {
    let claims = RefCell::default();
    let written = DOCUMENT.set(&claims, write);
    let claims: Claims = claims.into_inner();
    (
        written,
        if claims.is_empty() { Vec::new() } else { claims.into_values().map(|(_, held)| held).collect() },
    )
}

pub(super) fn is_in_document() -> bool {
    DOCUMENT.is_set()
}

/// Gives these allocations to the field at this address, unless another field of the document has one.
pub(super) fn claim(field: usize, held: Vec<Held>) -> Result<(), Fault> {
    if is_in_document() {
        return DOCUMENT.with(|claims| add(&mut claims.borrow_mut(), field, held, |_, _| true));
    }
    let claimed = RECENT.try_with(|recent| {
        let (claims, swept) = &mut *recent.borrow_mut();
        if claims.len() <= FEW || claims.len() > 2 * *swept {
            claims.retain(|_, (_, held)| held.has_other_owners());
            *swept = claims.len();
        }
        // While a document is written, its fields all hold their pointers, and none comes or goes.
        // The same field again is the next document.
        let may_be_one_document = |(holder, earlier): &(usize, Held), later: &Held| {
            let owners = later.allocation.owners;
            *holder != field
                && earlier.allocation.owners == owners
                && earlier.mentions + later.mentions <= owners
        };
        add(claims, field, held.into_iter().filter(Held::has_other_owners).collect(), may_be_one_document)
    });
    claimed.unwrap_or(Ok(()))
}

/// A thread that reads a field has finished the document that it was writing.
pub(super) fn forget_recent() {
    let _ = RECENT.try_with(RefCell::take);
}

fn add(
    claims: &mut Claims,
    field: usize,
    held: Vec<Held>,
    is_one_document: impl Fn(&(usize, Held), &Held) -> bool,
) -> Result<(), Fault> {
    let is_taken = |later: &Held| {
        let earlier = claims.get(&later.allocation.address);
        earlier.is_some_and(|earlier| is_one_document(earlier, later))
    };
    if held.iter().any(is_taken) {
        return Err(Problem::Split.into());
    }
    claims.extend(held.into_iter().map(|held| (held.allocation.address, (field, held))));
    Ok(())
}
