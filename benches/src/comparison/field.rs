//! The trials of one data set, and where in memory they lie.

use std::hint::black_box;
use std::time::Duration;

use fastrand::Rng;

use super::rounds::Lanes;
use crate::{Contender, Dataset, Error, Operation, Outcome, Trial};

const PAGE_BYTES: usize = 4096;
/// Just under the largest block that glibc adapts to.
const SETTLING_BYTES: usize = 31 << 20;

/// glibc maps large blocks afresh, and gives back the top of its heap, by thresholds that rise with the
/// largest block freed so far. Until they stop rising, what ran earlier decides which rows pay for page faults.
pub(super) fn settle_allocator() {
    drop(black_box(Vec::<u8>::with_capacity(SETTLING_BYTES)));
}

pub(super) struct Field<'d> {
    dataset: &'d Dataset,
    trials: Vec<(&'static Contender, Trial)>,
    lanes: Vec<(usize, Operation)>,
    /// Held only to move what is allocated after them.
    spacers: Vec<Vec<u8>>,
}

impl<'d> Field<'d> {
    pub fn new(dataset: &'d Dataset) -> Self {
        Self { dataset, trials: Vec::new(), lanes: Vec::new(), spacers: Vec::new() }
    }

    /// Adds a lane for each operation.
    pub fn enter(&mut self, contender: &'static Contender, trial: Trial, operations: &[Operation]) {
        self.lanes.extend(operations.iter().map(|&operation| (self.trials.len(), operation)));
        self.trials.push((contender, trial));
    }
}

impl Lanes for Field<'_> {
    fn count(&self) -> usize {
        self.lanes.len()
    }

    fn time(&mut self, lane: usize, times: u64) -> Result<Duration, Error> {
        let (trial, operation) = self.lanes[lane];
        self.trials[trial].1.time(operation, times)
    }

    fn relocate(&mut self, rng: &mut Rng) -> Result<(), Error> {
        let mut order = Vec::from_iter(0..self.trials.len());
        rng.shuffle(&mut order);
        for number in order {
            let (contender, trial) = &mut self.trials[number];
            self.spacers.push(black_box(Vec::with_capacity(rng.usize(1..=PAGE_BYTES))));
            // The old trial lives until the new one is made, so that they cannot share an address.
            match contender.prepare(self.dataset)? {
                Outcome::Ready(moved) => *trial = moved,
                Outcome::Refused(reason) => {
                    let dataset = self.dataset.name().to_owned();
                    return Err(Error::Contender {
                        contender: contender.name(),
                        dataset,
                        cause: reason.into(),
                    });
                }
            }
        }
        Ok(())
    }
}
