//! What the executed cases looked like. Speed alone would reward a generator of tiny cases.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::plan::Plan;

/// How much a case that passed put to the test.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Shape {
    /// Scalars, nodes and references in all its values.
    pub values: usize,
    /// Some node was held twice.
    pub shared: bool,
    /// Some node reached itself.
    pub cyclic: bool,
    /// How often a running thread was interrupted for another.
    pub switches: usize,
    /// What the case is counted as, if the property has several kinds of case.
    pub label: &'static str,
    /// For a [large case](super::Scalable), how many it had of what the label names. Otherwise 0.
    pub grown_to: usize,
}

impl Shape {
    /// That of a case with these values.
    pub fn of<'a>(plans: impl IntoIterator<Item = &'a Plan>) -> Self {
        let mut shape = Shape::default();
        plans.into_iter().for_each(|plan| shape.add(plan));
        shape
    }

    /// Counts `plan` too.
    pub fn add(&mut self, plan: &Plan) {
        self.descend(plan, &mut Vec::new());
    }

    /// `open` says of each node so far whether it is around `plan`.
    fn descend(&mut self, plan: &Plan, open: &mut Vec<bool>) {
        self.values += 1;
        match plan {
            Plan::Ref(number) if !open.is_empty() => {
                self.shared = true;
                // Any cycle has an edge back to a node that is still open.
                self.cyclic |= open[*number as usize % open.len()];
            }
            Plan::Node(node) => {
                let number = open.len();
                open.push(true);
                node.held().iter().for_each(|child| self.descend(child, open));
                open[number] = false;
            }
            _ => {}
        }
    }
}

/// Counts of the cases that were run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Census {
    by_values: BTreeMap<usize, u64>,
    /// With sharing, with a cycle, and with a switch between threads.
    with_trait: [u64; 3],
    labels: BTreeMap<String, usize>,
    #[serde(default)]
    large_cases: u64,
    /// By label.
    #[serde(default)]
    largest: BTreeMap<String, usize>,
}

/// The sizes of the cases that were executed and passed, and the share of them with each trait.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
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
    /// Counts so many `cases` that passed with this `shape`.
    pub fn add(&mut self, shape: &Shape, cases: u64) {
        *self.by_values.entry(shape.values).or_default() += cases;
        for (count, present) in
            self.with_trait.iter_mut().zip([shape.shared, shape.cyclic, shape.switches > 0])
        {
            *count += cases * u64::from(present);
        }
        if shape.grown_to > 0 {
            self.large_cases += cases;
            self.reach(shape.label, shape.grown_to);
        }
    }

    fn reach(&mut self, label: &str, count: usize) {
        let largest = self.largest.entry(label.to_owned()).or_default();
        *largest = count.max(*largest);
    }

    /// How many of the cases were [large](super::Scalable).
    pub fn large_cases(&self) -> u64 {
        self.large_cases
    }

    /// What the large cases counted, and the most that any had of each.
    pub fn largest(&self) -> &BTreeMap<String, usize> {
        &self.largest
    }

    /// Counts the cases that passed in `other` too.
    pub fn absorb(&mut self, other: &Self) {
        other
            .by_values
            .iter()
            .for_each(|(&values, &cases)| *self.by_values.entry(values).or_default() += cases);
        self.with_trait.iter_mut().zip(other.with_trait).for_each(|(count, more)| *count += more);
        self.large_cases += other.large_cases;
        other.largest.iter().for_each(|(label, &count)| self.reach(label, count));
    }

    pub(super) fn count(&mut self, label: &str) {
        match self.labels.get_mut(label) {
            Some(count) => *count += 1,
            None => drop(self.labels.insert(label.to_owned(), 1)),
        }
    }

    /// How many cases were counted under `label`.
    pub(crate) fn counted(&self, label: &str) -> usize {
        self.labels.get(label).copied().unwrap_or(0)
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
        census.add(&Shape { values: 2, ..Shape::default() }, 50);
        other.add(&Shape { values: 7, shared: true, switches: 2, ..Shape::default() }, 40);
        other.add(&Shape { values: 900, shared: true, cyclic: true, ..Shape::default() }, 10);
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
