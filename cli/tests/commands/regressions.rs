//! The committed case of each planted defect.

use serde_json::json;
use truecopy_harness::{FindingKind, Oracle};
use truecopy_suite::Defect;

use crate::{Run, checkout, command, read_json, regression};

fn replay(defect: &Defect, options: &str) -> Run {
    let mut replay = command(checkout(), &format!("replay --json {options}"));
    Run::of(replay.arg(regression(defect)))
}

#[test]
fn each_fails_as_recorded_with_its_defect_and_passes_without() {
    for defect in Defect::all() {
        let recorded = &read_json(&regression(defect))["finding"];
        // Only a hang uses up its timeout, and nothing else may be taken for one on a busy machine.
        let timeout = if recorded["kind"] == json!(FindingKind::Timeout) { 1 } else { 120 };
        let report =
            replay(defect, &format!("--timeout {timeout} --defect {}", defect.name())).exits(1).json();
        for field in ["oracle", "kind"] {
            assert_eq!(report["finding"][field], recorded[field], "{}", defect.name());
        }
        replay(defect, "--timeout 120").exits(0);
    }
}

#[test]
fn every_oracle_is_fired_by_one() {
    let fired: Vec<_> = Defect::all()
        .iter()
        .map(|defect| read_json(&regression(defect))["finding"]["oracle"].take())
        .collect();
    let silent: Vec<_> = Oracle::ALL.iter().filter(|oracle| !fired.contains(&json!(oracle))).collect();
    assert!(silent.is_empty(), "no regression fires {silent:?}");
}

#[test]
fn a_threaded_finding_replays_identically_100_times() {
    for name in ["shared-codec", "checkpoint-crash"] {
        let again =
            || replay(Defect::named(name).unwrap(), &format!("--timeout 120 --defect {name}")).exits(1);
        let first = again();
        assert!(!first.json()["finding"]["timeline"].is_null());
        for _ in 1..100 {
            assert_eq!(again().out, first.out);
        }
    }
}
