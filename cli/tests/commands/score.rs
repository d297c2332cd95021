//! `score` with the random engine.

use serde_json::json;
use tempfile::tempdir;
use truecopy_suite::Defect;

use crate::truecopy;

#[test]
fn the_scoreboard_counts_trials_and_saves_a_regression_that_replays() {
    let (folder, defect) = (tempdir().unwrap(), Defect::named("untyped-json").unwrap());
    let target = defect.target().name();
    let score = "score untyped-json --trials 3 --baselines --save-regressions kept --json";
    let board = truecopy(&folder, score).exits(0).json();
    assert_eq!(board["false_alarms"], 0);
    let row = &board["defects"][0];
    let stated = ["name", "class", "target", "trials", "found"].map(|field| &row[field]);
    assert_eq!(json!(stated), json!([defect.name(), defect.class(), target, 3, 3]));
    assert!(row["median_seconds"].as_f64() > Some(0.0) && row["median_executions"].as_u64() > Some(0));
    assert_eq!(board["median_seconds"], row["median_seconds"]);
    assert_eq!(row["baselines"]["random"]["median_executions"], row["median_executions"]);
    assert_eq!(row["baselines"]["conventional"]["trials"], 3);

    let replay = format!("replay {target} kept/{target}/untyped-json.json --defect untyped-json --json");
    assert_eq!(truecopy(&folder, &replay).exits(1).json()["finding"]["oracle"], row["oracle"]);
}

#[test]
fn the_table_has_a_row_for_each_defect() {
    let folder = tempdir().unwrap();
    let run = truecopy(&folder, "score shared-codec untyped-json --trials 2 --jobs 2").exits(0);
    let rows: Vec<_> = run.out.lines().filter(|line| line.contains(" 2/2 ")).collect();
    assert!(
        matches!(rows[..], [one, two] if one.starts_with("shared-codec") && two.starts_with("untyped-json"))
    );
    run.says("Found in every trial: 2 of 2").says("False alarms: 0");
}
