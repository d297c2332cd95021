//! What each input reaches, and a choice of inputs that new processes have proved to reach as much.

use std::collections::BTreeMap;

use truecopy_harness::Finding;

use super::cover::{Feature, Reach, Tally, cover};
use super::probe::Probe;
use crate::{EngineError, Result};

/// Forwards and backwards, so that no input gets the credit for what the first one always does.
const FIRST_RUNS: u64 = 2;
const PROOF_RUNS: u64 = 4;
/// After this many choices, one is accepted even if it holds an input for a feature that proved unsteady.
const STRICT_CHOICES: u32 = 4;
const MAX_CHOICES: u32 = 30;

pub(super) struct Measurements<'a> {
    probe: &'a Probe<'a>,
    report: &'a dyn Fn(&str),
    /// By input. One that has failed reaches nothing.
    pub reach: Vec<Reach>,
    pub failures: BTreeMap<usize, Finding>,
}

impl<'a> Measurements<'a> {
    /// `failures` are known already, and are not run.
    pub fn of(
        probe: &'a Probe<'a>,
        failures: BTreeMap<usize, Finding>,
        report: &'a dyn Fn(&str),
    ) -> Result<Self> {
        let reach = vec![Reach::default(); probe.inputs.len()];
        let mut measurements = Self { probe, report, reach, failures };
        measurements.measure("measuring", &Vec::from_iter(0..probe.inputs.len()), FIRST_RUNS)?;
        Ok(measurements)
    }

    /// Inputs that between them reach every steady feature, in each of several new processes.
    pub fn choose(&mut self) -> Result<Vec<usize>> {
        for choice in 1..=MAX_CHOICES {
            let (chosen, promised) = (cover(&self.reach), Tally::steady(&self.reach));
            let runs_reaching = self.measure("proving", &chosen, PROOF_RUNS)?;
            let is_missed = |feature: &Feature| u64::from(runs_reaching.of(*feature)) < PROOF_RUNS;
            if !promised.features().any(|feature| is_missed(&feature)) {
                return Ok(chosen);
            }
            // The input that was chosen for such a feature had only been lucky. So may its rivals have been.
            let rivals =
                (0..self.reach.len()).filter(|&index| self.reach[index].steady.iter().any(is_missed));
            self.measure("measuring again", &Vec::from_iter(rivals), PROOF_RUNS)?;
            if choice >= STRICT_CHOICES
                && !Tally::steady(&self.reach).features().any(|feature| is_missed(&feature))
            {
                return Ok(chosen);
            }
        }
        let reason = "its coverage changes too much from run to run to prove that nothing would be lost";
        Err(EngineError::unusable(&self.probe.binary, reason))
    }

    /// Runs these inputs in several orders, and counts the runs that reached each feature.
    fn measure(&mut self, title: &str, inputs: &[usize], runs: u64) -> Result<Tally> {
        let (mut order, mut runs_reaching) = (inputs.to_vec(), Tally::default());
        for run in (0..runs).filter(|_| !inputs.is_empty()) {
            (self.report)(&format!("{title} {} inputs, run {} of {runs}", inputs.len(), run + 1));
            match run {
                0 => {}
                1 => order.reverse(),
                _ => fastrand::Rng::with_seed(run).shuffle(&mut order),
            }
            order.retain(|index| !self.failures.contains_key(index));
            let mut reached = Tally::default();
            self.probe.run(&order, &mut |index, reading| match reading {
                Ok(features) => {
                    self.reach[index].note(features);
                    reached.add(features);
                }
                Err(failure) => {
                    self.reach[index] = Reach::default();
                    self.failures.insert(index, failure);
                }
            })?;
            runs_reaching.add(&Vec::from_iter(reached.features()));
        }
        Ok(runs_reaching)
    }
}
