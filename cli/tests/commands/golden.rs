//! What each release saved, in `tests/golden/<release>/`, must open for ever. Those files are never changed.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::tempdir;

use crate::{Run, checkout, command, read_json};

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    assert!(!entries.is_empty(), "{} is empty", folder.display());
    entries
}

fn releases() -> Vec<PathBuf> {
    entries(&checkout().join("cli/tests/golden"))
}

#[test]
fn saved_findings_replay_as_they_were_found() {
    for path in releases().iter().flat_map(|release| entries(&release.join("findings"))) {
        let saved = read_json(&path);
        let [target, defect] =
            [&saved["case"]["target"], &saved["defect"]].map(|name| name.as_str().unwrap());
        let mut replay =
            command(checkout(), &format!("replay --json --timeout 120 --defect {defect} {target}"));
        let again = Run::of(replay.arg(&path)).exits(1).json();
        for field in ["oracle", "kind", "value", "timeline"] {
            assert_eq!(again["finding"][field], saved["finding"][field], "{field} of {}", path.display());
        }
        assert_eq!(again["case"], saved["case"]);
    }
}

#[test]
fn saved_results_fill_every_part_of_the_page() {
    for release in releases() {
        let folder = tempdir().unwrap();
        let mut report = command(&folder, "report -o page.html --json --results");
        let contents = Run::of(report.arg(release.join("results"))).exits(0).json();
        assert_eq!([&contents["not_run"], &contents["left_out"]], [&json!([]); 2], "{}", release.display());
    }
}

#[cfg(unix)]
#[test]
fn a_saved_night_can_be_merged() {
    for release in releases() {
        let folder = crate::nightly::checkout_with("");
        let mut night = command(&folder, "nightly --steps coverage --json --results results --merge");
        let merged = Run::of(night.arg(release.join("night"))).exits(0).json();
        let saved = read_json(&release.join("night/results.json"));
        assert_eq!(merged["steps"].as_array().unwrap()[1..], saved["steps"].as_array().unwrap()[..]);
    }
}
