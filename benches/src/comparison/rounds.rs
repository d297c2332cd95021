//! Timing in turns, so that a slow spell of the machine falls on every row alike.

use std::time::Duration;

use crate::Error;

const ROUNDS: usize = 21;
/// A row that has overspent sits out, except in every round with a multiple of this as its number.
const COMPULSORY_EVERY: usize = 5;
const MAX_BATCH: u64 = 1 << 32;

pub(super) struct Timing {
    pub nanos: f64,
    pub spread: f64,
}

#[derive(Default)]
struct Lane {
    batch: u64,
    spent_seconds: f64,
    samples_nanos: Vec<f64>,
}

/// Times each of `lanes` rows for about `seconds_each`. `time` runs a row a number of times.
pub(super) fn interleave(
    lanes: usize,
    seconds_each: f64,
    mut time: impl FnMut(usize, u64) -> Result<Duration, Error>,
) -> Result<Vec<Timing>, Error> {
    let turn_seconds = seconds_each / ROUNDS as f64;
    let calibrated = (0..lanes).map(|lane| batch_for(turn_seconds, |times| time(lane, times)));
    let mut lanes: Vec<Lane> = calibrated
        .map(|batch| Ok(Lane { batch: batch?, ..Lane::default() }))
        .collect::<Result<_, Error>>()?;
    for round in 0..ROUNDS {
        for (number, lane) in lanes.iter_mut().enumerate() {
            let allowance = turn_seconds * (round + 1) as f64;
            if lane.spent_seconds > allowance && !round.is_multiple_of(COMPULSORY_EVERY) {
                continue;
            }
            // The row before has left its own data in the caches, and its own holes in the heap.
            let warming = time(number, 1)?;
            let elapsed = time(number, lane.batch)?;
            lane.spent_seconds += (warming + elapsed).as_secs_f64();
            lane.samples_nanos.push(elapsed.as_nanos() as f64 / lane.batch as f64);
        }
    }
    Ok(lanes.into_iter().map(|lane| timing(lane.samples_nanos)).collect())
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
    let quartile = |which: usize| samples[(samples.len() - 1) * which / 4];
    let nanos = quartile(2).max(f64::EPSILON);
    Timing { nanos, spread: (quartile(3) - quartile(1)) / nanos }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interruptions_do_not_move_the_result() {
        let mut calls = 0;
        let timings = interleave(2, 0.021, |lane, times| {
            calls += 1;
            let interruption = if calls % 11 == 0 { 500_000 } else { 0 };
            Ok(Duration::from_nanos([100, 7_000][lane] * times + interruption))
        });
        assert_eq!(timings.unwrap().iter().map(|timing| timing.nanos).collect::<Vec<_>>(), [100.0, 7_000.0]);
    }

    #[test]
    fn a_slow_row_runs_only_in_the_compulsory_rounds() {
        let mut calls = 0;
        interleave(1, 0.01, |_, times| {
            calls += 1;
            Ok(Duration::from_secs(times))
        })
        .unwrap();
        assert_eq!(calls, 2 + 2 * ROUNDS.div_ceil(COMPULSORY_EVERY));
    }
}
