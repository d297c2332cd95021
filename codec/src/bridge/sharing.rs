//! `Rc` and `Arc` that keep their sharing, and weak pointers that keep their cycles.
//!
//! ```
//! use std::rc::Rc;
//! use serde::{Deserialize, Serialize};
//! use truecopy::sharing::{Shared, WeakRef};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Folder {
//!     parent: WeakRef<Rc<Folder>>,
//!     children: Vec<Shared<Rc<Folder>>>,
//! }
//!
//! let root = Rc::new_cyclic(|root| {
//!     let child = Rc::new(Folder { parent: WeakRef::new(root.clone()), children: vec![] });
//!     Folder { parent: WeakRef::default(), children: vec![Shared(child)] }
//! });
//! let Shared(back): Shared<Rc<Folder>> = truecopy::from_record(&truecopy::to_record(&Shared(root))?)?;
//! assert!(Rc::ptr_eq(&back.children[0].parent.upgrade().unwrap(), &back));
//! # Ok::<(), truecopy::Error>(())
//! ```
//!
//! A field that is an `Rc` or `Arc` itself can take `#[serde(with = "truecopy::sharing")]` instead of the
//! wrapper. Other formats have no identity: there a [`Shared`] is its value, and a [`WeakRef`] is none.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::{self, Rc};
use std::sync::{self, Arc, OnceLock};

use scoped_tls::scoped_thread_local;
use serde::de::{self, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::ancestors::{self, Ancestor};
use super::buffer::{self, TicketParts};
use super::call::CALL;
use super::claims;
use super::depth::{self, Level};
use super::fault::{Fault, Problem};
use super::identity::{self, Allocation, Offer, READING, STRONG, Slot, WEAK, WRITING};
use super::loans::Loans;
use crate::Limits;

/// `Rc<T>` or `Arc<T>`, for any `T` that borrows nothing. `T` may be `str` or a slice.
pub trait Pointer: Clone + Deref + sealed::Sealed + 'static {
    /// `rc::Weak<T>` or `sync::Weak<T>`.
    type Weak: Clone;

    #[doc(hidden)]
    const IS_ATOMIC: bool;

    #[doc(hidden)]
    fn owners(weak: &Self::Weak) -> usize;
    #[doc(hidden)]
    fn downgrade(&self) -> Self::Weak;
    #[doc(hidden)]
    fn upgrade(weak: &Self::Weak) -> Option<Self>;
    #[doc(hidden)]
    fn address(weak: &Self::Weak) -> usize;
    #[doc(hidden)]
    fn from_box(value: Box<Self::Target>) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! pointers {
    ($($strong:ident $module:ident $is_atomic:literal,)*) => {$(
        impl<T: ?Sized> sealed::Sealed for $strong<T> {}

        impl<T: ?Sized + 'static> Pointer for $strong<T> {
            type Weak = $module::Weak<T>;

            const IS_ATOMIC: bool = $is_atomic;

            fn owners(weak: &Self::Weak) -> usize {
                weak.strong_count()
            }

            fn downgrade(&self) -> Self::Weak {
                $strong::downgrade(self)
            }

            fn upgrade(weak: &Self::Weak) -> Option<Self> {
                weak.upgrade()
            }

            fn address(weak: &Self::Weak) -> usize {
                weak.as_ptr().addr()
            }

            fn from_box(value: Box<T>) -> Self {
                value.into()
            }
        }
    )*};
}

pointers! { Rc rc false, Arc sync true, }

/// An `Rc` or `Arc` whose value is written once, and comes back as one allocation.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shared<P>(pub P);

impl<P> Deref for Shared<P> {
    type Target = P;

    fn deref(&self) -> &P {
        &self.0
    }
}

/// A weak pointer to what the `Rc` or `Arc` called `P` holds. The default points at nothing.
///
/// It comes back pointing at the same allocation as the [`Shared`] pointers to its target, whether those
/// come before it, after it or around it. If the target is alive and the value holds none, writing is
/// refused, unless the value is [`Standalone`].
// A bare `Weak` cannot be made before its target is, so this one is filled in afterwards.
pub struct WeakRef<P: Pointer>(Option<Slot<P>>);

