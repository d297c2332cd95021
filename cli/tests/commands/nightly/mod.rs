//! `ci/nightly`, in checkouts whose other scripts and services are stand-ins.

mod history;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use truecopy_suite::Defect;

use crate::{Run, checkout, command, read_json, regression, truecopy};

const COVERAGE: &str =
    r#"mkdir -p target/coverage; echo '{"lines": 8, "percent": 87.5}' >target/coverage/summary.json"#;

pub fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn script(path: &Path, body: &str) {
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

    write(&folder.path().join("theirs/results.json"), "{}");
    truecopy(&folder, "nightly --steps coverage --out theirs").exits(2).notes("not from an earlier night");

    truecopy(&folder, "nightly --steps coverage --out night").exits(0);
    truecopy(&folder, "nightly --steps coverage --out night --merge night")
        .exits(2)
        .notes("also to be merged");
    write(&folder.path().join("night/inputs/decode/new"), "");
    Run::of(command(&folder, "nightly --steps fuzz --out night").env("PATH", "")).exits(2);
    assert!(folder.path().join("night/inputs/decode/new").exists());
}

#[test]
fn an_option_without_its_step_is_refused() {
    for option in ["--defect untyped-json", "--accept-slowdown"] {
        let folder = checkout_with("");
        truecopy(&folder, &format!("nightly --steps coverage {option}")).exits(2).notes("does nothing");
    }
}

/// A finding of the clean codec, whose bug has since been mended.
fn mended() -> Value {
    let mut saved = read_json(&regression(Defect::named("untyped-json").unwrap()));
    saved["defect"] = Value::Null;
    saved
}

/// With no cargo, so that nothing can be built.
fn night(folder: &TempDir, arguments: &str) -> Run {
    std::os::unix::fs::symlink("/bin/bash", folder.path().join("ci/bash")).ok();
    script(&folder.path().join("ci/bench-gate"), "echo none is slower");
    let mut night = command(folder, &format!("nightly --results saved --base v1 {arguments}"));
    Run::of(night.env("PATH", folder.path().join("ci")))
}

#[test]
fn a_finding_fails_every_night_until_one_replays_it_and_it_passes() {
    let folder = checkout_with("");
    let path = |name: &str| folder.path().join(name);
    let page = || fs::read_to_string(path("target/nightly/report.html")).unwrap();
    // A shard that was killed before it saved any results.
    write(&path("shard/findings/type_fidelity/bug.json"), &mended().to_string());
    night(&folder, "--steps benchmarks --merge shard").exits(1).says("bug.json is open");
    night(&folder, "--steps fuzz").exits(1).says("bug.json is open");
    assert!(path("target/nightly/findings/type_fidelity/bug.json").exists());
    assert!(page().contains("1 in the clean codec"));

    night(&folder, "--steps benchmarks").exits(0).says("open: 0; replayed and passed: 1");
    assert_eq!(read_json(&path("target/nightly/resolved/type_fidelity/bug.json")), mended());
    assert!(!page().contains("1 in the clean codec"));
    assert_eq!(statuses(&night(&folder, "--steps benchmarks --json").exits(0).json()), json!(["passed"]));
}

#[test]
fn a_finding_that_cannot_be_replayed_stays_open_even_for_a_night_in_another_folder() {
    let folder = checkout_with("");
    let mut saved = mended();
    saved["needs_fuzz_build"] = json!(true);
    write(&folder.path().join("one/findings/type_fidelity/bug.json"), &saved.to_string());
    write(&folder.path().join("one/findings/decode/damaged.json"), "{");
    night(&folder, "--steps benchmarks --out one")
        .exits(1)
        .says("open: 2;")
        .says("damaged.json cannot be used");
    night(&folder, "--steps benchmarks --out two").exits(1).says("bug.json could not be replayed");
}

#[test]
#[ignore = "needs cargo-fuzz, and builds with AddressSanitizer"]
fn slowly_a_finding_fails_the_night_and_is_saved_with_the_results() {
    let out = tempdir().unwrap();
    let night = "nightly type_fidelity --steps fuzz --defect untyped-json --time 1 --jobs 1 --json --out";
    let results = Run::of(command(checkout(), night).arg(out.path())).exits(1).json();
    let findings = results["steps"][0]["result"]["targets"][0]["findings"].as_array().unwrap();
    assert!(!findings.is_empty());
    assert!(findings.iter().all(|filed| Path::new(filed["path"].as_str().unwrap()).exists()));
    assert_eq!(read_json(&out.path().join("results.json"))["status"], "failed");
}
