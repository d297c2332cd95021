//! rkyv over the boxed tree and over shared packages. Every read is validated.
//!
//! `decode` goes on to an owned value, as the other contenders do. `access` stops at the view in place.

use std::hint::black_box;
use std::marker::PhantomData;
use std::mem;

use rkyv::api::high::{HighDeserializer, HighSerializer, HighValidator, to_bytes_in_with_alloc};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::{Arena, ArenaHandle};
use rkyv::util::AlignedVec;
use rkyv::{Archive, Deserialize, Serialize};

use super::{Contender, prove};
use crate::Operation::{Access, Decode, Encode};
use crate::Shape;
use crate::error::Fallible;
use crate::models::packages::Packages;
use crate::models::tree::Tree;
use crate::trial::Serializer;

pub(super) const RKYV: Contender = Contender {
    operations: &[Encode, Decode, Access],
    ..Contender::peer("rkyv", |dataset| match dataset.shape() {
        Shape::Cyclic => Err("rkyv refuses cycles, even through a weak pointer".into()),
        Shape::Shared => prove(dataset, Rkyv::<Packages>::new()),
        _ => prove(dataset, Rkyv::<Tree>::new()),
    })
};

/// Errors are `Failure`, which is empty and so the cheapest to pass around.
struct Rkyv<M> {
    bytes: AlignedVec,
    arena: Arena,
    model: PhantomData<M>,
}

impl<M> Rkyv<M> {
    fn new() -> Self {
        Self { bytes: AlignedVec::new(), arena: Arena::new(), model: PhantomData }
    }
}

impl<M> Serializer<M> for Rkyv<M>
where
    M: Archive + for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Failure>>,
    M::Archived: for<'a> CheckBytes<HighValidator<'a, Failure>> + Deserialize<M, HighDeserializer<Failure>>,
{
    fn encode(&mut self, value: &M) -> Fallible<usize> {
        self.bytes.clear();
        self.bytes = to_bytes_in_with_alloc(value, mem::take(&mut self.bytes), self.arena.acquire())?;
        Ok(self.bytes.len())
    }

    fn decode(&mut self) -> Fallible<M> {
        Ok(rkyv::from_bytes::<M, Failure>(&self.bytes)?)
    }

    fn access(&mut self) -> Fallible<()> {
        black_box(rkyv::access::<M::Archived, Failure>(&self.bytes)?);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::rc::{Rc, Weak};

    use rkyv::rancor::{Error, Source};
    use rkyv::ser::{Sharing, Writer};
    use rkyv::validation::{ArchiveContext, SharedContext};

    #[derive(rkyv::Archive, rkyv::Serialize)]
    #[rkyv(serialize_bounds(__S: Writer + Sharing, __S::Error: Source))]
    #[rkyv(bytecheck(bounds(__C: ArchiveContext + SharedContext, __C::Error: Source)))]
    struct Ring(#[rkyv(omit_bounds)] Weak<Ring>);

    /// If this fails, rkyv has learnt cycles and deserves a row on them.
    #[test]
    fn rkyv_refuses_a_weak_cycle() {
        assert!(rkyv::to_bytes::<Error>(&Rc::new(Ring(Weak::new()))).is_ok());
        assert!(rkyv::to_bytes::<Error>(&Rc::new_cyclic(|this| Ring(this.clone()))).is_err());
    }
}
