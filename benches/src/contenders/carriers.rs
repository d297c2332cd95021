//! The carriers that truecopy ships, and the memcpy that bounds them.
//!
//! `Envelope::unwrap` borrows the payload from a bincode or CBOR carrier, which takes the same time at
//! any size. That is timed as `access`; `unwrap` adds the copy that the stock libraries make.

use std::hint::black_box;

use truecopy::{Carrier, Envelope, PayloadFormat};

use super::{Contender, prove};
use crate::Operation::{self, Access, Unwrap, Wrap};
use crate::error::Fallible;
use crate::trial::{Proof, Serializer};

const BORROWING: &[Operation] = &[Wrap, Unwrap, Access];

pub(super) const MEMCPY: Contender =
    Contender::carrier("memcpy", |dataset| prove(dataset, Memcpy::default()));
pub(super) const BINCODE: Contender = Contender {
    operations: BORROWING,
    ..Contender::carrier("carrier-bincode", |dataset| prove(dataset, Shipped::new(Carrier::Bincode)))
};
pub(super) const CBOR: Contender = Contender {
    operations: BORROWING,
    ..Contender::carrier("carrier-cbor", |dataset| prove(dataset, Shipped::new(Carrier::Cbor)))
};
pub(super) const JSON: Contender = Contender::carrier("carrier-json", |dataset| {
    let Proof { bytes, loss, mut run } = prove(dataset, Shipped::new(Carrier::Json))?;
    // Decoding base64 has made an owned payload already, so there is no copy to add.
    let run =
        Box::new(move |operation, times| run(if operation == Unwrap { Access } else { operation }, times));
    Ok(Proof { bytes, loss, run })
});

#[derive(Default)]
struct Memcpy(Vec<u8>);

impl Serializer<Vec<u8>> for Memcpy {
    fn encode(&mut self, payload: &Vec<u8>) -> Fallible<usize> {
        self.0.clone_from(payload);
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<Vec<u8>> {
        Ok(self.0.clone())
    }
}

struct Shipped {
    carrier: Carrier,
    wrapped: Vec<u8>,
}

impl Shipped {
    fn new(carrier: Carrier) -> Self {
        Self { carrier, wrapped: Vec::new() }
    }
}

impl Serializer<Vec<u8>> for Shipped {
    fn encode(&mut self, payload: &Vec<u8>) -> Fallible<usize> {
        self.wrapped.clear();
        Envelope::new(PayloadFormat::Truecopy, payload).wrap(self.carrier, &mut self.wrapped);
        Ok(self.wrapped.len())
    }

    fn decode(&mut self) -> Fallible<Vec<u8>> {
        Ok(Envelope::unwrap(self.carrier, &self.wrapped)?.payload().to_vec())
    }

    fn access(&mut self) -> Fallible<()> {
        black_box(&Envelope::unwrap(self.carrier, &self.wrapped)?);
        Ok(())
    }
}
