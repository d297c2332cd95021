//! Which findings are open. One is from when it is found until a later replay of its case passes.
//!
//! Results replace one another, so each finding has a file of its own, and so has each pass. Neither is ever
//! removed, and their dates decide, so commands that run at once need no lock.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use truecopy_harness::pipeline::Stored;

use super::{Job, Listing, Origin, Results, Run, STORED, read};
use crate::{EngineError, Result};

const FOUND: &str = "finding";
const PASSED: &str = "passed";

/// A finding as a command's `--json` document has it, and the run that last met it.
#[derive(Serialize, Deserialize)]
pub struct KeptFinding {
    pub origin: Origin,
    /// Its fields are those of a saved finding and more, so `truecopy replay` takes the file.
    #[serde(flatten)]
    pub filed: Value,
}

#[derive(Deserialize)]
struct Pass {
    case: Value,
}

fn key(filed: &Value) -> String {
    json!([filed["defect"], filed["case"]]).to_string()
}

/// A loss in someone else's serializer is not ours to close.
fn is_ours(filed: &Value) -> bool {
    filed["case"]["subject"].is_null()
}

/// The findings in the result of a hunt, and the false alarms in that of a score.
fn within(run: &Run<Value>) -> impl Iterator<Item = KeptFinding> {
    fn items(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }
    let hunted = items(&run.result["targets"]).flat_map(|target| items(&target["findings"]));
    let alarms = items(&run.result["uncounted"]).filter(|filed| filed["defect"].is_null());
    hunted
        .chain(alarms)
        .filter(|filed| is_ours(filed))
        .map(|filed| KeptFinding { origin: run.origin.clone(), filed: filed.clone() })
}

impl Results {
    /// Opens a finding, as of `origin`.
    pub fn keep_finding(&self, origin: &Origin, filed: &impl Serialize) -> Result<()> {
        self.keep(&KeptFinding { origin: origin.clone(), filed: self.to_value(filed)? })
    }

    fn keep(&self, finding: &KeptFinding) -> Result<()> {
        let path = self.path(FOUND, key(&finding.filed).as_bytes());
        if !is_ours(&finding.filed)
            || read(Stored::FINDING, &path)
                .is_ok_and(|kept: KeptFinding| kept.origin.date >= finding.origin.date)
        {
            return Ok(());
        }
        self.write(&path, &Stored::FINDING.around(finding))
    }

    /// For a result that is about to be replaced.
    pub(crate) fn keep_findings_of(&self, run: &Run<Value>) -> Result<()> {
        within(run).try_for_each(|finding| self.keep(&finding))
    }

    /// The open findings, oldest first, and the files of findings that cannot be read.
    pub fn open_findings(&self) -> Result<(Vec<KeptFinding>, Vec<EngineError>)> {
        let mut listing = self.open()?;
        let kept = listing.all(FOUND, Stored::FINDING);
        let unreadable = std::mem::take(&mut listing.unreadable);
        Ok((listing.still_open(kept), unreadable))
    }

    /// Records that `case` has just passed on the clean codec, and says whether that closed a finding. If there is
    /// none to close, nothing is written.
    pub fn close_finding(&self, origin: &Origin, case: &impl Serialize) -> Result<bool> {
        let case = self.to_value(case)?;
        let is_open = self.open_findings()?.0.iter().any(|open| open.filed["case"] == case);
        if is_open {
            let path = self.path(PASSED, case.to_string().as_bytes());
            self.write_result(&path, PASSED, origin, &json!({ "case": case }))?;
        }
        Ok(is_open)
    }
}

impl Listing {
    /// Oldest first.
    pub fn open_findings(&mut self) -> Vec<KeptFinding> {
        let kept = self.all(FOUND, Stored::FINDING);
        self.still_open(kept)
    }

    fn still_open(&mut self, mut found: Vec<KeptFinding>) -> Vec<KeptFinding> {
        for job in [Job::Hunt, Job::Score] {
            found.extend(self.runs(job).iter().flat_map(within));
        }
        // Of one date, a finished run's own account comes last and wins, since it has counted the occurrences.
        found.sort_by(|one, other| one.origin.date.cmp(&other.origin.date));
        let latest: IndexMap<_, _> =
            found.into_iter().map(|finding| (key(&finding.filed), finding)).collect();
        let passes = self.all::<Run<Pass>>(PASSED, STORED);
        let passed: HashMap<_, _> =
            passes.iter().map(|pass| (&pass.result.case, &pass.origin.date)).collect();
        let is_open = |finding: &KeptFinding| {
            passed.get(&finding.filed["case"]).is_none_or(|&date| *date <= finding.origin.date)
        };
        latest.into_values().filter(is_open).collect()
    }
}
