//! A schedule as data, and the simpler ones that the shrinker tries in its place.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Pass `after` scheduling points, then switch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Switch {
    /// How many points.
    pub after: u32,
    /// Which of the other threads that can run, counting on from the current one.
    pub to: u8,
}

/// Where no switch applies, a thread runs until it ends or must wait, and then the next one starts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Schedule(pub Vec<Switch>);

/// How far the search for a single switch that will do looks.
const SEARCHED_POINTS: u32 = 96;

impl Schedule {
    /// Shorter schedules, shortest first: none, every single switch, then this one less one or two.
    pub(crate) fn with_fewer_switches(&self) -> Vec<Schedule> {
        let mut shorter = Vec::from_iter((!self.0.is_empty()).then(Schedule::default));
        if self.0.len() > 1 {
            let singles = (0..SEARCHED_POINTS).flat_map(|after| (0..3).map(move |to| Switch { after, to }));
            shorter.extend(singles.map(|switch| Schedule(vec![switch])));
        }
        for dropped in [2, 1] {
            for start in 0..self.0.len().saturating_sub(dropped) {
                // The switch after the gap keeps its place in time, whoever it now goes to.
                let skipped =
                    self.0[start..start + dropped].iter().map(|switch| switch.after.saturating_add(1));
                let after = skipped.fold(self.0[start + dropped].after, u32::saturating_add);
                let merged =
                    |to| [&self.0[..start], &[Switch { after, to }], &self.0[start + dropped + 1..]].concat();
                shorter.extend((0..3).map(merged).map(Schedule));
            }
        }
        shorter
    }

    /// This schedule with one of its switches earlier, in every way up to a small distance.
    pub(crate) fn brought_forward(&self) -> Vec<Schedule> {
        let mut earlier = Vec::new();
        for (index, switch) in self.0.iter().enumerate().take(3) {
            for after in (0..switch.after).rev().take(24) {
                let mut schedule = self.clone();
                schedule.0[index].after = after;
                earlier.push(schedule);
            }
        }
        earlier
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let distances = Vec::from_iter(self.0.iter().map(|switch| switch.after.to_string()));
        match distances.len() {
            0 => f.write_str("each thread runs until it ends or must wait"),
            _ => write!(f, "switch threads after {} scheduling points", distances.join(", then ")),
        }
    }
}
