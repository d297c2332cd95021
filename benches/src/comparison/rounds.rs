//! Timing in turns, so that a slow spell of the machine falls on every row alike.

use std::time::Duration;

use fastrand::Rng;

use crate::Error;

/// The alignment of a row's buffers can be worth more than its code. Each placement gives a third of the
/// rounds, which is enough for a lucky one to reach a quartile and too few for it to set the median.
const PLACEMENTS: usize = 3;
const ROUNDS_PER_PLACEMENT: usize = 7;
const ROUNDS: usize = PLACEMENTS * ROUNDS_PER_PLACEMENT;
/// A row that has overspent sits out, except in these rounds of each placement.
const COMPULSORY: [usize; 2] = [0, 3];
/// The untimed runs before a batch, as a divisor of it.
const WARMING_DIVISOR: u64 = 8;
/// The rest of a turn is for warming, and for a batch that overruns.
const TIMED_SHARE: f64 = 0.8;
const MAX_BATCH: u64 = 1 << 32;
const SEED: u64 = 0x726f_756e_6473;

/// The rows that take turns.
pub(super) trait Lanes {
    fn count(&self) -> usize;

    /// Runs a row a number of times.
    fn time(&mut self, lane: usize, times: u64) -> Result<Duration, Error>;

    /// Moves every row's value and buffers to new addresses.
    fn relocate(&mut self, rng: &mut Rng) -> Result<(), Error>;
}

pub(super) struct Timing {
    pub nanos: f64,
    pub spread: f64,
    pub rounds: usize,
}

#[derive(Default)]
struct Tally {
    batch: u64,
    spent_seconds: f64,
    samples_nanos: Vec<f64>,
}

/// Times each row for about `seconds_each`.
pub(super) fn interleave(lanes: &mut impl Lanes, seconds_each: f64) -> Result<Vec<Timing>, Error> {
    let turn_seconds = seconds_each / ROUNDS as f64;
    let mut order = Vec::from_iter(0..lanes.count());
    let mut tallies = Vec::new();
    for &lane in &order {
        let batch = batch_for(turn_seconds * TIMED_SHARE, |times| lanes.time(lane, times))?;
        tallies.push(Tally { batch, ..Tally::default() });
    }
    let mut rng = Rng::with_seed(SEED);
    for round in 0..ROUNDS {
        let in_placement = round % ROUNDS_PER_PLACEMENT;
        if round > 0 && in_placement == 0 {
            lanes.relocate(&mut rng)?;
        }
        // In a fixed order, what one row leaves behind would always fall on the same other row.
        rng.shuffle(&mut order);
        let allowance = turn_seconds * (round + 1) as f64;
        for &lane in &order {
            let tally = &mut tallies[lane];
            if tally.spent_seconds > allowance && !COMPULSORY.contains(&in_placement) {
                continue;
            }
            // The row before has left its own data in the caches, and its own holes in the heap.
            let warming = lanes.time(lane, tally.batch.div_ceil(WARMING_DIVISOR))?;
            let elapsed = lanes.time(lane, tally.batch)?;
            tally.spent_seconds += (warming + elapsed).as_secs_f64();
            tally.samples_nanos.push(elapsed.as_nanos() as f64 / tally.batch as f64);
        }
    }
    Ok(tallies.into_iter().map(|tally| timing(tally.samples_nanos)).collect())
}

/// How many runs fill a turn.
fn batch_for(turn_seconds: f64, mut time: impl FnMut(u64) -> Result<Duration, Error>) -> Result<u64, Error> {
    let mut batch = 1;
    loop {
        // The better of two, because one interruption would leave the batch far too short.
        let seconds = time(batch)?.min(time(batch)?).as_secs_f64();
        if seconds >= turn_seconds / 4.0 || batch >= MAX_BATCH {
            return Ok(((batch as f64 * turn_seconds / seconds) as u64).clamp(1, MAX_BATCH));
        }
        batch *= 4;
    }
}

fn timing(mut samples: Vec<f64>) -> Timing {
    samples.sort_by(f64::total_cmp);
    // Interpolated, because rounding down would hide the slow side of a few samples.
    let quartile = |which: usize| {
        let place = (samples.len() - 1) * which;
        let (below, above) = (samples[place / 4], samples[place.div_ceil(4)]);
        below + (above - below) * (place % 4) as f64 / 4.0
    };
    let nanos = quartile(2).max(f64::EPSILON);
    Timing { nanos, spread: (quartile(3) - quartile(1)) / nanos, rounds: samples.len() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a made-up time may depend on.
    #[derive(Default)]
    struct Call {
        number: u64,
        lane: usize,
        neighbour: usize,
        placement: usize,
        times: u64,
    }

    struct Simulated(usize, Call, fn(&Call) -> u64);

    impl Lanes for Simulated {
        fn count(&self) -> usize {
            self.0
        }

        fn time(&mut self, lane: usize, times: u64) -> Result<Duration, Error> {
            let last = &self.1;
            let neighbour = if lane == last.lane { last.neighbour } else { last.lane };
            self.1 = Call { number: last.number + 1, lane, neighbour, placement: last.placement, times };
            Ok(Duration::from_nanos(self.2(&self.1)))
        }

        fn relocate(&mut self, _: &mut Rng) -> Result<(), Error> {
            self.1.placement += 1;
            Ok(())
        }
    }

    fn simulate(lanes: usize, nanos: fn(&Call) -> u64) -> Vec<Timing> {
        interleave(&mut Simulated(lanes, Call::default(), nanos), 0.021).unwrap()
    }

    #[test]
    fn interruptions_do_not_move_the_result() {
        let timings = simulate(2, |call| {
            [100, 7_000][call.lane] * call.times + if call.number % 11 == 0 { 500_000 } else { 0 }
        });
        assert_eq!(timings.iter().map(|timing| timing.nanos).collect::<Vec<_>>(), [100.0, 7_000.0]);
    }

    #[test]
    fn a_slow_row_runs_only_in_the_compulsory_rounds() {
        assert_eq!(simulate(1, |call| 1_000_000_000 * call.times)[0].rounds, PLACEMENTS * COMPULSORY.len());
        assert_eq!(simulate(1, |call| 100 * call.times)[0].rounds, ROUNDS);
    }

    #[test]
    fn no_row_is_always_slowed_by_the_same_neighbour() {
        let timings = simulate(8, |call| call.times * if call.neighbour == 0 { 170 } else { 100 });
        assert!(timings.iter().all(|timing| timing.nanos == 100.0));
    }

    #[test]
    fn a_lucky_placement_shows_in_the_spread_and_not_in_the_median() {
        let timings = simulate(2 * PLACEMENTS, |call| {
            let scale = if call.lane < PLACEMENTS { 1 } else { 1_000_000 };
            scale * call.times * if call.placement == call.lane % PLACEMENTS { 60 } else { 100 }
        });
        for timing in timings {
            assert!([100.0, 1e8].contains(&timing.nanos) && timing.spread > 0.25, "{}", timing.spread);
        }
    }
}
