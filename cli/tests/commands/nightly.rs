//! `ci/nightly` and `ci/propose-corpus`, in checkouts whose other scripts and services are stand-ins.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{Run, checkout, command, read_json, truecopy};

const COVERAGE: &str =
    r#"mkdir -p target/coverage; echo '{"lines": 8, "percent": 87.5}' >target/coverage/summary.json"#;

fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

fn script(path: &Path, body: &str) {
    write(path, &format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

pub fn checkout_with(gate: &str) -> TempDir {
    let folder = tempdir().unwrap();
    write(
        &folder.path().join("fuzz/Cargo.toml"),
        &fs::read_to_string(checkout().join("fuzz/Cargo.toml")).unwrap(),
    );
    script(&folder.path().join("ci/bench-gate"), gate);
    script(&folder.path().join("ci/coverage"), COVERAGE);
    folder
}

fn statuses(results: &Value) -> Value {
    results["steps"].as_array().unwrap().iter().map(|step| step["status"].clone()).collect()
}

#[test]
fn whatever_becomes_of_a_step_the_next_runs_and_the_results_are_saved() {
    for (gate, code, status, words) in [
        ("echo 0 of 9 are slower", 0, "passed", "0 of 9 are slower"),
        (
            "echo 'benchmark  change'; echo 'a/b  +9% SLOWER'; echo 1 of 9; exit 1",
            1,
            "failed",
            "a/b +9% SLOWER",
        ),
        ("echo valgrind is not installed >&2; exit 2", 2, "error", "valgrind is not installed"),
    ] {
        let folder = checkout_with(gate);
        let run = truecopy(&folder, "nightly --steps coverage,benchmarks --base v1").exits(code).says(words);
        let results = read_json(&folder.path().join("target/nightly/results.json"));
        assert_eq!([&results["format"], &results["status"]], ["truecopy-nightly", status]);
        assert_eq!(statuses(&results), json!([status, "passed"]));
        assert_eq!(results["steps"][1]["result"]["percent"], 87.5);
        assert_eq!(fs::read_to_string(folder.path().join("target/nightly/summary.md")).unwrap(), run.out);
    }
}

#[test]
fn a_shard_that_was_killed_or_lost_fails_the_merged_night() {
    let folder = checkout_with("kill -9 $PPID");
    truecopy(&folder, "nightly --steps benchmarks --base v1 --shard 2/3 --out killed").exits(-1);
    let results = truecopy(&folder, "nightly --steps coverage --json --merge killed lost").exits(2).json();
    assert_eq!(statuses(&results), json!(["passed", "unfinished", "error"]));
    assert_eq!(results["steps"][1]["shard"], "2/3");
}

#[test]
fn the_page_has_the_findings_of_every_shard_though_a_later_one_found_nothing() {
    let folder = checkout_with("");
    let mut night = read_json(&checkout().join("cli/tests/golden/0.1/night/results.json"));
    let hunt = "hunt --engine random --empty-corpus --defect untyped-json --seed 1 --time 60 --json";
    night["steps"] = json!([{
        "name": "fuzz", "shard": "1/1", "status": "failed", "seconds": 1, "summary": "", "problems": [],
        "result": truecopy(&folder, hunt).exits(1).json(),
    }]);
    write(&folder.path().join("first/results.json"), &night.to_string());
    night["steps"][0]["result"]["targets"][0]["findings"] = json!([]);
    write(&folder.path().join("second/results.json"), &night.to_string());

    truecopy(&folder, "nightly --steps coverage --results saved --merge first second").exits(1);
    let page = fs::read_to_string(folder.path().join("target/nightly/report.html")).unwrap();
    assert!(
        page.contains("with the planted defect untyped-json") && page.contains("87.5% of lines"),
        "{page}"
    );
}

#[test]
fn only_an_earlier_nights_files_are_replaced() {
    let folder = checkout_with("");
    write(&folder.path().join("mine/inputs/precious"), "");
    truecopy(&folder, "nightly --steps coverage --out mine").exits(2).notes("not from an earlier night");
    assert!(folder.path().join("mine/inputs/precious").exists());

    truecopy(&folder, "nightly --steps coverage --out night").exits(0);
    write(&folder.path().join("night/findings/stale"), "");
    truecopy(&folder, "nightly --steps coverage --out night --merge night")
        .exits(2)
        .notes("also to be merged");
    truecopy(&folder, "nightly --steps coverage --out night").exits(0);
    assert!(folder.path().join("night/findings/stale").exists(), "only fuzzing replaces findings");
    truecopy(&folder, "nightly --steps coverage --out merged --merge night").exits(0);
    assert!(folder.path().join("merged/findings/stale").exists());
    // With no cargo the step cannot run, but it has begun.
    Run::of(command(&folder, "nightly --steps fuzz --out night").env("PATH", "")).exits(2);
    assert!(!folder.path().join("night/findings/stale").exists());
}

#[test]
#[ignore = "needs cargo-fuzz, and builds with AddressSanitizer"]
fn a_finding_fails_the_night_and_is_saved_with_the_results() {
    let out = tempdir().unwrap();
    let night = "nightly type_fidelity --steps fuzz --defect untyped-json --time 1 --jobs 1 --json --out";
    let results = Run::of(command(checkout(), night).arg(out.path())).exits(1).json();
    let findings = results["steps"][0]["result"]["targets"][0]["findings"].as_array().unwrap();
    assert!(!findings.is_empty());
    assert!(findings.iter().all(|filed| Path::new(filed["path"].as_str().unwrap()).exists()));
    assert_eq!(read_json(&out.path().join("results.json"))["status"], "failed");
}

#[test]
#[ignore = "needs git"]
fn a_changed_corpus_is_proposed_without_its_regressions() {
    let folder = tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let shell = |line: &str| {
        let mut shell = Command::new("bash");
        let search = format!("{}:{}", path("bin").display(), env::var("PATH").unwrap());
        shell.args(["-ec", line]).current_dir(path("ours")).env("PATH", search);
        let who = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        Run::of(shell.envs(who.map(|variable| (variable, "test"))))
    };
    for name in ["ours/corpus/a/old", "ours/corpus/regressions/a/bug", "night/target/nightly/summary.md"] {
        write(&path(name), name);
    }
    script(&path("bin/gh"), r#"if [ "$2" = list ]; then echo "$OPEN"; else echo "gh $*"; fi"#);
    fs::create_dir(path("ours/ci")).unwrap();
    fs::copy(checkout().join("ci/propose-corpus"), path("ours/ci/propose-corpus")).unwrap();
    shell("git init --bare ../origin; git init; git remote add origin ../origin; git add .; git commit -m first").exits(0);

    shell("ci/propose-corpus ../night").exits(2).notes("there are no inputs");
    shell("cp -r corpus ../night; ci/propose-corpus ../night").exits(0).says("has not changed");
    shell("cd ../night/corpus; mv a/old a/new; mv regressions/a/bug regressions/a/other").exits(0);
    shell("ci/propose-corpus ../night").exits(0).says("gh pr create");
    shell("OPEN=7 ci/propose-corpus ../night").exits(0).says("gh pr edit 7");
    let proposed = shell("git -C ../origin ls-tree -r --name-only nightly-corpus; git status --short").out;
    assert_eq!(proposed, "ci/propose-corpus\ncorpus/a/new\ncorpus/regressions/a/bug\n");
}
