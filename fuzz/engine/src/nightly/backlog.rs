//! The findings that a night inherits. Each fails every night until one replays it and it passes.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use truecopy_harness::FindingKind;
use truecopy_harness::pipeline::{Case, SavedFinding};
use truecopy_suite::{Target, reference};

use super::steps::{CASE_TIMEOUT, Done};
use super::{FINDINGS, Nightly};
use crate::inputs::{self, write_whole};
use crate::triage::{RAW_EXTENSION, read_saved};
use crate::{EngineError, FiledFinding, KeptFinding, Observer, Origin, Replay, Result, USUAL_TIMEOUT};

const RESOLVED: &str = "resolved";

struct Inherited {
    filed: FiledFinding,
    /// Its name in the night's folder of findings, if it is there.
    name: Option<PathBuf>,
    /// It came from a merged run, which has only just seen it fail.
    is_fresh: bool,
}

pub(super) struct Backlog<'a> {
    job: &'a Nightly,
    findings: Vec<Inherited>,
    unreadable: Vec<String>,
}

impl<'a> Backlog<'a> {
    /// Those in the night's folder, with the merged runs' copied in, and the clean codec's among the saved results.
    pub fn gather(job: &'a Nightly) -> Result<Self> {
        let (mut backlog, mut fresh) =
            (Self { job, findings: Vec::new(), unreadable: Vec::new() }, Vec::new());
        let folder = job.out.join(FINDINGS);
        for run in job.merge.iter().map(|run| run.join(FINDINGS)) {
            for name in files_in(&run)? {
                write_whole(&folder.join(&name), &inputs::read(&run.join(&name))?)?;
                fresh.push(name);
            }
        }
        for name in
            files_in(&folder)?.into_iter().filter(|name| name.extension().is_some_and(|it| it == "json"))
        {
            match read(folder.join(&name)) {
                Ok(filed) => backlog.findings.push(Inherited {
                    filed,
                    is_fresh: fresh.contains(&name),
                    name: Some(name),
                }),
                Err(error) => backlog.unreadable.push(error.to_string()),
            }
        }
        let (open, unreadable) =
            job.results.open_findings().unwrap_or_else(|error| (Vec::new(), vec![error]));
        backlog.unreadable.extend(unreadable.iter().map(ToString::to_string));
        open.iter().filter(|kept| kept.filed["defect"].is_null()).for_each(|kept| backlog.add(kept));
        Ok(backlog)
    }

    fn add(&mut self, KeptFinding { filed, .. }: &KeptFinding) {
        let path = PathBuf::from(filed["path"].as_str().unwrap_or_default());
        match SavedFinding::deserialize(filed) {
            Ok(saved) if self.findings.iter().any(|known| known.filed.saved.case == saved.case) => {}
            Ok(mut saved) => {
                let reproduced = filed["reproduced"] == true;
                saved.needs_fuzz_build.get_or_insert(!reproduced);
                self.findings.push(Inherited {
                    filed: refiled(path, reproduced, saved),
                    name: None,
                    is_fresh: false,
                });
            }
            Err(error) => {
                self.unreadable.push(format!("the record of {} is damaged: {error}", path.display()))
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.findings.is_empty() && self.unreadable.is_empty()
    }

    /// Puts on the page those that the saved results lack, as they do on a new machine.
    pub fn publish(&self) -> Result<()> {
        let (open, _) = self.job.results.open_findings()?;
        for Inherited { filed, .. } in &self.findings {
            if open.iter().all(|kept| kept.filed["case"] != json!(filed.saved.case)) {
                self.job.results.keep_finding(&self.job.origin, filed)?;
            }
        }
        Ok(())
    }

    /// `found_tonight` are not replayed, since a pass would only show that they do not fail every time.
    pub fn replay(&self, found_tonight: &[Case], observer: Observer<'_>) -> Done {
        let (mut problems, mut resolved) = (self.unreadable.clone(), Vec::new());
        for inherited @ Inherited { filed, .. } in &self.findings {
            let is_fresh = inherited.is_fresh || found_tonight.contains(&filed.saved.case);
            match if is_fresh { Ok(false) } else { self.resolve(inherited, observer) } {
                Ok(true) => resolved.push(filed.path.display().to_string()),
                Ok(false) => problems.push(problem(filed)),
                Err(error) => {
                    problems.push(format!("{} could not be replayed: {error}", filed.path.display()))
                }
            }
        }
        let summary = format!("open: {}; replayed and passed: {}", problems.len(), resolved.len());
        Done { summary, problems, result: json!({ "resolved": resolved }) }
    }

    /// For a night that is in no state to close any.
    pub fn leave_open(&self) -> Done {
        let open = self.findings.iter().map(|inherited| problem(&inherited.filed));
        let problems = Vec::from_iter(self.unreadable.iter().cloned().chain(open));
        let summary = format!("open: {}; none was replayed, as fuzzing could not run", problems.len());
        Done { summary, problems, result: Value::Null }
    }

    /// Whether it passed, and has been put away.
    fn resolve(&self, Inherited { filed, name, .. }: &Inherited, observer: Observer<'_>) -> Result<bool> {
        let (job, saved) = (self.job, &filed.saved);
        let replay = Replay {
            defect: job.defect.filter(|defect| saved.defect.as_deref() == Some(defect.name())),
            file: filed.path.clone(),
            // What was too slow for a hunt must not pass here by being given longer.
            timeout: Some(if saved.finding.kind() == FindingKind::Timeout {
                USUAL_TIMEOUT
            } else {
                CASE_TIMEOUT
            }),
            checkout: Some(job.checkout.clone()),
            ..Replay::default()
        };
        if !replay.finding(saved, observer)?.is_resolved {
            return Ok(false);
        }
        job.results.close_finding(&Origin { date: Origin::date_now(), ..job.origin.clone() }, &saved.case)?;
        for name in name.iter().flat_map(|name| [name.with_extension(RAW_EXTENSION), name.clone()]) {
            let (from, to) = (job.out.join(FINDINGS).join(&name), job.out.join(RESOLVED).join(&name));
            if from.exists() {
                let moved =
                    to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(&from, &to));
                moved.map_err(EngineError::io("move", &from))?;
            }
        }
        Ok(true)
    }
}

fn problem(filed: &FiledFinding) -> String {
    format!("{} is open: {}", filed.path.display(), filed.saved.finding)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    if folder.exists() { inputs::list(folder) } else { Ok(Vec::new()) }
}

fn read(path: PathBuf) -> Result<FiledFinding> {
    let saved = read_saved(&path, &inputs::read(&path)?);
    let saved = saved.map_err(|reason| EngineError::unusable(&path, reason))?;
    let reproduced = !path.with_extension(RAW_EXTENSION).exists();
    Ok(refiled(path, reproduced, saved))
}

fn refiled(path: PathBuf, reproduced: bool, saved: SavedFinding) -> FiledFinding {
    let described = Target::named(saved.case.target())
        .and_then(|target| target.runner(reference).describe(&saved.case).ok());
    FiledFinding { path, reproduced, occurrences: 1, description: described.unwrap_or_default(), saved }
}
