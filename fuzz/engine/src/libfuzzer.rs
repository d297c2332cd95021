//! The libFuzzer engine: runs a fuzz binary, follows its log, and collects what it leaves.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use serde::Deserialize;
use truecopy_harness::Finding;
use truecopy_harness::pipeline::{Census, Runner};
use truecopy_harness::supervisor::{Heard, Process};

use super::build::Build;
use super::campaign::{Campaign, Outcome, Suspect};
use super::process::{scratch_folder, start};
use super::{Checkout, EngineError, Project, Result, inputs};

const TICK: Duration = Duration::from_millis(100);
/// libFuzzer keeps to its own limits. This is for when it cannot, as in a signal handler that deadlocks.
pub(crate) const GRACE: Duration = Duration::from_secs(120);

/// Moving stack frames to the heap took a third of each execution, to catch what the borrow checker rules out.
/// The usual quarantine of 256 MiB keeps every allocation out of the cache; this one still outlasts most cases.
const ASAN_FOR_SPEED: &str = "detect_stack_use_after_return=0:quarantine_size_mb=16";

const ARTIFACT: &str = "artifact";
const REPORT: &str = "report.json";

/// What a fuzz binary writes to the file named by `TRUECOPY_REPORT`, unless a signal ends it.
#[derive(Default, Deserialize)]
struct Report {
    census: Census,
    finding: Option<Finding>,
}

pub(crate) fn run(
    checkout: &Checkout,
    build: &Build,
    campaign: &Campaign,
    progress: &dyn Fn(&Outcome),
) -> Result<Outcome> {
    let scratch = scratch_folder()?;
    let mut process = start(command(checkout, build, campaign, scratch.path())?)?;
    let (mut outcome, started) = (Outcome::default(), Instant::now());
    let longest = campaign.time + 2 * campaign.setup.time_for_an_input(campaign.timeout) + GRACE;
    let status = loop {
        let heard = process.listen(TICK).map_err(EngineError::Listening)?;
        outcome.elapsed = started.elapsed();
        match heard {
            Heard::Exit(status) => break status,
            Heard::Error(line) => note_figures(&line, &mut outcome),
            Heard::Silence if outcome.elapsed > longest => {
                return Err(EngineError::program("libFuzzer", "it did not stop when its time was up"));
            }
            _ => {}
        }
        progress(&outcome);
    };
    collect(scratch.path(), status, &process, outcome)
}

fn command(checkout: &Checkout, build: &Build, campaign: &Campaign, scratch: &Path) -> Result<Command> {
    let setup = &campaign.setup;
    let mut command = fuzzer(&build.binary_of(setup));
    command
        // It stops once the whole seconds that have passed exceed this, and zero means never.
        .arg(format!("-max_total_time={}", campaign.time.as_secs().saturating_sub(1).max(1)))
        .arg(format!("-timeout={}", setup.time_for_an_input(campaign.timeout).as_secs().max(1)))
        .arg(format!("-seed={}", campaign.seed))
        // Short inputs make trivial cases, so do not work up to the full length slowly.
        .args([&format!("-max_len={}", Runner::MAX_INPUT_BYTES), "-len_control=0"])
        // Generated cases have so many rare features that weighing them costs more than running the case.
        .arg("-entropic=0")
        // Naming each new function would run a sanitizer's symbolizer on the campaign's time.
        .args(["-print_funcs=0", "-print_final_stats=1"])
        .arg(path_flag("-exact_artifact_path=", &scratch.join(ARTIFACT)))
        .args(
            setup
                .target()
                .and_then(|target| checkout.dictionary(target))
                .map(|path| path_flag("-dict=", &path)),
        )
        .args(corpus_arguments(campaign.corpus.as_deref(), campaign.new_inputs.as_deref(), scratch)?)
        .envs(setup.environment())
        .env("TRUECOPY_PACE", serde_json::json!(campaign.pace()).to_string())
        .env("TRUECOPY_REPORT", scratch.join(REPORT))
        .env("ASAN_OPTIONS", asan_options(ASAN_FOR_SPEED));
    Ok(command)
}

/// libFuzzer writes each input that it keeps to the first folder that it is given, which takes a tenth of a short run.
/// So unless those are wanted it gets a list of files, and no folder. Only commas part that list.
fn corpus_arguments(
    corpus: Option<&Path>,
    new_inputs: Option<&Path>,
    scratch: &Path,
) -> Result<Vec<OsString>> {
    if new_inputs.is_none() {
        let Some(folder) = corpus else { return Ok(Vec::new()) };
        let path = |name: &PathBuf| folder.join(name).into_os_string().into_encoded_bytes();
        let seeds = Vec::from_iter(inputs::list(folder)?.iter().map(path));
        if !seeds.iter().any(|path| path.contains(&b',')) {
            let list = scratch.join("seeds");
            fs::write(&list, seeds.join(&b',')).map_err(EngineError::io("write", &list))?;
            return Ok(Vec::from_iter((!seeds.is_empty()).then(|| path_flag("-seed_inputs=@", &list))));
        }
    }
    let new_inputs = new_inputs.map_or_else(|| scratch.join("corpus"), Path::to_owned);
    fs::create_dir_all(&new_inputs).map_err(EngineError::io("create", &new_inputs))?;
    let new_inputs = std::path::absolute(&new_inputs).map_err(EngineError::io("find", &new_inputs))?;
    Ok([new_inputs].into_iter().chain(corpus.map(Path::to_owned)).map(Into::into).collect())
}

