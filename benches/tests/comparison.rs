//! The report's rows, filters and two forms.

use truecopy_benches::Error;
use truecopy_benches::comparison::{self, Options, Report};

fn run(datasets: &[&str], contenders: &[&str], operations: &[&str]) -> Result<Report, Error> {
    let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let mut options = Options::default();
    (options.datasets, options.contenders) = (owned(datasets), owned(contenders));
    (options.operations, options.seconds) = (owned(operations), Some(0.01));
    comparison::run(&options, |_, _, _| ())
}

#[test]
fn json_has_the_chosen_rows_and_marks_peers() {
    let json = serde_json::to_value(run(&["rec*"], &["truecopy", "bincode"], &["decode"]).unwrap()).unwrap();
    let [ours, theirs] = &json["rows"].as_array().unwrap()[..] else { panic!("expected two rows: {json}") };
    for (row, contender, peer) in [(ours, "truecopy", false), (theirs, "bincode", true)] {
        assert_eq!(row["dataset"], "record");
        assert_eq!(row["contender"], contender);
        assert_eq!(row["operation"], "decode");
        assert_eq!(row["peer"], peer);
        assert!(row["spread"].is_f64() && row["ties"].is_array() && row["rounds"].as_u64().unwrap() >= 6);
        assert!(row["nanos"].as_f64().unwrap() > 0.0 && row["bytes"].as_u64().unwrap() > 0);
    }
    let standing = &json["summary"][0]["datasets"][0];
    assert!(
        json["summary"][0]["mean"].is_f64() && standing["ratio"].is_f64() && standing["tie"].is_boolean()
    );
}

#[test]
fn the_table_shows_losses_refusals_and_the_summary() {
    let table = run(&["record", "cyclic-graph"], &["truecopy", "peers"], &["encode"]).unwrap().to_string();
    for expected in ["serde_json-plain changed it: $", "a tree cannot hold shared nodes", "geometric mean"] {
        assert!(table.contains(expected), "no {expected:?} in\n{table}");
    }
}

#[test]
fn typed_rows_are_summed_up_against_bincode_and_serde_json() {
    let report = run(&["typed-message"], &[], &[]).unwrap();
    let pairs = Vec::from_iter(report.typed.iter().map(|it| format!("{} {}", it.operation, it.against)));
    assert_eq!(
        pairs,
        [
            "encode bincode-serde",
            "decode bincode-serde",
            "encode bincode-to_vec",
            "encode serde_json",
            "decode serde_json"
        ]
    );
    assert!(report.summary.is_empty() && report.typed.iter().all(|it| it.worst == ["typed-message"]));
    assert!(report.to_string().contains("Typed data"));
}

#[test]
fn a_filter_that_matches_nothing_is_an_error() {
    assert!(matches!(run(&["record", "recrod"], &[], &[]), Err(Error::UnknownName { .. })));
    assert!(matches!(run(&["record"], &["memcpy"], &[]), Err(Error::NothingSelected)));
}
