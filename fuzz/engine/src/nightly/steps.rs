//! What each step of a night does.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};
use truecopy_harness::supervisor::Heard;
use truecopy_harness::{Finding, Oracle};
use truecopy_suite::{Defect, Target};

use super::baseline::Baseline;
use super::{FINDINGS, INPUTS, Nightly};
use crate::build::Build;
use crate::campaign::Suspect;
use crate::process::start;
use crate::setup::Setup;
use crate::triage::examine;
use crate::{
    CorpusReport, EngineError, EngineKind, Event, Hunt, Minimise, Observer, Result, Sanitizer, Score,
    Settings, Size, inputs,
};

/// Several times the usual, because a sanitizer and a shared machine are both slow.
pub(super) const CASE_TIMEOUT: Duration = Duration::from_secs(25);
/// A planted hang uses up its timeout twice.
const DEFECT_TIMEOUT: Duration = Duration::from_secs(5);
const DEFECT_TIME: Duration = Duration::from_secs(120);
/// Of one target's failing inputs. One bug can fail hundreds, and each takes a while to shrink.
const MOST_FILED: usize = 5;
/// The least that libFuzzer can be asked for.
const LEAST_FUZZING: Duration = Duration::from_secs(2);

/// What a step that ran has to say. It passed if there are no problems.
pub(super) struct Done {
    pub summary: String,
    pub problems: Vec<String>,
    pub result: Value,
}

impl Done {
    fn new(summary: String, problems: Vec<String>, result: &impl Serialize) -> Result<Self> {
        let result =
            serde_json::to_value(result).map_err(|error| EngineError::program("serde_json", error))?;
        Ok(Self { summary, problems, result })
    }
}

pub(super) struct Steps<'a> {
    pub job: &'a Nightly,
    pub targets: Vec<&'static Target>,
    /// When fuzzing is to end.
    pub deadline: Instant,
    pub observer: Observer<'a>,
}

