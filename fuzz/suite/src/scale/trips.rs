//! Round trips of large values. Four targets share the wires among them, since each has only seconds.

use serde::{Deserialize, Serialize};
use truecopy::{Carrier, PayloadFormat};
use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Oracle, Source, Subject, Verdict, checks};

use super::{Bulk, Growth, history};
use crate::oracle::hostile;
use crate::tested::{Maker, Wire};

pub(crate) struct Trips(Maker, PayloadFormat);

pub(crate) fn native(make: Maker) -> Trips {
    Trips(make, PayloadFormat::Truecopy)
}

pub(crate) fn bincode(make: Maker) -> Trips {
    Trips(make, PayloadFormat::Bincode)
}

pub(crate) fn cbor(make: Maker) -> Trips {
    Trips(make, PayloadFormat::Cbor)
}

pub(crate) fn json(make: Maker) -> Trips {
    Trips(make, PayloadFormat::Json)
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trip {
    wire: Wire,
    /// Whether every type name in the value has an id.
    registered: bool,
    value: Bulk,
}

impl Scalable for Trips {
    type Pattern = Trip;

    fn series(&self) -> Vec<(Trip, Rungs)> {
        let bare = |registered, value| Trip { wire: Wire::bare(self.1), registered, value };
        // A table's lengths are spelled by its library, and a row costs many times what a native value does.
        let thinned = |growth, rungs| match (growth, rungs) {
            _ if self.1 == PayloadFormat::Truecopy => rungs,
            (Growth::Repeat, _) => Rungs::Few,
            (_, Rungs::Dense) => Rungs::Edges,
            _ => rungs,
        };
        let plain = Bulk::series().into_iter().map(|(value, rungs)| (thinned(value.growth, rungs), value));
        let mut series = Vec::from_iter(plain.map(|(rungs, value)| (bare(false, value), rungs)));
        match self.1 {
            PayloadFormat::Truecopy => {
                let named = Bulk::new(Growth::Rename, Plan::node("Type", Body::Tuple, Vec::new()));
                series.push((bare(true, named), Rungs::Few));
            }
            // The target `envelope` has this format, and so the carriers too.
            PayloadFormat::Json => series.extend(Carrier::ALL.iter().map(|&carrier| {
                let wire = Wire::enveloped(PayloadFormat::Truecopy, carrier);
                (Trip { wire, ..bare(false, Bulk::new(Growth::Widen, Plan::text("abc"))) }, Rungs::Dense)
            })),
            _ => {}
        }
        series
    }

    fn generate(&self, source: &mut Source<'_>) -> Trip {
        let wire = Wire { format: self.1, ..Wire::generate(source) };
        Trip { wire, registered: source.one_in(4), value: Bulk::generate(source) }
    }

    fn check(&self, trip: &Trip, count: usize) -> Verdict {
        let (mut subject, grown) = (self.0(), trip.value.grow(count));
        if trip.registered {
            let names = grown.table.rows.iter().map(|row| &*row.name).filter(|name| !name.is_empty());
            let mut names = Vec::from_iter(names);
            names.sort_unstable();
            names.dedup();
            for (id, name) in (0..).zip(names) {
                checks::succeeds(Oracle::RoundTrip, "registering", subject.register_type(id, name, None))?;
            }
        }
        let (subject, graph) = (&mut subject.on(trip.wire), grown.to_graph());
        let (value, small) = (graph.root(), history::sample().to_graph());
        let small_message = checks::encode(Oracle::RoundTrip, subject, small.root())?;
        let message = checks::encode(Oracle::RoundTrip, subject, value)?;
        let back = hostile::within_budget(message.len(), 0, || subject.read_from(&mut &message[..]))?;
        let back = checks::succeeds(Oracle::RoundTrip, "decoding", back)?;
        checks::same(Oracle::RoundTrip, value, back.root())?;
        if trip.wire.is_stream() {
            let cut = subject.read_from(&mut &message[..message.len() - 1]);
            checks::refuses(Oracle::Framing, "the last byte was cut off", cut)?;
            for (oracle, how, alike) in
                [(Oracle::Canonical, "after a round trip", &back), (Oracle::LikeNew, "a second time", &graph)]
            {
                checks::same_bytes(
                    oracle,
                    how,
                    value,
                    &message,
                    &checks::encode(oracle, subject, alike.root())?,
                )?;
            }
        }
        let again = checks::encode(Oracle::LikeNew, subject, small.root())?;
        checks::same_bytes(Oracle::LikeNew, "after a large value", small.root(), &small_message, &again)?;
        checks::reads(Oracle::LikeNew, subject, &mut &again[..], small.root())?;
        Ok(grown.shape)
    }

    fn describe(&self, trip: &Trip, count: usize) -> Vec<String> {
        let registered = if trip.registered { "each one in the value" } else { "none" };
        vec![
            trip.value.describe(count),
            format!("wire: {}", trip.wire),
            format!("registered types: {registered}"),
        ]
    }
}
