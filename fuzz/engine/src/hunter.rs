//! One process's share of a hunt: a campaign or, if it is to keep going, one after another until the time is up.

use std::time::Instant;

use truecopy_harness::Finding;
use truecopy_harness::pipeline::Runner;

use super::campaign::{Campaign, Engine, Outcome};
use super::inputs::{self, write_whole};
use super::process::scratch_folder;
use super::triage::examine;
use super::{Event, FiledFinding, Observer, Result, Settings};

/// In a saved corpus, for inputs that have come to fail. libFuzzer passes over a hidden folder.
const FAILING: &str = ".failing";

/// The first finding of each cause, which counts the rest, and how the engine saw that fail.
#[derive(Default)]
pub(crate) struct Groups(Vec<(Finding, FiledFinding)>);

impl Groups {
    /// Whether the cause is known. Its count then grows.
    fn counts(&mut self, failure: &Finding, occurrences: u64) -> bool {
        let group = self.0.iter_mut().find(|(first, _)| first.has_cause_of(failure));
        group.map(|(_, filed)| filed.occurrences += occurrences).is_some()
    }

    pub fn absorb(&mut self, other: Self) {
        for (failure, filed) in other.0 {
            if !self.counts(&failure, filed.occurrences) {
                self.0.push((failure, filed));
            }
        }
    }

    pub fn into_findings(mut self) -> Vec<FiledFinding> {
        self.0.sort_by_key(|(failure, _)| (failure.oracle(), failure.kind()));
        self.0.into_iter().map(|(_, filed)| filed).collect()
    }
}

pub(crate) struct Hunter<'a> {
    pub engine: &'a Engine,
    pub settings: &'a Settings,
    pub label: &'a str,
    pub observer: Observer<'a>,
}

impl Hunter<'_> {
    pub fn run(&self, campaign: &Campaign, keep_going: bool) -> Result<(Outcome, Groups)> {
        let (mut total, mut groups) = (Outcome::default(), Groups::default());
        if keep_going {
            self.keep_going(campaign, &mut total, &mut groups)?;
        } else {
            self.once(campaign, &mut total, &mut groups)?;
        }
        let verdict = match groups.0.len() {
            0 if campaign.setup.defect().is_some() => "the defect did not show".to_owned(),
            0 => "clean".to_owned(),
            1 => "a finding".to_owned(),
            several => format!("{several} findings"),
        };
        (self.observer)(Event::Finished(self.label, &format!("{verdict} after {}", total.summary())));
        Ok((total, groups))
    }

    /// Each campaign starts from what those before it found, less the inputs that failed.
    fn keep_going(&self, first: &Campaign, total: &mut Outcome, groups: &mut Groups) -> Result<()> {
        let (started, seeds, found) = (Instant::now(), scratch_folder()?, scratch_folder()?);
        for input in first.corpus.as_deref().map(inputs::read_all).transpose()?.unwrap_or_default() {
            // libFuzzer would cut it to this, and a failing input must be recognised when it comes back.
            inputs::copy_to(seeds.path(), &input[..input.len().min(Runner::MAX_INPUT_BYTES)])?;
        }
        let new_inputs = first.new_inputs.as_deref().unwrap_or(found.path());
        let (corpus, mut random) = (Some(seeds.path().to_owned()), fastrand::Rng::with_seed(first.seed));
        let mut campaign = Campaign { corpus, new_inputs: Some(new_inputs.to_owned()), ..first.clone() };
        let ladder = first.setup.ladder();
        while let Some(failed) = self.once(&campaign, total, groups)? {
            let Some(left) = first.time.checked_sub(started.elapsed()) else { break };
            let name = inputs::digest(&failed);
            inputs::remove(&seeds.path().join(&name))?;
            // One that an earlier hunt saved would end every campaign.
            if new_inputs.join(&name).exists() {
                write_whole(&new_inputs.join(FAILING).join(&name), &failed)?;
                inputs::remove(&new_inputs.join(&name))?;
            }
            (campaign.time, campaign.seed) = (left, random.u32(1..).into());
            // A rung that fails would end every campaign too.
            let past_failure =
                ladder.iter().position(|rung| *rung == failed).map_or(0, |rung| rung as u64 + 1);
            campaign.climbed = campaign.climbed.max(past_failure).max(total.census.large_cases());
        }
        Ok(())
    }

    /// Runs one campaign, and gives the input that ended it. Only the first of a group is shrunk and saved.
    fn once(&self, campaign: &Campaign, total: &mut Outcome, groups: &mut Groups) -> Result<Option<Vec<u8>>> {
        let report = |status: &str| (self.observer)(Event::Working(self.label, status));
        let failures: u64 = groups.0.iter().map(|(_, filed)| filed.occurrences).sum();
        let earlier = if failures > 0 { format!(", since failure {failures}") } else { String::new() };
        let outcome = self.engine.run(campaign, &|so_far| report(&(so_far.summary() + &earlier)))?;
        total.absorb(&outcome);
        let Some(suspect) = outcome.suspect else { return Ok(None) };
        let (input, Settings { findings, timeout, .. }) = (suspect.input.clone(), self.settings);
        if !groups.counts(&suspect.finding, 1) {
            report("shrinking a finding");
            let failure = suspect.finding.clone();
            let filed = examine(&campaign.setup, suspect, *timeout)?.file(findings, None, *timeout)?;
            (self.observer)(Event::Found(&filed));
            groups.0.push((failure, filed));
        }
        Ok(Some(input))
    }
}
