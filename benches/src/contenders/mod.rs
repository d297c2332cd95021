//! Who is measured. To add a contender, write a file that defines it and give it a line below.

mod slab;

use crate::datasets::typed::{Logs, Mesh, Order, SavedGame, Typed, Updates};
use crate::error::{Fallible, Unfit};
use crate::models::Model;
use crate::models::tree::Tree;
use crate::trial::{Proof, Serializer};
use crate::{Dataset, Error, Operation, Outcome, Shape, Trial};

/// Proves a peer on a typed data set or on the boxed tree, with a second serializer if the tree needs one.
macro_rules! prove_either {
    ($dataset:ident, $serializer:expr) => {
        prove_either!($dataset, $serializer, $serializer)
    };
    ($dataset:ident, $typed:expr, $tree:expr) => {
        if super::TYPED_PEERS && $dataset.typed().is_some() {
            super::prove_typed($dataset, $typed)
        } else {
            super::prove_tree($dataset, $tree)
        }
    };
}

macro_rules! contenders {
    ($($(#[$gate:meta])* $module:ident: [$($contender:ident),*],)*) => {
        $($(#[$gate])* mod $module;)*

        const BY_FILE: &[&[Contender]] = &[$($(#[$gate])* &[$($module::$contender),*],)*];
    };
}

contenders! {
    native: [FRESH, EDITED, COLD, FROM_TREE],
    #[cfg(feature = "record-into")] records_into: [REUSING],
    records: [ALLOCATING],
    envelopes: [BINCODE, CBOR, JSON],
    payloads: [BINCODE, CBOR, JSON],
    bincode: [DERIVE, SERDE],
    #[cfg(feature = "comparison")] bincode_to_vec: [ALLOCATING],
    postcard: [POSTCARD],
    ciborium: [CIBORIUM],
    #[cfg(feature = "comparison")] rmp_serde: [ARRAYS],
    serde_json: [TAGGED],
    plain_json: [PLAIN],
    #[cfg(feature = "peers")] bitcode: [SERDE, DERIVE],
    #[cfg(feature = "peers")] rkyv: [RKYV],
    #[cfg(feature = "peers")] fory: [FORY],
    copies: [CLONE, RC_COPY],
    carriers: [MEMCPY, BINCODE, CBOR, JSON],
    stock_carriers: [BINCODE, CBOR, JSON],
    threads: [ONE_SHARED, TWO_SHARED, TWO_OWN],
}

/// One way of encoding, decoding or copying.
#[derive(Debug)]
pub struct Contender {
    name: &'static str,
    peer: bool,
    operations: &'static [Operation],
    enters: fn(&Dataset) -> bool,
    prove: fn(&Dataset) -> Fallible<Proof>,
}

impl Contender {
    /// Every contender in this build, in the order that reports show them.
    pub fn all() -> impl Iterator<Item = &'static Contender> + Clone {
        BY_FILE.iter().copied().flatten()
    }

    /// The name in reports and filters.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether this is what a user would pick instead of truecopy.
    pub fn is_peer(&self) -> bool {
        self.peer
    }

    /// What the contender is timed on for `dataset`: nothing, if it is meant for other data.
    pub fn operations(&self, dataset: &Dataset) -> &'static [Operation] {
        if (self.enters)(dataset) { self.operations } else { &[] }
    }

    /// Runs the round trip, and compares what comes back with the data set.
    ///
    /// A peer may refuse or lose data, which is a result. The same from truecopy is an error.
    pub fn prepare(&self, dataset: &Dataset) -> Result<Outcome, Error> {
        let (contender, name) = (self.name, dataset.name().to_owned());
        match (self.prove)(dataset) {
            Ok(Proof { loss: Some(loss), .. }) if !self.peer => {
                Err(Error::Contender { contender, dataset: name, cause: loss.into() })
            }
            Ok(proof) => Ok(Outcome::Ready(Trial { contender, dataset: name, proof })),
            Err(cause) if self.peer || cause.is::<Unfit>() => Ok(Outcome::Refused(cause.to_string())),
            Err(cause) => Err(Error::Contender { contender, dataset: name, cause }),
        }
    }

    /// One of truecopy's own ways to encode and decode any value.
    const fn ours(name: &'static str, prove: fn(&Dataset) -> Fallible<Proof>) -> Self {
        let enters = |dataset: &Dataset| dataset.shape().is_dynamic();
        Self { name, peer: false, operations: &[Operation::Encode, Operation::Decode], enters, prove }
    }

    /// Another library's way to encode and decode any value.
    const fn peer(name: &'static str, prove: fn(&Dataset) -> Fallible<Proof>) -> Self {
        Self { peer: true, ..Self::ours(name, prove) }
    }

    /// Another library's way with any value, and with the typed ones.
    const fn typed_peer(name: &'static str, prove: fn(&Dataset) -> Fallible<Proof>) -> Self {
        let enters = |dataset: &Dataset| {
            dataset.shape().is_dynamic() || (TYPED_PEERS && dataset.shape() == Shape::Typed)
        };
        Self { enters, ..Self::peer(name, prove) }
    }

    /// A way to encode and decode only the typed values.
    const fn typed(name: &'static str, prove: fn(&Dataset) -> Fallible<Proof>) -> Self {
        Self { enters: |dataset| dataset.shape() == Shape::Typed, ..Self::ours(name, prove) }
    }

    /// A way to wrap and unwrap a payload.
    const fn carrier(name: &'static str, prove: fn(&Dataset) -> Fallible<Proof>) -> Self {
        let enters = |dataset: &Dataset| dataset.shape() == Shape::Payload;
        Self { name, peer: false, operations: &[Operation::Wrap, Operation::Unwrap], enters, prove }
    }
}

/// The gate counts no peer, and each one's code for each type would be most of its build.
const TYPED_PEERS: bool = cfg!(feature = "comparison");

fn has_sharing(dataset: &Dataset) -> bool {
    matches!(dataset.shape(), Shape::Shared | Shape::Cyclic)
}

/// Unfolding shared nodes can take exponential space, and unfolding a cycle never ends.
fn require_tree(dataset: &Dataset) -> Fallible<()> {
    if has_sharing(dataset) { Err(Unfit("a tree cannot hold shared nodes".into()).into()) } else { Ok(()) }
}

/// Proves `serializer` on the data set in the form `M`.
fn prove<M: Model>(dataset: &Dataset, serializer: impl Serializer<M> + 'static) -> Fallible<Proof> {
    Proof::round_trip(dataset.graph(), M::from_graph(dataset.graph())?, serializer)
}

fn prove_tree(dataset: &Dataset, serializer: impl Serializer<Tree> + 'static) -> Fallible<Proof> {
    require_tree(dataset)?;
    prove(dataset, serializer)
}

fn prove_typed<S>(dataset: &Dataset, serializer: S) -> Fallible<Proof>
where
    S: Serializer<Order> + Serializer<Logs> + Serializer<Mesh> + Serializer<SavedGame> + Serializer<Updates>,
    S: 'static,
{
    match dataset.typed().ok_or("this contender takes only typed data")? {
        Typed::Message(value) => Proof::typed(value, serializer),
        Typed::Logs(value) => Proof::typed(value, serializer),
        Typed::Mesh(value) => Proof::typed(value, serializer),
        Typed::SavedGame(value) => Proof::typed(value, serializer),
        Typed::Updates(value) => Proof::typed(value, serializer),
    }
}

#[cfg(test)]
mod tests {
    use truecopy::Graph;

    use super::*;

    fn forgetful(dataset: &Dataset) -> Fallible<Proof> {
        Proof::copy(dataset.graph(), |_: &Graph| Graph::new())
    }

    struct Rounding(f64);

    impl Serializer<f64> for Rounding {
        fn encode(&mut self, value: &f64) -> Fallible<usize> {
            self.0 = value.round();
            Ok(8)
        }

        fn decode(&mut self) -> Fallible<f64> {
            Ok(self.0)
        }
    }

    #[test]
    fn a_typed_value_must_come_back_equal() {
        let loses = |value| Proof::typed(&value, Rounding(0.0)).unwrap().loss.is_some();
        assert!(loses(1.5) && !loses(2.0));
    }

    #[test]
    fn a_loss_is_an_error_for_us_and_a_mark_for_a_peer() {
        let dataset = &crate::datasets::built_in().unwrap()[0];
        assert!(matches!(Contender::ours("ours", forgetful).prepare(dataset), Err(Error::Contender { .. })));
        let marked = Contender::peer("theirs", forgetful).prepare(dataset);
        assert!(matches!(marked, Ok(Outcome::Ready(trial)) if trial.loss().is_some()));
    }
}