impl<P: Pointer> WeakRef<P> {
    /// Wraps an `rc::Weak` or a `sync::Weak`.
    pub fn new(weak: P::Weak) -> Self {
        Self(Some(Arc::new(OnceLock::from(weak))))
    }

    /// A weak pointer to what `strong` holds.
    pub fn to(strong: &P) -> Self {
        Self::new(strong.downgrade())
    }

    /// The target, if it is alive. While a value is being read, its target may not be there yet.
    pub fn upgrade(&self) -> Option<P> {
        P::upgrade(self.0.as_ref()?.get()?)
    }
}

impl<P: Pointer> Default for WeakRef<P> {
    fn default() -> Self {
        Self(None)
    }
}

impl<P: Pointer> Clone for WeakRef<P> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<P: Pointer> fmt::Debug for WeakRef<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(Weak)")
    }
}

/// Writes a value as a whole document, cut off from whatever lies outside it. Read it back without this wrapper.
///
/// A [`WeakRef`] whose target the value does not own is written as dangling. Its [typed fields](crate::field::typed)
/// may hold a [`Shared`] that those of other documents hold too.
///
/// ```
/// use std::rc::Rc;
/// use truecopy::sharing::{Standalone, WeakRef};
///
/// let parent = Rc::new(1_u8);
/// let child = ("child", WeakRef::to(&parent));
/// assert!(truecopy::to_record(&child).is_err());
///
/// let record = truecopy::to_record(&Standalone(&child))?;
/// let (_, parent): (String, WeakRef<Rc<u8>>) = truecopy::from_record(&record)?;
/// assert!(parent.upgrade().is_none());
/// # Ok::<(), truecopy::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Standalone<T>(pub T);

scoped_thread_local!(static STANDALONE: ());

pub(super) fn is_standalone() -> bool {
    STANDALONE.is_set()
}

impl<T: Serialize> Serialize for Standalone<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let write = || STANDALONE.set(&(), || self.0.serialize(serializer));
        if claims::is_in_document() { write() } else { claims::document(write).0 }
    }
}

/// Writes a field as [`Shared`] would.
pub fn serialize<P: Pointer<Target: Serialize>, S: Serializer>(
    pointer: &P,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let allocation = Allocation::of::<P>(pointer.downgrade());
    let target = Target { pointer, owners: allocation.owners };
    let _offer = Offer::new(&WRITING, allocation);
    serializer.serialize_newtype_struct(STRONG, &Contents(&target))
}

/// Reads a field as [`Shared`] would.
pub fn deserialize<'de, P: Pointer, D: Deserializer<'de>>(deserializer: D) -> Result<P, D::Error>
where
    Box<P::Target>: Deserialize<'de>,
{
    deserializer.deserialize_newtype_struct(STRONG, StrongVisitor(PhantomData))
}

impl<P: Pointer<Target: Serialize>> Serialize for Shared<P> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(&self.0, serializer)
    }
}

impl<'de, P: Pointer> Deserialize<'de> for Shared<P>
where
    Box<P::Target>: Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize(deserializer).map(Shared)
    }
}

impl<P: Pointer> Serialize for WeakRef<P> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let weak = self.0.as_ref().and_then(|slot| slot.get());
        let _offer = weak.map(|weak| Offer::new(&WRITING, Allocation::of::<P>(weak.clone())));
        serializer.serialize_newtype_struct(WEAK, &Contents(&None::<()>))
    }
}

impl<'de, P: Pointer> Deserialize<'de> for WeakRef<P> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let node = deserializer.deserialize_newtype_struct(WEAK, WeakVisitor)?;
        Ok(Self(node.map(|node| CALL.with(|call| call.pointers.borrow_mut().slot::<P>(node)))))
    }
}

/// What a pointer holds. If the offer still stands when this is written, the writer never saw the pointer.
struct Contents<'a, T: ?Sized>(&'a T);