impl Steps<'_> {
    fn settings(
        &self,
        sanitizer: Sanitizer,
        seed: NonZeroU32,
        time: Duration,
        timeout: Duration,
    ) -> Settings {
        let (checkout, findings) = (Some(self.job.checkout.clone()), self.job.out.join(FINDINGS));
        let engine = Some(EngineKind::LibFuzzer);
        Settings { checkout, engine, sanitizer, seed, jobs: self.job.jobs, time, timeout, findings }
    }

    pub fn defects(&self) -> Result<Done> {
        let is_chosen =
            |defect: &&Defect| self.targets.iter().any(|target| target.name() == defect.target().name());
        let defects = Defect::all().iter().filter(is_chosen).collect();
        let score = Score { defects, trials: NonZeroU32::MIN, baselines: false, save_regressions: None };
        // The same seed every night, so that a miss means that the suite has changed.
        let settings = self.settings(Sanitizer::None, NonZeroU32::MIN, DEFECT_TIME, DEFECT_TIMEOUT);
        let board = crate::score(&score, &settings, self.observer)?;
        let missed = board.defects.iter().filter(|defect| defect.tally.found == 0);
        let mut problems: Vec<String> = missed.map(|defect| format!("{} was missed", defect.name)).collect();
        let summary = format!("{} of {} caught", board.defects.len() - problems.len(), board.defects.len());
        let alarms = board.uncounted.iter().filter(|filed| filed.saved.defect.is_none());
        problems.extend(alarms.map(|filed| format!("the clean codec fails {}", filed.path.display())));
        Done::new(summary, problems, &board)
    }

    pub fn fuzz(&self) -> Result<Done> {
        // Built first, so that the time which is left can be shared out.
        let setups = Vec::from_iter(self.targets.iter().map(|target| Setup::of_target(target, None)));
        Build::of_setups(&self.job.checkout, Sanitizer::Address, &setups, self.observer)?;
        let left = self.deadline.saturating_duration_since(Instant::now());
        let time = share(left, self.targets.len(), self.job.jobs);
        let save_corpus = Some(self.job.out.join(INPUTS));
        let (targets, defect) = (self.targets.clone(), self.job.defect);
        let hunt = Hunt { targets, defect, save_corpus, keep_going: true, ..Hunt::default() };
        let settings = self.settings(Sanitizer::Address, self.job.seed, time, CASE_TIMEOUT);
        let report = crate::hunt(&hunt, &settings, self.observer)?;
        let findings = report.targets.iter().flat_map(|target| &target.findings);
        let mut problems: Vec<String> = findings
            .map(|filed| {
                format!("{} ({} alike): {}", filed.path.display(), filed.occurrences, filed.saved.finding)
            })
            .collect();
        let summary = format!(
            "executions: {}; targets: {}, for {} s each; seed: {}; findings: {}",
            report.targets.iter().map(|target| target.executions).sum::<u64>(),
            report.targets.len(),
            time.as_secs(),
            report.seed,
            problems.len()
        );
        problems.extend(
            defect.filter(|_| problems.is_empty()).map(|defect| format!("{} was missed", defect.name())),
        );
        Done::new(summary, problems, &report)
    }

    pub fn minimise(&self) -> Result<Done> {
        let runs = self.job.merge.iter().chain([&self.job.out]);
        let add: Vec<PathBuf> = runs.map(|run| run.join(INPUTS)).filter(|inputs| inputs.exists()).collect();
        let named = self.targets.iter().map(|target| target.name().to_owned());
        let job = Minimise {
            project: self.job.checkout.project(),
            targets: if self.targets.len() == Target::all().len() { Vec::new() } else { named.collect() },
            add,
            check: false,
            // Counting how often each edge is taken would keep several times as many files in git.
            edges: true,
            sanitizer: None,
            build_options: Vec::new(),
            jobs: self.job.jobs,
            timeout: CASE_TIMEOUT,
            memory_megabytes: Minimise::USUAL_MEGABYTES,
        };
        let report = crate::minimise(&job, self.observer)?;
        let change = |figure: fn(&Size) -> u64| {
            let before: u64 = report.targets.iter().map(|target| figure(&target.before)).sum();
            format!("{before} to {}", report.targets.iter().map(|target| figure(&target.after)).sum::<u64>())
        };
        let mut summary = format!(
            "files: {}; bytes: {}; features: {}",
            change(|size| size.files as u64),
            change(|size| size.bytes),
            change(|size| size.features as u64)
        );
        if report.targets.iter().any(|target| target.backup.is_some()) {
            summary += &format!("; what was removed is in {}", job.project.removed().display());
        }
        report.targets.iter().try_for_each(|corpus| self.file_failures(corpus))?;
        let failing = report.targets.iter().flat_map(|target| &target.failing);
        let problems =
            failing.map(|input| format!("{}: {}: {}", input.path.display(), input.kind, input.message));
        Done::new(summary, problems.collect(), &report)
    }

    /// A hosted night's corpus goes with its machine, and its findings do not.
    fn file_failures(&self, corpus: &CorpusReport) -> Result<()> {
        let Some(target) = Target::named(&corpus.target) else { return Ok(()) };
        for failing in corpus.failing.iter().take(MOST_FILED) {
            let finding = Finding::new(Oracle::Survives, failing.kind, &failing.message);
            let suspect = Suspect { input: inputs::read(&failing.path)?, finding, in_fuzz_build: true };
            let examined = examine(&Setup::of_target(target, None), suspect, CASE_TIMEOUT)?;
            (self.observer)(Event::Found(&examined.file(
                &self.job.out.join(FINDINGS),
                None,
                CASE_TIMEOUT,
            )?));
        }
        Ok(())
    }

    pub fn coverage(&self) -> Result<Done> {
        if let (false, lines) = self.script("ci/coverage", &[])? {
            return Done::new("not measured".to_owned(), vec![last(&lines)], &Value::Null);
        }
        let path = self.job.checkout.output().join("coverage/summary.json");
        let result: Value = serde_json::from_slice(&inputs::read(&path)?)
            .map_err(|error| EngineError::unusable(&path, error))?;
        let summary = format!("{}% of the codec's {} lines", result["percent"], result["lines"]);
        Done::new(summary, Vec::new(), &result)
    }

    /// Only a pass against the baseline moves it, so neither waiting nor `--base` makes a regression pass.
    pub fn benchmarks(&self) -> Result<Done> {
        let baseline = Baseline(self.job);
        let (recorded, tested) = (baseline.get(), baseline.tested());
        let base = self.job.base.clone().or(recorded.clone()).map_or_else(|| baseline.first(), Ok)?;
        let compared = baseline.commit(&base);
        if let (None, Some(first)) = (&recorded, &compared) {
            baseline.set(first)?;
        }
        if self.job.accept_slowdown && tested.is_none() {
            let problem =
                "--accept-slowdown accepts a commit, and the working tree differs from HEAD".to_owned();
            return Err(EngineError::Lacks { problem, advice: "Commit the changes first." });
        }
        let mut done = match self.gate(&base) {
            // The benchmarks may use what the baseline's codec lacks, and then this is the only way on.
            Err(error) if self.job.accept_slowdown => Done::new(error.to_string(), Vec::new(), &Value::Null)?,
            done => done?,
        };
        if self.job.accept_slowdown {
            done.problems.clear();
            done.summary += "; accepted";
        } else if recorded.is_none() {
            done.summary += "; no commit had passed before";
        }
        let has_passed = done.problems.is_empty() && (self.job.accept_slowdown || compared == baseline.get());
        if let Some(commit) = tested.filter(|commit| has_passed && baseline.tested().as_ref() == Some(commit))
        {
            baseline.set(&commit)?;
        }
        Ok(done)
    }

    fn gate(&self, base: &str) -> Result<Done> {
        let (passed, lines) = self.script("ci/bench-gate", &[base])?;
        let table: Vec<_> = lines.iter().skip_while(|line| !line.starts_with("benchmark ")).collect();
        let worse = table.iter().filter(|row| row.ends_with("SLOWER") || row.ends_with("LARGER"));
        let mut problems: Vec<String> =
            worse.map(|row| Vec::from_iter(row.split_whitespace()).join(" ")).collect();
        if !passed && problems.is_empty() {
            problems.push(last(&lines));
        }
        Done::new(
            format!("against {base}, {}", last(&lines)),
            problems,
            &json!({ "base": base, "table": table }),
        )
    }

    pub fn compare(&self) -> Result<Done> {
        let (passed, lines) = self.script("ci/compare", &[])?;
        let problems = if passed { Vec::new() } else { vec![last(&lines)] };
        Done::new(last(&lines), problems, &Value::Null)
    }

    /// Whether a script in `ci/` exited with 0 or with 1, and what it printed. Any other end is an error.
    fn script(&self, name: &'static str, arguments: &[&str]) -> Result<(bool, Vec<String>)> {
        let (mut command, results) = (Command::new("bash"), self.job.results.folder());
        command
            .args(["-c", r#"exec "$0" "$@" 2>&1"#, name])
            .args(arguments)
            .env("TRUECOPY_RESULTS", std::path::absolute(results).map_err(EngineError::io("find", results))?)
            .current_dir(self.job.checkout.root());
        command.stdin(Stdio::null()).stdout(Stdio::piped());
        let mut process = start(command)?;
        let mut lines = Vec::new();
        loop {
            match process.listen(Duration::from_secs(1)).map_err(EngineError::Listening)? {
                Heard::Output(line) | Heard::Error(line) => {
                    (self.observer)(Event::Finished(name, &line));
                    lines.push(line);
                }
                Heard::Silence => {}
                Heard::Exit(status) if matches!(status.code(), Some(0 | 1)) => {
                    return Ok((status.success(), lines));
                }
                Heard::Exit(status) => {
                    return Err(EngineError::program(name, format!("{} ({status})", last(&lines))));
                }
            }
        }
    }
}

fn last(lines: &[String]) -> String {
    lines.last().cloned().unwrap_or_default()
}

/// The time for each target, so that all are done within `left`.
fn share(left: Duration, targets: usize, jobs: NonZeroUsize) -> Duration {
    (left / targets.div_ceil(jobs.get()) as u32).max(LEAST_FUZZING)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_share_the_time_in_whole_rounds() {
        let seconds =
            |left, targets, jobs| share(Duration::from_secs(left), targets, NonZeroUsize::new(jobs).unwrap());
        assert_eq!(
            [seconds(80, 15, 2), seconds(80, 1, 4), seconds(0, 3, 1)],
            [10, 80, 2].map(Duration::from_secs)
        );
    }
}
