//! The random engine: the corpus, if there is one, and then seeded random bytes, with no feedback.
//!
//! The loop runs in a worker. It writes each input to a journal before running it, so that the parent
//! knows which one was to blame even if the worker dies.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{iter, mem};

use truecopy_harness::Finding;

use super::campaign::{Campaign, MAX_INPUT_BYTES, Outcome, Suspect};
use super::process::scratch_folder;
use super::supervisor::Supervisor;
use super::worker::Request;
use super::{EngineError, Result, inputs};

/// Well under any timeout, since silence is how the parent knows that a case hangs.
const REPORT_INTERVAL: Duration = Duration::from_millis(50);

/// The parent's half.
pub(crate) fn run(campaign: &Campaign, progress: &dyn Fn(&Outcome)) -> Result<Outcome> {
    let scratch = scratch_folder()?;
    let journal = scratch.path().join("journal");
    let request = Request::Fuzz {
        campaign: campaign.clone(),
        corpus: campaign.corpus.clone().map(Into::into),
        journal: journal.clone().into(),
    };
    let (mut outcome, started) = (Outcome::default(), Instant::now());
    let verdict = Supervisor::new(campaign.timeout).follow(&request, &mut |latest| {
        outcome.census.absorb(&latest.census);
        (outcome.executions, outcome.elapsed) = (latest.executions, started.elapsed());
        progress(&outcome);
    })?;
    outcome.elapsed = started.elapsed();
    if let Some(finding) = verdict.finding()? {
        let (execution, input) = read_entry(&journal).map_err(EngineError::io("read", &journal))?;
        (outcome.executions, outcome.suspect) =
            (execution, Some(Suspect { input, finding, in_fuzz_build: false }));
    }
    Ok(outcome)
}

/// The worker's half. Each report holds the executions so far, and the census since the report before.
pub(crate) fn fuzz(campaign: &Campaign, journal: &Path, report: impl Fn(Outcome)) -> Result<Option<Finding>> {
    let corpus = campaign.corpus.as_deref().map(inputs::read_all).transpose()?.unwrap_or_default();
    let mut file = File::create(journal).map_err(EngineError::io("create", journal))?;
    let mut random = fastrand::Rng::with_seed(campaign.seed);
    let endless = corpus.into_iter().chain(iter::repeat_with(|| random_input(&mut random)));
    let (started, mut reported, mut outcome) = (Instant::now(), Duration::ZERO, Outcome::default());
    let mut finding = None;
    for (executions, input) in (1..).zip(endless) {
        write_entry(&mut file, executions, &input).map_err(EngineError::io("write", journal))?;
        match campaign.setup.target.run(&input, campaign.setup.maker()) {
            Ok(shape) => {
                outcome.census.add((shape.values, [shape.shared, shape.cyclic, shape.switches > 0], 1))
            }
            Err(found) => finding = Some(found),
        }
        let elapsed = started.elapsed();
        let is_last = finding.is_some() || elapsed >= campaign.time;
        if is_last || elapsed - reported >= REPORT_INTERVAL {
            report(Outcome { executions, ..mem::take(&mut outcome) });
            reported = elapsed;
        }
        if is_last {
            break;
        }
    }
    Ok(finding)
}

/// Every order of magnitude of length is about as likely as any other.
fn random_input(random: &mut fastrand::Rng) -> Vec<u8> {
    let longest = MAX_INPUT_BYTES >> random.u32(0..6);
    let mut input = vec![0; random.usize(0..=longest)];
    random.fill(&mut input);
    input
}

/// Overwrites the entry before. What a longer one leaves behind is ignored, as the length is stated.
fn write_entry(journal: &mut File, execution: u64, input: &[u8]) -> io::Result<()> {
    journal.rewind()?;
    journal.write_all(&[&execution.to_le_bytes(), &(input.len() as u64).to_le_bytes(), input].concat())
}

fn read_entry(journal: &Path) -> io::Result<(u64, Vec<u8>)> {
    let bytes = fs::read(journal)?;
    let parse = || {
        let (execution, rest) = bytes.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        Some((u64::from_le_bytes(*execution), rest.get(..u64::from_le_bytes(*length) as usize)?.to_vec()))
    };
    parse().ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}
