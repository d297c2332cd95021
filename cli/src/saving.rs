//! Where a command keeps its result, for `truecopy report`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use truecopy_engine::{Checkout, Event, Job, Origin, Results, origin};

use crate::output;

const OUTSIDE_A_CHECKOUT: &str = "truecopy-results";

#[derive(Args)]
pub struct Saving {
    /// Where results are kept for `truecopy report` [default: target/results in a checkout, truecopy-results elsewhere]
    #[arg(long, value_name = "DIR", env = "TRUECOPY_RESULTS", hide_env_values = true)]
    results: Option<PathBuf>,
}

/// A run that has begun, and whose result is to be kept.
pub struct Record {
    job: Job,
    origin: Origin,
    results: Results,
}

impl Saving {
    pub fn results(&self) -> Results {
        let usual = || Checkout::here().map_or(OUTSIDE_A_CHECKOUT.into(), |checkout| checkout.results());
        Results::at(self.results.clone().unwrap_or_else(usual))
    }

    pub fn is_named(&self) -> bool {
        self.results.is_some()
    }

    /// Call it before the work, which may take long and change the working tree.
    pub fn begin(&self, job: Job) -> Record {
        Record { job, origin: origin(), results: self.results() }
    }

    /// As `begin`, for a job that builds the code that it runs: that of `checkout`, or of another project.
    pub fn begin_building(&self, job: Job, checkout: Option<&Path>) -> Record {
        Record { job, origin: Origin::now(checkout), results: self.results() }
    }
}

impl Record {
    /// Keeps each finding as it is made, since the run may never give a result.
    pub fn hear(&self, event: Event<'_>) {
        if let Event::Found(filed) = event
            && let Err(error) = self.results.keep_finding(&self.origin, filed)
        {
            output::note(&format!("note: {error}"));
        }
    }

    /// Names the findings that earlier runs made in the clean codec, and that no replay has closed.
    pub fn recall_findings(&self) {
        let (open, _) = self.results.open_findings().unwrap_or_default();
        for kept in open.iter().filter(|kept| kept.filed["defect"].is_null() && kept.origin != self.origin) {
            let path = output::shell_word(kept.filed["path"].as_str().unwrap_or_default());
            output::note(&format!("note: an earlier finding is open until it passes a replay: {path}"));
        }
    }

    /// The result is printed too, so a folder that cannot be written does not fail the command.
    pub fn save(&self, result: &impl Serialize) {
        if let Err(error) = self.results.save(self.job, &self.origin, result) {
            output::note(&format!("note: {error}"));
        }
    }
}
