//! A finding is on the page until it has been replayed and passes.

use std::fs;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{Run, checkout, command, only_finding, read_json};

fn truecopy(folder: &TempDir, arguments: &str) -> Run {
    Run::of(command(folder, arguments).env("TRUECOPY_RESULTS", "results"))
}

fn shown(folder: &TempDir) -> usize {
    truecopy(folder, "report -o -").exits(0).out.matches("Saved as ").count()
}

#[test]
fn later_hunts_leave_it_and_only_a_pass_on_the_clean_codec_closes_it() {
    let folder = tempdir().unwrap();
    let hunt = |seed: u32| {
        let report = truecopy(&folder, &format!("hunt --defect untyped-json --time 60 --json --seed {seed}"));
        only_finding(&report.exits(1).json())["path"].as_str().unwrap().to_owned()
    };
    let first = hunt(1);
    assert!((2..30).any(|seed| hunt(seed) != first));
    truecopy(&folder, "hunt type_fidelity --time 1 --timeout 60").exits(0);
    assert_eq!(shown(&folder), 2);

    truecopy(&folder, &format!("replay type_fidelity {first} --defect untyped-json")).exits(1);
    assert_eq!(shown(&folder), 2);
    truecopy(&folder, &format!("replay type_fidelity {first}")).exits(0).notes("the finding is closed");
    assert_eq!(shown(&folder), 1);
    assert_eq!(hunt(1), first);
    assert_eq!(shown(&folder), 2, "found again, it is open again");
}

#[test]
fn one_that_only_a_replaced_result_held_stays_and_can_be_replayed_from_the_results() {
    let folder = tempdir().unwrap();
    let files = |kind: &'static str| {
        let files = fs::read_dir(folder.path().join("results")).unwrap().map(|file| file.unwrap());
        files.filter(move |file| file.file_name().to_str().unwrap().starts_with(kind)).map(|file| file.path())
    };
    let hunt = || truecopy(&folder, "hunt concurrent_duplicate --time 1 --timeout 60").exits(0);
    hunt();
    let mut earlier = read_json(&checkout().join("cli/tests/golden/0.1/results/hunt-80109465.json"));
    earlier["origin"]["date"] = json!("2020-01-01T00:00:00Z");
    earlier["result"]["defect"] = Value::Null;
    earlier["result"]["targets"][0]["findings"][0]["defect"] = Value::Null;
    fs::write(files("hunt").next().unwrap(), earlier.to_string()).unwrap();

    hunt().notes("an earlier finding is open");
    assert_eq!(files("hunt").count(), 1);
    truecopy(&folder, "report -o -").exits(0).says("1 in the clean codec").says("Last seen 2020-01-01");
    let kept = files("finding").next().unwrap();
    truecopy(&folder, &format!("replay concurrent_duplicate --timeout 60 {}", kept.display())).exits(0);
    truecopy(&folder, "report -o -").exits(0).says("0 in the clean codec");
}
