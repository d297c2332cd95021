//! What sharing a codec costs: threads that encode and decode through one [`SharedCodec`], or through their own.
//!
//! The time is the slowest thread's for one round trip, so perfect scaling shows as equal times.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use truecopy::{Codec, Graph, SharedCodec, compare};

use super::Contender;
use crate::error::Fallible;
use crate::models::Model;
use crate::trial::{Proof, repeat};
use crate::{Dataset, Operation};

pub(super) const ONE_SHARED: Contender =
    threaded("shared-1-thread", |dataset| Team::prove(dataset, 1, Some(SharedCodec::default())));
pub(super) const TWO_SHARED: Contender =
    threaded("shared-2-threads", |dataset| Team::prove(dataset, 2, Some(SharedCodec::default())));
pub(super) const TWO_OWN: Contender = threaded("own-2-threads", |dataset| Team::prove(dataset, 2, None));

/// A tiny value, where the cost of borrowing the codec shows most, and a large one.
const fn threaded(name: &'static str, prove: fn(&Dataset) -> Fallible<Proof>) -> Contender {
    let enters = |dataset: &Dataset| matches!(dataset.name(), "record" | "agent-memory");
    Contender { name, peer: false, operations: &[Operation::RoundTrip], enters, prove }
}

struct Team {
    /// One for each thread.
    graphs: Vec<Graph>,
    shared: Option<SharedCodec>,
}

impl Team {
    fn prove(dataset: &Dataset, threads: usize, shared: Option<SharedCodec>) -> Fallible<Proof> {
        let team = Team { graphs: vec![Graph::from_graph(dataset.graph())?; threads], shared };
        let (_, results) = team.run(1)?;
        let loss =
            results.iter().find_map(|back| compare(dataset.graph(), back)).map(|loss| loss.to_string());
        let bytes = Some(Codec::new().encode(dataset.graph())?.len());
        Ok(Proof { bytes, loss, run: Box::new(move |_, times| Ok(team.run(times)?.0)) })
    }

    fn run(&self, times: u64) -> Fallible<(Duration, Vec<Graph>)> {
        let start = &Barrier::new(self.graphs.len());
        let results: Fallible<Vec<_>> = thread::scope(|scope| {
            let workers = self.graphs.iter().map(|graph| scope.spawn(move || self.work(graph, start, times)));
            let workers: Vec<_> = workers.collect();
            workers.into_iter().map(|worker| worker.join().map_err(|_| "a thread panicked")?).collect()
        });
        let (elapsed, graphs): (Vec<_>, _) = results?.into_iter().unzip();
        Ok((elapsed.into_iter().max().unwrap_or_default(), graphs))
    }

    /// Starting the thread and warming its codec are left out of the time.
    fn work(&self, graph: &Graph, start: &Barrier, times: u64) -> Fallible<(Duration, Graph)> {
        let (mut own, mut record) = (Codec::new(), Vec::new());
        let mut round_trip = || {
            let graph = black_box(graph);
            record.clear();
            Ok(match &self.shared {
                Some(shared) => {
                    shared.with(|codec| codec.encode_into(graph, &mut record))?;
                    shared.decode(&record)?
                }
                None => {
                    own.encode_into(graph, &mut record)?;
                    own.decode(&record)?
                }
            })
        };
        let warmed = repeat(2, &mut round_trip);
        start.wait();
        warmed?;
        Ok((repeat(times, &mut round_trip)?, round_trip()?))
    }
}
