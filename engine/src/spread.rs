//! What the executed cases looked like. Speed alone would reward a generator of tiny cases.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Values in the case, then whether it had sharing, a cycle and a thread switch, then how many cases were
/// like that. The fuzz binaries report in this form too.
pub(crate) type Row = (usize, [bool; 3], u64);

/// Counts of the cases that passed.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Census {
    by_values: BTreeMap<usize, u64>,
    with_trait: [u64; 3],
}

/// The sizes of the cases that were executed and passed, and the share of them with each trait.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// Values in the median case.
    pub median_values: usize,
    /// Values in the case at the 90th percentile.
    pub p90_values: usize,
    /// Values in the largest case.
    pub max_values: usize,
    /// The share, from 0 to 1, with a node that is reached twice.
    pub shared: f64,
    /// The share with a cycle.
    pub cyclic: f64,
    /// The share with a switch between threads.
    pub switched: f64,
}

impl Census {
    pub fn add(&mut self, (values, traits, cases): Row) {
        *self.by_values.entry(values).or_default() += cases;
        for (count, present) in self.with_trait.iter_mut().zip(traits) {
            *count += cases * u64::from(present);
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        other.by_values.iter().for_each(|(&values, &cases)| self.add((values, [false; 3], cases)));
        self.with_trait.iter_mut().zip(other.with_trait).for_each(|(count, more)| *count += more);
    }

    /// `None` if no case was counted.
    pub fn spread(&self) -> Option<Spread> {
        let total: u64 = self.by_values.values().sum();
        let percentile = |percent: u64| {
            let mut seen = 0;
            self.by_values.iter().find_map(|(&values, &cases)| {
                seen += cases;
                (seen * 100 >= total * percent).then_some(values)
            })
        };
        let [shared, cyclic, switched] = self.with_trait.map(|count| count as f64 / total as f64);
        Some(Spread {
            median_values: percentile(50)?,
            p90_values: percentile(90)?,
            max_values: percentile(100)?,
            shared,
            cyclic,
            switched,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_and_shares_weigh_every_case() {
        let (mut census, mut other) = (Census::default(), Census::default());
        assert_eq!(census.spread(), None);
        census.add((2, [false; 3], 50));
        other.add((7, [true, false, true], 40));
        other.add((900, [true, true, false], 10));
        census.absorb(&other);
        let expected = Spread {
            median_values: 2,
            p90_values: 7,
            max_values: 900,
            shared: 0.5,
            cyclic: 0.1,
            switched: 0.4,
        };
        assert_eq!(census.spread(), Some(expected));
    }
}
