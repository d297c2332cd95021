//! Where a command keeps its result, for `truecopy report`.

use std::env;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use truecopy_engine::Checkout;
use truecopy_report::{Job, Origin, Results};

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

fn checkout() -> Option<Checkout> {
    Checkout::around(&env::current_dir().ok()?)
}

impl Saving {
    pub fn results(&self) -> Results {
        let usual = || checkout().map_or(OUTSIDE_A_CHECKOUT.into(), |checkout| checkout.results());
        Results::at(self.results.clone().unwrap_or_else(usual))
    }

    pub fn is_named(&self) -> bool {
        self.results.is_some()
    }

    /// Call it before the work, which may take long and change the working tree.
    pub fn begin(&self, job: Job) -> Record {
        Record { job, origin: Origin::now(checkout().as_ref().map(Checkout::root)), results: self.results() }
    }
}

impl Record {
    /// The result is printed too, so a folder that cannot be written does not fail the command.
    pub fn save(&self, result: &impl Serialize) {
        if let Err(error) = self.results.save(self.job, &self.origin, result) {
            output::note(&format!("note: {error}"));
        }
    }
}
