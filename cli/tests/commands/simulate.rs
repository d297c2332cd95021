//! `simulate`, and replaying the `checkpoint` target.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use truecopy_suite::Defect;

use crate::{Run, checkout, command, read_json, regression, truecopy};

fn simulate(options: &str) -> Run {
    truecopy(checkout(), &format!("simulate {options}"))
}

fn in_flight_defects() -> Vec<&'static Defect> {
    let defects = Vec::from_iter(Defect::all().iter().filter(|defect| defect.class() == "C15"));
    assert!(defects.len() >= 6);
    defects
}

#[track_caller]
fn assert_names_record_checkpoint_and_channel(finding: &Value) {
    let message = finding["message"].as_str().unwrap();
    for word in ["record ", "checkpoint "] {
        let numbered = |rest: &str| rest.starts_with(|next: char| next.is_ascii_digit());
        assert!(message.split(word).skip(1).any(numbered), "{message}");
    }
    assert!(message.contains("on channel ") && message.contains("] -> "), "{message}");
}

#[test]
fn flinks_22_configurations_deliver_exactly_once_through_five_failures() {
    let report = simulate("--json").exits(0).json();
    let runs = report["runs"].as_array().unwrap();
    let settings = ["topology", "parallelism", "channels", "alignment_timeout", "buffers_per_channel"];
    let distinct = BTreeSet::from_iter(runs.iter().map(|run| settings.map(|name| run[name].to_string())));
    assert_eq!((runs.len(), distinct.len()), (22, 22));
    let parallelisms = BTreeSet::from_iter(runs.iter().map(|run| run["parallelism"].as_u64().unwrap()));
    assert_eq!(parallelisms, BTreeSet::from([1, 5, 10, 20]));
    for run in runs {
        let figure = |name: &str| run[name].as_u64().unwrap();
        assert_eq!(["lost", "duplicates", "out_of_order", "failures"].map(figure), [0, 0, 0, 5], "{run}");
        assert!(figure("checkpoints") >= 10 && figure("records") > figure("parallelism").pow(2), "{run}");
        assert!(figure("saved_bytes") > 0 && figure("replayed_bytes") > 0, "{run}");
    }
}

#[test]
fn each_in_flight_defect_fails_the_standard_schedule_and_is_located() {
    for defect in in_flight_defects() {
        let report =
            simulate(&format!("--channels remote --json --defect {}", defect.name())).exits(1).json();
        assert_names_record_checkpoint_and_channel(&report["runs"][0]["finding"]);
        assert_names_record_checkpoint_and_channel(&read_json(&regression(defect))["finding"]);
    }
}

#[test]
fn a_defect_of_another_target_shows_or_is_an_error() {
    let fails = |defect: &&Defect| {
        let run = simulate(&format!("--parallelism 1 --defect {}", defect.name()));
        let unseen = if defect.target_name() == "checkpoint" { 0 } else { 2 };
        assert!([1, unseen].contains(&run.code), "{defect:?}: {}", run.err);
        run.code == 1
    };
    let shown = Vec::from_iter(Defect::all().iter().filter(fails).map(Defect::name));
    for in_records_or_state in ["nested-long-narrows", "live-snapshot"] {
        assert!(shown.contains(&in_records_or_state), "{shown:?}");
    }
}

#[test]
fn the_printed_command_traces_the_same_finding() {
    let run =
        simulate("--parallelism 2 --seed 9 --defect output-state-dropped").exits(1).says("bytes replayed");
    let (_, printed) = run.out.split_once("Trace it with: truecopy simulate").unwrap();
    assert!(simulate(printed).exits(1).says("restores checkpoint").out.ends_with(&run.out));
}

#[test]
fn a_seed_decides_the_trace() {
    let trace = |seed| {
        let run = simulate(&format!("--topology union --parallelism 2 --trace --json --seed {seed}"));
        run.exits(0).json()["runs"][0]["trace"].take()
    };
    assert_eq!(trace(1), trace(1));
    assert_ne!(trace(1), trace(2));
}

#[test]
fn a_run_that_replayed_nothing_is_pointed_out() {
    let run = simulate("--aligned --parallelism 2 --json").exits(0).notes("no in-flight byte was replayed");
    assert_eq!(run.json()["runs"][0]["replayed_bytes"], json!(0));
    simulate("--aligned --parallelism 2 --defect output-state-dropped")
        .exits(2)
        .notes("nothing was in flight");
}

#[test]
fn settings_out_of_range_are_refused() {
    for options in
        ["--parallelism 0", "--parallelism 33", "--topology ring", "--aligned --alignment-timeout 1"]
    {
        simulate(options).exits(2).notes("error");
    }
}

#[test]
fn a_replay_shows_the_trace_with_the_defect_and_without() {
    let case = regression(Defect::named("output-state-dropped").unwrap());
    let replay = |options: &str| {
        Run::of(command(checkout(), &format!("replay checkpoint --timeout 120 {options}")).arg(&case))
    };
    let faulty =
        || replay("--defect output-state-dropped").exits(1).says("The trace:").says("overtakes buffers");
    assert_eq!(faulty().out, faulty().out);
    replay("").exits(0).says("restores checkpoint").says("of output state");
}

#[test]
fn the_shrunk_regressions_are_small() {
    for defect in in_flight_defects() {
        let case = read_json(&regression(defect))["case"]["body"].take();
        let length = |name: &str| case[name].as_array().unwrap().len();
        assert!(length("steps") + length("faults") <= 5, "{case}");
    }
}
