//! `hunt` with the random engine.

use std::fs;
use std::process::Command;

use serde_json::json;
use tempfile::tempdir;
use truecopy_harness::FindingKind;
use truecopy_harness::pipeline::Case;
use truecopy_suite::{Defect, Target, reference, subjects};

use crate::{Run, checkout, command, only_finding, read_json, truecopy};

#[test]
fn outside_a_checkout_every_target_runs_clean_and_nothing_is_written() {
    let folder = tempdir().unwrap();
    let run = truecopy(&folder, "hunt --time 1 --seed 1 --jobs 8 --timeout 60 --json");
    let report = run.exits(0).notes("the engine is random").json();
    let rows = report["targets"].as_array().unwrap();
    assert_eq!(rows.len(), Target::all().len());
    for (row, target) in rows.iter().zip(Target::all()) {
        assert_eq!(row["target"], target.name());
        assert!(row["executions"].as_u64() > Some(0), "{row}");
        assert_eq!(row["cases"]["switched"].as_f64().unwrap() > 0.0, target.is_threaded(), "{row}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn every_format_runs_under_the_random_engine_and_has_no_undeclared_loss() {
    let (folder, names) = (tempdir().unwrap(), Vec::from_iter(subjects::formats().map(|(name, _)| name)));
    let hunt = format!(
        "hunt --time 1 --seed 1 --jobs 6 --timeout 60 --json --subject {}",
        names.join(" --subject ")
    );
    let report = truecopy(&folder, &hunt).exits(0).json();
    for name in names {
        let row = report["targets"].as_array().unwrap().iter().find(|row| row["subject"] == name).unwrap();
        assert!(row["cases"]["max_values"].as_u64() > Some(0), "{row}");
    }
}

#[test]
fn the_printed_command_replays_the_finding_from_any_folder_name() {
    for name in ["-it's a $(folder)", "escape\u{1b}[31m\nline"] {
        let folder = tempdir().unwrap();
        let mut hunt = command(&folder, "hunt --defect untyped-json --seed 1 --time 60");
        let run = Run::of(hunt.arg(format!("--findings={name}"))).exits(1).says("executions");
        assert!(!run.out.contains('\u{1b}'));
        let printed = run.out.lines().skip_while(|&line| line != "Replay it with:").nth(1).unwrap();
        let replay = Run::of(Command::new("bash").args(["-c", printed]).current_dir(&folder));
        assert!(run.out.starts_with(replay.exits(1).says("with the defect untyped-json").out.trim_end()));
    }
}

#[test]
fn a_finding_is_shrunk_and_a_seed_repeats_it() {
    let folder = tempdir().unwrap();
    let hunt = || truecopy(&folder, "hunt --defect untyped-json --seed 7 --time 60 --json").exits(1).json();
    let (report, again) = (hunt(), hunt());
    let finding = only_finding(&report);
    assert_eq!(finding, only_finding(&again));

    let saved = read_json(&folder.path().join(finding["path"].as_str().unwrap()));
    let input = base64_simd::STANDARD.decode_to_vec(saved["input"].as_str().unwrap()).unwrap();
    let target = Defect::named("untyped-json").unwrap().target();
    let shrunk: Case = serde_json::from_value(saved["case"].clone()).unwrap();
    let size = |case: &Case| serde_json::to_string(case).unwrap().len();
    assert!(size(&shrunk) < size(&target.runner(reference).case(&input)));
    let files = fs::read_dir(folder.path().join("truecopy-findings").join(target.name())).unwrap();
    assert_eq!(files.count(), 1, "the case as it was before shrinking has gone");
}

#[test]
fn a_worker_that_dies_or_hangs_gives_a_finding() {
    for (defect, timeout, kind) in
        [("recursive-copy", 60, FindingKind::StackOverflow), ("spin-on-eof", 1, FindingKind::Timeout)]
    {
        let folder = tempdir().unwrap();
        let run = truecopy(
            &folder,
            &format!("hunt --defect {defect} --seed 1 --time 60 --timeout {timeout} --json"),
        );
        assert_eq!(only_finding(&run.exits(1).json())["finding"]["kind"], json!(kind));
    }
}

#[test]
fn a_checkout_starts_from_its_corpus_and_must_have_one() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("fuzz")).unwrap();
    fs::copy(checkout().join("fuzz/Cargo.toml"), folder.path().join("fuzz/Cargo.toml")).unwrap();
    let hunt = "hunt --engine random --defect untyped-json --time 60 --json --seed";
    truecopy(&folder, &format!("{hunt} 1")).exits(2).notes("there is no corpus");

    let first = truecopy(&folder, &format!("{hunt} 1 --empty-corpus")).exits(1).json();
    let first = only_finding(&first);
    assert!(first["path"].as_str().unwrap().starts_with("target/findings/"));
    let corpus = folder.path().join("corpus").join(first["case"]["target"].as_str().unwrap());
    fs::create_dir_all(&corpus).unwrap();
    let input = base64_simd::STANDARD.decode_to_vec(first["input"].as_str().unwrap()).unwrap();
    fs::write(corpus.join("known"), input).unwrap();
    let second = truecopy(&folder, &format!("{hunt} 2")).exits(1).json();
    assert_eq!(only_finding(&second)["input"], first["input"]);
}