/// A fuzz binary, whose log is to be listened to.
fn fuzzer(binary: &Path) -> Command {
    let mut command = Command::new(binary);
    command.env("RUST_BACKTRACE", "0").stdin(Stdio::null()).stdout(Stdio::null());
    command
}

/// A fuzz binary on the clean codec, in the setting that `cargo fuzz run` gives it.
pub(crate) fn plain_fuzzer(binary: &Path, project: &Project) -> Command {
    let mut command = fuzzer(binary);
    command.current_dir(&project.root).env_remove("TRUECOPY_DEFECT");
    command.env("ASAN_OPTIONS", asan_options("detect_odr_violation=0"));
    command
}

/// The user's own options come last, and so win.
fn asan_options(ours: &str) -> OsString {
    OsString::from_iter([ours.into(), ":".into(), env::var_os("ASAN_OPTIONS").unwrap_or_default()])
}

pub(crate) fn path_flag(flag: &str, path: &Path) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_os_str()])
}

/// For a fuzz binary that failed with no input to blame.
pub(crate) fn broke(process: &Process, status: ExitStatus, what: &str) -> EngineError {
    EngineError::program("libFuzzer", format!("{status}, and {what}\n{}", process.last_words(10)))
}

/// Reads `#512 NEW cov: 80 ft: 95 ...`, `stat::number_of_executed_units: 512`, and our own `stat::edges: 80`.
fn note_figures(line: &str, outcome: &mut Outcome) {
    let after = |label| line.split_whitespace().skip_while(|&word| word != label).nth(1)?.parse().ok();
    let ordinal = line.strip_prefix('#').and_then(|rest| rest.split_once('\t')?.0.parse().ok());
    if let Some(executions) = ordinal.or_else(|| after("stat::number_of_executed_units:")) {
        outcome.executions = executions;
    }
    outcome.features = ordinal.and_then(|_| after("ft:")).or(outcome.features);
    outcome.edges = after(if ordinal.is_some() { "cov:" } else { "stat::edges:" }).or(outcome.edges);
}

fn collect(scratch: &Path, status: ExitStatus, process: &Process, mut outcome: Outcome) -> Result<Outcome> {
    let report = match fs::read(scratch.join(REPORT)) {
        Ok(json) => {
            serde_json::from_slice(&json).map_err(|error| EngineError::program("libFuzzer", error))?
        }
        Err(error) if status.success() => return Err(EngineError::io("read", scratch.join(REPORT))(error)),
        Err(_) => Report::default(),
    };
    outcome.census = report.census;
    if !status.success() {
        let Ok(input) = fs::read(scratch.join(ARTIFACT)) else {
            return Err(broke(process, status, "it saved no input"));
        };
        let finding = report.finding.unwrap_or_else(|| process.death(status));
        outcome.suspect = Some(Suspect { input, finding, in_fuzz_build: true });
    }
    Ok(outcome)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_corpus_goes_as_a_list_unless_a_name_would_be_split() {
        let (corpus, scratch) = (scratch_folder().unwrap(), scratch_folder().unwrap());
        let arguments = || corpus_arguments(Some(corpus.path()), None, scratch.path()).unwrap();
        assert!(arguments().is_empty());
        fs::write(corpus.path().join("a"), "").unwrap();
        assert_eq!(arguments().len(), 1);
        fs::write(corpus.path().join("b,c"), "").unwrap();
        assert_eq!(arguments()[1], corpus.path());
    }

    #[test]
    fn figures_come_from_status_lines_and_not_from_stack_frames() {
        let mut outcome = Outcome::default();
        note_figures("#512\tNEW    cov: 80 ft: 95 corp: 3/9b exec/s: 0 rss: 30Mb", &mut outcome);
        note_figures("    #7 0x55 in cov: 1 ft: 2", &mut outcome);
        assert_eq!(outcome.executions, 512);
        assert_eq!((outcome.edges, outcome.features), (Some(80), Some(95)));
        note_figures("stat::number_of_executed_units: 600", &mut outcome);
        assert_eq!(outcome.executions, 600);
        note_figures("stat::edges: 81", &mut outcome);
        note_figures("#601\tNEW    ft: 96 corp: 4/9b", &mut outcome);
        assert_eq!((outcome.edges, outcome.features), (Some(81), Some(96)));
    }
}
