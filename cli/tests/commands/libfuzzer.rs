//! The cargo-fuzz package. The tests that build it are ignored, and `ci/extended` or `ci/slow` runs them.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::json;
use tempfile::tempdir;
use truecopy_harness::FindingKind;
use truecopy_suite::Target;

use crate::{Run, checkout, command, only_finding, truecopy};

fn in_checkout(program: &str, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(checkout()).args(arguments.split(' '));
    command
}

#[test]
fn there_is_one_fuzz_binary_for_each_target() {
    let metadata =
        Run::of(&mut in_checkout(env!("CARGO"), "metadata --no-deps --offline --format-version 1")).json();
    let package = metadata["packages"].as_array().unwrap().iter().find(|it| it["name"] == "truecopy-fuzz");
    let mut names = BTreeSet::new();
    for binary in package.unwrap()["targets"].as_array().unwrap().iter().filter(|it| it["kind"][0] == "bin") {
        let source = fs::read_to_string(binary["src_path"].as_str().unwrap()).unwrap();
        assert!(source.contains(&format!("target!({})", binary["name"].as_str().unwrap())), "{source}");
        names.insert(binary["name"].as_str().unwrap());
    }
    assert_eq!(names, Target::all().iter().map(|target| target.name()).collect());
}

#[test]
#[ignore = "builds the fuzz targets"]
fn the_founding_bugs_are_found_from_an_empty_corpus() {
    let board = truecopy(checkout(), "score shared-codec untyped-json --trials 3 --json").exits(0).json();
    assert_eq!(board["engine"], "libfuzzer");
    assert_eq!([&board["defects"][0]["found"], &board["defects"][1]["found"]], [3, 3]);
}

#[test]
#[ignore = "builds the fuzz targets"]
fn slowly_a_clean_hunt_measures_every_target_and_leaves_git_as_it_was() {
    let status = || Run::of(&mut in_checkout("git", "status --porcelain -uall corpus fuzz")).exits(0).out;
    let before = status();
    let report = truecopy(checkout(), "hunt --time 2 --seed 1 --jobs 2 --timeout 60 --json").exits(0).json();
    for target in report["targets"].as_array().unwrap() {
        assert!(target["edges"].as_u64() > Some(100), "{target}");
        assert!(target["cases"]["max_values"].as_u64() > Some(1), "{target}");
    }
    assert_eq!(status(), before);
}

#[test]
#[ignore = "builds the fuzz targets"]
fn libfuzzer_climbs_a_ladder_and_is_guided_to_what_random_inputs_miss() {
    let hunt = "hunt --defect short-reference-id --seed 1 --time 120 --timeout 60 --json --findings";
    let folder = tempdir().unwrap();
    let report = Run::of(command(checkout(), hunt).arg(folder.path())).exits(1).json();
    // The root and its two lists come before the copies.
    assert_eq!(only_finding(&report)["case"]["body"]["grown_to"], (1 << 16) - 2);
    assert!(report["targets"][0]["large"]["largest"]["shared nodes"].as_u64() > Some(1024), "{report}");
    truecopy(checkout(), "score lent-buffer-returns-full --trials 1 --time 120").exits(0);
}

#[test]
#[ignore = "builds the fuzz targets, and needs Java and FLINK_HOME"]
fn subjects_run_under_both_engines_and_what_they_lose_replays() {
    let format = truecopy(checkout(), "hunt --subject rmp-serde --time 2 --seed 1 --timeout 60 --json")
        .exits(0)
        .json();
    assert!(format["targets"][0]["edges"].as_u64() > Some(100), "{format}");
    for engine in ["libfuzzer", "random"] {
        let hunt = format!("hunt --subject kryo --engine {engine} --time 120 --seed 1 --json");
        let report = truecopy(checkout(), &hunt).exits(1).json();
        let path = only_finding(&report)["path"].as_str().unwrap();
        truecopy(checkout(), &format!("replay {path}")).exits(1).says("A finding in kryo");
    }
    truecopy(checkout(), "report -o -").exits(0).says("1 in other serializers");
}

#[test]
#[ignore = "builds the fuzz targets"]
fn a_hunt_that_keeps_going_starts_libfuzzer_again() {
    let hunt = "hunt --defect untyped-json --keep-going --seed 1 --time 5 --timeout 60 --json --findings";
    let folder = tempdir().unwrap();
    let report = Run::of(command(checkout(), hunt).arg(folder.path())).exits(1).json();
    let findings = report["targets"][0]["findings"].as_array().unwrap();
    assert!(findings.iter().any(|filed| filed["occurrences"].as_u64() > Some(1)), "{report}");
}

/// Where the stack runs out differs from run to run, and is sometimes inside the allocator.
#[test]
#[ignore = "builds the fuzz targets"]
fn a_stack_overflow_is_reported_wherever_it_strikes() {
    let board = truecopy(checkout(), "score recursive-copy --trials 40 --time 10 --json").exits(0).json();
    assert_eq!(board["defects"][0]["found"], 40);
}

#[test]
#[ignore = "builds the fuzz targets"]
fn a_process_that_dies_or_hangs_gives_a_finding() {
    for (defect, timeout, kind) in [
        ("recursive-copy", 60, FindingKind::StackOverflow),
        ("alias-expansion", 120, FindingKind::OutOfMemory),
        ("spin-on-eof", 1, FindingKind::Timeout),
    ] {
        let folder = tempdir().unwrap();
        let hunt =
            format!("hunt --defect {defect} --empty-corpus --seed 1 --time 120 --timeout {timeout} --json");
        let run = Run::of(command(checkout(), &hunt).arg("--findings").arg(folder.path()));
        assert_eq!(only_finding(&run.exits(1).json())["finding"]["kind"], json!(kind));
    }
}

#[test]
#[ignore = "needs cargo-fuzz, and builds with AddressSanitizer"]
fn slowly_plain_cargo_fuzz_explains_a_crash_and_refuses_an_unknown_defect() {
    let folder = tempdir().unwrap();
    let fuzz = |defect| {
        let mut run = in_checkout("cargo", "fuzz run type_fidelity");
        run.arg(folder.path()).args(["--", "-seed=1", "-max_total_time=60"]);
        run.arg(format!("-exact_artifact_path={}", folder.path().join("crash").display()));
        Run::of(run.env("TRUECOPY_DEFECT", defect)).exits(1)
    };
    fuzz("untyped-jsom").notes("TRUECOPY_DEFECT is \"untyped-jsom\"");
    let crash = fuzz("untyped-json");
    let replay = truecopy(&folder, "replay type_fidelity crash --defect untyped-json --json").exits(1).json();
    crash.notes(replay["finding"]["message"].as_str().unwrap());

    let mut stray = in_checkout("cargo", "fuzz run type_fidelity");
    stray.arg(folder.path().join("crash")).env("TRUECOPY_DEFECT", "output-state-dropped");
    Run::of(&mut stray).exits(1).notes("showed nothing of the defect output-state-dropped");
}
