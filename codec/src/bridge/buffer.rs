//! Serde's private buffer, which it fills before it reads an untagged, internally tagged or flattened shape.
//!
//! The buffer is a tree, so a pointer goes into it as a *ticket*, and its value is read from the graph when a
//! `Shared` hands the ticket back. A shared node is thus read once, however often it is mentioned.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::{BorrowedBytesDeserializer, BorrowedStrDeserializer, U64Deserializer};
use serde::de::{DeserializeSeed, SeqAccess};

use super::call::{CALL, GRAPH};
use super::fault::{Fault, Problem};
use super::identity::{self, STRONG, WEAK};
use super::loans::Loans;
use super::read::{Reader, index};
use super::sharing::Pointer;
use crate::Value;
use crate::hash::HashMap;

/// Whether `T` is the buffer. Serde offers no public way to tell. If its name changes, pointers inside those
/// shapes are refused, not split.
#[inline]
pub(super) fn is_buffer<T>() -> bool {
    let name = type_name::<T>();
    name.starts_with("serde") && name.contains("Content")
}

/// How much goes into the buffer. A newtype tells untagged variants apart, but types such as
/// `serde_json::Value` refuse one. Nothing says which will read the buffer, so a shape is tried with each in turn.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) enum Detail {
    #[default]
    Everything,
    NoNewtypes,
    NoPointers,
}

/// Begins a ticket that is the key of a map. No text begins so.
const KEY_MARK: &[u8] = b"\xffTruecopyShared";

#[derive(Clone, Copy)]
struct Ticket {
    pointer: Value,
    detail: Detail,
    max_depth: usize,
}

/// What one call has put into buffers.
#[derive(Default)]
pub(super) struct Buffered {
    pub has_newtypes: bool,
    /// Each node that a type could read only with less detail. Without this, nested shapes would be tried
    /// an exponential number of times.
    pub loosened: HashMap<(Option<u32>, &'static str), Detail>,
    tickets: Vec<Ticket>,
    /// A key that is text or bytes may also be the name of a field. It goes in as itself, and is known
    /// again by its address.
    keys: HashMap<usize, u64>,
    failures: HashMap<(u32, TypeId, Detail), Problem>,
}

impl Buffered {
    /// Issues a ticket for the pointer that `reader` stands at.
    pub fn ticket(&mut self, reader: &Reader<'_, '_>) -> u64 {
        let Reader { view, detail, max_depth, .. } = *reader;
        self.has_newtypes = true;
        self.tickets.push(Ticket { pointer: view.value(), detail, max_depth });
        self.tickets.len() as u64 - 1
    }

    pub fn name_key(&mut self, contents: &[u8], ticket: u64) {
        self.keys.insert(contents.as_ptr().addr(), ticket);
    }
}

pub(super) fn spell_key(ticket: u64) -> Vec<u8> {
    [KEY_MARK, &ticket.to_le_bytes()].concat()
}

/// The ticket that a key stands for, if it stands for one.
pub(super) fn key_ticket(key: &[u8]) -> Option<u64> {
    if let Some(spelled) = key.strip_prefix(KEY_MARK) {
        return spelled.try_into().ok().map(u64::from_le_bytes);
    }
    let is_known = CALL.is_set() && !key.is_empty();
    is_known.then(|| CALL.with(|call| call.buffered.borrow().keys.get(&key.as_ptr().addr()).copied()))?
}

/// A ticket as a sequence: its number, and then the [`Loans`].
pub(super) struct TicketParts<'de> {
    ticket: u64,
    loans: Loans<'de>,
    given: usize,
}

impl<'de> TicketParts<'de> {
    pub fn new(ticket: u64, loans: Loans<'de>) -> Self {
        Self { ticket, loans, given: 0 }
    }

    /// Takes back what [`TicketParts`] gave. Users' data cannot pass for it, because the addresses must be the graph's.
    pub fn parse<A: SeqAccess<'de>>(parts: &mut A) -> Option<(u64, Loans<'de>)> {
        let ticket = parts.next_element().ok()??;
        let (text, names) = (parts.next_element().ok()??, parts.next_element().ok()??);
        let loans = Loans { text, names, bytes: parts.next_element().ok()?? };
        loans.are_ours().then_some((ticket, loans))
    }
}

impl<'de> SeqAccess<'de> for TicketParts<'de> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.given += 1;
        match self.given {
            1 => seed.deserialize(U64Deserializer::new(self.ticket)),
            2 => seed.deserialize(BorrowedStrDeserializer::new(self.loans.text)),
            3 => seed.deserialize(BorrowedStrDeserializer::new(self.loans.names)),
            4 => seed.deserialize(BorrowedBytesDeserializer::new(self.loans.bytes)),
            _ => return Ok(None),
        }
        .map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(4_usize.saturating_sub(self.given))
    }
}

/// Runs `work` on the pointer that a ticket was issued for, if it has this reserved name.
fn redeem<'de, T>(
    ticket: u64,
    name: &str,
    loans: &Loans<'de>,
    work: impl FnOnce(Reader<'_, 'de>) -> T,
) -> Option<T> {
    if !CALL.is_set() {
        return None;
    }
    CALL.with(|call| {
        GRAPH.with(|graph| {
            let Ticket { pointer, detail, max_depth } =
                *call.buffered.borrow().tickets.get(usize::try_from(ticket).ok()?)?;
            let reader = Reader::new(graph.view(pointer).ok()?, call, loans);
            reader.inside(name)?;
            Some(work(Reader { detail, max_depth, is_redeemed: true, ..reader }))
        })
    })
}

/// The node that a weak pointer's ticket points at.
pub(super) fn redeem_weak(ticket: u64) -> Option<Option<u32>> {
    redeem(ticket, WEAK, &Loans::default(), |reader| reader.inside(WEAK).and_then(index))
}

pub(super) fn redeem_strong<'de, P: Pointer>(ticket: u64, loans: &Loans<'de>) -> Option<Result<P, Fault>>
where
    Box<P::Target>: Deserialize<'de>,
{
    redeem(ticket, STRONG, loans, |mut reader| {
        let (call, node) = (reader.call, index(reader.view)?);
        let attempt = (node, TypeId::of::<P>(), reader.detail);
        Some(identity::once(&call.pointers, node, || {
            if let Some(problem) = call.buffered.borrow().failures.get(&attempt) {
                return Err(problem.clone().into());
            }
            call.allow_rereading();
            reader.enter_strong();
            // Serde's replay has used stack that no level counts.
            call.with_room(|| reader.read(PhantomData)).map(P::from_box).map_err(|fault| {
                // The path would lack its steps through the buffer, so it ends at the shape.
                let problem = fault.into_problem();
                call.buffered.borrow_mut().failures.insert(attempt, problem.clone());
                problem.into()
            })
        }))
    })?
}