impl<T: Serialize + ?Sized> Serialize for Contents<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if WRITING.take().is_none() {
            return self.0.serialize(serializer);
        }
        if Fault::is::<S::Error>() {
            return Err(ser::Error::custom(
                "sharing would be lost: serde merges this pointer into a flattened or internally tagged value",
            ));
        }
        // Another format would follow a cycle until the stack ran out.
        let _level = Level::enter(Limits::default().max_depth()).map_err(ser::Error::custom)?;
        depth::with_room(0, || self.0.serialize(serializer))
    }
}

/// The value behind a strong pointer, which is followed only if that cannot deadlock.
struct Target<'a, P> {
    pointer: &'a P,
    owners: usize,
}

impl<P: Pointer<Target: Serialize>> Serialize for Target<'_, P> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let _holder = Ancestor::enter(self.pointer);
        if ancestors::would_reenter(self.pointer, self.owners) {
            return Err(Fault::from(Problem::StrongCycle).cast(ser::Error::custom));
        }
        let _target = Ancestor::enter(&**self.pointer);
        (**self.pointer).serialize(serializer)
    }
}

struct StrongVisitor<P>(PhantomData<P>);

impl<'de, P: Pointer> StrongVisitor<P>
where
    Box<P::Target>: Deserialize<'de>,
{
    /// Reads the pointer that serde's buffer holds a ticket for, or else refuses what was `found`.
    fn redeem<E: de::Error>(self, ticket: Option<(u64, Loans<'de>)>, found: Unexpected<'_>) -> Result<P, E> {
        match ticket.and_then(|(ticket, loans)| buffer::redeem_strong(ticket, &loans)) {
            Some(read) => read.map_err(|fault| fault.cast(E::custom)),
            None => Err(E::invalid_type(found, &self)),
        }
    }
}

impl<'de, P: Pointer> Visitor<'de> for StrongVisitor<P>
where
    Box<P::Target>: Deserialize<'de>,
{
    type Value = P;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that was written as a shared pointer")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, contents: D) -> Result<P, D::Error> {
        match READING.take() {
            Some(Some(node)) => CALL.with(|call| {
                identity::once(&call.pointers, node, || Box::deserialize(contents).map(P::from_box))
            }),
            None if Fault::is::<D::Error>() => contents.deserialize_any(self),
            _ => Box::deserialize(contents).map(P::from_box),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<P, A::Error> {
        self.redeem(TicketParts::parse(&mut parts), Unexpected::Seq)
    }

    fn visit_borrowed_str<E: de::Error>(self, key: &'de str) -> Result<P, E> {
        let loans = Loans { text: key, ..Loans::default() };
        self.redeem(buffer::key_ticket(key.as_bytes()).map(|ticket| (ticket, loans)), Unexpected::Str(key))
    }

    fn visit_borrowed_bytes<E: de::Error>(self, key: &'de [u8]) -> Result<P, E> {
        let loans = Loans { bytes: key, ..Loans::default() };
        self.redeem(buffer::key_ticket(key).map(|ticket| (ticket, loans)), Unexpected::Bytes(key))
    }

    fn visit_bytes<E: de::Error>(self, key: &[u8]) -> Result<P, E> {
        self.redeem(buffer::key_ticket(key).map(|ticket| (ticket, Loans::default())), Unexpected::Bytes(key))
    }
}

struct WeakVisitor;

impl<'de> Visitor<'de> for WeakVisitor {
    type Value = Option<u32>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a weak pointer")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, contents: D) -> Result<Option<u32>, D::Error> {
        match READING.take() {
            Some(node) => Ok(node),
            None if Fault::is::<D::Error>() => contents.deserialize_any(self),
            None => Option::<()>::deserialize(contents).map(|_| None),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Option<u32>, A::Error> {
        let node = TicketParts::parse(&mut parts).and_then(|(ticket, _)| buffer::redeem_weak(ticket));
        node.ok_or_else(|| de::Error::invalid_type(Unexpected::Seq, &self))
    }
}