#[test]
fn what_cannot_be_done_is_named() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("file"), "").unwrap();
    for (arguments, reason) in [
        ("hunt rountrip", "roundtrip"),
        ("hunt --defect shared-codex", "shared-codex"),
        ("hunt --time 0", "--time"),
        ("hunt --time 0.5", "whole seconds"),
        ("hunt --engine libfuzzer", "needs a truecopy checkout"),
        ("hunt --sanitizer address", "--sanitizer needs libFuzzer"),
        ("hunt --save-corpus new", "--save-corpus needs libFuzzer"),
        ("hunt --defect untyped-json --seed 1 --time 60 --findings file", "cannot write file/"),
    ] {
        truecopy(&folder, arguments).exits(2).notes(reason);
    }
}

#[test]
fn a_defect_in_another_target_than_its_own_is_found_or_an_error() {
    let folder = tempdir().unwrap();
    for targets in ["decode", "decode edit"] {
        let run = truecopy(
            &folder,
            &format!("hunt {targets} --defect shared-codec --time 1 --jobs 2 --timeout 60"),
        );
        let run = run.exits(2).notes("its target is concurrent_duplicate");
        assert!(!run.err.contains("clean") && run.out.is_empty(), "{}", run.err);
    }
    truecopy(&folder, "hunt roundtrip --defect nested-long-narrows --seed 1 --time 60").exits(1);
}

#[test]
fn the_variable_of_cargo_fuzz_switches_a_defect_on_too() {
    let folder = tempdir().unwrap();
    let hunt =
        |name| Run::of(command(&folder, "hunt --seed 1 --time 60 --json").env("TRUECOPY_DEFECT", name));
    assert_eq!(only_finding(&hunt("untyped-json").exits(1).json())["defect"], "untyped-json");
    hunt("untyped-jsom").exits(2).notes("TRUECOPY_DEFECT is");
}

#[test]
fn it_can_keep_going_and_saves_one_finding_of_each_group() {
    let folder = tempdir().unwrap();
    let hunt = "hunt --defect untyped-json --seed 1 --time 3 --jobs 2 --timeout 60 --keep-going --json";
    let report = truecopy(&folder, hunt).exits(1).json();
    let findings = report["targets"][0]["findings"].as_array().unwrap();
    let occurrences: u64 = findings.iter().map(|filed| filed["occurrences"].as_u64().unwrap()).sum();
    assert!(occurrences > 2.max(findings.len() as u64), "{report}");
}
